"""Difference scaling (Maloney and Yang 2003): which of two pairs differs more?"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import Field

from ...protocol.events import Started, StudySummary
from ...protocol.items import Item
from ...protocol.messages import Prepare
from ...protocol.observer import ObserverSettings, Perception
from ...protocol.responses import Category, CategoryPrompt, Response
from ...protocol.responses.prompt import Gesture, Row
from ...protocol.trials import Trial
from ...scaling.difference.model import DifferenceCounts
from ...scaling.difference.scale import DifferenceScale
from ...scaling.text import listed
from ...study.errors import UserError
from ...study.files import suggestion
from ...study.model import Model
from ...study.stimuli import Entry, Stimulus
from ...study.study import Study
from ...study.tables import number as read_number
from .difference_selection import DifferenceSelector, Levels, quadruple
from .estimates import EstimatedValue, Estimates
from .procedure import Outline, Procedure

ANSWERS = ["first", "second"]
QUESTION = "Which pair differs more?"
MAX_LEVELS = 40
MAX_TRIALS = 10_000
TRIALS_A_LEVEL, MIN_TRIALS_A_LEVEL = 8, 4


class DifferenceSettings(Model):
    task: Literal["triads", "quadruples"] = "triads"
    """A triad a, b, c compares a–b with b–c. A quadruple compares a–b with c–d."""
    method: Literal["adaptive", "full"] = "adaptive"
    """`"full"` asks every triad, or every quadruple whose pairs do not overlap, in random order."""
    trials: int | None = Field(default=None, ge=1, le=MAX_TRIALS)
    """The length of an adaptive block, at least 4 for each level. Default: 8 for each level, and at least 60."""
    repetitions: int = Field(default=1, ge=1, le=100)
    """The passes through the full design."""
    parameter: str = ""
    """The stimulus column that puts the levels in order. Default: as they are listed."""
    labels: tuple[str, str] | None = None
    """The words on the two buttons. Default: as fits the layout."""
    pair_gap_s: float = Field(default=0.4, ge=0, le=60)
    """Added between the two pairs of a quadruple whose stimuli come in turn."""

    @property
    def size(self) -> int:
        return 3 if self.task == "triads" else 4

    def n_trials(self, n_levels: int) -> int:
        if self.method == "full":
            return math.comb(n_levels, self.size) * self.repetitions
        return self.trials or max(TRIALS_A_LEVEL * n_levels, 60)

    def in_order(self, stimuli: Sequence[Stimulus]) -> list[Stimulus]:
        return sorted(stimuli, key=self.position) if self.parameter else list(stimuli)

    def position(self, stimulus: Stimulus) -> float:
        if (column := self.parameter.lower()) not in stimulus.columns:
            raise UserError(f"'{stimulus.name}' has no column '{column}'.{suggestion(column, stimulus.columns)}")
        return read_number(stimulus.columns[column])


class DifferenceScaling(Procedure):
    Settings = DifferenceSettings
    settings: DifferenceSettings

    def __init__(self, started: Started, number: int) -> None:
        super().__init__(started, number)
        self.levels = self.settings.in_order(self.stimuli)
        self._level_of = {stimulus.name: level for level, stimulus in enumerate(self.levels)}
        self._answers: list[tuple[Levels, bool]] = []  # the levels in rising order, and whether the upper pair won
        self._selector: DifferenceSelector | None = None
        self._left: list[Levels] = []  # of the full design
        if number and self.settings.method == "adaptive":
            self._selector = DifferenceSelector(len(self.levels), self.settings.size, self.seed)
        elif number:
            draw, design = random.Random(self.seed), list(combinations(range(len(self.levels)), self.settings.size))
            self._left = [each for _ in range(self.settings.repetitions) for each in draw.sample(design, len(design))]

    @property
    def expected(self) -> int:
        return self.length(self.started, self.number)

    @property
    def is_over(self) -> bool:
        return len(self._answers) >= self.expected

    def next(self) -> Trial | None:
        if self.is_over:
            return None
        draw = self.draw("difference")
        if self._selector:
            levels = self._selector.choose(draw)
        else:
            levels = self._left[0] if self._left else sorted(draw.sample(range(len(self.levels)), self.settings.size))
        if len(levels) == 4 and draw.random() < 0.5:
            levels = [*levels[2:], *levels[:2]]
        return self._trial(levels[::-1] if draw.random() < 0.5 else levels, draw)

    def _trial(self, levels: Sequence[int], draw: random.Random) -> Trial:
        items = [
            Item(
                name=self.levels[level].name,
                source=draw.choice(self.levels[level].views),
                position=position,
                seed=draw.getrandbits(31),
                onset_s=self.settings.pair_gap_s
                if self.started.sequential and (position, len(levels)) == (2, 4)
                else 0,
            )
            for position, level in enumerate(levels)
        ]
        columns: Row = {f"s{place}": level + 1 for place, level in enumerate(levels, start=1)}
        columns["parameter"] = self.settings.parameter.lower() or None
        return Trial(items=items, prompt=CategoryPrompt(names=ANSWERS, labels=self._labels()), columns=columns)

    def _labels(self) -> list[str]:
        if self.settings.labels:
            return list(self.settings.labels)
        if self.started.sequential:
            return ["First two", "Last two"]
        is_row = self.started.study.picture.shape(self.settings.size) == "row"
        return ["Left pair", "Right pair"] if is_row else ["Upper pair", "Lower pair"]

    def record(self, trial: Trial, response: Response) -> None:
        assert isinstance(response, Category)
        shown = [self._level_of[item.name] for item in trial.candidates]
        levels, upper_is_larger = tuple(sorted(shown)), (response.name == ANSWERS[1]) == (shown[0] < shown[-1])
        self._answers.append((levels, upper_is_larger))
        if self._selector:
            self._selector.record(levels, upper_is_larger)
        elif levels in self._left:
            self._left.remove(levels)

    def upcoming(self) -> Sequence[int]:
        return [source for levels in self._left[1:2] for level in levels for source in self.levels[level].views]

    def estimate(self) -> Estimates | None:
        """The scale that `psyrig fit` would give now, once the trials fix it."""
        if not self.number or len(self._answers) < min(MIN_TRIALS_A_LEVEL * len(self.levels), self.expected):
            return None
        quadruples = np.array([quadruple(levels) for levels, _ in self._answers])
        upper = np.array([is_larger for _, is_larger in self._answers], float)
        counts = DifferenceCounts.of(len(self.levels), quadruples, upper, np.ones(len(upper)))
        if not counts.is_determined:
            return None
        scale, parameter = DifferenceScale.of("", counts).scale, self.settings.parameter
        values = [
            EstimatedValue(
                stimulus.name,
                scale[level].value,
                scale[level].interval if level else None,
                position=self.settings.position(stimulus) if parameter else level + 1,
            )
            for level, stimulus in enumerate(self.levels)
        ]
        return Estimates("Difference scale", "Units of the decision noise", values, along=parameter or "Level")

    @staticmethod
    def simulate(settings: ObserverSettings, presentation: Prepare, draw: random.Random) -> list[Gesture]:
        """`noise` is that of the decision, so each pair's size gets 1/√2 of it."""
        truth = settings.values[settings.attribute_of_block[presentation.block]]
        values = [truth[item.source] for item in presentation.items if item.role != "context"]
        bias = settings.order_bias if presentation.sequential else settings.side_bias
        sizes = abs(values[1] - values[0]), abs(values[-1] - values[-2]) + bias
        felt = Perception(settings, [math.sqrt(2) * size for size in sizes]).felt(draw)
        return [Gesture("choose", felt.index(max(felt)))]

    def truth(self, observer: ObserverSettings) -> Sequence[float]:
        truth = observer.values[observer.attribute_of_block[self.number]]
        values = [truth[stimulus.views[0]] for stimulus in self.levels]
        if not observer.noise:
            return ()
        return [(value - values[0]) / math.copysign(observer.noise, values[-1] - values[0]) for value in values]

    @classmethod
    def default_values(cls, study: Study, stimuli: Sequence[Stimulus]) -> dict[str, float]:
        return super().default_values(study, cls.settings_of(study).in_order(stimuli))

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        return super().completed(study, entries).model_copy(update={"question": study.question or QUESTION})

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        settings: DifferenceSettings = cls.settings_of(outline.study)
        idle = "trials" if settings.method == "full" else "repetitions"
        if idle in settings.model_fields_set:
            yield f'procedure.{idle} does not apply to method = "{settings.method}". Remove it.'
        if len(set(outline.media)) > 1:
            yield "The levels of a difference scale are all sounds or all pictures. Keep one kind."
        if not outline.sequential and outline.study.picture.shape(settings.size) == "ring":
            yield 'A ring does not show which stimuli are pairs. Set picture.layout to "row", or for quadruples "grid".'
        elif not outline.sequential and (settings.size, outline.study.picture.layout) == (3, "grid"):
            yield 'A triad stands in a row. Remove picture.layout = "grid".'
        for n_levels in sorted({*Counter(stimulus.group for stimulus in outline.stimuli).values()}):
            yield from _problems_of_size(settings, n_levels)
        if settings.parameter:
            yield from _problems_of_order(settings, outline.stimuli)

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        return cls.settings_of(outline.study).size

    @classmethod
    def n_buttons(cls, outline: Outline) -> int:
        return len(ANSWERS)

    @classmethod
    def length(cls, started: Started, number: int) -> int:
        n_levels = len(started.blocks[number].stimuli)
        return cls.settings_of(started.study).n_trials(n_levels) if number else started.study.design.practice

    @classmethod
    def describe(cls, started: Started) -> dict[str, str]:
        """The order of the levels is the model's premise, so `check` shows it."""
        levels = cls.settings_of(started.study).in_order([started.stimuli[i] for i in started.blocks[-1].stimuli])
        return {"Levels": " < ".join(stimulus.name for stimulus in levels)}

    @classmethod
    def summary(cls, study: Study) -> StudySummary:
        return super().summary(study).model_copy(update={"is_adaptive": cls.settings_of(study).method == "adaptive"})

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        settings: DifferenceSettings = cls.settings_of(started.study)
        sizes = sorted({len(block.stimuli) for block in started.blocks[1:]})
        turn = "one after another" if started.sequential else "side by side"
        trials = listed((str(settings.n_trials(size)) for size in sizes), "or")
        if settings.method == "full":
            times = "once" if settings.repetitions == 1 else f"{settings.repetitions} times"
            choice = (
                f"All {settings.task} whose intervals do not overlap came {times}, in random order ({trials} trials)."
            )
        else:
            choice = f"Each of the {trials} trials of a block was chosen to most reduce the scale's posterior variance."
        return [
            f"Participants judged which pair differed more in {settings.task} of {listed(map(str, sizes), 'or')} "
            f"levels, {turn} (Maloney & Yang, 2003).",
            choice,
        ]


