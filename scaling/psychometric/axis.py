"""The axis along which a track moves. On it, x is 0 at the hardest level and 1 at the easiest."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np

LevelSpacing = Literal["linear", "log"]
Easier = Literal["higher", "lower"]


class LevelAxis:
    def __init__(
        self,
        levels: Iterable[float],
        spacing: LevelSpacing | None = None,
        easier: Easier = "higher",
        continuous: bool = False,
    ) -> None:
        if spacing not in (None, "linear", "log") or easier not in ("higher", "lower"):
            raise ValueError("spacing is 'linear' or 'log', and easier is 'higher' or 'lower'.")
        self.levels = sorted({float(level) for level in levels}, reverse=easier == "lower")
        if len(self.levels) < 2 or not all(map(math.isfinite, self.levels)):
            raise ValueError("A track needs at least two different levels, and all must be finite.")
        self.is_log = spacing == "log" if spacing else _is_geometric(self.levels)
        if self.is_log and min(self.levels) <= 0:
            raise ValueError(f"With log spacing all levels must be above 0, and one is {min(self.levels):g}.")
        self.is_continuous = continuous
        self._origin = self._warp(self.levels[0])
        self._span = self._warp(self.levels[-1]) - self._origin
        self.xs = np.array([self.x(level) for level in self.levels])

    def x(self, level: float) -> float:
        if not math.isfinite(level) or (self.is_log and level <= 0):
            raise ValueError(f"The level {level} is not on this track's axis.")
        return (self._warp(level) - self._origin) / self._span

    def level(self, x: float) -> float:
        warped = self._origin + float(x) * self._span
        return math.exp(warped) if self.is_log else warped

    def nearest(self, x: float) -> float:
        """Return the closest level that can be presented. It is never beyond an end."""
        if not self.is_continuous or not 0 < x < 1:
            return self.levels[np.abs(self.xs - x).argmin()]
        # Rounded, so that a table shows -32 and not -31.999999999999996.
        level = self.level(x)
        level = round(level, 4 - math.floor(math.log10(level if self.is_log else abs(self._span))))
        return min(max(level, min(self.levels)), max(self.levels))

    def distance(self, size: float) -> float:
        """Turn a difference of levels, or on a logarithmic axis a factor, into a distance on the axis."""
        if not size > (1 if self.is_log else 0):
            wanted = "With log spacing it is a factor above 1" if self.is_log else "It must be above 0"
            raise ValueError(f"A step, width or precision is {size:g}. {wanted}.")
        return self._warp(size) / abs(self._span)

    def size(self, distance: float) -> float:
        """Return the difference or the factor that a distance on the axis stands for."""
        size = distance * abs(self._span)
        return math.exp(size) if self.is_log else size

    def _warp(self, level: float) -> float:
        return math.log(level) if self.is_log else level


def _is_geometric(levels: list[float]) -> bool:
    """Whether the ratios of neighbours are clearly more alike than their differences."""
    if min(levels) <= 0:
        return False
    ratios, differences = (np.abs(np.diff(each)) for each in (np.log(levels), levels))
    return bool(ratios.std() / ratios.mean() + 0.05 < 0.6 * differences.std() / differences.mean())
