"""Figures of tracks, psychometric functions, thresholds along a curve of conditions, and difference scales."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...scaling.difference.fit import DifferenceFit
from ...scaling.input.names import as_numbers
from ...scaling.input.trials import places_of
from ...scaling.psychometric.fit import are_geometric
from ...scaling.psychometric.function import LevelCounts, PsychometricFunction
from ...scaling.psychometric.results import PersonResult, PsychometricFit
from ...scaling.psychometric.summary import name_of, threshold_name
from ...scaling.text import label
from .drawings import short
from .style import BLUE, COLOURS, FAINT, GREY, INK, RED, new_figure, styled

MAX_DOTS = 14  # of a function; more levels are joined with their neighbours
MAX_TICKS = 12
MAX_NAMED_PEOPLE = 40


@styled
def functions_figure(fit: PsychometricFit, people: Sequence[PersonResult]) -> Figure:
    figure, panels = _panels(people, str(fit.variation), f"Proportion {fit.task.counted}")
    for axes, person in zip(panels, people, strict=True):
        if person.function:
            _draw_function(axes, person.function, RED if person.participant is None else BLUE)
        if fit.variation.standard is not None:
            axes.axvline(fit.variation.standard, color=GREY, linewidth=0.8, linestyle=":")
        if fit.form.is_log:
            axes.set_xscale("log")
    for person in fit.people if people[-1].participant is None else ():
        if person.function:
            levels = _levels_of(person.function)
            panels[-1].plot(levels, person.function.curve(levels)[0], color=GREY, alpha=0.4, linewidth=0.7, zorder=1)
    return figure


def _draw_function(axes: Axes, function: PsychometricFunction, colour: str) -> None:
    levels, dots = _levels_of(function), _joined(function.counts)
    middle, low, high = function.curve(levels)
    axes.fill_between(levels, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(levels, middle, color=colour)
    if colour == BLUE:  # a group's pooled counts would be shallower than its function
        sizes = 6 + 50 * dots.trials / dots.trials.max()
        axes.scatter(function.form.level(dots.x), dots.successes / dots.trials, sizes, color=INK, linewidth=0, zorder=3)
    if threshold := function.threshold:
        height = function.form.target or float(np.median(function.draws.halfway))
        axes.hlines(height, *np.clip(threshold.interval, levels.min(), levels.max()), color=colour, linewidth=3)
    axes.set_ylim(-0.04, 1.04)
    axes.grid(axis="y")


def _levels_of(function: PsychometricFunction) -> np.ndarray:
    tested = function.counts.tested
    margin = np.ptp(tested) / 20
    return function.form.level(np.linspace(tested[0] - margin, tested[-1] + margin, 60))


def _joined(counts: LevelCounts) -> LevelCounts:
    """Without the trials that had no signal, and in a few bins where there are many levels."""
    x, successes, trials = (each[np.isfinite(counts.x)] for each in (counts.x, counts.successes, counts.trials))
    if len(x) > MAX_DOTS:
        bins = np.unique(np.round((x - x[0]) / np.ptp(x) * (MAX_DOTS - 1)), return_inverse=True)[1]
        x = (np.bincount(bins, x * trials) / np.bincount(bins, trials))[bins]
    return LevelCounts.of(x, successes, trials)


@styled
def tracks_figure(fit: PsychometricFit, people: Sequence[PersonResult]) -> Figure:
    figure, panels = _panels(people, "Trial of the track", str(fit.variation))
    for axes, person in zip(panels, people, strict=True):
        trials = person.outcomes[~person.outcomes.is_blank]
        for place, rows in enumerate(places_of(trials.track).values()):
            colour, numbers = COLOURS[place % len(COLOURS)], np.arange(1, len(rows) + 1)
            faces = [colour if success else "white" for success in trials.successes[rows]]
            axes.plot(numbers, trials.level[rows], color=colour, linewidth=0.7)
            axes.scatter(numbers, trials.level[rows], 12, faces, edgecolors=colour, linewidth=0.8, zorder=3)
        if threshold := person.function and person.function.threshold:
            axes.axhspan(*np.clip(threshold.interval, trials.level.min(), trials.level.max()), color=FAINT, zorder=0)
            axes.axhline(threshold.value, color=INK, linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if fit.form.is_log:
            axes.set_yscale("log")
    return figure


@styled
def thresholds_figure(fits: Sequence[PsychometricFit]) -> Figure:
    """Along the column of numbers with the most values, with a line for each value of the others; else side by side."""
    axes = (figure := new_figure(7, 3.8)).subplots()
    along = _curve_column(fits)
    places = as_numbers(fit.group[along] for fit in fits) if along else np.arange(len(fits))
    lines: dict[str, list[int]] = {}
    for index, fit in enumerate(fits):
        others = {column: value for column, value in fit.group.items() if along and column != along}
        lines.setdefault(label(others), []).append(index)
    for number, (name, own) in enumerate(lines.items()):
        own = sorted(own, key=places.__getitem__)
        _draw_thresholds(axes, places[own], [fits[i] for i in own], COLOURS[number % len(COLOURS)], name, bool(along))
    if not along:
        names = [short(", ".join(fit.group.values())) for fit in fits]
        axes.set_xticks(places, names, rotation=90 if len(fits) > 6 else 0)
        axes.set_xlim(-0.5, len(fits) - 0.5)
    else:
        _mark_places(axes, np.unique(places), along)
    if fits[0].form.is_log:
        axes.set_yscale("log")
    if len(lines) > 1:
        figure.legend(loc="outside upper left", ncols=min(len(lines), 3))
    axes.set_ylabel(f"{threshold_name(fits[0])}: {fits[0].variation}")
    axes.grid(axis="y")
    return figure


def _curve_column(fits: Sequence[PsychometricFit]) -> str | None:
    values = {column: as_numbers(fit.group.get(column, "") for fit in fits) for column in fits[0].group}
    sizes = {column: len(set(own)) for column, own in values.items() if np.isfinite(own).all() and np.ptp(own) > 0}
    return max(sizes, key=sizes.__getitem__, default=None)


def _draw_thresholds(
    axes: Axes, places: np.ndarray, fits: Sequence[PsychometricFit], colour: str, name: str, is_curve: bool
) -> None:
    people: dict[str | None, np.ndarray] = {}
    for index, fit in enumerate(fits):
        for person in fit.people:
            if person.function and person.function.beyond:
                side, level = person.function.beyond
                axes.plot(places[index], level, "^" if side == "above" else "v", color=colour, fillstyle="none")
            elif person.function and person.function.threshold and len(fit.people) > 1:
                people.setdefault(person.participant, np.full(len(fits), np.nan))[index] = (
                    person.function.threshold.value
                )
    for values in people.values():
        axes.plot(
            places + (0 if is_curve else 0.08),
            values,
            ".-" if is_curve else ".",
            color=colour,
            alpha=0.25,
            linewidth=0.7,
        )
    found = np.array([(t.value, *t.interval) if (t := fit.threshold) else [np.nan] * 3 for fit in fits])
    axes.vlines(places, *np.where(np.isfinite(found), found, found[:, :1]).T[1:], color=colour)
    axes.plot(places, found[:, 0], "o-" if is_curve else "o", color=colour, label=name)


@styled
def proportions_figure(fits: Sequence[PsychometricFit]) -> Figure:
    axes = (figure := new_figure(7, 1.3 + 0.3 * len(fits))).subplots()
    for height, fit in enumerate(fits):
        proportion = fit.overall.levels[0].proportion
        own = [each.proportion.value for person in fit.people for each in person.levels if len(fit.people) > 1]
        axes.plot(own, [height + 0.2] * len(own), ".", color=BLUE, alpha=0.25)
        axes.vlines(fit.task.chance, height - 0.5, height + 0.5, color=GREY, linewidth=0.8)
        axes.hlines(height, *proportion.interval, color=BLUE)
        axes.plot(proportion.value, height, "o", color=BLUE)
    axes.set_yticks(range(len(fits)), [short(", ".join(fit.group.values())) for fit in fits])
    axes.set(xlabel="Proportion correct", xlim=(0, 1.02), ylim=(len(fits) - 0.5, -0.5))
    axes.grid(axis="x")
    return figure


@styled
def sensitivity_figure(fit: PsychometricFit) -> Figure:
    rows = [(person, each) for person in fit.everyone for each in person.levels]
    axes = (figure := new_figure(7, 1 + 0.2 * min(len(rows), MAX_NAMED_PEOPLE))).subplots()
    top = max(each.d_prime.value for _, each in rows) + 2
    for height, (person, each) in enumerate(rows):
        colour = RED if person.participant is None else BLUE
        axes.hlines(height, *np.minimum(each.d_prime.interval, top), color=colour, alpha=0.6)
        axes.plot(each.d_prime.value, height, "o", color=colour)
    names = [short(name_of(person)) + ("" if each.level is None else f", {each.level:g}") for person, each in rows]
    axes.set_yticks(*((range(len(rows)), names) if len(rows) <= MAX_NAMED_PEOPLE else ([], [])))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="d′", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="x")
    return figure


@styled
def difference_figure(fit: DifferenceFit) -> Figure:
    axes = (figure := new_figure(7, 3.8)).subplots()
    places, scale = fit.levels.positions, fit.overall.scale
    for person in fit.people if fit.is_group else ():
        axes.plot(places, person.with_lapses, color=GREY, alpha=0.4, linewidth=0.7)
    axes.vlines(places, *scale.interval.T, color=BLUE)
    axes.plot(places, scale.values, "o-", color=BLUE, label="Classical")
    if fit.overall.estimator == "maximum likelihood":
        axes.plot(places, fit.overall.with_lapses, ".--", color=RED, label="With lapses")
        axes.legend(loc="upper left")
    _mark_places(axes, np.sort(places), fit.levels.axis)
    axes.set_ylabel("Scale, in units of the decision noise")
    axes.grid(axis="y")
    return figure


def _panels(people: Sequence[PersonResult], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    n_columns = min(len(people), 2 if len(people) == 4 else 3)
    n_rows = math.ceil(len(people) / n_columns)
    figure = new_figure(7, height_in := 3.4 if len(people) == 1 else 0.6 + 1.9 * n_rows)
    figure.set_layout_engine(None)  # the panels are alike, and measuring their text would take most of a report's time
    figure.subplots_adjust(0.11, 0.55 / height_in, 0.98, 1 - 0.45 / height_in, wspace=0.08, hspace=0.25)
    panels = list(figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).flat)
    for axes, person in zip(panels, people, strict=False):
        axes.set_title("" if person.participant == "" else short(name_of(person)), y=1)
    for place in range(len(people), len(panels)):
        panels[place].remove()
        panels[place - n_columns].tick_params(labelbottom=True)
    figure.supxlabel(x_label, size="medium", x=0.545, y=0.08 / height_in)
    figure.supylabel(y_label, size="medium", x=0.005)
    return figure, panels[: len(people)]


def _mark_places(axes: Axes, places: np.ndarray, name: str) -> None:
    if places[0] > 0 and are_geometric(places):
        axes.set_xscale("log")
    if len(places) <= MAX_TICKS:
        axes.set_xticks(places, [f"{place:.4g}" if place < 1000 else f"{place:g}" for place in places])
    axes.set_xlabel(name)
