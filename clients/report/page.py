"""One self-contained HTML page from sections of text, tables and figures. All text is escaped."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

import jinja2
from matplotlib.figure import Figure
from rich.cells import cell_len

from ...study.errors import UserError
from .sealed import is_sealed, require_replaceable, write_sealed
from .style import mark, save, svg

PAPER_WIDTH = 100  # in digits
MAX_NAME_COLUMNS = 3
BOUND = re.compile(r"(2|97)\.5%$")  # such a column stays with the value before it
COMMAND = re.compile(r"`(psyrig [^`]*)`")
WORD = re.compile(r"\w+")
NUMBERS = re.compile(r"(?:[-+−±<>≤≥∞%\[\](),.\d ]|(?<=\d)e|inf|nan| of | to ){0,40}")


@dataclass(frozen=True)
class Flag:
    """A sentence that stands out."""

    text: str
    level: Literal["good", "warning", "bad"] = "warning"


@dataclass(frozen=True)
class PageTable:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]  # cells are shown as `str` gives them, so format numbers first
    caption: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [all(NUMBERS.fullmatch(str(row[column])) for row in self.rows) for column in range(len(self.columns))]

    @property
    def pieces(self) -> list["PageTable"]:
        """The table in pieces that fit the width of a sheet of paper. Each repeats the leading columns of names."""
        numeric, columns = self.numeric, range(len(self.columns))
        n_names = min(max(numeric.index(True) if True in numeric else 1, 1), MAX_NAME_COLUMNS)
        widths = [self._width(column, numeric[column]) for column in columns]
        pieces = [list(columns[: n_names + 1])]
        for column in columns[n_names + 1 :]:
            bounds = takewhile(lambda each: BOUND.search(self.columns[each]), columns[column + 1 :])
            is_full = sum(widths[each] for each in (*pieces[-1], column, *bounds)) > PAPER_WIDTH
            if is_full and not BOUND.search(self.columns[column]):
                pieces.append(list(columns[:n_names]))
            pieces[-1].append(column)
        return [
            PageTable([self.columns[i] for i in own], [[row[i] for i in own] for row in self.rows]) for own in pieces
        ]

    def _width(self, column: int, is_numeric: bool) -> float:
        """Headings wrap between words, numbers before their interval, and text anywhere."""
        cells = max((cell_len(line) for row in self.rows for line in _lines(row[column])), default=0)
        heading = max(map(cell_len, self.columns[column].split()), default=0)
        return max(heading, cells if is_numeric else min(cells, 20)) + 1.5


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str = ""
    name: str = ""  # for its file, where figures are also saved one by one


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence["Part"]
    folded: bool = False  # shown only after a click on its title


Part = str | Flag | PageTable | Chart | Section


def write_page(
    path: Path, title: str, sections: Sequence[Section], *, subtitle: str = "", marks: Sequence[str] = ()
) -> None:
    """`marks`, such as "simulated" or "uncalibrated", stay in view at the top of the page."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {
        "svg": svg,
        "lines": _lines,
        "at_commands": COMMAND.split,
        "kind": lambda part: type(part).__name__,
    }
    html = pages.get_template("page.html").render(title=title, subtitle=subtitle, marks=marks, sections=sections)
    try:
        write_sealed(path, html.encode())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def save_figures(sections: Sequence[Section], folder: Path, form: str, marks: Sequence[str]) -> None:
    """Save each figure of a page as a file of its own, in place of the unedited ones of an earlier run."""
    figures = {
        folder / f"{number:02}-{'-'.join(WORD.findall(chart.name))[:80]}.{form}": chart.figure
        for number, chart in enumerate(_charts(sections), start=1)
    }
    try:
        for path in figures:
            require_replaceable(path)
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.glob(f"[0-9][0-9]*-*.{form}"):
            if path not in figures and is_sealed(path.read_bytes()):
                path.unlink()
        for path, figure in figures.items():
            if not save(mark(figure, marks), content := io.BytesIO(), form):
                print(f"Note: no installed font has all the letters of {path}. Install Noto Sans CJK, or use SVG.")
            write_sealed(path, content.getvalue())
    except OSError as error:
        raise UserError(f"Cannot write figures to {folder}: {error.strerror}. Choose another folder.") from error


def _lines(cell: object) -> list[str]:
    """Split a value from its interval."""
    return re.split(r" (?=\[)", str(cell))


def _charts(parts: Iterable[Part]) -> Iterator[Chart]:
    for part in parts:
        if isinstance(part, Chart):
            yield part
        elif isinstance(part, Section):
            yield from _charts(part.parts)
