"""One buffer on its way out of a stream: when it began, whether it stalled, and ending it early."""

import time
from typing import TYPE_CHECKING, Any

import numpy as np

from ...calibration.audio.acoustics import rising
from ...protocol.clock import now

if TYPE_CHECKING:
    from .stream import Stream

FADE_S = 0.02
MARGIN_S = 0.02  # for a busy machine to get from one line of Python to the next
STALL_S = 0.1  # falling this far behind the clock is a dropout, whether or not PortAudio flags one


class Playback:
    def __init__(self, stream: "Stream", feed: np.ndarray, action: Any, due_s: float, silent_frames: int = 0) -> None:
        self.stream, self.feed, self.action = stream, feed, action
        self.due_s, self.silent_frames = due_s, silent_frames
        self.onset_s: float | None = None  # known once it has begun
        self.behind_s = 0.0

    def follow(self) -> bool:
        """Compare its progress with the clock. True once the device has taken all of it."""
        moment_s, done_frames = now(), self.action.done_frames
        done = self.action not in self.stream.mixer.actions
        if self.onset_s is None and not self.action.done_frames and moment_s > self.due_s + STALL_S:
            # The stream's clock has jumped, and may never reach the start. It begins now, and is reported late.
            self.action.requested_time, self.onset_s = 0, moment_s + self.stream.notice_s
        if self.onset_s is None and self.action.done_frames:
            self.onset_s = self.action.actual_time + self.stream.offset_s()
        if self.onset_s is not None and done_frames and not done:
            played_s = (done_frames - self.silent_frames) / self.stream.rate_hz
            self.behind_s = max(self.behind_s, moment_s - self.onset_s - played_s)
        return done

    @property
    def stalled_s(self) -> float:
        return self.behind_s if self.behind_s > STALL_S + self.stream.block_s else 0.0

    @property
    def underruns(self) -> int:
        return max(self.action.stats.output_underflows, int(self.stalled_s > 0))

    def fade(self) -> None:
        """End it without a click, by rewriting the samples just ahead of the callback."""
        stream, action = self.stream, self.action
        if stream.lost or action not in stream.mixer.actions:
            return
        ramp = rising(round(FADE_S * stream.rate_hz))[::-1, None]
        ahead = stream.block_frames + round(MARGIN_S * stream.rate_hz)
        if action.done_frames or self.due_s - now() < stream.notice_s + stream.block_s:
            first = action.done_frames + ahead
            fading = self.feed[first : first + len(ramp)]
            fading *= ramp[: len(fading)]
            self.feed[first + len(ramp) :] = 0
            while action.done_frames < first + len(ramp) and not self.follow():
                stream.watch()
                time.sleep(0.002)
        stream.wait(stream.mixer.cancel(action))
