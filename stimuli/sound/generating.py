"""From a sound's description to its samples, which a file holds or which are made from parameters and a seed."""

from __future__ import annotations  # so that a study of files starts without numpy.random

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...calibration.audio.acoustics import decibels, faded
from ...study.audio import EARS, AudioRig
from ...study.errors import UserError
from ...study.files import verified
from ...study.functions import Function, Parameters
from ...study.levels import Level
from ...study.recipes import (
    DBFS,
    BuiltInRecipe,
    FileRecipe,
    HarmonicsRecipe,
    NoiseRecipe,
    Recipe,
    ToneRecipe,
    of_masker,
)
from ...study.sound import Sound, SoundPart
from ..functions import call
from . import waveforms
from .chain import Chain
from .files import MAX_SAMPLES, Recording, read
from .meter import level_gains_db

USUAL_RATE_HZ = 48000
ASSUMED_DB_SPL = 170.0  # of full scale without a calibration: so high that no level in dB SPL seems to clip
DEFAULT_DBFS = -30.0
MARGIN_S = 0.1  # made beyond each end, for an interaural shift to draw on
SILENT_DB = -200.0


@dataclass(frozen=True)
class Layer:
    """A signal or a masker before its level is set."""

    recipe: Recipe
    samples: np.ndarray  # frames x the sound's speakers, with the margins
    dbfs: float  # of its strongest speaker, without ramps


