"""What `psyrig simulate` prints and draws."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from ...scaling.text import aligned
from ..report.style import GREY, styled
from .comparison import Comparison, Courses
from .course import Course, needed
from .plot_file import new_plot
from .scenario import Scenario


def summary(comparison: Comparison, courses: Courses) -> Iterator[str]:
    own, goal = comparison.scenarios[0], comparison.goal
    yield (
        f"SIMULATED: {len(courses[own.sampler])} observers with noise {own.observer.noise:g} and "
        f"{own.observer.lapse_rate * 100:g}% lapses; {len(own.truth)} stimuli, {own.question_s:.1f} s a question."
    )
    if (blocks := len(own.started.blocks) - 1) > 1:
        yield f"The figures are for block {own.block} of {blocks}."
    yield f"\nTo reach {_measure(own)} ≥ {goal:g}, the median observer (and 9 in 10) took:"
    rows = [_row(scenario, courses[scenario.sampler], goal) for scenario in comparison.scenarios]
    yield from aligned((["sampler", "responses", "screens", "minutes", "got there"], rows))
    if any("-" in cell for row in rows for cell in row[1:]):
        yield f"A dash: not within {comparison.most:,} responses, or the study's pairs. --most raises the limit."
    yield f"\nAs written, the {'block' if blocks > 1 else 'study'} {_ending(comparison, courses[own.sampler])}"


@styled
def figure(comparison: Comparison, courses: Courses) -> Figure:
    drawn, goal = new_plot(), comparison.goal
    growth, share = drawn.subplots(1, 2)
    for name, each in courses.items():
        # Before, not every first ranking has ended. Further on, only the unlucky are still answering.
        first = max(course.responses[0] for course in each)
        responses = np.arange(first, max(np.median([course.responses[-1] for course in each]), first) + 1)
        curves = [np.interp(responses, course.responses, course.quality) for course in each]
        low, median, high = np.quantile(curves, [0.1, 0.5, 0.9], axis=0)
        (line,) = growth.plot(responses, median, label=name)
        growth.fill_between(responses, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        taken = np.sort(needed(each, goal)[:, 0])
        taken = [0, *taken[np.isfinite(taken)]]
        share.step(taken, np.arange(len(taken)) * 100 / len(each), where="post")
    growth.axhline(goal, color=GREY, linestyle=":")
    growth.set(xlabel="Responses", xscale="log")
    growth.set(ylabel=_measure(comparison.scenarios[0]), ylim=(0, 1.02), title="Median, and 80% of observers")
    growth.legend(loc="lower right")
    share.set(xlabel="Responses", ylabel="Observers (%)", ylim=(0, 102), title=f"Have reached {goal:g}")
    return drawn


def _row(scenario: Scenario, courses: list[Course], goal: float) -> list[str]:
    taken = needed(courses, goal)
    minutes = [scenario.seconds(*each) / 60 for each in taken]
    cells = [_usual_and_slow(taken[:, 0], 0), _usual_and_slow(taken[:, 1], 0), _usual_and_slow(minutes, 1)]
    return [scenario.sampler, *cells, f"{np.isfinite(minutes).mean():.0%}"]


def _usual_and_slow(values: np.ndarray | list[float], digits: int) -> str:
    quantiles = np.quantile(values, [0.5, 0.9], method="inverted_cdf")
    usual, slow = (f"{value:.{digits}f}" if math.isfinite(value) else "-" for value in quantiles)
    return f"{usual} ({slow})"


def _ending(comparison: Comparison, courses: list[Course]) -> str:
    ends = [(c.responses[c.stop], c.screens[c.stop], c.quality[c.stop]) for c in courses if c.stop is not None]
    if len(ends) < len(courses):
        return f"can go on beyond {comparison.most:,} responses. --most raises the limit."
    own, (responses, screens, quality) = comparison.scenarios[0], np.median(ends, axis=0)
    at_goal = np.mean([end[-1] >= comparison.goal for end in ends])
    return (
        f"ends after {responses:.0f} responses ({own.seconds(responses, screens) / 60:.1f} min) with {_measure(own)} = "
        f"{quality:.3f}, and {at_goal:.0%} of the observers are at the goal."
    )


def _measure(scenario: Scenario) -> str:
    return f"share of the best {scenario.best}" if scenario.best else "r"
