"""The prior of the values, and their Gaussian posterior given factors for the picks.

The values have variance 1 across the stimuli. Each has a part of its own, and shares the rest with others, by their
columns or as earlier participants did. How the variance divides among these is learnt from the responses.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri  # pyright: ignore[reportAttributeAccessIssue]

from .columns import Term
from .picks import Bools, Floats
from .shape import Shape

OWN_WEIGHT = 0.6  # the pseudo-count of the own parts' share
HELD_SHARE, MIN_HELD = 0.6, 0.05
MAX_LOG_STEP = 1.0


@dataclass(frozen=True)
class Prior:
    terms: Sequence[Term]
    weights: Floats  # the pseudo-counts of the shares
    shares: Floats  # of the variance: the own parts', and then each term's
    shape: Shape
    centre: Floats  # the mean of the last term, if that stands for earlier participants
    has_open_gaps: bool = False  # in the scale of those

    @classmethod
    def of(
        cls, n_stimuli: int, terms: Sequence[Term] = (), own_weight: float = OWN_WEIGHT, centre: Floats | None = None
    ) -> "Prior":
        weights = np.array([own_weight, *(term.weight for term in terms)])
        centre = np.zeros(n_stimuli) if centre is None else centre
        return cls(terms, weights, weights / weights.sum(), Shape.initial(n_stimuli), centre)

    @property
    def own_share(self) -> float:
        return float(self.shares[0])

    @property
    def is_mostly_own(self) -> bool:
        """Whether what the stimuli share says too little to rule out a gap anywhere."""
        return self.own_share > 0.5 or self.has_open_gaps

    @cached_property
    def own_variance(self) -> Floats:
        return self.own_share / self.shape.precision

    @cached_property
    def shared_mean(self) -> Floats:
        return np.sqrt(self.shares[-1]) * self.centre

    @cached_property
    def mean(self) -> Floats:
        return self.shared_mean + np.sqrt(self.own_share) * self.shape.shift / self.shape.precision

    @cached_property
    def features(self) -> Floats:
        """Of all terms side by side, each scaled to its share."""
        return np.hstack([term.features * share**0.5 for term, share in zip(self.terms, self.shares[1:], strict=True)])

    @property
    def effective_weights(self) -> Floats:
        """Columns often mean nothing. So the less the terms explain, the less their pseudo-counts hold them up."""
        held = np.clip(((1 - self.own_share) / HELD_SHARE) ** 2, MIN_HELD, 1)
        return np.append(self.weights[0], self.weights[1:] * held)

    @property
    def kinds(self) -> Bools:
        """Rows of stimuli that a column sets apart from the rest."""
        kinds = [term.kinds for term in self.terms if term.kinds is not None]
        return np.vstack([np.zeros((0, len(self.centre)), bool), *kinds])

    @cached_property
    def member(self) -> Floats:
        """For each term, 1 at its own features."""
        return np.repeat(np.eye(len(self.terms)), [term.features.shape[1] for term in self.terms], axis=1)

    def plain(self) -> "Prior":
        """With normal own parts. A shape that is learnt from some picks would flatter them in a test."""
        return replace(self, shape=Shape.initial(len(self.centre)))

    def given(self, precision: Floats, shift: Floats) -> "Values":
        """The posterior after the factor exp(shiftᵀs - sᵀ precision s / 2)."""
        if self.terms:
            own, log_determinant = inverse(self.features @ self.features.T + np.diag(self.own_variance))
            own_shift, total = own @ self.mean, own + precision
        else:
            own, log_determinant = None, np.log(self.own_variance).sum()
            own_shift, total = self.mean / self.own_variance, precision.copy()
            total.flat[:: len(total) + 1] += 1 / self.own_variance
        covariance, log_precision = inverse(total)
        mean = covariance @ (own_shift + shift)
        log_integral = (mean @ (own_shift + shift) - self.mean @ own_shift - log_determinant - log_precision) / 2
        if own is not None:
            curvature = own - own @ covariance @ own
            own_curvature = curvature.diagonal()
        else:
            curvature, own_curvature = None, (1 - covariance.diagonal() / self.own_variance) / self.own_variance
        slope = shift - precision @ mean
        return Values(self, precision, shift, mean, covariance, slope, own_curvature, curvature, float(log_integral))


@dataclass(frozen=True)
class Values:
    """The Gaussian posterior, with the derivatives of the log marginal likelihood with respect to the prior's mean."""

    prior: Prior
    precision: Floats  # of the responses' factor,
    shift: Floats  # and its shift
    mean: Floats
    covariance: Floats
    slope: Floats  # α
    own_curvature: Floats  # the diagonal of B
    curvature: Floats | None  # B itself, if there are terms
    log_integral: float

    @property
    def error_log_sd(self) -> float:
        """How uncertain the log of the size of the errors is, because the shares are."""
        if self.curvature is None:
            return 0.0
        prior = self.prior
        covariance = prior.features @ prior.features.T + np.diag(prior.own_variance)
        kept = np.eye(len(self.mean)) - covariance @ self.curvature
        kept -= kept.mean(axis=0)
        parts = np.append(
            prior.own_variance @ (kept**2).sum(axis=0), prior.member @ ((kept @ prior.features) ** 2).sum(0)
        )
        parts = parts / np.trace(self.covariance - self.covariance.mean(axis=0))
        parts -= parts.sum() * prior.shares
        return float(np.sqrt(parts @ np.linalg.solve(self.share_scores[1], parts)) / 2)

    def learnt_prior(self) -> Prior:
        """After one step for the shape, and one of Fisher scoring for the logarithms of the shares."""
        prior, shares = self.prior, self.prior.shares
        if prior.terms:
            slope, information = self.share_scores
            step = np.linalg.solve(information + np.diag(abs(slope) / 2), slope)
            shares = shares * np.exp(np.clip(step - shares @ step, -MAX_LOG_STEP, MAX_LOG_STEP))
        return replace(prior, shares=shares / shares.sum(), shape=prior.shape.refined(*self._own_parts(), shares[0]))

    @cached_property
    def share_scores(self) -> tuple[Floats, Floats]:
        """The slope of the log posterior of the logarithms of the shares, and their information matrix."""
        prior, alpha, b = self.prior, self.slope, self.curvature
        assert b is not None
        features, member, own = prior.features, prior.member, prior.own_variance
        pushed = b @ features
        within = features.T @ pushed
        by_variance = np.append(own @ (alpha**2 - b.diagonal()), member @ ((alpha @ features) ** 2 - within.diagonal()))
        across = (member @ (own @ pushed**2))[None]
        information = np.block([[own @ b**2 @ own, across], [across.T, member @ within**2 @ member.T]]) / 2
        means = np.zeros((len(prior.shares), len(alpha)))  # each grows with the root of its share
        means[0], means[-1] = prior.mean - prior.shared_mean, prior.shared_mean
        slope = (by_variance + means @ alpha) / 2
        information += means @ b @ means.T / 4
        # The shares sum to 1. How large the values are beside the noise is the observer's to learn.
        centring = np.eye(len(slope)) - prior.shares
        weights = prior.effective_weights
        firmness = np.maximum(weights, weights.sum() * prior.shares)
        slope = (slope + weights) @ centring
        return slope, centring.T @ information @ centring + np.diag(firmness)

    def size_step(self, slope: float, curvature: float) -> float:
        """Newton's step for the log of the prior's size, with the factors held still. The arguments are its prior's."""
        prior, b = self.prior, self.curvature
        learnt = prior.own_variance @ self.own_curvature  # tr(BK), the number of values that the factors determine
        if b is not None:
            learnt += (b @ prior.features * prior.features).sum()
        slope += float(self.slope @ self.mean - learnt)
        return float(slope / (curvature + 2 * learnt + prior.mean**2 @ self.own_curvature + 10))

    def _own_parts(self) -> tuple[Floats, Floats]:
        """Their posterior means and variances, in units of their prior's standard deviation."""
        _, precision, shift = self.prior.shape
        root = np.sqrt(self.prior.own_share)
        return (shift + root * self.slope) / precision, (1 - root**2 * self.own_curvature / precision) / precision


def inverse(matrix: Floats) -> tuple[Floats, float]:
    """The inverse of a positive definite matrix, which is overwritten, and the logarithm of its determinant."""
    factor, failed = dpotrf(matrix.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    triangle, _ = dpotri(factor, overwrite_c=True)
    inverted = triangle + triangle.T
    inverted.flat[:: len(inverted) + 1] /= 2
    return inverted, log_determinant
