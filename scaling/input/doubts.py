"""What a table may mean otherwise than it is read. Where that would change the scale, it is refused."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..choices import Choices
from .forms import MISSING, flags, is_export, refuse_rows
from .names import twins


def refuse_doubtful(table: pd.DataFrame, blocks: Sequence[str]) -> None:
    if is_export(table):  # nothing in it was typed by hand
        return
    for column in (column for column in ("participant", *blocks) if column in table):
        for name, other in twins(table[column].unique()):
            cause = f"'{name}' and '{other}' look like one {column}. Spell them alike, or rename one."
            raise refuse_rows(table, (table[column] == name).to_numpy(), cause)


def cautions(table: pd.DataFrame, choices: Choices, named_columns: Sequence[str]) -> list[str]:
    notes = []
    if is_export(table):
        if "clean" in table and (disturbed := int((~flags(table, "clean")).sum())):
            notes.append(f"Included: {disturbed} with a disturbed presentation; --where clean=TRUE leaves such out.")
    else:
        if "group" in table and "group" not in named_columns and len(table["group"].unique()) > 1:
            notes.append(
                "The values of the column 'group' are pooled; --by group fits each and tests their difference."
            )
        for name in sorted((MISSING | {"#N/A"}).intersection(choices.stimuli)):
            notes.append(f"'{name}' is taken for a stimulus. If it marks a missing answer, delete those rows.")
    if "calibration" in table and (uncalibrated := np.count_nonzero(table["calibration"] == "uncalibrated")):
        notes.append(f"{uncalibrated} of the responses were given on an uncalibrated rig.")
    return notes
