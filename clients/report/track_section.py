"""The report's section on what the tracks themselves estimated."""

from pathlib import Path

import pandas as pd

from ...records.tables.responses import journals_of
from ..tracking import tracks_in
from .page import PageTable, Section

MAX_UNFOLDED = 30
CAPTION = (
    "Each track alone, as the monitor showed it. An up-down track gives the mean of its reversals, and a Bayesian one "
    "its posterior mean. The thresholds above join all of a participant's tracks in a condition."
)


def track_section(data: Path, rows: pd.DataFrame) -> Section:
    """`rows` are the analysed responses from the data folder or journal `data`."""
    sessions = rows[["study", "participant"]].drop_duplicates().itertuples(index=False, name=None)
    cells = [
        [
            each["participant"],
            " · ".join(filter(None, [each["attribute"], each["group"], each["track"]])),
            "{value:.3g} [{low:.3g}, {high:.3g}]".format_map(each),
            each["note"],
        ]
        for _, each in tracks_in(journals_of(data, sessions)).iterrows()
    ]
    table = PageTable(["Participant", "Track", "Estimate [95% interval]", "Ending"], cells, CAPTION)
    return Section("The tracks' own estimates", [table] if cells else [], folded=len(cells) > MAX_UNFOLDED)
