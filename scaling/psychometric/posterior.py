"""The posterior of a psychometric function, integrated on a grid that closes in on its mass.

The likelihood does not depend on how the levels were chosen, so this holds for adaptive tracks too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from ..choices import Floats
from .shapes import Sigmoid, width_prior

Floor = float | Literal["free", "mirrored"]  # the lower asymptote: known, fitted, or as far from 0 as the top from 1

N_DRAWS = 8000
COARSE, FINE = (20, 12, 8, 8), (40, 24, 14, 12)  # cells for the midpoint, the log width, the lapse and the guess
MAX_PASSES = 20
MAX_CROWDING = 3.0  # the mass of a cell along one axis, over the mean
NEGLIGIBLE = 1e-4
MAX_LEVELS = 120
MIN_RISE = 0.05
USUAL_WIDTHS = (0.015, 3.5)  # the prior fades beyond these
USUAL_WIDTHS_OF_YES_NO = (0.015, 1.2)  # or a short track's few "no" would pass for the tail of an almost flat function
USUAL_RATE = 0.02  # of lapses and false alarms

# The midpoint and the width are in units of the span of the levels, or more for a track that has hardly moved.
BOUNDS = [(-2.0, 2.0), (np.log(0.002), np.log(20.0)), (0.0, 0.45), (0.0, 0.9)]


@dataclass(frozen=True)
class FunctionDraws:
    """Equally likely functions. The proportion rises from `guess` to 1 - `lapse`, and is halfway at `midpoint`."""

    midpoint: Floats
    width: Floats
    guess: Floats
    lapse: Floats

    @property
    def halfway(self) -> Floats:
        return (self.guess + 1 - self.lapse) / 2


def sample_posterior(
    x: Floats, successes: Floats, trials: Floats, shape: Sigmoid, floor: Floor, span: float
) -> tuple[FunctionDraws, Floats]:
    """Draws for the counts at the rising levels `x`, and weights that take the prior of the width out of them.

    A level of -inf stands for trials without a signal.
    """
    middle = (x[np.isfinite(x)][0] + x[-1]) / 2
    counts = _binned((x - middle) / span, successes, trials)
    edges, mass = _grid(partial(_log_density, counts, shape, floor), n_axes=4 if floor == "free" else 3)
    midpoint, log_width, lapse, *guess = _draws(edges, mass)
    guess = np.broadcast_to(_guess(floor, lapse, guess), lapse.shape)
    cells = np.searchsorted(edges[0], midpoint) - 1, np.searchsorted(edges[1], log_width) - 1
    weights = np.exp(-_log_width_prior(counts, shape, floor, *_centres(edges[:2])))[cells]
    return FunctionDraws(middle + midpoint * span, np.exp(log_width) * span, guess, lapse), weights


def _log_width_prior(
    counts: Sequence[Floats], shape: Sigmoid, floor: Floor, midpoint: Floats, log_width: Floats
) -> Floats:
    levels, _, trials = (each[np.isfinite(counts[0])] for each in counts)
    z = (levels - midpoint[..., None]) * (shape.span / np.exp(log_width))[..., None] + shape.inverse(0.5)
    information = shape.information(z, USUAL_RATE if isinstance(floor, str) else floor, USUAL_RATE) @ trials
    usual = np.log(USUAL_WIDTHS_OF_YES_NO if floor == "free" else USUAL_WIDTHS)
    return np.log(width_prior(information)) - 2 * (log_width - log_width.clip(*usual)) ** 2


def _log_prior(midpoint: Floats, is_match: bool, lapse: Floats, *guess: Floats) -> Floats:
    """Flat over the levels, and fading beyond them. Most people lapse on a few percent of trials, a few on many."""
    density = -2 * np.maximum(np.abs(midpoint) - 0.5, 0) ** 2
    # In a match, stray answers are shared between the two ends.
    density = density + np.log(0.95 * _beta(lapse, 80 if is_match else 40) + 0.05 * _beta(lapse, 8))
    for rate in guess:
        rises = np.where(rate + lapse < 1 - MIN_RISE, 0, -np.inf)
        density = density + np.log(0.85 * _beta(rate, 12) + 0.15 * _beta(rate, 4)) + rises
    return density


def _beta(rate: Floats, b: float) -> Floats:
    """The density of Beta(1, b)."""
    return b * (1 - rate) ** (b - 1)


def _guess(floor: Floor, lapse: Floats, fitted: list[Floats]) -> Floats | float:
    if floor == "free":
        return fitted[0]
    return lapse if floor == "mirrored" else floor


def _log_density(counts: Sequence[Floats], shape: Sigmoid, floor: Floor, *parameters: Floats) -> Floats:
    midpoint, log_width, lapse, *fitted = parameters
    guess = _guess(floor, lapse, fitted)
    total = _log_prior(midpoint, floor == "mirrored", lapse, *fitted) + _log_width_prior(
        counts, shape, floor, midpoint, log_width
    )
    gain, offset, height = shape.span / np.exp(log_width), shape.inverse(0.5), 1 - guess - lapse
    for level, k, n in zip(*counts, strict=True):
        p = guess + height * shape.rise((level - midpoint) * gain + offset)
        if k > 0:
            total += k * np.log(p)
        if k < n:
            total += (n - k) * np.log(1 - p)
    return total


def _grid(log_density: Callable[..., Floats], n_axes: int) -> tuple[list[Floats], Floats]:
    """The edges of the cells along each axis, and the posterior probability of each cell."""
    edges = [np.linspace(low, high, n + 1) for (low, high), n in zip(BOUNDS[:n_axes], COARSE, strict=False)]
    edges[2:] = [rates**2 / rates[-1] for rates in edges[2:]]  # they are most likely near 0
    marginals = _marginals(_mass(edges, log_density))
    for _ in range(MAX_PASSES):
        if all(marginal.max() * len(marginal) < MAX_CROWDING for marginal in marginals):
            break
        edges = list(map(_refined, edges, marginals, BOUNDS, COARSE))
        marginals = _marginals(_mass(edges, log_density))
    edges = list(map(_refined, edges, marginals, BOUNDS, FINE))
    return edges, _mass(edges, log_density)


def _centres(edges: list[Floats]) -> tuple[Floats, ...]:
    return np.ix_(*((each[1:] + each[:-1]) / 2 for each in edges))


def _mass(edges: list[Floats], log_density: Callable[..., Floats]) -> Floats:
    log_mass = log_density(*_centres(edges))
    log_mass += sum(np.log(size) for size in np.ix_(*map(np.diff, edges)))
    mass = np.exp(log_mass - log_mass.max())
    return mass / mass.sum()


def _marginals(mass: Floats) -> list[Floats]:
    return [np.moveaxis(mass, axis, 0).reshape(size, -1).sum(axis=1) for axis, size in enumerate(mass.shape)]


def _refined(edges: Floats, marginal: Floats, bounds: tuple[float, float], n_cells: int) -> Floats:
    """Cells over the mass and a margin, which are denser where it is, as in Lepage's VEGAS.

    The margin lets a grid move to a peak that it has missed, and the cube root keeps the tails resolved.
    """
    first, last = np.flatnonzero(marginal > NEGLIGIBLE)[[0, -1]]
    edges, marginal = edges[first : last + 2], marginal[first : last + 1]
    margin = np.ptp(edges) * max(1 / len(marginal), 0.15)
    edges = np.clip([edges[0] - margin, *edges, edges[-1] + margin], *bounds)
    sizes = np.diff(edges)
    share = np.cbrt(np.pad(marginal, 1) * sizes**2)
    total = np.append(0, np.cumsum(0.8 * share / share.sum() + 0.2 * sizes / sizes.sum()))
    return np.interp(np.linspace(0, total[-1], n_cells + 1), total, edges)


def _draws(edges: list[Floats], mass: Floats) -> Floats:
    """A row for each parameter, spread evenly over the mass, and the same every time."""
    random = np.random.default_rng(0)
    cells = np.searchsorted(np.cumsum(mass), (random.permutation(N_DRAWS) + random.random(N_DRAWS)) / N_DRAWS)
    places = np.unravel_index(np.minimum(cells, mass.size - 1), mass.shape)
    return np.array([random.uniform(each[at], each[at + 1]) for each, at in zip(edges, places, strict=True)])


def _binned(x: Floats, successes: Floats, trials: Floats) -> Sequence[Any]:
    """Neighbouring levels joined, where there are so many that each would cost time and add nothing."""
    if len(x) <= MAX_LEVELS:
        return x, successes, trials
    # Half the bins go by rank and half by distance, so that they are narrow both in a crowd and in the tails.
    place = np.linspace(0, 1, len(x)) + np.maximum(x, -1)
    bins = np.unique(np.floor(place * MAX_LEVELS / 2), return_inverse=True)[1]
    n = np.bincount(bins, trials)
    return np.bincount(bins, x * trials) / n, np.bincount(bins, successes), n
