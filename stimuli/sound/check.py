"""Finds every problem with a study's sounds before a participant sits down. It needs no device."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...calibration.audio.listener import Exposure
from ...study.errors import Findings
from ...study.functions import Parameters
from ...study.levels import LEVEL_KEYS
from ...study.modes import unused
from ...study.precedent import NO_PRECEDENT, Precedent
from ...study.recipes import GAINS, INTERAURAL, LEVELS, MASKER
from ...study.rig import Rig
from ...study.sound import STUDY_WIDE_KEYS, Sound, SoundSettings
from ...study.stimuli import Entry
from . import references
from .candidates import Candidate, CandidateReader, named_parameters, place
from .extremes import Variant, variants
from .levels import LevelGroup, headroom_db
from .notes import note_files, note_gains, note_levels, note_references
from .readiness import chain_of, inspect_spl, inspect_timing, inspect_transducers, metering_of, trusts_spl
from .switching import refuse_switching

METER_MEMORY_S = 1.0  # eight times the time constant of a fast meter


def inspect(
    entries: list[Entry],
    settings: SoundSettings,
    rig: Rig | None,
    rig_folder: Path,
    stimuli_folder: Path,
    findings: Findings,
    in_a_row: int = 2,
    precedent: Precedent = NO_PRECEDENT,
    extremes: Sequence[Sequence[Parameters]] = (),
    switching: bool = False,
    participant: str = "",
) -> list[Sound | None]:
    """Return the sound of each entry, or None where it has a problem.

    One presentation holds up to `in_a_row` sounds of a block. `precedent` is what the study's sessions have played.
    `extremes` holds for each entry the parameters at the ends of the ranges that a procedure may ask for. With
    `switching`, the listener moves among the sounds while they play. Levels in dB SL are the `participant`'s.
    """
    extremes = extremes or [()] * len(entries)
    rig_chain = chain_of(rig.audio, rig_folder, findings) if rig and rig.audio else None
    if rig and rig_chain and not rig.virtual and "audio" not in rig.network.remote:
        with findings.catching():
            inspect_timing(rig_chain, rig_folder, findings)
    real_chain, level_keys = rig_chain if rig and not rig.virtual else None, _level_keys(settings, entries, extremes)
    if any_level := bool(level_keys):
        inspect_spl(settings, level_keys[0], real_chain, findings)
    if real_chain:
        inspect_transducers(real_chain, any_level, settings.match_loudness, precedent, findings)
    if not (metering := metering_of(settings, level_keys, stimuli_folder, participant, precedent, findings)):
        return [None] * len(entries)
    knows_spl = not rig_chain or trusts_spl(rig_chain, rig_folder, any_level and not precedent.heard, findings)
    _inspect_columns(entries, settings, findings)

    reader = CandidateReader(stimuli_folder, settings, metering, rig_chain, precedent, findings)
    candidates = list(reader.candidates(entries, extremes))
    note_files(candidates, rig_chain, findings)
    candidates = [each for block in _blocks(candidates).values() for each in _levelled(block, settings, findings)]
    if candidates and not any_level and not any(each.sound.signal for each in candidates):  # a level is met or refused
        _make_headroom(candidates, precedent, findings)

    sounds: list[Sound | None] = [None] * len(entries)
    played: dict[str, list[Variant]] = defaultdict(list)
    for candidate in candidates:
        with findings.catching(place(candidate.entry)):
            key = "this row's level" if candidate.sound.signal else candidate.row_level.key(settings, any_level)
            played[candidate.entry.group] += variants(candidate, key)
            if not knows_spl or _varies_level(candidate):
                candidate.sound = candidate.sound.model_copy(update={"level_db_spl": None})
            sounds[candidate.index] = candidate.sound
    for group, passed in _blocks([each for each in candidates if sounds[each.index]]).items():
        note_gains(group, passed, findings)
        note_levels(group, played[group] if knows_spl else [], findings)
        note_references(passed, settings, findings)
        _inspect_row(played[group], in_a_row, settings.gap_s, switching, findings)
    return sounds


def _level_keys(settings: SoundSettings, entries: list[Entry], extremes: Sequence[Sequence[Parameters]]) -> list[str]:
    """List the kinds of level that the study states anywhere."""
    names = named_parameters(entries, extremes).union(*(entry.acting for entry in entries))
    return [key for key in LEVEL_KEYS if key in names or getattr(settings, key) is not None]


def _varies_level(candidate: Candidate) -> bool:
    """Tell whether a procedure sets the sound's level, so that the one in its row is never played."""
    varied = {name.removeprefix(MASKER) for parameters in candidate.extremes for name in parameters}
    return not varied.isdisjoint({*LEVELS, *GAINS, "snr_db"})


