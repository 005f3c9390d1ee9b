"""What the journal keeps and clients follow. A session's state is a function of its events.

This is the journal's own schema. The study's and the rig's settings stand in it as the JSON that they were.
"""

import zlib
from enum import StrEnum
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

from pydantic import Field

from ..study.model import Model
from ..study.rig import Rig
from ..study.stimuli import Source, Stimulus
from ..study.study import Study
from .facts import DeviceFacts, Facts
from .items import Item
from .responses import Choice, Response
from .trials import Trial
from .wire import KINDS, Message, WireError

JOURNAL_VERSION = 2

# Shown and chosen. A graded pair also has by how much, and 0 for a tie.
NamedPick = tuple[list[str], str] | tuple[list[str], str, int]
People = dict[str, list[NamedPick]]  # by the `session` of each participant


class Event(Message):
    number: int = 0  # from 1, without gaps
    time_s: float = 0.0  # on the controller's clock, which starts anew with each `Opened`
    utc: str = ""  # for people; nothing is computed from it


class Block(Model):
    group: str
    attribute: str
    question: str
    stimuli: list[int]  # indices into `Started.stimuli`
    both_orders: bool
    mirrored: bool  # each pair comes in the reverse of David's order
    first_on_right: bool  # where the button of the first interval is
    sitting: int
    interleaved: bool = False  # its trials mix with those of the block before

    @property
    def key(self) -> str:
        """The same in all sessions, whatever the order of their blocks."""
        return f"{self.attribute}/{self.group}"


class StudySummary(Model):
    """What tables of responses need to know of the study."""

    procedure: str
    is_adaptive: bool  # the responses chose the trials
    sampler: str  # empty if the procedure has none
    columns: list[str]  # by which the sampler shared what it learnt
    by: str  # the stimulus column that makes the groups
    has_timed_pictures: bool


class RigSummary(Model):
    """What a client needs to know of the rig."""

    virtual: bool
    remote: list[str]  # drivers that join from other machines
    speakers: list[str]


class Started(Event):
    """The first event: all that stays fixed for the session."""

    version: int = JOURNAL_VERSION  # that the session began with
    session: str = ""
    participant: str
    simulated: bool
    seed: int = 0
    slot: int = 0  # the participant's place in the design, from 0
    replaces: str = ""
    settings: dict[str, Any] = Field(alias="study")  # with their defaults, and without the simulation table
    summary: StudySummary
    study_text: str
    study_name: str = ""  # its `name`, or else its file's; it tells apart studies that share a data folder
    stimuli: list[Stimulus]
    contexts: list[Stimulus] = Field(default_factory=list)  # not judged: they go with those, as faces with voices
    files: dict[str, str]  # the SHA-256 of each stimulus file
    source_files: list[str]  # the file of each source; empty for one that is computed
    sequential: bool  # stimuli come one after another, not side by side
    slots: int  # the most stimuli in one question
    blocks: list[Block] = Field(default_factory=list)  # block 0 is the practice
    earlier: dict[str, People] = Field(default_factory=dict)  # from `start_from`, by each block's `key`

    @cached_property
    def study(self) -> Study:
        return Study.model_validate(self.settings)

    @property
    def presented(self) -> list[Stimulus]:
        return [*self.stimuli, *self.contexts]

    def seed_of(self, question: int, item: Item) -> int:
        """Return the seed of an item's noise. Unless its procedure gives one, each interval has its own."""
        return item.seed or zlib.crc32(f"{self.seed}/{self.slot}/{question}/item {item.position}".encode())

    @property
    def parts(self) -> list[int]:
        """For each block, the part of the session that a participant takes it for. Interleaved blocks share one."""
        return list(accumulate((not block.interleaved for block in self.blocks[1:]), initial=0))

    def with_study(self, study: Study) -> Self:
        changed = self.model_copy(update={"settings": study.model_dump(mode="json")})
        changed.study = study
        return changed


