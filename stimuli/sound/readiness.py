"""Whether the rig's stored calibrations hold for a study, as far as the files tell."""

from collections.abc import Iterator
from pathlib import Path

from ...calibration.audio.microphone import MicrophoneProfile
from ...calibration.audio.speaker_profile import BASES, KEEP_VOLUME, HeadphoneProfile
from ...calibration.timing.profile import AudioMode, latest_timing, refuse_unknown_latency
from ...study.audio import DEFAULT_DEVICE, AudioRig, lasting_name
from ...study.errors import Findings, UserError
from ...study.files import located, portable
from ...study.levels import TABLE_KEYS, Metering, read_thresholds
from ...study.precedent import Precedent
from ...study.sound import SoundSettings
from .chain import Chain


def chain_of(audio: AudioRig, rig_folder: Path, findings: Findings) -> Chain:
    """Build the rig's chain with its profile, or without it if the profile is a problem."""
    with findings.catching():
        chain = Chain.of_rig(audio, rig_folder)
        for note in _notes(chain):
            findings.note(note)
        return chain
    return Chain(audio)


def _notes(chain: Chain) -> Iterator[str]:
    audio, profile = chain.audio, chain.profile
    if profile is None:
        yield f"The {audio.calibration} are not calibrated: no alignment, and no ceiling but the digital cap."
        if audio.subwoofer:
            yield "The LFE channel plays as it is, so any gain above the others must be set on the subwoofer."
        return
    which = "headphone" if audio.headphones else "speaker"
    yield f"The {which} profile of {profile.measured:%Y-%m-%d} {BASES[profile.basis]}. {KEEP_VOLUME}"
    if isinstance(profile, HeadphoneProfile) and profile.frequencies_hz:
        tones_hz = ", ".join(f"{frequency_hz:g}" for frequency_hz in profile.frequencies_hz)
        yield f"The meter read tones of {tones_hz} Hz. Levels at other frequencies are only inferred from those."
    if not profile.host_api:
        yield (
            f"The {which} profile does not say under which host API it was measured. If that has changed "
            f"since, run `psyrig calibrate {audio.calibration}`."
        )
    if audio.subwoofer in profile.speakers and not chain.bass:
        yield (
            "The speaker profile did not measure LFE as a subwoofer, so the LFE channel plays without its "
            f"{audio.lfe_gain_db:+g} dB. Run `psyrig calibrate speakers` before you begin a new study."
        )
    if audio.crossover_hz and profile.has_responses and audio.crossover_hz != profile.crossover_hz:
        yield (
            f"The subwoofer was brought into phase at {profile.crossover_hz:g} Hz, so the bass may dip at the "
            f"crossover of {audio.crossover_hz:g} Hz. Run `psyrig calibrate speakers`."
        )


def trusts_spl(chain: Chain, rig_folder: Path, refuse: bool, findings: Findings) -> bool:
    """Tell whether the profile's dB SPL holds. It does not if it rests on a microphone file that gives no level."""
    if not (chain.profile and chain.profile.basis == "estimate"):
        return True
    try:
        microphone = MicrophoneProfile.described(chain.audio, rig_folder)
    except UserError:  # only calibrating needs that file
        return True
    if microphone.basis == "estimate" or not microphone.response_file:
        return True
    (findings.problem if refuse else findings.note)(
        f"{chain.profile_path.name} took its dB SPL from {microphone.response_file}, but that microphone's "
        "sensitivity is not confirmed: levels and the ceiling may be 15 dB louder than stated. Run `psyrig calibrate "
        f"microphone` with a calibrator and then `psyrig calibrate {chain.audio.calibration}`, or that with --meter."
    )
    return False


def inspect_timing(chain: Chain, rig_folder: Path, findings: Findings) -> None:
    """Refuse a stored latency of another device, and note one that the alignment has outdated."""
    audio = chain.audio
    in_use = f"{audio.device} ({audio.host_api or 'any host API'}, {audio.sample_rate_hz} Hz)"
    if found := latest_timing(rig_folder, AudioMode, lambda mode: _may_be(audio, mode), in_use):
        path, timing = found
        if chain.profile and not audio.headphones and chain.profile.measured > timing.measured:
            findings.note(
                f"{path.name} is older than the speakers' alignment, whose delays are part of the latency. "
                "If response times matter, run `psyrig calibrate timing --verify`."
            )
    else:
        refuse_unknown_latency(audio.host_api)


