"""The look that all figures share, and turning a figure into SVG or PDF."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font, get_font_names
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator

from .ticks import LogTicks

P = ParamSpec("P")
R = TypeVar("R")

INK, GREY, FAINT = "#1c2430", "#6b7685", "#e3e7ec"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = BLUE, RED, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
CREATOR = "psyrig report"
CJK_FONT = re.compile(
    "Sans CJK JP|Source Han Sans|Hiragino Sans$|(Yu|MS|Malgun|IPA.*) ?Gothic|YaHei$|WenQuanYi|Fallback"
)

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a stimulus may be called $5 or $x_1$
    "svg.fonttype": "none",  # the browser draws the text, in whatever script it is
    "svg.hashsalt": "psyrig",
    "pdf.fonttype": 42,
    "font.family": ["DejaVu Sans", *sorted(filter(CJK_FONT.search, get_font_names())), "sans-serif"],
    "font.size": 9,
    "text.color": INK,
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),  # pyright: ignore[reportAttributeAccessIssue]
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.4,
}


def styled(draw: Callable[P, R]) -> Callable[P, R]:
    """Run a function that draws in psyrig's style, and leave the caller's matplotlib settings alone."""

    @wraps(draw)
    def with_style(*arguments: P.args, **options: P.kwargs) -> R:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return draw(*arguments, **options)

    return with_style


def new_figure(width_in: float = 7.0, height_in: float = 3.4) -> Figure:
    """Return an empty figure that needs no screen. Call it in a `styled` function."""
    return Figure(figsize=(width_in, height_in), layout="constrained")


@styled
def mark(figure: Figure, marks: Sequence[str]) -> Figure:
    """A figure that leaves its page takes the page's marks along."""
    if marks:
        figure.suptitle(" · ".join(marks).upper(), x=0.99, ha="right", color=RED, size=8, weight="bold")
    return figure


def svg(figure: Figure) -> str:
    """Return the `<svg>` element, to stand in a page."""
    save(figure, text := io.StringIO(), "svg")
    return "<svg" + text.getvalue().partition("<svg")[2]


@styled
def save(figure: Figure, target: Path | io.StringIO | io.BytesIO, form: str) -> bool:
    """Save a figure, and say whether all its letters will show. In SVG the viewer finds the fonts."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_locator(), LogLocator):
            axis.set_major_locator(LogTicks())
            axis.set_major_formatter("{x:g}")  # the usual one writes mathtext, which is off
        if axis.get_scale() == "log":
            axis.set_minor_locator(NullLocator())
    figure.savefig(target, format=form, metadata={"Creator": CREATOR, **({"Date": None} if form == "svg" else {})})
    if form == "svg":
        return True
    letters = {ord(letter) for text in figure.findobj(Text) for letter in text.get_text() if not letter.isascii()}
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in STYLE["font.family"])
    return not letters.difference(*(font.get_charmap() for font in fonts))