class SoundMaker:
    """Makes the samples that `Chain.render` takes. `check` and the driver both do it this way."""

    def __init__(self, chain: Chain, folder: Path, assumed_db_spl: float | None = None) -> None:
        """`assumed_db_spl` is the level of full scale in a check that has no calibration to go by."""
        self.chain, self.folder, self.assumed_db_spl = chain, folder, assumed_db_spl
        self.rate_hz, self.margin = chain.rate_hz, round(MARGIN_S * chain.rate_hz)

    @classmethod
    def without_rig(cls, sound: Sound, folder: Path, rate_hz: int = USUAL_RATE_HZ) -> SoundMaker:
        """Make it for ideal speakers, which are just those that it needs."""
        speakers = {name.upper(): output for output, name in enumerate(sound.routing, start=1)}
        audio = AudioRig.model_construct(device="", sample_rate_hz=rate_hz, speakers=speakers)
        return cls(Chain(audio), folder, ASSUMED_DB_SPL)

    def feed(self, sound: Sound, seed: int = 0) -> np.ndarray:
        """Return frames x the rig's speakers, as they are played."""
        return self.chain.render(sound, self.recording(sound, seed))

    def recording(self, sound: Sound, seed: int = 0) -> Recording:
        """Return one channel for each gain in the sound's routing. `seed` decides what is random."""
        if sound.signal:
            return Recording(self._mixed(sound, sound.signal, seed), self.rate_hz, [])
        recording = excerpt_of(verified(self.folder, sound.file, sound.sha256), sound)
        return recording if sound.mix.present else replace(recording, samples=np.zeros_like(recording.samples))

    def _mixed(self, sound: Sound, signal: SoundPart, seed: int) -> np.ndarray:
        frames = round(sound.duration_s * self.rate_hz)
        if frames * len(sound.routing) > MAX_SAMPLES // 4:
            raise UserError(f"{sound.duration_s:g} s are too long to generate. Lower duration_s, or use a file.")
        layers = [self._layer(sound, signal, sound.recipes[0], sound.parameters, seed)]
        if sound.masker:
            given = of_masker(sound.parameters) | {"duration_s": sound.recipes[1].duration_s}
            layers.append(self._layer(sound, sound.masker, sound.recipes[1], given, seed))
        parts = list(zip(layers, _levels(layers, sound.mix.snr_db), sound.onsets_s, strict=True))
        if not (sound.mix.present or signal.takes_present):
            del parts[0]
        mixed = np.zeros((frames, len(sound.routing)), np.float32)
        for layer, level, onset_s in parts:
            samples = self._ramped(self._binaural(layer, sound), layer.recipe)
            first = min(round(onset_s * self.rate_hz), frames - len(samples))
            mixed[first : first + len(samples)] += samples * 10 ** (self._gains_db(layer, level, sound) / 20)
        return mixed

    def _layer(self, sound: Sound, part: SoundPart, recipe: Recipe, parameters: Parameters, seed: int) -> Layer:
        # The signal and the masker draw apart, so that a masker is the same with and without its signal.
        random = np.random.default_rng([seed if recipe.seed is None else recipe.seed, part is sound.masker])
        frames = round(recipe.duration_s * self.rate_hz)
        if not frames:
            raise UserError(f"it is shorter than one sample at {self.rate_hz} Hz. Raise duration_s.")
        times_s = np.arange(-self.margin, frames + self.margin) / self.rate_hz
        if isinstance(recipe, ToneRecipe):
            samples = waveforms.tone(recipe, times_s, self.rate_hz)[:, None]
        elif isinstance(recipe, HarmonicsRecipe):
            samples = waveforms.harmonics(recipe, times_s, self.rate_hz, random)[:, None]
        elif isinstance(recipe, NoiseRecipe):
            samples = waveforms.noise(recipe, len(times_s), self.rate_hz, random)[:, None]
        elif isinstance(part.generator, Function):
            samples = self._padded(samples_of(self.folder, part.generator, parameters, random, self.rate_hz), frames)
        else:
            assert isinstance(recipe, FileRecipe)
            samples = self._padded(self._of_file(part, recipe, random), frames)
        if isinstance(recipe, BuiltInRecipe) and recipe.am_hz:
            samples = samples * waveforms.envelope(recipe, times_s)[:, None]
        matrix = _matrix(part, list(sound.routing), samples.shape[1])
        routed = samples @ matrix
        if isinstance(recipe, ToneRecipe | HarmonicsRecipe):  # a part of a period must not move the amplitude
            return Layer(recipe, routed, decibels(np.max(matrix**2)))
        return Layer(recipe, routed, decibels(np.mean(routed[self.margin : -self.margin] ** 2, axis=0).max()))

    def _of_file(self, part: SoundPart, recipe: FileRecipe, random: np.random.Generator) -> np.ndarray:
        if recipe.start_s is not None:
            path = verified(self.folder, part.file, part.sha256)
            return read(path, recipe.start_s, recipe.duration_s).at(self.rate_hz)
        whole = _whole(self.folder, part.file, part.sha256, self.rate_hz)
        frames = round(recipe.duration_s * self.rate_hz)
        return whole[random.integers(max(len(whole) - frames, 0), endpoint=True) :][:frames]

    def _padded(self, samples: np.ndarray, frames: int) -> np.ndarray:
        if abs(len(samples) - frames) > self.rate_hz // 4000 + 1:  # rounding, also at another sample rate
            raise UserError(
                f"its file or function gives {len(samples) / self.rate_hz:g} s, but {frames / self.rate_hz:g} s are "
                "asked for. Mend duration_s or masker_duration_s."
            )
        return np.pad(samples[:frames], ((self.margin, self.margin + max(frames - len(samples), 0)), (0, 0)))

    def _binaural(self, layer: Layer, sound: Sound) -> np.ndarray:
        recipe, speakers = layer.recipe, list(sound.routing)
        if not (isinstance(recipe, BuiltInRecipe) and (recipe.itd_us or recipe.ild_db or recipe.ipd_deg)):
            return layer.samples
        if sorted(speakers) != ["L", "R"]:
            raise UserError(
                f"interaural differences need L and R, and it plays on {' '.join(speakers)}. Mend 'channels'."
            )
        samples = layer.samples.copy()
        for speaker, half, phase_deg in (("L", -0.5, 0.0), ("R", 0.5, recipe.ipd_deg)):
            ear = samples[:, speakers.index(speaker)]
            if recipe.itd_us or phase_deg:
                ear[:] = waveforms.advanced(ear, half * recipe.itd_us * 1e-6 * self.rate_hz, phase_deg, self.margin)
            ear *= 10 ** (half * recipe.ild_db / 20)
        return samples

    def _ramped(self, samples: np.ndarray, recipe: Recipe) -> np.ndarray:
        ramp_frames = round(recipe.ramp_s * self.rate_hz)
        return faded(samples[self.margin : -self.margin].copy(), ramp_frames, ramp_frames)

    def _gains_db(self, layer: Layer, level: Level, sound: Sound) -> float | np.ndarray:
        """Return the gain for all speakers, or each, that gives a layer its level, before ramps and interaural cues."""
        if layer.dbfs < SILENT_DB:
            return 0.0
        if level.key == DBFS:
            return level.db - layer.dbfs
        if self.chain.reference_db_spl is None and self.assumed_db_spl is not None:
            return level.db - self.assumed_db_spl - layer.dbfs
        # The ramped samples tell what the rig does to this spectrum. Without ramps, their clicks would count too.
        ramped = self._ramped(layer.samples, layer.recipe).astype(np.float32)
        at_unity = Sound(duration_s=layer.recipe.duration_s, routing=sound.routing)
        routed = self.chain.route(at_unity, Recording(ramped, self.rate_hz, []))
        by_ear = level_gains_db(self.chain, routed, level.key, sound.metering, len(ramped) / self.rate_hz)
        gains_db = [by_ear.get(EARS.get(speaker, ""), next(iter(by_ear.values()))) for speaker in sound.routing]
        ramped_dbfs = decibels(np.mean(ramped**2, axis=0, dtype=float).max())
        return level.db + np.array(gains_db) + ramped_dbfs - layer.dbfs


