"""A difference scale with its intervals."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..choices import Floats
from ..inference import Z_95
from ..measure import QUANTILES, Measure, measure_fields
from .model import ClassicalScale, DifferenceCounts
from .posterior import ScalePosterior

Estimator = Literal["maximum likelihood", "with lapses", "mean of participants", "pooled"]


@dataclass(frozen=True)
class LevelValues:
    """A value for each level, with its standard error and, in a row of its own, its 95% interval."""

    values: Floats
    se: Floats
    interval: Floats

    @classmethod
    def of(cls, values: Floats, low: Floats, high: Floats) -> "LevelValues":
        """From those of all levels but the first, which is 0."""
        values, low, high = (np.append(0.0, each) for each in (values, low, high))
        return cls(values, (high - low) / (2 * Z_95), np.transpose([low, high]))

    @classmethod
    def of_draws(cls, draws: Floats) -> "LevelValues":
        return cls.of(*np.quantile(draws, QUANTILES, axis=0))

    def reaching(self, values: Floats) -> "LevelValues":
        """With other estimates, and intervals that reach them."""
        low, high = self.interval.T
        return LevelValues(values, self.se, np.transpose([np.minimum(low, values), np.maximum(high, values)]))

    def __getitem__(self, level: int) -> Measure:
        low, high = self.interval[level].tolist()
        return Measure(float(self.values[level]), (low, high))


@dataclass(frozen=True)
class DifferenceScale:
    """`scale` is in units of the decision noise. `normalised` runs from 0 to 1, if the top is clearly above 0."""

    participant: str | None  # None for the group
    n_trials: int
    estimator: Estimator
    scale: LevelValues
    normalised: LevelValues | None
    lapse: Measure  # the share of random presses
    posterior: ScalePosterior | None = None  # of one participant
    classical: ClassicalScale | None = None  # the same, if the likelihood without lapses has a maximum

    @classmethod
    def of(cls, participant: str | None, counts: DifferenceCounts) -> "DifferenceScale":
        posterior = ScalePosterior.of(counts)
        scale = LevelValues.of_draws(posterior.values)
        normalised = LevelValues.of_draws(posterior.shapes) if scale.interval[-1, 0] > 0 else None
        lapse, n_trials = Measure.of_rates(posterior.lapses), int(counts.trials.sum())
        return cls(participant, n_trials, "with lapses", scale, normalised, lapse, posterior, counts.classical())

    def as_classical(self) -> "DifferenceScale":
        """With the estimates that other programs give. Their own intervals fail under lapses, so these stay."""
        if not self.classical:
            return self
        values = self.classical.values
        scale = replace(self.scale.reaching(values), se=self.classical.se)
        normalised = self.normalised and self.normalised.reaching(values / values[-1])
        return replace(self, estimator="maximum likelihood", scale=scale, normalised=normalised)

    @property
    def with_lapses(self) -> Floats:
        """The values that allow for lapses, also where `scale` has the classical ones."""
        if self.posterior and self.estimator == "maximum likelihood":
            return LevelValues.of_draws(self.posterior.values).values
        return self.scale.values

    @property
    def is_separated(self) -> bool:
        """Whether some scale predicts the answers without error."""
        return self.posterior is not None and self.classical is None

    @property
    def sigma(self) -> Measure | None:
        """The decision noise, as a share of the whole scale."""
        return self.scale[-1].mapped(lambda top: 1 / top) if self.normalised else None

    @property
    def goodness(self) -> dict[str, float] | None:
        """Pearson's `X2`, and its posterior predictive `p`."""
        return self.posterior and dict(zip(("X2", "p"), self.posterior.goodness, strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_judgments": self.n_trials,
            "estimator": self.estimator,
            "scale": self.scale.values.tolist(),
            "scale_se": self.scale.se.tolist(),
            "scale_interval": self.scale.interval.tolist(),
            "scale_with_lapses": self.with_lapses.tolist(),
            "scale_classical": self.classical and self.classical.values.tolist(),
            "normalised": self.normalised and self.normalised.values.tolist(),
            "normalised_interval": self.normalised and self.normalised.interval.tolist(),
            **measure_fields(sigma=self.sigma, lapse=self.lapse),
            "loglik": self.classical and self.classical.loglik,
            "goodness": self.goodness,
            "separated": self.is_separated,
        }
