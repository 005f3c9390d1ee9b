"""A screen with a light meter before it: single readings, and the check of a profile."""

import math
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from random import Random
from typing import ClassVar, Literal, Protocol

from ...study.errors import UserError
from ...study.model import Model
from ..meter import BadReading, Light, Meter, OutOfRange
from ..store import Profile
from .profile import DisplayProfile
from .readings import DIM, MIN_OUTLIER, OUTLIER_SD, TOP

ATTEMPTS = 3
MIN_REPEATS, MAX_REPEATS = 3, 12  # the readings that an unclear level of a check may take
CHECKED_SHARES = (0.05, 0.09, 0.15, 0.25, 0.4, 0.57, 0.76, 0.97)  # of the range from black to white
DARK_SHARES = (0.01, 0.025)  # checked too where a raised black makes them bright enough to read
UNEXPLAINED_SHARE, USUAL_SCATTER = 0.15, 0.002  # what a cause may leave of the errors: a part, and the noise


class Screen(Protocol):
    """Each call returns once the light has settled."""

    def show_values(self, patch: Sequence[float], background: Sequence[float]) -> None: ...

    def show_luminance(self, profile: DisplayProfile, patch_cd_m2: float, around_cd_m2: float) -> None: ...


class CheckedLevel(Model):
    requested_cd_m2: float
    measured_cd_m2: float

    @property
    def error(self) -> float:
        return self.measured_cd_m2 / self.requested_cd_m2 - 1


class LuminanceCheck(Model):
    """Greys shown through a profile, dithered as in an experiment, and measured."""

    levels: list[CheckedLevel]
    tolerance: float
    conclusive: bool = True  # False: the meter was too noisy to tell an error of this size

    @property
    def worst(self) -> CheckedLevel:
        return max(self.levels, key=lambda level: abs(level.error))

    @property
    def passed(self) -> bool:
        return self.conclusive and abs(self.worst.error) <= self.tolerance

    @property
    def advice(self) -> str:
        """The simplest cause that accounts for the errors of a failed check, and the remedy."""
        if not self.conclusive:
            return (
                "The meter's readings scatter too much to verify that limit. Fix the meter in place, darken the room, "
                "and lengthen its measuring time or use a more precise one."
            )
        if self._explained_by([level.requested_cd_m2 for level in self.levels]):
            return (
                "All levels are off by the same share, so the screen's brightness or the meter's aim has changed. "
                "Turn off automatic brightness, let the screen warm up, and fix the meter in place."
            )
        if self._explained_by([1] * len(self.levels)):
            return (
                "All levels are off by the same amount of light, so the room's light or the screen's black has "
                "changed. Keep the room's light steady, and shade the meter."
            )
        return (
            "The levels are off by different amounts, so the screen's curve is uneven or does not stay the same. Set "
            "the screen to its native gamma and colour temperature, and turn off dynamic contrast, local dimming and "
            "sharpening."
        )

    def _explained_by(self, shape: Sequence[float]) -> bool:
        """Tell whether a multiple of this change in luminance leaves little of the errors."""
        relative = [change / level.requested_cd_m2 for change, level in zip(shape, self.levels, strict=True)]
        errors = [level.error for level in self.levels]
        size = statistics.linear_regression(relative, errors, proportional=True).slope
        left = [error - size * change for error, change in zip(errors, relative, strict=True)]
        return math.hypot(*left) < UNEXPLAINED_SHARE * math.hypot(*errors) + USUAL_SCATTER * math.sqrt(len(errors))

    def __str__(self) -> str:
        return (
            f"The largest error at {len(self.levels)} levels is {self.worst.error:+.2%}, at "
            f"{self.worst.requested_cd_m2:.3g} cd/m²; the limit is {self.tolerance:.2%}."
        )


class Verification(LuminanceCheck):
    """A profile's `verification`: the check that followed its fit, and what the fit found. All are relative."""

    patch_area: float
    noise: float  # of one reading
    drift: float  # over the run
    uncertainty: float  # the curve's largest standard error
    additivity: dict[int, float]
    total_readings: int


