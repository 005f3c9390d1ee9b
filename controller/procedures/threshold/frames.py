"""A picture's duration and onset move in whole frames. A level between two would be recorded, but never shown."""

import math
from collections.abc import Iterator, Sequence

from ....study.comparisons import ASYNCHRONY
from ....study.display import DisplayRig
from .conditions import ThresholdCondition
from .settings import ThresholdSettings

DURATION = "duration_s"
TOLERANCE_FRAMES = 0.1  # so that 0.017 s is a frame at 60 Hz
TOLERANCE_OF_RATE = 0.002  # and 59.94 Hz is 60


def problems(
    settings: ThresholdSettings, conditions: Sequence[ThresholdCondition], screen: DisplayRig | None
) -> Iterator[str]:
    """Yield what is wrong with the times that a study of pictures varies."""
    in_frames = f"a picture's {settings.parameter} moves in whole frames"
    if DURATION in settings.rove | settings.rove_trials:
        yield f"a picture's {DURATION} moves in whole frames, so it cannot be roved. Give each duration a row."
    if settings.parameter not in (DURATION, ASYNCHRONY):
        return
    if settings.range:
        other_way = " Or make the picture the reference, and the sound the test." if settings.task == "order" else ""
        yield f"{in_frames}, so list those as levels in place of a range.{other_way}"
    elif screen and not screen.refresh_hz:
        yield f"{in_frames}. So that the levels can be checked, add refresh_hz under [display] in the rig file."
    elif screen and (rate_hz := screen.refresh_hz):
        standards = [each.base for each in conditions if each.base and settings.difference]
        for span_s in sorted({*settings.levels, *standards}):
            frames = span_s * rate_hz
            if not math.isclose(frames, round(frames), rel_tol=TOLERANCE_OF_RATE, abs_tol=TOLERANCE_FRAMES):
                yield (
                    f"{in_frames}, and {span_s:g} s is {frames:.1f} at {rate_hz:g} Hz. "
                    f"Use {math.floor(frames) / rate_hz:.4f} or {math.ceil(frames) / rate_hz:.4f}."
                )
