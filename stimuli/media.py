"""The media of stimuli. Each can inspect its stimuli and tell their duration with no device, and has one driver."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..protocol.items import Parameters
from ..study.errors import Findings
from ..study.model import Model
from ..study.precedent import Precedent
from ..study.rig import Rig
from ..study.stimuli import Entry, Source
from ..study.study import Study
from .picture.varying import varied


@dataclass(frozen=True)
class Inspection:
    """What stimuli are checked against."""

    study: Study
    rig: Rig | None
    rig_folder: Path
    stimuli_folder: Path
    findings: Findings
    n_positions: int  # the most candidates in one trial
    max_in_a_row: int  # the most items in one presentation
    switching: bool  # the listener switches among the sounds of a group while they play
    precedent: Precedent
    has_sessions: bool
    participant: str = ""  # empty in a check and in a simulated session


# For each entry, the parameters at the ends of the ranges that the procedure may ask for.
Extremes = Sequence[Sequence[Parameters]]


class Medium(NamedTuple):
    driver: str
    plural: str
    inspect: Callable[[list[Entry], Extremes, Inspection], Sequence[Source | None]]  # None where there is a problem
    is_sequential: Callable[[Study], bool]
    gap_s: Callable[[Study], float]
    duration_s: Callable[[Any, Parameters, Study], float | None]  # of a source; None: until the answer


def _inspect_sounds(entries: list[Entry], extremes: Extremes, at: Inspection) -> Sequence[Source | None]:
    from .sound.check import inspect

    where = (at.rig, at.rig_folder, at.stimuli_folder, at.findings)
    return inspect(
        entries, at.study.sound, *where, at.max_in_a_row, at.precedent, extremes, at.switching, at.participant
    )


def _inspect_pictures(entries: list[Entry], extremes: Extremes, at: Inspection) -> Sequence[Source | None]:
    from .picture.check import inspect

    where = (at.rig, at.rig_folder, at.stimuli_folder, at.findings)
    return inspect(entries, at.study.picture, at.n_positions, *where, at.has_sessions, extremes)


MEDIA: Mapping[str, Medium] = {
    "sound": Medium(
        driver="audio",
        plural="sounds",
        inspect=_inspect_sounds,
        is_sequential=lambda study: True,
        gap_s=lambda study: study.sound.gap_s,
        duration_s=lambda sound, parameters, study: sound.varied(parameters).duration_s,
    ),
    "picture": Medium(
        driver="display",
        plural="pictures",
        inspect=_inspect_pictures,
        is_sequential=lambda study: study.picture.sequential,
        gap_s=lambda study: study.picture.gap_s,
        duration_s=lambda picture, parameters, study: (
            (varied(picture, parameters) if parameters else picture).duration_s or study.picture.duration_s
        ),
    ),
}


def media_of(stimuli: Iterable[Entry | Source]) -> list[Medium]:
    """Return the media that occur. The first sets the gaps of a trial that has several."""
    names = {stimulus.medium for stimulus in stimuli}
    return [medium for name, medium in MEDIA.items() if name in names]


def files_of(source: Source) -> dict[str, str]:
    """Return the hash of each file that a source is made from, be it samples, pixels or code."""
    return dict(_hashes(source))


def _hashes(described: Model) -> Iterator[tuple[str, str]]:
    fields = dict(described)
    if fields.get("sha256"):
        yield fields["file"], fields["sha256"]
    for value in fields.values():
        if isinstance(value, Model):
            yield from _hashes(value)
