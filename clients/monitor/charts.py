"""One block's live estimate and its figures."""

import math
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from ...controller.procedures import procedure_of
from ...controller.procedures.comparison import Comparison
from ...controller.procedures.estimates import EstimatedValue
from ...controller.samplers.sampler import Assessment
from ...protocol.events import Started
from ...records.record import Answer
from ...scaling.acm import count_wins
from ..report.drawings import draw_matrix, draw_scale, draw_times
from ..report.estimate_drawings import draw_courses, draw_estimates
from ..report.style import new_figure, styled, svg
from . import guessing
from .judge import Judge
from .state import State
from .view import significant

# Small, so that the page enlarges their lettering.
HEIGHT_IN = 2.5
WIDTHS_IN = {"scale": 4.3, "matrix": 3.6, "times": 4.0}


@styled
def charts(state: State, judge: Judge) -> tuple[dict[str, Any], dict[str, str]]:
    """Numbers for the page, and each figure as SVG. The response times are of all blocks."""
    started, answers = state.started, state.counted(state.block or 0)
    is_scale = issubclass(procedure_of(started.study), Comparison)
    if not answers:
        return {} if is_scale else {"headings": ["Estimates", "Tracks"], "values": []}, {}
    figures: dict[str, Axes] = {}
    with threadpool_limits(1):  # the other cores may be the drivers'
        numbers = (_scale if is_scale else _estimates)(started, answers, judge, figures)
    figures["times"] = _axes("times")
    timed = state.counted() or answers
    draw_times(figures["times"], [each.question for each in timed], [each.response_time_s for each in timed])
    return numbers, {name: svg(cast(Figure, axes.figure)) for name, axes in figures.items()}


def _axes(name: str) -> Axes:
    return new_figure(WIDTHS_IN[name], HEIGHT_IN).add_subplot()


def _scale(started: Started, answers: list[Answer], judge: Judge, figures: dict[str, Axes]) -> dict[str, Any]:
    names = [started.stimuli[index].name for index in started.blocks[answers[0].block].stimuli]
    sampler = judge.sampler(started, answers)
    assessment, estimate = sampler.assessment(), sampler.estimate()
    figures |= {"scale": _axes("scale"), "matrix": _axes("matrix")}
    best_first = estimate.jnd.argsort(kind="stable")[::-1].tolist()
    draw_scale(figures["scale"], names, estimate.jnd, *estimate.interval(), "JND, with 95% interval")
    draw_matrix(figures["matrix"], names, count_wins(len(names), sampler.responses), best_first)
    ranking = [{"name": names[index], "value": f"{estimate.jnd[index]:z.2f}"} for index in best_first]
    return {"ranking": ranking, "evidence": estimate.evidence} | _precision(assessment, names, sampler.best)


def _estimates(started: Started, answers: list[Answer], judge: Judge, figures: dict[str, Axes]) -> dict[str, Any]:
    """Of any other procedure. Its tracks, if it has any, take the place of the comparisons."""
    estimates = judge.procedure(started, answers).estimate()
    if not (estimates and estimates.values):
        return {"headings": ["Estimates", "Tracks"], "values": [], "blank": "None in this block"}
    figures["scale"] = _axes("scale")
    draw_estimates(figures["scale"], estimates)
    if has_tracks := any(each.course for each in estimates.values):
        figures["matrix"] = _axes("matrix")
        draw_courses(figures["matrix"], estimates)
    values = [
        {"name": each.name, "value": significant(each.value), "note": _note(each), "warns": each.warns}
        for each in estimates.values
    ]
    headings = [estimates.title, "Tracks" if has_tracks else ""]
    sign = guessing.failed_track(estimates) or guessing.flat(estimates, answers)
    sign = sign or guessing.regardless_of_level(started.study, answers)
    return {"headings": headings, "values": values, "guessing": sign}


def _note(value: EstimatedValue) -> str:
    is_closed = value.interval and all(map(math.isfinite, value.interval))
    interval = " to ".join(map(significant, value.interval)) if value.interval and is_closed else ""
    return "; ".join(filter(None, [interval, value.note]))


def _precision(assessment: Assessment, names: list[str], best: int | None) -> dict[str, Any]:
    if assessment.gap:
        lower, upper = (names[index] for index in assessment.gap)
        sign, precision, note = "", None, f"None is claimed: the gap from {lower} to {upper} is too wide to measure"
    elif best:
        sign, precision, note = "", assessment.precision, f"Expected share of the best {best} found"
    else:
        sign, precision, note = "r ≥ ", assessment.precision, "With 90% probability"
        if precision >= 0.5:  # before that, the size of the scale is anyone's guess
            note += f"; error ≤ {assessment.error_jnd:.2f} JND{assessment.scope.proviso()}"
    return {"precision": precision, "precision_sign": sign, "precision_note": note}
