"""Finds every problem with a study's sounds before a participant sits down. It needs no device."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...calibration.listener import Exposure
from ...calibration.speaker_profile import BASES
from ...calibration.timing import AudioMode, latest_timing
from ...study.audio import AudioRig, Sound, SoundSettings
from ...study.errors import Findings, UserError
from ...study.files import sha256
from ...study.modes import LEFT_OUT, route
from ...study.rig import Rig
from ...study.stimuli import Entry
from .chain import Chain
from .files import Recording, read
from .hosts import may_be
from .levels import Block, Measures, Wish

MOST_GAINS_LISTED = 16
METER_MEMORY_S = 1.0  # eight times the time constant of a fast meter


@dataclass
class Candidate:
    index: int
    entry: Entry
    sound: Sound
    wish: Wish
    chain: Chain
    measures: Measures


def inspect(
    entries: list[Entry],
    settings: SoundSettings,
    rig: Rig | None,
    rig_folder: Path,
    stimuli_folder: Path,
    findings: Findings,
    in_a_row: int = 2,
) -> list[Sound | None]:
    """The sound of each entry, or None where it has a problem. One presentation holds up to `in_a_row` of a block."""
    rig_chain = _chain(rig.audio, rig_folder, findings) if rig and rig.audio else None
    if rig and rig_chain and not rig.virtual and "audio" not in rig.network.remote:
        with findings.catching():
            _inspect_timing(rig_chain, rig_folder, findings)
    if settings.level_db_spl is not None or any("level_db_spl" in entry.columns for entry in entries):
        _inspect_spl(settings, rig_chain if rig and not rig.virtual else None, findings)

    @lru_cache(maxsize=1)  # the modes of one file follow each other
    def load(file: str) -> tuple[Recording, str]:
        return read(stimuli_folder / file), sha256(stimuli_folder / file)

    blocks: dict[str, list[Candidate]] = defaultdict(list)
    rates_hz: set[int] = set()
    for index, entry in enumerate(entries):
        with findings.catching():
            recording, digest = load(entry.file)
            with findings.catching(_place(entry)):
                channels = _channels(entry, settings, recording, findings)
                routing = route(channels, entry.columns.get("mode", ""), settings.modes)
                duration_s, ramp_s = recording.duration_s, settings.ramp_s
                sound = Sound(file=entry.file, sha256=digest, duration_s=duration_s, routing=routing, ramp_s=ramp_s)
                wish, chain = Wish.read(entry.columns), rig_chain or _any_chain(sound, recording)
                measures = Measures.take(chain, chain.render(sound, recording), duration_s, settings)
                blocks[entry.group].append(Candidate(index, entry, sound, wish, chain, measures))
                rates_hz.add(recording.rate_hz)
    if rig_chain and (others := ", ".join(map(str, sorted(rates_hz - {rig_chain.rate_hz})))):
        findings.note(f"Sounds at {others} Hz are resampled to the rig's {rig_chain.rate_hz} Hz.")
    if modes := dict.fromkeys(entry.columns["mode"] for entry in entries if "mode" in entry.columns):
        findings.note(f"The column 'mode' remixes its files as: {', '.join(modes)}.")
    sounds: list[Sound | None] = [None] * len(entries)
    for group, candidates in blocks.items():
        block, passed = Block([candidate.measures for candidate in candidates], settings), []
        for candidate in candidates:
            with findings.catching(_place(candidate.entry)):
                sounds[candidate.index] = candidate.sound = _levelled(candidate, block)
                passed.append(candidate)
        if passed:
            _note_gains(group, passed, settings, findings)
            _inspect_row(passed, in_a_row, settings.gap_s, stimuli_folder, findings)
    return sounds


def _chain(audio: AudioRig, rig_folder: Path, findings: Findings) -> Chain:
    with findings.catching():
        chain = Chain.of_rig(audio, rig_folder)
        if profile := chain.profile:
            findings.note(f"The speaker profile of {profile.measured:%Y-%m-%d} {BASES[profile.basis]}.")
        else:
            findings.note("The speakers are not calibrated: no alignment, and no ceiling but the digital cap.")
        return chain
    return Chain(audio)


def _inspect_timing(chain: Chain, rig_folder: Path, findings: Findings) -> None:
    audio = chain.audio
    in_use = f"{audio.device} ({audio.host_api or 'any host API'}, {audio.sample_rate_hz} Hz)"
    if found := latest_timing(rig_folder, AudioMode, lambda mode: may_be(audio, mode), in_use):
        path, timing = found
        if chain.profile and chain.profile.measured > timing.measured:
            findings.note(
                f"{path.name} is older than the speakers' alignment, whose delays are part of the latency. "
                "If response times matter, run `psyrig calibrate timing --verify`."
            )


def _inspect_spl(settings: SoundSettings, real_chain: Chain | None, findings: Findings) -> None:
    if settings.gain_db:
        findings.problem("[sound] has a gain_db, which would move the levels off level_db_spl. Remove it.")
    if real_chain is None:
        findings.note("level_db_spl takes effect only on a calibrated rig, and was not checked.")
    elif real_chain.reference_db_spl is None:
        findings.problem(
            "level_db_spl needs a speaker profile that knows dB SPL. Run `psyrig calibrate microphone` and then "
            "`psyrig calibrate speakers`, or `psyrig calibrate speakers --meter`."
        )


def _levelled(candidate: Candidate, block: Block) -> Sound:
    chain, measures = candidate.chain, candidate.measures
    gain_db, by_level, matched = block.gain(measures, candidate.wish)
    chain.refuse_peak(measures.peak.raised(gain_db))
    chain.refuse_exposure(measures.exposure.raised(gain_db))
    measured = chain.profile is not None and chain.profile.basis != "meter"
    facts = {
        "gain_db": gain_db,
        "reference_db_spl": chain.reference_db_spl if by_level else None,
        "level_db_spl": None if measures.level_db_spl is None else round(measures.level_db_spl + gain_db, 2),
        "matched": ("measured" if measured else "estimate") if matched else None,
    }
    return candidate.sound.model_copy(update=facts)


def _inspect_row(block: list[Candidate], in_a_row: int, gap_s: float, folder: Path, findings: Findings) -> None:
    """What holds for each sound may fail for several: they share a buffer, and a meter still holds the one before."""
    longest = sorted(block, key=lambda each: each.sound.duration_s, reverse=True)[:in_a_row]
    with findings.catching(_place(longest[0].entry)):
        longest[0].chain.refuse_length([each.sound.duration_s for each in longest], gap_s)
    loudest = max(block, key=lambda each: each.measures.exposure.fast_db_a + each.sound.gain_db)
    chain, sound = loudest.chain, loudest.sound
    times = min(max(len(longest), 2), 1 + math.ceil(METER_MEMORY_S / (sound.duration_s + gap_s)))
    if not Exposure.at_most([loudest.measures.exposure.raised(sound.gain_db)] * times).within(chain.ceiling):
        with findings.catching(f"{_place(loudest.entry)}, after a sound as loud"):
            admitted = chain.admit(chain.render(sound, read(folder / sound.file)))
            chain.join([admitted] * times, round(gap_s * chain.rate_hz))


def _note_gains(group: str, candidates: list[Candidate], settings: SoundSettings, findings: Findings) -> None:
    sounds, where = [candidate.sound for candidate in candidates], f" of {group}" if group else ""
    if any(sound.matched == "estimate" for sound in sounds):
        findings.note("Loudness matching is an estimate: it sums ideal speakers, since no responses were measured.")
    if any(sound.matched or sound.reference_db_spl for sound in sounds):
        gains = [f"{each.entry.name} {each.sound.gain_db:+z.1f}" for each in candidates[:MOST_GAINS_LISTED]]
        findings.note(f"Gains{where} in dB: {', '.join(gains)}{', …' * (len(candidates) > len(gains))}.")
    if levels := [sound.level_db_spl for sound in sounds if sound.level_db_spl is not None]:
        findings.note(
            f"Levels{where} at the listener: {min(levels):.1f} to {max(levels):.1f} dB({settings.weighting})."
        )


def _channels(entry: Entry, settings: SoundSettings, recording: Recording, findings: Findings) -> list[str]:
    count = recording.samples.shape[1]
    cell = re.sub(r"\s*\+\s*", "+", entry.columns.get("channels", ""))
    stated = re.findall(r"[^\s,;|]+", cell) or settings.channels
    if not (stated or recording.channels):
        raise UserError(
            f"the file does not say which of its {count} channels is which. State their order under [sound], "
            'like channels = ["L", "R", "C", "LS", "RS"].'
        )
    if stated and len(stated) != count:
        raise UserError(
            f"the file has {count} channel{'s' * (count > 1)}, but 'channels' names {len(stated)}. Mend the list, "
            "or give this file its own order in a column 'channels' of the stimulus table."
        )
    if stated and recording.channels and count > 2 and [name.upper() for name in stated] != recording.channels:
        findings.note(
            f"The stated channels ({' '.join(stated)}) replace those in a file's mask ({' '.join(recording.channels)})."
        )
    names = [name.upper() for name in stated if name != LEFT_OUT]
    if twice := [name for name in names if names.count(name) > 1]:
        findings.note(f"The stated channels ({' '.join(stated)}) name {twice[0]} more than once, so those are summed.")
    return stated or recording.channels


def _any_chain(sound: Sound, recording: Recording) -> Chain:
    """What is checked without a real rig: that the sound would not clip on one that suits it."""
    speakers = {name.upper(): output for output, name in enumerate(sound.routing, start=1)}
    return Chain(AudioRig.model_construct(device="", sample_rate_hz=recording.rate_hz, speakers=speakers, cap_dbfs=0))


def _place(entry: Entry) -> str:
    place = entry.place if entry.place.endswith(entry.file) else f"{entry.place}, {entry.file}"
    return f"{place} as {entry.columns['mode']}" if "mode" in entry.columns else place
