"""A number with its 95% interval, for one person or as the mean of a group."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inference import Z_95, Spread

QUANTILES = (0.5, 0.025, 0.975)


@dataclass(frozen=True)
class Measure:
    """`interval` holds 95%. An end that the data leave open is infinite."""

    value: float
    interval: tuple[float, float]

    @classmethod
    def around(cls, value: float, half_width: float) -> "Measure":
        return cls(float(value), (float(value - half_width), float(value + half_width)))

    @classmethod
    def of_draws(cls, draws: ArrayLike) -> "Measure":
        """The median, and the central interval."""
        value, low, high = np.quantile(np.asarray(draws), QUANTILES, method="inverted_cdf").tolist()
        return cls(value, (low, high))

    @classmethod
    def of_rates(cls, draws: ArrayLike) -> "Measure":
        """A central interval would always exclude 0, so one that is shorter from 0 starts there."""
        central, top = cls.of_draws(draws), float(np.quantile(np.asarray(draws), 0.95))
        return cls(central.value, (0.0, top)) if top <= np.ptp(central.interval) else central

    @property
    def se(self) -> float:
        return (self.interval[1] - self.interval[0]) / (2 * Z_95)

    def mapped(self, function: Callable[[Any], Any]) -> "Measure":
        """Through a function that only rises, or only falls."""
        low, high = sorted(float(function(end)) for end in self.interval)
        return Measure(float(function(self.value)), (low, high))

    def __repr__(self) -> str:
        """With as many decimals as the interval warrants."""
        sizes = [abs(end - self.value) for end in self.interval if math.isfinite(end) and end != self.value]
        decimals = max(1 - math.floor(math.log10(min(sizes, default=0.1))), 0)
        return f"{self:z.{decimals}f}" if decimals < 8 else f"{self:.3e}"

    def __format__(self, form: str) -> str:
        if not form:
            return repr(self)
        return f"{self.value:{form}} [{self.interval[0]:{form}}, {self.interval[1]:{form}}]".replace("inf", "∞")


def spread_of_mean(values: ArrayLike, errors: ArrayLike) -> Spread:
    """The uncertainty of a mean over participants, who are the first axis. `errors` are their own standard errors."""
    values, errors = np.asarray(values, float), np.asarray(errors, float)
    n = len(values)
    influence = (values - values.mean(axis=0)) / np.sqrt(n * (n - 1))
    return Spread(np.sqrt((errors**2).sum(axis=0)) / n, influence, n)


def mean_over_participants(values: ArrayLike, errors: ArrayLike) -> Measure:
    return Measure.around(float(np.mean(np.asarray(values))), float(spread_of_mean(values, errors).half_width))


def measure_fields(**measures: Measure | None) -> dict[str, Any]:
    """`NAME` and `NAME_interval` for JSON, which has no infinity."""
    fields: dict[str, Any] = {}
    for name, measure in measures.items():
        fields[name] = None if measure is None else finite(measure.value)
        fields[f"{name}_interval"] = None if measure is None else [*map(finite, measure.interval)]
    return fields


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
