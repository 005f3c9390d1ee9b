"""A difference scale for each condition of a table, for each participant and for the group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..conditions import ConditionFits
from ..errors import Refusal
from ..input.descriptions import check_stimuli
from ..input.forms import flags, is_export
from ..input.participants import Participants
from ..input.roles import Assigned
from ..input.selection import Columns, as_table
from ..input.trials import DIFFERENCES, places_of, texts, whole_numbers
from ..text import Grid, aligned, counted, label, listed, notes, p_is, p_value
from .group import mean_scale, pooled_scale
from .model import DifferenceCounts
from .scale import DifferenceScale
from .table import ScaledLevels, is_second, levels_in

MIN_TRIALS_A_LEVEL = 4  # for a scale that counts in a group's mean
REJECTED_BELOW = 0.02
CAPTIONS = {
    "maximum likelihood": "The scale and its SE are the classical ones. The intervals allow for lapses.",
    "with lapses": "The scale allows for lapses, and the classical estimate does not.",
    "mean of participants": "The mean over participants, allowing for lapses.",
    "pooled": "One scale for all answers, allowing for lapses.",
}
METHODS = {
    "maximum likelihood": "A participant's scale is the maximum of the likelihood without lapses, and its intervals "
    "are those of the model with lapses.",
    "with lapses": "A participant's scale is the posterior median, with 95% credible intervals.",
    "mean of participants": "The group's scale is the participants' mean shape, times the mean size of a population "
    "that was fitted to their likelihoods.",
    "pooled": "The group's scale was fitted to all answers, and its intervals were widened by a sandwich variance "
    "over participants.",
}


@dataclass(frozen=True, repr=False)
class DifferenceFit:
    """One condition. `overall` is the group's scale, or that of the only participant."""

    group: dict[str, str]
    levels: ScaledLevels
    design: str  # "triads", "quadruples" or both
    overall: DifferenceScale
    people: list[DifferenceScale]
    unscaled: list[str]  # the participants with too few trials for a scale of their own
    n_unanswered: int

    @property
    def scale(self) -> pd.Series:
        """In units of the decision noise, with the first level at 0."""
        return pd.Series(self.overall.scale.values, self.table.index, name="scale")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each level."""
        scale, normalised = self.overall.scale, self.overall.normalised
        columns = {"scale": scale.values, "se": scale.se, "low": scale.interval[:, 0], "high": scale.interval[:, 1]}
        columns |= {"normalised": normalised.values} if normalised else {}
        return pd.DataFrame(columns, pd.Index(self.levels.names, name="stimulus"))

    @property
    def is_group(self) -> bool:
        return self.overall.participant is None

    def to_dict(self) -> dict[str, Any]:
        return {
            "group": self.group,
            "model": "mlds",
            "stimuli": self.levels.names,
            "levels": self.levels.positions.tolist(),
            "n_participants": len(self.people) + len(self.unscaled),
            **self.overall.to_dict(),
            "participants": [{"participant": each.participant or None, **each.to_dict()} for each in self.people],
        }

    def heading(self) -> str:
        people = f" by {counted(len(self.people) + len(self.unscaled), 'participant')}" if self.is_group else ""
        return f"Difference scale from {self.design}: {counted(self.overall.n_trials, 'judgment')}{people}"

    def tables(self) -> list[tuple[Grid, str]]:
        """The scale, and each participant's noise and fit; each with its caption."""
        overall, scale = self.overall, self.overall.scale
        columns = {"Scale": scale.values, "2.5%": scale.interval[:, 0], "97.5%": scale.interval[:, 1]}
        if overall.estimator == "maximum likelihood":
            columns |= {"SE": scale.se, "With lapses": overall.with_lapses}
        elif overall.classical:
            columns["Classical"] = overall.classical.values
        rows = [
            [name, *(f"{values[level]:z.3f}" for values in columns.values())]
            + ([f"{overall.normalised[level]:z.3f}"] if overall.normalised else [])
            for level, name in enumerate(self.levels.names)
        ]
        headings = ["Stimulus", *columns, "Normalised"][: len(rows[0])]
        caption = f"In units of the decision noise, with the first level at 0. {CAPTIONS[overall.estimator]}"
        people = [
            [
                each.participant or "All",
                f"{each.n_trials:,}",
                f"{each.sigma:.3f}" if each.sigma else "",
                f"{each.lapse:.2f}",
                f"{each.goodness['X2']:.1f}",
                p_value(each.goodness["p"]),
            ]
            for each in self.people
            if each.goodness
        ]
        fit = "σ is the noise on the normalised scale, and lapses are random presses. A small p means a bad fit."
        grids = [((headings, rows), caption), ((["Participant", "Trials", "σ", "Lapses", "X²", "p"], people), fit)]
        return grids if people else grids[:1]

    def __repr__(self) -> str:
        return "\n".join(aligned(self.tables()[0][0]))


