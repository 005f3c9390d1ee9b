"""`psyrig calibrate timing`: connects the trials to the display and audio drivers and to a Cedrus pad's sensors."""

import statistics
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...calibration.audio.booth import noise_from
from ...calibration.audio.speaker_profile import SpeakerProfile
from ...calibration.timing import trials
from ...calibration.timing.profile import Method, TimingProfile, same_mode
from ...drivers.audio.booth import DeviceBooth
from ...drivers.buttons import cedrus
from ...drivers.triggers import TriggerBox
from ...stimuli.sound.chain import Chain
from ...study.errors import UserError
from ...study.files import suggestion
from ...study.triggers import MAX_CODE
from .patch_operator import patch_operator
from .rig_file import RigFile
from .terminal import Terminal, progress_bar

BURST_S = 0.03
LOOP_BACK_TRIALS = 3  # it is exact to the sample


class Burst(NamedTuple):
    """Noise with a sharp onset, on one speaker."""

    speaker: str
    feed: np.ndarray
    alignment: SpeakerProfile | None  # it is played through this, as a study's sounds are

    @property
    def aligning_frames(self) -> int:
        return self.alignment.speakers[self.speaker].delay_frames if self.alignment else 0


@dataclass(frozen=True)
class Timing:
    file: RigFile
    terminal: Terminal
    trials: int
    threshold: int | None
    speaker: str
    level_dbfs: float

    def calibrate(self, methods: list[Method]) -> None:
        self.file.try_writing()
        for method in methods or self._possible():
            profile = self._measure(method)
            print(f"{_describe(profile)}\nProfile: {profile.save(self.file.folder)}")

    def verify(self, methods: list[Method]) -> None:
        stored = [profile for _, profile in TimingProfile.stored(self.file.folder)]
        if not stored:
            raise UserError(f"There is no latency to verify. Run: psyrig calibrate timing --rig {self.file.path}")
        latest: dict[type, Method] = {type(profile.mode): profile.method for profile in reversed(stored)}
        changes = []
        for method in methods or latest.values():
            fresh = self._measure(method)
            print(_describe(fresh))
            old = next((profile for profile in stored if same_mode(profile.mode, fresh.mode)), None)
            if old is None:
                changes.append(f"No latency is stored for {fresh.mode}.")
            elif not trials.still_holds(old, fresh):
                changes.append(f"The stored latency of {fresh.mode} is {1000 * old.latency_s:.1f} ms.")
        if changes:
            raise UserError(
                f"{' '.join(changes)} Undo what changed, or run: psyrig calibrate timing --rig {self.file.path}"
            )
        print("The stored timing still holds.")

    def _possible(self) -> list[Method]:
        """List the methods that the rig's pads have sensors for, or else the loop-back."""
        sensors = {sensor for pad in self._pads() for sensor in ("light", "sound") if pad.has(sensor)}
        methods: list[Method] = ["light sensor"] if "light" in sensors else []
        if self.file.rig.audio and "sound" in sensors:
            methods.append("microphone")
        elif self.file.rig.audio and methods:
            print("No pad has a microphone input, so measure the sound afterwards with --by loop-back.")
        elif self.file.rig.audio:
            methods.append("loop-back")
        if not methods:
            raise UserError(
                f"{self.file.path} has nothing to measure timing with. It takes a Cedrus RB-x40 or Riponda under "
                "[[buttons]], or an [audio] interface with an input."
            )
        return methods

    def _measure(self, method: Method) -> TimingProfile:
        measure = {"light sensor": self._by_light, "microphone": self._by_sound, "loop-back": self._by_cable}[method]
        triggers = self.file.rig.triggers
        with closing(TriggerBox(triggers)) if triggers else nullcontext() as box:
            return measure(box)

    def _by_light(self, box: TriggerBox | None) -> TimingProfile:
        with self._pad_with("light") as pad, patch_operator(self.file.rig.display) as operator:
            patch = operator.patch
            if not self.terminal.yes:
                operator.ask("Fix the pad's light sensor on the white square, then press Enter. Esc stops.")

            def darken() -> None:
                patch.flash(False)
                operator.idle()

            delays_s = self._trials(pad, "light", lambda: _pulse(box, patch.flash(True)), darken)
            return _with_lags(trials.summary(patch.mode, "light sensor", str(pad.facts["device"]), delays_s), box)

    def _by_sound(self, box: TriggerBox | None) -> TimingProfile:
        burst = self._burst()
        with self._pad_with("sound") as pad, DeviceBooth(self.file.audio(), listening=False) as booth:
            self.terminal.require(
                f"Bursts of noise will come from {burst.speaker}. Is the pad's microphone at the listener's head?"
            )
            stream, instrument = booth.stream, str(pad.facts["device"])
            stream.on_play = lambda due_s: _pulse(box, due_s)
            delays_s = self._trials(pad, "sound", lambda: booth.play(burst.feed, burst.alignment), lambda: None)
            profile = trials.summary(stream.mode, "microphone", instrument, delays_s, clock_tick_s=stream.tick_s)
            return _with_lags(profile, box)

    def _by_cable(self, box: TriggerBox | None) -> TimingProfile:
        audio, burst = self.file.audio(), self._burst()
        cable = f"output {audio.speakers[burst.speaker]} to input {audio.microphone.input}"
        trigger_input = box and box.rig.input
        if trigger_input == audio.microphone.input:
            raise UserError(f"The loop-back and the trigger line share input {trigger_input}. Give each its own.")
        # Both inputs must be on one stream, since the round trip may differ from one stream to the next.
        both = audio.microphone.model_copy(update={"input": max(audio.microphone.input, trigger_input or 0)})
        with DeviceBooth(audio.model_copy(update={"microphone": both}), listening=True) as booth:
            if not (booth.duplex and booth.microphone):
                raise UserError(  # WASAPI lists an interface's inputs and outputs as two devices
                    "A loop-back needs an input of the interface that plays, and on Windows ASIO. "
                    "Mend [audio.microphone] or audio.host_api."
                )
            self.terminal.require(f"Does a cable join {cable}, with phantom power and direct monitoring off?")
            booth.microphone.input = audio.microphone.input
            round_trips_s, delays_s = zip(*(_loop_back(booth, burst) for _ in range(LOOP_BACK_TRIALS)), strict=True)
            round_trip_s = statistics.median(round_trips_s)
            profile = trials.summary(booth.stream.mode, "loop-back", cable, delays_s, round_trip_s, booth.stream.tick_s)
            if box and trigger_input:
                booth.microphone.input, booth.stream.on_play = trigger_input, lambda due_s: _pulse(box, due_s)
                offsets_s = [_trigger_trip_s(booth, burst, box) - round_trip_s for _ in range(self.trials)]
                return trials.trigger_by_cable(profile, offsets_s)
            if box:
                print("To time the triggers too, wire a trigger line to an input, and name it under [triggers].")
            return profile

    def _burst(self) -> Burst:
        audio = self.file.audio()
        alignment = Chain.of_rig(audio, self.file.folder).profile
        names = [name for name in audio.speakers if not alignment or name in alignment.speakers]
        speaker = self.speaker or ("C" if "C" in names else next(iter(names or audio.speakers)))
        if speaker not in names:
            raise UserError(f"The rig has no working speaker '{speaker}'.{suggestion(speaker, names)}")
        noise = noise_from(audio, speaker, 2 * BURST_S, self.level_dbfs)
        return Burst(speaker, noise[len(noise) // 2 :], alignment)

    def _trials(
        self, pad: cedrus.Pad, sensor: str, present: Callable[[], float], rest: Callable[[], None]
    ) -> list[float]:
        if self.threshold is not None:
            pad.set_threshold(sensor, self.threshold)
        with progress_bar() as bar:
            return trials.sensor_delays_s(
                present,
                rest,
                lambda: pad.sensed(sensor),
                self.trials,
                lambda done: bar(f"Timing the {sensor}", done, self.trials),
            )

    def _pads(self) -> Generator[cedrus.Pad, None, None]:
        for box in self.file.rig.buttons:
            if box.type == "cedrus":
                with closing(cedrus.connect(box)) as pad:
                    yield pad

    @contextmanager
    def _pad_with(self, sensor: str) -> Iterator[cedrus.Pad]:
        with closing(self._pads()) as pads:
            if not (pad := next((pad for pad in pads if pad.has(sensor)), None)):
                models = "an RB-x40 or a Riponda" if sensor == "light" else "a Riponda"
                raise UserError(
                    f"No pad under [[buttons]] in {self.file.path} has a {sensor} sensor. It takes {models}."
                )
            yield pad


def _loop_back(booth: DeviceBooth, burst: Burst) -> tuple[float, float]:
    stream, take = booth.stream, booth.record(burst.feed, burst.alignment)
    return trials.loop_back(
        arrival_s=trials.arrival_frame(burst.feed.sum(axis=1), take.samples) / stream.rate_hz,
        handover_s=take.handover_frame / stream.rate_hz,
        reported_s=take.onset_s - take.first_sample_s,
        aligning_s=burst.aligning_frames / stream.rate_hz,
        lead_s=stream.lead_s,
        block_s=stream.block_s,
    )


def _trigger_trip_s(booth: DeviceBooth, burst: Burst, box: TriggerBox) -> float:
    """Measure what a sound's round trip would be if the sound came back together with its trigger."""
    take = booth.record(burst.feed, burst.alignment)
    list(box.sent())  # raises if it is unplugged
    return (trials.edge_frame(take.samples) - take.handover_frame - burst.aligning_frames) / booth.stream.rate_hz


def _pulse(box: TriggerBox | None, onset_s: float) -> float:
    """Raise all trigger lines at an onset, and return that."""
    if box:
        box.send(MAX_CODE, onset_s)
    return onset_s


def _with_lags(profile: TimingProfile, box: TriggerBox | None) -> TimingProfile:
    return trials.trigger_by_sensor(profile, [pulse.sent_s - pulse.due_s for pulse in box.sent()]) if box else profile


def _describe(profile: TimingProfile) -> str:
    latency = f"{1000 * profile.latency_s:.1f} ms"
    if profile.round_trip_s is not None:
        latency = f"an estimate of {latency}, from a round trip of {1000 * profile.round_trip_s:.2f} ms"
    else:
        latency += f" ± {1000 * profile.jitter_s:.1f} ms in {len(profile.delays_s)} trials"
    text = f"Latency of {profile.mode}, by {profile.method}: {latency}."
    if trigger := profile.trigger:
        offset = f"{1000 * trigger.offset_s:+.1f} ms ± {1000 * trigger.jitter_s:.1f} ms"
        text += f"\nOffset of a trigger from its onset, at {trigger.at}: {offset}."
    return text
