"""Which rows of a table count, and which of them belong to one scale."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..choices import Choices
from ..errors import Refusal, named
from .counting import counting
from .doubts import cautions, refuse_doubtful
from .forms import FORMS, flags, form_of, from_matrix, is_export, parse, with_presentation, without_impossible

ROLES = [*dict.fromkeys(column for form in FORMS for column in form), "count", "participant", "first_side"]
ROLES += ["attribute", "excerpt", "group", "practice", "retracted", "replaced", "simulated", "response_time_s"]
MOST_PARTS = 20_000


@dataclass(frozen=True)
class Part:
    """Rows that share one scale."""

    choices: Choices
    rows: pd.DataFrame


Data = Part | pd.DataFrame | Mapping[str, Any] | np.ndarray | Sequence[Any]
Columns = str | Sequence[str]  # the name of one, or of several


def as_part(data: Data, columns: Mapping[str, str] | None = None, pool: Columns = ()) -> Part:
    """The responses that count, which must belong to one scale."""
    if isinstance(data, Part):
        return data
    parts = split(as_table(data, columns), pool=pool)
    if len(parts) > 1:
        raise Refusal(
            f"The table holds {len(parts)} blocks that differ in {named(parts[0].choices.group)}. "
            f"Use fit_each, select one block, or pass pool={list(parts[0].choices.group)}."
        )
    return parts[0]


def as_table(data: Any, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """A DataFrame with standard column names. `columns` gives the table's own name for a role."""
    if isinstance(data, str | PathLike):
        raise Refusal(f"'{data}' is a path. Read it first, with psyrig.clients.read_responses or pandas.read_csv.")
    if isinstance(data, np.ndarray | list | tuple) and len(data) and not isinstance(data[0], Mapping):
        cells = np.asarray(data)
        are_pairs = cells.shape[1:] == (2,) and (len(cells) != 2 or cells.dtype.kind not in "iuf")
        return pd.DataFrame(data, columns=["winner", "loser"]) if are_pairs else from_matrix(data)
    table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    names = standard_names(table.columns.tolist(), columns or {})
    if not form_of(names) and len(table) == len(names) and {*map(str, table.index)} == {*map(str, table.columns)}:
        return from_matrix(table)
    if len(set(names)) < len(names):
        raise Refusal(f"Two columns are called '{max(names, key=names.count)}'. Rename one.")
    return without_impossible(table if names == table.columns.tolist() else table.set_axis(names, axis="columns"))


def column_names(columns: Columns) -> list[str]:
    """In the standard spelling, and each once."""
    return list(dict.fromkeys(name.strip().lower() for name in ([columns] if isinstance(columns, str) else columns)))


def standard_names(names: Sequence[Any], columns: Mapping[str, str]) -> list[str]:
    lower = [str(name).strip().lower() for name in names]
    roles = {name.strip().lower(): role for role, name in columns.items()}
    if unknown := [role for role in columns if role not in ROLES]:
        raise Refusal(f"'{unknown[0]}' is no role of a column. The roles are {', '.join(ROLES)}.")
    for name in roles:
        require_column(name, lower)
    # A form that the user has named wins over one that the table's other columns happen to make up.
    asked = [form for form in FORMS if set(form) & (columns.keys() - {"chosen"})]
    aside = {*columns, *(form[0] for form in FORMS if asked and form not in asked)}
    return [roles.get(name, f"{name} (unused)" if name in aside else name) for name in lower]


def require_column(name: str, columns: Sequence[str]) -> None:
    if name not in columns:
        close = difflib.get_close_matches(name, columns, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"It has {', '.join(columns)}."
        raise Refusal(f"The table has no column '{name}'. {hint}")


def select(table: pd.DataFrame, where: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The rows that have, in each of some columns, one of its values. Other letter case will do.

    A column whose name ends in `!` selects the rows that have none of them.
    """
    for key, values in where.items():
        column = key.removesuffix("!").strip()
        require_column(column, list(table.columns))
        text = table[column].astype(str)
        present = list(text.unique())
        wanted = []
        for value in values:
            same = [value] if value in present else [p for p in present if str(p).casefold() == value.casefold()]
            if not same:
                raise Refusal(f"No row has {column} = '{value}'. There is {named(present)}.")
            wanted += same
        table = table.loc[text.isin(wanted) != key.endswith("!")]
    return table


def split(table: pd.DataFrame, by: Columns = (), pool: Columns = ()) -> list[Part]:
    """One part for each block and each value of `by`. Blocks are joined only over the columns in `pool`."""
    by, pool = column_names(by), column_names(pool)
    for column in (*by, *pool):
        require_column(column, list(table.columns))
    table, left_out = counting(table, _unmarked)
    notes = [f"Left out: {', '.join(left_out)} responses."] if left_out else []
    if not len(table):
        raise Refusal(" ".join(["There are no responses to scale yet.", *notes]))
    columns = [*(column for column in _blocks(table, by, pool) if column not in by), *by]
    simulated = "simulated" in table and bool(flags(table, "simulated").any())
    refuse_doubtful(table, [*columns, *pool])
    choices = parse(table)
    notes = (*table.attrs.get("notes", ()), *notes, *cautions(table, choices, [*columns, *pool]))
    choices = replace(choices, simulated=simulated, notes=notes)
    if not columns:
        return [Part(with_presentation(choices, table), table)]
    part = np.zeros(len(table), np.intp)
    for column in columns:  # each column's values in the order in which they first occur, the same under all others
        part = pd.factorize(part * len(table) + pd.factorize(table[column], use_na_sentinel=False)[0], sort=True)[0]
    if part.max() >= MOST_PARTS:
        raise Refusal(f"{named(columns)} split the table into {part.max() + 1} parts; the limit is {MOST_PARTS}.")
    order, sizes = np.argsort(part, kind="stable"), np.bincount(part)
    starts, parts = np.cumsum(sizes) - sizes, []
    groups = table[columns].iloc[order[starts]].astype(object).fillna("").to_dict("records")
    for rows, group in zip(np.split(order, starts[1:]), groups, strict=True):
        own = table.iloc[rows]
        parts.append(Part(with_presentation(replace(choices.take(rows), group=group), own), own))
    return parts


def _unmarked(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    return table.loc[~marked] if kind in table and (marked := flags(table, kind)).any() else table


def _blocks(table: pd.DataFrame, by: Sequence[str], pool: Sequence[str]) -> list[str]:
    """The columns that tell blocks apart. In other people's tables, a 'group' is one of participants."""
    columns = ["attribute", "excerpt"]
    if is_export(table):
        # An export repeats 'group' under the study's own name for it.
        alias = [
            c for c in ("excerpt", *by, *pool) if c in table and table[c].astype(str).equals(table["group"].astype(str))
        ]
        columns = ["study", "attribute", alias[-1] if alias else "group"]
    return [column for column in columns if column in table and column not in pool and _varies(table, column)]


def _varies(table: pd.DataFrame, column: str) -> bool:
    return len(table[column].unique()) > 1
