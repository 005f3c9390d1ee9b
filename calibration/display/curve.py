"""The luminance of each grey, from noisy readings, with its uncertainty.

Gaussian-process regression (Rasmussen & Williams 2006, ch. 2), averaged over its settings by their evidence. For the
output value u from 0 to 1, read at the share t of the run:

    L(u, t) = [black + w(u) · g(u)] · [1 + drift · (t − 1) + step of an earlier sitting]

g is any continuous function, smooth or kinked as the readings say. w only lets errors shrink with the luminance.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import isotonic_regression
from scipy.special import softmax

from .profile import LEVELS

DARKEST_SHARE = 0.05  # of white; below it, errors are judged against that luminance
LENGTHS = (0.08, 0.16, 0.32, 0.64, 1.3, 2.6)  # over which g changes, in √u
SIZES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # by how much
DRIFTS = (0.001, 0.02)  # the standard deviations for a steady screen and for one that warms up
STEP = 0.005
SHAPES = (
    lambda r: np.exp(-(r**2) / 2),
    lambda r: (1 + r * 3**0.5) * np.exp(-r * 3**0.5),  # Matérn 3/2, for kinks
)


@dataclass(frozen=True)
class Curve:
    luminance_cd_m2: np.ndarray  # of each output value at the end of the run; it never falls
    covariance: np.ndarray  # of its relative errors
    drift: float  # relative, over the whole run
    drift_sd: float

    @property
    def uncertainty(self) -> float:
        """The largest relative standard error."""
        return float(np.sqrt(self.covariance.diagonal().max()))

    def least_certain(self, count: int, reading_sd: float) -> list[int]:
        """Choose output values to read next: each is the least certain one, given readings at those before it."""
        covariance, values = self.covariance.copy(), []
        for _ in range(count):
            values.append(value := int(covariance.diagonal().argmax()))
            covariance -= np.outer(covariance[value], covariance[value]) / (covariance[value, value] + reading_sd**2)
        return values


def fit_curve(
    values: np.ndarray, read_cd_m2: np.ndarray, sd_cd_m2: np.ndarray, t: np.ndarray, sittings: np.ndarray
) -> Curve:
    """Fit the curve. Each array has one entry for each reading of a grey. The last sitting has the highest number."""
    white_cd_m2 = read_cd_m2.max()
    y, noise = read_cd_m2 / white_cd_m2, np.diag((sd_cd_m2 / white_cd_m2) ** 2)
    u = np.arange(LEVELS) / (LEVELS - 1)
    w = _weight(u, values, y)
    trend = 1 + np.outer(w, w) + np.outer(w * np.log(w), w * np.log(w))
    distance = np.abs(np.sqrt(u + 0.05)[:, None] - np.sqrt(u + 0.05))
    aging = y * (t - 1)
    steps = STEP**2 * np.outer(y, y) * (sittings[:, None] == sittings) * (sittings < sittings.max())

    candidates = []
    for shape, length in product(SHAPES, LENGTHS):
        kernel = np.outer(w, w) * shape(distance / length)
        trend_read, kernel_read = trend[np.ix_(values, values)], kernel[np.ix_(values, values)]
        for size, drift in product(SIZES, DRIFTS):
            read = trend_read + size**2 * kernel_read + drift**2 * np.outer(aging, aging) + steps + noise
            root = np.linalg.cholesky(read)
            z = solve_triangular(root, y, lower=True, check_finite=False)
            candidates.append((-z @ z / 2 - np.log(root.diagonal()).sum(), root, z, kernel, size, drift))

    # The mixture's mean and second moment, of the 256 luminances and then the drift.
    weights = softmax([candidate[0] for candidate in candidates])
    weights[weights < 1e-3] = 0
    mean, moment = np.zeros(LEVELS + 1), np.zeros((LEVELS + 1, LEVELS + 1))
    for weight, (_, root, z, kernel, size, drift) in zip(weights / weights.sum(), candidates, strict=True):
        if weight:
            prior = np.pad(trend + size**2 * kernel, (0, 1))
            prior[-1, -1] = drift**2
            cross = prior[values]
            cross[:, -1] = drift**2 * aging
            a = solve_triangular(root, cross, lower=True, check_finite=False)
            mean += weight * (z @ a)
            moment += weight * (prior - a.T @ a + np.outer(z @ a, z @ a))
    covariance = moment - np.outer(mean, mean)

    curve = np.maximum(isotonic_regression(mean[:-1]).x, 0)
    scale = np.maximum(curve, DARKEST_SHARE * curve[-1])
    scale[: values.min()] = np.inf  # below the meter's range, more readings would not help
    relative = covariance[:-1, :-1] / np.outer(scale, scale)
    return Curve(curve * white_cd_m2, relative, float(mean[-1]), float(np.sqrt(covariance[-1, -1])))


def _weight(u: np.ndarray, values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a rising function of about the curve's steepness."""
    lit, x = y - y.min() > 0.02, np.log((u + 0.02) / 1.02)
    exponent = np.polyfit(x[values[lit]], np.log(y[lit] - y.min()), 1)[0]
    return np.exp(np.clip(exponent, 0.5, 4) * x)
