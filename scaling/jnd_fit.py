"""The scales for adaptive data, with labels: one for each participant, and one for the group."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .acm import fit_acm
from .choices import NOT_SHOWN, Choices, Floats, Ints
from .errors import Refusal, named
from .scale import Scale
from .text import Grid, aligned, counted

JND_MODELS = ("jnd", "acm-jnd")
MAX_STIMULI, MAX_JUDGMENTS = 2000, 2_000_000
MAX_SIDE_BY_SIDE = 10
NEGLIGIBLE_SHARE = 0.15  # of the longest session


class JndFit(Scale):
    """A scale in just noticeable differences. `by_participant` has a column for each participant."""

    def __init__(self, choices: Choices, key: str, title: str, unit: str) -> None:
        if len(choices.stimuli) > MAX_STIMULI or choices.n_judgments > MAX_JUDGMENTS:
            raise Refusal(
                f"The model '{key}' takes up to {MAX_STIMULI:,} stimuli and {MAX_JUDGMENTS:,} judgments. "
                "Use the model 'plackett-luce' or 'btl'."
            )
        super().__init__(choices, key, title, unit, np.empty(0), is_ratio=False)
        self.people = choices.participants or [""]
        self.who = np.zeros(len(choices.count), np.intp) if choices.participant is None else choices.participant
        self.rows: list[Ints] = np.split(self.who.argsort(kind="stable"), np.bincount(self.who).cumsum()[:-1])
        self.own_values: Floats = np.empty((0, 0))  # one row for each participant

    @cached_property
    def by_participant(self) -> pd.DataFrame:
        return pd.DataFrame(self.own_values.T, self.scale.index, self.people)

    @property
    def interval_method(self) -> str:
        return "allow for differences between participants" if len(self.people) > 1 else "come from the posterior"

    def quality_in_words(self) -> list[str]:
        return []

    def participant_grid(self) -> Grid:
        table = self.by_participant.iloc[np.argsort(-self.values, kind="stable")]
        rows = [[str(name), *(f"{value:z.2f}" for value in row)] for name, *row in table.itertuples(name=None)]
        return ["Stimulus", *map(str, table.columns)], rows

    def _fields(self) -> dict[str, Any]:
        each = zip(self.by_participant.columns.tolist(), self.own_values.tolist(), strict=True)
        return {"scale_se": None, "by_participant": [{"participant": name, "scale": own} for name, own in each]}

    def _paragraphs(self) -> list[list[str]]:
        n = len(self.people)
        each = aligned(self.participant_grid()) if 1 < n <= MAX_SIDE_BY_SIDE else []
        if n > 1:
            each.append(f"--by participant fits each of the {counted(n, 'participant')} alone, with intervals.")
        return [self.quality_in_words(), each]


class SummedFit(JndFit):
    """The summed thresholds of Motoyoshi (2020) for each participant, and their mean."""

    def __init__(self, choices: Choices) -> None:
        title, unit = "Summed thresholds of the sorted comparison matrix", "run from 0 to 1 in each participant"
        super().__init__(choices, "acm-jnd", title, unit)
        n, each = len(self.stimuli), [_responses(choices, rows) for rows in self.rows]
        self.own_values = values = np.array([fit_acm(n, own).jnd_scale for own in each])
        seen = np.array([np.isin(np.arange(n), choices.shown[rows]) for rows in self.rows])
        lengths = np.array([len(own) for own in each])
        effort = seen * lengths[:, None]
        counts = effort >= NEGLIGIBLE_SHARE * effort.max(axis=0)  # a session that has barely begun does not count
        self.values, self._people = values.mean(axis=0, where=counts), counts.sum(axis=0)
        self._se = values.std(axis=0, ddof=1, where=counts) / np.sqrt(self._people) if self._people.min() > 1 else None
        if partial := [person for person, row in zip(self.people, seen, strict=True) if not row.all()]:
            self.notes.append(f"Some stimuli were never shown to {named(partial)}; only the others count for those.")
            if len(each) > 1:
                self.notes.append("Scales from 0 to 1 over different stimuli do not average well. Use the model 'jnd'.")
        if brief := [self.people[index] for index in np.flatnonzero(lengths < NEGLIGIBLE_SHARE * lengths.max())]:
            self.notes.append(f"The few responses of {named(brief)} count little or nothing toward the group's scale.")

    @property
    def bounds(self) -> tuple[Floats, Floats] | None:
        if self._se is None:
            return None
        half = stdtrit(self._people - 1, 0.975) * self._se
        return self.values - half, self.values + half

    def _fields(self) -> dict[str, Any]:
        return super()._fields() | {"scale_se": None if self._se is None else self._se.tolist()}


def _responses(choices: Choices, rows: Ints) -> list[tuple[list[int], int]]:
    """In the form that the samplers take."""
    return [
        ([stimulus for stimulus in shown if stimulus != NOT_SHOWN], chosen)
        for shown, chosen, count in zip(
            choices.shown[rows].tolist(), choices.chosen[rows].tolist(), choices.count[rows].tolist(), strict=True
        )
        for _ in range(int(count))
    ]
