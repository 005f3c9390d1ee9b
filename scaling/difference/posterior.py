"""The posterior of a difference scale whose observer now and then presses at random.

The second interval is judged larger with probability λ/2 + (1 − λ) Φ(second − first). A lapse on an obvious comparison
would otherwise pass for noise, and shrink the whole scale.

For each lapse rate and each size of the prior on a grid, expectation propagation (Minka 2001) gives a Gaussian and its
evidence. Their mixture is the posterior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr, softmax

from ..choices import Floats
from .model import DifferenceCounts

N_DRAWS, N_REPLICATES = 4000, 500
SIZES = np.geomspace(0.7, 70, 11)  # of the whole scale, in units of the noise
USUAL_MAX_SIZE = 22.0  # the prior is flat in the logarithm of the size, and fades above this
OWN_STEP, SHARED_STEP = 1.5, 0.08  # variances of the steps between levels, in units of their mean
LAPSE_EDGES = np.array([0, 0.005, 0.018, 0.04, 0.08, 0.15, 0.3])
MAX_SWEEPS, DAMPING, TOLERANCE = 40, 0.7, 0.02
NEGLIGIBLE = 10.0  # in the logarithm of a cell's probability


@dataclass(frozen=True)
class ScalePosterior:
    """Equally likely scales, a row for each, of all levels but the first; and the lapse rate that goes with each."""

    counts: DifferenceCounts
    values: Floats
    lapses: Floats

    @classmethod
    def of(cls, counts: DifferenceCounts, edges: Floats = LAPSE_EDGES) -> "ScalePosterior":
        """`edges` are those of the cells along the lapse rate."""
        sizes, rows = (each.ravel() for each in np.meshgrid([*SIZES, *-SIZES], range(len(edges) - 1)))
        log_prior = np.log(-np.diff(lapses_above(edges)))[rows] - 2 * np.log(abs(sizes) / USUAL_MAX_SIZE).clip(0) ** 2
        means, covariances, mass = _propagate(counts, sizes, (edges[rows] + edges[rows + 1]) / 2, log_prior)
        peak = int((by_lapse := np.bincount(rows, mass)).argmax())
        if by_lapse[peak] > 0.85 and np.diff(edges)[peak] > 0.002:  # many trials fix the rate more finely than that
            return cls.of(counts, np.linspace(edges[max(peak - 1, 0)], edges[min(peak + 2, len(edges) - 1)], 9))
        random = np.random.default_rng(0)
        cells = np.searchsorted(mass.cumsum(), (random.permutation(N_DRAWS // 2) + 0.5) / (N_DRAWS // 2))
        deviations = random.normal(size=(len(cells), counts.n_levels - 1))
        for cell in np.unique(cells):
            deviations[cells == cell] @= np.linalg.cholesky(covariances[cell]).T
        values = np.concatenate([means[cells] + deviations, means[cells] - deviations])  # so that the middle is exact
        return cls(counts, values, np.tile(random.uniform(edges[rows[cells]], edges[rows[cells] + 1]), 2))

    @property
    def shapes(self) -> Floats:
        """The scales with their last level at 1."""
        return self.values / self.values[:, -1:]

    @cached_property
    def sizes(self) -> Floats:
        """From the lowest value of each scale to its highest."""
        return self.values.max(axis=1).clip(0) - self.values.min(axis=1).clip(max=0)

    @cached_property
    def goodness(self) -> tuple[float, float]:
        """Pearson's X², and the share of replicated experiments in which it is larger."""
        n, lapses = self.counts.trials[:, None], self.lapses[:N_REPLICATES]
        p = lapses / 2 + (1 - lapses) * ndtr(self.counts.x @ self.values[:N_REPLICATES].T)
        observed, replicated = (
            ((second - n * p) ** 2 / (n * p * (1 - p))).sum(axis=0)
            for second in (self.counts.second[:, None], np.random.default_rng(0).binomial(n.astype(np.int64), p))
        )
        return float(np.median(observed)), float((1 + (replicated >= observed).sum()) / (1 + N_REPLICATES))