class DailyCheck(Profile):
    kind: ClassVar[str] = "display_check"
    version: Literal[1] = 1
    profile: str
    meter: str
    check: LuminanceCheck


@dataclass
class ScreenBench:
    screen: Screen
    meter: Meter
    progress: Callable[[str, int, int], None] = lambda step, done, total: None
    say: Callable[[str], None] = print
    random: Random = field(default_factory=lambda: Random(0))  # any order that is unrelated to time will do
    count: int = 0  # of all readings, failed ones too

    def read(self, values: Sequence[float], background_value: float) -> Light | None:
        """Show a patch and read it. A dim or coloured one may be out of the meter's range, and gives None."""
        self.screen.show_values(values, [background_value] * 3)
        return self._read(needed=min(values) > TOP / 2)

    def check(
        self, profile: DisplayProfile, tolerance: float, noise: float = 0.0, max_count: int = sys.maxsize
    ) -> LuminanceCheck:
        """Measure greys through the profile, each until it is clear whether it holds, or `count` nears `max_count`.

        `noise` is that of one reading. Like `tolerance`, it is relative.
        """
        black, span = profile.black_cd_m2, profile.white_cd_m2 - profile.black_cd_m2
        shares, levels = checked_shares(profile), []
        for done, share in enumerate(self.random.sample(shares, len(shares))):
            self.progress("Verifying", done, len(shares))
            requested = black + share * span
            self.screen.show_luminance(profile, requested, black + (profile.background or 0) * span)
            spare = max(max_count - self.count - MIN_REPEATS * (len(shares) - done), 0)
            readings = islice(
                iter(partial(self._read, needed=share > 0.2), None), min(MIN_REPEATS + spare, MAX_REPEATS)
            )
            if level := _level(requested, readings, tolerance, noise):
                levels.append(level)
        levels.sort(key=lambda level: level.requested_cd_m2)
        return LuminanceCheck(
            levels=levels, tolerance=tolerance, conclusive=3 * noise / math.sqrt(MAX_REPEATS) <= tolerance
        )

    def _read(self, needed: bool, attempts: int = ATTEMPTS) -> Light | None:
        self.count += 1
        try:
            return self.meter.read()
        except BadReading as error:
            if isinstance(error, OutOfRange) and not needed:
                return None
            if attempts == 1:
                raise UserError(
                    f"{error} That happened {ATTEMPTS} times in a row. Check the meter's aim, its cap and its range."
                ) from error
            self.say(f"{error} Reading again.")
        return self._read(needed, attempts - 1)


def checked_shares(profile: DisplayProfile) -> list[float]:
    """Return the levels of a check, from the screen's black (0) to its white (1)."""
    black, white = profile.black_cd_m2, profile.white_cd_m2
    dark = [share for share in DARK_SHARES if black + share * (white - black) >= DIM * white]
    return [*dark, *CHECKED_SHARES]


def _level(requested_cd_m2: float, lights: Iterable[Light], tolerance: float, noise: float) -> CheckedLevel | None:
    """Take readings until the level is clearly within the tolerance, or clearly beyond it."""
    level, read_cd_m2 = None, []
    for count, light in enumerate(lights, start=1):
        read_cd_m2.append(light.luminance_cd_m2)
        level = CheckedLevel(requested_cd_m2=requested_cd_m2, measured_cd_m2=_mean_of_agreeing(read_cd_m2, noise))
        excess, sd = abs(level.error) - tolerance, noise / math.sqrt(count)
        if excess <= -sd or (excess > 3 * sd and count >= MIN_REPEATS):  # one outlier must not fail it
            break
    return level


def _mean_of_agreeing(read_cd_m2: list[float], noise: float) -> float:
    middle = statistics.median_high(read_cd_m2)
    reach = max(OUTLIER_SD * math.sqrt(2) * noise, MIN_OUTLIER) * abs(middle)
    return statistics.fmean(value for value in read_cd_m2 if abs(value - middle) <= reach)
