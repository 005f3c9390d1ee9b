"""The shapes of a psychometric function. Tracks, simulated observers and fits share them; this loads no pandas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

WIDTH_SHARES = np.array([0.05, 0.95])


@dataclass(frozen=True)
class Sigmoid:
    """A curve that rises from 0 to 1. All arguments broadcast.

    `threshold` is the level at which the proportion is `target`, lapses included. `width` is the span of levels over
    which the function makes the middle 90% of its rise. It rises from `chance` to 1 - `lapse`.
    """

    title: str
    rise: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    density: Callable[[Any], Any]

    @property
    def span(self) -> float:
        """The width of the standard curve."""
        return float(np.diff(self.inverse(WIDTH_SHARES))[0])

    def proportion(self, level: Any, threshold: Any, width: Any, chance: Any, lapse: Any, target: Any) -> Any:
        """The proportion of correct answers at a level."""
        at_threshold = self.inverse((target - chance) / (1 - chance - lapse))
        return chance + (1 - chance - lapse) * self.rise((level - threshold) * (self.span / width) + at_threshold)

    def level(self, proportion: Any, threshold: Any, width: Any, chance: Any, lapse: Any, target: Any) -> Any:
        """The level at which the function reaches a proportion."""
        wanted, at_threshold = (self.inverse((p - chance) / (1 - chance - lapse)) for p in (proportion, target))
        return threshold + (wanted - at_threshold) * width / self.span

    def information(self, z: Any, chance: Any, lapse: Any) -> Any:
        """What one trial at `z` on the standard curve tells of the curve's place and width: Fisher's three terms."""
        height = 1 - chance - lapse
        proportion = chance + height * self.rise(z)
        weight = (height * self.density(z)) ** 2 / (proportion * (1 - proportion))
        return np.array([weight, weight * z, weight * z * z])


def width_prior(information: Any) -> Any:
    """The prior of the logarithm of the width, from all trials' `information`: the square root of Jeffreys' prior.

    It knows no usual width, so it pulls toward none. It fades for functions too steep or too wide for these levels to
    show. Under a flat prior short runs give too steep a function, and under Jeffreys' own coarse levels too wide a one.
    """
    return np.maximum(information[0] * information[2] - information[1] ** 2, 1e-9) ** 0.25


def _gumbel(z: Any) -> Any:
    return -np.expm1(-np.exp(np.minimum(z, 30)))


def _gumbel_density(z: Any) -> Any:
    return np.exp(np.maximum(z - np.exp(np.minimum(z, 30)), -100))


def _normal_density(z: Any) -> Any:
    return np.exp(np.maximum(-z * z / 2, -100)) / np.sqrt(2 * np.pi)


def _inverse_gumbel(share: Any) -> Any:
    return np.log(-np.log1p(-share))


# A Weibull function of an amplitude is this curve of its logarithm, so its levels are in dB or another log unit.
WEIBULL = Sigmoid("Weibull", _gumbel, _inverse_gumbel, _gumbel_density)
NORMAL = Sigmoid("cumulative normal", ndtr, ndtri, _normal_density)
LOGISTIC = Sigmoid("logistic", expit, logit, lambda z: expit(z) * expit(-z))
SHAPES = {"weibull": WEIBULL, "normal": NORMAL, "logistic": LOGISTIC}


def weibull_width_db(beta: Any) -> Any:
    """The width in dB of a Weibull function of amplitude with the slope β. The same call turns a width into β."""
    return 20 / np.log(10) * WEIBULL.span / beta
