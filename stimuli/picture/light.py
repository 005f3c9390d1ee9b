"""Luminance and the screen's output values.

*Light* is linear in luminance, and runs in each channel from 0 (the screen's black) to 1 (its white).
"""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from ...calibration.display.profile import LEVELS, DisplayProfile
from ...study.display import Drawing, Encoding, PictureSettings, Visual

BUCKETS = 4096
ROUNDING = 1e-9
NOMINAL_WHITE_CD_M2 = 100.0  # what an uncalibrated screen is taken to give


def srgb_to_linear(value: Any) -> Any:
    """Decode a number or an array by IEC 61966-2-1."""
    dark, bright = value / 12.92, ((value + 0.055) / 1.055) ** 2.4
    if isinstance(value, float):  # `check` must not wait for NumPy
        return dark if value <= 0.04045 else bright
    import numpy as np

    return np.where(value <= 0.04045, dark, bright)


def to_linear(value: Any, encoding: Encoding) -> Any:
    """Turn a stored number or array into linear light, where 1 is white."""
    if encoding == "linear":
        return value
    return srgb_to_linear(value) if encoding == "srgb" else value**encoding


SRGB = [srgb_to_linear(level / (LEVELS - 1)) for level in range(LEVELS)]
MID_GREY, DARK_GREY = SRGB[128], SRGB[48]


@dataclass(frozen=True)
class ScreenResponse:
    """The light that each output value gives, by channel. By default, that of an ideal sRGB screen."""

    curves: Sequence[Sequence[float]] = (SRGB, SRGB, SRGB)
    black_cd_m2: float = 0.0
    white_cd_m2: float = NOMINAL_WHITE_CD_M2

    @classmethod
    def measured(cls, profile: DisplayProfile) -> Self:
        curves = [[value / table[-1] for value in table] for table in profile.channels_cd_m2]
        return cls(curves, profile.black_cd_m2, profile.white_cd_m2)

    @property
    def reach(self) -> str:
        return f"the screen gives {self.black_cd_m2:.3g} to {self.white_cd_m2:.4g} cd/m²"

    def reaches(self, luminance_cd_m2: float) -> bool:
        return -ROUNDING <= self.light(luminance_cd_m2) <= 1 + ROUNDING

    def light(self, luminance_cd_m2: Any) -> Any:
        return (luminance_cd_m2 - self.black_cd_m2) / (self.white_cd_m2 - self.black_cd_m2)

    def luminance_cd_m2(self, light: float) -> float:
        return self.black_cd_m2 + light * (self.white_cd_m2 - self.black_cd_m2)

    def background(self, settings: PictureSettings, default: float = MID_GREY) -> float:
        if settings.background_cd_m2 is not None:
            return self.light(settings.background_cd_m2)
        return default if settings.background is None else settings.background

    def image_range(self, settings: PictureSettings) -> tuple[float, float]:
        """Return the light of the image values 0 and 1."""
        if settings.white_cd_m2 is None:
            return 0.0, 1.0
        return self.light(settings.black_cd_m2 or 0.0), self.light(settings.white_cd_m2)

    def amplitude(self, contrast: float, background: float) -> float:
        """Return the light that a wave of this Michelson contrast adds at its crest. Black counts towards the mean."""
        return contrast * self.luminance_cd_m2(background) / (self.white_cd_m2 - self.black_cd_m2)

    def inverse(self) -> bytes:
        """Return the shader's table: by channel and bucket of √light, the line `output value = a + b · light`.

        The line joins the two neighbouring output values, so its fraction is the probability of the upper one that
        gives the light exactly. Where lines meet in a bucket, the flattest one wins, since it strays least.
        """
        table = array("f", [0, 0] * BUCKETS * len(self.curves))
        for channel, curve in enumerate(self.curves):
            steps = sorted((high - low, level, low) for level, (low, high) in enumerate(pairwise(curve)) if high > low)
            for step, level, low in steps:
                first, last = (min(int(math.sqrt(light) * BUCKETS), BUCKETS - 1) for light in (low, low + step))
                start, count = 2 * (channel * BUCKETS + first), last - first + 1
                table[start : start + 2 * count] = array("f", [level - low / step, 1 / step]) * count
        return table.tobytes()


def ink_on(background: float) -> float:
    """Return the light in which text is legible on this background."""
    return SRGB[0] if background > 0.15 else SRGB[235]


def is_photometric(settings: PictureSettings, visuals: Sequence[Visual]) -> bool:
    """Tell whether the study states a luminance or a contrast, and so needs a calibrated screen."""
    states_luminance = settings.background_cd_m2 is not None or settings.white_cd_m2 is not None
    return any(states_luminance or isinstance(visual, Drawing) or visual.contrast is not None for visual in visuals)
