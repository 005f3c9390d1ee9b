"""The model of difference scaling: the second interval is judged larger with probability Φ(second − first).

An interval's size is the value of its higher level less that of its lower, and the first level is at 0. This works on
bare level numbers, from 0, and loads no pandas.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtr

from ..choices import Floats, Ints

MAX_ITERATIONS = 100
MAX_STEP = 3.0
MIN_INFORMATION = 1e-3  # along any direction; less means that the likelihood hardly has a peak


def contrasts(quadruples: Ints, n_levels: int) -> sparse.csr_array:
    """The matrix that takes the values of all levels but the first to each row's second interval less its first."""
    ends = np.sort(quadruples.reshape(-1, 2, 2), axis=2).ravel()
    rows, signs = np.repeat(np.arange(len(quadruples)), 4), np.tile([1.0, -1, -1, 1], len(quadruples))
    return sparse.csr_array((signs, (rows, ends)), shape=(len(quadruples), n_levels))[:, 1:]


def hazard(z: Floats) -> Floats:
    """φ(z) / Φ(z), the slope of log Φ."""
    return np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)


class ClassicalScale(NamedTuple):
    """The maximum of the likelihood without lapses (Maloney and Yang 2003), for all levels."""

    values: Floats
    se: Floats  # from Fisher's expected information
    loglik: float


@dataclass(frozen=True)
class DifferenceCounts:
    """For each distinct comparison: its two intervals, how often it was asked, and how often the second was larger."""

    n_levels: int
    quadruples: Ints
    second: Floats
    trials: Floats

    @classmethod
    def of(cls, n_levels: int, quadruples: Ints, is_second: Floats, counts: Floats) -> "DifferenceCounts":
        intervals = np.sort(quadruples.reshape(-1, 2, 2), axis=2)
        codes = intervals @ [n_levels, 1]
        swapped = codes[:, 0] > codes[:, 1]
        distinct, place = np.unique(np.sort(codes, axis=1) @ [n_levels**2, 1], return_inverse=True)
        sums = (np.bincount(place, each).astype(float) for each in (counts * (is_second != swapped), counts))
        return cls(n_levels, np.transpose(np.unravel_index(distinct, [n_levels] * 4)), *sums)

    @cached_property
    def x(self) -> sparse.csr_array:
        return contrasts(self.quadruples, self.n_levels)

    @property
    def is_determined(self) -> bool:
        """Whether these comparisons fix every level against the others."""
        return np.linalg.matrix_rank((self.x.T @ self.x).toarray()) == self.n_levels - 1

    @cached_property
    def outer(self) -> sparse.csr_array:
        """Each row of `x` times itself, flattened."""
        ones = np.ones((1, self.n_levels - 1))
        return sparse.csr_array(sparse.kron(self.x, ones).multiply(sparse.kron(ones, self.x)))

    def score(self, values: Floats, lapse: float) -> Floats:
        """The gradient of the log-likelihood, with this share of random presses."""
        z = self.x @ values
        p = lapse / 2 + (1 - lapse) * ndtr(z)
        slope = (1 - lapse) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return self.x.T @ ((self.second - self.trials * p) * slope / (p * (1 - p)))

    def classical(self) -> ClassicalScale | None:
        """By Newton's method. None if a scale predicts the answers so well that the likelihood has no maximum."""
        values, first = np.zeros(self.n_levels - 1), self.trials - self.second
        ridge = 1e-9 * np.eye(len(values))  # under separation the weights vanish
        for _ in range(MAX_ITERATIONS):
            up, down = hazard(z := self.x @ values), hazard(-z)
            curvature = self._weighted(self.second * up * (up + z) + first * down * (down - z))
            step = np.linalg.solve(curvature + ridge, self.x.T @ (self.second * up - first * down))
            values += step / max(np.abs(step).max() / MAX_STEP, 1)
            if np.linalg.eigvalsh(information := self._weighted(self.trials * up * down))[0] < MIN_INFORMATION:
                return None
            if np.abs(step).max() < 1e-9:
                se, loglik = (
                    np.diag(np.linalg.inv(information)) ** 0.5,
                    self.second @ log_ndtr(z) + first @ log_ndtr(-z),
                )
                return ClassicalScale(np.append(0.0, values), np.append(0.0, se), float(loglik))
        return None

    def _weighted(self, weights: Floats) -> Floats:
        """XᵀWX."""
        return (self.outer.T @ weights).reshape(self.n_levels - 1, self.n_levels - 1)
