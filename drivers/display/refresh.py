"""Measuring whether flips wait for the screen's retrace, and how often that comes. No driver's word is taken."""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean, median

from ...calibration.display.profile import same_rate

MIN_PERIOD_S = 0.0019  # 500 Hz, with room
JITTER = 0.15  # of a period


def measure_hz(flip: Callable[[], float], frames: int, sleep: Callable[[float], None] = time.sleep) -> float | None:
    """Return the refresh rate, or None if there is no vsync. `flip` shows a frame and returns the time.

    Slow rendering can pass for a steady refresh. But work between flips lengthens its frames, while a retrace
    comes on time regardless.
    """
    idle = [b - a for a, b in pairwise([flip() for _ in range(frames // 2 + 1)])]
    period_s = median(idle)
    if period_s < MIN_PERIOD_S:
        return None
    times = [flip()]
    for _ in range(frames // 2):
        sleep(0.4 * period_s)
        times.append(flip())
    busy = [b - a for a, b in pairwise(times)]
    steady = [[s for s in intervals if abs(s - period_s) < JITTER * period_s] for intervals in (idle, busy)]
    if any(len(intervals) < 0.75 * len(idle) for intervals in steady):
        return None
    return 1 / fmean(steady[0] + steady[1])


def rates_agree(a_hz: float, b_hz: float) -> bool:
    """Tell whether two figures can be of one refresh rate. A system may cut 59.94 down to 59."""
    low_hz, high_hz = sorted((a_hz, b_hz))
    return same_rate(low_hz, high_hz) or (low_hz % 1 == 0 and high_hz < low_hz + 1.2)
