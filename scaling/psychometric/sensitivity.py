"""How well the stimuli at one level are told apart: d′, bias and an exact test against guessing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import bdtrc, betaincinv, gammaln, ndtr, softmax, stdtr

from ..choices import Floats
from ..inference import Z_95
from ..measure import Measure, finite, mean_over_participants, measure_fields
from .detection import criterion, d_prime_of_proportion, d_prime_of_rates
from .task import TaskForm

N_QUANTILES = 80


@dataclass(frozen=True)
class Tally:
    """Trials and correct answers, also apart for the trials with a signal and without, where that is known.

    In forced choice the signal is that the second of two alternatives is correct, and in ABX that X is B.
    """

    trials: int
    correct: int
    signals: int = 0
    hits: int = 0
    blanks: int = 0
    false_alarms: int = 0

    @property
    def has_rates(self) -> bool:
        return self.signals > 0 and self.blanks > 0 and self.signals + self.blanks == self.trials

    @property
    def is_extreme(self) -> bool:
        if self.has_rates:
            return self.hits in (0, self.signals) or self.false_alarms in (0, self.blanks)
        return self.correct in (0, self.trials)


@dataclass(frozen=True)
class Sensitivity:
    """`p` is one-sided, against guessing. `bias` is c, above 0 for "no", "same" or the first alternative."""

    level: float | None
    tally: Tally
    proportion: Measure  # correct
    d_prime: Measure
    bias: Measure | None
    p: float
    p_pooled: float | None = None  # of a group: the exact test of all its trials, against nobody hearing or seeing

    def to_dict(self) -> dict[str, Any]:
        tally = self.tally
        rates = {"hit_rate": None, "false_alarm_rate": None}
        if tally.has_rates:
            rates = {"hit_rate": tally.hits / tally.signals, "false_alarm_rate": tally.false_alarms / tally.blanks}
        return {
            "level": self.level,
            "n_trials": tally.trials,
            "n_correct": tally.correct,
            **measure_fields(proportion_correct=self.proportion, d_prime=self.d_prime, bias=self.bias),
            **rates,
            "p": finite(self.p),
            "p_pooled": self.p_pooled,
        }


def sensitivity(level: float | None, tally: Tally, task: TaskForm) -> Sensitivity:
    """Of one person. The interval of d′ is Jeffreys', and that of the proportion is exact (Clopper and Pearson)."""
    k, n = tally.correct, tally.trials
    if tally.has_rates:
        d_prime = _of_rates(
            tally, lambda hits, false_alarms: d_prime_of_rates(hits, false_alarms, task.name, task.rule)
        )
    else:
        rates = np.array([_rate(k, n), *betaincinv(k + 0.5, n - k + 0.5, [0.025, 0.975])])
        value, low, high = d_prime_of_proportion(rates, task.name, task.alternatives, task.rule).tolist()
        d_prime = Measure(value, (low, high))
    if not task.has_negative_d_prime and d_prime.value < 1e-6:  # bad luck must not pass for proof that it is 0
        top = betaincinv(task.chance * n + 0.5, (1 - task.chance) * n + 0.5, 0.975)
        at_chance = float(d_prime_of_proportion(top, task.name, task.alternatives, task.rule))
        d_prime = Measure(0.0, (0.0, max(d_prime.interval[1], at_chance)))
    if k == n:
        d_prime = replace(d_prime, interval=(d_prime.interval[0], np.inf))
    exact = (betaincinv(k, n - k + 1, 0.025) if k else 0, betaincinv(k + 1, n - k, 0.975) if k < n else 1)
    proportion = Measure(k / n, (float(exact[0]), float(exact[1])))
    p = _fisher(tally) if task.has_blanks else _binomial(k, n, task.chance)
    return Sensitivity(level, tally, proportion, d_prime, bias(tally), p)


def bias(tally: Tally) -> Measure | None:
    return _of_rates(tally, criterion) if tally.has_rates else None


