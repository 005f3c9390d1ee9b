"""What the trials of one condition show, about each participant and about the group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ..input.trials import places_of
from ..measure import Measure, finite, measure_fields
from .detection import TaskName, d_prime_of_proportion
from .function import (
    MIN_TRIALS_A_LEVEL,
    FunctionForm,
    LevelCounts,
    PsychometricFunction,
    fit_function,
)
from .group import typical_function
from .sensitivity import Sensitivity, Tally, bias, group_sensitivity, mean_of, sensitivity
from .shapes import SHAPES
from .table import TrialRows
from .task import TaskForm

MAX_LEVELS_WITH_D_PRIME = 40


@dataclass(frozen=True)
class Variation:
    """What the levels are levels of."""

    name: str
    unit: str
    standard: float | None  # its value in the standard of a match

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True)
class PersonResult:
    """One participant, or the group. `levels` has d′ at each level, unless a track spread the trials over many."""

    participant: str | None  # None for the group
    outcomes: TrialRows
    function: PsychometricFunction | None
    levels: list[Sensitivity]
    bias: Measure | None  # over all levels

    @classmethod
    def of(cls, participant: str, outcomes: TrialRows, task: TaskForm, form: FunctionForm) -> "PersonResult":
        level, is_blank = outcomes.level, outcomes.is_blank
        counts = LevelCounts.of(np.where(is_blank, -np.inf, form.x(level)), outcomes.successes, outcomes.trials)
        function = fit_function(counts, form) if form.allows(counts) else None
        if task.name is TaskName.MATCH or (task.has_blanks and not is_blank.any()):
            return cls(participant, outcomes, function, [], None)
        levels = []
        if not (function and _are_spread(outcomes[~is_blank])):
            for value in np.unique(level[~is_blank]).tolist():
                tally = _tally(outcomes[is_blank | (level == value) | np.isnan(value)])
                levels.append(sensitivity(finite(value), tally, task))
        return cls(participant, outcomes, function, levels, bias(_tally(outcomes)))

    @property
    def n_trials(self) -> int:
        return int(self.outcomes.trials.sum())

    @property
    def is_tracked(self) -> bool:
        """Whether the rows are the trials of adaptive tracks, in their order."""
        return bool(self.function and (self.outcomes.track != "").any() and (self.outcomes.trials == 1).all())

    @property
    def answers(self) -> dict[str, int]:
        """How often each answer was given."""
        places = sorted(places_of(self.outcomes.answer).items())
        return {answer: int(self.outcomes.trials[rows].sum()) for answer, rows in places if answer}

    def preference_p(self, alternatives: int) -> float:
        """Pearson's test that each of the alternatives was chosen equally often."""
        counts = np.array([*self.answers.values()])
        if not 0 < len(counts) <= alternatives:
            return 1.0
        return float(chdtrc(alternatives - 1, alternatives * (counts**2).sum() / counts.sum() - counts.sum()))

    def to_dict(self) -> dict[str, Any]:
        fields = {"participant": self.participant or None, "n_trials": self.n_trials, "answers": self.answers}
        if len(self.levels) == 1:
            fields |= self.levels[0].to_dict()
        if self.function:
            fields |= self.function.to_dict()
        return fields | measure_fields(bias=self.bias) | {"levels": [each.to_dict() for each in self.levels]}


def _are_spread(signals: TrialRows) -> bool:
    """A track leaves few trials at each level, and it moved on because of their answers."""
    trials = LevelCounts.of(signals.level, signals.successes, signals.trials).trials
    return len(trials) > MAX_LEVELS_WITH_D_PRIME or trials.min() < MIN_TRIALS_A_LEVEL or any(signals.track)


def _tally(rows: TrialRows) -> Tally:
    trials, correct = rows.trials, np.where(rows.is_blank, rows.trials - rows.successes, rows.successes)
    signals, blanks = rows.signal == 1, rows.signal == 0
    sums = trials, correct, trials[signals], correct[signals], trials[blanks], (trials - correct)[blanks]
    return Tally(*(int(each.sum()) for each in sums))


