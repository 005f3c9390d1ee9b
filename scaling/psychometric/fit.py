"""Thresholds, sensitivity and bias for each condition of a table, for each participant and for the group."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..choices import Floats
from ..conditions import ConditionFits
from ..errors import Refusal
from ..input.forms import is_export
from ..input.participants import Participants
from ..input.roles import Assigned, own_name, words
from ..input.selection import Columns, column_names
from ..input.trials import PSYCHOMETRIC, places_of
from ..measure import measure_fields
from ..text import listed
from . import summary
from .detection import TaskName
from .function import FunctionForm, LevelCounts, TrackDesign
from .results import PersonResult, PsychometricFit, Variation
from .shapes import NORMAL, SHAPES, WEIBULL
from .table import TrialRows, outcomes_of, read_trials, without_empty_roles
from .task import TaskForm, answers_in, single, single_number, task_of
from .tracked import as_tracked

SPACINGS = ("linear", "log")
MIN_RATIO = 5.0  # of the highest level to the lowest, for a log axis


class PsychometricFits(ConditionFits[PsychometricFit]):
    """The fit of each condition, in a list. Printing it gives what `psyrig fit` prints."""

    layout = PSYCHOMETRIC

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant's function in each condition; or where nothing was varied, for their d′."""
        rows = [{**fit.group, **person.to_dict()} for fit in self for person in fit.people]
        return pd.DataFrame(rows).drop(columns=["levels", "goodness", "threshold_beyond", "answers"], errors="ignore")

    def to_dict(self) -> dict[str, Any]:
        whole, first = super().to_dict(), next((fit for fit in self if fit.function), None)
        for fields, fit in zip(whole["fits"], self, strict=True):
            fields |= measure_fields(against_first=fit.against(first) if first and fit is not first else None)
        return whole

    def remarks(self, fit: PsychometricFit) -> list[str]:
        return summary.remarks(fit)

    def methods(self) -> list[str]:
        return summary.methods(self.fits)

    def _paragraphs(self) -> Sequence[Sequence[str]]:
        return summary.paragraphs(self.fits)


def fit_psychometric(
    data: Any,
    *,
    task: str | None = None,
    alternatives: int | None = None,
    target: float | None = None,
    shape: str | None = None,
    spacing: str | None = None,
    rule: str | None = None,
    columns: Assigned | None = None,
    by: Columns = (),
    pool: Columns = (),
    participants: Participants | None = None,
) -> PsychometricFits:
    """Fit psychometric functions, and find d′ and bias, for each participant and for the group.

    A function is the posterior of a sigmoid with lapses (Kuss, Jäkel and Wichmann 2005), so the trials may come from
    constant stimuli or from adaptive tracks. d′ follows Macmillan and Creelman (2005).

    Parameters
    ----------
    data
        A DataFrame or a dict of columns: `level` and `correct` for each trial, or with `trials` as counts. An array
        has those columns in that order.
    task, alternatives
        'forced-choice', 'odd-one-out', 'abx', 'same-different', 'yes-no' or 'match', and the number of intervals or
        places. Left out, they come from the table.
    target
        The proportion that defines the threshold. The default is the table's, or halfway from chance to 1.
    shape, spacing
        'weibull', 'normal' or 'logistic', of the level ('linear') or of its logarithm ('log').
    rule
        'independent' or 'differencing': the decision rule for the d′ of ABX and same or different.
    columns, by, pool, participants
        The table's own name for a role; columns that part conditions, or must not; and a table with a row for each
        participant.

    Returns
    -------
    A fit for each condition, with `threshold`, `slope`, `lapse`, `d_prime` and `people`.

    Raises `Refusal` for a table that it cannot read, or that holds no answers.
    """
    if shape and shape not in SHAPES:
        raise Refusal(f"'{shape}' is no shape. The shapes are {listed(SHAPES)}.")
    options = FitOptions(task, alternatives, target, shape, spacing, rule)
    table = read_trials(data, columns, participants, [*column_names(by), *column_names(pool)])
    fits = PsychometricFits(table, by, pool, options.fit)
    fits.fits = as_tracked(fits.fits)
    return fits


