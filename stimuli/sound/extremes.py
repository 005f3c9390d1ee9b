"""A sound at the ends of the ranges that a procedure may ask for, and with other draws of its noise."""

import zlib
from dataclasses import dataclass
from itertools import pairwise

from ...calibration.audio.listener import SILENCE, Exposure
from ...study.errors import UserError
from ...study.functions import Parameters
from ...study.sound import Sound
from .candidates import Candidate
from .chain import Peak

DRAWS = 3
INAUDIBLE_DB_SPL = -100.0
# What fresh noise may add to the highest of those draws. For Gaussian noise, that is a peak of about 6 sd.
PEAK_ROOM_DB, FAST_ROOM_DB = 3.0, 1.0


@dataclass(frozen=True)
class Variant:
    """A sound as it may be played, with the most that it reaches."""

    candidate: Candidate
    sound: Sound
    peak: Peak
    exposure: Exposure
    level_db_spl: float | None  # at the listener or the louder ear; None if it is unknown, or the sound is silent
    checksum: int | None = None  # of a generated sound's first draw


def variants(candidate: Candidate, key: str) -> list[Variant]:
    """Return the sound at each extreme, or as it is if there are none. Refuse what passes the cap or the ceiling."""
    found = []
    for parameters in candidate.extremes or [{}]:
        try:
            variant = _variant(candidate, parameters)
            advice = "the range or the level" if parameters else key
            candidate.chain.refuse_peak(variant.peak, advice)
            candidate.chain.refuse_exposure(variant.exposure, advice)
        except UserError as error:
            if not parameters:
                raise
            values = ", ".join(f"{name} = {_shown(value)}" for name, value in parameters.items())
            raise UserError(f"with {values}, {error}") from error
        found.append(variant)
    _refuse_idle_range([variant for variant in found if variant.sound.signal and variant.sound.mix.present])
    return found


def _refuse_idle_range(ends: list[Variant]) -> None:
    """Refuse a function that ignores what is varied, which would leave the participant guessing for a session."""
    names = {name for a, b in pairwise(ends) for name, _ in a.sound.parameters.items() ^ b.sound.parameters.items()}
    if names and len({variant.checksum for variant in ends}) == 1:
        raise UserError(f"it is the same at both ends of the range of {min(names)}. Vary something that changes it.")


def _variant(candidate: Candidate, parameters: Parameters) -> Variant:
    sound, measures, chain = candidate.sound.varied(parameters), candidate.measures, candidate.chain
    if not sound.signal:
        gain_db = sound.gain_db if sound.mix.present else SILENCE.fast_db_a
        level_db = _audible(None if measures.level_db_spl is None else measures.level_db_spl + gain_db)
        return Variant(candidate, sound, measures.peak.raised(gain_db), measures.exposure.raised(gain_db), level_db)
    peaks, exposures, checksums, level_db = [], [], [], None
    for seed in range(DRAWS):
        feed = candidate.maker.feed(sound, seed)
        heard = chain.listener.hears(feed) if chain.listener and chain.reference_db_spl else None
        peaks.append(chain.peak(feed))
        checksums.append(zlib.crc32(feed.tobytes()))
        exposures.append(heard.exposure if heard else SILENCE)
        if heard and not seed:
            level_db = _audible(heard.level_db(sound.metering.weighting, sound.duration_s))
        if seed and checksums[-1] == checksums[0]:  # nothing in it is drawn afresh
            return Variant(candidate, sound, peaks[0], exposures[0], level_db, checksums[0])
    peak = max(peaks, key=lambda peak: peak.dbfs)
    fast_db_a, peak_db_c = map(max, zip(*exposures, strict=True))
    exposure = Exposure(fast_db_a + FAST_ROOM_DB, peak_db_c + PEAK_ROOM_DB)
    return Variant(candidate, sound, peak.raised(PEAK_ROOM_DB), exposure, level_db, checksums[0])


def _audible(level_db_spl: float | None) -> float | None:
    return level_db_spl if level_db_spl is not None and level_db_spl > INAUDIBLE_DB_SPL else None


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"
