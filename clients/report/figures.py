"""The figures of an analysis report."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from rich.cells import cell_len
from scipy.special import expit, ndtr, ndtri

from ...scaling.inference import Bias
from ...scaling.input.names import as_numbers
from ...scaling.likelihood.fit import Fit
from ...scaling.values import ScaleValues
from .drawings import (
    MAX_IN_A_NAMED_MATRIX,
    MAX_NAMED,
    WINS,
    draw_matrix,
    draw_scale,
    draw_times,
    is_geometric,
    label_matrix,
    name_rows,
    short_names,
)
from .style import BLUE, COLOURS, FAINT, GREY, INK, PURPLE, new_figure, styled

if TYPE_CHECKING:
    from ...scaling.contrast_response import ContrastResponse

MAX_NAMED_ALONE = 60  # stimuli in the figure of one scale, which grows with them
MARKERS = "osD^v<"
BESIDE = "outside right center"
MAX_RESIDUAL = 3
UNITS = {"thurstone": "z units", "acm-jnd": "summed thresholds"}


@styled
def scale_figure(scale: ScaleValues) -> Figure:
    n = len(scale.stimuli)
    figure = new_figure(7, 3.6 if n > MAX_NAMED_ALONE else 0.9 + n * (0.24 if n <= MAX_NAMED else 0.16))
    axes = figure.subplots()
    draw_scale(axes, list(map(str, scale.stimuli)), scale.values, *_bounds(scale), _unit(scale), MAX_NAMED_ALONE)
    if scale.is_ratio:
        axes.set_xscale("log")
    return figure


@styled
def scales_figure(scales: Mapping[str, ScaleValues], title: str) -> Figure:
    """Draw a few scales of the same stimuli, with their names in a legend with this title."""
    first = next(iter(scales.values()))
    figure = new_figure(7, 0.9 + max(len(first.stimuli), 3) * (0.17 + 0.07 * len(scales)))
    axes = figure.subplots()
    order = np.sum([scale.values for scale in scales.values()], axis=0).argsort()[::-1]
    for index, scale in enumerate(scales.values()):
        height, colour = order.argsort() + dodge(index, len(scales)), COLOURS[index]
        axes.hlines(height, *_bounds(scale), color=colour, alpha=0.6)
        axes.plot(scale.values, height, MARKERS[index], color=colour, markersize=3.5)
    name_rows(axes, [first.stimuli[index] for index in order.tolist()])
    axes.set(xlabel=_unit(first), xscale="log" if first.is_ratio else "linear")
    figure.legend(axes.lines, short_names(scales), loc=BESIDE, title=title)
    return figure


@styled
def matrix_figure(scale: ScaleValues) -> Figure:
    """Draw the sorted comparison matrix beside the residuals, or beside the fitted rates (Motoyoshi's Fig. 7a)."""
    names, order = list(map(str, scale.stimuli)), np.argsort(-scale.values, kind="stable").tolist()
    # Laid out by hand, in inches, as a report can hold dozens of these and finding a layout doubles their cost.
    margin = 0.5 + 0.075 * max(map(cell_len, short_names(names))) if len(names) <= MAX_IN_A_NAMED_MATRIX else 0.5
    figure = Figure(figsize=(width := margin + 6.95, 3.25))
    left, left_key, right, right_key = (
        figure.add_axes(((margin + x) / width, 0.14, size / width, 2.5 / 3.25))
        for x, size in ((0, 2.5), (2.6, 0.1), (3.7, 2.5), (6.3, 0.1))
    )
    draw_matrix(left, names, scale.choices.wins(), order)
    left.set_title("Row chosen over column")
    figure.colorbar(left.images[0], left_key, ticks=[0, 0.5, 1], format="{x:.0%}")
    if has_pair_residuals(scale):
        title, values, limits, form = "Residuals", scale.pair_residuals(), (-MAX_RESIDUAL, MAX_RESIDUAL), None
    else:
        title, values, limits, form = "Fitted rates", _fitted_rates(scale), (0, 1), "{x:.0%}"
    image = right.imshow(values[np.ix_(order, order)], cmap=WINS, vmin=limits[0], vmax=limits[1], interpolation="none")
    label_matrix(right, [""] * len(names), order)
    right.set_title(title)
    figure.colorbar(image, right_key, ticks=np.linspace(*limits, 3), format=form)
    return figure


@styled
def bias_figure(labels: Sequence[str], columns: Mapping[str, Sequence[Bias | None]]) -> Figure:
    """Draw a row for each fit and a panel for each kind of bias."""
    figure = new_figure(7, 0.8 + 0.2 * len(labels))
    panels = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for axes, (title, biases) in zip(panels, columns.items(), strict=True):
        rows, values, low, high = np.transpose([(i, b.value, *b.interval) for i, b in enumerate(biases) if b])
        axes.axvline(1, color=GREY, linewidth=1)
        axes.hlines(rows, np.maximum(low, 1e-3), np.minimum(high, 1e3), color=BLUE, alpha=0.6)
        axes.plot(values, rows, "o", color=BLUE)
        axes.set(xlabel=title, xscale="log", ylim=(len(labels) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(labels)), labels)
    return figure


@styled
def contrast_figure(scale: ScaleValues, curve: "ContrastResponse", contrasts: Mapping[Any, float]) -> Figure:
    """Draw the scale against contrast with the fitted response, as in Motoyoshi's Figure 7b."""
    figure = new_figure(5.2, 3.6)
    axes = figure.subplots()
    levels = np.array([contrasts[name] for name in scale.stimuli])
    values, low, high = _linear(scale) - curve.offset
    fine = np.geomspace(levels[levels > 0].min(), levels.max(), 200)
    axes.plot(fine, curve(fine) - curve.offset, color=PURPLE, linewidth=2)
    axes.vlines(levels, low, high, color=INK, linewidth=0.8)
    axes.plot(levels, values, "o", color=INK)
    axes.set(xlabel="Contrast", ylabel=f"Response: scale {-curve.offset:+.2f} ({_linear_unit(scale)})", xscale="log")
    axes.grid(color=FAINT)
    return figure


@styled
def column_figure(
    scale: ScaleValues, column: str, levels: Mapping[Any, float], by: str, series: Mapping[Any, str]
) -> Figure:
    """Draw the scale against a stimulus column, with a line for each value of another (Motoyoshi's Figure 9)."""
    figure = new_figure(6.4, 3.6)
    axes, (values, low, high) = figure.subplots(), _linear(scale)
    x = np.array([levels[name] for name in scale.stimuli])
    kinds = np.array([series.get(name, "") for name in scale.stimuli])
    names = sorted(set(kinds.tolist()), key=lambda kind: (np.nan_to_num(as_numbers([kind])[0]), kind))
    for index, kind in enumerate(names):
        own, colour = np.flatnonzero(kinds == kind), COLOURS[index]
        axes.vlines(x[own], low[own], high[own], color=colour, alpha=0.4, linewidth=0.8)
        means = [values[own][x[own] == level].mean() for level in np.unique(x[own])]
        axes.plot(np.unique(x[own]), means, color=colour)
        axes.plot(x[own], values[own], MARKERS[index], color=colour)
    if series:
        figure.legend(axes.lines[1::2], short_names(kind or "none" for kind in names), loc=BESIDE, title=by)
    axes.set(xlabel=column, ylabel=f"Scale ({_linear_unit(scale)})", xscale="log" if is_geometric(x) else "linear")
    axes.grid(color=FAINT)
    return figure


@styled
def times_figure(questions: ArrayLike, seconds: ArrayLike) -> Figure:
    figure = new_figure(7, 2.6)
    course, spread = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    draw_times(course, questions, seconds)
    spread.hist(
        seconds, 30, range=course.get_ylim(), orientation="horizontal", histtype="stepfilled", color=BLUE, alpha=0.6
    )
    spread.set_xlabel("Responses")
    spread.xaxis.set_major_locator(MaxNLocator(2, integer=True))
    return figure


def dodge(index: int, count: int) -> float:
    """Return how far from the middle of a row each of some series stands."""
    return 0.7 * (index + 0.5) / count - 0.35


def has_pair_residuals(scale: ScaleValues) -> TypeGuard[Fit]:
    return type(scale) is Fit and scale.choices.are_pairs


def _fitted_rates(scale: ScaleValues) -> np.ndarray:
    values = _linear(scale)[0]
    lead = values[:, None] - values
    return expit(lead) if scale.is_ratio else ndtr(lead if scale.key == "thurstone" else lead * ndtri(0.75))


def _bounds(scale: ScaleValues) -> tuple[np.ndarray, np.ndarray]:
    low, high = scale.bounds or (scale.values, scale.values)
    return (np.maximum(low, scale.values.min() / 100) if scale.is_ratio else low), high


def _linear(scale: ScaleValues) -> np.ndarray:
    """Return the values and their bounds, on a scale on which differences count."""
    rows = np.array([scale.values, *_bounds(scale)])
    return np.log(rows) if scale.is_ratio else rows


def _unit(scale: ScaleValues) -> str:
    return "Scale value (logarithmic axis)" if scale.is_ratio else f"Scale ({_linear_unit(scale)})"


def _linear_unit(scale: ScaleValues) -> str:
    return "natural logarithm" if scale.is_ratio else UNITS.get(scale.key, "JND")
