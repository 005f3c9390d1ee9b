"""How a stated level is meant: in dB SPL, or in dB HL or SL above the thresholds of a user's table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import Field

from .audio import BOTH_EARS
from .errors import UserError
from .files import suggestion
from .model import Model
from .tables import number, read_table

SPL, HL, SL = LEVEL_KEYS = ("level_db_spl", "level_db_hl", "level_db_sl")
TABLE_KEYS = {HL: "hl_table", SL: "sl_table"}
ANY_FREQUENCY = 0.0
MAX_THRESHOLDS = 200  # for one ear
OTHER_NAMES = {"frequency_hz": "freq|hz", "ear": "^side|(^|_)ears?($|_)", "participant": "^id$|subj|listen|partic"}
SIDES = {"l": "left", "left": "left", "r": "right", "right": "right", "": BOTH_EARS, "both": BOTH_EARS}

Weighting = Literal["A", "C", "Z"]
LevelEar = Literal["louder", "each"]
Thresholds = dict[str, list[tuple[float, float]]]  # for each ear: frequency in Hz and dB SPL, by rising frequency


class Level(NamedTuple):
    key: str  # which says its unit
    db: float

    @classmethod
    def among(cls, values: Iterable[tuple[str, object]], keys: Iterable[str] = LEVEL_KEYS) -> "Level | None":
        """Find the one level among a table's keys and values."""
        known = dict(values)
        stated = [cls(key, db) for key in keys if isinstance(db := known.get(key), float | int)]
        if len(stated) > 1:
            raise ValueError(f"both {stated[0].key} and {stated[1].key} are given. Keep one")
        return stated[0] if stated else None


class Metering(Model):
    """What it takes, beside a sound's samples and the rig's profile, to give it a level."""

    weighting: Weighting = "A"
    ear: LevelEar = "louder"
    thresholds: dict[str, Thresholds] = Field(default_factory=dict)  # by the key of the level

    def weighting_of(self, key: str) -> Weighting:
        """Return the weighting of a level. Thresholds by frequency are those of tones, and so unweighted."""
        by_frequency = any(points[0][0] != ANY_FREQUENCY for points in self.thresholds.get(key, {}).values())
        return "Z" if by_frequency else self.weighting

    def weighted(self, weighting: Weighting) -> "Metering":
        return self.model_copy(update={"weighting": weighting})


def read_thresholds(path: Path, participant: str) -> tuple[Thresholds, str]:
    """Read the levels that are 0 dB HL or SL, and say whose they are if the table has a column `participant`.

    With no `participant`, they are those of the one with the highest thresholds, whose sounds are the loudest.
    """
    table = read_table(path, lambda columns: "db_spl" in map(_key, columns), "a column 'db_spl'")
    table = replace(table, columns=list(map(_key, table.columns)))
    for key, pattern in OTHER_NAMES.items():  # such a column would be passed over, and its rows would hold for all
        if key not in table.columns and (like := [name for name in table.columns if re.search(pattern, name)]):
            raise UserError(f"{path}: if the column '{like[0]}' holds the {key.partition('_')[0]}, call it '{key}'.")
    people: dict[str, dict[str, dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
    for row, cells in table.rows():
        try:
            ear, frequency_hz, db_spl = _threshold(cells)
            if people[cells.get("participant", "")][ear].setdefault(frequency_hz, db_spl) != db_spl:
                raise UserError("an earlier row gives another level for the same ear and frequency. Keep one.")
        except UserError as error:
            raise UserError(f"{path}, row {row}: {error}") from error
    if not people:
        raise UserError(f"{path} has no rows under its header. Add one for each frequency.")
    whose = _whose(path, people, participant)
    if any(len(points) > MAX_THRESHOLDS for points in people[whose].values()):
        raise UserError(f"{path} has over {MAX_THRESHOLDS} frequencies for one ear. Keep fewer.")
    both = people[whose].get(BOTH_EARS, {})
    return {ear: sorted((both | points).items()) for ear, points in people[whose].items()}, whose


def _key(column: str) -> str:
    """Read a heading such as `Frequency (Hz)` or `Threshold (dB SPL)`."""
    key = re.sub(r"[\W_]+", "_", column).strip("_")
    return "db_spl" if re.fullmatch(r"((threshold|level|retspl)_)?db_?spl", key) else key


def _threshold(cells: dict[str, str]) -> tuple[str, float, float]:
    if (ear := SIDES.get(cells.get("ear", "").lower())) is None:
        raise UserError(f"the ear is '{cells['ear']}'. Write left or right, or leave it empty for both.")
    if empty := [key for key in ("frequency_hz", "db_spl") if cells.get(key) == ""]:
        raise UserError(f"{empty[0]} is empty. Fill it in, or delete the row.")
    frequency_hz = number(cells["frequency_hz"]) if "frequency_hz" in cells else ANY_FREQUENCY
    if "frequency_hz" in cells and not 10 <= frequency_hz <= 50000:
        raise UserError(f"frequency_hz is {frequency_hz:g}. Give it in Hz, such as 1000.")
    if not -30 <= (db_spl := number(cells["db_spl"])) <= 130:
        raise UserError(f"db_spl is {db_spl:g}. Give a threshold between -30 and 130.")
    return ear, frequency_hz, db_spl


def _whose(path: Path, people: dict[str, dict[str, dict[float, float]]], participant: str) -> str:
    if list(people) == [""]:
        return ""
    if "" in people:
        raise UserError(f"{path}: some rows name a participant, and some do not. Fill the column in.")
    if not participant:
        return max(people, key=lambda name: fmean(db for points in people[name].values() for db in points.values()))
    if len(named := [name for name in people if name.casefold() == participant.casefold()]) > 1:
        raise UserError(f"{path} has both {named[0]} and {named[1]}. Spell the participant in one way.")
    if not named:
        raise UserError(f"{path} has no thresholds of {participant}.{suggestion(participant, people)} Add their rows.")
    return named[0]
