"""One observer: the posterior of their values, with their noise, lapse rate and biases learnt along the way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .estimate import BayesEstimate
from .factors import Factors, Scores
from .gaps import JND_PER_NOISE, MEASURABLE_JND, Gaps
from .grades import covering, learnt_thresholds
from .picks import NO_THRESHOLDS, Floats, Picks
from .prior import Prior, Values
from .refits import long_from, parent

NOISE, NOISE_LOG_SD = 0.35, 0.7  # the prior of β is log-normal; this is its median for 100 stimuli
# Where neighbours are hardly ever confused, any smaller noise would do, with lapses for the few errors. So the prior
# falls steeply below the noise at which N evenly spaced values are about 2 JND apart.
MIN_NOISE_TIMES_N, MIN_NOISE_LOG_SD = 1.7, 0.25
LAPSE_RATE, LAPSE_PSEUDO_COUNTS = 0.012, 50
MAX_LAPSE_RATE = 0.5
BIAS_SD = 0.3  # of the prior, in the units of the values
MAX_LOG_STEP, MAX_LAPSE_LOG_STEP = 0.15, 0.3
LONG_HASTE = 3.0  # times the step by which a lapse rate falls in a long session: it creeps, and each sweep is dear
OVERWHELMING_EVIDENCE = 15.0
MAX_SWEEPS, TOLERANCE = 60, 0.002
FIRST_SWEEPS, DOUBLING_SWEEPS, MIN_SWEEPS = 8, 6, 2  # of a refit


class NoisePrior(NamedTuple):
    median: float
    floor: float

    @classmethod
    def usual(cls, n_stimuli: int) -> "NoisePrior":
        floor = MIN_NOISE_TIMES_N / n_stimuli
        return cls(max(NOISE * max(100 / n_stimuli, 1) ** 0.2, floor), floor)  # fewer stimuli span fewer JND

    def scores(self, noise: float) -> tuple[float, float]:
        """The slope and curvature of the log density of log β."""
        slope, curvature = -np.log(noise / self.median) / NOISE_LOG_SD**2, NOISE_LOG_SD**-2
        if noise < self.floor:
            return slope - np.log(noise / self.floor) / MIN_NOISE_LOG_SD**2, curvature + MIN_NOISE_LOG_SD**-2
        return slope, curvature

    def log_penalty(self, noise: float, scores: Scores, count: Floats) -> float:
        """By how much the log evidence at the best β exceeds that over all β, by Laplace's method."""
        information = NOISE_LOG_SD**2 * count @ scores.noise_slope**2
        return float(np.log(noise / self.median) ** 2 / NOISE_LOG_SD**2 + np.log1p(information)) / 2

    def learnt(self, noise: float, scores: Scores, count: Floats, values: Values) -> tuple[float, float]:
        """The next β, and the factor by which the values and β should both grow to fit the prior.

        Few picks fix the values beside their prior, and the first step is the long one. Many picks fix them beside
        the noise, and then the second is.
        """
        slope, curvature = self.scores(noise)
        step = (count @ scores.noise_slope + slope) / (count @ scores.noise_curvature + curvature)
        step /= 1 + count @ scores.noise_slope**2 / (2 * len(values.mean))  # the values take up the rest
        step, stretch = np.clip(np.array([step, -values.size_step(-slope, curvature)]), -MAX_LOG_STEP, MAX_LOG_STEP)
        return noise * np.exp(step + stretch), np.exp(stretch)


def has_settled(before: Floats, after: Floats) -> bool:
    """Return whether values, in units of the noise, hardly changed from one sweep to the next."""
    return bool(np.std(after - before) < TOLERANCE * max(after.std(), 1))


def learnt_lapse_rate(rate: float, scores: Scores, count: Floats, haste: float = 1.0) -> float:
    """After a Newton step for its logarithm. Counting the likely lapses instead would take hundreds of steps."""
    slope = count @ (scores.lapse - rate) + LAPSE_PSEUDO_COUNTS * (LAPSE_RATE - rate)
    information = count @ scores.lapse**2 + LAPSE_PSEUDO_COUNTS * max(rate, LAPSE_RATE)
    step = np.clip(slope / information, -MAX_LAPSE_LOG_STEP, MAX_LAPSE_LOG_STEP)
    return min(float(rate * np.exp(step * haste if step < 0 else step)), MAX_LAPSE_RATE)


