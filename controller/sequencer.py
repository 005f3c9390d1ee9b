"""What comes next in a session: the block, its trial, and the messages before it. The journal rebuilds it."""

import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ..protocol.events import Answered, Asked, Continued, Event, Opened, Pooled, Retracted, Started
from ..protocol.trials import Trial
from ..records.record import Answer, Record
from ..study import plugins
from ..study.forms import Form
from .procedures import Procedure, procedure_of


class MessageScreen(StrEnum):
    """A screen with a message, by its key in `[text]`."""

    INSTRUCTIONS = "instructions"
    FAMILIARISE = "familiarise"
    PRACTICE = "practice"
    PRACTICE_OVER = "practice_over"
    BLOCK = "block"
    RESUME = "resume"
    REST = "rest"
    PAUSED = "paused"
    STOPPED = "stopped"
    END = "end"


class Prepared(NamedTuple):
    """A block's procedure with the slow work done: the pool after `news` is fitted, and `answers` are replayed."""

    news: Pooled
    answers: list[Answer]
    procedure: Procedure


def blamed(started: Started) -> plugins.blamed:
    """Return the context that stands around every call of a procedure."""
    return plugins.blamed(*list(procedure_of(started.study).plugins(started.study).items())[-1])


def expected_trials(started: Started) -> list[int]:
    """Return the length of each block before it has begun, the practice first."""
    with blamed(started):
        return [procedure_of(started.study).length(started, number) for number in range(len(started.blocks))]


def replayed(started: Started, block: int, answers: Iterable[Answer]) -> Procedure:
    """Return a block's procedure after these answers."""
    with blamed(started):
        procedure = procedure_of(started.study)(started, block)
        procedure.replay(answers)
    return procedure


