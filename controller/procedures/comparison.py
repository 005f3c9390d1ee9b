"""What the procedures that compare a fixed list of stimuli share: sets of numbers become trials on the screen."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

from ...protocol.events import Started
from ...protocol.items import REFERENCE, Item
from ...protocol.responses import Choice, ChoicePrompt, Grade, GradePrompt, Prompt, Response
from ...protocol.responses.choice import TIE
from ...protocol.responses.grade import MAX_GRADE
from ...protocol.trials import Trial
from ...scaling.text import listed
from ...study.comparisons import ONE_KIND, CheckTrials
from ...study.stimuli import Entry, Stimulus
from ...study.study import ALL_PAIRS, Study
from . import check_trials, pairs
from .check_trials import Check, CheckSchedule
from .procedure import Outline, Procedure
from .questions import Practice, Questions

PROMPTS: dict[str, Prompt] = {"choice": ChoicePrompt(), "tie": ChoicePrompt(allows_tie=True), "grade": GradePrompt()}
REPEATS = "repeats_question"


def numbers_of(started: Started, number: int) -> dict[str, int]:
    """By name, the number that each stimulus has within a block."""
    return {started.stimuli[stimulus].name: index for index, stimulus in enumerate(started.blocks[number].stimuli)}


def lack_of_room(outline: Outline) -> Iterator[str]:
    """Yield why a procedure's own buttons could not stand below the pictures."""
    if "picture" in outline.media and not (outline.study.picture.show_question or outline.sequential):
        yield "the answer's buttons need the room that picture.show_question = false takes. Remove that."


