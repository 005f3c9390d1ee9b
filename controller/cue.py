"""One thing put before the participant, from `Prepare` until a press counts."""

import math
from dataclasses import dataclass, field

from ..protocol.events import Answered, Asked, Objection, Scheduled
from ..protocol.messages import Control, Played, Prepare, Pressed
from ..protocol.responses import NoneInTime, Response
from ..records.draft import Draft
from ..records.record import Answer, Record

# A message ignores presses this long, so that a double press cannot skip it unread.
READING_S = 0.3


@dataclass
class Attempt:
    """What a question gathers over its presentation and its replays."""

    start_s: float | None = None
    replays: int = 0
    dropped_frames: int = 0
    underruns: int = 0
    late: bool = False
    levels_db_spl: dict[str, list[float | None]] | None = None

    def disturb(self, by: Played | Answer) -> None:
        self.dropped_frames += by.dropped_frames
        self.underruns += by.underruns
        self.late |= by.late


@dataclass
class Cue:
    presentation: Prepare
    asked: Asked | None  # the question, or the one that a message stands before; None for a notice
    screen: str  # empty for a question
    start_s: float  # at first the earliest that is wanted; each driver's `Ready` can only put it off
    presenters: list[str]  # the last one's report opens the response window
    attempt: Attempt = field(default_factory=Attempt)
    ready: set[str] = field(default_factory=set)
    reports: dict[str, Played] = field(default_factory=dict)
    held: list[tuple[str, Pressed]] = field(default_factory=list)  # presses that overtook a report
    ignored: int = 0
    switched_to: list[int] = field(default_factory=list)  # in the order of the presses
    n_toggles: int = 0

    @property
    def is_ready(self) -> bool:
        return self.ready.issuperset(self.presenters)

    @property
    def is_reported(self) -> bool:
        return len(self.reports) == len(self.presenters)

    @property
    def opens_s(self) -> float:
        """When the response window opens: after the last interval, or with stimuli that stand side by side."""
        if self.presentation.sequential:
            return self.reports[self.presenters[-1]].end_s
        begun_s = max(min(report.onsets_s, default=report.end_s) for report in self.reports.values())
        return begun_s + (READING_S if self.screen else 0)

    @property
    def closes_s(self) -> float:
        """When the trial's time limit passes."""
        limit_s = self.asked and self.asked.details and self.asked.details.time_limit_s
        return self.opens_s + limit_s if limit_s and self.is_reported and not self.screen else math.inf

    def scheduled(self) -> Scheduled | None:
        """Return when its stimuli are due, if it has any."""
        due = [(item, self.start_s + item.onset_s) for item in self.presentation.items if item.onset_s is not None]
        if not due:
            return None
        return Scheduled(
            cue=self.presentation.cue,
            question=self.presentation.question,
            start_s=self.start_s,
            sources=[item.source for item, _ in due],
            onsets_s=[onset_s for _, onset_s in due],
            durations_s=[item.duration_s for item, _ in due],
        )

    def take(self, driver: str, report: Played) -> None:
        self.reports[driver] = report
        self.attempt.disturb(report)
        self.attempt.levels_db_spl = self.attempt.levels_db_spl or report.levels_db_spl or None

    def read(self, press: Pressed, draft: Draft) -> Objection | Control | Response | None:
        """Return why a press does not count, or else what it asks of the sounds or answers. None for any other."""
        presentation = self.presentation
        if presentation.expects == "nothing":
            return Objection.UNEXPECTED
        if press.time_s < self.opens_s:
            return Objection.EARLY
        if presentation.switching and (control := self._control(press)):
            return control
        if press.action in ("silence", "loop"):
            return Objection.NO_SUCH_BUTTON
        if press.action == "play":
            is_an_item = any(item.position == press.position for item in presentation.items)
            plays_all = press.position is None and (presentation.replay_label or presentation.toggles)
            plays_some = presentation.play_label and (is_an_item or press.position is None)
            return None if plays_all or plays_some else Objection.NO_REPLAY
        if press.action == "adjust":
            trial = self.asked and not self.screen and self.asked.trial
            is_valid = trial and trial.prompt.accepts(trial.candidates, press.position, press.value)
            return None if is_valid else Objection.NO_SUCH_BUTTON
        if self.screen:
            return Objection.INCOMPLETE if self.form_values(press) is None else None
        if press.time_s >= self.closes_s:
            return NoneInTime()
        assert self.asked
        trial = self.asked.trial
        if response := trial.prompt.read(trial.candidates, press.position, draft.entries):
            return self._omission(draft) or response
        is_submitted = any(option.position == press.position for option in presentation.widgets.options)
        return Objection.INCOMPLETE if is_submitted else Objection.NO_SUCH_BUTTON

    def _omission(self, draft: Draft) -> Objection | None:
        """Return what must be heard or seen before an answer counts. A ranking asks for that only once."""
        if self.presentation.continues and self.asked and self.asked.attempt == 1:
            return None
        if self.presentation.toggles and not self.n_toggles:
            return Objection.UNSEEN
        return Objection.UNHEARD if self.presentation.switching and self.unheard(draft) else None

    def _control(self, press: Pressed) -> Control | None:
        """Return what a press asks of the sounds while they can be switched.

        On a box, the replay button goes round them, and a sound's own button plays it if that answers nothing.
        """
        presentation, position = self.presentation, press.position
        when = {"cue": presentation.cue, "time_s": press.time_s}
        positions = self._switchable
        if press.action == "silence":
            return Control(**when, action="stop")
        if press.action == "loop":
            from_s, to_s = press.span_s or (None, None)
            return Control(**when, action="loop", from_s=from_s, to_s=to_s)
        if press.action == "play" and position is None:
            position = positions[
                (positions.index(self.switched_to[-1]) + 1) % len(positions) if self.switched_to else 0
            ]
        plays = press.action == "play" or (press.action == "choose" and presentation.widgets.sliders)
        return Control(**when, action="switch", position=position) if plays and position in positions else None

    def unheard(self, draft: Draft) -> set[int]:
        """Return the positions that must be listened to before an answer counts, with switching."""
        return set(self._switchable) - draft.heard_s.keys()

    @property
    def _switchable(self) -> list[int]:
        return [item.position for item in self.presentation.items if item.role != "context"]

    def form_values(self, press: Pressed) -> dict[str, str | float | None] | None:
        """Return what was filled in, which is nothing on a plain message. None if a field does not take it."""
        try:
            fields = self.presentation.widgets.fields
            return {field.name: field.value(typed) for field, typed in zip(fields, press.typed, strict=bool(fields))}
        except ValueError:
            return None

    def answer(self, driver: str, press: Pressed, response: Response, record: Record) -> Answered:
        """Return the event for a press that settles the question."""
        asked, attempt = self.asked, self.attempt
        assert asked
        block, trial = record.started.blocks[asked.block], asked.trial
        heard_s = record.draft.listening_s(press.time_s) if trial.switching else {}
        elapsed_s = press.time_s - (attempt.start_s or self.start_s) + record.started.study.design.pause_s
        return Answered(
            **asked.__dict__,
            attribute=block.attribute,
            group=block.group,
            chosen=response.chosen(trial.candidates),
            given=response if asked.details else None,
            pressed_s=press.time_s,
            response_time_s=round(press.time_s - self.opens_s, 6),
            elapsed_s=round(elapsed_s, 6),
            driver=driver,
            button=press.button,
            replays=attempt.replays,
            listening_s=[round(heard_s.get(item.position, 0), 3) for item in trial.items] if trial.switching else None,
            levels_db_spl=attempt.levels_db_spl,
            dropped_frames=attempt.dropped_frames,
            underruns=attempt.underruns,
            late=attempt.late,
        )
