"""Conditions that lie on a curve, such as an audiogram, share what they learn.

The thresholds are a Gaussian process over the conditions, averaged over several degrees of smoothness. Any condition
may also be off the curve altogether, as in a notch. Expectation propagation (Minka 2001) finds what the others say
about each condition, and that becomes its prior.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from .axis import LevelAxis
from .belief import STEP, THRESHOLD_PRIOR, THRESHOLDS, Array, ThresholdPosterior

OFF_CURVE = 0.08  # the prior probability that a condition has nothing to do with the others
OWN_FORM = 0.5  # and that its slope and lapses have not
# How the curve may bend: over what length, in the span of the conditions, and how far, in the range of the levels.
BENDS = ((1.0, 0.9), (0.6, 0.5), (0.4, 0.3), (0.22, 0.17))
SCATTER_PRIOR = {0.003: 0.85, 0.12: 0.15}  # of all thresholds about the curve, in the range of the levels
SWEEPS = 3


class CurvePrior:
    """`positions` says where each condition lies. Positions in equal ratios are taken on a logarithmic axis."""

    def __init__(self, positions: Sequence[float]) -> None:
        self._kernels = _kernels(positions)

    def share(self, posteriors: Sequence[ThresholdPosterior]) -> None:
        """Make each condition's prior what the responses to the others say about it."""
        likelihoods = np.array([posterior.likelihood for posterior in posteriors])
        form_prior = posteriors[0].grid.form_prior
        thresholds = _threshold_priors(form_prior @ likelihoods, self._kernels)
        forms = _form_priors(np.einsum("cft,ct->cf", likelihoods, thresholds), form_prior)
        for posterior, by_threshold, by_form in zip(posteriors, thresholds, forms, strict=True):
            posterior.set_priors(by_threshold, by_form)


def _form_priors(evidence: Array, prior: Array) -> Array:
    """For each condition, the probability of each form given the others' evidence for it."""
    votes = np.log((1 - OWN_FORM) * evidence / (evidence @ prior)[:, None] + OWN_FORM)
    common = prior * _normalised(votes.sum(axis=0) - votes, axis=1)
    return (1 - OWN_FORM) * common / common.sum(axis=1, keepdims=True) + OWN_FORM * prior


def _threshold_priors(likelihoods: Array, kernels: tuple[Array, Array]) -> Array:
    """For each condition, the probability of each threshold given the others' likelihoods."""
    offsets = THRESHOLDS - 0.5
    robust = (1 - OFF_CURVE) * likelihoods + OFF_CURVE * (likelihoods @ THRESHOLD_PRIOR)[:, None]
    mean, variance = _moments(likelihoods * THRESHOLD_PRIOR, offsets)
    precision, shift = 1 / variance, mean / variance
    for _ in range(SWEEPS):
        weights, means, variances = _cavities(precision, shift, *kernels)
        centre = (weights * means).sum(axis=0)
        spread = (weights * (variances + (means - centre) ** 2)).sum(axis=0)
        mean, variance = _moments(robust * _bell(offsets, centre, spread), offsets)
        # A condition that contradicts the curve would get a negative precision. It then has no say.
        wanted = np.maximum(1 / variance - 1 / spread, 0)
        wanted_shift = np.where(wanted > 0, mean / variance - centre / spread, 0)
        precision, shift = 0.3 * precision + 0.7 * wanted, 0.3 * shift + 0.7 * wanted_shift
    weights, means, variances = _cavities(precision, shift, *kernels)
    on_curve = np.einsum("kc,kct->ct", weights, _bell(offsets, means, variances))
    return (1 - OFF_CURVE) * on_curve + OFF_CURVE * THRESHOLD_PRIOR


def _cavities(precision: Array, shift: Array, inverses: Array, log_priors: Array) -> tuple[Array, Array, Array]:
    """By kernel and condition, leaving that condition out: the kernel's probability, and its prediction."""
    joint = inverses + np.diag(precision)
    covariance = np.linalg.inv(joint)
    mean, variance = covariance @ shift, np.diagonal(covariance, axis1=1, axis2=2)
    evidence = log_priors + (mean @ shift - np.linalg.slogdet(joint)[1]) / 2
    variances = 1 / (1 / variance - precision)
    means = variances * (mean / variance - shift)
    own = (mean**2 / variance - means**2 / variances + np.log(variance / variances)) / 2
    return _normalised(evidence[:, None] - own, axis=0), means, variances


def _kernels(positions: Sequence[float]) -> tuple[Array, Array]:
    """The inverse of each kernel, and the part of its log posterior that no response changes."""
    axis = LevelAxis(positions)
    x = np.array([axis.x(position) for position in positions]) - 0.5
    line, squares = 0.2**2 + 0.3**2 * np.outer(x, x), (x[:, None] - x) ** 2
    kernels = [
        line + height**2 * np.exp(-squares / (2 * length**2)) + scatter**2 * np.eye(len(x))
        for (length, height), scatter in product(BENDS, SCATTER_PRIOR)
    ]
    priors = np.tile(list(SCATTER_PRIOR.values()), len(BENDS))
    return np.linalg.inv(kernels), np.log(priors) - np.linalg.slogdet(kernels)[1] / 2


def _moments(weights: Array, values: Array) -> tuple[Array, Array]:
    weights = weights / weights.sum(axis=1, keepdims=True)
    mean = weights @ values
    return mean, weights @ values**2 - mean**2 + STEP**2 / 12


def _bell(values: Array, mean: Array, variance: Array) -> Array:
    return _normalised(-((values - mean[..., None]) ** 2) / (2 * variance[..., None]), axis=-1)


def _normalised(logs: Array, axis: int) -> Array:
    weights = np.exp(np.maximum(logs - logs.max(axis=axis, keepdims=True), -45))
    return weights / weights.sum(axis=axis, keepdims=True)
