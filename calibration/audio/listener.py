"""Predicts from the speakers' samples what reaches the listener."""

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...study.audio import BOTH_EARS, EARS
from ...study.levels import Weighting
from .acoustics import FAST_S, decibels, fast_size, highest_fast_db, loudness_lufs, weight
from .speaker_profile import HeadphoneProfile, SpeakerProfile

RINGING_S = 0.05  # of the weighting filters


class Exposure(NamedTuple):
    fast_db_a: float
    peak_db_c: float

    def raised(self, gain_db: float) -> "Exposure":
        return Exposure(self.fast_db_a + gain_db, self.peak_db_c + gain_db)

    def within(self, ceiling: "Exposure") -> bool:
        return self.fast_db_a <= ceiling.fast_db_a and self.peak_db_c <= ceiling.peak_db_c

    @classmethod
    def at_most(cls, parts: Iterable["Exposure"]) -> "Exposure":
        """Bound these sounds together, however they overlap, by adding their amplitudes."""
        return cls(*(2 * decibels(sum(10 ** (db / 20) for db in dbs)) for dbs in zip(*parts, strict=True)))


SILENCE = Exposure(-300.0, -300.0)


class ListeningPosition:
    """Where sound is heard: at one point for loudspeakers, and at each ear for headphones."""

    def __init__(self, profile: SpeakerProfile, names: list[str]) -> None:
        self.profile, self.rate_hz = profile, profile.sample_rate_hz
        self.speakers = {
            column: profile.speakers[name] for column, name in enumerate(names) if name in profile.speakers
        }
        self.ears = {BOTH_EARS: list(self.speakers)}  # the columns that each one hears
        if isinstance(profile, HeadphoneProfile):
            self.ears = {EARS[names[column].upper()]: [column] for column in self.speakers}
        self.tail_frames = max(len(s.response) for s in profile.speakers.values()) + round(RINGING_S * self.rate_hz)
        # A study's sounds are mostly equally long, so each of these is computed once.
        self.weights = lru_cache(6)(self._weights)
        self.transfer = lru_cache(2 * len(names))(self._transfer)

    def hears(self, feed: np.ndarray) -> "Heard":
        return Heard(self, feed)

    def flat(self, column: int, size: int) -> np.ndarray | float:
        """Return a speaker's gain if it were flat. A woofer is taken so only up to the top of its band."""
        gain, passband = 10 ** (self.speakers[column].level_db / 20), self.speakers[column].passband
        if not passband.is_bass:
            return gain
        above = np.fft.rfftfreq(size, 1 / self.rate_hz) > passband.high_hz
        return np.where(above, np.abs(self.transfer(column, size)), gain)

    def _weights(self, weighting: Weighting, size: int) -> np.ndarray:
        return weight(weighting, np.fft.rfftfreq(size, 1 / self.rate_hz)).astype(np.complex64)

    def _transfer(self, column: int, size: int) -> np.ndarray:
        return np.fft.rfft(self.speakers[column].response, size)


class Heard:
    """Corrected samples at each ear: those of all the speakers that it hears, summed through their responses."""

    def __init__(self, listener: ListeningPosition, feed: np.ndarray) -> None:
        self.listener, self.feed = listener, feed
        self.size = size = fast_size(len(feed) + listener.tail_frames)
        self.sent = {
            column: np.fft.rfft(samples, size)
            for column in listener.speakers
            if (samples := np.ascontiguousarray(feed[:, column])).any()
        }
        self.spectra = {ear: np.zeros(size // 2 + 1, np.complex64) for ear in listener.ears}
        for ear, spectrum in self.spectra.items():
            for column in self._sounding(ear):
                spectrum += self.sent[column] * listener.transfer(column, size)

    @cached_property
    def exposure(self) -> Exposure:
        """The highest levels at either ear."""
        exposures = [self._exposure(spectrum) for spectrum in self.spectra.values()]
        if BOTH_EARS in self.spectra:
            exposures.append(self._flat_exposure())
        return Exposure(*np.array(exposures).max(axis=0).tolist())

    def levels_db(self, weighting: Weighting, duration_s: float) -> dict[str, float]:
        """Return the equivalent level at each ear that hears anything, over the sound's own duration."""
        weights, frames = self.listener.weights(weighting, self.size), duration_s * self.listener.rate_hz
        return {
            ear: decibels(2 * np.sum(np.abs(spectrum * weights) ** 2, dtype=float) / self.size / frames)
            for ear, spectrum in self.spectra.items()
            if self._sounding(ear)
        }

    def level_db(self, weighting: Weighting, duration_s: float) -> float:
        """Return the equivalent level at the louder ear."""
        return max(self.levels_db(weighting, duration_s).values(), default=SILENCE.fast_db_a)

    def loudness_lufs(self) -> float:
        """Return the loudness on the digital scale, where one flat, aligned speaker reads what its file does."""
        signals = np.column_stack([self._signal(spectrum, "Z") for spectrum in self.spectra.values()])
        return loudness_lufs(signals / math.pow(10, self.listener.profile.reference_db / 20), self.listener.rate_hz)

    def _exposure(self, spectrum: np.ndarray) -> Exposure:
        fast_db = highest_fast_db(self._signal(spectrum, "A") ** 2, self.listener.rate_hz)
        return Exposure(fast_db, 2 * decibels(np.abs(self._signal(spectrum, "C")).max()))

    def _flat_exposure(self) -> Exposure:
        """Take each loudspeaker as flat, and add their powers.

        Sounds that cancel at the microphone, or lie where the sweep did not reach, still get to an ear.
        """
        listener, squares, peaks = self.listener, np.zeros(self.size, np.float32), [0.0]
        for column, spectrum in self.sent.items():
            squares += self._signal(spectrum * listener.flat(column, self.size), "A") ** 2
            peaks.append(10 ** (listener.speakers[column].level_db / 20) * float(np.abs(self.feed[:, column]).max()))
        return Exposure(highest_fast_db(squares, listener.rate_hz), 2 * decibels(np.max(peaks)))

    def _sounding(self, ear: str) -> list[int]:
        return [column for column in self.listener.ears[ear] if column in self.sent]

    def _signal(self, spectrum: np.ndarray, weighting: Weighting) -> np.ndarray:
        return np.fft.irfft(spectrum * self.listener.weights(weighting, self.size), self.size)


class RecentExposure:
    """What a meter still holds of earlier presentations, so that loud ones in quick succession cannot add up."""

    def __init__(self, ceiling_db_a: float) -> None:
        self.ceiling_db_a = ceiling_db_a
        self.share, self.ended_s = 0.0, -math.inf  # of the ceiling's power, when the last sound ended

    def earliest_s(self, coming: Exposure) -> float:
        """Say when a sound may begin. It waits at most a second, and only if the last was near the ceiling too."""
        room = max(1 - self._share(coming), 1e-3)
        return self.ended_s + FAST_S * math.log(self.share / room) if self.share > room else -math.inf

    def add(self, exposure: Exposure, ended_s: float) -> None:
        left = self.share * math.exp(min(self.ended_s - ended_s, 0) / FAST_S)
        self.share, self.ended_s = min(left + self._share(exposure), 1), ended_s

    def _share(self, exposure: Exposure) -> float:
        return 10 ** ((exposure.fast_db_a - self.ceiling_db_a) / 10)
