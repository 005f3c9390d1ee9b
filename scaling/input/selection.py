"""Which rows of a table count, and which of them belong to one scale."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..choices import Bools, Choices, Ints
from ..errors import Refusal, named
from ..text import listed
from .answers import with_names_chosen, with_steps
from .counting import counting
from .forms import (
    MISSING,
    NO,
    flags,
    from_matrix,
    from_rows,
    is_export,
    parse,
    refuse_rows,
    with_presentation,
    without_impossible,
)
from .names import as_text, distinct_texts, twins
from .participants import COVARIATES, Participants, covariates_of, joined
from .rankings import RANKINGS, as_choices
from .roles import (
    BLOCK,
    Assigned,
    Roles,
    TableLayout,
    holds_choices,
    lower_names,
    require_column,
    with_usual_names,
    words,
)
from .unused import check_unused
from .webmushra import from_webmushra, is_webmushra

MAX_PARTS = 20_000
MAX_TINY_BLOCKS = 5
CHECKS = re.compile("(?i)catch|repeat|null")  # in the column `check`
CATALOGUE = "catalogue"  # in a table's `attrs`


@dataclass(frozen=True)
class Part:
    """Rows that share one scale."""

    choices: Choices
    rows: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Catalogue:
    """For each (study, group), the cells of all its stimuli, shown or not. Only journals know them."""

    blocks: dict[tuple[str, str], dict[str, dict[str, str]]]
    earlier: Callable[[str, str, int], Sequence[Sequence[Any]]]  # by study, participant and block: the sampler's prior
    stated: Callable[[str, str, int], tuple[int, float, float] | None] = lambda *_: None  # likewise; see `Choices`

    def earlier_of(self, rows: pd.DataFrame, participant: Any) -> Sequence[Sequence[Any]]:
        """Return the responses that a participant started from, if these rows are of one block of theirs."""
        return self.earlier(*key) if (key := self._block_of(rows, participant)) else []

    def stated_of(self, rows: pd.DataFrame, participant: Any) -> tuple[int, float, float] | None:
        return self.stated(*key) if (key := self._block_of(rows, participant)) else None

    @staticmethod
    def _block_of(rows: pd.DataFrame, participant: Any) -> tuple[str, str, int] | None:
        own = rows.loc[rows["participant"] == participant] if participant else rows
        keys = list(own[["study", "participant", "block"]].drop_duplicates().itertuples(index=False, name=None))
        return (keys[0][0], keys[0][1], int(keys[0][2])) if len(keys) == 1 else None

    def of(self, rows: pd.DataFrame) -> dict[str, dict[str, str]]:
        keys = rows[["study", "group"]].drop_duplicates().itertuples(index=False, name=None)
        return {name: cells for key in keys for name, cells in self.blocks.get(key, {}).items()}

    def __deepcopy__(self, _: object) -> "Catalogue":
        return self  # pandas copies `attrs` at every step


Data = Part | pd.DataFrame | Mapping[str, Any] | np.ndarray | Sequence[Any]
Columns = str | Sequence[str]  # the name of one, or of several
Where = Mapping[str, Sequence[str]]


def as_part(
    data: Data, columns: Assigned | None = None, pool: Columns = (), participants: Participants | None = None
) -> Part:
    """Return the responses that count, which must belong to one scale."""
    if isinstance(data, Part):
        return data
    parts = split(as_table(data, columns, participants=participants), pool=pool)
    if len(parts) > 1:
        raise Refusal(
            f"The table holds {len(parts)} blocks that differ in {named(parts[0].choices.group)}. "
            f"Use fit_each, select one block, or pass pool={list(parts[0].choices.group)}."
        )
    return parts[0]


def as_table(
    data: Any,
    columns: Assigned | None = None,
    where: Where | None = None,
    participants: Participants | None = None,
    layout: TableLayout | None = None,
) -> pd.DataFrame:
    """Return the rows that `where` selects, with standard column names and the name of each chosen stimulus.

    `columns` gives the table's own name for a role. The columns of `participants` join the table.
    Without a `layout`, it holds choices.
    """
    table = _as_frame(data)
    names = lower_names(table.columns.tolist())
    if len(set(names)) < len(names):
        raise Refusal(f"Two columns are called '{max(names, key=names.count)}'. Rename one.")
    table = table if names == table.columns.tolist() else table.set_axis(names, axis="columns")
    if is_webmushra(names):
        table = from_webmushra(table)
        names = table.columns.tolist()
    if layout is None and holds_rankings(names, columns or {}):
        return as_choices(as_table(table, columns, where, participants, RANKINGS))
    roles = Roles.of(names, columns or {}, layout)
    roles.require(names)
    roles, taken = with_usual_names(table, roles)
    table, where = roles.added_to(table), where or {}
    of_people = {key: where[key] for key in where if participants is not None and _column_of(key) not in table}
    table = without_impossible(roles.tidied(select(table, {key: where[key] for key in where if key not in of_people})))
    if participants is not None:
        table, renamed = joined(table, participants, counting(table, unmarked)[0])
        table, taken = select(table, of_people), [*taken, *renamed]
    if layout and not any(set(form) <= set(table.columns) for form in layout.forms):
        raise Refusal(f"The table has {named(table.columns)}. {layout.advice}")
    table, read = with_steps(table, roles) if layout else with_names_chosen(table, roles)
    if notes := [note for note in (*taken, *read) if note not in table.attrs.get("notes", ())]:
        table = table.copy(deep=False)
        table.attrs["notes"] = [*table.attrs.get("notes", ()), *notes]
    return table


def holds_rankings(names: Sequence[str], assigned: Assigned) -> bool:
    return RANKINGS.is_header(names, assigned) and not holds_choices(names, assigned)


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, str | PathLike):
        raise Refusal(f"'{data}' is a path. Read it first, with psyrig.clients.read_responses or pandas.read_csv.")
    data = list(data) if isinstance(data, Iterator | set | tuple) else data
    if isinstance(data, np.ndarray | list) and len(data) and not isinstance(data[0], Mapping):
        return from_rows(data)
    table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    if len(table) == len(table.columns) > 0 and {*map(str, table.index)} == {*map(str, table.columns)}:
        is_bare = isinstance(table.columns, pd.RangeIndex) and isinstance(table.index, pd.RangeIndex)
        return from_rows(table.to_numpy().tolist()) if is_bare else from_matrix(table)
    return table


def column_names(columns: Columns) -> list[str]:
    """Return the names in the standard spelling, and each once."""
    return list(dict.fromkeys(lower_names([columns] if isinstance(columns, str) else columns)))


def select(table: pd.DataFrame, where: Where) -> pd.DataFrame:
    """Return the rows that have, in each of some columns, one of its values. Other letter case will do.

    A column whose name ends in `!` selects the rows that have none of them.
    """
    for key, values in where.items():
        column = _column_of(key)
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


def _column_of(key: str) -> str:
    return key.removesuffix("!").strip()


def split(table: pd.DataFrame, by: Columns = (), pool: Columns = ()) -> list[Part]:
    """Make a part for each block and each value of `by`. Blocks are joined only over the columns in `pool`."""
    by, pool = column_names(by), column_names(pool)
    for column in (*by, *pool):
        require_column(column, list(table.columns))
    table, notes = counted_rows(table)
    if is_export(table) and "utc" in table and (unanswered := ~marked(table, "chosen", bool)).any():
        table = table.loc[~unanswered]
        notes.append(f"Left out: {unanswered.sum():,} trials without a choice.")
        if not len(table):
            raise Refusal("None of these responses is a choice. Leave out --model, or name another.")
    columns = [*(column for column in _blocks(table, by, pool) if column not in by), *by]
    simulated = "simulated" in table and bool(flags(table, "simulated").any())
    refuse_twins(table, ["participant", *(column for column in table.columns if BLOCK.fullmatch(words(column)))])
    choices = parse(table)
    part = part_codes(table, columns)
    used, (covariates, untested) = [*columns, *pool, *table.attrs.get(COVARIATES, ())], covariates_of(table)
    notes += [*_warnings(table, choices, used), *check_unused(table, choices, part, used), *untested]
    notes = (*table.attrs.get("notes", ()), *notes)
    choices = replace(choices, covariates=covariates, simulated=simulated, notes=notes)
    if not columns:
        return [Part(with_presentation(choices, table), table)]
    parts = []
    for group, rows in rows_of_parts(table, columns, part):
        own = table.iloc[rows]
        parts.append(Part(with_presentation(replace(choices.take(rows), group=group), own), own))
    return parts


def part_codes(table: pd.DataFrame, columns: Sequence[str]) -> Ints:
    """Number the combinations of these columns' values, each column's in the order in which they first occur."""
    part = np.zeros(len(table), np.intp)
    for column in columns:
        part = pd.factorize(part * len(table) + pd.factorize(table[column], use_na_sentinel=False)[0], sort=True)[0]
    if part.max() >= MAX_PARTS:
        raise Refusal(f"{named(columns)} split the table into {part.max() + 1} parts; the limit is {MAX_PARTS}.")
    return part


def rows_of_parts(table: pd.DataFrame, columns: list[str], part: Ints) -> Iterator[tuple[dict[Any, Any], Ints]]:
    """Return each part's values of these columns, and the positions of its rows."""
    rows = np.split(np.argsort(part, kind="stable"), np.bincount(part).cumsum()[:-1])
    groups = table[columns].iloc[[own[0] for own in rows]].astype(object).fillna("").to_dict("records")
    return zip(groups or [{}], rows, strict=True)


