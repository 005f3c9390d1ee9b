"""The listening tests of ITU-R BS.1534-3 (MUSHRA) and BS.1116-3."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, ClassVar, Literal

from pydantic import Field

from ...protocol.events import Started
from ...protocol.responses import RatingsPrompt
from ...scaling.text import counted
from ...study.comparisons import ANCHOR_ROLE, REFERENCE_ROLE, ROLE
from ...study.model import Model
from ...study.stimuli import Entry, Source
from ...study.study import Study
from ...study.text import HOW_TO_RATE
from .pairs import role_of
from .procedure import Outline
from .rating import MAX_ON_A_PAGE, QUALITY, Page, Rating, RatingSettings

ANCHORS_HZ: list[Literal[3500, 7000]] = [3500, 7000]
IMPAIRMENT = ["Very annoying", "Annoying", "Slightly annoying", "Perceptible, but not annoying", "Imperceptible"]
USUAL_LISTENERS = 20


class MushraSettings(RatingSettings):
    anchors_hz: list[Literal[3500, 7000]] = Field(default_factory=ANCHORS_HZ.copy)
    """The low-pass anchors that psyrig makes from each reference."""
    labels: list[str] = Field(default_factory=QUALITY.copy, min_length=5, max_length=5)
    """The names of the five parts of the scale."""


class ImpairmentSettings(RatingSettings):
    labels: list[str] = Field(default_factory=IMPAIRMENT.copy, min_length=5, max_length=5)
    """The names of the grades 1.0 to 5.0."""


class ListeningTest(Rating):
    """The listener switches among sounds, one of which is the reference again."""

    has_hidden_reference = True
    standard: ClassVar[str]
    screening: ClassVar[dict[str, Any]]
    max_excerpt_s: ClassVar[float]

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        study = super().completed(study, entries).with_defaults("design", practice=1, switching=True)
        has_anchors = ANCHOR_ROLE in map(role_of, entries)
        rules = {key: limit for key, limit in cls.screening.items() if has_anchors or key != "max_anchor"}
        return study.with_defaults("screening", **rules)

    @classmethod
    def n_buttons(cls, outline: Outline) -> int:
        return 0  # a box can only switch

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        for group, size in Counter(stimulus.group for stimulus in outline.stimuli).items():
            if size < 2:
                yield f"there is nothing to rate{f' for {group!r}' if group else ''} but the reference. Add versions."

    @classmethod
    def departures(cls, started: Started, sources: Sequence[Source], n_participants: int) -> list[str]:
        found = list(cls._departures(started, sources, n_participants))
        unknown = f"psyrig cannot tell whether the room, the equipment and the choice of listeners met {cls.standard}."
        return [f"The test departed from the standard in that {'; '.join(found)}.", unknown] if found else [unknown]

    @classmethod
    def _departures(cls, started: Started, sources: Sequence[Source], n_participants: int) -> Iterator[str]:
        study = started.study
        if not study.design.practice:
            yield "there was no training"
        elif not study.design.familiarise:
            yield f"the training was {counted(study.design.practice, 'page')} of one excerpt"
        if not study.design.switching:
            yield "the sounds came one after another, without switching"
        if (longest_s := max(getattr(source, "duration_s", 0) for source in sources)) > cls.max_excerpt_s:
            yield f"excerpts lasted up to {longest_s:.0f} s, not {cls.max_excerpt_s:g} s at most"
        if study.screening != study.screening.model_validate(cls.screening):
            yield "the rules of post-screening were the study's own"
        if cls.settings_of(study).labels != cls.settings_of(Study()).labels:
            yield "the scale had other labels"
        if n_participants < USUAL_LISTENERS:
            yield f"the results rest on {counted(n_participants, 'listener')}, where {USUAL_LISTENERS} are usual"


class Mushra(ListeningTest):
    """A page has all versions of an excerpt, the hidden reference, and the anchors that psyrig makes of it."""

    Settings: ClassVar[type[Model]] = MushraSettings
    standard, max_excerpt_s = "ITU-R BS.1534-3", 12.0
    screening: ClassVar = {"min_hidden_reference": 90.0, "max_anchor": 90.0}
    texts: ClassVar = {
        "instructions": "{question}\n\nListen to the reference and to every letter, in any order and as often as you "
        "like, and rate each. One of them is the reference again, so give at least one the rating 100.\n\n"
        + HOW_TO_RATE,
        "incomplete": "Please set every slider, and at least one to 100.",
    }

    def pages(self, draw: random.Random) -> list[Page]:
        return [draw.sample(range(len(self.stimuli)), len(self.stimuli))]

    @classmethod
    def prompt(cls, settings: MushraSettings) -> RatingsPrompt:
        return RatingsPrompt(labels=settings.labels, at_top="some")

    @classmethod
    def entries(cls, study: Study, entries: list[Entry]) -> list[Entry]:
        entries = super().entries(study, entries)
        return entries + [
            replace(entry, name=anchor_name(hz), columns=entry.columns | {ROLE: ANCHOR_ROLE, "anchor_hz": str(hz)})
            for entry in entries
            if role_of(entry) == REFERENCE_ROLE
            for hz in dict.fromkeys(cls.settings_of(study).anchors_hz)
        ]

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        return max(Counter(stimulus.group for stimulus in outline.stimuli).values(), default=2)

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        if (size := cls.n_positions(outline)) > MAX_ON_A_PAGE:
            yield (
                f"a page would have {size} sliders with the hidden reference and the anchors; the limit is "
                f"{MAX_ON_A_PAGE}. Split the versions over two studies, or name the excerpts' column in blocks.by."
            )

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        page = (
            f"The test was a MUSHRA ({cls.standard}), with up to {started.slots} sounds on a page, rated from 0 to 100."
        )
        return [page, *super().methods(started)]

    @classmethod
    def _departures(cls, started: Started, sources: Sequence[Source], n_participants: int) -> Iterator[str]:
        for hz in ANCHORS_HZ:
            if hz not in cls.settings_of(started.study).anchors_hz:
                yield f"psyrig made no anchor at {hz / 1000:g} kHz"
        yield from super()._departures(started, sources, n_participants)


class TripleStimulus(ListeningTest):
    """A is the reference. One of B and C is the reference again, and the other a version."""

    Settings: ClassVar[type[Model]] = ImpairmentSettings
    standard, max_excerpt_s = "ITU-R BS.1116-3", 25.0
    screening: ClassVar = {"reference_p": 0.05}
    texts: ClassVar = {
        "instructions": "{question}\n\nA is the reference. One of B and C is the reference again: give it 5.0, and "
        "rate how much the other is impaired. Listen in any order, as often as you like.\n\n" + HOW_TO_RATE,
        "incomplete": "Please set both sliders, and exactly one of them to 5.0.",
        "reference": "A",
    }

    def pages(self, draw: random.Random) -> list[Page]:
        reference = next(index for index, each in enumerate(self.stimuli) if role_of(each) == REFERENCE_ROLE)
        versions = [index for index in range(len(self.stimuli)) if index != reference]
        return [draw.sample([reference, version], 2) for version in draw.sample(versions, len(versions))]

    @classmethod
    def prompt(cls, settings: ImpairmentSettings) -> RatingsPrompt:
        return RatingsPrompt(low=1, high=5, step=0.1, labels=settings.labels, labels_at_marks=True, at_top="one")

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        sizes = Counter(group for group, _ in {(entry.group, entry.name) for entry in entries})
        n_buttons = max([2, *sizes.values()]) if study.design.familiarise else 2
        study = study.with_defaults("text", labels=list(ascii_uppercase[1 : 1 + n_buttons]))
        can_mix = len(sizes) > 1 and not (study.design.familiarise or study.blocks.per_sitting)
        return super().completed(study, entries).with_defaults("blocks", interleave=can_mix)

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        return [
            f"The test was triple-stimulus with a hidden reference ({cls.standard}), graded from 1.0 to 5.0.",
            *super().methods(started),
        ]


def anchor_name(hz: int) -> str:
    return f"anchor-{hz / 1000:g}k"
