"""The one fold of a session's events. It alone says which responses count."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self

from ..protocol import events
from ..protocol.events import Answered, Asked, Event, Judgment, Opened, Presented, Scheduled, Started
from ..protocol.responses import Choice, Response
from ..protocol.trials import Trial
from ..study.display import DURATION_TOLERANCE
from . import journal
from .draft import Draft
from .onsets import ASYNCHRONY_TOLERANCE_S, RealOnsets
from .pool import with_pooled

UNDERRUN = "an audio underrun"


class Phase(Enum):
    RUNNING = auto()
    PAUSED = auto()
    STOPPED = auto()  # for now
    FINISHED = auto()


# From any phase. Besides, an undo takes FINISHED to STOPPED.
TRANSITIONS: dict[type[Event], Phase] = {
    Opened: Phase.RUNNING,
    events.Resumed: Phase.RUNNING,
    events.Paused: Phase.PAUSED,
    events.Stopped: Phase.STOPPED,
    events.Finished: Phase.FINISHED,
}


class Answer(NamedTuple):
    """What is still needed of an `Answered`. The events themselves would take seven times the memory."""

    number: int
    question: int
    block: int
    shown: Sequence[str]  # tuples, which the garbage collector stops visiting
    positions: Sequence[int]
    sources: Sequence[int]
    pick: int
    chosen: str
    details: Trial | None
    given: Response | None
    response_time_s: float
    elapsed_s: float
    dropped_frames: int
    underruns: int
    late: bool

    @classmethod
    def of(cls, event: Answered) -> Self:
        values = map(event.__dict__.__getitem__, cls._fields)
        return cls._make([tuple(value) if type(value) is list else value for value in values])

    @property
    def trial(self) -> Trial:
        return self.details or Trial.of_choice(self.shown, self.sources, self.positions, self.pick)

    @property
    def response(self) -> Response:
        return self.given or Choice.of(self.shown.index(self.chosen))

    @property
    def clean(self) -> bool:
        return not (self.dropped_frames or self.underruns or self.late)


class Record:
    """A session as far as its events go."""

    def __init__(self, started: Started, history: Iterable[Event] = ()) -> None:
        self.started = started  # with the pool as it is now
        self.opened: Opened | None = None
        self.phase = Phase.STOPPED
        self.answers: list[Answer] = []  # those that stand: one for each question so far
        self.open: Asked | Answer | None = None  # asked and not answered, or undone: it comes again as it was
        self.attempts: Counter[int] = Counter()  # by question
        self.drafts: dict[int, Draft] = {}  # by question, of those with sliders or switching
        self.forms: dict[str, dict[str, str | float | None]] = {}  # by screen
        self.retracted: set[int] = set()  # the numbers of events
        self.spoilt: set[int] = set()  # likewise. In version 1, such answers stand
        self._planned_s: list[float] = []  # the durations of the timed pictures that were last due
        self._mistiming = ""  # of the open question, replays included
        self.onsets: list[RealOnsets] = []  # of its presentations that had both a sound and a picture
        for event in history:
            self.apply(event)

    @classmethod
    def read(cls, path: Path, read: Callable[..., Iterable[Event]] = journal.read) -> Self | None:
        """Return a journal's record, or None if it never started. `read` is `journal.read` or `journal.peek`."""
        started = next(iter(read(path, Started)), None)
        return cls(started, read(path, *telling_kinds(started))) if isinstance(started, Started) else None

    def apply(self, event: Event) -> None:
        match event:
            case Answered():
                self.answers.append(Answer.of(event))
                self.open = None
                if self.spoilage(event):
                    self.spoilt.add(event.number)
            case Asked():
                self.open, self.attempts[event.question], self._mistiming = event, event.attempt, ""
                self.draft.playing, self.onsets = None, []
            case Scheduled() if self.opened:
                timed = zip(event.sources, event.durations_s, strict=True)
                self._planned_s = [s for source, s in timed if s and self.opened.sources[source].medium == "picture"]
                if (onsets := RealOnsets(event, self.opened.sources)).has_both:
                    self.onsets.append(onsets)
            case Presented():
                self._time(event)
            case events.Adjusted():
                self.drafts.setdefault(event.question, Draft()).entries[event.position] = event.value
            case events.Listened():
                self.drafts.setdefault(event.question, Draft()).hear(event)
            case events.Filled():
                self.forms[event.screen] = event.values
            case events.Spoilt():
                self.draft.heard_s = {}  # its sliders stay, but its sounds are to be heard again
                self.spoilt.add(event.number)
            case events.Retracted():
                self.open = self.answers.pop()
                self.retracted.add(self.open.number)
                if self.phase is Phase.FINISHED:
                    self.phase = Phase.STOPPED
            case events.Pooled():
                self.started = with_pooled(self.started, event)
            case Opened():
                self.opened = event
        self.phase = TRANSITIONS.get(type(event), self.phase)

    @property
    def has_ended(self) -> bool:
        return self.phase in (Phase.STOPPED, Phase.FINISHED)

    @property
    def draft(self) -> Draft:
        """The draft of the question that is open or next."""
        return self.drafts.get(len(self.answers) + 1) or Draft()

    def counted(self, block: int | None = None) -> list[Answer]:
        """Return the answers that a scale may rest on: those of one block, or else of all but the practice."""
        wanted = (each for each in self.answers if (each.block > 0 if block is None else each.block == block))
        return [
            answer
            for answer in wanted
            if answer.number not in self.spoilt and not (answer.details and answer.details.check)
        ]

    def spoilage(self, answer: Judgment) -> str:
        """Return what spoilt this answer to the open question, and did not just disturb it. Empty if nothing did."""
        return UNDERRUN if answer.underruns else self._mistiming

    def _time(self, report: Presented) -> None:
        durations_s = report.durations_s
        if report.dropped_frames and self._planned_s and not durations_s:  # version 1 has only the last picture's end
            durations_s = [report.end_s - report.onsets_s[-1]]
        for shown_s, planned_s in zip(durations_s, self._planned_s, strict=False):
            if not math.isclose(shown_s, planned_s, rel_tol=DURATION_TOLERANCE):
                self._mistiming = f"a picture that lasted {shown_s:.3g} s and not {planned_s:g} s"
        for onsets in self.onsets[-1:]:
            onsets.take(report)
            if self._planned_s and (error_s := onsets.error_s) > ASYNCHRONY_TOLERANCE_S:  # if the picture is timed
                self._mistiming = f"a sound and a picture that were {1000 * error_s:.0f} ms out of step"


def telling_kinds(started: Started) -> list[type[Event]]:
    """Return the kinds of events that tell which responses count. Reading no others saves most of the time."""
    kinds = [Answered, events.Spoilt, events.Retracted, events.Filled, *TRANSITIONS]
    is_unmarked = started.version == 1 and started.summary.has_timed_pictures
    return [*kinds, Asked, Scheduled, Presented] if is_unmarked else kinds
