"""Reading responses for analysis: a data folder, an export, anyone's table, or a square count matrix."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...scaling.errors import FaultyRow, Refusal
from ...scaling.input.descriptions import NAME_COLUMNS, Stimuli, check_stimuli
from ...scaling.input.forms import FORMS_IN_WORDS, MISSING, form_of, parse
from ...scaling.input.participants import check_participants, id_column
from ...scaling.input.rankings import RANKINGS
from ...scaling.input.roles import IGNORE, Assigned, Roles, TableLayout, holds_choices, lower_names
from ...scaling.input.selection import CATALOGUE, Catalogue, as_table, holds_rankings
from ...scaling.input.stimuli import check_aspects
from ...scaling.input.webmushra import is_webmushra
from ...scaling.text import counted
from ...study.errors import UserError
from ...study.tables import Grid, find_table, plain, read_grids, read_table, require_one_sheet
from .cells import restore
from .counts import count, read_matrix


def is_data(path: Path) -> bool:
    """Return whether this is psyrig's own record of sessions, and not a table."""
    return path.is_dir() or path.suffix.lower() == ".sqlite"


class TableSource:
    """A data folder, a journal or a table, with the options for its rows as the command line gives them."""

    def __init__(
        self,
        path: Path,
        where: Sequence[str] | None = None,
        columns: Sequence[str] | None = None,
        sheet: str | None = None,
        participants: Path | None = None,
    ) -> None:
        self.path, self.where, self._sheet = path, _assignments("--where", "COLUMN=VALUE", where or ()), sheet
        given = _assignments("--column", "ROLE=NAME", columns or ())
        self._assigned = {role: names if role == IGNORE else names[-1] for role, names in given.items()}
        self._participants = participants and read_participants(participants)

    @cached_property
    def grids(self) -> list[Grid]:
        return read_grids(self.path, self._sheet)

    def holds(self, layout: TableLayout) -> bool:
        """Say whether the responses have this layout. Someone's table of choices may have any other columns too."""
        if is_data(self.path):
            headers = [self._journals.dropna(axis="columns", how="all").columns.tolist()]
        else:
            headers = [lower_names([*map(plain, cells)]) for grid in self.grids for _, cells in grid.top()]
        return any(
            layout.is_header(names, self._assigned)
            and ({"shown", "group"} <= {*names} or not holds_choices(names, self._assigned))
            for names in headers
        )

    def read(self, layout: TableLayout | None = None) -> pd.DataFrame:
        """Return the selected rows under the names of their roles. Without a layout, they are choices."""
        with refusals(self.path):
            if is_data(self.path):
                table = self._journals
            else:
                table = self._from_file(layout) if layout else _choices_in(self.grids, self._assigned)
            table = as_table(table, self._assigned, self.where, self._participants, layout)
        if "count" not in table:
            return table
        cells = table["count"].astype("category").cat.remove_unused_categories()
        counts = {cell: count(f"{self.path}, row {row}", str(cell)) for row, cell in cells.drop_duplicates().items()}
        return table.assign(count=cells.map(counts).astype(float))

    def _from_file(self, layout: TableLayout) -> pd.DataFrame:
        if table := find_table(self.grids, lambda names: layout.is_header(names, self._assigned)):
            return table.frame(restore)
        raise UserError(f"{self.path}: found no table for this model.{_header_seen(self.grids)} {layout.advice}")

    @cached_property
    def _journals(self) -> pd.DataFrame:
        from .earlier import EarlierPeople
        from .responses import read_data, results, stimuli_of

        rows, notes = read_data(self.path)
        if not rows:
            raise UserError(f"{self.path} holds no responses yet. Run a session first.")
        table = pd.DataFrame(rows)
        earlier = EarlierPeople(self.path, {(row["study"], row["participant"]) for row in rows})
        catalogue = Catalogue(stimuli_of(self.path, results(rows)[0]), earlier, earlier.stated)
        table.attrs |= {"notes": notes, CATALOGUE: catalogue}
        return table


def read_participants(path: Path) -> pd.DataFrame:
    table = read_table(path, lambda names: bool(id_column(names)), "a column participant, and others such as age")
    with refusals(path):
        return check_participants(table.frame(restore))


