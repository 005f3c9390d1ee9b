"""A screen with a light meter before it: single readings, and the check of a profile."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import ClassVar, Literal, Protocol

from ..study.errors import UserError
from ..study.model import Model
from .display_profile import DisplayProfile
from .display_readings import PRIMARIES, TOP, Colour
from .meter import BadReading, Light, Meter, OutOfRange
from .store import Profile

ATTEMPTS = 3
CHECKED_SHARES = (0.05, 0.09, 0.15, 0.25, 0.4, 0.57, 0.76, 0.97)  # of the range from black to white


class Screen(Protocol):
    """Each call returns once the light has settled."""

    def show_values(self, patch: Sequence[float], background: Sequence[float]) -> None: ...

    def show_luminance(self, profile: DisplayProfile, patch_cd_m2: float, around_cd_m2: float) -> None: ...


class Level(Model):
    requested_cd_m2: float
    measured_cd_m2: float

    @property
    def error(self) -> float:
        return self.measured_cd_m2 / self.requested_cd_m2 - 1


class Check(Model):
    """Greys shown through a profile, dithered as in an experiment, and measured."""

    levels: list[Level]
    tolerance: float

    @property
    def worst(self) -> Level:
        return max(self.levels, key=lambda level: abs(level.error))

    @property
    def passed(self) -> bool:
        return abs(self.worst.error) <= self.tolerance

    def __str__(self) -> str:
        return (
            f"The largest error at {len(self.levels)} levels is {self.worst.error:+.1%}, at "
            f"{self.worst.requested_cd_m2:.3g} cd/m²; the limit is {self.tolerance:.1%}."
        )


class Verification(Check):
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
    check: Check


@dataclass
class Bench:
    screen: Screen
    meter: Meter
    progress: Callable[[str, int, int], None] = lambda step, done, total: None
    say: Callable[[str], None] = print
    random: Random = field(default_factory=lambda: Random(0))  # any order that is unrelated to time will do
    count: int = 0  # of all readings, failed ones too

    def read(self, colour: Colour, value: float, background_value: float) -> Light | None:
        """None if it is out of the meter's range, which is borne only where the patch is dim or coloured."""
        self.screen.show_values([value * (colour in ("grey", c)) for c in PRIMARIES], [background_value] * 3)
        return self._read(needed=colour == "grey" and value > TOP / 2)

    def check(self, profile: DisplayProfile, tolerance: float) -> Check:
        black, span = profile.black_cd_m2, profile.white_cd_m2 - profile.black_cd_m2
        levels = []
        for done, share in enumerate(self.random.sample(CHECKED_SHARES, len(CHECKED_SHARES))):
            self.progress("Verifying", done, len(CHECKED_SHARES))
            requested = black + share * span
            self.screen.show_luminance(profile, requested, black + (profile.background or 0) * span)
            if first := self._read(needed=share > 0.2):
                lights = [first]
                if abs(first.luminance_cd_m2 / requested - 1) > tolerance:  # one outlier must not fail it
                    lights += filter(None, [self._read(needed=False), self._read(needed=False)])
                measured = statistics.median(light.luminance_cd_m2 for light in lights)
                levels.append(Level(requested_cd_m2=requested, measured_cd_m2=measured))
        return Check(levels=sorted(levels, key=lambda level: level.requested_cd_m2), tolerance=tolerance)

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
