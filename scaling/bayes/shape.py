"""The distribution of the stimuli's own parts, learnt with them: narrow Gaussians mixed to mean 0 and variance 1."""

from typing import NamedTuple

import numpy as np

from .picks import Floats

CENTRES = np.linspace(-3.24, 3.24, 25)
WIDTH = 0.2
PSEUDO_COUNTS = 20  # for up to 100 stimuli, and in proportion for more; with fewer, the weights can collapse to spikes
DAMPING = 0.7
MIN_PRECISION = 0.1

_MOMENTS = np.stack([CENTRES, CENTRES**2 + WIDTH**2 - 1])


def _standardise(weights: Floats) -> Floats:
    """Tilt the weights exponentially until the mixture has mean 0 and variance 1, by Newton's method."""
    for _ in range(2):
        weights = weights / weights.sum()
        error = _MOMENTS @ weights
        centred = _MOMENTS - error[:, None]
        step = np.linalg.solve((centred * weights) @ centred.T, error)
        weights = weights * np.exp(-np.clip(step, -0.5, 0.5) @ _MOMENTS)
    return weights / weights.sum()


# Flatter than a normal distribution, since experimenters spread their stimuli, with room for outliers.
FLAT = _standardise(_standardise(np.exp(-0.5 * (CENTRES / 1.4) ** 4) + 0.001))
# What is left over where the columns or other people explain much has no reason to be flat.
LEFT_OVER = _standardise(_standardise(np.exp(-0.5 * CENTRES**2) + 0.01))


class Shape(NamedTuple):
    """The mixture's weights, and the Gaussian factor that stands in for the mixture at each stimulus."""

    weights: Floats
    precision: Floats
    shift: Floats

    @classmethod
    def initial(cls, n_stimuli: int) -> "Shape":
        return cls(FLAT, np.ones(n_stimuli), np.zeros(n_stimuli))

    def density(self, values: Floats) -> Floats:
        """Up to a constant factor."""
        return np.exp(-0.5 * ((values[:, None] - CENTRES) / WIDTH) ** 2) @ self.weights

    def refined(self, mean: Floats, variance: Floats, own_share: float) -> "Shape":
        """One step of expectation propagation for the factors, and one of expectation maximisation for the weights."""
        data_precision = np.maximum(1 / variance - self.precision, 0)
        data_shift = mean / variance - self.shift
        within = 1 / (data_precision + WIDTH**-2)
        shifts = data_shift[:, None] + CENTRES / WIDTH**2
        means = within[:, None] * shifts
        log_share = np.log(self.weights) + 0.5 * (means * shifts - (CENTRES / WIDTH) ** 2)
        share = np.exp(log_share - log_share.max(axis=1, keepdims=True))
        share /= share.sum(axis=1, keepdims=True)
        new_mean = (share * means).sum(axis=1)
        new_variance = within + (share * means**2).sum(axis=1) - new_mean**2
        precision = np.maximum(1 / new_variance - data_precision, MIN_PRECISION)
        shift = new_mean * (precision + data_precision) - data_shift
        usual = own_share * FLAT + (1 - own_share) * LEFT_OVER
        return Shape(
            _standardise(share.sum(axis=0) + PSEUDO_COUNTS * max(len(mean) / 100, 1) * usual),
            self.precision + DAMPING * (precision - self.precision),
            self.shift + DAMPING * (shift - self.shift),
        )
