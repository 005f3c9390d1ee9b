"""The controller's core. It does no I/O: an input gives effects, which are events to keep and commands to send.

input      when                                   effect
Online     the last missing driver                the next message or question: `Prepare`
Ready      from every presenter of the cue        `Start`
Began      a stimulus has its onset               `Onset`; likewise `Pulsed` gives `Triggered`
Played     from every presenter of the cue        the response window opens; held presses are judged
Pressed    inside the window                      `Answered`, `Continued` or `Replayed`, and the next `Prepare`
Pressed    to switch, stop or loop                `Control`; the driver's `Switched` gives `Listened`
Pressed    to toggle a picture's reference        `Toggled`, and `Control`
Pressed    on a form                              `Filled`, and the next `Prepare`
Pressed    on a slider                            `Adjusted`
the clock  passes the trial's time limit          `Answered`, with none in time
Pressed    after a spoilt presentation            `Spoilt`, and the same question; `Paused` if that keeps happening
Failed     any driver                             `Interrupted`; waits for the driver
Declined   the present cue                        `Interrupted`, `Paused`; waits for the experimenter
Command    see `command`
Prepared   the block is still wanted              `Pooled`, if it has news; a session that waited for it goes on
"""

from collections import deque
from collections.abc import Iterable

from ..protocol import events
from ..protocol.events import Asked, Event, Objection, Opened, Started
from ..protocol.items import REFERENCE
from ..protocol.jobs import CONTROLLER
from ..protocol.messages import (
    Began,
    Command,
    Control,
    Declined,
    Dropped,
    Failed,
    Hint,
    Online,
    Played,
    Prepare,
    Pressed,
    Pulsed,
    Ready,
    Start,
    Switched,
    Upcoming,
)
from ..protocol.responses import Response
from ..protocol.wire import Message
from ..records.record import Phase
from .commands import refusal_of
from .cue import Cue
from .presentations import DISPLAY, Presentations
from .sequencer import MessageScreen, Prepared, Sequencer

TRAVEL_S = 0.01  # allowed for `Start` to reach the drivers
MAX_IGNORED = 20  # journalled for one cue, so that a stuck key cannot fill the disk
MAX_HELD = 1000
MAX_SPOILT, RECENT_ANSWERS = 3, 5  # so many of the last answers pause the session
FEEDBACK_S = 0.5
LATEST_PRESS_S = 0.3  # the longest that a box takes to report one
STARTING = "starting"
NOTICES = {Phase.FINISHED: MessageScreen.END, Phase.STOPPED: MessageScreen.STOPPED}


