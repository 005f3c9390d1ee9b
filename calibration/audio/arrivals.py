"""When each speaker's sound arrives, and which way up, from impulse responses on one time axis."""

import numpy as np
from scipy import signal

from .acoustics import Band, fast_size, rising
from .bands import bass_of

FIRST_SWING = 0.003  # of a woofer's highest, which steep filters and a room's modes build up over several cycles
QUIET_LEAD_S, ABOVE_NOISE = 0.02, 2.5  # a response begins with noise alone, which the first swing must exceed
REACHES_CROSSOVER = 1.5  # the phase of a speaker whose band begins higher than this is mostly noise there


def arrival_frames(response: np.ndarray) -> float:
    """Find the direct sound: the envelope's first peak that reaches half of the highest, which may be an echo."""
    envelope = np.abs(np.asarray(signal.hilbert(response)))
    peaks, _ = signal.find_peaks(envelope, height=envelope.max() / 2)
    return vertex(envelope, int(peaks[0])) if len(peaks) else float(envelope.argmax())


def arrivals_frames(
    responses: dict[str, np.ndarray],
    passbands: dict[str, Band],
    upside_down: set[str],
    rate_hz: int,
    crossover_hz: float,
    aligned: bool = False,
) -> dict[str, float]:
    """Time each speaker. A woofer has no sharp onset, and is timed to be in phase with the others at the crossover.

    That holds once in each cycle. The best fit is taken, or for speakers that are `aligned` already the nearest.
    """
    found = {name: arrival_frames(response) for name, response in responses.items() if not passbands[name].is_bass}
    if len(found) == len(responses):
        return found
    size = fast_size(2 * max(map(len, responses.values())))
    cycles = np.fft.rfftfreq(size)  # in one frame
    spectra = {name: np.fft.rfft(-each if name in upside_down else each, size) for name, each in responses.items()}
    mains = [
        spectra[name] * np.exp(2j * np.pi * cycles * arrival) / np.abs(spectra[name]).mean()
        for name, arrival in found.items()
        if passbands[name].low_hz < REACHES_CROSSOVER * crossover_hz
    ]
    ratios = (cycles * rate_hz / crossover_hz) ** 4
    overlap = ratios / (1 + ratios) ** 2 * np.conj(np.sum(mains or [1], axis=0))  # of the crossover's two halves
    expected = float(np.median(list(found.values()))) if aligned and found else None
    for name in responses.keys() - found.keys():
        fit = np.fft.fftshift(np.fft.irfft(spectra[name] * overlap, size))
        peaks, _ = signal.find_peaks(fit, height=0)
        best = fit[peaks].argmax() if expected is None else np.abs(peaks - size // 2 - expected).argmin()
        found[name] = float(peaks[best] - size // 2)
    return found


def inverted(responses: dict[str, np.ndarray], passbands: dict[str, Band], rate_hz: int) -> set[str]:
    """Name the speakers that are upside down against most of the main ones. A tie goes to those that push first."""
    direct = {name: _direct(each, rate_hz) for name, each in responses.items() if not passbands[name].is_bass}
    model = next(iter(direct.values()), np.ones(1))
    negative = {k for k, each in direct.items() if _extreme(np.correlate(each, model, "full")) * _extreme(model) < 0}
    majority_pushes = 2 * len(negative) <= len(direct)
    negative |= {name for name in responses.keys() - direct.keys() if _first_swing(responses[name], rate_hz) < 0}
    return negative if majority_pushes else responses.keys() - negative


def _first_swing(response: np.ndarray, rate_hz: int) -> float:
    bass = bass_of(response, rate_hz)
    peak, noise = np.abs(bass).max(), np.abs(bass[: round(QUIET_LEAD_S * rate_hz)]).max()
    return bass[np.argmax(np.abs(bass) > np.clip(ABOVE_NOISE * noise, FIRST_SWING * peak, peak / 4))]


def _direct(response: np.ndarray, rate_hz: int) -> np.ndarray:
    before, after, first = rate_hz // 1000, rate_hz // 400, round(arrival_frames(response))
    direct = np.pad(response, before)[first : first + before + after].astype(float)
    direct[-before:] *= rising(before)[::-1]
    return direct


def vertex(values: np.ndarray, peak: int) -> float:
    """Find where the parabola through a peak and its neighbours is highest."""
    left, top, right = values[peak - 1 : peak + 2]
    return float(peak + (left - right) / (2 * (left - 2 * top + right) or 1))


def _extreme(values: np.ndarray) -> float:
    return float(values[np.abs(values).argmax()])
