"""Tones, harmonic complexes and noise, and what is done to their samples. Levels are set elsewhere."""

from __future__ import annotations  # so that a study of files starts without numpy.random

import math

import numpy as np

from ...calibration.audio.acoustics import convolve, faded, fast_size
from ...study.errors import UserError
from ...study.recipes import BuiltInRecipe, HarmonicsRecipe, NoiseRecipe, ToneRecipe

ANCHOR_STOP_DB = 60.0  # BS.1534-3 asks for 25 dB at 4 kHz and 50 dB at 4.5 kHz
ANCHOR_STOP_RATIO = 4000 / 3500


def tone(recipe: ToneRecipe, times_s: np.ndarray, rate_hz: int) -> np.ndarray:
    """Return a sine with a mean square of 1."""
    _refuse_aliasing(recipe.frequency_hz, recipe, rate_hz)
    return math.sqrt(2) * np.sin(2 * np.pi * recipe.frequency_hz * times_s + math.radians(recipe.phase_deg))


def harmonics(recipe: HarmonicsRecipe, times_s: np.ndarray, rate_hz: int, random: np.random.Generator) -> np.ndarray:
    """Return a harmonic complex with a mean square of 1."""
    _refuse_aliasing(recipe.frequency_hz * recipe.highest_harmonic, recipe, rate_hz)
    numbers = np.arange(recipe.lowest_harmonic, recipe.highest_harmonic + 1)
    amplitudes = _sloped(numbers, recipe.slope_db_per_octave)
    amplitudes *= math.sqrt(2) / np.linalg.norm(amplitudes)
    if recipe.phases == "random":
        phases = random.uniform(0, 2 * np.pi, len(numbers))
    else:
        phases = np.full(len(numbers), np.pi / 2 if recipe.phases == "cosine" else 0)
    samples, angles = np.zeros(len(times_s)), 2 * np.pi * recipe.frequency_hz * times_s
    for number, amplitude, phase in zip(numbers, amplitudes, phases, strict=True):
        samples += amplitude * np.sin(number * angles + phase)
    return samples


def noise(recipe: NoiseRecipe, frames: int, rate_hz: int, random: np.random.Generator) -> np.ndarray:
    """Return Gaussian noise with no power outside its band, at no particular level."""
    low_hz, high_hz = recipe.band_hz
    if recipe.model_fields_set & {"high_hz", "bandwidth_hz"}:
        _refuse_aliasing(high_hz, recipe, rate_hz)
    size = fast_size(max(frames, rate_hz))  # so that the components are at most 1 Hz apart
    frequencies_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    band = np.flatnonzero((frequencies_hz >= low_hz) & (frequencies_hz <= high_hz) & (frequencies_hz > 0))
    if not len(band):
        raise UserError(f"nothing can be played from {low_hz:g} to {high_hz:g} Hz. Widen the band, or move it.")
    spectrum = np.zeros(len(frequencies_hz), complex)
    spectrum[band] = random.normal(size=2 * len(band)).view(complex)
    spectrum[band] *= _sloped(frequencies_hz[band], recipe.slope_db_per_octave)
    return np.fft.irfft(spectrum, size)[:frames]


def envelope(recipe: BuiltInRecipe, times_s: np.ndarray) -> np.ndarray:
    """Return a sinusoidal modulator with a mean square of 1, so that its depth gives no cue of level."""
    sine = np.sin(2 * np.pi * (recipe.am_hz or 0) * times_s + math.radians(recipe.am_phase_deg))
    return (1 + recipe.depth * sine) / math.sqrt(1 + recipe.depth**2 / 2)


def advanced(samples: np.ndarray, lead_frames: float, phase_deg: float, margin: int) -> np.ndarray:
    """Advance a signal in time and in phase. The `margin` at each end is spoilt."""
    size = fast_size(len(samples))
    shift = np.exp(1j * (2 * np.pi * np.fft.rfftfreq(size) * lead_frames + math.radians(phase_deg)))
    tapered = faded(samples.copy(), margin // 2, margin // 2)
    return np.fft.irfft(np.fft.rfft(tapered, size) * shift, size)[: len(samples)]


def anchor(samples: np.ndarray, cutoff_hz: float, rate_hz: int) -> np.ndarray:
    """Low-pass frames x channels with no delay, within the limits of ITU-R BS.1534-3 for its 3.5 kHz anchor.

    The filter is a sinc under a Kaiser window. It is flat up to the cut-off, and scales with it.
    """
    stop_hz = cutoff_hz * ANCHOR_STOP_RATIO
    if stop_hz > rate_hz / 2:
        raise UserError(f"at {rate_hz} Hz it holds nothing that an anchor of {cutoff_hz:g} Hz would take away.")
    half = math.ceil((ANCHOR_STOP_DB - 8) / (2.285 * 2 * np.pi * (stop_hz - cutoff_hz) / rate_hz) / 2)
    taps = np.sinc(np.arange(-half, half + 1) * (cutoff_hz + stop_hz) / rate_hz)
    taps *= np.kaiser(len(taps), 0.1102 * (ANCHOR_STOP_DB - 8.7))
    taps = (taps / taps.sum()).astype(np.float32)
    return np.column_stack([convolve(channel, taps)[half:-half] for channel in samples.T])


def _sloped(frequencies: np.ndarray, db_per_octave: float) -> np.ndarray:
    return 10 ** (db_per_octave * np.log2(frequencies / frequencies[0]) / 20)


def _refuse_aliasing(highest_hz: float, recipe: BuiltInRecipe, rate_hz: int) -> None:
    if (highest_hz := highest_hz + (recipe.am_hz or 0)) >= rate_hz / 2:
        raise UserError(
            f"it reaches {highest_hz:g} Hz, and a sample rate of {rate_hz} Hz holds less than {rate_hz / 2:g} Hz. "
            "Lower it, or raise sample_rate_hz in the rig file."
        )
