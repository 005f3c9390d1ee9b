"""The Bayesian scale in just noticeable differences (JND): 1 JND is 75% choice in a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from .picks import Floats, Response, pack
from .posterior import Posterior, expected_correlation

JND_PER_NOISE = np.sqrt(2) * ndtri(0.75)
MOST_STIMULI = 2000
NOISE, NOISE_LOG_SD = 0.4, 0.9  # vaguer than while sampling, since intervals rest on it
# Where neighbours are hardly ever confused, any smaller noise would do, with lapses for the few errors. So the prior
# falls steeply below the noise at which N evenly spaced values are about 2 JND apart.
LEAST_NOISE_TIMES_N, LEAST_NOISE_LOG_SD = 1.7, 0.25
WIDENING = 1.12  # the learnt shape is taken as known, which left intervals too narrow in simulations
FIRST_SWEEPS = 12
SWEEPS_PER_NODE = 4
NEGLIGIBLE_LOG_WEIGHT = 4.0
MOST_NODES = 30  # on each side
FINE_NODES = 60
BETWEEN_PEOPLE = 0.1
WELL_BEGUN = 4  # showings of the average stimulus that a session has shown
ALIGNING_STEPS = 100
NEGLIGIBLE_SHARE = 0.15  # of the largest weight


@dataclass(frozen=True)
class JndScale:
    """Values have mean 0. `lower` and `upper` bound 95% intervals."""

    values: Floats
    se: Floats
    lower: Floats
    upper: Floats
    shown: NDArray[np.intp]  # how often each stimulus was; one that never was has only its prior
    reliability: Floats  # the share of each stimulus's prior variance that the responses removed
    expected_r: float  # the correlation with the true values that the model expects
    lapse_rate: float


def fit_jnd(n_stimuli: int, responses: Sequence[Response]) -> JndScale:
    """One observer's scale. The size of a JND is itself uncertain, so all results integrate over the noise."""
    if not 2 <= n_stimuli <= MOST_STIMULI:
        raise ValueError(f"The JND model scales from 2 to {MOST_STIMULI:,} stimuli together, not {n_stimuli:,}.")
    posterior = Posterior.prior(n_stimuli).including(pack(responses))
    for _ in range(FIRST_SWEEPS):
        posterior = posterior.swept()
    # About one posterior standard deviation of the log of the noise.
    step = min(np.sqrt(0.5 / n_stimuli + 0.15 * n_stimuli / max(len(responses), 1)), 0.5)
    start = _settled(posterior, posterior.noise)
    nodes = [*_walk(start, -step)[::-1], _Node.of(start), *_walk(start, step)]

    coarse = np.array([node.log_noise for node in nodes])
    fine = np.linspace(coarse[0], coarse[-1], FINE_NODES)
    blend = np.array([np.interp(fine, coarse, column) for column in np.eye(len(nodes))]).T
    slope = blend @ [node.slope for node in nodes]
    log_weight = (slope.cumsum() - slope / 2) * (fine[1] - fine[0])
    weight = np.exp(log_weight - log_weight.max())
    weight /= weight.sum()
    means, sds = blend @ [node.mean_jnd for node in nodes], blend @ [node.sd_jnd for node in nodes]
    values = weight @ means
    rows = posterior.picks
    return JndScale(
        values,
        np.sqrt(weight @ (sds**2 + (means - values) ** 2)),
        _quantile(0.025, weight, means, sds),
        _quantile(0.975, weight, means, sds),
        np.bincount(np.concatenate([rows[:, 0], rows[rows != rows[:, :1]]]), minlength=n_stimuli),
        weight @ blend @ [node.reliability for node in nodes],
        float(weight @ blend @ [node.expected_r for node in nodes]),
        float(weight @ blend @ [node.lapse_rate for node in nodes]),
    )


