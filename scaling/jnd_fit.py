"""The scales for adaptive data, with labels: one for each participant, and their mean for the group."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .acm import fit_acm
from .bayes.jnd import MOST_STIMULI, NEGLIGIBLE_SHARE, JndScale, combine, fit_jnd
from .bayes.picks import Response
from .choices import NOT_SHOWN, Bools, Choices, Floats, Ints
from .errors import Refusal, listed, named
from .scale import Scale
from .text import Grid, aligned, counted

# The title and the unit of each.
JND_MODELS = {
    "jnd": ("Bayesian JND scale", "are in JND (1 JND is 75% choice in a pair), with mean 0"),
    "acm-jnd": ("Summed thresholds of the sorted comparison matrix", "run from 0 to 1 in each participant"),
}
MOST_JUDGMENTS = 2_000_000
WIDEST_MEASURED = 2.5  # JND, or 95% choice in a pair; lapses alone could explain the rest
MOST_SIDE_BY_SIDE = 10
WORTH_PROCESSES = 20_000  # judgments; fewer are fitted before other processes would have started
FIXED_COST = 100  # of each participant's fit, in judgments


class JndFit(Scale):
    """The Bayesian scale (`jnd`), or the summed thresholds of Motoyoshi (2020) (`acm-jnd`)."""

    def __init__(self, choices: Choices, key: str) -> None:
        n, people = len(choices.stimuli), choices.participants or [""]
        if n > MOST_STIMULI or choices.n_judgments > MOST_JUDGMENTS:
            raise Refusal(
                f"The model '{key}' takes up to {MOST_STIMULI:,} stimuli and {MOST_JUDGMENTS:,} judgments. "
                "Use the model 'plackett-luce' or 'btl'."
            )
        super().__init__(choices, key, *JND_MODELS[key], np.empty(0), is_ratio=False)
        who = np.zeros(len(choices.count), int) if choices.participant is None else choices.participant
        rows = np.split(who.argsort(kind="stable"), np.bincount(who, minlength=len(people)).cumsum()[:-1])
        each = [_responses(choices, own) for own in rows]
        seen = np.array([np.isin(np.arange(n), choices.shown[own]) for own in rows])
        self._bounds: tuple[Floats, Floats] | None = None
        self.whole: dict[str, Any] = {"scale_se": None}  # further figures of the group
        self.own = self._bayesian(each) if key == "jnd" else self._summed(each, seen)  # and of each participant
        self.by_participant = pd.DataFrame(np.transpose([own["scale"] for own in self.own]), self.scale.index, people)
        if partial := [person for person, row in zip(people, seen, strict=True) if not row.all()]:
            self.notes.append(f"Some stimuli were never shown to {named(partial)}; only the others count for those.")
            if key == "acm-jnd" and len(people) > 1:
                self.notes.append("Scales from 0 to 1 over different stimuli do not average well. Use the model 'jnd'.")
        most = max(map(len, each))
        if brief := [person for person, own in zip(people, each, strict=True) if len(own) < NEGLIGIBLE_SHARE * most]:
            self.notes.append(f"The few responses of {named(brief)} count little or nothing toward the group's scale.")

    def _bayesian(self, each: list[list[Response]]) -> list[dict[str, Any]]:
        n, scales = len(self.stimuli), list[Any]()
        work = (self.choices.n_judgments + FIXED_COST * len(each)) * max(n / 100, 1)
        if len(each) > 1 and work > WORTH_PROCESSES:
            from joblib import Parallel, delayed

            scales += Parallel(n_jobs=-1)(delayed(fit_jnd)(n, own) for own in each)
        else:
            scales += (fit_jnd(n, own) for own in each)
        whole = combine(scales)
        self.values, self._bounds, self.whole = whole.values, (whole.lower, whole.upper), _figures(whole)
        order = self.values.argsort()
        if wide := [
            f"'{self.stimuli[lower]}' to '{self.stimuli[upper]}'"
            for lower, upper in pairwise(order)
            if self.values[upper] - self.values[lower] > WIDEST_MEASURED
        ]:
            self.notes.append(
                f"Neighbours over {WIDEST_MEASURED} JND apart are hardly ever confused, so these gaps may be much "
                f"wider than shown: {listed(wide)}. Stimuli between them would measure them."
            )
        return [
            {"scale": own.values.tolist(), "scale_interval": np.c_[own.lower, own.upper].tolist(), **_figures(own)}
            for own in scales
        ]

    def _summed(self, each: list[list[Response]], seen: Bools) -> list[dict[str, Any]]:
        values = np.array([fit_acm(len(self.stimuli), own).jnd_scale for own in each])
        effort = seen * np.array([[len(own)] for own in each])
        seen = effort >= NEGLIGIBLE_SHARE * effort.max(axis=0)  # a session that has barely begun does not count
        self.values, people = values.mean(axis=0, where=seen), seen.sum(axis=0)
        if people.min() > 1:
            se = values.std(axis=0, ddof=1, where=seen) / np.sqrt(people)
            half = stdtrit(people - 1, 0.975) * se
            self._bounds, self.whole = (self.values - half, self.values + half), {"scale_se": se.tolist()}
        return [{"scale": own} for own in values.tolist()]

    @property
    def bounds(self) -> tuple[Floats, Floats] | None:
        return self._bounds

    @property
    def interval_method(self) -> str:
        return "allow for differences between participants" if len(self.own) > 1 else "come from the posterior"

    def quality_in_words(self) -> list[str]:
        if self.key != "jnd":
            return []
        return [
            f"Expected correlation with the true values: {self.whole['expected_r']:.3f}. "
            f"Estimated lapse rate: {self.whole['lapse_rate']:.1%}."
        ]

    def participant_grid(self) -> Grid:
        table = self.by_participant.iloc[np.argsort(-self.values, kind="stable")]
        rows = [[str(name), *(f"{value:z.2f}" for value in row)] for name, *row in table.itertuples(name=None)]
        return ["Stimulus", *map(str, table.columns)], rows

    def _fields(self) -> dict[str, Any]:
        each = zip(self.by_participant.columns.tolist(), self.own, strict=True)
        return self.whole | {"by_participant": [{"participant": name, **own} for name, own in each]}

    def _paragraphs(self) -> list[list[str]]:
        n = len(self.own)
        each = aligned(self.participant_grid()) if 1 < n <= MOST_SIDE_BY_SIDE else []
        each += [f"--by participant gives each of the {counted(n, 'participant')} with intervals."] * (n > 1)
        return [self.quality_in_words(), each]


def _responses(choices: Choices, rows: Ints) -> list[Response]:
    """In the form that the samplers and their models take."""
    return [
        ([stimulus for stimulus in shown if stimulus != NOT_SHOWN], chosen)
        for shown, chosen, count in zip(
            choices.shown[rows].tolist(), choices.chosen[rows].tolist(), choices.count[rows].tolist(), strict=True
        )
        for _ in range(int(count))
    ]


def _figures(scale: JndScale) -> dict[str, Any]:
    return {"scale_se": scale.se.tolist(), "expected_r": scale.expected_r, "lapse_rate": scale.lapse_rate}
