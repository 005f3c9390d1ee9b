"""The band that each loudspeaker reproduces, and the band in which its level is aligned."""

import numpy as np
from scipy import signal

from .acoustics import FULL_BAND, SUBWOOFER_BAND, Band, pink_gain_db, smoothed_db

BASS, MIDRANGE = Band(30.0, 160.0), Band(500.0, 2000.0)
UNDER_TREBLE, TREBLE = Band(1000.0, 4000.0), Band(8000.0, 20000.0)
UNLIKE_TREBLE_DB = 0.8  # a room's reflections make less; this much moves the level of pink noise by 0.1 dB
BASS_ONLY_DB = 15.0  # a room's modes lift a full-range speaker's bass by less
EDGE_DB = 6.0
CLEAR_OF_EDGE = 2.5  # in frequency; there, a slope of 12 dB an octave has lost under 0.4 dB


def is_woofer(response: np.ndarray, rate_hz: int) -> bool:
    return pink_gain_db(response, rate_hz, BASS) > pink_gain_db(response, rate_hz, MIDRANGE) + BASS_ONLY_DB


def bass_of(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """Filter the last axis. The filter is causal, so a response still begins in the same direction."""
    return np.asarray(signal.sosfilt(signal.butter(2, [20, 200], "bandpass", fs=rate_hz, output="sos"), samples))


def passband(response: np.ndarray, rate_hz: int) -> Band:
    """Find the lowest and the highest frequency at which a speaker is within 6 dB of its own level."""
    woofer = is_woofer(response, rate_hz)
    centres_hz = np.geomspace(20, 480 if woofer else min(16000, 0.35 * rate_hz), 200)
    own_db = pink_gain_db(response, rate_hz, SUBWOOFER_BAND if woofer else FULL_BAND)
    inside_hz = centres_hz[smoothed_db(response, rate_hz, centres_hz, 1 / 3) > own_db - EDGE_DB]
    if not len(inside_hz):
        return FULL_BAND
    is_open = inside_hz[-1] == centres_hz[-1] and not woofer
    return Band(round(inside_hz[0]), FULL_BAND.high_hz if is_open else round(inside_hz[-1]))


def alignment_bands(
    responses: dict[str, np.ndarray], passbands: dict[str, Band], subwoofer: str | None, rate_hz: int
) -> dict[str, Band]:
    """Choose where to compare levels: woofers in their octave, and the others where all of them are flat.

    One band for all keeps like speakers alike, whatever the room does to their edges. Speakers that share less than
    an octave are each taken in their own.
    """
    flat = {name: _flat(band) for name, band in passbands.items() if not band.is_bass and name != subwoofer}
    if flat:
        low_hz, high_hz = max(band.low_hz for band in flat.values()), min(band.high_hz for band in flat.values())
        if _differ_in_treble([responses[name] for name in flat], rate_hz):
            high_hz = min(high_hz, max(UNDER_TREBLE.high_hz, 2 * low_hz))
        if high_hz >= 2 * low_hz:
            flat = dict.fromkeys(flat, Band(low_hz, high_hz))
    return {name: flat.get(name, SUBWOOFER_BAND) for name in passbands}


def _differ_in_treble(responses: list[np.ndarray], rate_hz: int) -> bool:
    """Tell whether some roll off earlier than others. That shifts their level long before it makes an edge."""
    if rate_hz / 2 <= TREBLE.low_hz:
        return False
    tilts_db = [pink_gain_db(each, rate_hz, TREBLE) - pink_gain_db(each, rate_hz, UNDER_TREBLE) for each in responses]
    return max(tilts_db) - min(tilts_db) > UNLIKE_TREBLE_DB


def _flat(band: Band) -> Band:
    margin = min(CLEAR_OF_EDGE, (band.high_hz / max(band.low_hz, 1)) ** (1 / 3))
    high_hz = band.high_hz if band.high_hz == FULL_BAND.high_hz else round(band.high_hz / margin)
    return Band(round(band.low_hz * margin), high_hz)