def read_stimuli(path: Path | None, picked: Sequence[str] | None) -> Stimuli | None:
    """Read the table of stimuli. Without one, return the columns picked from those that the responses carry."""
    names = [name for name in lower_names(picked or ()) if name]
    if path is None:
        return names if picked else None
    table = read_table(path, lambda header: any(name in header for name in NAME_COLUMNS), "a column name or file")
    with refusals(path):
        return check_stimuli(table.frame(restore), names)


def read_aspects(path: Path, comparisons: pd.DataFrame, source: Path) -> pd.DataFrame:
    """Read a table of stimulus and aspect, and check it against the stimuli of the comparisons in `source`."""
    table = read_table(path, lambda names: {"stimulus", "aspect"} <= {*names}, "the columns stimulus and aspect")
    aspects = table.frame(restore)
    if not any(aspects["aspect"]):
        raise UserError(f"{path} lists no aspects. Add a row for each aspect that a stimulus has.")
    for column in set(aspects.columns) & set(comparisons.columns) - {"stimulus", "aspect"}:
        # R has no empty cell to say that a row applies to all blocks.
        aspects[column] = aspects[column].astype(str).replace(list(MISSING - {*comparisons[column].unique()}), "")
    with refusals(source):
        stimuli = parse(comparisons).stimuli
    with refusals(path):
        return check_aspects(aspects, stimuli)


@contextmanager
def refusals(path: Path) -> Iterator[None]:
    """Say which file a refusal of the models is about."""
    try:
        yield
    except Refusal as refusal:
        raise UserError(f"{path}{', ' if isinstance(refusal, FaultyRow) else ': '}{refusal}") from refusal


def _assignments(option: str, form: str, given: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for text in given:
        key, equals, value = plain(text).partition("=")
        if not equals:
            raise UserError(f"{option} {text}: write it as {form}.")
        found.setdefault(key.strip().lower(), []).append(value.strip())
    return found


def _choices_in(grids: list[Grid], assigned: Assigned) -> pd.DataFrame:
    def is_header(names: list[str]) -> bool:
        return holds_choices(names, assigned) or holds_rankings(names, assigned) or is_webmushra(names)

    path = grids[0].path
    Roles.of([], assigned, RANKINGS if assigned.keys() & RANKINGS.usual.keys() else None)  # refuses an unknown role
    spaced = [replace(grid, separator=" ") for grid in grids[:1] if not grid.sheet]  # last, as titles have spaces too
    for some in (grids, spaced):
        if table := find_table(some, is_header):
            return _with_stimuli(table.frame(restore), assigned)
        if matrices := {grid: matrix for grid in some if (matrix := read_matrix(grid)) is not None}:
            require_one_sheet(list(matrices))
            return next(iter(matrices.values()))
    if "\0" in grids[0].text[:1000]:
        raise UserError(f"{path} is no table. Name a CSV file, a workbook, a data folder or a journal.")
    raise UserError(
        f"{path}: found no table of comparisons.{_header_seen(grids)} It needs {FORMS_IN_WORDS}; or a square "
        "count matrix with the same names above and beside it. --column names other columns, as in "
        "--column chosen=answer."
    )


def _header_seen(grids: list[Grid]) -> str:
    rows = [cells for grid in grids for _, cells in grid.top() if any(cells)]
    widest = max(rows, key=lambda cells: sum(map(bool, cells[1:])), default=[])
    return f" Its header seems to be: {', '.join(widest):.200}." if widest else " It is empty."


def _with_stimuli(table: pd.DataFrame, assigned: Assigned) -> pd.DataFrame:
    """PsychoPy also writes a row for each screen of instructions."""
    if not holds_choices(table.columns.tolist(), assigned):
        return table
    roles = Roles.of(table.columns.tolist(), assigned)
    roles.require(table.columns.tolist())
    standard = roles.tidied(roles.added_to(table))
    is_other = np.logical_and.reduce([standard[column] == "" for column in form_of(standard.columns) or ()])
    if not is_other.any():
        return table
    table.attrs["notes"] = [f"Passed over: {counted(int(is_other.sum()), 'row')} with no stimulus and no choice."]
    return table.loc[~is_other]
