"""The Bayesian track. Like QUEST+ (Watson 2017) it learns threshold, slope and lapses together, but it places each
trial where the variance of the threshold is expected to fall the most."""

import math
from typing import Any

import numpy as np

from .track import Track, TrackEnding

CANDIDATES, MATCH_CANDIDATES = 51, 101  # finer levels cost time, and gain nothing unless the function is very steep
WIDTH_WEIGHT = 2.0  # the trials spread out so that the slope is learnt too
MIN_TRIALS = 10  # before these, a small error would rest on the prior, or on the other conditions of a curve
MIN_MATCH_TRIALS = 24  # fewer would give a point of equality, but no JND


class BayesTrack(Track):
    """Parameters, beside those of `Track`:

    precision: `ending` is set when the estimate's `error` is this small.
    start: the first level; by default the most informative one.
    """

    def __init__(
        self, *arguments: Any, precision: float | None = None, start: float | None = None, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self._precision = None if precision is None else self.axis.distance(precision)
        self._start = None if start is None else self.axis.nearest(self.axis.x(start))
        self._levels = self.axis.levels
        is_match = self.posterior.grid.expectation.is_match
        n_levels, self._min_trials = (MATCH_CANDIDATES, MIN_MATCH_TRIALS) if is_match else (CANDIDATES, MIN_TRIALS)
        if self.axis.is_continuous or len(self._levels) > n_levels:
            self._levels = list(dict.fromkeys(map(self.axis.nearest, np.linspace(0, 1, n_levels))))
        self._xs = tuple(map(self.axis.x, self._levels))

    def next_level(self) -> float:
        if self._start is not None and not self.responses:
            return self._start
        correct, of_threshold, of_width = self.posterior.gains(self._xs)
        # What a far easier trial says of the threshold rests on the function's shape, so it counts for less.
        trust = np.sqrt(np.minimum(correct * (1 - correct) / (self.target * (1 - self.target)), 1))
        return self._levels[(trust * of_threshold / self.posterior.sd**2 + WIDTH_WEIGHT * of_width).argmax()]

    def _own_ending(self) -> TrackEnding | None:
        if self._precision is None or len(self.responses) < self._min_trials:
            return None
        return TrackEnding.PRECISION if self.posterior.sd <= self._precision else None

    def _own_trials_left(self) -> float:
        if self._precision is None:
            return math.inf
        variance_of_one = ((0.45 + 0.7 * self.chance) * self.width) ** 2  # of one trial, as simulations show
        left = variance_of_one * (self._precision**-2 - self.posterior.sd**-2) + MIN_TRIALS / (1 + len(self.responses))
        return max(left, self._min_trials - len(self.responses))
