"""Telling presses from the repeats of a held button, on a box that sends the same byte for both."""

import math
from dataclasses import dataclass

from .reader import Press

QUICKEST_S = 0.27  # nobody answers twice in this time, so a byte that comes sooner is a repeat
SLOWEST_S = 0.55  # between the repeats of a slow box
MAX_DELAY_S = 2.5  # before the first repeat
BOUNCE_S = 0.015
DOUBLE_TAP_S = 0.12  # no finger is quicker
SLACK = 1.3  # for the jitter of an interval


@dataclass
class Hold:
    """The bytes of one button since its press."""

    last_s: float
    delay_s: float = 0.0  # from the press to the second byte
    undecided: Press | None = None  # the second byte, which is a press if no third follows
    ends_s: float = math.inf  # unless another byte comes first


class Holds:
    """A held button sends a train of bytes, often after a delay.

    The first byte counts at once. A second, soon after, may be the first repeat, so it counts only once it is clear
    that no train follows. `repeat_s` is the box's longest wait before or between repeats, if that is known.
    """

    def __init__(self, repeat_s: float | None = None) -> None:
        self._quickest_s = QUICKEST_S if repeat_s is None else SLACK * repeat_s
        self._longest_delay_s = MAX_DELAY_S if repeat_s is None else self._quickest_s
        self._holds: dict[int, Hold] = {}

    def sent(self, press: Press) -> list[Press]:
        """Return the presses that this byte establishes."""
        hold = self._holds.get(press.button)
        if hold and hold.undecided and press.time_s > hold.ends_s:
            return self._ended(press.button) + self.sent(press)
        if hold is None or (not hold.delay_s and press.time_s - hold.last_s >= self._longest_delay_s):
            self._holds[press.button] = Hold(press.time_s)
            return [press]
        self._extend(hold, press)
        return []

    def released(self, button: int) -> list[Press]:
        """Take the box's word that the button is up, and return the press that this establishes."""
        hold = self._holds.pop(button, None)
        return [hold.undecided] if hold and hold.undecided else []

    def silent(self, until_s: float) -> list[Press]:
        """End the trains that are over, given all bytes up to this time. A stall of this process is no silence."""
        over = [button for button, hold in self._holds.items() if until_s > hold.ends_s]
        return [press for button in over for press in self._ended(button)]

    def forget(self, since_s: float) -> None:
        """Drop the bytes since this time as noise. A train goes on, but a lone byte must not hold up a press."""
        self._holds = {
            button: hold
            for button, hold in self._holds.items()
            if hold.last_s < since_s or (hold.delay_s and not hold.undecided)
        }

    @property
    def undecided_since_s(self) -> float:
        """When the earliest byte came that may yet turn out to be a press."""
        return min((hold.last_s for hold in self._holds.values() if hold.undecided), default=math.inf)

    def _extend(self, hold: Hold, press: Press) -> None:
        interval_s = press.time_s - hold.last_s
        if interval_s < BOUNCE_S:
            return
        is_train = bool(hold.delay_s) or interval_s < DOUBLE_TAP_S
        hold.undecided = press if not is_train and interval_s > self._quickest_s else None
        hold.last_s, hold.delay_s = press.time_s, hold.delay_s or interval_s
        hold.ends_s = press.time_s + max(self._quickest_s, SLACK * interval_s if interval_s <= SLOWEST_S else 0)
        if is_train:  # it shows the delay of this box, so from now on a later byte is a press at once
            self._longest_delay_s = min(self._longest_delay_s, max(self._quickest_s, SLACK * hold.delay_s))

    def _ended(self, button: int) -> list[Press]:
        hold = self._holds.pop(button)
        if not hold.undecided:
            return []
        self._holds[button] = Hold(hold.last_s)
        return [hold.undecided]
