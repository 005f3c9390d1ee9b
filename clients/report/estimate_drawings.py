"""Drawings of any procedure's estimate, for the monitor and simulations. Call them in a `styled` function."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from ...controller.procedures.estimates import Estimates
from .drawings import MAX_NAMED, is_geometric, name_rows, short_names
from .style import BLUE, COLOURS, INK, RED

MAX_MARKED = 3  # with more tracks, their single responses would hide each other


def draw_estimates(axes: Axes, estimates: Estimates, truth: Sequence[float] = ()) -> None:
    """Draw each value with its interval: as curves if they lie along something, and else one to a row."""
    values, is_curve = estimates.values, bool(estimates.along)
    places = np.array([each.position if is_curve else index for index, each in enumerate(values)], float)
    found = np.array([each.value for each in values])
    ends = np.array([each.interval or (each.value, each.value) for each in values]).T
    ends = np.where(np.isfinite(ends) & ((ends > 0) | (not estimates.is_log)), ends, found)  # an open end is not drawn

    def pair(places: np.ndarray, values: Sequence[float] | np.ndarray) -> tuple:
        return (places, values) if is_curve else (values, places)

    curves = list(dict.fromkeys(each.curve for each in values))
    for curve, name, colour in zip(curves, short_names(curves), cycle(COLOURS)):
        own = [index for index in places.argsort().tolist() if values[index].curve == curve]
        for index in own:
            axes.plot(*pair(places[[index] * 2], ends[:, index]), color=colour, alpha=0.45, linewidth=3)
        axes.plot(*pair(places[own], found[own]), "o-" if is_curve else "o", color=colour, label=name)
    warned = [each.warns for each in values]
    axes.plot(*pair(places[warned], found[warned]), "o", color=RED, markersize=10, fillstyle="none")
    if truth:
        axes.plot(*pair(places, truth), "+", color=INK, markersize=9)
    if is_curve:
        _label(axes, axes.xaxis, estimates.along, is_geometric(places))
        axes.grid(axis="y")
    else:
        name_rows(axes, [each.name for each in values], MAX_NAMED)
    _label(axes, axes.yaxis if is_curve else axes.xaxis, estimates.quantity, estimates.is_log)
    if len(curves) > 1:
        axes.legend()


def draw_courses(axes: Axes, estimates: Estimates) -> None:
    """Draw the level of each track from trial to trial. A wrong response is an open circle."""
    tracks = [each for each in estimates.values if each.course]
    colours = cycle(COLOURS if len(tracks) <= len(COLOURS) else [BLUE])
    for track, name, colour in zip(tracks, short_names(each.name for each in tracks), colours, strict=False):
        (levels, are_correct), trials = np.transpose(track.course), np.arange(1, len(track.course) + 1)
        axes.plot(trials, levels, color=colour, linewidth=1, alpha=0.8, label=name)
        for is_correct, face in ((1, colour), (0, "white")) if len(tracks) <= MAX_MARKED else ():
            own = are_correct == is_correct
            axes.plot(trials[own], levels[own], "o", color=colour, markerfacecolor=face, markersize=3.5)
    axes.set_xlabel("Trial of the track")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    _label(axes, axes.yaxis, estimates.quantity, estimates.is_log)
    axes.grid(axis="y")
    if 1 < len(tracks) <= len(COLOURS):
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize="small", handlelength=1)


def _label(axes: Axes, axis: Axis, label: str, is_log: bool) -> None:
    axis.set_label_text(label)
    if is_log:
        axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