def counted_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows that count, and a note on those that were left out."""
    table, left_out = counting(table, unmarked)
    notes = [f"Left out: {', '.join(left_out)} responses."] if left_out else []
    if "check" in table and (is_check := marked(table, "check", CHECKS.match)).any():
        table = table.loc[~is_check]
        notes.append(f"Left out: {is_check.sum():,} responses to catch trials, repeated trials and null pairs.")
    if rules := exclusions(table):
        table = table.loc[~marked(table, "excluded", _is_a_rule)]
        who = listed(f"{name} ({rule})" if name else rule for name, rule in rules)
        notes.append(f"Excluded: {who}. --column ignore=excluded keeps them.")
    if not len(table):
        raise Refusal(" ".join(["There are no responses to scale yet.", *notes]))
    return table, notes


def exclusions(table: pd.DataFrame) -> list[tuple[str, str]]:
    """Return each participant who has something in the column `excluded`, with the rule that they broke."""
    if "excluded" not in table:
        return []
    rows = table.loc[marked(table, "excluded", _is_a_rule)]
    names = rows["participant"] if "participant" in rows else [""] * len(rows)
    return list(dict.fromkeys(zip(map(as_text, names), map(as_text, rows["excluded"]), strict=True)))


def _is_a_rule(text: str) -> bool:
    return text not in MISSING and text.lower() not in NO


def marked(table: pd.DataFrame, column: str, is_mark: Callable[[str], object]) -> Bools:
    """Return the rows whose cell in this column, as text, is a mark."""
    codes, cells = distinct_texts(table[column].array)
    return np.array([bool(is_mark(cell)) for cell in cells], bool)[codes]


def refuse_twins(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Refuse two spellings of one name in any of these columns. Nothing in an export was typed by hand."""
    for column in (column for column in columns if column in table and not is_export(table)):
        for name, other in twins(table[column].unique()):
            cause = f"'{name}' and '{other}' look like one {column}. Spell them alike, or rename one."
            raise refuse_rows(table, (table[column] == name).to_numpy(), cause)