def inspect_spl(settings: SoundSettings, key: str, real_chain: Chain | None, findings: Findings) -> None:
    """Check that the rig can give the level that `key` states. `real_chain` is None without a real rig."""
    if settings.gain_db:
        findings.problem(f"[sound] has a gain_db, which would move the levels off {key}. Remove it.")
    if real_chain is None:
        findings.note(f"{key} takes effect only on a calibrated rig, and was not checked.")
    elif real_chain.reference_db_spl is None and real_chain.audio.headphones:
        findings.problem(
            f"{key} needs a headphone profile that knows dB SPL. Run `psyrig calibrate microphone` and then "
            "`psyrig calibrate headphones`, or that with --meter or --sensitivity-db-v."
        )
    elif real_chain.reference_db_spl is None:
        findings.problem(
            f"{key} needs a speaker profile that knows dB SPL. Run `psyrig calibrate microphone` and then "
            "`psyrig calibrate speakers`, or `psyrig calibrate speakers --meter`."
        )


def inspect_transducers(
    chain: Chain, any_level: bool, matching: bool, precedent: Precedent, findings: Findings
) -> None:
    """Ask what two outputs drive, since two channels sum at a listener and do not sum on headphones."""
    audio = chain.audio
    if audio.transducers is None and len(audio.speakers) == 2 and not audio.subwoofer:
        ask = 'Add transducers = "headphones" or transducers = "loudspeakers" under [audio] in the rig file.'
        if any_level and not precedent.resumed:
            findings.problem(f"Do the rig's two outputs drive headphones or loudspeakers? Levels depend on it. {ask}")
        elif any_level or matching:
            findings.note(f"The rig's two outputs are taken to drive loudspeakers, whose sounds add up. {ask}")
    levelled = [sound for sound in precedent.heard if sound.reference_db_spl is not None]
    if any(bool(sound.ear_gains_db) != audio.headphones for sound in levelled):
        before = "loudspeakers" if audio.headphones else "headphones"
        if precedent.resumed:
            findings.problem(f'This session began with levels for {before}. To go on, set transducers = "{before}".')
        else:
            findings.note(f"The study's earlier sessions had their levels set for {before}, and sounded otherwise.")


def metering_of(
    settings: SoundSettings, keys: list[str], folder: Path, participant: str, precedent: Precedent, findings: Findings
) -> Metering | None:
    """Read the tables that the levels in `keys` count from. Return None if one has a problem."""
    thresholds = {}
    for key, table_key in TABLE_KEYS.items():
        file = portable(getattr(settings, table_key))
        if key in keys and not file:
            findings.problem(f"{key} counts from a table of thresholds. Name its file as {table_key} under [sound].")
        elif key in keys:
            with findings.catching():
                thresholds[key], whose = read_thresholds(folder / located(folder, file), participant)
                if whose:
                    highest = "" if participant else ", which are the highest"
                    findings.note(f"{key} counts from the thresholds of {whose} in {file}{highest}.")
        elif file:
            findings.problem(f"[sound] names a {table_key}, but no sound has a {key}. State one, or remove the table.")
    if thresholds.keys() != TABLE_KEYS.keys() & keys:
        return None
    if precedent.resumed and any(sound.metering.thresholds != thresholds for sound in precedent.heard):
        findings.problem("The participant's thresholds have changed since this session began. Put them back to go on.")
    return Metering(weighting=settings.weighting, ear=settings.level_ear, thresholds=thresholds)


def _may_be(audio: AudioRig, mode: AudioMode) -> bool:
    """Tell whether the rig's output could open in this mode, as far as the rig file tells."""
    named = audio.device.lower() == DEFAULT_DEVICE or lasting_name(audio.device).lower() == mode.device.lower()
    return named and audio.host_api.lower() in mode.host_api.lower() and audio.sample_rate_hz == mode.sample_rate_hz