class Sequencer:
    """A part of a session is one block, or several that are interleaved."""

    def __init__(self, started: Started) -> None:
        self.record = Record(started)
        self.block = 0
        self._parts, self._blamed = started.parts, blamed(started)
        self._built: dict[int, Procedure] = {}  # on first use, so that resuming runs no sampler of a block that is over
        self._prepared: set[int] = set()  # those of them that came by `adopt`
        self._n_answers: Counter[int] = Counter()  # by block
        self._passed: set[str] = set()  # screens that were read since the last answer
        self._returning = False  # the participant needs reminding of the question
        self._since_rest = 0
        self._lengths = expected_trials(started)
        self._names = {view: stimulus.name for stimulus in started.stimuli for view in stimulus.views}

    @property
    def started(self) -> Started:
        return self.record.started

    def apply(self, event: Event) -> None:
        self.record.apply(event)
        match event:
            case Answered():
                self._answered(self.record.answers)
            case Continued(screen=screen):
                self._passed.add(screen)
                if screen == MessageScreen.REST:
                    self._since_rest = 0
            case Retracted() if undone := self.record.open:
                self._undone(undone.block)
            case Pooled(block=block):
                self._forget(block)
            case Opened():
                self._returning = True
                self._passed.clear()

    def next_block(self) -> int | None:
        """Return that of the next question, which it does not choose. None when all blocks are done."""
        if asked := self.record.open:
            return self._enter(asked.block)
        with self._blamed:
            while not (unfinished := self._unfinished()):
                if not (following := self._blocks_of(self._parts[self.block] + 1)):
                    return None
                self._enter(following[0])
            if len(unfinished) == 1:
                return self._enter(unfinished[0])
            last = self.record.answers[-1].block if self.record.answers else None
            if last in unfinished and self._procedure(last).continues:
                return self._enter(last)
            return self._enter(self._drawn(unfinished, ahead=0))

    def next_question(self) -> Asked | None:
        """Return None when all blocks are done."""
        return None if self.next_block() is None else self.question()

    def question(self) -> Asked:
        """Return the next question of the block that `next_block` has just given."""
        with self._blamed:
            procedure, asked = self._procedure(self.block), self.record.open
            if asked:
                procedure.foresee(asked.trial)
            trial = procedure.next()  # even then, so that it catches up now and not after the next answer
            return self._asked(asked.trial if asked else self._checked(trial))

    def next_screen(self, number: int, pick: int = 1) -> MessageScreen | None:
        """Return the message that the participant still has to read before a block goes on."""
        design, blocks, answers = self.started.study.design, self.started.blocks, self.record.answers
        if self.record.open and not self._returning:
            return None
        previous = answers[-1].block if answers else None
        if previous is not None and self._parts[previous] == self._parts[number]:
            rest = self._since_rest >= (design.break_every or float("inf")) and pick == 1 and number > 0
            due = {MessageScreen.RESUME: self._returning, MessageScreen.REST: rest and not self._returning}
        else:
            met = {block.group for block in blocks[: previous + 1]} if previous is not None else set()
            due = {
                MessageScreen.INSTRUCTIONS: previous is None,
                MessageScreen.FAMILIARISE: design.familiarise and blocks[number].group not in met,
                MessageScreen.PRACTICE: number == 0,
                MessageScreen.PRACTICE_OVER: previous == 0,
                MessageScreen.BLOCK: number > 0 and self._parts[-1] > 1,
            }
        return next((screen for screen, is_due in due.items() if is_due and screen not in self._passed), None)

    def next_form(self, block: int | None) -> tuple[str, Form] | None:
        """Return the screen's name and the form that is still to be filled in before this block, or before the end."""
        done = self._parts[-1] if block is None else max(self._parts[block] - 1, 0)
        for index, form in enumerate(self.started.study.forms, start=1):
            is_due = (self._parts[-1] if form.after_block == "last" else form.after_block) <= done
            if is_due and (screen := f"form {index}") not in self.record.forms:
                return screen, form
        return None

    def sitting_is_over(self, next_block: int) -> bool:
        if self._returning or self.record.open:
            return False
        return self.started.blocks[next_block].sitting > self.started.blocks[self.record.answers[-1].block].sitting

    def remarks(self) -> list[Event]:
        """Return what the procedure has to say of the last answer."""
        with self._blamed:
            return list(self._procedure(self.block).remarks())

    def upcoming(self) -> list[int]:
        """Return the sources that are likely to follow the next question."""
        with self._blamed:
            is_interleaved = self._parts.count(self._parts[self.block]) > 1
            block = self._drawn(self._unfinished() or [self.block], ahead=1) if is_interleaved else self.block
            if block != self.block and (trial := self._procedure(block, ahead=1).next()):
                return [item.source for item in trial.items]
            procedure, following = self._procedure(self.block), self._blocks_of(self._parts[self.block] + 1)
            is_last = self._n_answers[self.block] + 1 == self._lengths[self.block]
            if is_last and following and procedure.switches(self.started.study):  # a page's sounds all load at once
                return [self.started.stimuli[index].views[0] for index in self.started.blocks[following[0]].stimuli]
            return list(procedure.upcoming())

    def answers_in(self, block: int) -> list[Answer]:
        return [answer for answer in self.record.answers if answer.block == block]

    def unprepared_block(self) -> int | None:
        """Return a block of this part or the next whose procedure `adopt` has not had. The practice needs none."""
        return next((block for block in self._near() if block and block not in self._prepared), None)

    @property
    def is_prepared(self) -> bool:
        """Whether `adopt` has had all that the next question may need."""
        return self.block == 0 or self._prepared.issuperset(self._blocks_of(self._parts[self.block]))

    def can_adopt(self, prepared: Prepared) -> bool:
        """Not if the session has left that block meanwhile, or has undone one of those answers."""
        block, told = prepared.news.block, prepared.answers
        return block in self._near() and self.answers_in(block)[: len(told)] == told

    def adopt(self, prepared: Prepared) -> None:
        """Use this procedure, which is what a replay would build once its `news` is applied."""
        block, procedure = prepared.news.block, prepared.procedure
        self._built[block] = procedure
        self._prepared.add(block)
        with self._blamed:
            procedure.replay(self.answers_in(block)[len(prepared.answers) :])
            if (asked := self.record.open) and asked.block == block:
                procedure.foresee(asked.trial)

    @property
    def first_unchosen(self) -> int:
        """The number of the first question whose stimuli are still to be chosen."""
        return len(self.record.answers) + (2 if self.record.open else 1)

    def _procedure(self, block: int, ahead: int = 0) -> Procedure:
        if block not in self._built:
            self._built[block] = replayed(self.started, block, self.answers_in(block))
        self._built[block].question = len(self.record.answers) + 1 + ahead
        return self._built[block]

    def _blocks_of(self, part: int) -> range:
        return range(bisect_left(self._parts, part), bisect_right(self._parts, part))

    def _near(self) -> list[int]:
        return [*self._blocks_of(self._parts[self.block]), *self._blocks_of(self._parts[self.block] + 1)]

    def _unfinished(self) -> list[int]:
        """Return the blocks of this part that go on."""
        if self.block == 0 and self._n_answers[0] >= self._lengths[0]:
            return []
        return [block for block in self._blocks_of(self._parts[self.block]) if not self._procedure(block).is_over]

    def _drawn(self, blocks: list[int], ahead: int) -> int:
        """Draw by the trials that each has left, which shuffles them all evenly. Or as if this one were answered."""
        left = [self._procedure(b).expected - self._n_answers[b] - (ahead if b == self.block else 0) for b in blocks]
        draw = random.Random(f"{self.started.seed}/{self.started.slot}/block of {len(self.record.answers) + 1 + ahead}")
        return draw.choices(blocks, [max(each, 1e-9) for each in left])[0]

    def _enter(self, block: int) -> int:
        has_left, self.block = self._parts[block] != self._parts[self.block], block
        for other in self._built.keys() - self._near() if has_left else ():
            self._forget(other)
        return block

    def _forget(self, block: int) -> None:
        self._built.pop(block, None)
        self._prepared.discard(block)

    def _answered(self, answers: list[Answer]) -> None:
        block = self._enter(answers[-1].block)
        goes_on = len(answers) > 1 and self._parts[answers[-2].block] == self._parts[block]
        self._since_rest, self._returning = 1 + (self._since_rest if goes_on else 0), False
        self._n_answers[block] += 1
        self._passed.clear()
        if block in self._built:
            with self._blamed:
                self._built[block].replay(answers[-1:])

    def _undone(self, block: int) -> None:
        self._returning |= self._parts[block] != self._parts[self.block]
        self._since_rest = max(self._since_rest - 1, 0)
        self._n_answers[self._enter(block)] -= 1
        self._passed.clear()
        with self._blamed:
            if block in self._built and not self._built[block].undo():
                self._forget(block)

    def _expected(self) -> int:
        """Return how many questions the whole session is now expected to take."""
        part = self._blocks_of(self._parts[self.block])
        now = sum(self._procedure(block).expected for block in part)
        before = sum(self._n_answers[block] for block in range(part.start))
        return before + (now if self.block else min(now, self._lengths[0])) + sum(self._lengths[part.stop :])

    def _checked(self, trial: Trial | None) -> Trial:
        """The journal must name what the drivers present, whoever wrote the procedure."""
        if not isinstance(trial, Trial):
            raise TypeError(f"the block is not over, but its next trial is {trial!r:.40}")
        for item in trial.items:
            if self._names.get(item.source) != item.name:
                raise ValueError(f"source {item.source} is not that of the stimulus '{item.name}'")
            if item.position >= self.started.slots or (item.position < 0) == (item.role == "candidate"):
                raise ValueError(f"'{item.name}' has position {item.position}, in a study with {self.started.slots}")
        return trial

    def _asked(self, trial: Trial) -> Asked:
        number, candidates = len(self.record.answers) + 1, trial.candidates
        shown = [item.name for item in candidates]
        sources = [item.source for item in candidates]
        positions = [item.position for item in candidates]
        plain = Trial.of_choice(shown, sources, positions, trial.pick)
        return Asked(
            question=number,
            attempt=self.record.attempts[number] + 1,
            block=self.block,
            shown=shown,
            positions=positions,
            sources=sources,
            pick=trial.pick,
            expected=max(self._expected(), number),
            details=None if trial is plain or trial == plain else trial,
        )
