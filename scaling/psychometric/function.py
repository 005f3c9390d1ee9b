"""A psychometric function in physical units, and its fit to one person's counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, xlogy

from ..choices import Floats
from ..measure import Measure, measure_fields
from .posterior import N_DRAWS, Floor, FunctionDraws, sample_posterior
from .shapes import WEIBULL, Sigmoid, weibull_width_db

MIN_LEVELS = 3
MIN_TRIALS = 10
MIN_TRIALS_A_LEVEL = 8  # on average, for a test of the fit
N_REPLICATES = 1000
USUAL_BETA = 3.5
REJECTED_BELOW = 0.02
MIN_GAIN = 6.0  # in deviance, which a guesser reaches in about 2% of runs


@dataclass(frozen=True)
class TrackDesign:
    """What psyrig's own tracks knew before their first trial."""

    ends: tuple[float, float]  # the hardest level and the easiest
    width: float  # as expected; on a log axis in log10 units
    is_bayesian: bool
    curve: str  # the column along which conditions shared what they learnt


@dataclass(frozen=True)
class FunctionForm:
    """What is fitted. The function always rises along `x`, which is the level or its logarithm, or minus that."""

    shape: Sigmoid
    floor: Floor
    target: float | None  # None is halfway up the rise
    is_log: bool = False
    is_db: bool = False
    direction: int = 1  # -1 if the proportion falls with the level
    track: TrackDesign | None = None

    def x(self, levels: ArrayLike) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.direction * (np.log10(levels) if self.is_log else np.asarray(levels, float))

    def level(self, x: Any) -> Any:
        return 10.0 ** (self.direction * x) if self.is_log else self.direction * x

    @property
    def db_per_unit(self) -> float | None:
        """Of `x`, for a Weibull function, whose slope β has a meaning whatever the stimulus."""
        if self.shape is not WEIBULL or not (self.is_log or self.is_db):
            return None
        return 20.0 if self.is_log else 1.0

    def span(self, counts: "LevelCounts") -> float:
        """That of the levels. A track that starts near its threshold spans little, which is no sign of steepness."""
        span = float(np.ptp(counts.tested))
        if self.track:
            return max(span, self.track.width)
        if self.db_per_unit and counts.trials[np.isfinite(counts.x)].min() < MIN_TRIALS_A_LEVEL:
            return max(span, weibull_width_db(USUAL_BETA) / self.db_per_unit)
        return span

    def allows(self, counts: "LevelCounts") -> bool:
        """Whether they give a function. A track may stop early at a limit, or learn from the others on its curve."""
        if self.track:
            return len(counts.tested) > 0
        return len(counts.tested) >= MIN_LEVELS and counts.trials[np.isfinite(counts.x)].sum() >= MIN_TRIALS


@dataclass(frozen=True)
class LevelCounts:
    """At each distinct `x`, in rising order. Trials without a signal stand at -inf."""

    x: Floats
    successes: Floats
    trials: Floats

    @classmethod
    def of(cls, x: Floats, successes: Floats, trials: Floats) -> "LevelCounts":
        distinct, place = np.unique(x, return_inverse=True)
        return cls(distinct, *(np.bincount(place, each).astype(float) for each in (successes, trials)))

    @property
    def tested(self) -> Floats:
        return self.x[np.isfinite(self.x)]


@dataclass(frozen=True)
class Misfit:
    """The deviance of the counts, and the share of replicated experiments in which it is larger."""

    deviance: float
    df: int
    p: float


class OwnDraws(NamedTuple):
    """From a person's trials in one condition alone. Weighted, they lack the prior of the width."""

    thresholds: Floats  # along `x`
    widths: Floats
    weights: Floats


