"""The columns by which the model `jnd` lets stimuli share what is learnt: from a table, or from the study."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from ..errors import Refusal, named
from .names import as_text, finder
from .roles import lower_names, text_table, words
from .selection import CATALOGUE, Part
from .stimuli import stimulus_column

Stimuli = pd.DataFrame | Mapping[str, Any] | Sequence[str]  # a table, or the names of columns that an export carries
Descriptions = dict[Any, dict[str, str]]  # each stimulus's cells, by column

NAME_COLUMNS = ("name", "stimulus", "condition", "file")
NO_DESCRIPTION = re.compile(
    r"name|stimulus|file|view|id|index|no|nr|number|unnamed \d+|notes?|comments?|tru(th|e value)"
)
PICKED = "picked"  # in the `attrs` of a table of stimuli
STUDY_COLUMNS = "adaptive_columns"  # in an export: those that the study's `[adaptive]` table names


def check_stimuli(stimuli: pd.DataFrame | Mapping[str, Any], picked: Sequence[str] = ()) -> pd.DataFrame:
    """Return the table as text. `picked` are the only columns to describe the stimuli by."""
    table = text_table(stimuli)
    if not table.columns.isin(NAME_COLUMNS).any() or not table.columns.is_unique:
        raise Refusal(
            f"The stimuli need a column 'name' or 'file', and no name twice. They have {named(table.columns)}."
        )
    if unknown := [name for name in picked if name not in table]:
        raise Refusal(f"The stimuli have no column {named(unknown)}. They have {named(table.columns)}.")
    table.attrs[PICKED] = list(picked) or getattr(stimuli, "attrs", {}).get(PICKED)
    return table


def described(parts: Sequence[Part], stimuli: Stimuli | None = None) -> list[Part]:
    """Add a description of each stimulus to the parts: by `stimuli`, or by the columns that the study used."""
    if isinstance(stimuli, pd.DataFrame | Mapping):
        table, shown = check_stimuli(stimuli), [name for part in parts for name in part.choices.stimuli]
        found = [_from_table(part, table, shown, is_alone=len(parts) == 1) for part in parts]
    else:
        names = None if stimuli is None else lower_names([stimuli] if isinstance(stimuli, str) else stimuli)
        found = [_from_study(part, names) for part in parts]
    return [_with(part, own) for part, own in zip(parts, found, strict=True)]


def _with(part: Part, descriptions: Descriptions) -> Part:
    catalogue = part.rows.attrs.get(CATALOGUE)
    earlier = partial(catalogue.earlier_of, part.rows) if catalogue else None
    stated = partial(catalogue.stated_of, part.rows) if catalogue else None
    return replace(part, choices=replace(part.choices, descriptions=descriptions, earlier=earlier, stated=stated))


def _from_study(part: Part, names: Sequence[str] | None) -> Descriptions:
    rows = part.rows
    if names is None:
        cells = map(as_text, rows[STUDY_COLUMNS].unique()) if STUDY_COLUMNS in rows else ()
        names = [name for cell in cells for name in cell.split("|") if f"shown_{name}" in rows]
    columns = {name: stimulus_column(rows, name) for name in names}
    if catalogue := rows.attrs.get(CATALOGUE):
        listed = catalogue.of(rows).items()
        return {stimulus: {name: cells.get(name, "") for name in columns} for stimulus, cells in listed}
    return {
        stimulus: {name: cells.get(stimulus, "") for name, cells in columns.items()}
        for stimulus in part.choices.stimuli
    }


def _from_table(part: Part, table: pd.DataFrame, shown_anywhere: Sequence[Any], is_alone: bool) -> Descriptions:
    """A column that has one value in the block, such as scene, ties rows to it. Rows with one name are its views."""
    ties = [name for name in table.columns if name in part.rows and len(part.rows[name].unique()) == 1]
    for name in ties:
        is_own = table[name].str.casefold().isin([as_text(part.rows[name].iloc[0]).casefold(), ""])
        table = table.loc[is_own] if is_own.any() else table
    stimuli, find = part.choices.stimuli, finder(shown_anywhere)
    key, names = max(_namings(table), key=lambda naming: len({*map(finder(stimuli), naming[1])} - {None}))
    columns = table.attrs[PICKED] or [c for c in table.columns if c != key and not NO_DESCRIPTION.fullmatch(words(c))]
    found: Descriptions = {}
    own = finder(stimuli)
    for name, row in zip(names, table[columns].to_numpy().tolist(), strict=True):
        place = own(name)
        if place is not None or (name and find(name) is None and (is_alone or ties)):
            cells = dict(zip(columns, row, strict=True))
            earlier = found.setdefault(name if place is None else stimuli[place], cells)
            earlier |= {column: "" for column in cells if cells[column] != earlier[column]}
    if missing := [name for name in stimuli if name not in found]:
        raise Refusal(f"The table of stimuli has no row for {named(missing)}. Add one for each, under the same name.")
    return found


def _namings(table: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """Return how the rows may be named: by a column, or as in a study, by their file where they have no name."""
    namings = [(name, table[name].tolist()) for name in NAME_COLUMNS if name in table]
    if "file" in table:
        given = table["name"] if "name" in table else [""] * len(table)
        for part in ("stem", "name"):
            files = (getattr(PureWindowsPath(file), part) for file in table["file"])
            namings.append(("file", [name or file for name, file in zip(given, files, strict=True)]))
    return namings