class StateMachine:
    def __init__(
        self, started: Started, history: Iterable[Event], opened: Opened, now_s: float, awaits_blocks: bool = False
    ) -> None:
        """With `awaits_blocks`, no block is asked until `take_in` has had it, and the session fits no population."""
        self._awaits_blocks = awaits_blocks
        self.started, self.sequencer = started, Sequencer(started)
        self.record = self.sequencer.record
        self.latest = started.number
        for event in history:
            self.sequencer.apply(event)
            self.latest = event.number
        self.presentations = Presentations(started, opened)
        self.effects: list[Message] = []  # in order; the shell carries them out and empties the list
        self.missing = set(opened.drivers)
        self.cue: Cue | None = None
        self._now_s = self._pressed_s = now_s
        self._feedback = ""  # on the last answer, until it has been shown
        self._answered = 0  # likewise, its button
        self._were_spoilt: deque[bool] = deque(maxlen=RECENT_ANSWERS)
        self._button_tests = {
            f"test {driver} {position + 1}": (driver, position)
            for driver, box in opened.rig.boxes().items()
            for position in box.positions
            if box.test and driver in opened.drivers and position < self.presentations.n_buttons
        }
        self._emit(opened)

    def report(self, driver: str, message: Message, now_s: float) -> None:
        """Take a driver's message."""
        self._now_s, cue = now_s, self.cue
        match message:
            case Pressed(action="stop"):
                self.command("the participant's Escape key", Command(action="stop"), now_s)
            case Pressed() if cue and message.cue == cue.presentation.cue:
                self._pressed(cue, driver, message)
            case Ready() if cue and message.cue == cue.presentation.cue:
                self._ready(cue, driver, message)
            case Played() if cue and message.cue == cue.presentation.cue:
                self._played(cue, driver, message)
            case Began() if cue and message.cue == cue.presentation.cue:
                self._began(cue, message)
            case Dropped() if cue and message.cue == cue.presentation.cue:
                cue.attempt.dropped_frames += message.frames
            case Pulsed():
                self._emit(events.Triggered(**dict(message)))
            case Switched() if cue and message.cue == cue.presentation.cue and cue.presentation.switching:
                self._switched(cue, message)
            case Declined() if cue and message.cue == cue.presentation.cue and cue.presentation.expects != "nothing":
                self._emit(events.Paused(by=driver, reason=message.reason))
                self._interrupt(f"{driver} declined it")
            case Online() if driver in self.missing:
                self.missing.remove(driver)
                self._emit(events.DriverJoined(driver=driver, facts=message.facts))
                if not self.missing or (cue and cue.screen != STARTING):
                    self._advance()
                elif driver == DISPLAY:
                    self._preview()
            case Failed():
                self._emit(events.DriverLost(driver=driver, reason=message.reason, is_silent=message.is_silent))
                if driver not in self.missing:
                    self.missing.add(driver)
                    if cue:
                        self._interrupt(f"{driver} was lost")

    def command(self, by: str, command: Command, now_s: float, refusal: str = "") -> str:
        """Carry out an experimenter's command, or journal and return why not."""
        self._now_s = now_s
        if refusal := refusal or refusal_of(command, self.record, bool(self.cue and not self.cue.screen), self.missing):
            self._emit(events.Refused(by=by, action=command.action, reason=refusal))
            return refusal
        match command.action:
            case "note":
                self._emit(events.Noted(by=by, text=command.text))
            case "pause":
                self._emit(events.Paused(by=by, reason=command.text))
                self._interrupt("paused")
            case "resume":
                self._emit(events.Resumed(by=by))
                self._advance()
            case "repeat":
                self._emit(events.Repeated(by=by, question=len(self.record.answers) + 1))
                self._interrupt("repeated")
            case "undo":
                self._interrupt(
                    "the answer before was undone", events.Retracted(by=by, question=len(self.record.answers))
                )
            case "stop":
                self._interrupt("stopped", events.Stopped(by=by))
        return ""

    def look_ahead(self) -> None:
        """Tell the drivers of a next set that the sampler has found since the question went out."""
        cue = self.cue
        if cue and not cue.screen and (sources := self.sequencer.upcoming()) != cue.presentation.upcoming:
            cue.presentation.upcoming = sources
            self.effects.append(Upcoming(cue=cue.presentation.cue, sources=sources))

    def take_in(self, prepared: Prepared, now_s: float) -> None:
        """Take a block's procedure that was prepared meanwhile, and journal what it adds to the pool."""
        self._now_s, was_waiting = now_s, self._is_waiting
        if self.over or not self.sequencer.can_adopt(prepared):
            return
        if prepared.news.updates:
            self._emit(prepared.news.model_copy(update={"question": self.sequencer.first_unchosen}))
        self.sequencer.adopt(prepared)
        if was_waiting and not (self._is_waiting or self.missing or self.paused):
            self._advance()

    def remark(self, event: Event, now_s: float) -> None:
        """Journal something that changes no state."""
        self._now_s = now_s
        self._emit(event)

    def keep_time(self, now_s: float) -> None:
        """End a trial whose time limit has passed. A press from just before it may still be on its way."""
        self._now_s, cue = now_s, self.cue
        if cue and now_s > cue.closes_s + LATEST_PRESS_S:
            self._pressed(cue, CONTROLLER, Pressed(cue=cue.presentation.cue, time_s=cue.closes_s))

    @property
    def over(self) -> bool:
        return self.record.has_ended

    @property
    def paused(self) -> bool:
        return self.record.phase is Phase.PAUSED

    @property
    def _is_waiting(self) -> bool:
        return self._awaits_blocks and not self.sequencer.is_prepared

    def _interrupt(self, reason: str, *then: Event) -> None:
        if self.cue and self.cue.asked and not self.cue.screen:
            self._emit(events.Interrupted(question=self.cue.asked.question, reason=reason))
        for event in then:
            self._emit(event)
        self._advance()

    def _advance(self) -> None:
        """Put the next thing before the participant."""
        sequencer, presentations = self.sequencer, self.presentations
        if self.over or self.paused or self.missing:
            screen = NOTICES.get(self.record.phase, MessageScreen.PAUSED)
            self._show(presentations.notice(screen), None, screen)
        elif due := sequencer.next_form(block := sequencer.next_block()):
            self._show(presentations.form(due[1]), None, due[0])
        elif block is None:
            self._emit(events.Finished())
            self._advance()
        elif sequencer.sitting_is_over(block) and not self.started.simulated:
            self._emit(events.Stopped(by="the end of the sitting"))
            self._advance()
        elif self._is_waiting:
            self._preview()
        else:
            self._ask(sequencer.question())

    def _ask(self, asked: Asked) -> None:
        """Or show the message that comes before it."""
        sequencer, presentations = self.sequencer, self.presentations
        if test := next(iter(self._button_tests), None):
            self._show(presentations.button_test(self._button_tests[test][1]), asked, test)
        elif screen := sequencer.next_screen(asked.block, asked.pick):
            self._show(presentations.message(screen, asked), asked, screen)
        else:
            presentation = presentations.question(asked, sequencer.upcoming(), self.record.draft.entries)
            goes_on_at_once = presentation.continues and not presentation.duration_s
            pause_s = 0 if goes_on_at_once else self.started.study.design.pause_s
            cue = self._present(asked, presentation, asked, "", pause_s)
            if goes_on_at_once and presentation.sequential:  # nothing is played, so the choice rests on what was
                cue.attempt.disturb(self.record.answers[-1])

    def _preview(self) -> None:
        """The participant can begin to read while devices open or a block is prepared. The call to press follows."""
        if (block := self.sequencer.next_block()) is None or self.sequencer.next_form(block):
            return
        if test := next(iter(self._button_tests.values()), None):
            text = self.presentations.button_test(test[1]).text
        else:
            text = self.presentations.words(screen, block) if (screen := self.sequencer.next_screen(block)) else ""
        if not (self.cue and self.cue.screen == STARTING and self.cue.presentation.text == text):
            self._show(Prepare(cue=0, text=text), None, STARTING)

    def _show(self, presentation: Prepare, before: Asked | None, screen: str) -> None:
        self._present(events.Shown(screen=screen, text=presentation.text), presentation, before, screen, pause_s=0)

    def _present(self, event: Event, presentation: Prepare, asked: Asked | None, screen: str, pause_s: float) -> Cue:
        self._emit(event)
        presentation.fill(cue=event.number, feedback=self._feedback, answered=self._answered)
        self._feedback, self._answered = "", 0
        pause_s = max(pause_s, FEEDBACK_S) if presentation.feedback else pause_s
        presenters = self.presentations.presenters(presentation)
        # The virtual rig's presses lie in the future, which is how its time runs ahead of the clock.
        self.cue = Cue(presentation, asked, screen, max(self._now_s, self._pressed_s) + pause_s, presenters)
        self.effects.append(presentation)
        return self.cue

    def _ready(self, cue: Cue, driver: str, ready: Ready) -> None:
        if driver not in cue.presenters or cue.is_ready:
            return
        cue.ready.add(driver)
        cue.start_s = max(cue.start_s, ready.earliest_s + TRAVEL_S, self._now_s + TRAVEL_S)
        if not cue.is_ready:
            return
        if cue.attempt.start_s is None:
            cue.attempt.start_s = cue.start_s
        self.effects.append(Start(cue=cue.presentation.cue, start_s=cue.start_s))
        if scheduled := cue.scheduled():
            self._emit(scheduled)

    def _began(self, cue: Cue, began: Began) -> None:
        due = [index for index, item in enumerate(cue.presentation.items) if item.onset_s is not None]
        for index, onset_s in zip(began.items, began.onsets_s, strict=False):
            if index in due:
                self._emit(events.Onset(cue=began.cue, order=due.index(index), onset_s=onset_s))

    def _played(self, cue: Cue, driver: str, played: Played) -> None:
        if driver not in cue.presenters or driver in cue.reports or not cue.is_ready:
            return
        cue.take(driver, played)
        if cue.presentation.items:
            self._emit(events.Presented(driver=driver, question=cue.presentation.question, **dict(played)))
        if cue.is_reported:
            self._judge_held(cue)

    def _switched(self, cue: Cue, report: Switched) -> None:
        cue.attempt.underruns += report.underruns
        facts = report.model_dump(exclude={"cue", "time_s"})
        self._emit(events.Listened(question=cue.presentation.question, onset_s=report.time_s, **facts))
        self._judge_held(cue)

    def _judge_held(self, cue: Cue) -> None:
        held, cue.held = cue.held, []
        for driver, press in sorted(held, key=lambda each: each[1].time_s):
            if self.cue is cue:
                self._pressed(cue, driver, press)

    def _pressed(self, cue: Cue, driver: str, press: Pressed) -> None:
        draft = self.record.draft
        meaning = cue.read(press, draft) if cue.is_reported else None
        is_about_to_be_heard = meaning is Objection.UNHEARD and cue.unheard(draft) <= {*cue.switched_to}
        if not cue.is_reported or is_about_to_be_heard:
            if len(cue.held) < MAX_HELD:
                cue.held.append((driver, press))
        elif isinstance(meaning, Objection):
            self._ignore(cue, driver, press, meaning)
        elif self._button_tests.get(cue.screen, (driver, press.position)) != (driver, press.position):
            self._ignore(cue, driver, press, Objection.WRONG_IN_TEST)
        else:
            self._obey(cue, driver, press, meaning)

    def _ignore(self, cue: Cue, driver: str, press: Pressed, objection: Objection) -> None:
        cue.ignored += 1
        if cue.ignored <= MAX_IGNORED:
            where = {"cue": press.cue, "driver": driver, "button": press.button}
            self._emit(events.Ignored(**where, pressed_s=press.time_s, reason=objection))
        if not (cue.screen and objection is Objection.EARLY) and (hint := self.presentations.hint(objection)):
            self.effects.append(Hint(cue=press.cue, text=hint))

    def _obey(self, cue: Cue, driver: str, press: Pressed, meaning: Control | Response | None) -> None:
        self._pressed_s = press.time_s
        if isinstance(meaning, Control):
            cue.switched_to += [] if meaning.position is None else [meaning.position]
            self.effects.append(meaning)
        elif meaning:
            self._take(cue.answer(driver, press, meaning, self.record))
            self._answered = 0 if driver == CONTROLLER else 1 + (press.position or 0)
            self._advance()
        elif cue.asked is None:
            self._filled(cue, press)
        elif press.action == "play" and cue.presentation.toggles:
            self._toggle(cue, press)
        elif press.action == "play":
            self._replay(cue, cue.asked, press)
        elif press.action == "adjust":
            self._emit(events.Adjusted(question=cue.asked.question, **press.model_dump(include={"position", "value"})))
        else:
            self._button_tests.pop(cue.screen, None)
            self._emit(events.Continued(screen=cue.screen))
            self._advance()

    def _toggle(self, cue: Cue, press: Pressed) -> None:
        cue.n_toggles += 1
        is_shown = cue.n_toggles % 2 == 1
        self._emit(events.Toggled(question=cue.presentation.question, pressed_s=press.time_s, shows_reference=is_shown))
        position = REFERENCE if is_shown else None
        self.effects.append(Control(cue=press.cue, time_s=press.time_s, action="switch", position=position))

    def _filled(self, cue: Cue, press: Pressed) -> None:
        """A refused consent is not kept, so the form comes again if the session is resumed."""
        values = cue.form_values(press) or {}
        if refused := [f for f in cue.presentation.widgets.fields if f.must_be and values[f.name] != f.must_be]:
            self._emit(events.Stopped(by=f"the participant's answer to '{refused[0].name}'"))
        else:
            self._emit(events.Filled(screen=cue.screen, values=values))
        self._advance()

    def _take(self, answer: events.Answered) -> None:
        reason = self.record.spoilage(answer)
        self._were_spoilt.append(bool(reason))
        self._emit(events.Spoilt(**dict(answer), reason=reason) if reason else answer)
        if not reason:
            self._feedback = self.presentations.feedback(self.record.answers[-1])
            for remark in self.sequencer.remarks():
                self._emit(remark)
        if sum(self._were_spoilt) >= MAX_SPOILT:
            count = f"{MAX_SPOILT} of the last {len(self._were_spoilt)} presentations were spoilt, the last by {reason}"
            self._emit(events.Paused(by=CONTROLLER, reason=f"{count}. See what else the computer is doing."))
            self._were_spoilt.clear()

    def _replay(self, cue: Cue, asked: Asked, press: Pressed) -> None:
        cue.attempt.replays += 1
        playing = [item.position for item in cue.presentation.items if press.position in (None, item.position)]
        if cue.screen:
            presentation = self.presentations.message(cue.screen, asked, playing)
        else:
            upcoming, replays = cue.presentation.upcoming, cue.attempt.replays
            presentation = self.presentations.question(asked, upcoming, self.record.draft.entries, replays, playing)
        event = events.Replayed(question=presentation.question, positions=playing)
        self._present(event, presentation, asked, cue.screen, pause_s=0).attempt = cue.attempt

    def _emit(self, event: Event) -> None:
        self.latest += 1
        event.fill(number=self.latest, time_s=self._now_s)
        self.effects.append(event)
        self.sequencer.apply(event)
