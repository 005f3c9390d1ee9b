"""A presentation counted in frames: which one is next, when it is due, and what became of it. It does no I/O."""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ...protocol.items import Item
from ...protocol.messages import Played
from ...stimuli.picture.light import ROUNDING
from ...stimuli.picture.limits import frames
from ...study.display import PictureSettings
from .layers import Age

LATE_S = 0.05
# A flip that takes longer has stalled. Without vsync it includes drawing, which may be done in software.
MAX_FLIP_FRAMES, MAX_FLIP_S = 2.5, 0.1


def envelope(settings: PictureSettings, time_s: float, duration_s: float) -> float:
    """Return the gain at this time after a stimulus's onset."""
    width_s = settings.envelope_s or duration_s / 2
    if settings.envelope == "gaussian":
        return math.exp(-0.5 * ((time_s - duration_s / 2) / width_s) ** 2)
    if settings.envelope == "cosine":
        return 0.5 - 0.5 * math.cos(math.pi * min(1, time_s / width_s, (duration_s - time_s) / width_s))
    return 1.0


def _spans(items: Sequence[Item], refresh_hz: float, are_pictures: bool) -> dict[int, tuple[int, int | None]]:
    """Return, by position, an item's first frame and the first without it.

    A picture that follows another counts from that one's last frame. Onsets that were rounded apart could make the
    two overlap, and would make equal gaps differ.
    """
    spans: dict[int, tuple[int, int | None]] = {}
    end, end_s = None, 0.0
    for item in items:
        if item.onset_s is None:
            continue
        if are_pictures and end and item.onset_s >= end_s - ROUNDING:
            first = end + round((item.onset_s - end_s) * refresh_hz + ROUNDING)  # so that half frames all go one way
        else:
            first = round(item.onset_s * refresh_hz)
        end = first + frames(item.duration_s, refresh_hz) if item.duration_s else None
        spans[item.position], end_s = (first, end), item.onset_s + (item.duration_s or 0)
    return spans


class Instant(NamedTuple):
    """Where a presentation stands in one frame."""

    active: Mapping[int, Age] = MappingProxyType({})  # the items that are shown or heard, by position
    has_started: bool = False
    has_ended: bool = False  # no timed item is left
    is_open: bool = False  # a press would count


class FrameSchedule:
    """Pictures keep their number of frames from when they really appeared. All else keeps in step with the sound.

    `pictures` are the positions of the items that are pictures. If one `moves`, frames go on after the report.
    """

    def __init__(
        self, items: Sequence[Item], refresh_hz: float, *, pictures: Collection[int], vsync: bool, moves: bool = False
    ) -> None:
        self.period_s, self.pictures, self.vsync, self.moves = 1 / refresh_hz, pictures, vsync, moves
        self._has_sounds = any(item.position not in pictures for item in items if item.onset_s is not None)
        self.spans = _spans(items, refresh_hz, not self._has_sounds)
        self.changes = sorted({0, *(frame for span in self.spans.values() for frame in span if frame is not None)})
        # By first frame. Among sounds, a picture takes the retrace nearest to its onset, and not to a rounded one.
        among_sounds = [item for item in items if self._has_sounds and item.position in pictures]
        self._onsets_s = {self.spans[item.position][0]: item.onset_s for item in among_sounds if item.onset_s}
        self.frame = self.dropped = 0
        self.start_s = self.due_s = math.inf
        self.is_counting = False  # the next frame must follow the last one at once
        self._changed_s: dict[int, float] = {}
        self._stalled_s: dict[int, float] = {}  # by frame: how much earlier than its time stamp it may have appeared

    def start(self, start_s: float) -> None:
        self.start_s, self.due_s = start_s, start_s + self._onsets_s.get(0, 0)

    @property
    def is_running(self) -> bool:
        return bool(self._changed_s) and not self.has_ended

    @property
    def has_ended(self) -> bool:
        return self.changes[-1] in self._changed_s

    @property
    def lead_s(self) -> float:
        """How long before it is due a frame is handed over. With vsync it then waits for the retrace."""
        return self.period_s * (0.8 if self.is_counting else 0.5) if self.vsync else 0.0

    def onsets_s(self) -> dict[int, float]:
        """Return, by position, when each item that has begun did so."""
        return {p: self._changed_s[first] for p, (first, _) in self.spans.items() if first in self._changed_s}

    def active(self, frame: int) -> list[int]:
        return [position for position, (first, end) in self.spans.items() if first <= frame < (end or math.inf)]

    def instant(self, frame: int, settings: PictureSettings, waits_for_end: bool = False) -> Instant:
        ages, has_ended = {}, frame >= self.changes[-1]
        for position in self.active(frame):
            first, end = self.spans[position]
            time_s, gain = (frame - first) * self.period_s, 1.0
            if end and position in self.pictures:
                gain = envelope(settings, time_s + self.period_s / 2, (end - first) * self.period_s)
            ages[position] = Age(frame - first, time_s, gain)
        return Instant(ages, True, has_ended, is_open=has_ended or not waits_for_end)

    def shown(self, time_s: float, flip_s: float = 0.0) -> Played | None:
        """Take the end of the frame's flip, which took `flip_s`. Return the report if the last timed item has ended."""
        if flip_s > (MAX_FLIP_FRAMES * self.period_s if self.vsync else MAX_FLIP_S):
            self._stalled_s[self.frame] = flip_s
        # A sound's moment may fall midway between two retraces, and then neither of them is a missed frame.
        allowed = 0.75 if self.vsync and not self.is_counting else 0.5
        missed = max(0, math.ceil((time_s - self.due_s) / self.period_s - allowed)) if self.frame else 0
        self.dropped += missed
        if self.frame in self.changes:
            self._changed_s[self.frame] = time_s
        played = self._report(time_s) if self.frame == self.changes[-1] else None
        self._schedule_next(time_s, missed)
        return played

    def _schedule_next(self, time_s: float, missed: int) -> None:
        change = next((frame for frame in self.changes if frame > self.frame), None)
        was_counting, self.is_counting = self.is_counting, self._counts_from(self.frame)
        if self.is_counting:
            # Without a retrace to go by, motion that has no end must keep to the clock, or its rate would stray.
            anew = self.vsync or (missed and change) or not was_counting
            self.due_s = time_s + self.period_s if anew else self.due_s + (1 + missed) * self.period_s
            self.frame = min(self.frame + 1 + missed, change or sys.maxsize)
        elif change:
            after_s = self._onsets_s.get(change, change * self.period_s)
            self.due_s, self.frame = max(self.start_s + after_s, time_s + self.period_s), change
        else:
            self.due_s = math.inf

    def _counts_from(self, frame: int) -> bool:
        shown = [self.spans[position] for position in self.active(frame) if position in self.pictures]
        is_between_pictures = not self._has_sounds and frame < self.changes[-1]
        return is_between_pictures or any(end or self.moves for _, end in shown)

    def _report(self, end_s: float) -> Played:
        """Report the pictures, or the sounds' buttons if there are none."""
        changed_s, pictures = self._changed_s, [span for p, span in self.spans.items() if p in self.pictures]
        spans_s = [changed_s[end] - changed_s[first] + self._stalled_s.get(first, 0) for first, end in pictures if end]
        return Played(
            onsets_s=[changed_s[first] for first, _ in pictures or self.spans.values()] or [changed_s[0]],
            end_s=end_s,
            # In whole frames, so that the jitter of a time stamp spoils no presentation.
            durations_s=[round(span_s / self.period_s) * self.period_s for span_s in spans_s],
            dropped_frames=self.dropped,
            late=changed_s[0] - self.start_s > LATE_S,
        )
