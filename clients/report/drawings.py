"""Drawings that the report and the monitor share. Each fills one `Axes`; call them in a `styled` function."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .style import BLUE, FAINT, GREY, INK, RED, STYLE

MAX_NAMED, NAMED_OF_MANY = 20, 12
X_AXIS_IN = 0.5  # the height of its ticks and label
MAX_IN_A_NAMED_MATRIX = 12
MAX_NUMBERED = 8
MAX_DOTS = 1000  # more are drawn as one picture, which keeps the file small
MAX_LABEL = 18
WINS = LinearSegmentedColormap.from_list("wins", [RED, FAINT, BLUE]).with_extremes(bad=(0, 0, 0, 0))


def draw_scale(
    axes: Axes,
    names: Sequence[str],
    values: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    unit: str,
    max_named: int = MAX_NAMED,
) -> None:
    """Draw the stimuli in order, with the one that is chosen most on top."""
    order = np.argsort(values, kind="stable")[::-1]
    rows, (values, lower, upper) = np.arange(len(order)), (np.asarray(each)[order] for each in (values, lower, upper))
    if len(rows) <= max_named:
        width = np.clip(40 / len(rows), 2, 5)
        axes.hlines(rows, lower, upper, color=BLUE, alpha=0.5, linewidth=width, capstyle="round")
        axes.plot(values, rows, "o", color=BLUE, markersize=np.clip(80 / len(rows), 4, 9))
    else:
        axes.fill_betweenx(rows, lower, upper, step="mid", color=BLUE, alpha=0.3, linewidth=0)
        axes.plot(values, rows, color=BLUE, linewidth=2)
    name_rows(axes, [names[index] for index in order.tolist()], max_named)
    axes.set_xlabel(unit)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def name_rows(axes: Axes, names: Iterable[object], max_named: float = math.inf) -> None:
    """Name the rows 0, 1, 2… from the top. Of too many, some are named, each with its place in the order."""
    labels = dict(enumerate(short_names(names)))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    if len(labels) > max_named:
        rows = np.linspace(0, len(labels) - 1, NAMED_OF_MANY).round().astype(int).tolist()
        labels = {row: f"{labels[row]} ({row + 1})" for row in rows}
    axes.set_yticks(list(labels), list(labels.values()))
    row_pt = 72 * (cast(Figure, axes.figure).get_figheight() - X_AXIS_IN) / len(labels)
    axes.tick_params(axis="y", length=0, labelsize=min(0.9 * row_pt, STYLE["font.size"]))
    axes.grid(axis="x")


def is_geometric(levels: ArrayLike) -> bool:
    """Whether most of these would crowd at the low end of a linear axis."""
    low, middle, high = np.quantile(np.unique(levels), [0, 0.5, 1])
    return bool(low > 0 and high > 3 * middle > 6 * low)


def draw_matrix(axes: Axes, names: Sequence[str], wins: ArrayLike, order: Sequence[int]) -> None:
    """Draw how often each row was chosen over each column. A pair that never met is blank."""
    wins = np.asarray(wins, float)[np.ix_(order, order)]
    met = wins + wins.T
    shares = np.divide(wins, met, out=np.full_like(wins, np.nan), where=met > 0)
    axes.imshow(shares, cmap=WINS, vmin=0, vmax=1, interpolation="nearest")
    label_matrix(axes, names, order)
    size = "medium" if wins.max(initial=0) < 100 else "x-small"
    for row, column in np.argwhere(met > 0) if len(order) <= MAX_NUMBERED else ():
        colour = "white" if abs(shares[row, column] - 0.5) > 0.4 else INK
        axes.text(
            column, row, f"{wins[row, column]:g}", ha="center", va="center", color=colour, weight="bold", size=size
        )


def label_matrix(axes: Axes, names: Sequence[str], order: Sequence[int]) -> None:
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=FAINT)
    if len(order) > MAX_IN_A_NAMED_MATRIX:
        axes.set(xticks=[], yticks=[], xlabel=f"{len(order):,} stimuli, in the scale's order")
        return
    labels = short_names(names[index] for index in order)
    axes.set_yticks(range(len(order)), [f"{name} ({rank})" for rank, name in enumerate(labels, start=1)])
    ranks = [f"({rank + 1})" for rank in range(len(order))]
    axes.set_xticks(range(len(order)), ranks, rotation=90 if len(order) > 6 else 0)


def draw_times(axes: Axes, questions: ArrayLike, seconds: ArrayLike) -> None:
    """Draw each response time, and their running median. A few very long ones sit on the top edge as triangles."""
    questions, seconds = np.asarray(questions), np.asarray(seconds)
    top_s = max(min(seconds.max(), 3 * np.quantile(seconds, 0.9)) * 1.1, 0.1)
    fits, many = seconds <= top_s, len(seconds) > MAX_DOTS
    axes.plot(questions[fits], seconds[fits], "o", color=GREY, alpha=0.6, ms=1 if many else 3.5, mew=0, rasterized=many)
    axes.plot(questions[~fits], np.full((~fits).sum(), top_s), "^", color=RED, clip_on=False)
    asked = np.unique(questions)
    centres, half = asked[:: 1 + len(asked) // 200], max(np.ptp(asked) // 20, 7 * len(asked) // len(questions))
    axes.plot(centres, [np.median(seconds[abs(questions - each) <= half]) for each in centres], color=BLUE, linewidth=2)
    axes.set(xlabel="Question", ylabel="Seconds", ylim=(0, top_s))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def short(name: str, length: int = MAX_LABEL) -> str:
    """Names that are long often differ only at their end."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= length else f"{name[: length - 8]}…{name[-7:]}"


def short_names(names: Iterable[object]) -> list[str]:
    """Shorten names so that they stay distinct: first by the words that all share at their start and their end."""
    whole = [str(name) for name in names]
    if len(set(whole)) > 1 and max(map(len, whole)) > MAX_LABEL:
        words = [re.split(r"(?<=[-_ /])", name) for name in whole]
        spare = min(map(len, words)) - 1
        start = min(_n_shared(words), spare)
        end = min(_n_shared([own[::-1] for own in words]), spare - start)
        before, after = "…" if start else "", "…" if end else ""
        whole = [before + "".join(own[start : len(own) - end]).rstrip("-_ /") + after for own in words]
    times = Counter(map(short, set(whole)))
    return [short(name) if times[short(name)] == 1 else short(name, 3 * MAX_LABEL) for name in whole]


def _n_shared(names: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))