class DifferenceFits(ConditionFits[DifferenceFit]):
    """The fit of each condition, in a list. Printing it gives what `psyrig fit` prints."""

    layout = DIFFERENCES

    def remarks(self, fit: DifferenceFit) -> list[str]:
        def about(people: Sequence[DifferenceScale], text: str) -> list[str]:
            names = listed(each.participant or "" for each in people)
            return [f"{names}: {text}" if fit.is_group else text[0].upper() + text[1:]] if people else []

        found = about(
            [each for each in fit.people if each.is_separated],
            "some scale predicts the answers without error, so there is no classical estimate. The shape holds, but "
            "the size in noise units is only a lower bound. Use closer levels, or more trials.",
        )
        for each in fit.people:
            if each.goodness and each.goodness["p"] < REJECTED_BELOW:
                found += about([each], f"the model fits badly ({p_is(each.goodness['p'])}). Check the levels' order.")
        found += about(
            [each for each in fit.people if each.scale[-1].interval[1] < 0],
            "the scale falls. If the question was which pair is more alike, swap 0 and 1 in 'resp'.",
        )
        found += about(
            [each for each in fit.people if each.scale[-1].interval[0] <= 0 <= each.scale[-1].interval[1]],
            "the last level does not clearly differ from the first. The answers may be guesses.",
        )
        found += about(
            [each for each in fit.people if each.estimator == "maximum likelihood" and each.lapse.interval[0] > 0.005],
            "there are lapses, which shrink the classical scale. Prefer the one with lapses.",
        )
        if fit.unscaled:
            left_out = "" if fit.overall.estimator == "pooled" else " The group's mean leaves them out."
            found.append(f"{listed(fit.unscaled)}: too few trials for a scale of their own.{left_out}")
        if fit.overall.estimator == "pooled":
            found.append("Differences between participants count as noise in a pooled scale, and make it smaller.")
        if fit.n_unanswered:
            found.append(f"Left out: {counted(fit.n_unanswered, 'trial')} without an answer.")
        return found

    def methods(self) -> list[str]:
        estimators = {each.estimator for fit in self for each in (fit.overall, *fit.people)}
        return [
            "Difference scales were fitted with an equal-variance Gaussian model (Maloney & Yang, 2003), in units of "
            "the decision noise and with the first level at 0.",
            "The model had a free lapse rate and weak priors, and was integrated by expectation propagation.",
            *(sentence for name, sentence in METHODS.items() if name in estimators),
            "Pearson's X² was tested against experiments replicated from the posterior.",
        ]

    def _paragraphs(self) -> Sequence[Sequence[str]]:
        parts = []
        for fit in self:
            parts.append([*([label(fit.group)] if fit.group else []), fit.heading()])
            parts += [*([*aligned(grid), caption] for grid, caption in fit.tables()), notes(self.remarks(fit))]
        return parts


def fit_mlds(
    data: Any,
    *,
    stimuli: pd.DataFrame | Mapping[str, Any] | None = None,
    columns: Assigned | None = None,
    by: Columns = (),
    pool: Columns = (),
    participants: Participants | None = None,
) -> DifferenceFits:
    """Fit a difference scale to triads or quadruples (Maloney and Yang 2003), for each participant and the group.

    Parameters
    ----------
    data
        A DataFrame or a dict of columns: the levels `S1` to `S3` or `S4`, and `resp`, which is 1 if the second interval
        was judged larger. A quadruple's intervals are S1-S2 and S3-S4, a triad's S1-S2 and S2-S3.
    stimuli
        A table with a `name` for each level, in their order, and perhaps a column with their physical values.
    columns, by, pool, participants
        The table's own name for a role; columns that part conditions, or must not; and a table with a row for each
        participant.

    Returns
    -------
    A fit for each condition, whose `scale` is in units of the decision noise with the first level at 0. It allows for
    lapses; only a participant in a table from elsewhere gets the classical maximum of the likelihood.

    Raises `Refusal` for a table that it cannot read, or whose trials do not fix every level.
    """
    table = as_table(data, columns, participants=participants, layout=DIFFERENCES)
    table = table.loc[texts(table, "s1") != ""] if is_export(table) else table
    return DifferenceFits(table, by, pool, partial(_fit, None if stimuli is None else check_stimuli(stimuli)))


def _fit(stimuli: pd.DataFrame | None, group: dict[str, str], everything: pd.DataFrame) -> DifferenceFit:
    second = is_second(everything)
    weights = whole_numbers(everything, "count") if "count" in everything else np.ones(len(everything))
    counted_rows = ~np.isnan(second) & (weights > 0)
    if not counted_rows.any():
        raise Refusal("No trial has an answer.")
    n_unanswered = int(np.isnan(second).sum())
    rows, second, weights = everything.loc[counted_rows], second[counted_rows], weights[counted_rows]
    levels, quadruples = levels_in(rows, stimuli)
    n_levels, who = len(levels.names), texts(rows, "participant")
    everyone = DifferenceCounts.of(n_levels, quadruples, second, weights)
    if n_levels < 3 or not everyone.is_determined:
        raise Refusal(
            f"These trials do not fix all {n_levels} levels against each other. Collect more; triads need at least 4 "
            "levels, and quadruples 5."
        )
    counts = {
        name: DifferenceCounts.of(n_levels, quadruples[own], second[own], weights[own])
        for name, own in places_of(who).items()
    }
    scaled = {
        name: own
        for name, own in counts.items()
        if len(counts) == 1 or (own.trials.sum() >= MIN_TRIALS_A_LEVEL * n_levels and own.is_determined)
    }
    people = [DifferenceScale.of(name, own) for name, own in scaled.items()]
    if not is_export(rows) and not ("adaptive" in rows and flags(rows, "adaptive").any()):
        people = [person.as_classical() for person in people]  # as the R package MLDS would give for this table
    if len(counts) == 1:
        overall = people[0]
    elif len(scaled) >= max(len(counts) / 2, 2):
        overall = mean_scale(people)
    else:
        overall = pooled_scale(everyone, [*counts.values()])
    is_triad = texts(rows, "s4") == ""
    design = listed(name for name, own in (("triads", is_triad), ("quadruples", ~is_triad)) if own.any())
    return DifferenceFit(group, levels, design, overall, people, [n for n in counts if n not in scaled], n_unanswered)
