"""Choosing the triad or quadruple that will tell most about a difference scale. Levels are numbered from 0."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from ...scaling.difference.model import contrasts, hazard

Levels = tuple[int, ...]  # rising; 3 or 4

MAX_CANDIDATES = 4000
USUAL_TOP = 10.0  # of a scale, in units of the noise
SIZE_WEIGHT = 0.05  # of the error in noise units, against that of the scale's shape
STRAY = 0.1  # an error that is much rarer than this may be a lapse, and says little of the noise
REPEAT_DISCOUNT = 0.9  # spreads the trials, which a test of the model needs and a participant prefers


def quadruple(levels: Sequence[int]) -> Levels:
    """A triad's middle level ends the first interval and begins the second."""
    return levels[0], levels[1], levels[-2], levels[-1]


class DifferenceSelector:
    """It keeps a Gaussian approximation of the posterior, and asks what most reduces the scale's variance.

    Intervals of about equal size show the scale's shape, but only unequal ones show the noise. So both count.
    """

    def __init__(self, n_levels: int, size: int, seed: str) -> None:
        everything = list(combinations(range(n_levels), size))
        self.candidates = random.Random(seed).sample(everything, min(len(everything), MAX_CANDIDATES))
        self._n_levels, self._places = n_levels, {levels: place for place, levels in enumerate(self.candidates)}
        self._x = self._contrasts(self.candidates)
        self._prior_mean, self._covariance = _prior(n_levels)
        self._mean, self._prior_precision = self._prior_mean, np.linalg.inv(self._covariance)
        self._asked: list[Levels] = []
        self._signed = np.zeros((0, n_levels - 1))  # for each answer, the larger interval less the smaller

    def choose(self, draw: random.Random) -> Levels:
        mean, covariance = self._mean, self._covariance
        moves = self._x @ covariance  # how an answer to each candidate would move the scale
        variance = (moves * self._x).sum(axis=1)
        # The doubt about the size of the whole scale makes no obvious comparison less obvious, so it is left out.
        blur = np.sqrt(1 + 0.6 * (variance - moves[:, -1] ** 2 / covariance[-1, -1]).clip(0))
        z = self._x @ mean / blur
        information = np.exp(-(z**2)) / (2 * np.pi * (ndtr(z) + STRAY) * (ndtr(-z) + STRAY) * blur)
        of_shape = moves - np.outer(moves[:, -1], mean / max(mean[-1], 1))
        gain = (1 - SIZE_WEIGHT) * (of_shape**2).sum(axis=1) + SIZE_WEIGHT * (moves**2).sum(axis=1)
        gain *= information / (1 + information * variance)
        for levels, times in Counter(self._asked).items():
            if levels in self._places:
                gain[self._places[levels]] *= -1 if levels == self._asked[-1] else REPEAT_DISCOUNT**times
        return self.candidates[np.argmax(gain * np.random.default_rng(draw.getrandbits(64)).uniform(0.9, 1, len(gain)))]

    def record(self, levels: Levels, upper_is_larger: bool) -> None:
        self._asked.append(levels)
        self._signed = x = np.vstack([self._signed, self._contrasts([levels]) * (1 if upper_is_larger else -1)])
        for _ in range(2):  # Newton's steps; one answer moves the mode little
            z = x @ self._mean
            slope = hazard(z)
            self._covariance = np.linalg.inv(self._prior_precision + x.T * (slope * (slope + z)) @ x)
            pull = self._prior_precision @ (self._mean - self._prior_mean)
            self._mean = self._mean + self._covariance @ (x.T @ slope - pull)

    def _contrasts(self, some: Sequence[Levels]) -> np.ndarray:
        return contrasts(np.array([*map(quadruple, some)]), self._n_levels).toarray()


def _prior(n_levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Of all levels but the first. The steps between them share a size, vary smoothly, and have a part of their own."""
    n = n_levels - 1
    apart = np.subtract.outer(np.arange(n), np.arange(n)) / n
    steps = 0.5 + 0.5 * np.exp(-((apart / 0.3) ** 2) / 2) + 0.3 * np.eye(n)
    summed = np.tri(n) * USUAL_TOP / n
    return summed.sum(axis=1), summed @ steps @ summed.T