@dataclass(frozen=True)
class Posterior:
    values: Values
    factors: Factors
    noise_prior: NoisePrior
    noise: float
    lapse_rate: float
    biases: Floats  # what the last place adds to a value, beside the first
    thresholds: Floats  # between the grades, if there are any

    @classmethod
    def before_responses(cls, prior: Prior, n_biases: int = 0, noise_prior: NoisePrior | None = None) -> "Posterior":
        factors, n = Factors.flat(Picks.pack([], n_biases)), len(prior.mean)
        noise_prior = noise_prior or NoisePrior.usual(n)
        values = prior.given(*factors.product(n))
        return cls(values, factors, noise_prior, noise_prior.median, LAPSE_RATE, np.zeros(n_biases), NO_THRESHOLDS)

    @property
    def mean(self) -> Floats:
        return self.values.mean

    @property
    def covariance(self) -> Floats:
        return self.values.covariance

    @property
    def picks(self) -> Picks:
        return self.factors.picks

    @property
    def unit(self) -> float:
        """The noise that sets the size of a JND."""
        return self.noise

    @property
    def bias_se(self) -> Floats:
        return (self.picks.counts @ self._sweep[1].bias_curvature + BIAS_SD**-2) ** -0.5

    @cached_property
    def estimate(self) -> BayesEstimate:
        scaled = self.mean / self.noise, self.covariance / self.noise**2, self.values.error_log_sd
        gaps = self.gaps(self.picks, self.mean, self.covariance.diagonal())
        if self.values.prior.is_mostly_own:
            gaps = gaps.with_hidden(self.picks.as_choices(), self.lapse_rate)
        return BayesEstimate(
            *scaled, self.picks, self._sweep[1], gaps, self.values.prior.own_share, self.lapse_rate, self.evidence
        )

    @cached_property
    def evidence(self) -> float:
        """The log of how much likelier the picks are from this observer than from one who guesses."""
        plain, n = self.values.prior.plain(), len(self.mean)
        values = plain.given(self.values.precision, self.values.shift)
        if (rough := self._evidence_with(values)) > OVERWHELMING_EVIDENCE:  # it errs low, by a few units
            return rough
        factors, _ = replace(self, values=values)._sweep
        values = plain.given(*factors.product(n))
        return replace(self, factors=factors, values=values)._evidence_with(values)

    def _evidence_with(self, values: Values) -> float:
        scores = self._sweep[1]
        by_picks = values.log_integral + self.factors.log_evidence(self._differences[1], scores)
        return by_picks - self.noise_prior.log_penalty(self.noise, scores, self.picks.counts)

    def gaps(self, picks: Picks, mean: Floats, variance: Floats) -> Gaps:
        """Find the gaps in a belief. Grades reach across wider ones than choices do, as more noise would."""
        noise = self.noise + self.thresholds.max(initial=0) / (MEASURABLE_JND * JND_PER_NOISE)
        return Gaps.of(picks.as_choices(), mean, variance, noise, self.lapse_rate, self.values.prior)

    def fitted(self, picks: Picks, sweeps: int) -> "Posterior":
        """Fit to picks that begin with the present ones, in so many sweeps."""
        posterior = self._with(self.factors.extended(picks))
        for _ in range(sweeps):
            posterior = posterior._swept()
        return posterior

    def extended(self, picks: Picks) -> "Posterior":
        """Add factors for the further picks, and leave all else as it is."""
        factors, added = self.factors.extended(picks), slice(len(self.picks.counts), None)
        fresh, _ = self._with(factors.take(added))._sweep
        factors.w[added], factors.h[added] = fresh.w, fresh.h
        precision, shift = fresh.product(len(self.mean))
        values = self.values.prior.given(self.values.precision + precision, self.values.shift + shift)
        return replace(self._with(factors), values=values)

    def converged(self, picks: Picks) -> "Posterior":
        """Fit to picks that begin with the present ones, in as many sweeps as it takes."""
        posterior = self.fitted(picks, 1)
        for _ in range(MAX_SWEEPS):
            after = posterior._swept()
            if has_settled(posterior.mean / posterior.noise, after.mean / after.noise):
                break  # with the one that has its scores already
            posterior = after
        return posterior

    def refitted(self, picks: Picks) -> "Posterior":
        """The refit of these picks, whose parent this posterior is."""
        before, count = len(self.picks.counts), len(picks.counts)
        if before == 0:
            return self.fitted(picks, FIRST_SWEEPS)
        if before >= long_from(len(self.mean)):
            return self.extended(picks).fitted(picks, 1 if count == 2 * before else 0)
        return self.fitted(picks, MIN_SWEEPS + round(2 * (1 - before / count) * (DOUBLING_SWEEPS - MIN_SWEEPS)))

    def replayed(self, picks: Picks, count: int) -> "Posterior":
        """The refit of the first `count` picks, from the belief before any."""
        if count == 0:
            return self
        return self.replayed(picks, parent(count, len(self.mean))).refitted(picks.take(slice(count)))

    def _with(self, factors: Factors) -> "Posterior":
        return replace(self, factors=factors, thresholds=covering(self.thresholds, factors.picks.grades, self.noise))

    def _swept(self) -> "Posterior":
        (factors, scores), count = self._sweep, self.picks.counts
        noise, stretch = self.noise_prior.learnt(self.noise, scores, count, self.values)
        haste = LONG_HASTE if len(count) >= long_from(len(self.mean)) else 1.0
        lapse_rate = learnt_lapse_rate(self.lapse_rate, scores, count, haste)
        # Two biases may stand in for each other, so each takes its share of the step.
        step = (count @ scores.bias_slope - self.biases / BIAS_SD**2) * self.bias_se**2 / max(len(self.biases), 1)
        factors = factors.stretched(stretch)
        values = self.values.learnt_prior().given(*factors.product(len(self.mean)))
        thresholds = learnt_thresholds(self.thresholds, scores.threshold_slopes, count, self.noise) * stretch
        return Posterior(
            values, factors, self.noise_prior, noise, lapse_rate, (self.biases + step) * stretch, thresholds
        )

    @cached_property
    def _differences(self) -> tuple[Floats, Floats]:
        return self.picks.differences(self.mean, self.covariance)

    @cached_property
    def _sweep(self) -> tuple[Factors, Scores]:
        offsets = self.picks.leads @ self.biases
        return self.factors.refined(*self._differences, self.noise, self.lapse_rate, offsets, self.thresholds)