def _warnings(table: pd.DataFrame, choices: Choices, used: Sequence[str]) -> list[str]:
    notes = []
    if not is_export(table):
        if "group" not in used and varies(table, "group"):
            notes.append(
                "The values of the column 'group' are pooled; --by group fits each and tests their difference."
            )
        for name in sorted((MISSING | {"#N/A"}).intersection(choices.stimuli)):
            notes.append(f"'{name}' is taken for a stimulus. If it marks a missing answer, delete those rows.")
    elif "clean" in table and (disturbed := int((~flags(table, "clean")).sum())):
        notes.append(f"Included: {disturbed} with a disturbed presentation; --where clean=TRUE leaves such out.")
    if "calibration" in table and (uncalibrated := np.count_nonzero(table["calibration"] == "uncalibrated")):
        notes.append(f"{uncalibrated} of the responses were given on an uncalibrated rig.")
    return notes


def unmarked(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    return table.loc[~is_marked] if kind in table and (is_marked := flags(table, kind)).any() else table


def _blocks(table: pd.DataFrame, by: Sequence[str], pool: Sequence[str]) -> list[str]:
    """Return the columns that tell blocks apart. In other people's tables, a 'group' is one of participants."""
    usual = [column for column in table.columns if BLOCK.fullmatch(words(column)) and _recurs(table, column)]
    columns = list(dict.fromkeys(["attribute", "excerpt", *usual]))
    if is_export(table):
        # An export repeats 'group' under the study's own name for it.
        groups = table["group"].astype(str)
        alias = [name for name in ("excerpt", *by, *pool) if name in table and table[name].astype(str).equals(groups)]
        columns = ["study", "attribute", alias[-1] if alias else "group"]
    return [column for column in columns if column not in pool and varies(table, column)]


def _recurs(table: pd.DataFrame, column: str) -> bool:
    """A block has several judgments. Where each row has a clip of its own, only one scale over all can be meant."""
    return "count" in table or len(table[column].unique()) <= max(len(table) / 2, MAX_TINY_BLOCKS)


def varies(table: pd.DataFrame, column: str) -> bool:
    return column in table and len(table[column].unique()) > 1
