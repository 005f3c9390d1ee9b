"""The display calibration: it reads patches until the curve is known well enough, and then verifies it."""

import math
import statistics
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ...study.errors import UserError
from . import fit
from .bench import (
    CHECKED_SHARES,
    DARK_SHARES,
    MAX_REPEATS,
    MIN_REPEATS,
    LuminanceCheck,
    ScreenBench,
    Verification,
    checked_shares,
)
from .curve import Curve
from .profile import MAX_TOLERANCE, DisplayProfile, Table
from .readings import PRIMARIES, TOP, Conditions, Notebook, Reading, Repeatability, Swatch, plain_values

FIRST: list[Swatch] = [("grey", 0), *((colour, value) for colour in PRIMARIES for value in (40, 72, 144, TOP))]
GREYS: list[Swatch] = [
    ("grey", value) for value in (14, 24, 35, 47, 61, 76, 92, 110, 130, 152, 176, 202, 228, 244, TOP)
]
GREYS_PER_ROUND = 4
TARGET_ERROR = 0.0012  # the curve's largest standard error, for errors under 0.5%
MAX_READINGS, MAX_TYPED_READINGS = 300, 100
MAX_OF_ONE_PATCH = 6
MAX_NOISE = 0.03
MAX_DRIFT = 0.02
TOLERANCE, DAILY_TOLERANCE = 0.005, 0.02  # the meter's noise may widen the first as far as MAX_TOLERANCE
FOR_VERIFYING = MIN_REPEATS * (len(DARK_SHARES) + len(CHECKED_SHARES))
REUSED_FOR = timedelta(hours=24)