@dataclass(frozen=True, repr=False)
class PsychometricFunction:
    """Each estimate is a `Measure`: the posterior's median, with a 95% `interval`."""

    form: FunctionForm
    draws: FunctionDraws
    counts: LevelCounts
    own: OwnDraws | None = None  # None for a group
    misfit: Misfit | None = None
    dispersion: float = 1.0  # the variance of the counts, in units of the binomial one

    @cached_property
    def threshold(self) -> Measure | None:
        """The level at the target proportion. None if the answers only show that it lies beyond the levels."""
        return self.threshold_x.mapped(self.form.level) if self.is_bracketed else None

    @cached_property
    def threshold_x(self) -> Measure:
        return Measure.of_draws(self.x_at(self.form.target))

    def level_at(self, proportion: float | None) -> Measure:
        """The level at any proportion, or halfway up for None. It is infinite where the function never gets there."""
        return Measure.of_draws(self.x_at(proportion)).mapped(self.form.level)

    @property
    def is_extrapolated(self) -> bool:
        low, high = self.form.x(self.form.track.ends) if self.form.track else self.counts.tested[[0, -1]]
        return not low <= self.threshold_x.value <= high

    @cached_property
    def is_bracketed(self) -> bool:
        """A threshold at an end of the levels needs answers that rise. One far off, with an interval to match, is the
        prior's."""
        counts, ends, found = self.counts, self.counts.tested[[0, -1]], self.threshold_x
        if counts.successes[np.isfinite(counts.x)].sum() in (0, counts.trials[np.isfinite(counts.x)].sum()):
            return False
        distances = (np.abs(np.array([found.value, *found.interval]) - ends.mean()) - np.ptp(ends) / 2) / self._span
        if distances[0] > -0.05 and not self._rises:
            return False
        return bool(distances[0] < 0.2 or distances.max() < 0.5)

    @property
    def _rises(self) -> bool:
        """Whether the function fits clearly better than guessing does."""
        k, n = self.counts.successes[:, None], self.counts.trials[:, None]
        fitted = self._proportion(self.counts.x[:, None], self._some_draws).clip(1e-12, 1 - 1e-12)
        guessed = k.sum() / n.sum() if isinstance(self.form.floor, str) else self.form.floor
        return bool(_deviance(k, n, guessed) - _deviance(k, n, fitted).min() > MIN_GAIN)

    @property
    def is_vague(self) -> bool:
        span = np.ptp(self.form.x(self.form.track.ends)) if self.form.track else self._span
        return bool(np.ptp(self.threshold_x.interval) > span)

    @property
    def beyond(self) -> tuple[str, float] | None:
        """Without a threshold: whether it lies `above` or `below` the levels, and the last level on that side."""
        if self.is_bracketed:
            return None
        is_easiest, level = self._nearest_end
        return "above" if is_easiest == (self.form.direction == 1) else "below", level

    @cached_property
    def _nearest_end(self) -> tuple[bool, float]:
        is_easiest = self.threshold_x.value > self.counts.tested[[0, -1]].mean()
        return bool(is_easiest), float(self.form.level(self.counts.tested[-1 if is_easiest else 0]))

    @cached_property
    def width(self) -> Measure:
        """Of the middle 90% of the rise: in the units of the level, or on a log axis in log10 units."""
        return Measure.of_draws(self.draws.width)

    @cached_property
    def slope(self) -> Measure:
        """The change of the proportion for one unit of the level, at the threshold."""
        x, step = self.x_at(self.form.target), self.draws.width * 1e-4
        with np.errstate(invalid="ignore"):
            rise = self._proportion(x + step, self.draws) - self._proportion(x - step, self.draws)
            slopes = rise / (self.form.level(x + step) - self.form.level(x - step))
        return Measure.of_draws(np.nan_to_num(slopes))  # flat, where a function never reaches the target

    @property
    def beta(self) -> Measure | None:
        """The exponent of a Weibull function, of the level itself or of the amplitude that it gives in dB."""
        db = self.form.db_per_unit
        return self.width.mapped(lambda width: weibull_width_db(db * width)) if db else None

    @cached_property
    def jnd(self) -> Measure | None:
        """For a point of subjective equality: half the distance from 25% to 75% of the rise, in the width's units."""
        quartiles = float(np.ptp(self.form.shape.inverse(np.array([0.25, 0.75])))) / self.form.shape.span
        return self.width.mapped(lambda width: width * quartiles / 2) if self.form.floor == "mirrored" else None

    @cached_property
    def lapse(self) -> Measure:
        """How far the function stays below 1."""
        return Measure.of_rates(self.draws.lapse)

    @cached_property
    def guess(self) -> Measure | None:
        """The lower asymptote, where it is fitted: the rate of false alarms."""
        return Measure.of_rates(self.draws.guess) if self.form.floor == "free" else None

    def curve(self, levels: ArrayLike) -> Floats:
        """Three rows: the fitted proportion at each level, and the ends of its 95% interval."""
        proportions = self._proportion(self.form.x(levels)[:, None], self._some_draws)
        return np.quantile(proportions, [0.5, 0.025, 0.975], axis=1)

    def through(self, threshold_x: Measure) -> "PsychometricFunction":
        """The same function, with each draw moved along `x` so that the threshold is this one."""
        own, (low, high) = self.x_at(self.form.target), threshold_x.interval
        z = ndtri(np.minimum((own.argsort().argsort() + 1) / N_DRAWS, 1 - 0.5 / N_DRAWS)) / ndtri(0.975)
        wanted = threshold_x.value + z * np.where(z > 0, high - threshold_x.value, threshold_x.value - low)
        # A draw that never reaches the target has no place to be moved to, so it takes the usual asymptotes.
        guess, lapse = (
            np.where(np.isfinite(own), each, np.median(each)) for each in (self.draws.guess, self.draws.lapse)
        )
        centred = replace(self, draws=replace(self.draws, midpoint=np.zeros(N_DRAWS), guess=guess, lapse=lapse))
        offset = np.nan_to_num(centred.x_at(self.form.target), posinf=0, neginf=0)
        return replace(self, draws=replace(centred.draws, midpoint=wanted - offset))

    def to_dict(self) -> dict[str, Any]:
        names = ("threshold", "slope", "width", "beta", "jnd", "lapse", "guess")
        measures = {name: getattr(self, name) if self.is_bracketed else None for name in names}
        return measure_fields(**measures) | {
            "threshold_beyond": self.beyond and dict(zip(("side", "level"), self.beyond, strict=True)),
            "goodness": self.misfit and {**vars(self.misfit), "dispersion": self.dispersion},
        }

    def __repr__(self) -> str:
        return f"threshold {self.threshold}, slope {self.slope}, lapse {self.lapse}"

    @cached_property
    def _span(self) -> float:
        return self.form.span(self.counts)

    @property
    def _some_draws(self) -> FunctionDraws:
        return FunctionDraws(*(values[:N_REPLICATES] for values in vars(self.draws).values()))

    def _proportion(self, x: Floats, d: FunctionDraws) -> Floats:
        return self.form.shape.proportion(x, d.midpoint, d.width, d.guess, d.lapse, d.halfway)

    def x_at(self, proportion: float | None) -> Floats:
        """Where each draw reaches a proportion."""
        d = self.draws
        if proportion is None:
            return d.midpoint
        with np.errstate(invalid="ignore", divide="ignore"):
            x = self.form.shape.level(proportion, d.midpoint, d.width, d.guess, d.lapse, d.halfway)
        return np.select([proportion <= d.guess, proportion >= 1 - d.lapse], [-np.inf, np.inf], x)