def group_sensitivity(people: Sequence[Sensitivity], task: TaskForm) -> Sensitivity:
    """The means over participants. `p` is a t test of their advantage over guessing, and no less than the exact one."""
    total = Tally(*np.sum([[*vars(person.tally).values()] for person in people], axis=0).tolist())
    proportion = mean_of([person.proportion for person in people])
    proportion = replace(proportion, interval=(max(proportion.interval[0], 0.0), min(proportion.interval[1], 1.0)))
    biases = [person.bias for person in people if person.bias]
    if task.has_blanks:
        tallies = [person.tally for person in people]
        pooled, advantages = _stratified(tallies), [t.hits / t.signals - t.false_alarms / t.blanks for t in tallies]
    else:
        pooled = _binomial(total.correct, total.trials, task.chance)
        advantages = [person.proportion.value - task.chance for person in people]
    t = np.mean(advantages) / max(np.std(advantages, ddof=1) / np.sqrt(len(people)), 1e-12)
    p = max(float(stdtr(len(people) - 1, -t)), pooled)
    d_prime = _group_d_prime(people, advantages, task)
    return Sensitivity(people[0].level, total, proportion, d_prime, mean_of(biases) if biases[1:] else None, p, pooled)


def _group_d_prime(people: Sequence[Sensitivity], advantages: Sequence[float], task: TaskForm) -> Measure:
    """Where d′ stops at 0, its mean over guessers would be above 0. Then it is the d′ of the mean proportion."""
    mean = mean_of([person.d_prime for person in people])
    if task.has_negative_d_prime:
        return mean
    if all(person.d_prime.value > 0 for person in people):
        return replace(mean, interval=(max(mean.interval[0], 0.0), mean.interval[1]))
    proportions = task.chance + np.array(advantages) / (2 if task.has_blanks else 1)
    found = mean_over_participants(proportions, [person.proportion.se for person in people])
    rates = np.clip([found.value, *found.interval], task.chance, 0.999)
    rates[2] = max(rates[2], min(task.chance + np.ptp(found.interval) / 2, 0.999))  # as for one person with bad luck
    value, low, high = d_prime_of_proportion(rates, task.name, task.alternatives, task.rule).round(6).tolist()
    return Measure(value, (low, high))


def mean_of(measures: Sequence[Measure]) -> Measure:
    """Over participants. One whose interval is open has the error that its other half shows."""
    halves = [np.abs(np.subtract(measure.interval, measure.value)) for measure in measures]
    errors = [each[np.isfinite(each)].sum() / max(np.isfinite(each).sum(), 1) / Z_95 for each in halves]
    return mean_over_participants([measure.value for measure in measures], errors)


def n_above_chance(people: Sequence[Sensitivity]) -> int:
    """How many differ from guessing at 5%, after Holm's correction for their number."""
    passes = np.sort([person.p for person in people]) * np.arange(len(people), 0, -1) <= 0.05
    return int(np.cumprod(passes).sum())


def _rate(k: int, n: int) -> float:
    """None or all would make d′ infinite, so they count as half a trial from that."""
    return float(np.clip(k, 0.5, n - 0.5) / n)


def _of_rates(tally: Tally, function: Any) -> Measure:
    shares = (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES
    counts = (tally.hits, tally.signals), (tally.false_alarms, tally.blanks)
    draws = function(*np.ix_(*(betaincinv(k + 0.5, n - k + 0.5, shares) for k, n in counts)))
    return Measure(float(function(*(_rate(k, n) for k, n in counts))), Measure.of_draws(draws).interval)


def _binomial(k: int, n: int, chance: float) -> float:
    return float(bdtrc(k - 1, n, chance))


def _hits_by_chance(tally: Tally) -> tuple[Floats, Floats]:
    """Each number of hits that someone who says yes so often could have by guessing, and its probability."""
    yes = tally.hits + tally.false_alarms
    centre, reach = round(yes * tally.signals / tally.trials), round(20 * np.sqrt(tally.trials)) + 100
    hits = np.arange(max(yes - tally.blanks, centre - reach, 0), min(yes, tally.signals, centre + reach) + 1.0)
    cells = np.array([hits, tally.signals - hits, yes - hits, tally.blanks - yes + hits])
    return hits, softmax(-gammaln(cells + 1).sum(axis=0))


def _fisher(tally: Tally) -> float:
    hits, probability = _hits_by_chance(tally)
    return min(float(probability[hits >= tally.hits].sum()), 1.0)


def _stratified(tallies: Sequence[Tally]) -> float:
    """Mantel and Haenszel's test of the hits, with each person's own readiness to say yes."""
    excess, variance = -0.5, 1e-12
    for tally in tallies:
        hits, probability = _hits_by_chance(tally)
        excess += tally.hits - (mean := hits @ probability)
        variance += (hits - mean) ** 2 @ probability
    return float(ndtr(-excess / np.sqrt(variance)))
