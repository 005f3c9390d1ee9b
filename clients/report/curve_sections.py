"""The report's sections on thresholds, sensitivity and difference scales."""

from collections.abc import Sequence

from ...scaling.difference.fit import DifferenceFits
from ...scaling.psychometric import summary
from ...scaling.psychometric.fit import PsychometricFits
from ...scaling.psychometric.results import PsychometricFit
from ...scaling.text import label
from . import curve_figures as figures
from .page import Chart, Flag, PageTable, Part, Section

MAX_UNFOLDED = 4
MAX_DRAWN = 40  # conditions; each figure takes a moment
MAX_PANELS = 24


def psychometric_sections(fits: PsychometricFits) -> list[Section]:
    conditions = [
        _condition(fit.group, [*_psychometric_parts(fit, place < MAX_DRAWN), *map(Flag, fits.remarks(fit))], len(fits))
        for place, fit in enumerate(fits)
    ]
    title = "Psychometric functions" if any(person.function for fit in fits for person in fit.people) else "Sensitivity"
    parts = [*_performance(fits.fits), *(part for each in conditions for part in each)]
    return [Section("Thresholds", _across(fits.fits)), Section(title, parts)]


def difference_sections(fits: DifferenceFits) -> list[Section]:
    parts: list[Part] = []
    for place, fit in enumerate(fits):
        caption = "With 95% intervals. Grey lines are the participants." if fit.is_group else "With 95% intervals."
        drawn = [fit] if place < MAX_DRAWN else []
        charts = [Chart(figures.difference_figure(fit), caption, f"scale {label(fit.group)}") for fit in drawn]
        tables = [PageTable(*grid, caption) for grid, caption in fit.tables()]
        parts += _condition(
            fit.group, [f"{fit.heading()}.", *charts, *tables, *map(Flag, fits.remarks(fit))], len(fits)
        )
    return [Section("Difference scales", parts)]


def _condition(group: dict[str, str], parts: list[Part], n_conditions: int) -> list[Part]:
    return [Section(label(group), parts, folded=n_conditions > MAX_UNFOLDED)] if group else parts


def _across(fits: Sequence[PsychometricFit]) -> list[Part]:
    """Thresholds share an axis only if they are of one parameter."""
    alike: dict[tuple[str, bool], list[PsychometricFit]] = {}
    for fit in fits:
        if any(person.function for person in fit.people):
            alike.setdefault((str(fit.variation), fit.form.is_log), []).append(fit)
    parts: list[Part] = [
        Chart(figures.thresholds_figure(some), _thresholds_caption(some), "thresholds")
        for some in alike.values()
        if len(some) > 1
    ]
    grid = summary.overview_grid(fits)
    return [*parts, PageTable(*grid)] if grid else parts


def _thresholds_caption(fits: Sequence[PsychometricFit]) -> str:
    people = " Faint marks are the participants." if any(len(fit.people) > 1 for fit in fits) else ""
    is_beyond = any(person.function and person.function.beyond for fit in fits for person in fit.people)
    return f"With 95% intervals.{people}" + (" A triangle is a threshold beyond the levels." if is_beyond else "")


def _performance(fits: Sequence[PsychometricFit]) -> list[Part]:
    """Of the conditions in which nothing varied."""
    if not (unvaried := [fit for fit in fits if fit.d_prime and not fit.function][:MAX_DRAWN]):
        return []
    people = " Faint marks are the participants." if any(len(fit.people) > 1 for fit in unvaried) else ""
    caption = f"With 95% intervals. Grey bars mark guessing.{people}"
    return [Chart(figures.proportions_figure(unvaried), caption, "proportions correct")]


def _psychometric_parts(fit: PsychometricFit, is_drawn: bool) -> list[Part]:
    parts: list[Part] = [f"{summary.heading(fit)}."]
    fitted, name = [person for person in fit.people if person.function], label(fit.group)
    tracked = [person for person in fit.people if person.is_tracked]
    first = f" Only the first {MAX_PANELS} participants are drawn." if len(fit.people) > MAX_PANELS else ""
    if is_drawn and fitted:
        people = [*fitted[:MAX_PANELS], *([fit.overall] if len(fit.people) > 1 and fit.function else [])]
        caption = "A larger dot stands for more trials. The band and the bar at the threshold are 95% intervals."
        parts.append(Chart(figures.functions_figure(fit, people), caption + first, f"functions {name}"))
    if is_drawn and tracked:
        caption = f"Filled dots are {fit.task.counted} answers. The line and band are the threshold and its interval."
        parts.append(Chart(figures.tracks_figure(fit, tracked[:MAX_PANELS]), caption + first, f"tracks {name}"))
    if is_drawn and not fitted and len(fit.people) > 1:
        parts.append(Chart(figures.sensitivity_figure(fit), "With 95% intervals.", f"sensitivity {name}"))
    return [*parts, *(PageTable(*grid, caption) for grid, caption in summary.tables(fit))]