def excerpt_of(path: Path, sound: Sound) -> Recording:
    """Read a plain sound's part of its file, without its delay against a reference, and low-passed if an anchor."""
    start_s = sound.start_s + (sound.delay_s or 0)
    recording = read(path, max(start_s, 0), sound.duration_s)
    samples, rate_hz = recording.samples, recording.rate_hz
    if sound.delay_s is not None:  # it takes the length of the reference too
        early, frames = round(max(-start_s, 0) * rate_hz), round(sound.duration_s * rate_hz)
        samples = np.pad(samples, ((early, max(frames - early - len(samples), 0)), (0, 0)))[:frames]
    elif abs(recording.duration_s - sound.duration_s) > 1e-6:
        raise UserError(f"it lasts {recording.duration_s:g} s, not the {sound.duration_s:g} s that were planned.")
    if sound.anchor_hz:
        # Like a decoder, the filter may lift a peak past full scale, and psyrig then makes headroom.
        return replace(recording, samples=waveforms.anchor(samples, sound.anchor_hz, rate_hz), lossy=True)
    return replace(recording, samples=samples)


def samples_of(
    folder: Path, function: Function, parameters: Parameters, random: np.random.Generator, rate_hz: int
) -> np.ndarray:
    """Run a study's function, and return frames x channels."""
    samples = call(folder, function, parameters, random, rate_hz)
    if samples.ndim > 2 or samples.size > len(samples) ** 2:
        raise UserError(f"{function} returned the shape {samples.shape}. Return frames, or frames x channels.")
    return samples.reshape(len(samples), -1)


def _levels(layers: list[Layer], snr_db: float | None) -> list[Level]:
    """Return the level of the signal, and of the masker if there is one. A ratio moves the one that states none."""
    levels, (signal, masker) = [_level(layer) for layer in layers], (layers[0].recipe, layers[-1].recipe)
    if snr_db is None or len(layers) == 1:  # a function may have its own use for it
        return levels
    if signal.level and not masker.level:
        return [levels[0], levels[0]._replace(db=levels[0].db - snr_db)]
    return [levels[1]._replace(db=levels[1].db + snr_db), levels[1]]


def _level(layer: Layer) -> Level:
    is_synthetic = isinstance(layer.recipe, ToneRecipe | HarmonicsRecipe | NoiseRecipe)
    return layer.recipe.level or Level(DBFS, DEFAULT_DBFS if is_synthetic else layer.dbfs)


def _matrix(part: SoundPart, speakers: list[str], channels: int) -> np.ndarray:
    if {len(gains) for gains in part.routing.values()} != {channels}:
        raise UserError(f"it has {channels} channels now, and had another number in the check. Keep to one.")
    return np.array([part.routing.get(speaker, [0.0] * channels) for speaker in speakers]).T


@lru_cache(2)
def _whole(folder: Path, file: str, sha256: str, rate_hz: int) -> np.ndarray:
    return read(verified(folder, file, sha256)).at(rate_hz)
