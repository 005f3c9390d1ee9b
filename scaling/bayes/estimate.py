"""A scale in just noticeable differences (JND), with all that is uncertain about it. 1 JND is 75% choice in a pair.

The Gaussian posterior takes the noise and the distribution of the values as known. Early picks give the order of the
stimuli and hardly their spacing, so it alone would claim too much. Intervals and precision therefore come from draws
of the true scale that also vary how far each stretch of it is spread, and that allow for gaps.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .factors import Scores
from .gaps import JND_PER_NOISE, OPEN_ODDS, PRIOR_ODDS, Gaps
from .grades import FORCED
from .picks import Floats, Picks
from .scope import Scope

CERTAINTY = 0.9  # with which a precision holds
JOINT_CERTAINTY = 0.96  # of each of two figures that must hold together
DRAWS = 400
INTERVAL_DRAWS, MANY_STIMULI = 4000, 500  # so many get a quarter of the draws, which moves a bound by about 4%
KNOTS = np.linspace(0, 1, 7)  # along the scale
SIZE_LOG_SD = 0.7  # the prior of the log of the spread: for the whole scale,
STRETCH_LOG_SD, STRETCH_LENGTH = 0.5, 0.35  # and for its stretches, which are alike within such a share of it
GAP_SIZE, GAP_LOG_SD = 0.45, 0.7  # the prior of the error that a gap adds, as a share of the scale's sd
# The learnt distribution of the values is taken as known, and it holds back a bend that the picks show. These
# make up for that; benchmarks/constants.py shows what they do.
WIDENING, BEND = 0.18, 1.5
GRADED_WIDENING = 0.5  # times that, since ties and grades show more of the spacing
HELD_BACK = 1.6  # times the share of the spread that the Gaussian posterior lacks: how much of a bend is not yet in it
OWN_BEND = 0.7  # more for a precision, which must hold for the most bent scale too
USUAL_GAP_ODDS = 0.02  # for intervals. A precision must hold for every scale, and takes the higher `PRIOR_ODDS`
ESTABLISHED_GAP = 3.0  # times as wide
LAPSE_SD = 0.04  # of the prior
UNCHECKED_SHARE = 0.04  # of the stimuli, whose fall to the bottom of the scale a precision need not survive
GUESSING_ODDS = 3.0  # before any response; so high that little is claimed until the picks tell against guessing
FLAT_ODDS = 0.02  # the same for intervals, which would otherwise all reach 0 in any short session


class Precision(NamedTuple):
    """Each holds with 90% probability."""

    r: float  # the correlation with the true values is at least this
    error_jnd: float  # and the root mean square error at most this


class LogSpread(NamedTuple):
    """The posterior of the log of the scale's spread at each of `KNOTS`."""

    mean: Floats
    covariance: Floats  # if the lapse rate were known
    by_lapses: Floats  # what one standard deviation more of that rate adds

    @property
    def total_covariance(self) -> Floats:
        return self.covariance + np.outer(self.by_lapses, self.by_lapses)

    def draws(self, count: int, bend: float) -> Floats:
        """A lapse rate can be far higher than its estimate, and hardly lower. So its draws are skewed."""
        random, root = np.random.default_rng(2), np.linalg.cholesky(self.covariance + 1e-10 * np.eye(len(KNOTS)))
        normal, lapses = random.standard_normal((count, len(KNOTS))), random.exponential(size=(count, 1)) - np.log(2)
        return bend * self.mean + normal @ root.T + lapses * self.by_lapses