def _inspect_columns(entries: list[Entry], settings: SoundSettings, findings: Findings) -> None:
    for key in sorted(STUDY_WIDE_KEYS & {column for entry in entries for column in entry.acting}):
        findings.problem(
            f"The column '{key}' would change no sound, since {key} holds for the whole study. Set it under [sound]. "
            f"If the column only describes the files, call it something like 'original {key}'."
        )
    plain = {column for entry in entries if not entry.is_generated for column in entry.acting}
    if idle := sorted(plain & {"masker", "level_dbfs", "am_hz", *INTERAURAL}):
        findings.note(f'These columns only describe the files: {", ".join(idle)}. With generator = "file" they act.')
    lacking = set(map(references.scene_of, entries)) - references.of_scenes(entries).keys()
    if settings.match_delay and lacking:
        where = f" for {min(lacking)}" if min(lacking) else ""
        findings.problem(f'match_delay needs a reference{where}. Give one of the files the column role = "reference".')
    if modes := list(dict.fromkeys(entry.acting["mode"] for entry in entries if "mode" in entry.acting)):
        findings.note(f"The column 'mode' remixes its files as: {', '.join(modes)}.")
    if idle := unused(settings.modes, modes):
        findings.note(f"No row names {', '.join(idle)} in a column 'mode', so that of [sound.modes] changes no sound.")


def _blocks(candidates: list[Candidate]) -> dict[str, list[Candidate]]:
    blocks = defaultdict(list)
    for candidate in candidates:
        blocks[candidate.entry.group].append(candidate)
    return blocks


def _levelled(candidates: list[Candidate], settings: SoundSettings, findings: Findings) -> list[Candidate]:
    """Give the sounds of one block their gains. Returns those that could be given one."""
    block, levelled = LevelGroup([candidate.measures for candidate in candidates], settings), []
    for candidate in candidates:
        with findings.catching(place(candidate.entry)):
            gain_db, by_level, matched = block.gain(candidate.measures, candidate.row_level)
            chain = candidate.chain
            measured = chain.profile is not None and chain.profile.has_responses
            _set_gain(
                candidate,
                gain_db,
                reference_db_spl=chain.reference_db_spl if by_level else None,
                ear_gains_db=candidate.measures.ear_gains_db,
                matched=("measured" if measured else "estimate") if matched else None,
            )
            levelled.append(candidate)
    return levelled


def _make_headroom(candidates: list[Candidate], precedent: Precedent, findings: Findings) -> None:
    earlier_db = precedent.heard[0].headroom_db if precedent.heard else None
    sounds = [(candidate.measures, candidate.sound.gain_db) for candidate in candidates]
    if lower_db := headroom_db(sounds, candidates[0].chain.audio.cap_dbfs, earlier_db):
        findings.note(
            f"All sounds play {lower_db:g} dB lower, so that none clips: decoding, resampling, equalising or "
            "feeding the subwoofer raises the highest peaks."
        )
        for candidate in candidates:
            _set_gain(candidate, candidate.sound.gain_db - lower_db, headroom_db=lower_db)


def _set_gain(candidate: Candidate, gain_db: float, **facts: object) -> None:
    level_db_spl = candidate.measures.level_db_spl
    facts |= {"gain_db": gain_db, "level_db_spl": None if level_db_spl is None else round(level_db_spl + gain_db, 2)}
    candidate.sound = candidate.sound.model_copy(update=facts)


def _inspect_row(block: list[Variant], in_a_row: int, gap_s: float, switching: bool, findings: Findings) -> None:
    """Check the sounds of one presentation together: they share a buffer, and a meter still holds the one before."""
    longest = sorted(block, key=lambda each: each.sound.duration_s, reverse=True)[:in_a_row]
    with findings.catching(place(longest[0].candidate.entry)):
        durations_s = [each.sound.duration_s for each in longest]
        last_onset_s = 0 if switching else sum(duration_s + gap_s for duration_s in durations_s[1:])
        longest[0].candidate.chain.refuse_length(durations_s, last_onset_s)
    loudest = max(block, key=lambda each: each.exposure.fast_db_a)
    candidate, chain, sound = loudest.candidate, loudest.candidate.chain, loudest.sound
    times = min(max(len(longest), 2), 1 + math.ceil(METER_MEMORY_S / (sound.duration_s + gap_s)))
    if switching:
        with findings.catching(place(candidate.entry)):
            refuse_switching(chain, [each.exposure for each in block])
    elif not Exposure.at_most([loudest.exposure] * times).within(chain.ceiling):
        with findings.catching(f"{place(candidate.entry)}, after a sound as loud"):
            admitted = chain.admit(candidate.maker.feed(sound))
            chain.mix([admitted] * times, [round(i * (sound.duration_s + gap_s) * chain.rate_hz) for i in range(times)])