@dataclass(frozen=True)
class FitOptions:
    task: str | None
    alternatives: int | None
    target: float | None
    shape: str | None
    spacing: str | None
    rule: str | None

    def fit(self, group: dict[str, str], rows: pd.DataFrame) -> PsychometricFit:
        rows = without_empty_roles(rows)
        task = task_of(rows, self.task, self.alternatives, self.rule)
        everything = outcomes_of(rows, task)
        is_answered = ~np.isnan(everything.successes)
        outcomes = everything[is_answered & (everything.trials > 0)]
        standard = single_number(rows, "standard") if len(answers_in(rows, "standard")) == 1 else None
        variation = Variation(single(rows, "parameter") or own_name(rows, "level"), single(rows, "unit"), standard)
        form = self._form(rows, outcomes[~np.isnan(outcomes.level) & ~outcomes.is_blank], task, variation)
        people = [
            PersonResult.of(who, outcomes[own], task, form) for who, own in places_of(outcomes.participant).items()
        ]
        if not any(person.function or person.levels for person in people):
            raise Refusal(summary.too_little(task))
        return PsychometricFit(group, task, variation, form, people, int(everything.trials[~is_answered].sum()))

    def _form(self, rows: pd.DataFrame, signals: TrialRows, task: TaskForm, variation: Variation) -> FunctionForm:
        levels = np.unique(signals.level)
        is_db = bool(re.search(r"\bdb|\bsnr\b", words(f"{variation.name} {variation.unit}".lower())))
        spacing = self.spacing or single(rows, "spacing").lower()
        if spacing and spacing not in SPACINGS:
            raise Refusal(f"'{spacing}' is no spacing. Write {listed(SPACINGS, 'or')}.")
        is_log = spacing == "log" if spacing else not is_db and are_geometric(levels)
        if is_log and (levels < 0).any():
            raise Refusal(f"The level {levels[0]:g} has no logarithm. Use --spacing linear.")
        usual = WEIBULL if (is_log or is_db) and task.name is not TaskName.MATCH else NORMAL
        form = FunctionForm(
            SHAPES[self.shape] if self.shape else usual, task.floor, self._target(rows, task), is_log, is_db
        )
        track = self._track(rows, form)
        expected = int(np.sign(track.ends[1] - track.ends[0])) if track else _direction_of_steps(signals)
        direction = _direction(signals, expected)
        form = replace(form, direction=direction, track=track if direction == expected else None)
        if form.direction < 0 and is_log and 0 in levels:
            form = replace(form, is_log=False)
        if (
            not track
            and task.counted == "correct"
            and _is_below_chance(signals.successes.sum(), signals.trials.sum(), task.chance)
        ):
            raise Refusal(
                "Fewer answers are correct than by guessing. Check how they are coded, and --alternatives and --task."
            )
        if task.is_assumed and _falls_below_chance(signals, form.direction, task.chance):
            raise Refusal(
                f"The hardest levels have fewer than {task.chance:.0%} correct, and the table does not say what the "
                "task was. Give --alternatives N, or --task yes-no."
            )
        return form

    def _track(self, rows: pd.DataFrame, form: FunctionForm) -> TrackDesign | None:
        """As an export states it. Options that ask for another function than the track's get a fit of their own."""
        columns = ("hardest", "easiest", "expected_width", "target", "spacing", "method")
        if not is_export(rows) or any(len(answers_in(rows, column)) != 1 for column in columns):
            return None
        if form.is_log != (single(rows, "spacing") == "log"):
            return None
        hardest, easiest, width, target = (single_number(rows, column) or 0.0 for column in columns[:4])
        if form.target != target:
            return None
        is_bayesian = single(rows, "method") == "bayes" and not self.shape
        curve = min(answers_in(rows, "curve"), default="") if is_bayesian else ""
        return TrackDesign((hardest, easiest), float(np.log10(width)) if form.is_log else width, is_bayesian, curve)

    def _target(self, rows: pd.DataFrame, task: TaskForm) -> float | None:
        target = self.target if self.target is not None else single_number(rows, "target")
        lowest = task.chance if task.default_target else 0
        if target is not None and not lowest < target < 1:
            raise Refusal(f"The target {target:g} is no proportion between {lowest:.3g} and 1. Write it like 0.75.")
        return task.default_target if target is None else target


def are_geometric(levels: Floats) -> bool:
    """Whether the levels step more evenly in ratios than in differences. A level of 0 is one without a signal."""
    positive = levels[levels > 0]
    if (levels < 0).any() or len(positive) < 3 or positive[-1] < MIN_RATIO * positive[0]:
        return False
    evenness = [np.corrcoef(x, np.arange(len(x)))[0, 1] for x in (np.log(positive), positive)]
    return bool(evenness[0] > evenness[1])


def _direction(signals: TrialRows, expected: int) -> int:
    """-1 if, within participants, the proportion clearly falls with the level.

    A short track stays too near its threshold to show that. So it takes more to overturn the direction that it
    `expected`, which is 0 without a track.
    """
    ranks, who = np.unique(signals.level, return_inverse=True)[1], pd.factorize(signals.participant)[0]
    mean_rank, share = (
        (np.bincount(who, sums) / np.bincount(who, signals.trials))[who]
        for sums in (ranks * signals.trials, signals.successes)
    )
    variance = (signals.trials * share * (1 - share)) @ (ranks - mean_rank) ** 2
    trend = signals.successes @ (ranks - mean_rank)
    if abs(trend) > (3 if expected else 1.5) * np.sqrt(variance) + 1e-6:
        return 1 if trend > 0 else -1
    return expected or 1


def _direction_of_steps(signals: TrialRows) -> int:
    """A track steps the harder way after a success."""
    tracks = places_of(np.fromiter(zip(signals.participant, signals.track, strict=True), object))
    steps = sum(
        np.sign(np.diff(signals.level[rows])) @ (1 - 2 * signals.successes[rows[:-1]])
        for (_, track), rows in tracks.items()
        if track
    )
    return int(np.sign(steps))


def _falls_below_chance(signals: TrialRows, direction: int, chance: float) -> bool:
    counts = LevelCounts.of(direction * signals.level, signals.successes, signals.trials)
    return _is_below_chance(counts.successes.cumsum(), counts.trials.cumsum(), chance)


def _is_below_chance(correct: Any, trials: Any, chance: float) -> bool:
    return bool(np.any(correct - chance * trials < -3.2 * np.sqrt(trials * chance * (1 - chance))))