class Opened(Event):
    """A controller has started, for the first time or to resume."""

    settings: dict[str, Any] = Field(alias="rig")
    summary: RigSummary
    versions: dict[str, str]  # of the libraries and plug-ins
    drivers: list[str]
    sources: list[Source]  # exactly what is presented, with the gains of the day
    notes: list[str]  # what `psyrig check` remarked

    @classmethod
    def of(cls, rig: Rig, drivers: list[str], sources: list[Source], notes: list[str]) -> Self:
        speakers = list(rig.audio.speakers) if rig.audio else []
        summary = RigSummary(virtual=rig.virtual, remote=rig.network.remote, speakers=speakers)
        settings = rig.model_dump(mode="json")
        return cls(rig=settings, summary=summary, versions={}, drivers=drivers, sources=sources, notes=notes)

    @cached_property
    def rig(self) -> Rig:
        return Rig.model_validate(self.settings)


class DriverJoined(Event):
    driver: str
    facts: Facts

    @cached_property
    def device(self) -> DeviceFacts:
        return DeviceFacts.model_validate(self.facts)


class DriverLost(Event):
    driver: str
    reason: str
    is_silent: bool = False  # its heartbeat stopped, so its process may have hung


class ClockEstimated(Event):
    """The controller's clock minus the driver's."""

    driver: str
    offset_s: float
    drift_ppm: float
    uncertainty_s: float


class Shown(Event):
    """A message was put on the screen. The event's number is its cue."""

    screen: str
    text: str


class Continued(Event):
    screen: str


class Question(Event):
    """What `Asked` and its answers share."""

    question: int  # from 1, practice included
    attempt: int  # above 1 if it was interrupted, spoilt, repeated or undone before
    block: int
    shown: list[str]  # the candidates, in presentation order; from left to right if side by side
    positions: list[int]
    sources: list[int]  # indices into `Opened.sources`
    pick: int  # above 1 while a ranking goes on with the rest of a set
    expected: int  # the questions that the whole session is now expected to take
    details: Trial | None = None  # the whole trial, unless it is a plain choice among `shown`

    @property
    def trial(self) -> Trial:
        return self.details or Trial.of_choice(self.shown, self.sources, self.positions, self.pick)


class Asked(Question):
    """The event's number is its cue."""


class Replayed(Event):
    """The participant asked to hear something again. The event's number is its cue."""

    question: int  # 0 during familiarisation
    positions: list[int]


class Adjusted(Event):
    """The participant has set a slider of the open question."""

    question: int
    position: int
    value: float


class Listened(Event):
    """The listener's switch, stop or loop has taken effect, or the excerpt has ended."""

    question: int
    onset_s: float
    action: str
    position: int | None  # of what plays from then on
    at_s: float  # the place in the excerpt
    from_s: float | None  # the loop
    to_s: float | None
    underruns: int


class Toggled(Event):
    """The participant has asked for the reference in the place of the pictures, or for the pictures again."""

    question: int
    pressed_s: float
    shows_reference: bool


class Filled(Event):
    """A form was submitted."""

    screen: str
    values: dict[str, str | float | None]


class Scheduled(Event):
    """When a cue's stimuli are due."""

    cue: int
    question: int
    start_s: float
    sources: list[int]
    onsets_s: list[float]
    durations_s: list[float | None]


class Onset(Event):
    """A stimulus has just begun on a real device. `Presented` follows when all have ended."""

    cue: int
    order: int  # its place in `Scheduled`
    onset_s: float


class Triggered(Event):
    """A code went to the trigger box."""

    cue: int
    code: int
    due_s: float  # the onset, or when the driver heard of a response
    sent_s: float


class Presented(Event):
    """One driver's report of a cue with stimuli."""

    cue: int
    question: int
    driver: str
    onsets_s: list[float]
    end_s: float
    durations_s: list[float] = Field(default_factory=list)
    dropped_frames: int
    underruns: int
    late: bool
    levels_db_spl: dict[str, list[float | None]] = Field(default_factory=dict)


