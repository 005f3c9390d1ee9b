"""From a row of the study to a sound that is routed and measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ...calibration.audio.acoustics import is_abrupt
from ...study.errors import Findings
from ...study.files import sha256
from ...study.functions import Parameters, parameters_of
from ...study.levels import SPL, Metering
from ...study.modes import route
from ...study.precedent import Precedent
from ...study.recipes import GAINS, INTERAURAL, LEVELS, MASKER, WholeRecipe
from ...study.sound import Excerpt, Sound, SoundSettings, anchor_hz
from ...study.stimuli import Entry
from . import references
from .chain import Chain
from .channels import PAIR, channels_of, refuse_contradiction
from .describing import Describer
from .files import Recording, read
from .generating import ASSUMED_DB_SPL, USUAL_RATE_HZ, SoundMaker, excerpt_of
from .levels import Measures, RowLevel


@dataclass
class Candidate:
    """A sound on its way through the check, which gives it its gain."""

    index: int
    entry: Entry
    sound: Sound
    extremes: Sequence[Parameters]  # the ends of the ranges that a procedure may ask for
    row_level: RowLevel
    maker: SoundMaker
    measures: Measures
    rate_hz: int  # of its file
    begins_abruptly: bool
    ends_abruptly: bool
    delay_s: float | None  # against its scene's reference; None if it has none, or is too unlike it

    @property
    def chain(self) -> Chain:
        return self.maker.chain


class CandidateReader:
    """Opens or generates each entry's sound, routes it and measures it at a gain of 0 dB."""

    def __init__(
        self,
        folder: Path,
        settings: SoundSettings,
        metering: Metering,
        rig_chain: Chain | None,
        precedent: Precedent,
        findings: Findings,
    ) -> None:
        self.folder, self.settings, self.rig_chain, self.findings = folder, settings, rig_chain, findings
        self.metering = metering
        mains = [name for name in rig_chain.speakers if name != rig_chain.audio.subwoofer] if rig_chain else []
        self.for_mono = list(precedent.mono_speakers or mains or (rig_chain.speakers if rig_chain else []))
        self.played = {(sound.sha256, str(sound.routing)) for sound in precedent.sounds}
        # The rows of one file follow each other, and so do those of one reference.
        self.read, self.sha256 = lru_cache(2)(read), lru_cache(1)(sha256)
        self.rate_hz = rig_chain.rate_hz if rig_chain else USUAL_RATE_HZ
        self.describer = Describer(folder, settings, metering, self.rate_hz, self._routing)

    def candidates(self, entries: list[Entry], extremes: Sequence[Sequence[Parameters]]) -> Iterator[Candidate]:
        """Yield a candidate for each entry that has no problem."""
        scene_references = references.of_scenes(entries)
        named = named_parameters(entries, extremes)
        if not named.isdisjoint(INTERAURAL):  # then a sound with no such difference must not come from elsewhere
            self.for_mono = PAIR
        for index, (entry, ends) in enumerate(zip(entries, extremes, strict=True)):
            if entry.is_generated or any(end.keys() - WholeRecipe.model_fields.keys() for end in ends):
                with self.findings.catching(place(entry)):
                    yield self._generated(index, entry, ends)
            elif recording := self._recording(entry):
                reference = scene_references.get(references.scene_of(entry))
                with self.findings.catching(place(entry)):
                    yield self._plain(index, entry, ends, recording, reference and self._recording(reference))

    def _recording(self, entry: Entry) -> Recording | None:
        excerpt = None
        with self.findings.catching(entry.place):
            excerpt = Excerpt.read(entry.acting)
        with self.findings.catching():  # a file's fault is told once, however many rows name it
            return excerpt and self.read(self.folder / entry.file, excerpt.start_s, excerpt.duration_s)
        return None

    def _plain(
        self,
        index: int,
        entry: Entry,
        extremes: Sequence[Parameters],
        recording: Recording,
        reference: Recording | None,
    ) -> Candidate:
        cells, path = entry.acting, self.folder / entry.file
        row_level, excerpt, digest = RowLevel.read(cells), Excerpt.read(cells), self.sha256(path)
        excerpt.refuse_unmet(recording.duration_s)
        asked = row_level.asked(self.settings)
        sound = Sound(
            file=entry.file,
            sha256=digest,
            start_s=excerpt.start_s,
            duration_s=recording.duration_s,
            routing=self._routing(cells, recording, digest),
            silent_channels=[i for i, channel in enumerate(recording.samples.T) if not channel.any()],
            ramp_s=self.settings.ramp_s if excerpt.ramp_s is None else excerpt.ramp_s,
            anchor_hz=anchor_hz(cells),
            parameters=parameters_of({name: cells[name] for name in GAINS if name in cells}),
            metering=self.metering.weighted(self.metering.weighting_of(asked.key if asked else SPL)),
        )
        settings, delay_s = self.settings, None
        if reference:
            delay_s = 0.0 if recording is reference else references.delay_s(recording, reference)
            if settings.match_delay:
                sound = sound.model_copy(update={"delay_s": delay_s or 0.0, "duration_s": reference.duration_s})
        if sound.anchor_hz or sound.delay_s is not None:
            recording = excerpt_of(path, sound)
        maker = self._maker(sound, recording.rate_hz)
        ramp_key = "ramp_s under [sound]" if excerpt.ramp_s is None else "this row's ramp_s"
        measures = Measures.take(
            maker.chain, sound, recording, asked, settings.match_loudness or bool(reference), ramp_key
        )
        begins, ends = _abrupt_edges(sound, recording)
        return Candidate(
            index, entry, sound, extremes, row_level, maker, measures, recording.rate_hz, begins, ends, delay_s
        )

    def _generated(self, index: int, entry: Entry, extremes: Sequence[Parameters]) -> Candidate:
        sound, row_level = self.describer.sound(entry, extremes), RowLevel.read(entry.acting)
        has_level = sound.recipes[0].level or any(end.keys() & LEVELS for end in extremes)
        if has_level or not self.settings.match_loudness:  # its level is in its samples
            row_level = replace(row_level, gain_db=row_level.gain_db or 0.0, level=None)
        # A function may need what only the procedure gives it.
        example = sound.varied(extremes[0] | sound.parameters) if extremes and sound.takes_any_parameter else sound
        maker = self._maker(sound, self.rate_hz)
        recording = maker.recording(example)
        asked, matching = row_level.asked(self.settings), self.settings.match_loudness
        measures = Measures.take(maker.chain, sound, recording, asked, matching, "ramp_s")
        begins, ends = _abrupt_edges(sound, recording)
        return Candidate(index, entry, sound, extremes, row_level, maker, measures, self.rate_hz, begins, ends, None)

    def _routing(self, columns: dict[str, str], recording: Recording, digest: str = "") -> dict[str, list[float]]:
        channels = channels_of(columns, self.settings, recording, self.for_mono, self.findings)
        routing = route(channels, columns.get("mode", ""), self.settings.modes)
        if not self.settings.ignore_mask and (digest, str(routing)) not in self.played:
            refuse_contradiction(channels, recording, in_row="channels" in columns)
        return routing

    def _maker(self, sound: Sound, rate_hz: int) -> SoundMaker:
        if self.rig_chain:
            return SoundMaker(self.rig_chain, self.folder, ASSUMED_DB_SPL)
        return SoundMaker.without_rig(sound, self.folder, rate_hz)


def named_parameters(entries: list[Entry], extremes: Sequence[Sequence[Parameters]]) -> set[str]:
    """Return what generated rows and procedures set, be it of a signal or of a masker."""
    given = [*(entry.acting for entry in entries if entry.is_generated), *(end for ends in extremes for end in ends)]
    return {name.removeprefix(MASKER) for parameters in given for name in parameters}


def _abrupt_edges(sound: Sound, recording: Recording) -> tuple[bool, bool]:
    if sound.ramp_s or (sound.signal and all(recipe.ramp_s for recipe in sound.recipes)):
        return False, False
    return is_abrupt(recording.samples, recording.rate_hz), is_abrupt(recording.samples[::-1], recording.rate_hz)


def place(entry: Entry) -> str:
    """Name the row for a message, with its file and its mode."""
    what = entry.file or entry.name
    row = entry.place if entry.file and entry.place.endswith(what) else f"{entry.place}, {what}"
    return f"{row} as {entry.columns['mode']}" if "mode" in entry.columns else row