class Calibration:
    def __init__(
        self, bench: ScreenBench, conditions: Conditions, rig_folder: Path, max_readings: int = MAX_READINGS
    ) -> None:
        self.bench, self.conditions, self.rig_folder = bench, conditions, rig_folder
        self.max_readings, self.sitting = max_readings, 1

    def run(self) -> DisplayProfile:
        """Measure the screen and return its profile, not yet saved. Its `verification` says whether it passed."""
        black_cd_m2, white_cd_m2 = self._check_aim()
        self.notebook = self._resumed() or Notebook(
            conditions=self.conditions, background_value=self._background_value(black_cd_m2, white_cd_m2)
        )
        self._complete("Measuring the primaries", FIRST)
        neutral = self.notebook.neutral or fit.neutral_values(self._settled())
        self.notebook = self.notebook.model_copy(update={"neutral": neutral})
        self._complete("Measuring the greys", GREYS)
        profile = self._verified(*self._refined(), neutral)
        # Now and then the noise of the readings leaves a level just beyond the tolerance.
        values = _values_in_error(profile)
        if values and self._readings_left >= 4 * len(values):
            self._measure("Measuring where the verification failed", [("grey", value) for value in values * 4])
            profile = self._verified(*self._refined(), neutral)
        return profile

    def set_aside(self) -> None:
        """Keep the readings, but not for the next run."""
        path = Notebook.path(self.rig_folder)
        path.replace(path.with_name("display-rejected.json"))

    @property
    def _readings_left(self) -> int:
        """How many readings are left, beside those of a verification."""
        return self.max_readings - max(self.bench.count, len(self.notebook.readings)) - FOR_VERIFYING

    def _complete(self, step: str, swatches: list[Swatch]) -> None:
        missing = Counter(swatches * 2) - Counter(reading.swatch for reading in self.notebook.readings)
        self._measure(step, list(missing.elements()))

    def _refined(self) -> tuple[Repeatability, Curve]:
        """Read more greys until the curve is known well enough."""
        while True:
            repeats = self._settled()
            curve = fit.grey_curve(repeats)
            self._refuse_drift(curve)
            if curve.uncertainty <= TARGET_ERROR or self._readings_left < 2 * GREYS_PER_ROUND:
                return repeats, curve
            values = curve.least_certain(GREYS_PER_ROUND, repeats.noise / math.sqrt(2))
            step = f"Refining from ±{curve.uncertainty:.2%} to ±{TARGET_ERROR:.2%}"
            self._measure(step, [("grey", value) for value in values * 2])

    def _check_aim(self) -> tuple[float, float]:
        self.bench.progress("Checking the aim", 0, 2)
        white, black = (self._grey_cd_m2(value, TOP / 2) for value in (TOP, 0))  # a dark first one upsets an LS-100
        if white <= max(3 * black, 0.1):
            raise UserError(
                f"The meter reads {white:.3g} cd/m² for white and {black:.3g} for black, so it does not see the patch. "
                "Take off its cap, aim it at the square, and darken the room."
            )
        return black, white

    def _grey_cd_m2(self, value: float, background_value: float) -> float:
        """Read a grey that is not for the fit, so a light below the meter's range is as good as none."""
        light = self.bench.read([value] * 3, background_value)
        return light.luminance_cd_m2 if light else 0.0

    def _background_value(self, black_cd_m2: float, white_cd_m2: float) -> float:
        """Find the output value that gives the studies' background to 3%, by bisection with a first guess."""
        span, wanted_cd_m2 = white_cd_m2 - black_cd_m2, self.conditions.background_cd_m2
        wanted = self.conditions.background if wanted_cd_m2 is None else (wanted_cd_m2 - black_cd_m2) / span
        if not -0.01 <= wanted <= 1:
            raise UserError(
                f"The background of {wanted_cd_m2:g} cd/m² is out of this screen's reach, {black_cd_m2:.3g} to "
                f"{white_cd_m2:.4g} cd/m². Change the screen's brightness, or the background."
            )
        low, high, value = 0.0, float(TOP), TOP * max(wanted, 0) ** (1 / 2.2)
        if wanted <= 0.005:  # too dark for a meter to improve on the guess
            return value
        for done in range(6):
            self.bench.progress("Finding the background", done, done + 1)
            light = max((self._grey_cd_m2(value, value) - black_cd_m2) / span, 1e-6)
            if abs(light / wanted - 1) < 0.03:
                break
            low, high = (value, high) if light < wanted else (low, value)
            guess = value * (wanted / light) ** (1 / 2.2)
            value = guess if low < guess < high else (low + high) / 2
        return value

    def _resumed(self) -> Notebook | None:
        """Return the readings of an interrupted run, if a few of its patches still look the same."""
        if not ((old := Notebook.find(self.rig_folder)) and old.readings):
            return None
        if not old.neutral:  # greys that were read with equal values are not those that will be drawn
            old = old.model_copy(update={"readings": [r for r in old.readings if r.swatch in FIRST]})
        measured = {r.swatch: r.scaled_cd_m2 for r in old.readings if r.luminance_cd_m2 and r.scaled_cd_m2 > 0}
        bright = sorted((swatch for swatch in measured if swatch[1] >= 48), key=measured.__getitem__)
        if bright and datetime.now(UTC) - old.readings[0].time < REUSED_FOR and old.conditions.is_same(self.conditions):
            self.sitting = old.readings[-1].sitting + 1
            again = [self._reading(bright[len(bright) * fifth // 6], old) for fifth in range(1, 6)]
            ratios = sorted((reading.luminance_cd_m2 or 0) / measured[reading.swatch] for reading in again)
            gain = statistics.median(ratios)
            if abs(gain - 1) < 0.05 and sum(abs(ratio / gain - 1) < 0.02 for ratio in ratios) >= 4:
                self.bench.say(f"Going on from the {len(old.readings)} readings of the interrupted calibration.")
                scaled = [reading.model_copy(update={"gain": reading.gain * gain}) for reading in old.readings]
                return old.model_copy(update={"readings": scaled + again})
        self.bench.say("Starting afresh: the interrupted calibration is a day old, or the screen or set-up changed.")
        self.set_aside()
        self.sitting = 1
        return None

    def _reading(self, swatch: Swatch, notebook: Notebook) -> Reading:
        (colour, value), drawn = swatch, None
        if colour == "grey" and notebook.neutral:
            red, green, blue = notebook.neutral
            drawn = red[value], green[value], blue[value]
        luminance_cd_m2, xy = self.bench.read(drawn or plain_values(swatch), notebook.background_value) or (None, None)
        return Reading(
            colour=colour, value=value, drawn=drawn, luminance_cd_m2=luminance_cd_m2, xy=xy, sitting=self.sitting
        )

    def _measure(self, step: str, swatches: list[Swatch]) -> None:
        for done, swatch in enumerate(self.bench.random.sample(swatches, len(swatches))):
            self.bench.progress(step, done, len(swatches))
            self.notebook.readings.append(self._reading(swatch, self.notebook))
            self.notebook.save(self.rig_folder)

    def _settled(self) -> Repeatability:
        """Read again each patch whose readings disagree."""
        for _ in range(MAX_OF_ONE_PATCH - 1):
            repeats = Repeatability(self.notebook.readings)
            beyond = Counter(r.swatch for r in repeats.readings if r.luminance_cd_m2 is None)
            disagreeing = [swatch for swatch in repeats.unsettled if beyond[swatch] < 2]
            if repeats.noise > MAX_NOISE:
                break
            if not disagreeing:
                return repeats
            self._measure("Repeating readings that disagree", disagreeing)
        self.set_aside()
        raise UserError(
            "Repeated readings of the same patch disagree. Fix the meter in place, darken the room, turn off the "
            "screen's automatic brightness and contrast, let it warm up, and start again."
        )

    def _refuse_drift(self, curve: Curve) -> None:
        if abs(curve.drift) - curve.drift_sd > MAX_DRIFT:
            self.set_aside()
            raise UserError(
                f"The screen's light drifted by {curve.drift:+.1%} during the readings, so it is still warming up. "
                "Leave it on for half an hour, and start again."
            )

    def _verified(self, repeats: Repeatability, curve: Curve, neutral: Sequence[Table]) -> DisplayProfile:
        luminance = curve.luminance_cd_m2
        around_cd_m2 = luminance[round(self.notebook.background_value)]
        profile = DisplayProfile(
            mode=self.conditions.mode,
            ramp=self.conditions.ramp,
            black_cd_m2=round(luminance[0], 6),
            channels_cd_m2=fit.channels_cd_m2(repeats, curve, neutral),
            background=round((around_cd_m2 - luminance[0]) / (luminance[-1] - luminance[0]), 4),
            meter=self.conditions.meter,
            chromaticities_xy=fit.chromaticities_xy(repeats),
            readings=[reading.model_dump(mode="json") for reading in repeats.readings],
        )
        dimmest_cd_m2 = luminance[0] + min(checked_shares(profile)) * (luminance[-1] - luminance[0])
        noise = repeats.sd_cd_m2(dimmest_cd_m2) / dimmest_cd_m2
        standard_error = math.hypot(curve.uncertainty, noise / math.sqrt(MAX_REPEATS))
        tolerance = min(max(TOLERANCE, 3 * standard_error), MAX_TOLERANCE)
        check = self.bench.check(profile, tolerance, noise, self.max_readings)
        verification = Verification(
            **dict(check),
            patch_area=self.conditions.patch_area,
            noise=repeats.noise,
            drift=curve.drift,
            uncertainty=curve.uncertainty,
            additivity=fit.additivity(repeats, profile.channels_cd_m2),
            total_readings=self.bench.count,
        )
        return profile.model_copy(update={"verification": verification.model_dump(mode="json")})


def daily_check(bench: ScreenBench, profile: DisplayProfile) -> LuminanceCheck:
    """Measure whether a stored profile still holds."""
    bench.read([TOP] * 3, TOP / 2)  # a dark first reading upsets an LS-100
    return bench.check(profile, DAILY_TOLERANCE, profile.verification.get("noise", 0))


def _values_in_error(profile: DisplayProfile) -> list[int]:
    """Return the greys nearest to the levels that failed the profile's verification."""
    check = Verification.model_validate(profile.verification)
    greys_cd_m2 = [profile.black_cd_m2 + sum(lights) for lights in zip(*profile.channels_cd_m2, strict=True)]
    failed = [level for level in check.levels if abs(level.error) > check.tolerance]
    return [min(bisect(greys_cd_m2, level.requested_cd_m2), TOP) for level in failed]