def fit_function(counts: LevelCounts, form: FunctionForm) -> PsychometricFunction:
    """Where the counts scatter more than a binomial would, they weigh less by that factor (Finney's heterogeneity)."""

    def fit(dispersion: float) -> PsychometricFunction:
        weighted = counts.successes / dispersion, counts.trials / dispersion
        draws, weights = sample_posterior(counts.x, *weighted, form.shape, form.floor, span := form.span(counts))
        function = PsychometricFunction(form, draws, counts)
        thresholds = function.x_at(form.target).clip(counts.tested[0] - 5 * span, counts.tested[-1] + 5 * span)
        return replace(function, own=OwnDraws(thresholds, draws.width, weights))

    function = fit(1.0)
    misfit = _misfit(function)
    if misfit is None or misfit.p >= REJECTED_BELOW:
        return replace(function, misfit=misfit)
    dispersion = max(misfit.deviance / misfit.df, 1.0)
    return replace(fit(dispersion), misfit=misfit, dispersion=dispersion)


def _misfit(function: PsychometricFunction) -> Misfit | None:
    """A track's counts at a level are not binomial, and are too few for a test."""
    counts = function.counts
    df = len(counts.x) - (4 if function.form.floor == "free" else 3)
    if df < 1 or np.quantile(counts.trials, 0.25) < MIN_TRIALS_A_LEVEL:
        return None
    n, p = counts.trials[:, None], function._proportion(counts.x[:, None], function._some_draws).clip(1e-12, 1 - 1e-12)
    observed = _deviance(counts.successes[:, None], n, p)
    replicated = _deviance(np.random.default_rng(0).binomial(n.astype(np.int64), p), n, p)
    return Misfit(float(observed.min()), df, float((1 + (replicated >= observed).sum()) / (1 + len(observed))))


def _deviance(k: Any, n: Floats, p: Any) -> Floats:
    return 2 * (xlogy(k, k / (n * p)) + xlogy(n - k, (n - k) / (n * (1 - p)))).sum(axis=0)