class Judgment(Question):
    """What `Answered` and `Spoilt` share."""

    attribute: str
    group: str
    chosen: str
    given: Response | None = None  # the whole response, unless the trial is a plain choice
    pressed_s: float
    response_time_s: float  # from the end of the last interval, or from the onset of stimuli side by side
    elapsed_s: float  # the whole question, with its pause and replays
    driver: str
    button: str
    replays: int
    listening_s: list[float] | None = None  # with switching, how long each item of the trial was heard
    levels_db_spl: dict[str, list[float | None]] | None = None  # on headphones: by ear, of each sound
    dropped_frames: int
    underruns: int
    late: bool

    @property
    def response(self) -> Response:
        return self.given or Choice.of(self.shown.index(self.chosen))

    @property
    def practice(self) -> bool:
        return self.block == 0

    @property
    def clean(self) -> bool:
        return not (self.dropped_frames or self.underruns or self.late)


class Answered(Judgment):
    """The answer that settles a question."""


class Spoilt(Judgment):
    """An answer to a spoilt presentation. It does not count, and the question is asked again."""

    reason: str


class Update(Model):
    """Of one other participant's responses: the first `kept` stay, and `added` follow them."""

    kept: int
    added: list[NamedPick]


class Pooled(Event):
    """Other participants' responses were taken in. They steer every question that is chosen from here on."""

    block: int
    question: int = 0  # the first that is chosen after this
    updates: dict[str, Update]  # by `session`


class Judged(Event):
    """A block with a goal has ended. It holds unless an answer of the block is retracted."""

    block: int
    responses: int
    precision: float  # r, with 90% probability; with `best`, the share of them expected to be named rightly
    error_jnd: float | None
    gap: list[str]  # two neighbours whose distance cannot be measured, if there are any; nothing is claimed then
    is_met: bool
    n_never_chosen: int = 0  # stimuli that only a prediction bounds from below; the precision leaves out any far below
    rank_r: float = 0.0  # the rank correlation, with 90% probability, which holds whatever the gaps
    part_size: int = 0  # the most stimuli that no gap divides,
    part_r: float = 0.0  # and r among them
    is_predicted: bool = False  # columns or other people gave most of the scale, so a jump in it may have gone unseen


class Objection(StrEnum):
    """Why a press did not count."""

    UNEXPECTED = "no answer was expected"
    EARLY = "before the response window"
    NO_REPLAY = "no replay is left"
    NO_SUCH_BUTTON = "no stimulus has that button"
    INCOMPLETE = "the page is not complete"
    UNHEARD = "not every sound was heard"
    UNSEEN = "the reference was not seen"
    WRONG_IN_TEST = "not the button that the test asked for"


class Ignored(Event):
    """A press that did not count."""

    cue: int
    driver: str
    button: str
    pressed_s: float
    reason: Objection


class Interrupted(Event):
    """The question will be asked again."""

    question: int
    reason: str


class Paused(Event):
    by: str
    reason: str = ""


class Resumed(Event):
    by: str


class Repeated(Event):
    by: str
    question: int


class Retracted(Event):
    """The latest standing answer, which is to this question, no longer counts."""

    by: str
    question: int


class Noted(Event):
    by: str
    text: str


class Refused(Event):
    """A command that was not carried out."""

    by: str
    action: str
    reason: str


class Stopped(Event):
    """The session ends for now, and can be resumed."""

    by: str


class Finished(Event):
    pass


def event_type(kind: str) -> type[Event]:
    found = KINDS.get(kind)
    if found is None or not issubclass(found, Event):
        raise WireError(f"unknown event {kind!r:.40}: it may come from a newer psyrig")
    return found


def parse(fields: dict[str, Any]) -> Event:
    """An event from its fields and `kind`."""
    fields = dict(fields)
    return event_type(fields.pop("kind", "")).model_validate(fields)
