"""What `psyrig check` remarks on sounds that have passed: their files, their gains, and how versions differ."""

from ...study.errors import Findings
from ...study.files import listing
from ...study.sound import SoundSettings
from . import references
from .candidates import Candidate
from .chain import Chain
from .extremes import Variant
from .references import Version

MAX_GAINS_LISTED = 16


def note_files(candidates: list[Candidate], rig_chain: Chain | None, findings: Findings) -> None:
    rates_hz = {candidate.rate_hz for candidate in candidates}
    if rig_chain and (others := ", ".join(map(str, sorted(rates_hz - {rig_chain.rate_hz})))):
        findings.note(f"Sounds at {others} Hz are resampled to the rig's {rig_chain.rate_hz} Hz.")
    for verb, edges in (("begin and end", (True, True)), ("begin", (True, False)), ("end", (False, True))):
        if abrupt := [_label(each) for each in candidates if (each.begins_abruptly, each.ends_abruptly) == edges]:
            findings.note(
                f"These {verb} abruptly, and may click: {listing(list(dict.fromkeys(abrupt)))}. They play as they are; "
                "a ramp_s such as 0.01, under [sound] or in their rows, would fade them."
            )


def note_gains(group: str, candidates: list[Candidate], findings: Findings) -> None:
    sounds, where = [candidate.sound for candidate in candidates], f" of {group}" if group else ""
    if any(sound.matched == "estimate" for sound in sounds):
        findings.note(
            "Loudness matching is an estimate: it takes the speakers or earphones as ideal, as none was swept."
        )
    if any(sound.matched or sound.reference_db_spl for sound in sounds):
        gains = [f"{each.entry.name} {each.sound.gain_db:+z.1f}" for each in candidates[:MAX_GAINS_LISTED]]
        findings.note(f"Gains{where} in dB: {', '.join(gains)}{', …' if len(candidates) > len(gains) else ''}.")


def note_levels(group: str, played: list[Variant], findings: Findings) -> None:
    """Note the softest and the loudest sound, over the whole of the ranges that a procedure may ask for."""
    if levels := [each.level_db_spl for each in played if each.level_db_spl is not None]:
        where = f" of {group}" if group else ""
        ear = "the louder ear" if played[0].candidate.chain.ears else "the listener"
        weighting = " or ".join(sorted({each.sound.metering.weighting for each in played}))
        findings.note(f"Levels{where} at {ear}: {min(levels):.1f} to {max(levels):.1f} dB({weighting}).")


def note_references(candidates: list[Candidate], settings: SoundSettings, findings: Findings) -> None:
    files = [each for each in candidates if not each.sound.signal]
    for scene, entry in sorted(references.of_scenes([each.entry for each in files]).items()):
        (reference,) = (_version(each) for each in files if each.entry is entry)
        others = [each for each in files if each.entry is not entry and references.scene_of(each.entry) == scene]
        title = f"the reference of {scene}" if scene else "the reference"
        references.note_differences(title, reference, list(map(_version, others)), settings, findings)


def _version(candidate: Candidate) -> Version:
    sound, loudness_lufs = candidate.sound, candidate.measures.loudness_lufs
    return Version(candidate.entry.name, candidate.delay_s, sound.duration_s, loudness_lufs + sound.gain_db)


def _label(candidate: Candidate) -> str:
    entry = candidate.entry
    if not entry.file:
        return entry.name
    return f"{entry.file} ({entry.name})" if entry.acting.keys() & {"start_s", "duration_s", "end_s"} else entry.file
