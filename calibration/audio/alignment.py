"""From impulse responses to the correction that aligns them, and to what is left after it."""

import numpy as np

from ...study.audio import AudioRig
from . import equaliser
from .acoustics import FULL_BAND, convolve, pink_gain_db
from .arrivals import arrivals_frames, inverted
from .bands import alignment_bands, passband
from .speaker_profile import USUAL_CROSSOVER_HZ, Deviation, HeadphoneProfile, Speaker, SpeakerProfile


def align(
    raw: dict[str, np.ndarray], audio: AudioRig, boost_db: float | None, flip: bool
) -> tuple[dict[str, Speaker], float]:
    """Bring all speakers to one level, which is returned with them, and delay each loudspeaker to the farthest."""
    rate_hz = audio.sample_rate_hz
    if audio.headphones:  # an ear simulator's resonance would pass for the edge of a band
        passbands = bands = dict.fromkeys(raw, FULL_BAND)
    else:
        passbands = {name: passband(response, rate_hz) for name, response in raw.items()}
        bands = alignment_bands(raw, passbands, audio.subwoofer, rate_hz)
    filters = {}
    if boost_db is not None:
        filters = {name: equaliser.design(raw[name], rate_hz, boost_db, passbands[name], bands[name]) for name in raw}
    equalised = {name: convolve(raw[name], filters[name]) if filters else raw[name] for name in raw}
    levels_db = {name: pink_gain_db(equalised[name], rate_hz, bands[name]) for name in raw}
    aligned_db = reference_db(levels_db, {name for name in raw if bands[name].is_bass})
    upside_down, arrivals = inverted(raw, passbands, rate_hz), dict.fromkeys(raw, 0.0)
    if not audio.headphones:
        arrivals = arrivals_frames(equalised, passbands, upside_down, rate_hz, audio.crossover_hz or USUAL_CROSSOVER_HZ)
    speakers = {
        name: Speaker(
            level_db=pink_gain_db(response, rate_hz, bands[name]),
            band=bands[name],
            passband=passbands[name],
            arrival_s=(arrivals[name] - min(arrivals.values())) / rate_hz,
            inverted=name in upside_down,
            response=response,
            gain_db=aligned_db - levels_db[name],
            delay_frames=round(max(arrivals.values()) - arrivals[name]),
            flipped=flip and name in upside_down,
            equaliser=filters.get(name),
        )
        for name, response in raw.items()
    }
    return speakers, aligned_db


def reference_db(levels_db: dict[str, float], woofers: set[str]) -> float:
    """Choose the level of the weakest main speaker, so that none of them clips. A weak woofer must not cut them all."""
    return min([own_db for name, own_db in levels_db.items() if name not in woofers] or levels_db.values())


def deviations(profile: SpeakerProfile, responses: dict[str, np.ndarray]) -> dict[str, Deviation]:
    """Compare responses that were measured through the profile with what they should be."""
    rate_hz, passbands = profile.sample_rate_hz, {name: profile.speakers[name].passband for name in responses}
    upside_down, delays_s = inverted(responses, passbands, rate_hz), {}
    if not isinstance(profile, HeadphoneProfile):
        arrivals = arrivals_frames(responses, passbands, upside_down, rate_hz, profile.crossover_hz, aligned=True)
        mains = [arrival for name, arrival in arrivals.items() if not passbands[name].is_bass]
        usual = float(np.median(mains or list(arrivals.values()) or [0]))
        delays_s = {name: (arrival - usual) / rate_hz for name, arrival in arrivals.items()}
    return {
        name: Deviation(
            level_db=pink_gain_db(response, rate_hz, profile.speakers[name].band) - profile.reference_db,
            delay_s=delays_s.get(name),
            inverted=name in upside_down,
        )
        for name, response in responses.items()
    }


def highest_boost_db(profile: SpeakerProfile | None) -> float:
    """Say how far the correction can raise a test signal."""
    boosts_db = [
        max(speaker.gain_db, 0) + (0 if speaker.equaliser is None else equaliser.boost_db(speaker.equaliser))
        for speaker in (profile.speakers.values() if profile else ())
    ]
    return max([0.0, *boosts_db])