def lapses_above(rate: Floats) -> Floats:
    """The prior probability of a higher lapse rate. Most people lapse on a few percent of trials, a few on many."""
    return 0.9 * (1 - rate) ** 32 + 0.1 * (1 - rate) ** 8


def _shape_prior(n_steps: int) -> tuple[Floats, Floats]:
    """The mean and the precision of a scale of size 1. Its steps may be very uneven, and some may be negative."""
    summed = np.tri(n_steps) / n_steps
    steps = OWN_STEP * (np.eye(n_steps) - 1 / n_steps) + SHARED_STEP
    return summed.sum(axis=1), np.linalg.inv(summed @ steps @ summed.T)


def _propagate(
    counts: DifferenceCounts, sizes: Floats, lapses: Floats, log_prior: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each cell: the mean, the covariance and the probability. A site stands for all equal answers to a trial."""
    n, times = counts.n_levels - 1, np.concatenate([counts.second, counts.trials - counts.second])
    given = np.flatnonzero(times)
    x, outer = sparse.csr_array(sparse.vstack([counts.x, -counts.x]))[given], counts.outer[given % len(counts.trials)]
    times, (ramp, unit_precision) = times[given, None], _shape_prior(n)
    precisions, shifts = np.zeros((2, len(given), len(sizes)))
    means, covariances = np.zeros((len(sizes), n)), np.zeros((len(sizes), n, n))
    log_mass, live = np.full(len(sizes), -np.inf), np.arange(len(sizes))
    for sweep in range(MAX_SWEEPS):
        size, precision, shift = sizes[live, None], precisions[:, live], shifts[:, live]
        joint = unit_precision / size[..., None] ** 2 + (outer.T @ (times * precision)).T.reshape(-1, n, n)
        pull = unit_precision @ ramp / size + (x.T @ (times * shift)).T
        covariances[live] = covariance = np.linalg.inv(joint)
        mean = np.vecdot(covariance, pull[:, None])
        moved, means[live] = np.abs(mean - means[live]).max(axis=1) / np.sqrt(covariance[:, -1, -1]), mean
        z, variance = x @ mean.T, outer @ covariance.reshape(len(live), -1).T
        log_sites, wanted, wanted_shift = _matched(z, variance, precision, shift, lapses[live])
        log_gaussian = (np.vecdot(mean, pull) - np.linalg.slogdet(joint)[1]) / 2 - n * np.log(abs(size[:, 0]))
        log_mass[live] = log_prior[live] + log_gaussian + times[:, 0] @ log_sites
        precisions[:, live] += DAMPING * (wanted - precision)
        shifts[:, live] += DAMPING * (wanted_shift - shift)
        is_lost = log_mass[live] < log_mass.max() - NEGLIGIBLE - 100 * moved
        if sweep > 2 and not len(live := live[(moved > TOLERANCE) & ~is_lost]):
            break
    return means, covariances, softmax(log_mass)


def _matched(z: Floats, variance: Floats, precision: Floats, shift: Floats, lapses: Floats) -> tuple[Floats, ...]:
    """Each site's part of the evidence, and the precision and shift that match the moments with its true likelihood.

    A lapse would get a negative precision, which can leave no Gaussian. It gets none.
    """
    without = 1 / (1 / variance - precision)
    centre, spread = without * (z / variance - shift), np.sqrt(1 + without)
    probability = lapses / 2 + (1 - lapses) * ndtr(centre / spread)
    slope = (1 - lapses) * np.exp(-((centre / spread) ** 2) / 2) / (np.sqrt(2 * np.pi) * probability * spread)
    bend = np.maximum(slope * (slope + centre / spread**2), 0)
    wanted = bend / (1 - bend * without)
    log_sites = np.log(probability * np.sqrt(without / variance)) + (centre**2 / without - z**2 / variance) / 2
    return log_sites, wanted, slope + wanted * (centre + without * slope)
