"""Tables as people save them: any separator or a workbook, a title above the header, empty rows, decimal commas."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import UserError
from .files import read_bytes, read_text

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_BYTES = 500_000_000
ROWS_BEFORE_HEADER = 30
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how the newer workbooks begin, and how xls does
UNSEEN = str.maketrans({"\N{NO-BREAK SPACE}": " ", "\N{ZERO WIDTH SPACE}": "", "\N{BYTE ORDER MARK}": ""})


@dataclass(frozen=True)
class Grid:
    """One way to read a file as cells: a sheet of a workbook, or text under one separator."""

    path: Path
    text: str
    separator: str
    sheet: str

    def cells(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row with its number, counted from 1 as a spreadsheet shows it. An empty row follows the last."""
        lines = chain(io.StringIO(self.text, newline=""), ["\n"])
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for row, cells in enumerate(reader, start=1):
                yield row, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise UserError(f"{self.path}, line {reader.line_num}: {error}. Save the table as CSV.") from error

    def top(self) -> list[tuple[int, list[str]]]:
        """Return the rows that could be the header."""
        return list(islice(replace(self, text=self.text[:1_000_000]).cells(), ROWS_BEFORE_HEADER))


@dataclass(frozen=True)
class Table(Grid):
    header_row: int
    columns: list[str]  # in lower case

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row that is not empty, with its row number."""
        row, cells = self.header_row, []
        for row, cells in islice(self.cells(), self.header_row, None):
            if any(cells[len(self.columns) :]):
                raise UserError(
                    f"{self.path}, row {row}: more cells than the header has. "
                    f"Put quotes around a value that holds {self.separator!r}."
                )
            if any(cells):
                cells += [""] * (len(self.columns) - len(cells))
                yield row, {column: cell for column, cell in zip(self.columns, cells, strict=False) if column}
        if cells:  # the empty row went into a cell, with all that lay between
            raise UserError(f"{self.path}, row {row}: a quote opens here and never closes. Close it, or remove it.")

    def frame(self, clean: Callable[[str], str] = str) -> "pd.DataFrame":
        """Return the rows as columns of text, indexed by row number. `clean` sees each distinct cell once.

        A repeated header, which joining files leaves behind, is passed over.
        """
        import numpy as np
        import pandas as pd

        names = [column for column in self.columns if column]
        try:
            raw: Any = pd.read_csv(
                io.BytesIO(self.text.encode()),
                sep=self.separator,
                header=None,
                names=range(len(self.columns)),
                skiprows=self.header_row - 1,
                dtype=object,
                na_filter=False,  # a stimulus may be called NA
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
            raw = raw.set_axis(self.columns, axis="columns").set_axis(raw.index + self.header_row)[names].iloc[1:]
        except ValueError:  # ragged rows, which `rows` either accepts or explains
            raw = pd.DataFrame.from_dict(dict(self.rows()), orient="index", columns=names, dtype=object)
        columns, is_empty, is_header = {}, np.ones(len(raw), bool), np.ones(len(raw), bool)
        for name in names:
            codes, cells = pd.factorize(raw[name].to_numpy())
            merged, distinct = pd.factorize(np.array([*(clean(plain(cell)) for cell in cells), ""], object))
            codes = merged[codes]
            columns[clean(name)] = pd.Categorical.from_codes(codes, pd.Index(distinct))
            is_empty &= (distinct == "")[codes]
            if is_header.any():
                is_header &= np.array([cell.lower() == name for cell in distinct])[codes]
        return pd.DataFrame(columns, raw.index).loc[~(is_empty | is_header)]


def read_table(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    if table := find_table(read_grids(path), is_header):
        return table
    raise UserError(f"{path}: found no header row. It needs {expected}.")


def read_grids(path: Path, sheet: str | None = None) -> list[Grid]:
    """Read each sheet of a workbook, or text under each separator. The content tells which, and not the name."""
    if path.suffix.lower() == ".numbers":
        raise UserError(f"{path}: psyrig cannot read {path.suffix} files. Export the table as xlsx or CSV.")
    if (content := read_bytes(path, MAX_TABLE_BYTES)).startswith((ZIP, COMPOUND_FILE)):
        from .workbooks import sheets  # every process reads numbers from cells, and few read workbooks

        return [Grid(path, text, ",", name) for name, text in sheets(path, content, sheet, MAX_TABLE_BYTES).items()]
    del content
    text = read_text(path, MAX_TABLE_BYTES)
    return [Grid(path, text, separator, "") for separator in ",;\t"]


def find_table(grids: list[Grid], is_header: Callable[[list[str]], bool]) -> Table | None:
    """Find the header: the row, under any separator, that passes `is_header` with the most columns."""
    found = [
        Table(grid.path, grid.text, grid.separator, grid.sheet, row, columns)
        for grid in grids
        for row, cells in grid.top()
        if is_header(columns := [plain(cell).lower() for cell in cells])
    ]
    if not found:
        return None
    require_one_sheet(found)
    table = max(found, key=lambda table: sum(map(bool, table.columns)))
    if twice := sorted({column for column in table.columns if column and table.columns.count(column) > 1}):
        raise UserError(f"{table.path}, row {table.header_row}: two columns are called '{twice[0]}'. Rename one.")
    return replace(table, columns=["", *table.columns]) if _has_row_names(table) else table


def _has_row_names(table: Table) -> bool:
    """R's write.table numbers the rows, in quotes, and gives that column no cell in the header."""
    below = [cells for _, cells in islice(table.top(), table.header_row, ROWS_BEFORE_HEADER - 1) if cells]
    are_longer = bool(below) and all(len(cells) == len(table.columns) + 1 for cells in below)
    return are_longer and bool(re.search(r'^"\d+"', table.text[:100_000], re.MULTILINE)) and any(c[-1] for c in below)


def require_one_sheet(found: "list[Grid] | list[Table]") -> None:
    if len(sheets := list(dict.fromkeys(grid.sheet for grid in found))) > 1:
        raise UserError(
            f"{found[0].path}: the sheets {', '.join(sheets)} each hold such a table. "
            "Keep one, or name it where the command has --sheet."
        )


def plain(cell: str) -> str:
    """Remove the differences that no one sees: macOS's separate accents, and the odd spaces of web pages."""
    return (cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(UNSEEN)).strip()


def number(text: str) -> float:
    """Read a number from a cell, with a decimal point or a decimal comma."""
    digits = text.strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits):
        raise UserError(
            f"'{text}' could be {digits.replace(',', '.')} or {digits.replace(',', '')}. Write it as one of those."
        )
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"'{text}' is not a number. Write it like 0.5.")
    return value
