"""What a track believes about one psychometric function: a posterior on a grid of thresholds, widths and asymptotes.

Levels, thresholds and widths are all in units of the track's range (see `LevelAxis`). A fit of the track's trials holds
the same belief, so that it gives the threshold which the monitor showed. This loads no pandas.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .shapes import NORMAL, WEIBULL, width_prior

Array = NDArray[np.floating]

# The grid goes beyond the range, so that a threshold which cannot be reached is found to be so.
THRESHOLDS, STEP = np.linspace(-0.25, 1.25, 151), 0.01
# People choose a range about the threshold that they expect, so the prior falls off toward its ends.
THRESHOLD_PRIOR = 1 / (1 + np.exp((np.abs(THRESHOLDS - 0.5) - 0.335) / 0.048))
THRESHOLD_PRIOR /= THRESHOLD_PRIOR.sum()
USUAL_WIDTH = 0.24  # a Weibull slope of 3 in a range of 50 dB
WIDTH_STEP = 1.6
WIDTH_FACTORS = WIDTH_STEP ** np.arange(-5, 6)  # of the expected width
# Of their logarithm, in Student's t with 3 degrees of freedom. Without a known chance it is larger, so that the trials
# spread out on both sides of the threshold. Else they could not tell a steep function from one that is almost flat.
WIDTH_SPREAD, FREE_WIDTH_SPREAD = 0.3, 0.9
MAX_USUAL_FACTOR = 3.5
LAPSE_PRIOR = {0.005: 0.5, 0.03: 0.475, 0.08: 0.025}
FALSE_ALARM_PRIOR = {0.005: 0.45, 0.04: 0.33, 0.12: 0.15, 0.3: 0.07}
# Those priors save trials, but an interval must hold where they are wrong too. So it rests on vague ones: in forced
# choice the width to this power, under which steep and shallow functions are both covered; and this share of any
# threshold at all, as in a notch.
VAGUE_POWER, VAGUE_SHARE = -0.46, 0.3
SURE = 0.95  # the probability at which a threshold is taken to lie beyond the range
SURE_WHEN_HELD_BACK = 0.5  # reversals against an end would give a threshold that is too good, so less is enough
MAX_TARGET = 0.98


class Expectation(NamedTuple):
    """What is known of a function before its first trial."""

    chance: float  # with 0, the lower asymptote is learnt
    target: float
    width: float
    is_match: bool = False  # lapses are the same at both ends


class FunctionGrid:
    """The candidate functions: a row for each form (a width and two asymptotes), a column for each threshold."""

    def __init__(self, expectation: Expectation) -> None:
        self.expectation = chance, target, width, is_match = expectation
        if not (chance >= 0 and chance + 0.02 <= target <= MAX_TARGET):
            raise ValueError(
                f"chance is {chance:g} and target is {target:g}. Both are proportions, and the target must lie "
                f"between chance and {MAX_TARGET}."
            )
        floors = {chance: 1.0} if chance else FALSE_ALARM_PRIOR
        forms = [
            (factor, floor, lapse, by_floor * by_lapse)
            for factor in WIDTH_FACTORS
            for lapse, by_lapse in LAPSE_PRIOR.items()
            for floor, by_floor in ({lapse: 1.0} if is_match else floors).items()
            if floor + 0.01 < target < 1 - lapse - 0.01
        ]
        factors, self.floors, self.lapses, self.asymptote_prior = np.array(forms).T
        by_width = (1 + (np.log(factors) / (WIDTH_SPREAD if chance else FREE_WIDTH_SPREAD)) ** 2 / 3) ** -2
        self.widths = width * factors
        self.form_prior = self.asymptote_prior * by_width / (self.asymptote_prior @ by_width)
        self.to_vague = (factors**VAGUE_POWER if chance else _fading(factors)) / by_width
        self._shape = WEIBULL if chance else NORMAL
        self.information = lru_cache(maxsize=128)(self._information)
        self.log_likelihood = lru_cache(maxsize=256)(self._log_likelihood)
        self.table = lru_cache(maxsize=4)(self._table)

    def __reduce__(self) -> tuple:
        return _shared_grid, (self.expectation,)  # it never changes, so a copied or pickled track needs none of its own

    def _proportions(self, x: float) -> Array:
        widths, floors, lapses = self.widths[:, None], self.floors[:, None], self.lapses[:, None]
        return self._shape.proportion(x, THRESHOLDS, widths, floors, lapses, self.expectation.target)

    def _information(self, x: float) -> Array:
        """By width and threshold, with the fewest lapses and false alarms."""
        floor, lapse, shape, (_, target, width, _) = self.floors[0], self.lapses[0], self._shape, self.expectation
        z = (x - THRESHOLDS) * shape.span / (width * WIDTH_FACTORS[:, None])
        return shape.information(z + shape.inverse((target - floor) / (1 - floor - lapse)), floor, lapse)

    def _log_likelihood(self, x: float, correct: bool) -> Array:
        proportions = self._proportions(x)
        return np.log(proportions if correct else 1 - proportions)

    def _table(self, xs: tuple[float, ...]) -> Array:
        """For each level, the proportion correct under each function. Single precision halves the time of a choice."""
        return np.array([self._proportions(x).ravel() for x in xs], dtype=np.float32)


def _fading(factors: Array) -> Array:
    """A prior that is flat in the logarithm of the width, as far as a function fits into the range."""
    return np.exp(-2 * np.log(factors / MAX_USUAL_FACTOR).clip(0) ** 2)


@lru_cache(maxsize=8)
def _shared_grid(expectation: Expectation) -> FunctionGrid:
    return FunctionGrid(expectation)


class ThresholdPosterior:
    """`mean` and `sd` are those of the threshold."""

    def __init__(self, expectation: Expectation) -> None:
        self.grid = _shared_grid(expectation)
        self._log_likelihood = np.zeros((len(self.grid.widths), len(THRESHOLDS)))
        self.set_priors(THRESHOLD_PRIOR, self.grid.form_prior)

    def record(self, x: float, correct: bool, times: float = 1) -> None:
        """Take a response. At an `x` of minus infinity, it is a catch trial."""
        self._log_likelihood += times * self.grid.log_likelihood(x, correct)
        self._update()

    def set_priors(self, thresholds: Array, forms: Array) -> None:
        self._prior = np.outer(forms, thresholds)
        self._vague_forms = forms * self.grid.to_vague
        self._vague_thresholds = (1 - VAGUE_SHARE) * thresholds + VAGUE_SHARE / len(THRESHOLDS)
        self._update()

    def _update(self) -> None:
        # The floor keeps products clear of subnormal numbers, which are a hundred times slower.
        self.likelihood = np.exp(np.maximum(self._log_likelihood - self._log_likelihood.max(), -45))
        weights = self.likelihood * self._prior
        self.weights = weights / weights.sum()
        marginal, vague = self.weights.sum(axis=0), self._vague_forms @ self.likelihood * self._vague_thresholds
        self._cumulative = vague.cumsum() / vague.sum()
        self.mean = float(marginal @ THRESHOLDS)
        self.sd = math.sqrt(marginal @ (THRESHOLDS - self.mean) ** 2 + STEP**2 / 12)

    def below(self, x: float | Array) -> Array:
        """Return the probability that the threshold is below `x`, under the vague priors."""
        return np.interp(x, THRESHOLDS + STEP / 2, self._cumulative)

    def interval(self) -> tuple[float, float]:
        """Return the one that holds the threshold with 95% probability."""
        low, high = np.interp([0.025, 0.975], self._cumulative, THRESHOLDS + STEP / 2).tolist()
        return low, high

    def passed_end(self, probability: float = SURE) -> int | None:
        """Return the end of the range, 0 or 1, beyond which the threshold lies with this probability."""
        if self.below(0) > probability:
            return 0
        return 1 if self.below(1) < 1 - probability else None

    def lapse_rate(self) -> float:
        return float(self.weights.sum(axis=1) @ self.grid.lapses)

    def width(self, xs: Iterable[float]) -> float:
        """Return the median after trials at these levels. Its prior is a fit's, and pulls toward no expected width."""
        grid, n_widths = self.grid, len(WIDTH_FACTORS)
        information = sum((grid.information(x) for x in xs), np.zeros((3, n_widths, len(THRESHOLDS))))
        likelihood = (
            (grid.asymptote_prior[:, None] * self.likelihood).reshape(n_widths, -1, len(THRESHOLDS)).sum(axis=1)
        )
        cumulative = np.cumsum(likelihood * width_prior(information) @ THRESHOLD_PRIOR * _fading(WIDTH_FACTORS))
        log_factor = np.interp(0.5, cumulative / cumulative[-1], np.log(WIDTH_FACTORS * WIDTH_STEP**0.5))
        return grid.expectation.width * math.exp(log_factor)

    def gains(self, xs: tuple[float, ...]) -> Array:
        """Return three rows, for a trial at each level: how likely a correct answer is, and what the answer is expected
        to take off the variance of the threshold, and off that of the logarithm of the width."""
        weights, log_widths = self.weights + 1e-25, np.log(self.grid.widths)
        deviations = THRESHOLDS - self.mean, (log_widths - weights.sum(axis=1) @ log_widths)[:, None]
        moments = np.array([weights, *(weights * each for each in deviations)], dtype=np.float32)
        # Row by row, as a matrix product of this size would wake the threads of BLAS.
        sums = np.vecdot(self.grid.table(xs), moments.reshape(3, 1, -1))
        sums[1:] = sums[1:] ** 2 / (sums[0] * (1 - sums[0]))
        return sums
