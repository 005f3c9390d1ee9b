"""From a sound to the samples of each speaker. `check` and the driver both go this way, and it needs no device."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...calibration.audio.acoustics import decibels, faded
from ...calibration.audio.listener import SILENCE, Exposure, ListeningPosition
from ...calibration.audio.speaker_profile import SpeakerProfile, latest_profile
from ...study.audio import EARS, AudioRig
from ...study.errors import UserError
from ...study.files import suggestion
from ...study.sound import Sound
from .bass import BassManager
from .files import MAX_SAMPLES, Recording

MAX_PRESENTATION_BYTES = 1_000_000_000
MIN_SOUND_BYTES = 1_000_000  # what a sound counts as, so that no question holds over a thousand
ANY_GAIN = "its gain_db or level_db_spl"


class OverLimit(UserError):
    """A sound would pass the cap or the ceiling. The remedy depends on who asked for it."""

    def __init__(self, excess: str, excess_db: float, key: str, other_remedy: str = "") -> None:
        self.excess, self.excess_db = excess, math.ceil(10 * excess_db) / 10
        super().__init__(f"{excess}. Lower {key} by {self.excess_db:g} dB or more.{other_remedy}")


@dataclass(frozen=True)
class Peak:
    dbfs: float
    speaker: str
    time_s: float

    def raised(self, gain_db: float) -> "Peak":
        return Peak(self.dbfs + gain_db, self.speaker, self.time_s)


@dataclass(frozen=True)
class Admitted:
    """Frames x the rig's speakers, within the cap and the ceiling."""

    feed: np.ndarray
    exposure: Exposure
    levels_db_spl: dict[str, float] = field(default_factory=dict)  # of one sound on headphones, at each sounding ear


