"""The speakers and a microphone, for calibration. Sound leaves by the driver's own chain and stream."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import soxr

from ...calibration.audio.speaker_profile import SpeakerProfile
from ...protocol.clock import now
from ...stimuli.sound.chain import Chain, OverLimit
from ...study.audio import AudioRig
from ...study.errors import UserError
from ..device import DeviceLost
from .hosts import exclusive, find, open_stream, portaudio, vanished
from .playback import Playback
from .stream import SILENCE_S, Stream

TAIL_S = 0.7  # for the latency and the room
SPARE_S = 3.0
SETTLING_S = 0.3  # an input can begin with a thump


@dataclass(frozen=True)
class Take:
    samples: np.ndarray  # at the microphone's rate
    onset_s: float  # of the feed, as the driver would report it with no stored latency
    first_sample_s: float  # when `samples[0]` came in, by PortAudio's account; only on the interface's own input
    handover_frame: int  # the frame that came in as the feed's first went out; a round trip counts from it


class Microphone:
    """The input that `[audio.microphone]` names."""

    def __init__(self, audio: AudioRig) -> None:
        settings = audio.microphone
        portaudio(asio="asio" in (audio.host_api + settings.host_api).lower())
        name = settings.device or audio.device
        host_api = settings.host_api or (audio.host_api if name == audio.device else "")
        self.endpoint, self.input = find(name, host_api, "input", settings.input), settings.input
        self.rate_hz = settings.sample_rate_hz or (
            audio.sample_rate_hz if name == audio.device else self.endpoint.rate_hz
        )
        self.channels = self.endpoint.channels if "WASAPI" in self.endpoint.host_api else self.input
        self.stream: Any = None

    def open(self) -> None:
        """Open the input on a stream of its own."""
        endpoint, settings = self.endpoint, exclusive(self.endpoint)
        self.stream = open_stream("Recorder", endpoint, self.rate_hz, endpoint.index, self.channels, settings)

    def listen(self, duration_s: float) -> np.ndarray:
        samples, action = self.record(SETTLING_S + duration_s)
        self.wait(action, len(samples))
        return samples[round(SETTLING_S * self.rate_hz) :]

    def record(self, duration_s: float) -> tuple[np.ndarray, Any]:
        samples = np.zeros(round(duration_s * self.rate_hz), np.float32)
        return samples, self.stream.record_buffer(samples, [self.input])

    def wait(self, action: Any, frames: int) -> None:
        done, moved_s = -1, now()
        while action.done_frames < frames and action in self.stream.actions:
            if action.done_frames > done:
                done, moved_s = action.done_frames, now()
            elif now() - moved_s > SILENCE_S:
                raise vanished(self.endpoint)
            time.sleep(0.005)


class DeviceBooth:
    """A `calibration.audio.booth.Booth` on real devices."""

    def __init__(self, audio: AudioRig, *, listening: bool) -> None:
        self.audio = audio
        self.microphone = microphone = Microphone(audio) if listening else None
        # ASIO allows one stream on a device, so the interface's own input shares the output's.
        self.duplex = bool(
            microphone and microphone.endpoint.index == find(audio.device, audio.host_api, "output", 1).index
        )
        self.stream = Stream(
            audio, inputs=(microphone.endpoint, microphone.channels) if microphone and self.duplex else None
        )
        self.host_api = self.stream.endpoint.host_api
        if microphone and self.duplex:
            microphone.stream, microphone.rate_hz = self.stream.mixer, audio.sample_rate_hz
        elif microphone:
            microphone.open()
        if microphone:
            microphone.listen(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if not isinstance(error, DeviceLost):  # closing a vanished device hangs
            if self.microphone and not self.duplex:
                self.microphone.stream.close()
            self.stream.close()

    def play(self, feed: np.ndarray, profile: SpeakerProfile | None) -> float:
        """Play to the end, and return the onset as the driver would report it with no stored latency."""
        with self._playing(self._admit(feed, profile)) as playback:
            return self._finish(playback)

    @contextmanager
    def sounding(self, feed: np.ndarray, profile: SpeakerProfile | None) -> Iterator[None]:
        with self._playing(self._admit(feed, profile)):
            yield

    def take(self, feed: np.ndarray, profile: SpeakerProfile | None) -> np.ndarray:
        take, rate_hz = self.record(feed, profile), self._microphone.rate_hz
        samples = take.samples[max(take.handover_frame - rate_hz // 10, 0) :]
        return (
            samples if rate_hz == self.stream.rate_hz else soxr.resample(samples, rate_hz, self.stream.rate_hz, "VHQ")
        )

    def record(self, feed: np.ndarray, profile: SpeakerProfile | None) -> Take:
        """Play, and record from before until after."""
        microphone, rate_hz = self._microphone, self.stream.rate_hz
        admitted = self._admit(np.pad(feed, ((0, round(TAIL_S * rate_hz)), (0, 0))), profile)
        samples, recording = microphone.record(len(admitted) / rate_hz + SPARE_S)
        with self._playing(admitted) as playback:
            while True:  # both counts must come from between the same two callbacks
                played, recorded = playback.action.done_frames, recording.done_frames
                if played == playback.action.done_frames:
                    break
            first_sample_s = recording.actual_time + self.stream.offset_s()
            onset_s = self._finish(playback)
        handover = recorded - round(played * microphone.rate_hz / rate_hz)
        microphone.wait(recording, handover + round(len(admitted) * microphone.rate_hz / rate_hz))
        microphone.stream.cancel(recording)
        return Take(samples[: recording.done_frames], onset_s, first_sample_s, handover)

    @property
    def _microphone(self) -> Microphone:
        assert self.microphone, "opened without listening"
        return self.microphone

    def _admit(self, feed: np.ndarray, profile: SpeakerProfile | None) -> np.ndarray:
        if profile:
            profile.refuse_other_host(self.host_api)
            feed = profile.correct(feed, list(self.audio.speakers))  # each speaker alone, with no bass management
        try:
            return Chain(self.audio, profile).admit(feed.astype(np.float32, order="C")).feed
        except OverLimit as error:
            raise UserError(
                f"The test signal was not played, since {error.excess}. Make it {error.excess_db:g} dB softer with the "
                "command's option for its level in dBFS."
            ) from error

    @contextmanager
    def _playing(self, admitted: np.ndarray) -> Iterator[Playback]:
        playback = self.stream.play(admitted, now() + self.stream.notice_s)
        try:
            while not playback.action.done_frames:
                playback.follow()  # which begins it even if the stream's clock has jumped
                self.stream.watch()
                time.sleep(0.001)
            yield playback
        finally:  # Ctrl-C, too, ends it without a click
            playback.fade()

    def _finish(self, playback: Playback) -> float:
        while not playback.follow() or playback.onset_s is None:
            self.stream.watch()
            time.sleep(0.004)
        return playback.onset_s
