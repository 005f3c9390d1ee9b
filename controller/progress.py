"""How far a session has come, and what is next. This is the state that replaying the journal rebuilds."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from ..protocol.events import Answered, Asked, Continued, Event, Finished, Opened, Retracted, Started
from .adaptive import AdaptiveQuestions
from .questions import Questions, expected_responses, questions_for


class Answer(NamedTuple):
    """What is still needed of an `Answered`. The events themselves would take seven times the memory."""

    block: int
    shown: Sequence[str]
    positions: Sequence[int]
    sources: Sequence[int]
    pick: int
    chosen: str
    elapsed_s: float
    dropped_frames: int
    underruns: int
    late: bool

    @classmethod
    def of(cls, event: Answered) -> Self:
        # The garbage collector stops visiting a tuple of plain values, and never a list.
        values = (getattr(event, name) for name in cls._fields)
        return cls._make(tuple(value) if isinstance(value, list) else value for value in values)


class Progress:
    def __init__(self, started: Started) -> None:
        self.started = started
        self.answers: list[Answer] = []  # those that stand
        self.finished = False
        self._attempts: Counter[int] = Counter()
        self._open: Asked | Answer | None = None  # asked and not answered: it comes again exactly as it was
        self._passed: set[str] = set()  # screens that were read since the last answer
        self._returning = False  # the participant needs reminding of the question
        self._since_rest = 0
        self._lengths = [expected_responses(started, number) for number in range(len(started.blocks))]
        self._enter(0)

    def apply(self, event: Event) -> None:
        match event:
            case Answered():
                self._record(Answer.of(event))
            case Asked():
                self._open = event
                self._attempts[event.question] = event.attempt
            case Continued(screen=screen):
                self._passed.add(screen)
                if screen == "rest":
                    self._since_rest = 0
            case Retracted():
                self._open, self.finished = self.answers.pop(), False
                self._returning |= self._open.block != self._block
                self._since_rest = max(self._since_rest - 1, 0)
                self._passed.clear()
                in_place = self._open.block == self._block
                if not (in_place and isinstance(self._built, AdaptiveQuestions) and self._built.undo()):
                    self._enter(self._open.block)
            case Opened():
                self._returning = True
                self._passed.clear()
            case Finished():
                self.finished = True

    def next_question(self) -> Asked | None:
        """None when all blocks are done."""
        if self._open:
            if self._open.block != self._block:
                self._enter(self._open.block)
            self._questions.next()  # a sampler catches up with the journal now, and not after the next answer
            return self._asked(self._open.shown, self._open.positions, self._open.sources, self._open.pick)
        while (chosen := self._questions.next()) is None:
            if self._block + 1 == len(self.started.blocks):
                return None
            self._enter(self._block + 1)
        return self._lay_out(chosen)

    def next_screen(self, question: Asked) -> str | None:
        """The message, by its key in `[text]`, that the participant still has to read before this question."""
        design, blocks, number = self.started.study.design, self.started.blocks, question.block
        if self._open and not self._returning:
            return None
        previous = self.answers[-1].block if self.answers else None
        if previous == number:
            rest = self._since_rest >= (design.break_every or float("inf")) and question.pick == 1
            due = {"resume": self._returning, "rest": rest and number > 0 and not self._returning}
        else:
            met = {block.group for block in blocks[: previous + 1]} if previous is not None else set()
            due = {
                "instructions": previous is None,
                "familiarise": design.familiarise and blocks[number].group not in met,
                "practice": number == 0,
                "practice_over": previous == 0,
                "block": number > 0 and len(blocks) > 2,
            }
        return next((screen for screen, is_due in due.items() if is_due and screen not in self._passed), None)

    def sitting_is_over(self, question: Asked) -> bool:
        if self._returning or self._open:
            return False
        return self.started.blocks[question.block].sitting > self.started.blocks[self.answers[-1].block].sitting

    def shortfall(self) -> str:
        """What to tell the experimenter if the last answer has ended a block short of its precision; else empty."""
        questions = self._questions
        if not (isinstance(questions, AdaptiveQuestions) and questions.stopping.has_goal):
            return ""
        if not questions.stopping.is_due(questions.sampler, questions.elapsed_s):
            return ""
        standing, responses = questions.sampler.standing(), len(questions.sampler.responses)
        if standing.gap:
            lower, upper = (self._stimuli[index].name for index in standing.gap)
            return (
                f"Block {self._block} ended after {responses} responses, and claims no precision: '{lower}' and those "
                f"below it were too seldom chosen over '{upper}' and those above it to measure the gap between them. "
                "It may be much wider than the scale shows. Stimuli that lie in the gap would measure it."
            )
        if standing.is_done:
            return ""
        return (
            f"Block {self._block} ended at its limit, after {responses} responses, short of its goal, with a precision "
            f"of {math.floor(1000 * standing.precision) / 1000:g}. Its scale is less sure than was asked: the limit "
            "may be too low, the stimuli too alike, or the participant guessing."
        )

    def upcoming(self) -> list[int]:
        """The sources that are likely to follow the next question."""
        return [source for index in self._questions.upcoming() for source in self._stimuli[index].views]

    @property
    def _questions(self) -> Questions:
        """Built on first use, so that resuming runs no sampler of a block that is over."""
        if self._built is None:
            self._built = questions_for(self.started, self._block)
            for answer in self.answers:
                if answer.block == self._block:
                    self._tell(self._built, answer)
        return self._built

    def _enter(self, block: int) -> None:
        self._block = block
        self._stimuli = [self.started.stimuli[index] for index in self.started.blocks[block].stimuli]
        self._index = {stimulus.name: index for index, stimulus in enumerate(self._stimuli)}
        self._built: Questions | None = None
        self._elsewhere = sum(answer.block < block for answer in self.answers) + sum(self._lengths[block + 1 :])

    def _record(self, answer: Answer) -> None:
        if answer.block != self._block:
            self._enter(answer.block)
        self._since_rest = 1 + (self._since_rest if self.answers and self.answers[-1].block == answer.block else 0)
        self.answers.append(answer)
        self._open, self._returning = None, False
        self._passed.clear()
        if self._built:
            self._tell(self._built, answer)

    def _tell(self, questions: Questions, answer: Answer) -> None:
        shown, chosen = [self._index[name] for name in answer.shown], self._index[answer.chosen]
        questions.record(shown, chosen, answer.elapsed_s, continues=answer.pick > 1)

    def _lay_out(self, chosen: Sequence[int]) -> Asked:
        started, stimuli = self.started, [self._stimuli[index] for index in chosen]
        names = [stimulus.name for stimulus in stimuli]
        if self._questions.continues:
            last = self.answers[-1]
            rest = [i for i, name in enumerate(last.shown) if name != last.chosen]
            positions, sources = [last.positions[i] for i in rest], [last.sources[i] for i in rest]
            return self._asked([last.shown[i] for i in rest], positions, sources, last.pick + 1)
        positions, sources = list(range(len(names))), [stimulus.views[0] for stimulus in stimuli]
        if started.sequential and started.blocks[self._block].first_on_right:
            positions = [started.slots - 1 - interval for interval in positions]
        elif not started.sequential and len(names) < started.slots:
            positions = sorted(self._draw("positions").sample(range(started.slots), len(names)))
        if any(len(stimulus.views) > 1 for stimulus in stimuli):
            draw = self._draw("views")
            sources = [draw.choice(stimulus.views) for stimulus in stimuli]
        return self._asked(names, positions, sources, pick=1)

    def _draw(self, what: str) -> random.Random:
        return random.Random(f"{self.started.seed}/{self.started.slot}/{what} {len(self.answers) + 1}")

    def _asked(self, shown: Sequence[str], positions: Sequence[int], sources: Sequence[int], pick: int) -> Asked:
        number = len(self.answers) + 1
        return Asked(
            question=number,
            attempt=self._attempts[number] + 1,
            block=self._block,
            shown=list(shown),
            positions=list(positions),
            sources=list(sources),
            pick=pick,
            expected=max(self._elsewhere + self._questions.expected, number),
        )