class Chain:
    def __init__(self, audio: AudioRig, profile: SpeakerProfile | None = None, profile_path: Path = Path()) -> None:
        self.audio, self.profile, self.profile_path = audio, profile, profile_path
        self.rate_hz = audio.sample_rate_hz
        self.speakers = list(audio.speakers)
        self.listener = ListeningPosition(profile, self.speakers) if profile else None
        self.reference_db_spl = profile.reference_db if profile and profile.absolute else None
        self.bass = BassManager(audio) if profile and profile.aligns_subwoofer(audio.subwoofer) else None
        self.tail_frames = sum(stage.tail_frames for stage in (self.bass, profile) if stage)
        self.ceiling = Exposure(audio.ceiling_db_a, audio.ceiling_peak_db_c)

    @classmethod
    def of_rig(cls, audio: AudioRig, rig_folder: Path) -> "Chain":
        path, profile = latest_profile(audio, rig_folder) or (Path(), None)
        if audio.crossover_hz and not (profile and profile.aligns_subwoofer(audio.subwoofer)):
            raise UserError(
                "crossover_hz sends the bass to the subwoofer, whose level no profile knows. "
                "Run `psyrig calibrate speakers`, or remove crossover_hz from the rig file."
            )
        return cls(audio, profile, path)

    def spl_listener(self) -> ListeningPosition:
        """Return the listener, for a level that is stated."""
        if self.listener is None or self.reference_db_spl is None:
            raise UserError(
                "its level is in dB SPL, but this rig has no such profile. "
                f"Run `psyrig calibrate {self.audio.calibration}`."
            )
        return self.listener

    def render(self, sound: Sound, recording: Recording, ramp_key: str = "ramp_s") -> np.ndarray:
        """Turn a sound into what the rig's speakers are sent."""
        with np.errstate(over="ignore", invalid="ignore"):  # `peak` refuses what overflowed
            return self.correct(self.route(sound, recording, ramp_key))

    def route(self, sound: Sound, recording: Recording, ramp_key: str = "ramp_s") -> np.ndarray:
        """Resample, route, scale and ramp a sound into frames x the rig's speakers.

        Here and below, a `key` is the setting that a refusal advises to change.
        """
        matrix = self._matrix(sound, recording.samples.shape[1])
        if recording.duration_s * self.rate_hz * max(matrix.shape) > 2 * MAX_SAMPLES:
            raise UserError(f"it is too long for {len(self.speakers)} speakers at {self.rate_hz} Hz. Cut an excerpt.")
        samples = recording.at(self.rate_hz)
        ramp_frames = round(sound.ramp_s * self.rate_hz)
        if not len(samples):
            raise UserError(f"it is shorter than one sample at the rig's {self.rate_hz} Hz. Make it longer.")
        if 2 * ramp_frames > len(samples):
            raise UserError(
                f"it lasts {recording.duration_s:.4g} s, too short for two ramps of {sound.ramp_s:g} s. "
                f"Lower {ramp_key}."
            )
        with np.errstate(over="ignore", invalid="ignore"):
            return faded(samples @ matrix.astype(np.float32), ramp_frames, ramp_frames)

    def only_routes(self, sound: Sound, recording: Recording) -> bool:
        """Return whether the speakers get the file's own samples, times the gains."""
        return recording.rate_hz == self.rate_hz and not (recording.lossy or sound.ramp_s or self.profile or self.bass)

    def written_dbfs(self, sound: Sound, recording: Recording) -> float:
        """Return the peak that the file and the gains make. Decoding, resampling and equalising may add to it."""
        samples = np.clip(recording.samples, -1, 1) if recording.lossy else recording.samples
        matrix = self._matrix(sound, samples.shape[1]).astype(np.float32)
        return decibels(float(np.abs(samples @ matrix).max()) ** 2)

    def correct(self, feed: np.ndarray) -> np.ndarray:
        """Feed the subwoofer, and align the speakers. It is linear, and adds `tail_frames`."""
        feed = self.bass.mix(feed) if self.bass else feed
        return self.profile.correct(feed, self.speakers) if self.profile else feed

    def mix(self, sounds: list[Admitted], starts: list[int], spare_frames: int = 0) -> Admitted:
        """Add sounds, each from its first frame on. They may overlap, so the sum is held against the limits again."""
        frames = max(start + len(sound.feed) for start, sound in zip(starts, sounds, strict=True))
        whole = np.zeros((frames + spare_frames, len(self.speakers)), np.float32)
        for start, sound in zip(starts, sounds, strict=True):
            whole[start : start + len(sound.feed)] += sound.feed
        return self.admit(whole, Exposure.at_most(sound.exposure for sound in sounds))

    def admit(self, feed: np.ndarray, bound: Exposure | None = None) -> Admitted:
        """Refuse samples that must not be played. Nothing is ever limited. A low enough `bound` saves predicting."""
        self.refuse_peak(self.peak(feed))
        if self.listener is None or self.reference_db_spl is None:
            return Admitted(feed, SILENCE)
        exposure = bound if bound and bound.within(self.ceiling) else self.listener.hears(feed).exposure
        self.refuse_exposure(exposure)
        return Admitted(feed, exposure)

    def admit_sound(self, sound: Sound, feed: np.ndarray) -> Admitted:
        """Admit one rendered sound, and on calibrated headphones tell its level at each ear."""
        if not self.ears:
            return self.admit(feed)
        self.refuse_peak(self.peak(feed))
        heard = self.spl_listener().hears(feed)
        self.refuse_exposure(heard.exposure)
        return Admitted(feed, heard.exposure, heard.levels_db(sound.metering.weighting, sound.duration_s))

    @property
    def ears(self) -> list[str]:
        """The ears whose own level in dB SPL is known."""
        knows_levels = self.audio.headphones and self.reference_db_spl is not None
        return [EARS[name.upper()] for name in self.speakers] if knows_levels else []

    def ear_factors(self, ear_gains_db: dict[str, float]) -> np.ndarray:
        """Return one factor for each speaker."""
        gains_db = [ear_gains_db.get(EARS.get(name.upper(), ""), 0.0) for name in self.speakers]
        return 10 ** (np.array(gains_db, np.float32) / 20)

    def peak(self, feed: np.ndarray) -> Peak:
        index = max(feed.argmax(), feed.argmin(), key=lambda index: abs(feed.flat[index]))  # both find a NaN first
        if not math.isfinite(value := float(feed.flat[index])):
            raise UserError("its samples are not finite after the gains. Lower the gains.")
        frame, column = divmod(int(index), len(self.speakers))
        return Peak(decibels(value**2), self.speakers[column], frame / self.rate_hz)

    def size_bytes(self, duration_s: float) -> float:
        return 4 * duration_s * self.rate_hz * len(self.speakers)

    def refuse_length(self, durations_s: list[float], last_onset_s: float) -> None:
        """Refuse sounds that do not fit into the one buffer of a presentation."""
        sounds_bytes = sum(max(self.size_bytes(duration_s), MIN_SOUND_BYTES) for duration_s in durations_s)
        if max(sounds_bytes, self.size_bytes(last_onset_s + max(durations_s))) > MAX_PRESENTATION_BYTES:
            raise UserError(
                f"{len(durations_s)} sounds of up to {max(durations_s):.0f} s and their gaps do not fit into the 1 GB "
                f"of one presentation on {len(self.speakers)} speakers. Use shorter ones, or fewer at a time."
            )

    def refuse_peak(self, peak: Peak, key: str = ANY_GAIN) -> None:
        if peak.dbfs > (cap_dbfs := self.audio.cap_dbfs):
            limit = "would clip" if peak.dbfs > 0 else f"would pass the rig's cap of {cap_dbfs:g} dBFS"
            excess = f"it {limit}: speaker {peak.speaker} reaches {peak.dbfs:+.1f} dBFS at {peak.time_s:.2f} s"
            other_remedy = "" if peak.dbfs > 0 else " Or raise cap_dbfs in the rig file."
            raise OverLimit(excess, peak.dbfs - cap_dbfs, key, other_remedy)

    def refuse_exposure(self, exposure: Exposure, key: str = ANY_GAIN) -> None:
        if self.reference_db_spl is not None and not exposure.within(self.ceiling):
            excess = (
                f"it would reach {exposure.fast_db_a:.1f} dB(A) fast and {exposure.peak_db_c:.1f} dB(C) peak at the "
                f"listener, and the rig's ceiling is {self.ceiling.fast_db_a:g} and {self.ceiling.peak_db_c:g}"
            )
            raise OverLimit(excess, np.nan_to_num(np.subtract(exposure, self.ceiling).max(), nan=200, posinf=200), key)

    def _matrix(self, sound: Sound, channels: int) -> np.ndarray:
        columns = {name.upper(): column for column, name in enumerate(self.speakers)}
        if missing := [name for name in sound.routing if name.upper() not in columns]:
            remedy = (
                "Headphones have only L and R, so" if self.audio.headphones else "Add it under [audio.speakers], or"
            )
            raise UserError(
                f"the rig has no speaker {', '.join(missing)}.{suggestion(missing[0], self.speakers)} {remedy} "
                "send the channel elsewhere with 'channels' (such as \"L+R\") or a mode."
            )
        matrix = np.zeros((channels, len(columns)))
        for name, gains in sound.routing.items():
            if len(gains) != channels:
                raise UserError(f"it has {channels} channels, but is routed as {len(gains)}.")
            if self.profile and self.speakers[columns[name.upper()]] in self.profile.dead:
                raise UserError(
                    f"speaker {name} was silent when {self.profile_path.name} was measured. "
                    "Mend it, and run `psyrig calibrate speakers`."
                )
            matrix[:, columns[name.upper()]] += gains
        matrix *= self.ear_factors(sound.ear_gains_db)
        return matrix * 10 ** ((sound.gain_db + self._sensitivity_change_db(sound)) / 20)

    def _sensitivity_change_db(self, sound: Sound) -> float:
        if sound.reference_db_spl is None:
            return 0.0
        if bool(sound.ear_gains_db) != self.audio.headphones:
            raise UserError(
                f"its level was not set for {self.audio.calibration}. Give `transducers` the same value in the rig "
                "files of both machines."
            )
        return sound.reference_db_spl - self.spl_listener().profile.reference_db
