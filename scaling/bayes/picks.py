"""What it says about the values that one stimulus was picked from a set.

The observer adds Gaussian noise of sd β to each value and picks the largest, or, with probability λ, picks at random.
A pick concerns only the differences d, the winner's value minus each loser's. Every function takes a batch of picks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

Floats = NDArray[np.floating]
Response = tuple[Sequence[int], int]  # the stimuli shown, and the one chosen

SWEEPS = 3  # with two, each pick among near equals leans toward a smaller noise, and hundreds add up
LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


class Evidence(NamedTuple):
    """Derivatives of the log probability of each pick with respect to the mean of d."""

    slope: Floats  # b
    curvature: Floats  # B
    attentive: Floats  # ρ, the probability that the pick was no lapse


def pack(responses: Sequence[Response], width: int = 2) -> NDArray[np.intp]:
    """One row for each response: the winner, the losers, and the winner again to fill the row."""
    width = max([width, *(len(shown) for shown, _ in responses)])
    rows = [[won, *(i for i in shown if i != won), *[won] * (width - len(shown))] for shown, won in responses]
    return np.array(rows, dtype=np.intp).reshape(-1, width)


def differences(means: Floats, covariances: Floats) -> tuple[Floats, Floats]:
    """The moments of d from those of the stimuli in each row."""
    rows = covariances[:, :1] - covariances[:, 1:]
    return means[:, :1] - means[:, 1:], rows[:, :, :1] - rows[:, :, 1:]


def noise_covariance(size: int, noise: float) -> Floats:
    """K: the winner's noise is in every difference."""
    return noise**2 * (np.eye(size) + 1)


def weigh(picks: NDArray[np.intp], u: Floats, v: Floats, noise: float, lapse_rate: float) -> Evidence:
    """What each pick adds to the belief d ~ N(u, v): the mean becomes u + v b, and the covariance v - v B v."""
    shown = picks[:, 1:] != picks[:, :1]
    u = np.where(shown, u, 40 * noise)  # filling loses for certain, and so says nothing
    b, curvature, probability = _truncate(u, v + noise_covariance(u.shape[1], noise))
    attentive = (1 - lapse_rate) * probability
    attentive /= attentive + lapse_rate / (1 + shown.sum(axis=1))
    return Evidence(attentive[:, None] * b, attentive[:, None, None] * curvature, attentive)


def _truncate(u: Floats, covariance: Floats) -> tuple[Floats, Floats, Floats]:
    """b, B and P(d > 0) by expectation propagation (Cunningham, Hennig & Lacoste-Julien 2011)."""
    mean, c = u.T.copy(), covariance.transpose(1, 2, 0).copy()  # with the batch last, each step is one vector operation
    precision, shift = np.zeros_like(mean), np.zeros_like(mean)
    log_probability = np.zeros(len(u))
    for sweep in range(SWEEPS if len(mean) > 1 else 1):
        for i, row in enumerate(c):
            old_variance, old_mean = row[i], mean[i]
            cavity_precision = 1 / old_variance - precision[i]
            cavity_shift = old_mean / old_variance - shift[i]
            root = np.sqrt(cavity_precision)
            z = np.maximum(cavity_shift / root, -30.0)
            log_phi = log_ndtr(z)
            if sweep == 0:
                log_probability += log_phi
            hazard = np.exp(-0.5 * z * z - LOG_ROOT_2PI - log_phi)
            new_mean = (z + hazard) / root
            new_precision = cavity_precision / (1 - hazard * (z + hazard))
            precision[i] = new_precision - cavity_precision
            shift[i] = new_mean * new_precision - cavity_shift
            gain = row / old_variance
            mean += gain * (new_mean - old_mean)
            c -= gain[:, None] * (gain * (old_variance - 1 / new_precision))
    curvature = precision * (np.eye(len(mean))[:, :, None] - precision[:, None] * c)
    return (shift - precision * mean).T, curvature.transpose(2, 0, 1), np.exp(log_probability)
