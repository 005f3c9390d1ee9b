"""Ticks for a logarithmic axis, as many as its length has room for."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from matplotlib.ticker import Locator, MaxNLocator

STEPS = [(1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)]  # within a decade, from fine to coarse
MIN_TICKS, MAX_TICKS = 3, 10
LETTERS_A_SPACE = 4  # of those that matplotlib counts along an axis


class LogTicks(Locator):
    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        letters_a_decade = LETTERS_A_SPACE * axis.get_tick_space() / math.log10(high / low)

        def is_clear(one: float, other: float) -> bool:
            return letters_a_decade * math.log10(other / one) > len(f"{one:g}{other:g}") / 2 + 1

        for ticks in _from_fine_to_coarse(low, high):
            ticks = [tick for tick in ticks if low <= tick <= high]
            if 1 < len(ticks) <= MAX_TICKS and all(is_clear(*pair) for pair in pairwise(ticks)):
                return ticks
        return [float(f"{math.sqrt(low * high):.3g}")]


def _from_fine_to_coarse(low: float, high: float) -> Iterator[Sequence[float]]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in STEPS:
        ticks = [step * 10.0**decade for decade in decades for step in steps]
        if sum(low <= tick <= high for tick in ticks) >= MIN_TICKS:
            yield ticks
    for stride in range(1, len(decades)):
        yield [10.0**decade for decade in decades if decade % stride == 0]
    for n_gaps in (5, 3, 2, 1):  # a short stretch is nearly linear
        yield MaxNLocator(n_gaps, steps=[1, 2, 5, 10]).tick_values(low, high)
