"""An adaptive scale: a sampler chooses each set from the responses so far."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from ...protocol.events import Event, Noted, Started, StudySummary
from ...protocol.jobs import CONTROLLER
from ...protocol.trials import Trial
from ...records.record import Answer
from ...scaling.bayes.names import numbered
from ...scaling.text import counted, listed
from ...study import plugins
from ...study.adaptive import Adaptive
from ...study.files import suggestion
from ...study.study import ALL_PAIRS, Study
from ...study.toml import read_settings
from ..samplers import kind, takes
from ..stopping import Stopping
from ..verdicts import goal_words, verdict, verdict_words
from .adaptive_questions import MAX_UNDONE, AdaptiveQuestions
from .comparison import Comparison, numbers_of
from .lookahead import tell
from .procedure import Outline

if TYPE_CHECKING:
    from ...scaling.bayes.picks import Pick
    from ..samplers.bayes import Bayes

METHODS = {
    "bayes": "A Bayesian adaptive sampler chose the stimuli",
    "acm": "The adaptive comparison matrix (Motoyoshi, 2020) chose the stimuli",
    "random": "The stimuli were drawn at random",
}


class AdaptiveScale(Comparison):
    adaptive: AdaptiveQuestions | None = None  # the practice has no sampler

    def make_questions(self) -> AdaptiveQuestions:
        self.adaptive = questions_for(self.started, self.number)
        return self.adaptive

    def replay(self, answers: Iterable[Answer]) -> None:
        """To build each old answer's trial would take longer than all else in resuming a long session."""
        answers = list(answers)
        for answer in answers[:-MAX_UNDONE]:
            if answer.details or not self.adaptive:
                super().replay([answer])
            else:
                shown = [self.numbers[name] for name in answer.shown]
                self.checks.record_own(answer.question, shown, is_fresh=answer.pick == 1)
                self.adaptive.record_for_good(shown, self.numbers[answer.chosen], answer.elapsed_s, answer.pick > 1)
        super().replay(answers[-MAX_UNDONE:])

    def estimate(self) -> Any:
        return self.adaptive and self.adaptive.sampler.scale()

    def remarks(self) -> Iterable[Event]:
        """If the last answer has ended a block that has a goal: how near to it."""
        if self.adaptive and self.adaptive.stopping.has_goal and self.is_over:
            yield (judged := verdict(self.started, self.number, self.adaptive.sampler))
            if not judged.is_met:
                yield Noted(by=CONTROLLER, text=verdict_words(self.started.study.adaptive, judged))

    def undo(self) -> bool:
        """The undone trial comes again and is recorded before `next` is obeyed, so no ranking needs the one before."""
        return bool(self.adaptive and not self.checks and self.adaptive.undo())

    def foresee(self, trial: Trial) -> None:
        if self.adaptive:
            self.adaptive.foresee(self.numbered(trial))

    def catch_up(self) -> None:
        if self.adaptive:
            self.adaptive.catch_up()

    @classmethod
    def is_slow(cls, started: Started) -> bool:
        """Whether a block's first question rests on a fit. Otherwise it is drawn at random."""
        adaptive = started.study.adaptive
        return bool(adaptive.columns or started.earlier or adaptive.aim == "group")

    @classmethod
    def plugins(cls, study: Study) -> Mapping[plugins.Group, str]:
        return {**super().plugins(study), "samplers": study.design.sampler}

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        study, design = outline.study, outline.study.design
        if design.sampler not in (known := plugins.names("samplers")):
            yield f"design.sampler = '{design.sampler}' is unknown.{suggestion(design.sampler, [ALL_PAIRS, *known])}"
            return
        yield from problems(design.sampler, study.adaptive, cls.group_sizes(outline), outline.sequential)
        if design.response != "choice" and not hasattr(kind(design.sampler), "record_grade"):
            yield f'sampler = "{design.sampler}" takes no ties or grades. Use "bayes", or remove design.response.'
        if study.adaptive.aim == "group" and design.participants == 1:
            yield 'adaptive.aim = "group" needs several participants. Remove it, or raise design.participants.'
        if design.both_orders or design.repetitions > 1 or any(each.both_orders for each in study.blocks.attributes):
            yield f'both_orders and repetitions belong to all pairs. Under [design], set sampler = "{ALL_PAIRS}".'
        _own_settings(study)

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        return outline.study.adaptive.size(max(cls.group_sizes(outline), default=2), outline.sequential)

    @classmethod
    def n_own_trials(cls, started: Started, number: int) -> int:
        return stopping_for(started, number).expected()

    @classmethod
    def summary(cls, study: Study) -> StudySummary:
        own = {"sampler": study.design.sampler, "columns": study.adaptive.columns}
        return super().summary(study).model_copy(update=own)

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        """The rule as it was set. What the blocks reached is a sentence of its own."""
        sampler, adaptive = started.study.design.sampler, started.study.adaptive
        words = [*super().methods(started), f"{METHODS.get(sampler, f'The sampler {sampler} chose the stimuli')}."]
        if adaptive.columns:
            words.append(f"Stimuli shared what was learnt by {listed(adaptive.columns)}.")
        if adaptive.aim == "group":
            words.append(
                "The questions aimed at the group's scale, and went on from all participants' responses so far."
            )
        elif started.earlier and started.version > 1:
            words.append("Earlier participants' responses were the sampler's prior.")
        limits = [
            adaptive.responses and f"after {counted(adaptive.responses, 'response')}",
            adaptive.minutes and f"after {adaptive.minutes:g} minutes",
            has_goal(started) and f"at a goal of {goal_words(adaptive)}",
        ]
        stated = listed((limit for limit in limits if limit), "or")
        return [*words, f"A block was set to end {stated or 'after a default number of responses'}."]