class Comparison(Procedure):
    def __init__(self, started: Started, number: int) -> None:
        super().__init__(started, number)
        self.study, self.numbers = started.study, numbers_of(started, number)
        self.questions: Questions = self.make_questions() if number else self.make_practice()
        checked = self.study if number else self.study.model_copy(update={"checks": CheckTrials()})
        self.checks = CheckSchedule(checked, self.stimuli, self.seed)
        self._references = pairs.references(self.stimuli, self.study) if self.study.design.reference else {}
        self._last: tuple[Trial, Response] | None = None

    @abstractmethod
    def make_questions(self) -> Questions: ...

    def make_practice(self) -> Questions:
        return Practice(len(self.stimuli), self.started.slots, self.study.design.practice, self.seed)

    @property
    def expected(self) -> int:
        return self.questions.expected + len(self.checks)

    @property
    def is_over(self) -> bool:
        return self.questions.is_over and self.checks.is_done

    @property
    def continues(self) -> bool:
        return not self.questions.is_over and self.questions.continues

    def next(self) -> Trial | None:
        if not self.continues and (check := self.checks.due(self.questions)):
            return self._check(check)
        if (chosen := self.questions.next()) is None:
            return None
        if self.questions.continues and self._last:
            last, response = self._last
            picked = last.candidates[response.index() or 0]
            return last.model_copy(update={"items": [i for i in last.items if i != picked], "pick": last.pick + 1})
        return self._trial([self.stimuli[index] for index in chosen])

    def record(self, trial: Trial, response: Response) -> None:
        if trial.check:
            self.checks.record_check(cast(int | None, trial.columns.get(REPEATS)))
            return
        shown, self._last = self.numbered(trial), (trial, response)
        self.checks.record_own(self.question, shown, is_fresh=trial.pick == 1)
        graded = {} if (grade := trial.grade(response)) is None else {"grade": grade}
        self.questions.record(shown, shown[response.index() or 0], self.elapsed_s, trial.pick > 1, **graded)

    def upcoming(self) -> Sequence[int]:
        stimuli = [self.stimuli[index] for index in self.questions.upcoming()]
        return [source for stimulus in [*stimuli, *self._reference_of(stimuli)] for source in stimulus.views]

    def numbered(self, trial: Trial) -> list[int]:
        return [self.numbers[item.name] for item in trial.candidates]

    def _trial(self, stimuli: list[Stimulus]) -> Trial:
        design, sources = self.study.design, [stimulus.views[0] for stimulus in stimuli]
        if any(len(stimulus.views) > 1 for stimulus in stimuli):
            draw = self.draw("views")
            sources = [draw.choice(stimulus.views) for stimulus in stimuli]
        plain = Trial.of_choice([each.name for each in stimuli], sources, self._positions(len(stimuli)), pick=1)
        if design.response == "choice" and not (design.switching or self._references):
            return plain
        items = list(plain.items)
        for reference in self._reference_of(stimuli):
            items.insert(0, Item(name=reference.name, source=reference.views[0], position=REFERENCE, role="reference"))
        return Trial(items=items, prompt=PROMPTS[design.response], switching=design.switching)

    def _check(self, check: Check) -> Trial:
        own: dict[str, object] = {"check": check.kind, "columns": {REPEATS: check.repeats} if check.repeats else {}}
        if check.better is not None:
            index, is_graded = check.shown.index(check.better), self.study.design.response == "grade"
            own["correct"] = Grade(grade=MAX_GRADE if index else -MAX_GRADE) if is_graded else Choice(candidate=index)
        return self._trial([self.stimuli[index] for index in check.shown]).model_copy(update=own)

    def _reference_of(self, stimuli: list[Stimulus]) -> list[Stimulus]:
        """A pair across scenes has none."""
        scenes = {pairs.scene_of(stimulus, self.study) for stimulus in stimuli} if self._references else ()
        return [self._references[scene] for scene in scenes if len(scenes) == 1]

    def _positions(self, size: int) -> Sequence[int]:
        n_positions = self.started.slots
        if self.started.sequential:
            return range(n_positions - 1, n_positions - 1 - size, -1) if self.block.first_on_right else range(size)
        return sorted(self.draw("positions").sample(range(n_positions), size)) if size < n_positions else range(size)

    @classmethod
    @abstractmethod
    def n_own_trials(cls, started: Started, number: int) -> int:
        """Return a block's expected length without its checks, and without the cost of setting it up."""

    @classmethod
    def length(cls, started: Started, number: int) -> int:
        checks = started.study.checks
        if number == 0:
            return started.study.design.practice
        return cls.n_own_trials(started, number) + checks.catch + checks.repeats + checks.null_pairs

    @classmethod
    def entries(cls, study: Study, entries: list[Entry]) -> list[Entry]:
        is_needed = study.design.reference or study.pairs.only_against_reference or study.pairs.within
        return pairs.with_named_references(entries) if is_needed else entries

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        if (study.design.reference or study.design.response != "choice") and study.procedure_name != ALL_PAIRS:
            study = study.with_defaults("adaptive", set_size=2)
        return super().completed(
            pairs.with_picture_defaults(study, entries) if study.design.reference else study, entries
        )

    @classmethod
    def n_intervals(cls, outline: Outline) -> int:
        return cls.n_positions(outline) + outline.study.design.reference

    @classmethod
    def default_values(cls, study: Study, stimuli: Sequence[Stimulus]) -> dict[str, float]:
        values = super().default_values(study, stimuli)
        return pairs.with_references_on_top(values, stimuli) if study.design.reference or study.checks.catch else values

    @classmethod
    def switches(cls, study: Study) -> bool:
        return study.design.switching

    @classmethod
    def n_buttons(cls, outline: Outline) -> int:
        return {"tie": 3, "grade": 2 * MAX_GRADE + 1}.get(outline.study.design.response, cls.n_positions(outline))

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        study, design = outline.study, outline.study.design
        names = {outline.media[stimulus.views[0]]: stimulus.name for stimulus in reversed(outline.stimuli)}
        if len(set(outline.media)) > 1:
            yield f"'{names.get('sound')}' is a sound and '{names.get('picture')}' is not. {ONE_KIND}"
        if design.response != "choice" and cls.n_positions(outline) > 2:
            yield f'design.response = "{design.response}" is for pairs. Remove adaptive.set_size.'
        if design.response != "choice" and any(stimulus.name.lower() == TIE for stimulus in outline.stimuli):
            yield f"a stimulus called '{TIE}' could not be told from a tie. Rename it."
        if design.switching and "picture" in outline.media:
            yield "design.switching is for sounds. Pictures are toggled or flickered by picture.reference."
        if design.response != "choice":
            yield from lack_of_room(outline)
        if design.switching and design.replays is not None:
            yield "design.replays would change nothing with switching, where the listener plays at will. Remove it."
        yield from pairs.problems(study, outline.stimuli, needs_references=design.reference)
        yield from check_trials.problems(study, outline.stimuli)

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        design = started.study.design
        sizes = listed(map(str, sorted({len(block.stimuli) for block in started.blocks[1:]})), "or")
        how = "in pairs" if started.slots == 2 else f"in sets of up to {started.slots}"
        turn = "one after another" if started.sequential else "side by side"
        if design.switching:
            turn = "among which the listener switched while they played"
        answers = {"tie": ["No preference was a possible answer."], "grade": ["Each pair was graded from -3 to +3."]}
        return [
            f"Each block compared {sizes} stimuli {how}, {turn}{', with their reference' if design.reference else ''}.",
            *answers.get(design.response, []),
            *check_trials.methods(started.study.checks),
        ]

    @classmethod
    def group_sizes(cls, outline: Outline) -> list[int]:
        return list(Counter(stimulus.group for stimulus in outline.stimuli).values())
