"""The distribution of the stimuli's own parts, learnt with them: narrow Gaussians mixed to mean 0 and variance 1."""

from typing import NamedTuple

import numpy as np

from .picks import Floats

CENTRES = np.linspace(-3.24, 3.24, 25)
WIDTH = 0.2
PSEUDO_COUNTS = 20  # for up to 100 stimuli, and in proportion for more; with fewer, the weights can collapse to spikes
BREAKING = 0.001  # the share of stimuli that are expected to break a trend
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
        # One more Gaussian, as wide as the whole scale, stands for a stimulus that breaks the trend of the others.
        centres, widths = np.append(CENTRES, 0), np.append(np.full(len(CENTRES), WIDTH), own_share**-0.5)
        weights = np.append(self.weights, max(BREAKING * (1 - own_share), 1e-300))
        within = 1 / (data_precision[:, None] + widths**-2)
        shifts = data_shift[:, None] + centres / widths**2
        means = within * shifts
        log_share = np.log(weights / widths) + 0.5 * (means * shifts - (centres / widths) ** 2 + np.log(within))
        share = np.exp(log_share - log_share.max(axis=1, keepdims=True))
        share /= share.sum(axis=1, keepdims=True)
        new_mean = (share * means).sum(axis=1)
        new_variance = (share * (within + means**2)).sum(axis=1) - new_mean**2
        precision = np.maximum(1 / new_variance - data_precision, min(MIN_PRECISION, own_share))
        shift = new_mean * (precision + data_precision) - data_shift
        usual = own_share * FLAT + (1 - own_share) * LEFT_OVER
        return Shape(
            _standardise(share.sum(axis=0)[:-1] + PSEUDO_COUNTS * max(len(mean) / 100, 1) * usual),
            self.precision + DAMPING * (precision - self.precision),
            self.shift + DAMPING * (shift - self.shift),
        )