@dataclass(frozen=True, repr=False)
class PsychometricFit:
    """One condition. Its estimates are those of `overall`: the group, or the only participant."""

    group: dict[str, str]
    task: TaskForm
    variation: Variation
    form: FunctionForm
    people: list[PersonResult]
    n_unanswered: int

    @cached_property
    def overall(self) -> PersonResult:
        if len(self.people) == 1:
            return self.people[0]
        functions = [person.function for person in self.people if person.function and person.function.is_bracketed]
        at_level: dict[float | None, list[Sensitivity]] = {}
        for each in (each for person in self.people for each in person.levels):
            at_level.setdefault(each.level, []).append(each)
        levels = [group_sensitivity(some, self.task) for some in at_level.values() if len(some) > 1]
        biases = [person.bias for person in self.people if person.bias]
        return PersonResult(
            None,
            TrialRows.joined([person.outcomes for person in self.people]),
            typical_function(functions) if len(functions) > 1 else None,
            sorted(levels, key=lambda each: each.level or 0),
            mean_of(biases) if len(biases) > 1 else None,
        )

    @property
    def everyone(self) -> list[PersonResult]:
        """The participants, and then the group if there are several."""
        return [*self.people, self.overall] if len(self.people) > 1 else self.people

    @property
    def function(self) -> PsychometricFunction | None:
        return self.overall.function

    @property
    def threshold(self) -> Measure | None:
        """In a match, the point of subjective equality."""
        return self.function and self.function.threshold

    @property
    def slope(self) -> Measure | None:
        return self.function and self.function.slope

    @property
    def lapse(self) -> Measure | None:
        return self.function and self.function.lapse

    @property
    def d_prime(self) -> Measure | None:
        """Where there is one level only; else see `overall.levels`."""
        return self.overall.levels[0].d_prime if len(self.overall.levels) == 1 else None

    @property
    def d_prime_at_threshold(self) -> float | None:
        if self.task.default_target is None:
            return None
        return float(d_prime_of_proportion(self.form.target, self.task.name, self.task.alternatives, self.task.rule))

    def against(self, other: "PsychometricFit") -> Measure | None:
        """This threshold less the other's, or on a log axis their ratio. It is paired where people did both."""
        if not (self.function and other.function and self.threshold and other.threshold):
            return None
        if (str(self.variation), self.form.is_log) != (str(other.variation), other.form.is_log):
            return None
        ours, theirs = (
            {p.participant: p.function for p in fit.people if p.function and p.function.threshold}
            for fit in (self, other)
        )
        pairs = [_difference(ours[name], theirs[name], alone=True) for name in ours if name in theirs]
        found = mean_of(pairs) if len(pairs) > 1 else _difference(self.function, other.function)
        return found.mapped(lambda x: 10**x) if self.form.is_log else found

    def to_dict(self) -> dict[str, Any]:
        overall, form = self.overall.to_dict(), self.form
        del overall["participant"]
        return {
            "group": self.group,
            "model": "psychometric",
            "task": self.task.name.value,
            "alternatives": self.task.alternatives,
            "rule": self.task.rule.value if self.task.has_rules else None,
            "parameter": self.variation.name,
            "unit": self.variation.unit,
            "standard": self.variation.standard,
            "shape": next(name for name, shape in SHAPES.items() if shape is form.shape),
            "spacing": "log" if form.is_log else "linear",
            "target": form.target,
            "d_prime_at_threshold": self.d_prime_at_threshold,
            "n_participants": len(self.people),
            **overall,
            "participants": [person.to_dict() for person in self.people],
        }

    def __repr__(self) -> str:
        return f"<{self.task.title} {self.group or ''}: {self.function or self.overall.levels}>"


def _difference(one: PsychometricFunction, other: PsychometricFunction, alone: bool = False) -> Measure:
    """Of two independent thresholds, in the level or its logarithm. All draws share a seed, so one set is reversed.

    `alone` leaves out what a curve has shared, which would make everyone's difference too small.
    """
    first, second = (
        each.form.direction * (each.own.thresholds if alone and each.own else each.x_at(each.form.target))
        for each in (one, other)
    )
    with np.errstate(invalid="ignore"):
        draws = first - second[::-1]
    return Measure.of_draws(draws[~np.isnan(draws)])