@dataclass(frozen=True)
class BayesEstimate:
    mean: Floats  # in units of the noise, as is the covariance
    covariance: Floats
    error_log_sd: float  # how far the size of that covariance is itself uncertain
    picks: Picks
    scores: Scores
    gaps: Gaps
    own_share: float
    lapse_rate: float
    evidence: float  # the log of how much likelier the picks are with a scale than with none

    @property
    def guessing(self) -> float:
        """The probability that the picks have nothing to do with the stimuli."""
        return float(expit(np.log(GUESSING_ODDS) - self.evidence))

    @cached_property
    def jnd(self) -> Floats:
        """The scale, with mean 0."""
        return _centred(self.mean) / JND_PER_NOISE

    @cached_property
    def precision(self) -> Precision:
        """The figure that psyrig shows, and stops on. The correlation is scaled down by the chance of guessing."""
        r, error_jnd = _precision(self.jnd, self._with_gaps(self._with_lapses, PRIOR_ODDS))
        if self.gaps.is_order_only:  # then the correlation can only be about the order
            r = self.precision_if_spacing_known.r
        fallen = self.precision_if_one_falls
        return Precision(min(r, fallen.r) * (1 - self.guessing), max(error_jnd, fallen.error_jnd))

    @cached_property
    def precision_if_one_falls(self) -> Precision:
        """The median, if one of the highest stimuli that were never chosen truly lies at the bottom of the scale."""
        return Precision(1.0, 0.0) if self._fallen is None else _precision(self.jnd, self._fallen, 0.5)

    @cached_property
    def precision_without_gaps(self) -> Precision:
        r, error_jnd = _precision(self.jnd, self._draws[1])
        return Precision(r * (1 - self.guessing), error_jnd)

    @cached_property
    def precision_if_spacing_known(self) -> Precision:
        return _precision(self.jnd, self._draws[0])

    @cached_property
    def precision_between_gaps(self) -> Precision:
        """Of the parts between the gaps that cannot be measured, each about its own mean, if the spacing were known."""
        part = np.append(0, self.gaps.is_unmeasurable.cumsum())[self.gaps.order.argsort()]
        members = 1.0 * (part == np.arange(part.max() + 1)[:, None])
        scales = np.vstack([self.jnd, self._draws[0]])
        scales -= (scales @ members.T / members.sum(axis=1))[:, part]
        return _precision(scales[0], scales[1:])

    @cached_property
    def scope(self) -> Scope:
        trust = self.gaps.trust
        scope = Scope(len(trust.never_chosen), is_predicted=not trust.is_sought[:-1].all())
        if not self.gaps.is_unmeasurable.any():
            return scope
        figures = self._despite_gaps(self._with_lapses, JOINT_CERTAINTY)
        if self._fallen is not None:
            figures = np.minimum(figures, self._despite_gaps(self._fallen, 0.5))
        rank_r, part_r = (figures * (1 - self.guessing)).tolist()
        return scope._replace(rank_r=rank_r, part_size=len(self.gaps.largest_part), part_r=part_r)

    def _despite_gaps(self, draws: Floats, certainty: float) -> Floats:
        """The correlation of the ranks, and that within the largest part."""
        scales = np.vstack([self.jnd, draws])
        ranks, within = scales.argsort().argsort().astype(float), scales[:, self.gaps.largest_part]
        return np.array([_precision(each[0], each[1:], certainty).r for each in map(_centred, (ranks, within))])

    def scales(self, count: int) -> Floats:
        """An even number of scales that could be the true one. They have gaps only as far as the picks show any."""
        return self._with_gaps(self._stretched(self._errors(count), BEND), USUAL_GAP_ODDS)

    def interval(self, reference: int | None = None) -> tuple[Floats, Floats]:
        """Give each value a 95% interval, from draws of the true scale.

        Parameters:
            reference: the stimulus that is put at 0. Without one, the mean is.

        Returns the lower and the upper bounds, in JND.
        """
        values = self.jnd
        scales = self.scales(INTERVAL_DRAWS if len(values) < MANY_STIMULI else INTERVAL_DRAWS // 4)
        scales[round(len(scales) * expit(self.evidence - np.log(FLAT_ODDS))) :] = 0  # as if the picks were guesses
        if reference is not None:
            values, scales = values - values[reference], scales - scales[:, reference, None]
        low, high = np.quantile(scales.T.astype(np.float32, order="C"), [0.025, 0.975], axis=1)
        return np.minimum(low, values), np.maximum(high, values)

    @cached_property
    def stretch(self) -> LogSpread:
        """How far each part of the scale is spread, by Laplace's method.

        To stretch the scale at some place is to lower the noise there, so the picks' slopes for the noise measure it.
        """
        at, count, slope = self.places[self.picks.stimuli], self.picks.counts, self.scores.shrinking_slope
        near = _hats((at[:, 0] + np.where(self.picks.losers, at[:, 1:], 0).max(axis=1)) / 2)
        information = near.T * (count * slope**2) @ near
        prior = SIZE_LOG_SD**2 + STRETCH_LOG_SD**2 * np.exp(-0.5 * ((KNOTS[:, None] - KNOTS) / STRETCH_LENGTH) ** 2)
        covariance = np.linalg.solve(np.eye(len(KNOTS)) + prior @ information, prior)
        mean = -covariance @ ((count * slope) @ _centred(near.T).T)  # the slope for the whole scale is already met
        # With many picks for each stimulus, the Gaussian posterior has this uncertainty in it too.
        missing = 1 / (1 + information.sum() / (2 * len(self.mean)))
        # More lapses and a wider scale explain the same upsets.
        by_lapses = (self.scores.lapse - self.lapse_rate) / (self.lapse_rate * (1 - self.lapse_rate))
        shared = (count * slope * by_lapses) @ near
        moved = covariance @ shared
        lapse_information = LAPSE_SD**-2 + max(count @ by_lapses**2 - shared @ moved, 0)
        # Grades measure the values beside the thresholds. Only their scatter measures the thresholds beside the noise.
        by_noise, by_spread = (1 / (count @ each**2 + SIZE_LOG_SD**-2) for each in (self.scores.noise_slope, slope))
        covariance = covariance * missing + max(by_noise - by_spread, 0)
        return LogSpread(mean * min(HELD_BACK * missing, 1), covariance, moved / np.sqrt(lapse_information))

    def stretch_worth(self, for_r: bool) -> Floats:
        """How much of the error a question about the spread at each of `KNOTS` would remove."""
        order, covariance = self.mean.argsort(), self.stretch.total_covariance
        scale = self.jnd[order]
        effects = _centred((np.diff(scale, prepend=scale[0]) * _hats(self.places[order]).T).cumsum(axis=1))
        if for_r:  # which the size of the scale does not affect
            effects -= np.outer(effects @ scale, scale) / max(scale @ scale, 1e-300)
        return ((covariance @ effects) ** 2).sum(axis=1) / (1 + covariance.diagonal())

    @cached_property
    def places(self) -> Floats:
        """Of the stimuli along the scale, from 0 to 1."""
        return (self.mean - self.mean.min()) / max(np.ptp(self.mean), 1e-300)

    @cached_property
    def _draws(self) -> tuple[Floats, Floats]:
        """Scales that could be the true one: if the spacing were known, and if only the gaps were."""
        errors = self._errors(DRAWS)
        return self.jnd + errors, self._stretched(errors, BEND + OWN_BEND * self.own_share)

    @cached_property
    def _with_lapses(self) -> Floats:
        """The latter, in some of which a stimulus lies far lower, because it owes its place to a lapse."""
        return _centred(self._draws[1] - self.gaps.falls.drops(self.jnd, DRAWS))

    @cached_property
    def _fallen(self) -> Floats | None:
        """The former of `_draws`, with a stimulus at the bottom that only its columns or other people put high.

        A trend gives no warning of one that breaks it, and only a win rules out a fall. The sampler therefore seeks
        wins from the top down, until a fall of any but a few would leave the goal standing.
        """
        if len(self.gaps.trust.never_chosen) <= (spared := int(UNCHECKED_SHARE * len(self.mean))):
            return None
        scales = self._draws[0].copy()
        scales[:, self.gaps.trust.never_chosen[-1 - spared]] = scales.min(axis=1)
        return _centred(scales)

    def _errors(self, count: int) -> Floats:
        """From the Gaussian posterior. They are the same on every call, however the stimuli are numbered."""
        random, order = np.random.default_rng(1), self.mean.argsort()
        root = np.linalg.cholesky(self.covariance[order[:, None], order])[order.argsort()]
        errors = random.standard_normal((count // 2, len(order))) @ root.T
        widening = WIDENING * self.own_share * (1 if (self.picks.grades == FORCED).all() else GRADED_WIDENING)
        errors *= random.lognormal(0, self.error_log_sd, (count // 2, 1)) * (1 + widening)
        return _centred(np.stack([errors, -errors], axis=1).reshape(count, -1)) / JND_PER_NOISE

    def _stretched(self, errors: Floats, bend: float) -> Floats:
        if not len(self.picks.counts):
            return self.jnd + errors
        order = self.mean.argsort()
        spread = np.exp(self.stretch.draws(len(errors), bend) @ _hats(self.places[order]).T)
        steps = np.diff(self.jnd[order]) * (spread[:, 1:] + spread[:, :-1]) / 2
        # An error that comes from the noise keeps its size in JND. One that comes from too few comparisons stretches.
        by_values = 1 - np.average(self.scores.noise_share, weights=self.picks.counts)
        scales = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0))) + errors[:, order] * spread**by_values
        return _centred(scales[:, order.argsort()])

    def _with_gaps(self, scales: Floats, prior_odds: float) -> Floats:
        """Some get a gap: as many as the likeliest gap is probable, and each at a place in proportion to its odds."""
        odds = np.where(self.gaps.odds > OPEN_ODDS, self.gaps.odds * prior_odds / PRIOR_ODDS, 0)
        odds = np.maximum(odds, self.gaps.is_unmeasurable)
        count = round(len(scales) * odds.max() / (1 + odds.max()))
        if count == 0:
            return scales
        places = np.searchsorted(odds.cumsum() / odds.sum(), (np.arange(count) + 0.5) / count)
        steps, size = _centred(1.0 * (self.gaps.order.argsort() > places[:, None])), np.linalg.norm(self.jnd) + 1e-300
        squares = (steps**2).sum(axis=1)
        across = np.sqrt(np.maximum(squares - (steps @ self.jnd / size) ** 2, 0.05 * squares))  # what r feels of a step
        typical = GAP_SIZE * np.where(self.gaps.is_unmeasurable[places], ESTABLISHED_GAP, 1) * size / across
        widths = typical * np.random.default_rng(3).lognormal(0, GAP_LOG_SD, count)
        return np.vstack([scales[:count] + widths[:, None] * steps, scales[count:]])


def _precision(estimate: Floats, scales: Floats, certainty: float = CERTAINTY) -> Precision:
    """All have mean 0."""
    r = scales @ estimate / np.maximum(np.linalg.norm(scales, axis=1) * np.linalg.norm(estimate), 1e-300)
    error_jnd = np.sqrt(np.mean((scales - estimate) ** 2, axis=1))
    return Precision(float(np.clip(np.quantile(r, 1 - certainty), 0, 1)), float(np.quantile(error_jnd, certainty)))


def _centred(values: Floats) -> Floats:
    return values - values.mean(axis=-1, keepdims=True)


def _hats(places: Floats) -> Floats:
    """How much each of the knots counts at each place."""
    return np.maximum(1 - abs(places[:, None] - KNOTS) * (len(KNOTS) - 1), 0)
