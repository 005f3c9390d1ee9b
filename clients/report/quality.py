"""The report's sections on response times and on the quality of the data."""

from typing import Any

import numpy as np
import pandas as pd

from ...scaling.groups import Fits
from ...scaling.input.forms import is_export
from ...scaling.screening import MIN_TO_COMPARE, ONE_SIDED_SHARE
from .figures import times_figure
from .page import Chart, Flag, PageTable, Part, Section

FASTEST_S = 0.15  # quicker than a simple reaction
MAX_TOO_FAST = 0.2
MIN_SETS = 15
SHARES = {"second": "Second interval", "right": "Right side", "agreement": "Agreement", "circular": "Circular triads"}


def _response_times(rows: pd.DataFrame) -> pd.Series:
    """Return the seconds of the rows that have one."""
    if "response_time_s" not in rows:
        return pd.Series(dtype=float)
    cells = rows["response_time_s"]
    text = cells if cells.dtype == float else cells.astype(str).str.replace(",", ".")
    seconds = pd.Series(pd.to_numeric(text, errors="coerce"))
    return seconds.loc[np.isfinite(seconds)]


def one_row_a_question(rows: pd.DataFrame) -> pd.DataFrame:
    """A page of ratings has several."""
    if "question" in rows and is_export(rows):
        rows = rows.drop_duplicates([name for name in ("study", "participant", "question") if name in rows])
    return rows.reset_index(drop=True)


def haste(rows: pd.DataFrame) -> list[Flag]:
    """Flag each participant who often answered sooner than anyone can."""
    if "participant" not in rows:
        return []
    seconds = _response_times(rows := one_row_a_question(rows))
    shares: Any = (seconds < FASTEST_S).groupby(rows.loc[seconds.index, "participant"].astype(object)).mean()
    return [
        Flag(f"Participant {name} answered within {FASTEST_S} s in {share:.0%} of the questions.")
        for name, share in shares.items()
        if share > MAX_TOO_FAST
    ]


def times_section(rows: pd.DataFrame) -> Section:
    rows = one_row_a_question(rows)
    if not len(seconds := _response_times(rows)):
        return Section("Response times", [])
    timed = rows.loc[seconds.index]
    person = timed["participant"] if "participant" in timed else np.zeros(len(timed))
    turn = timed.groupby(person, observed=True, dropna=False).cumcount().to_numpy() + 1
    order = np.argsort(turn, kind="stable")
    low, median, high = seconds.quantile([0.25, 0.5, 0.75])
    caption = (
        f"Each response time in the order of the session, and the running median. The median is {median:.2f} s, "
        f"and half lie between {low:.2f} and {high:.2f} s."
    )
    figure = times_figure(turn[order], seconds.to_numpy()[order])
    return Section("Response times", [Chart(figure, caption, "response-times")])


def _one_place(rows: pd.DataFrame) -> list[str]:
    """Sets larger than a pair have places, where a pair has sides."""
    if not {"participant", "shown", "chosen_position"} <= set(rows.columns):
        return []
    sets = rows.loc[rows["shown"].astype(str).str.count(r"\|") > 1]
    shares = {
        name: own.value_counts(normalize=True).max()
        for name, own in sets.groupby("participant", observed=True)["chosen_position"]
        if len(own) >= MIN_SETS
    }
    return [
        f"Participant {name} chose one place in {share:.0%} of sets."
        for name, share in shares.items()
        if share >= ONE_SIDED_SHARE
    ]


def screening_parts(fits: Fits, rows: pd.DataFrame) -> list[Part]:
    people, seconds = fits.screening, _response_times(rows)
    columns = {"Participant": list(people.index), "Judgments": list(people["judgments"])}
    for key, heading in SHARES.items():
        if np.isfinite(people[key].to_numpy(float)).any():
            columns[heading] = ["" if np.isnan(share) else f"{share:.0%}" for share in people[key]]
    if len(seconds) and len(people):
        person = rows.loc[seconds.index, "participant"].astype(object)
        columns["Median time (s)"] = [f"{s:.2f}" for s in seconds.groupby(person).median().reindex(people.index)]
    parts: list[Part] = [*map(Flag, fits.warnings), *haste(rows), *map(Flag, _one_place(rows))]
    if len(people):
        if np.isfinite(people["agreement"].to_numpy(float)).sum() < MIN_TO_COMPARE:
            parts.append(
                f"Fewer than {MIN_TO_COMPARE} participants can be compared, "
                "so no one is checked for agreeing with the rest."
            )
        parts = parts or [Flag("No participant is flagged.", "good")]
        caption = "A flag alone leaves no one out."
        if "Agreement" in columns:
            caption += " Agreement is the share of choices that follow a scale from other participants."
        table = PageTable(list(columns), list(zip(*columns.values(), strict=True)), caption)
        parts.append(table if len(people) <= 12 else Section("Each participant", [table], folded=True))
    return parts or ["The table does not say who gave each response."]
