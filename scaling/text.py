"""Numbers and tables as plain text."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

if TYPE_CHECKING:
    from .inference import Test

Grid = tuple[list[str], list[list[str]]]  # the headings, and the rows


def aligned(grid: Grid, text_columns: int = 1) -> list[str]:
    """The first columns flush left and the others flush right, also with characters that are twice as wide."""
    rows = [grid[0], *grid[1]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < text_columns else space + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def label(group: Mapping[str, Any]) -> str:
    return ", ".join(f"{column} = {value}" for column, value in group.items())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.0005 else f"{p:.3f}"


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.0005 else f"p = {p:.3f}"


def tests_grid(tests: Sequence[tuple[str, "Test"]]) -> Grid:
    return ["Test", "G²", "df", "p"], [[name, f"{t.G2:.2f}", str(t.df), p_value(t.p)] for name, t in tests]
