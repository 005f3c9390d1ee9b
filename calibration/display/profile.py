"""A screen's stored calibration, and finding the one that holds for a screen and its mode."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator

from ...study.display import DisplayRig
from ...study.model import Model
from ..store import Profile

LEVELS = 256
MAX_TOLERANCE = 0.01  # the loosest limit to which a profile may be verified
RATE_TOLERANCE = 0.015  # takes 59.94 Hz for 60 Hz, and tells 72 from 75

Table = list[float]


def same_rate(a_hz: float, b_hz: float) -> bool:
    return math.isclose(a_hz, b_hz, rel_tol=RATE_TOLERANCE)


class ScreenMode(Model):
    screen: int
    name: str  # the system's name for the monitor or its socket
    resolution_px: tuple[int, int]
    refresh_hz: float

    def __str__(self) -> str:
        width, height = self.resolution_px
        return f"screen {self.screen} ({self.name}, {width}×{height} at {self.refresh_hz:.0f} Hz)"

    def is_same(self, other: Self) -> bool:
        identity = (self.screen, self.name, self.resolution_px)
        return identity == (other.screen, other.name, other.resolution_px) and same_rate(
            self.refresh_hz, other.refresh_hz
        )

    def suits(self, rig: DisplayRig) -> bool:
        """Tell whether it agrees with all that a rig file says."""
        return (
            self.screen == rig.screen
            and rig.resolution_px in (None, self.resolution_px)
            and same_rate(rig.refresh_hz or self.refresh_hz, self.refresh_hz)
        )


class DisplayProfile(Profile):
    """The output values (r, g, b) give `black_cd_m2 + red[r] + green[g] + blue[b]`, from `channels_cd_m2`."""

    kind: ClassVar[str] = "display"
    version: Literal[1] = 1
    mode: ScreenMode
    ramp: str | None  # the fingerprint of the system's gamma ramp; None where it cannot be read
    black_cd_m2: float
    channels_cd_m2: tuple[Table, Table, Table]
    background: float | None = None  # the light, from 0 to 1, around the patch that was measured
    meter: str = ""
    chromaticities_xy: dict[str, tuple[float, float]] = Field(default_factory=dict)  # red, green, blue and white
    readings: list[dict[str, Any]] = Field(default_factory=list)
    verification: dict[str, Any] = Field(default_factory=dict)

    @field_validator("channels_cd_m2")
    @classmethod
    def _rising(cls, channels: tuple[Table, Table, Table]) -> tuple[Table, Table, Table]:
        for table in channels:
            if len(table) != LEVELS or table[0] != 0 or table[-1] <= 0 or any(a > b for a, b in pairwise(table)):
                raise ValueError(f"each channel needs {LEVELS} luminances that rise from 0")
        return channels

    @property
    def white_cd_m2(self) -> float:
        return self.black_cd_m2 + sum(table[-1] for table in self.channels_cd_m2)

    @classmethod
    def latest(cls, rig_folder: Path, holds: Callable[[ScreenMode], bool]) -> tuple[Path, Self] | None:
        """Return the file and profile of the last calibration in a mode that `holds`."""
        return next(((path, profile) for path, profile in cls.stored(rig_folder) if holds(profile.mode)), None)
