"""The posterior of the values given picks from sets, by expectation propagation (EP; Minka 2001).

The values have variance 1 across stimuli. Each pick is stood in for by a Gaussian factor exp(hᵀd - dᵀWd/2) in its
differences d. The noise, the lapse rate and the shape of the values are learnt along the way.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dpotri  # pyright: ignore[reportAttributeAccessIssue]

from .picks import Floats, differences, noise_covariance, weigh
from .shape import Shape

NOISE, NOISE_LOG_SD = 0.35, 0.6  # the prior of β is log-normal
LAPSE_RATE, LAPSE_PSEUDO_COUNTS = 0.015, 20
DAMPING = 0.7
LARGEST_LOG_STEP = 0.1


@dataclass(frozen=True)
class Posterior:
    mean: Floats
    covariance: Floats
    shape: Shape
    picks: NDArray[np.intp]
    w: Floats
    h: Floats
    noise: float = NOISE
    lapse_rate: float = LAPSE_RATE
    noise_slope: float = 0.0  # of the log likelihood of log β, in the last sweep

    @classmethod
    def prior(cls, n_stimuli: int) -> "Posterior":
        nothing = np.zeros((0, 2), np.intp), np.zeros((0, 1, 1)), np.zeros((0, 1))
        return cls(np.zeros(n_stimuli), np.eye(n_stimuli), Shape.initial(n_stimuli), *nothing)

    def including(self, picks: NDArray[np.intp]) -> "Posterior":
        """With more picks, in rows at least as wide as before. They count from the next sweep."""
        old, size = self.h.shape, picks.shape[1] - 1
        rows = np.concatenate([np.repeat(self.picks[:, :1], size + 1, axis=1), picks])
        w, h = np.zeros((len(rows), size, size)), np.zeros((len(rows), size))
        rows[: old[0], : old[1] + 1], w[: old[0], : old[1], : old[1]], h[: old[0], : old[1]] = (
            self.picks,
            self.w,
            self.h,
        )
        return replace(self, picks=rows, w=w, h=h)

    def swept(self, learn_noise: bool = True) -> "Posterior":
        """After one parallel sweep, which weighs each pick against all the others."""
        picks, identity = self.picks, np.eye(self.h.shape[1])
        u, v = differences(self.mean[picks], self.covariance[picks[:, :, None], picks[:, None, :]])
        u, v = _solve(identity - v @ self.w, u - np.einsum("rij,rj->ri", v, self.h), v)  # without the pick's own factor
        b, curvature, attentive = weigh(picks, u, v, self.noise, self.lapse_rate)
        h, w = _solve(identity - curvature @ v, b + np.einsum("rij,rj->ri", curvature, u), curvature)
        step = np.where(self.h.any(axis=1), DAMPING, 1.0)[:, None]
        h, w = self.h + step * (h - self.h), self.w + step[:, :, None] * (w - self.w)

        k = noise_covariance(len(identity), self.noise)
        kb = k @ curvature
        slope = ((b @ k * b).sum(axis=1) / np.maximum(attentive, 1e-300)).sum() - np.einsum("rii", kb).sum()
        newton = (slope - np.log(self.noise / NOISE) / NOISE_LOG_SD**2) / ((kb * kb.mT).sum() + NOISE_LOG_SD**-2)
        noise = self.noise * np.exp(np.clip(newton, -LARGEST_LOG_STEP, LARGEST_LOG_STEP) * learn_noise)
        lapse_rate = ((1 - attentive).sum() + LAPSE_PSEUDO_COUNTS * LAPSE_RATE) / (len(picks) + LAPSE_PSEUDO_COUNTS)

        shape = self.shape.refined(self.mean, self.covariance.diagonal())
        return Posterior(*_moments(shape, picks, w, h), shape, picks, w, h, noise, lapse_rate, slope)


def expected_correlation(
    mean: Floats, variance: Floats, covariance_times: Callable[[Floats], Floats], caution: float = 1.0
) -> float:
    """Of the mean with the truth: r² ≈ |μ|² / (|μ|² + tr Σ - μᵀΣμ / |μ|²), all centred. `caution` scales the error."""
    mean = mean - mean.mean()
    signal = mean @ mean
    if signal < 1e-12:
        return 0.0
    error = variance.sum() - covariance_times(np.ones(len(mean))).mean() - mean @ covariance_times(mean) / signal
    return float(np.sqrt(signal / (signal + caution * max(error, 0))))


def _solve(a: Floats, vector: Floats, matrix: Floats) -> tuple[Floats, Floats]:
    both = np.linalg.solve(a, np.concatenate([vector[:, :, None], matrix], axis=2))
    # The matrix is symmetric but for rounding errors, which would grow from sweep to sweep.
    return both[:, :, 0], (both[:, :, 1:] + both[:, :, 1:].mT) / 2


def _moments(shape: Shape, picks: NDArray[np.intp], w: Floats, h: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the product of all factors."""
    n, size = len(shape.shift), h.shape[1]
    a = np.hstack([np.ones((size, 1)), -np.eye(size)])  # d = A s
    cells = picks[:, :, None] * n + picks[:, None, :]
    precision = np.bincount(cells.ravel(), (a.T @ w @ a).ravel(), n * n).reshape(n, n).astype(float, copy=False)
    precision.flat[:: n + 1] += shape.precision
    factor, failed = dpotrf(precision.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The posterior's precision is not positive definite.")
    triangle, _ = dpotri(factor, overwrite_c=True)
    covariance = triangle + triangle.T
    covariance.flat[:: n + 1] /= 2
    return covariance @ (shape.shift + np.bincount(picks.ravel(), (h @ a).ravel(), n)), covariance