def questions_for(started: Started, number: int, foresee: bool = True) -> AdaptiveQuestions:
    study, n_stimuli = started.study, len(started.blocks[number].stimuli)
    seed = f"{started.seed}/{started.slot}/block {number}"
    known = (columns_for(started, number), population_for(started, number))
    return AdaptiveQuestions(
        study.design.sampler, study.adaptive, n_stimuli, started.sequential, seed, *known, foresee, _own_settings(study)
    )


def stopping_for(started: Started, number: int) -> Stopping:
    study, n = started.study, len(started.blocks[number].stimuli)
    return Stopping(study.adaptive, study.design.sampler, n, study.adaptive.size(n, started.sequential))


def has_goal(started: Started) -> bool:
    """Return whether a precision could end the session's blocks. A sampler that is not installed here has none."""
    sampler = started.summary.sampler
    return sampler in plugins.names("samplers") and Stopping(started.study.adaptive, sampler, 2, 2).has_goal


def judge_for(started: Started, number: int) -> "Bayes":
    """Return a sampler that judges a block's responses as its stopping rule does, or would if the block had one."""
    from ..samplers.bayes import Bayes

    if (
        number
        and started.summary.sampler in plugins.names("samplers")
        and issubclass(kind(started.summary.sampler), Bayes)
    ):
        return cast(Bayes, questions_for(started, number, foresee=False).sampler)
    return Bayes(len(started.blocks[number].stimuli), 2, started.seed, place_bias=True)


def tell_answers(sampler: "Bayes", started: Started, answers: Sequence[Answer]) -> None:
    """Record one block's answers as the session did: with ties and grades, and without its checks."""
    index = numbers_of(started, answers[0].block) if answers else {}
    for answer in answers:
        if not (answer.details and answer.details.check):
            shown, grade = (
                [index[name] for name in answer.shown],
                answer.details and answer.details.grade(answer.response),
            )
            tell(sampler, shown, shown[answer.response.index() or 0], grade)


def _own_settings(study: Study) -> dict[str, Any]:
    return dict(read_settings(study.sampler, kind(study.design.sampler).Settings, "sampler"))


def columns_for(started: Started, number: int) -> dict[str, list[str]]:
    """For each of `[adaptive] columns`, the cells of a block's stimuli."""
    stimuli = [started.stimuli[stimulus] for stimulus in started.blocks[number].stimuli]
    return {name: [each.columns.get(name.lower(), "") for each in stimuli] for name in started.study.adaptive.columns}


def population_for(started: Started, number: int) -> "list[list[Pick]]":
    """Each other participant's responses among a block's stimuli, as a sampler takes them."""
    return numbered(started.earlier.get(started.blocks[number].key, {}).values(), numbers_of(started, number))


def problems(name: str, settings: Adaptive, group_sizes: Sequence[int], sequential: bool) -> Iterator[str]:
    """What is wrong with a study's `[adaptive]` table for this sampler and these numbers of stimuli."""
    sampler, smallest, largest = kind(name), min(group_sizes, default=2), max(group_sizes, default=2)
    for key in settings.model_dump(exclude={"set_size", "responses", "minutes"}, exclude_defaults=True):
        if key.replace("start_from", "population") not in takes(name):
            yield f'adaptive.{key} does not apply to sampler = "{name}". Remove it, or choose another sampler.'
    if settings.best and settings.error_jnd:
        yield "adaptive.best leaves most stimuli unmeasured, so error_jnd cannot be reached. Remove one of the two."
    if settings.best and settings.aim == "group":
        yield 'adaptive.best finds the favourites of one participant, and aim = "group" a whole scale. Remove one.'
    if largest > sampler.max_stimuli:
        yield (
            f'sampler = "{name}" scales at most {sampler.max_stimuli:,} stimuli together, not {largest:,}. '
            "Use fewer, or split them into groups with blocks.by."
        )
    if settings.best and settings.best >= smallest:
        yield f"adaptive.best = {settings.best} leaves nothing to find among {smallest} stimuli. Lower it."
    if settings.picks and settings.picks >= (size := settings.size(largest, sequential)):
        yield f"adaptive.picks = {settings.picks}, but a set of {size} allows at most {size - 1}. Lower it."
    if settings.adapt_size and settings.smaller_sets is False:
        yield "adaptive.adapt_size needs sets that may be smaller. Remove it, or remove smaller_sets = false."
