"""The report's sections and figures on ratings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...scaling.overview import group_test_grids
from ...scaling.ratings import summary
from ...scaling.ratings.blocks import RatingFits
from ...scaling.ratings.fit import RatingFit
from ...scaling.text import label
from .drawings import name_rows, short_names
from .figures import BESIDE, MARKERS, MAX_NAMED_ALONE, dodge
from .page import Chart, Flag, PageTable, Part, Section
from .results import MAX_DRAWN
from .style import BLUE, COLOURS, FAINT, GREY, INK, new_figure, styled

MAX_UNFOLDED_ROWS = 30
MAX_ROWS = 5000


def rating_sections(fits: RatingFits) -> list[Section]:
    def section(title: str, parts_of: Callable[[RatingFit, bool], list[Part]]) -> Section:
        each = [
            Section(label(fit.group), parts_of(fit, index < MAX_DRAWN and len(fit.stimuli) <= MAX_NAMED_ALONE))
            for index, fit in enumerate(fits)
        ]
        return Section(title, [own for own in each if own.parts] if fits[0].group else each[0].parts)

    tests = [PageTable(*grid, caption) for test in fits.group_tests for grid, caption in group_test_grids(test)]
    return [
        section("Ratings", _means),
        Section("Groups", tests),
        section("Contrasts", lambda fit, _: _tables(summary.contrasts(fit))),
        section("Stimuli and excerpts", _excerpts),
        section("Raters", _raters),
    ]


def _means(fit: RatingFit, is_drawn: bool) -> list[Part]:
    parts: list[Part] = [f"{summary.title(fit)}.", *map(Flag, fit.remarks)]
    if is_drawn:
        caption = f"Dots are means{_intervals(fit.table)}. Boxes span the quartiles of all ratings, around the median."
        parts.append(Chart(_means_figure(fit), caption, f"ratings {label(fit.group)}"))
    return parts + _tables(summary.means(fit))


def _excerpts(fit: RatingFit, is_drawn: bool) -> list[Part]:
    parts: list[Part] = []
    if is_drawn and 1 < len(fit.ratings.excerpts) <= summary.MAX_EXCERPTS_SIDE_BY_SIDE:
        caption = f"The mean rating in each excerpt{_intervals(fit.by_excerpt)}."
        parts.append(Chart(_excerpts_figure(fit), caption, f"excerpts {label(fit.group)}"))
    return parts + _tables(summary.by_excerpt(fit), summary.anova(fit))


def _raters(fit: RatingFit, is_drawn: bool) -> list[Part]:
    parts: list[Part] = []
    if is_drawn and 1 < len(fit.raters) <= MAX_NAMED_ALONE:
        caption = f"The participants' biases{_intervals(fit.raters)}, and the scatter that remains."
        parts.append(Chart(_raters_figure(fit.raters), caption, f"raters {label(fit.group)}"))
    return parts + _tables(summary.raters(fit), *summary.covariates(fit))


def _intervals(table: Any) -> str:
    """One rating gives none."""
    return " with 95% intervals" if table["low"].notna().any() else ""


def _tables(*tables: summary.Captioned) -> list[Part]:
    parts: list[Part] = []
    for (headings, rows), caption, _ in (table for table in tables if table.grid[1]):
        table = PageTable(headings, rows[:MAX_ROWS], caption)
        title = f"All {len(rows):,} rows" if len(rows) <= MAX_ROWS else f"The first {MAX_ROWS:,} of {len(rows):,} rows"
        parts.append(table if len(rows) <= MAX_UNFOLDED_ROWS else Section(title, [table], folded=True))
    return parts


@styled
def _means_figure(fit: RatingFit) -> Figure:
    table = fit.table.iloc[fit.order]
    figure, rows = new_figure(7, 0.8 + 0.3 * len(table)), np.arange(len(table))
    axes = figure.subplots()
    axes.use_sticky_edges = False
    axes.barh(rows, table["upper_quartile"] - table["lower_quartile"], 0.6, table["lower_quartile"], color=FAINT)
    axes.vlines(table["median"], rows - 0.3, rows + 0.3, color=GREY)
    _dots(axes, rows, table, "mean", BLUE)
    name_rows(axes, table.index)
    axes.set_xlabel("Rating")
    return figure


@styled
def _excerpts_figure(fit: RatingFit) -> Figure:
    names, excerpts = fit.table.index.take(fit.order), fit.ratings.excerpts
    figure = new_figure(7, max(0.9 + len(names) * (0.17 + 0.07 * len(excerpts)), 0.5 + 0.2 * len(excerpts)))
    axes = figure.subplots()
    for index, excerpt in enumerate(excerpts):
        own, (turn, place) = fit.by_excerpt.loc[fit.by_excerpt["excerpt"] == excerpt], divmod(index, len(COLOURS))
        rows = names.get_indexer(own["stimulus"]) + dodge(index, len(excerpts))
        _dots(axes, rows, own, "mean", COLOURS[place], MARKERS[place - turn])
    name_rows(axes, names)
    axes.set_xlabel("Rating")
    figure.legend(axes.lines, short_names(excerpts), loc=BESIDE, title="Excerpt")
    return figure


@styled
def _raters_figure(raters: pd.DataFrame) -> Figure:
    figure, rows = new_figure(7, 0.8 + 0.2 * len(raters)), np.arange(len(raters))
    bias, scatter = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    bias.axvline(0, color=GREY, linewidth=1)
    _dots(bias, rows, raters, "bias", BLUE)
    scatter.plot(raters["sd"], rows, "o", color=INK, markersize=4)
    scatter.set_xlim(0, 1.1 * (raters["sd"].fillna(0).max() or 1))
    for axes, unit in ((bias, "Bias"), (scatter, "Residual SD")):
        name_rows(axes, raters.index)
        axes.set_xlabel(unit)
    return figure


def _dots(axes: Axes, rows: np.ndarray, table: Any, column: str, colour: str, marker: str = "o") -> None:
    axes.hlines(rows, table["low"], table["high"], color=colour, alpha=0.7)
    axes.plot(table[column], rows, marker, color=colour, markersize=4)
