"""Plays what the listener switches to. A ring buffer is kept well ahead of the device, and a press rewrites it."""

import copy
import time

import numpy as np

from ...protocol.clock import now
from ...protocol.messages import Control, Switched
from ...stimuli.sound.switching import Programme
from .playback import Playback
from .stream import Stream

AHEAD_S = 0.7  # the longest that this process may be held up without a dropout
REWRITE_S = 0.008  # kept free before the device's next block, to rewrite the ring in
IDLE_S = 0.25  # after so much silence the ring stops, so that the next sound needs no rewriting


class Switcher:
    def __init__(self, stream: Stream, programme: Programme, latency_s: float) -> None:
        self.stream, self.programme, self.latency_s = stream, programme, latency_s
        self.ahead_frames = round(AHEAD_S * stream.rate_hz)
        self.rewrite_s = REWRITE_S
        self.playback: Playback | None = None  # frames count from its start
        self.pending: list[tuple[int, Switched]] = []  # each with the frame at which it will take effect
        self.reports: list[Switched] = []
        self.written = self.taken = 0
        self.looked_s = self.called_s = 0.0  # the device took its last block after `called_s`
        self.misses = self.reported_underruns = 0
        self.has_played = False

    def obey(self, control: Control) -> None:
        if control.action == "switch" and control.position not in self.programme.versions:
            return
        self._follow()
        if self.playback:
            frame = self._rewrite(control)
        else:
            frame = _apply(self.programme, control, 0)
            if self.programme.playing:
                self._begin()
        self.pending.append((frame, self._report(control.action, frame)))

    def poll(self) -> list[Switched]:
        """Keep the ring filled, and return what has taken effect since the last call."""
        self._follow()
        reports, self.reports = self.reports, []
        return reports

    def halt(self) -> None:
        """Fade out, and return once the device has taken the last sample."""
        if self.playback and not self.stream.lost:
            end = self._rewrite(Control(cue=0, time_s=now(), action="stop"))
            while self.playback and self.taken < end:
                self.stream.watch()
                time.sleep(0.002)
                self._follow()
            self._end()

    def _begin(self) -> None:
        import rtmixer

        self.memory = np.zeros((1 << self.ahead_frames.bit_length(), self.programme.channels), np.float32)
        self.ring = rtmixer.RingBuffer(self.memory[0].nbytes, buffer=self.memory)
        self.written = self.taken = self.misses = self.reported_underruns = 0
        self._fill()
        self.looked_s = self.called_s = now() - self.stream.block_s
        self.playback, self.has_played = self.stream.play_ring(self.ring, self.memory), True

    def _end(self) -> None:
        if self.playback:
            self.stream.wait(self.stream.mixer.cancel(self.playback.action))
        self.playback, self.programme.playing, self.programme.stretches = None, None, []

    def _follow(self) -> None:
        playback, programme = self.playback, self.programme
        if not playback:
            self._release(self.taken)
            return
        ran_dry = playback.follow()
        self._look(playback)
        if programme.playing and (ran_dry or programme.playing.stop <= self.taken):
            end, programme.playing = min(programme.playing.stop, self.taken), None
            self.misses += ran_dry
            self.pending = [*(each for each in self.pending if each[0] < end), (end, self._report("end", end))]
        if playback.onset_s is not None:
            self._release(self.taken if ran_dry else self.taken - 1)
        silent_from = max((stretch.stop for stretch in programme.stretches), default=0)
        if ran_dry or self.taken > silent_from + IDLE_S * self.stream.rate_hz:
            self._end()
        else:
            programme.forget(self.taken)
            self._fill()

    def _look(self, playback: Playback) -> None:
        looked_s, taken = now(), playback.action.done_frames
        if taken != self.taken:
            self.called_s = self.looked_s
        self.looked_s, self.taken = looked_s, taken

    def _fill(self) -> None:
        if (frames := self.taken + self.ahead_frames - self.written) > 0:
            self._write(self.written, self.programme.render(self.written, frames))
            self.ring.advance_write_index(frames)
            self.written += frames

    def _rewrite(self, control: Control) -> int:
        """Change the programme from the first frame that is safe to change, and the ring with it."""
        assert self.playback
        while True:
            first, programme = self._first_free(self.rewrite_s), copy.copy(self.programme)
            frame = _apply(programme, control, first)
            samples = programme.render(first, max(self.written - first, 0))
            if first >= self._first_free(self.rewrite_s / 2):  # or else this process was held up meanwhile
                break
        self._write(first, samples)
        if self.playback.action.done_frames > first:  # the device came early, and may have missed the fade
            self.misses, self.rewrite_s = self.misses + 1, min(2 * self.rewrite_s, AHEAD_S / 4)
        self.programme = programme
        # A version that has not begun never will.
        self.pending = [each for each in self.pending if each[0] < first or each[1].position is None]
        return frame

    def _first_free(self, within_s: float) -> int:
        """Return the first frame that the device will not take within so many seconds."""
        assert self.playback
        self._look(self.playback)
        block_s = self.stream.block_s
        blocks = int((min(now() - self.called_s, block_s) + within_s) / block_s)
        return self.taken + blocks * self.stream.block_frames

    def _write(self, first: int, samples: np.ndarray) -> None:
        start = first % len(self.memory)
        head, rest = np.split(samples, [len(self.memory) - start])
        self.memory[start : start + len(head)], self.memory[: len(rest)] = head, rest

    def _report(self, action: str, frame: int) -> Switched:
        playing, loop, rate_hz = self.programme.playing, self.programme.loop, self.stream.rate_hz
        return Switched.model_validate(
            {"action": action, "time_s": now()}
            | ({"position": playing.position, "at_s": playing.place_at(frame) / rate_hz} if playing else {})
            | ({"from_s": loop[0] / rate_hz, "to_s": loop[1] / rate_hz} if loop else {})
        )

    def _release(self, last_frame: int) -> None:
        """Report what took effect up to this frame, with the time at which it was heard."""
        playback = self.playback
        while self.pending and (self.pending[0][0] <= last_frame or not playback):
            frame, report = self.pending.pop(0)
            if playback and playback.onset_s is not None:
                report.time_s = playback.onset_s + playback.stalled_s + frame / self.stream.rate_hz + self.latency_s
                underruns = playback.underruns + self.misses
                report.underruns, self.reported_underruns = underruns - self.reported_underruns, underruns
            self.reports.append(report)


def _apply(programme: Programme, control: Control, frame: int) -> int:
    if control.action == "switch" and control.position is not None:
        return programme.switch(control.position, frame)
    if control.action == "loop":
        is_set = control.from_s is not None or control.to_s is not None
        region_s = control.from_s or 0.0, np.inf if control.to_s is None else control.to_s
        return programme.set_loop(region_s if is_set else None, frame)
    return programme.stop(frame)
