"""An open output, fed by rtmixer's C callback so that no Python code runs between a buffer and the device."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...calibration.timing.profile import AudioMode, Latency, stored_latency
from ...protocol.clock import ClockReading, now
from ...protocol.messages import Facts
from ...study.audio import AudioRig
from .hosts import MME, WASAPI, Endpoint, exclusive, find, open_stream, portaudio, vanished
from .playback import MARGIN_S, Playback

SILENCE_S = 5.0  # a callback that has not run for this long will not run again
PING_S = 0.25
MAX_TICK_S = 0.05  # a stream's clock that stands still for this long does not run
PROMPT_S = 0.0002


class Stream:
    def __init__(self, audio: AudioRig, *, inputs: tuple[Endpoint, int] | None = None) -> None:
        """Open the rig's output, and with it the first so many channels of an input on the same clock."""
        self.outputs, self.rate_hz = list(audio.speakers.values()), audio.sample_rate_hz
        self.endpoint = endpoint = find(audio.device, audio.host_api, "output", max(self.outputs))
        # WASAPI opens all channels or none. Elsewhere the count must be even: systems copy a mono stream to two
        # outputs, and PortAudio on ALSA copies the last of any odd number to the next output of a fixed device.
        even = max(self.outputs) + max(self.outputs) % 2
        channels = endpoint.channels if endpoint.host_api == WASAPI else min(even, endpoint.channels)
        extra = exclusive(endpoint)
        if inputs:
            source, count = inputs
            devices, settings = (source.index, endpoint.index), (exclusive(source), extra)
            self.mixer = open_stream("MixerAndRecorder", endpoint, self.rate_hz, devices, (count, channels), settings)
        else:
            self.mixer = open_stream("Mixer", endpoint, self.rate_hz, endpoint.index, channels, extra)
        self.lost = False
        self.on_play: Callable[[float], object] = lambda due_s: None  # for a calibration that sends triggers
        self.block_frames, self.lead_s = 0, 0.0  # `lead_s`: from the callback to the output
        self._timed = False  # whether the host API's time stamps can be believed
        self._ping: Any = None
        self._pinged_s = now()
        self._probe()

    def _probe(self) -> None:
        asked_s = 0.0
        for _ in range(2):  # the first blocks of a stream come in a burst
            asked_s = self.mixer.time
            probe = self.mixer.play_buffer(np.zeros(self.rate_hz // 200, np.float32), 1)
            self.wait(probe)
            self.block_frames, self.lead_s = probe.stats.max_blocksize, probe.actual_time - asked_s
        first, second = self._next_tick(), self._next_tick()
        self._timed = 0 < asked_s < second.theirs_s and -0.1 < self.lead_s < 2
        self.tick_s = round(abs(second.theirs_s - first.theirs_s), 4) if self._timed else None
        self.lead_s = max(self.lead_s, 0) if self._timed else min(max(np.max(self.mixer.latency), 0), 0.5)

    @property
    def mode(self) -> AudioMode:
        name, host_api = self.endpoint.lasting_name, self.endpoint.host_api
        # Only under JACK and ASIO is the block size a setting. Elsewhere it varies from one callback to the next.
        block_frames = self.block_frames if host_api.startswith(("JACK", "ASIO")) else 0
        timing = "time stamps" if self._timed else "counted frames"
        return AudioMode(
            device=name, host_api=host_api, sample_rate_hz=self.rate_hz, block_frames=block_frames, timing=timing
        )

    @property
    def facts(self) -> Facts:
        return {
            **self.mode.model_dump(),
            "device": self.endpoint.name,
            "block_frames": self.block_frames,
            "clock_tick_s": self.tick_s,
            "portaudio": portaudio().get_portaudio_version()[1],
        }

    def latency(self, rig_folder: Path) -> Latency:
        """Return how much later than its time stamps say a sound comes out: as measured, or else as far as known."""
        stored = stored_latency(rig_folder, self.mode)
        if stored.facts["timing_profile"] or self.endpoint.host_api != MME:
            return stored
        queued_s = round(max(float(np.max(self.mixer.latency)) - self.lead_s, 0), 4)  # its stamps leave this out
        return Latency(queued_s, {**stored.facts, "latency_s": queued_s, "latency_is_estimate": True})

    @property
    def block_s(self) -> float:
        return self.block_frames / self.rate_hz

    @property
    def notice_s(self) -> float:
        return self.lead_s + self.block_s + (self.tick_s or 0) + MARGIN_S

    def play(self, feed: np.ndarray, start_s: float) -> Playback:
        """Play frames x speakers. The feed now belongs to the playback, which fades it in place."""
        due_s = max(start_s, now())
        self.on_play(due_s)
        if self._timed:
            return Playback(self, feed, self.mixer.play_buffer(feed, self.outputs, start_s - self.offset_s()), due_s)
        silent_frames = round(min(max(due_s - now() - self.lead_s, 0), 60) * self.rate_hz)
        feed = np.pad(feed, ((silent_frames, 0), (0, 0)))
        playback = Playback(self, feed, self.mixer.play_buffer(feed, self.outputs), due_s, silent_frames)
        playback.onset_s = now() + self.lead_s + silent_frames / self.rate_hz
        return playback

    def play_ring(self, ring: Any, memory: np.ndarray) -> Playback:
        """Play from one of rtmixer's ring buffers at once, until it runs dry. `memory` is what it is made of."""
        playback = Playback(self, memory, self.mixer.play_ringbuffer(ring, self.outputs), now() + self.notice_s)
        if not self._timed:
            playback.onset_s = now() + self.lead_s
        return playback

    def offset_s(self) -> float:
        """Return our clock less the stream's, from a reading that nothing held up."""
        readings = [self._next_tick()]
        while readings[-1].uncertainty_s > PROMPT_S and len(readings) < 3:
            readings.append(self._next_tick())
        best = min(readings, key=lambda reading: reading.uncertainty_s)
        return best.ours_s - best.theirs_s

    def _next_tick(self) -> ClockReading:
        """Read the stream's clock just as it moves on. ASIO's moves in steps, and is behind between them."""
        before_s, last_s = now(), self.mixer.time
        deadline_s = before_s + MAX_TICK_S
        while True:
            asked_s, stream_s = now(), self.mixer.time
            if stream_s != last_s or asked_s > deadline_s:
                return ClockReading(before_s, stream_s, now())
            before_s = asked_s

    def wait(self, action: Any) -> None:
        while action in self.mixer.actions:
            self.watch()
            time.sleep(0.002)

    def watch(self) -> None:
        """Raise `DeviceLost` if the stream has stopped, or claims to run while its callback does not."""
        waited_s = now() - self._pinged_s
        unanswered = self._ping is not None and self._ping in self.mixer.actions
        try:
            self.lost |= not self.mixer.active or (unanswered and waited_s > SILENCE_S)
        except portaudio().PortAudioError:
            self.lost = True
        if self.lost:
            raise vanished(self.endpoint)
        if not unanswered and waited_s > PING_S:
            self._ping, self._pinged_s = self.mixer.fetch_and_reset_stats(), now()

    def close(self) -> None:
        self.mixer.stop()  # unlike `close`, it lets the last blocks out
        self.mixer.close()