def combine(scales: Sequence[JndScale]) -> JndScale:
    """The mean of observers, with intervals for the mean of the population that they come from.

    For each stimulus an observer weighs 1 / (the variance between people + their own error variance), both as shares
    of the scale's variance. So finished sessions count about equally, and one that has barely begun not at all. The
    interval is Student's, from the spread between observers, and never narrower than their own errors allow.
    """
    known = np.array([(scale.shown > 0) * scale.reliability * _overall(scale) for scale in scales]) + 1e-9
    weight = 1 / (BETWEEN_PEOPLE + (1 - known) / known)
    weight[weight < NEGLIGIBLE_SHARE * weight.max(axis=0)] = 0
    weight /= weight.sum(axis=0)
    scales = _aligned(scales, weight)

    def mean(field: str) -> Floats:
        return (weight * np.array([getattr(scale, field) for scale in scales]).reshape(len(scales), -1)).sum(axis=0)

    values, df = mean("values"), np.maximum(1 / (weight**2).sum(axis=0) - 1, 1)
    within = np.linalg.norm(weight * [scale.se for scale in scales], axis=0)
    between = np.linalg.norm(weight * [scale.values - values for scale in scales], axis=0) * np.sqrt(1 + 1 / df)
    half = np.maximum(stdtrit(df, 0.975) * between, ndtri(0.975) * within)
    alone = weight.max(axis=0) == 1
    agreement = np.sqrt(max(1 - np.mean(between**2) / max(values.var(), 1e-12), 0))
    return JndScale(
        values,
        np.maximum(between, within),
        np.where(alone, mean("lower"), values - half),
        np.where(alone, mean("upper"), values + half),
        np.sum([scale.shown for scale in scales], axis=0),
        mean("reliability"),
        float(np.where(alone, mean("expected_r"), agreement).mean()),
        float(mean("lapse_rate").mean()),
    )


def _overall(scale: JndScale) -> float:
    """The mean reliability. A stimulus that a session still lacks when it is well begun was not in its study."""
    seen = scale.shown > 0
    is_well_begun = scale.shown.sum() > WELL_BEGUN * seen.sum()
    return float(scale.reliability.mean(where=seen if is_well_begun else True))


def _aligned(scales: Sequence[JndScale], weight: Floats) -> Sequence[JndScale]:
    """Each scale has mean 0 over its own stimuli. Where those differ, shift the scales to agree on the shared ones."""
    seen, counts = np.array([scale.shown > 0 for scale in scales]), weight.any(axis=1)
    if (seen[counts] == seen[counts][0]).all():
        return scales
    values, offsets = np.array([scale.values for scale in scales]), np.zeros((len(scales), 1))
    for _ in range(ALIGNING_STEPS):
        group = (weight * (values + offsets)).sum(axis=0)
        gaps = (group - group.mean() - values) * seen
        offsets = gaps.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return [
        replace(scale, values=scale.values + offset, lower=scale.lower + offset, upper=scale.upper + offset)
        for scale, offset in zip(scales, offsets, strict=True)
    ]


@dataclass(frozen=True)
class _Node:
    """The posterior for one size of the noise."""

    log_noise: float
    slope: float
    mean_jnd: Floats
    sd_jnd: Floats
    reliability: Floats
    expected_r: float
    lapse_rate: float

    @classmethod
    def of(cls, posterior: Posterior) -> "_Node":
        mean, covariance, jnd = posterior.mean, posterior.covariance, posterior.noise * JND_PER_NOISE
        centred_variance = covariance.diagonal() - 2 * covariance.mean(axis=0) + covariance.mean()
        return cls(
            np.log(posterior.noise),
            _slope(posterior),
            (mean - mean.mean()) / jnd,
            WIDENING * np.sqrt(centred_variance) / jnd,
            np.maximum(1 - centred_variance / (1 - 1 / len(mean)), 0),
            expected_correlation(mean, covariance.diagonal(), covariance.dot),
            posterior.lapse_rate,
        )


def _slope(posterior: Posterior) -> float:
    """Of the log posterior of the log of the noise."""
    too_small = max(np.log(LEAST_NOISE_TIMES_N / len(posterior.mean) / posterior.noise), 0)
    return posterior.noise_slope - np.log(posterior.noise / NOISE) / NOISE_LOG_SD**2 + too_small / LEAST_NOISE_LOG_SD**2


def _settled(posterior: Posterior, noise: float) -> Posterior:
    posterior = replace(posterior, noise=noise)
    for _ in range(SWEEPS_PER_NODE):
        posterior = posterior.swept(learn_noise=False)
    return posterior


def _walk(posterior: Posterior, step: float) -> list[_Node]:
    """Nodes in one direction, until their weight, which is the integral of their slopes, has died away."""
    nodes, below_peak = [], 0.0
    while below_peak < NEGLIGIBLE_LOG_WEIGHT and len(nodes) < MOST_NODES:
        before, posterior = posterior, _settled(posterior, posterior.noise * np.exp(step))
        below_peak = max(below_peak - step * (_slope(before) + _slope(posterior)) / 2, 0)
        nodes.append(_Node.of(posterior))
    return nodes


def _quantile(probability: float, weight: Floats, means: Floats, sds: Floats) -> Floats:
    """Of a mixture of Gaussians for each stimulus, by bisection."""
    each = means + ndtri(probability) * sds
    low, high = each.min(axis=0), each.max(axis=0)
    for _ in range(20):
        middle = (low + high) / 2
        too_low = weight @ ndtr((middle - means) / sds) < probability
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    return (low + high) / 2
