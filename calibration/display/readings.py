"""The readings of a display calibration: kept on disk as they come, and checked against each other.

Every patch is read at least twice, at unrelated moments. That gives the meter's noise and exposes outliers with no
model of the screen, so a real kink in its curve is never mistaken for one.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from ...study.files import read_bytes
from ...study.model import Model
from ..store import MAX_PROFILE_BYTES, write_whole
from .profile import LEVELS, ScreenMode, Table

Colour = Literal["grey", "red", "green", "blue"]
Swatch = tuple[Colour, int]  # and its output value
PRIMARIES: tuple[Colour, ...] = ("red", "green", "blue")
TOP = LEVELS - 1

DIM = 0.03  # of white; below it, a meter's noise does not shrink with the light
RESOLUTION, RESOLUTION_CD_M2 = 3e-5, 0.004  # of white, and of two decimals: no meter is trusted with less
MIN_NOISE = 5e-4
OUTLIER_SD = 3.5
MIN_OUTLIER = 0.01  # a smaller disagreement may be drift


def plain_values(swatch: Swatch) -> list[float]:
    """Return red, green and blue for a primary, or for a grey with three equal values."""
    colour, value = swatch
    return [value if colour in ("grey", primary) else 0 for primary in PRIMARIES]


class Reading(Model):
    colour: Colour
    value: int = Field(ge=0, le=TOP)
    drawn: tuple[float, float, float] | None = None  # the output values of a grey; None: `value` itself
    luminance_cd_m2: float | None  # as the meter gave it; None: out of its range
    xy: tuple[float, float] | None = None
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    sitting: int = 1  # a run that was interrupted has several
    gain: float = 1.0  # brings it to the scale of the last sitting
    outlier: bool = False

    @property
    def swatch(self) -> Swatch:
        return self.colour, self.value

    @property
    def values(self) -> Sequence[float]:
        """The patch's red, green and blue output values."""
        return self.drawn or plain_values(self.swatch)

    @property
    def scaled_cd_m2(self) -> float:
        return math.nan if self.luminance_cd_m2 is None else self.luminance_cd_m2 * self.gain


class Conditions(Model):
    """What must be the same for earlier readings to count."""

    mode: ScreenMode
    ramp: str | None
    meter: str
    patch_area: float
    background: float  # from the screen's black to its white
    background_cd_m2: float | None = None  # if stated, it holds instead

    def is_same(self, other: Self) -> bool:
        return self.mode.is_same(other.mode) and self == other.model_copy(update={"mode": self.mode})


class Notebook(Model):
    """An unfinished calibration."""

    version: Literal[1] = 1
    conditions: Conditions
    background_value: float  # the output value around the patch
    readings: list[Reading] = Field(default_factory=list)
    neutral: tuple[Table, Table, Table] | None = None  # each channel's value in each grey, once the primaries are read

    @staticmethod
    def path(rig_folder: Path) -> Path:
        return rig_folder / "calibration" / "display-unfinished.json"

    @classmethod
    def find(cls, rig_folder: Path) -> Self | None:
        try:
            path = cls.path(rig_folder)
            return cls.model_validate_json(read_bytes(path, MAX_PROFILE_BYTES)) if path.exists() else None
        except ValidationError:
            return None

    def save(self, rig_folder: Path) -> None:
        write_whole(self.path(rig_folder), self.model_dump_json())


class Repeatability:
    """How well the repeated readings of each patch agree."""

    def __init__(self, readings: list[Reading]) -> None:
        seen: dict[Swatch, list[float]] = defaultdict(list)
        for reading in readings:
            if reading.luminance_cd_m2 is not None:
                seen[reading.swatch].append(reading.scaled_cd_m2)
        self.white_cd_m2 = max(map(statistics.median, seen.values()))
        dim = [
            abs(a - b) for values in seen.values() for a, b in pairwise(values) if a + b < 2 * DIM * self.white_cd_m2
        ]
        self.floor_cd_m2 = max(
            statistics.median(dim or [0]) / 0.6745 / math.sqrt(2), RESOLUTION * self.white_cd_m2, RESOLUTION_CD_M2
        )
        self.noise = max(statistics.median(self._differences(seen)) / 0.6745, MIN_NOISE)  # robust against outliers
        self.kept = {swatch: self._agreeing(values) for swatch, values in seen.items()}
        self.noise = max(statistics.fmean(d**2 for d in self._differences(self.kept)) ** 0.5, MIN_NOISE)
        self.readings = [
            reading.model_copy(update={"outlier": reading.scaled_cd_m2 not in self.kept[reading.swatch]})
            if reading.luminance_cd_m2 is not None
            else reading
            for reading in readings
        ]

    @property
    def unsettled(self) -> list[Swatch]:
        """The patches of which no two readings agree."""
        return [swatch for swatch, values in self.kept.items() if not values]

    def sd_cd_m2(self, luminance_cd_m2: float) -> float:
        return math.hypot(self.noise * luminance_cd_m2, self.floor_cd_m2)

    def _differences(self, seen: dict[Swatch, list[float]]) -> list[float]:
        """Return the relative differences between repeats, scaled to the spread of one reading."""
        pairs = [pair for values in seen.values() for pair in pairwise(values) if min(pair) > DIM * self.white_cd_m2]
        return [abs(a - b) / (a + b) * math.sqrt(2) for a, b in pairs] or [0.0]

    def _agreeing(self, values: list[float]) -> list[float]:
        middle = statistics.median_low(values)
        tolerance = max(OUTLIER_SD * math.sqrt(2) * self.sd_cd_m2(middle), MIN_OUTLIER * middle)
        near = [value for value in values if abs(value - middle) <= tolerance]
        return near if len(near) >= 2 else []
