"""The difference scale of a group."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammainc, gammaln, softmax

from ..choices import Floats
from ..inference import Z_95, Spread
from ..measure import QUANTILES, Measure, spread_of_mean
from .model import DifferenceCounts
from .posterior import LAPSE_EDGES, ScalePosterior, lapses_above
from .scale import DifferenceScale, LevelValues

SPREADS = np.geomspace(0.02, 1, 12)[:, None]  # of the participants' sizes, as a share of their mean
USUAL_SPREAD = 0.4  # the scale of their half-Cauchy prior
MEAN_LAPSES = np.geomspace(0.002, 0.2, 21)
LAPSE_SHAPES = np.array([1, 8])[:, None, None]  # of a gamma distribution: people lapse very unequally, or alike


def mean_scale(people: Sequence[DifferenceScale]) -> DifferenceScale:
    """The participants' mean shape, times their mean size."""
    posteriors = [person.posterior for person in people if person.posterior]
    size, lapse = _population(posteriors)
    values, sizes = np.array([each.with_lapses[1:] for each in people]), [np.median(each.sizes) for each in posteriors]
    shape = values.sum(axis=0) / np.sum(sizes)
    deviations = (values - np.outer(sizes, shape)) / np.mean(sizes)
    errors = [np.std(each.values - np.outer(each.sizes, shape), axis=0) / np.mean(sizes) for each in posteriors]
    of_shape = spread_of_mean(deviations, errors).half_width * size.value
    of_size = np.sort(np.outer(np.subtract(size.interval, size.value), shape), axis=0)
    mean, (down, up) = shape * size.value, np.hypot(of_size, of_shape)
    normalised = [person.normalised for person in people if person.normalised]
    return DifferenceScale(
        None,
        sum(person.n_trials for person in people),
        "mean of participants",
        LevelValues.of(mean, mean - down, mean + up),
        _mean(normalised) if len(normalised) > 1 else None,
        lapse,
    )


def _population(people: Sequence[ScalePosterior]) -> tuple[Measure, Measure]:
    """The means of a population whose sizes and lapse rates follow gamma distributions.

    One person's trials say little about either, and a mean of such estimates would keep whatever their prior adds.
    """
    logs = np.log([person.sizes for person in people])
    medians, error = np.median(logs, axis=1), np.std(logs, axis=1).mean()
    reach = 8 * np.hypot(medians.std(), error) / np.sqrt(len(people)) + error
    means = np.log(np.exp(medians).mean()) + np.linspace(-reach, reach, 81)
    log_mass = sum(
        (_log_likelihood(person, means) for person in people), np.log(SPREADS / (1 + (SPREADS / USUAL_SPREAD) ** 2))
    )
    mass = softmax(log_mass.reshape(len(means), -1, len(MEAN_LAPSES)) + np.log(MEAN_LAPSES) - MEAN_LAPSES / 0.04)
    return _quantiles(means, mass.sum(axis=(1, 2))), _quantiles(np.log(MEAN_LAPSES), mass.sum(axis=(0, 1)))


def _log_likelihood(person: ScalePosterior, log_means: Floats) -> Floats:
    """By the population's mean size, its spread and its lapse rates. The person's prior is flat in log size."""
    shares, edges, _ = np.histogram2d(np.log(person.sizes), person.lapses, (40, LAPSE_EDGES))
    k, ratios = 1 / (SPREADS**2 + np.diff(edges)[0] ** 2 / 4), (edges[1:] + edges[:-1]) / 2 - log_means[:, None, None]
    by_size = np.exp(k * (np.log(k) + ratios - np.exp(ratios)) - gammaln(k))
    lapses = np.diff(gammainc(LAPSE_SHAPES, LAPSE_SHAPES * LAPSE_EDGES / MEAN_LAPSES[:, None]))
    by_lapse = np.concatenate(lapses) / -np.diff(lapses_above(LAPSE_EDGES))
    return np.log(by_size @ shares @ by_lapse.T + 1e-300)


def _quantiles(logs: Floats, mass: Floats) -> Measure:
    value, low, high = np.exp(np.interp(QUANTILES, mass.cumsum() - mass / 2, logs)).tolist()
    return Measure(value, (low, high))


def _mean(scales: Sequence[LevelValues]) -> LevelValues:
    values = [scale.values[1:] for scale in scales]
    mean, half_width = np.mean(values, axis=0), spread_of_mean(values, [scale.se[1:] for scale in scales]).half_width
    return LevelValues.of(mean, mean - half_width, mean + half_width)


def pooled_scale(everyone: DifferenceCounts, people: Sequence[DifferenceCounts]) -> DifferenceScale:
    """One scale for all answers, for many people with few trials each. Its intervals widen by a sandwich variance."""
    pooled, n = DifferenceScale.of(None, everyone), len(people)
    assert pooled.posterior
    scores = np.array([counts.score(pooled.scale.values[1:], pooled.lapse.value) for counts in people])
    moves = (scores - scores.mean(axis=0)) @ (pooled.posterior.values - pooled.posterior.values.mean(axis=0)).T

    def widened(found: LevelValues, draws: Floats) -> LevelValues:
        values, se = found.values[1:], found.se[1:] + 1e-12
        influence = moves @ (draws - values) / len(draws) * np.sqrt(n / (n - 1))
        factor = np.maximum(Spread(se, influence, n).half_width / (Z_95 * se), 1)
        return LevelValues.of(values, *(values + (found.interval[1:].T - values) * factor))

    scale = widened(pooled.scale, pooled.posterior.values)
    normalised = pooled.normalised and widened(pooled.normalised, pooled.posterior.shapes)
    return DifferenceScale(None, pooled.n_trials, "pooled", scale, normalised, pooled.lapse)