def _problems_of_size(settings: DifferenceSettings, n_levels: int) -> Iterator[str]:
    n_trials = settings.n_trials(n_levels)
    if not settings.size < n_levels <= MAX_LEVELS:
        yield f"A scale from {settings.task} takes {settings.size + 1} to {MAX_LEVELS} levels, and not {n_levels}."
    elif n_trials > MAX_TRIALS:
        yield f'The full design has {n_trials:,} trials; the limit is {MAX_TRIALS:,}. Use method = "adaptive".'
    elif n_trials < (min_trials := MIN_TRIALS_A_LEVEL * n_levels):
        key = "repetitions" if settings.method == "full" else "trials"
        yield f"{n_trials} trials do not fix {n_levels} levels. Raise procedure.{key}, to give at least {min_trials}."


def _problems_of_order(settings: DifferenceSettings, stimuli: Sequence[Stimulus]) -> Iterator[str]:
    seen: dict[tuple[str, float], str] = {}
    for stimulus in stimuli:
        try:
            other = seen.setdefault((stimulus.group, settings.position(stimulus)), stimulus.name)
        except UserError as error:
            yield f"procedure.parameter: {error}"
            return
        if other != stimulus.name:
            yield f"'{other}' and '{stimulus.name}' have the same {settings.parameter}. Give them one name, as views."
