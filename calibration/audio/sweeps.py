"""Impulse responses by exponential sweeps (Farina 2000), also when the microphone has a clock of its own.

All speakers sweep in one take, in turn and then once more. One take keeps their delays on one time axis whatever the
latency is, and the shift between the two rounds gives the drift of the microphone's clock.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import signal

from ...study.errors import UserError
from .acoustics import faded, fast_size, pink_gain_db
from .arrivals import arrival_frames, vertex
from .bands import BASS, bass_of, is_woofer

LOWEST_HZ = 20.0
GAP_S = 0.3
BEFORE_S, AFTER_S = 0.08, 0.42  # around the strongest arrival of any speaker
LEAD_S, RESPONSE_S = 0.01, 0.35  # of a stored response: before the first arrival, and in all
WOOFER_LEAD_S = 0.06  # its response rises slowly
MIN_PEAK_RATIO = 10  # over the noise; a Gaussian's largest of a million values is half of that
WEAKEST_DB = 25  # under the strongest speaker; less is crosstalk
MAX_DRIFT = 1e-3
MAX_WANDER_S = 1e-4


class Disturbed(UserError):
    """The two rounds of a take disagree."""


@dataclass(frozen=True)
class Sweeps:
    duration_s: float
    rate_hz: int
    n_speakers: int
    level_dbfs: float  # RMS
    to_nyquist: bool = False  # an earphone on a coupler passes the top of white noise, which no room does

    @property
    def highest_hz(self) -> float:
        return min(48000, self.rate_hz / 2) if self.to_nyquist else min(22000, 0.46 * self.rate_hz)

    @property
    def turn_frames(self) -> int:
        return round((self.duration_s + GAP_S) * self.rate_hz)

    def one(self) -> np.ndarray:
        time_s = np.arange(round(self.duration_s * self.rate_hz)) / self.rate_hz
        sweep = signal.chirp(time_s, LOWEST_HZ, self.duration_s, self.highest_hz, "logarithmic", phi=-90)
        return np.sqrt(2) * 10 ** (self.level_dbfs / 20) * faded(sweep, len(sweep) // 40, len(sweep) // 200)

    def feed(self, rounds: int) -> np.ndarray:
        sweep = self.one()
        feed = np.zeros((rounds * self.n_speakers, self.turn_frames, self.n_speakers), np.float32)
        for turn in range(len(feed)):
            feed[turn, : len(sweep), turn % self.n_speakers] = sweep
        return feed.reshape(-1, self.n_speakers)

    def deconvolve(self, take: np.ndarray) -> np.ndarray:
        """Turn each sweep in the take into an impulse response. Distortion lands before each, outside it."""
        sweep = self.one()
        size = fast_size(len(take) + len(sweep))
        spectrum, frequencies_hz = np.fft.rfft(sweep, size), np.fft.rfftfreq(size, 1 / self.rate_hz)
        power = np.abs(spectrum) ** 2
        taper = 0.02 if self.to_nyquist else 0.1
        band = np.sin(np.pi / 2 * np.clip((1 - frequencies_hz / self.highest_hz) / taper, 0, 1)) ** 2
        floor = 1e-3 * np.interp(self.highest_hz / 2, frequencies_hz, power)
        return np.fft.irfft(np.fft.rfft(take, size) * band * spectrum.conj() / (power + floor), size)[: len(take)]

    def heard_in(self, take: np.ndarray) -> bool:
        impulses = self.deconvolve(take)
        return bool(np.abs(impulses).max() > MIN_PEAK_RATIO * _noise(impulses))

    def responses(self, take: np.ndarray) -> tuple[dict[int, np.ndarray], float]:
        """Return the response of each speaker that sounded in a take of two rounds, and the microphone's drift."""
        impulses = self.deconvolve(take)
        windows = self._windows(impulses)
        if not (live := self._sounded(windows, impulses)):
            return {}, 0.0
        woofers = {k for k in live if is_woofer(windows[:, k].mean(axis=0), self.rate_hz)}
        # A woofer's response is too broad to time a clock by.
        shifts = np.array([_shift_frames(*windows[:, k]) for k in live if k not in woofers] or [0.0])
        drift = float(np.median(shifts)) / (self.n_speakers * self.turn_frames)
        if np.ptp(shifts) > MAX_WANDER_S * self.rate_hz or abs(drift) > MAX_DRIFT:
            raise Disturbed(
                "The two rounds of sweeps disagree: sound was lost on its way out or in, or the microphone moved. "
                "Close other programs, keep the room still, and try again."
            )
        if abs(np.median(shifts)) > 0.05:
            windows = self._windows(self.deconvolve(soxr.resample(take, 1 + drift, 1, quality="VHQ")))
        return self._trimmed({k: windows[:, k].mean(axis=0) for k in live}, woofers), drift

    def _windows(self, impulses: np.ndarray) -> np.ndarray:
        """Cut a deconvolved take into rounds x speakers x frames."""
        turn, before, after = self.turn_frames, round(BEFORE_S * self.rate_hz), round(AFTER_S * self.rate_hz)
        padded, starts = np.pad(impulses, (before, 2 * turn)), turn * np.arange(2 * self.n_speakers)
        latency = np.sum([padded[before + start : start + turn] ** 2 for start in starts], axis=0).argmax()
        windows = np.array([padded[start + latency : start + latency + before + after] for start in starts])
        return windows.reshape(2, self.n_speakers, -1)

    def _sounded(self, windows: np.ndarray, impulses: np.ndarray) -> list[int]:
        """List the speakers that stand out from noise and crosstalk, over all frequencies or in the bass alone."""
        rate_hz = self.rate_hz
        levels_db = np.apply_along_axis(pink_gain_db, 2, windows, rate_hz)
        crosstalk_db = levels_db.max() - WEAKEST_DB
        above_noise = np.abs(windows).max(axis=2) > MIN_PEAK_RATIO * _noise(impulses)
        sounded = (above_noise & (levels_db > crosstalk_db)).any(axis=0)
        for k in np.flatnonzero(~sounded):
            mean = windows[:, k].mean(axis=0)
            stands_out = np.abs(bass_of(mean, rate_hz)).max() > MIN_PEAK_RATIO * _noise(bass_of(impulses, rate_hz))
            sounded[k] = stands_out and is_woofer(mean, rate_hz) and pink_gain_db(mean, rate_hz, BASS) > crosstalk_db
        return np.flatnonzero(sounded).tolist()

    def _trimmed(self, means: dict[int, np.ndarray], woofers: set[int]) -> dict[int, np.ndarray]:
        """Cut all responses alike, from just before the first arrival."""
        rate_hz = self.rate_hz
        lead, length = round(LEAD_S * rate_hz), round(RESPONSE_S * rate_hz)
        starts = [arrival_frames(mean) - lead for k, mean in means.items() if k not in woofers]
        starts += [arrival_frames(bass_of(means[k], rate_hz)) - WOOFER_LEAD_S * rate_hz for k in woofers]
        first = max(round(min(starts)), 0)
        return {k: faded(mean[first : first + length], lead // 2, length // 8) for k, mean in means.items()}


def _shift_frames(first: np.ndarray, second: np.ndarray) -> float:
    size, finer = 2 * len(first), 8
    correlation = np.fft.fftshift(
        np.fft.irfft(np.fft.rfft(second, size) * np.fft.rfft(first, size).conj(), finer * size)
    )
    return vertex(correlation, int(correlation[1:-1].argmax()) + 1) / finer - len(first)


def _noise(impulses: np.ndarray) -> float:
    return float(np.median(np.abs(impulses)) / 0.6745)  # a Gaussian's deviation, blind to the impulses
