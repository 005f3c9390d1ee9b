"""One block of a study under one sampler, which a simulated observer answers without any process or device."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ...controller.adaptive import AdaptiveQuestions
from ...controller.questions import ALL_PAIRS, questions_for
from ...controller.samplers import create
from ...controller.stopping import Stopping
from ...drivers.virtual.observer import ObserverSettings, answer
from ...protocol.events import Started
from ...protocol.messages import Item, Prepare
from ...study.adaptive import MOST_RESPONSES, Adaptive
from ..checking.plan import Plan
from ..checking.truth import observer_for
from .course import Course, follow, quality_of

GRAIN = 0.02


@dataclass(frozen=True)
class Scenario:
    """All that a worker on any machine needs."""

    started: Started
    block: int
    is_as_written: bool
    observer: ObserverSettings
    best: int | None  # the estimate is judged by the share of so many highest that it finds, and not by r
    question_s: float
    later_pick_s: float  # a ranking's sounds are played only once

    @classmethod
    def of(cls, plan: Plan, sampler: str, block: int) -> "Scenario":
        """The study's own sampler keeps all its settings; another shares only its set size."""
        study = plan.study
        is_as_written = sampler == study.design.sampler
        if not is_as_written:
            design = study.design.model_copy(update={"sampler": sampler})
            other = study.model_copy(update={"design": design, "adaptive": Adaptive(set_size=study.adaptive.set_size)})
            plan = replace(plan, study=other, earlier={})
        started = plan.started()
        observer = observer_for(study, started)
        question_s = plan.question_s(observer.response_time_s)
        later_pick_s = study.design.pause_s + observer.response_time_s if plan.are_sounds else question_s
        return cls(started, block, is_as_written, observer, study.adaptive.best, question_s, later_pick_s)

    @property
    def sampler(self) -> str:
        return self.started.study.design.sampler

    @property
    def sources(self) -> list[int]:
        return [self.started.stimuli[index].views[0] for index in self.started.blocks[self.block].stimuli]

    @property
    def truth(self) -> NDArray[np.floating]:
        return np.array(self.observer.values[self.observer.attribute_of_block[self.block]])[self.sources]

    def rule(self) -> Stopping:
        """When the block ends under an adaptive sampler."""
        n_stimuli, adaptive = len(self.sources), self.started.study.adaptive
        return Stopping(adaptive, self.sampler, n_stimuli, adaptive.size(n_stimuli, self.started.sequential))

    def seconds(self, responses: float, screens: float) -> float:
        if math.isinf(responses):
            return math.inf
        return screens * self.question_s + (responses - screens) * self.later_pick_s

    def run(self, seed: int, goal: float, most: int) -> Course:
        """Until the goal is reached and the block as written has ended, or `most` responses are given."""
        with threadpool_limits(1):  # so that a seed gives the same result on any number of cores
            booth = _Booth(self, seed)
            stops = booth.stops if self.is_as_written else None
            return follow(booth.questions, booth.respond, booth.quality, goal, stops, GRAIN, most)


class _Booth:
    """One observer at a block whose questions go on beyond its stopping rules."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._scenario, self._sources, self._truth = scenario, scenario.sources, scenario.truth
        self._observer = scenario.observer.model_copy(update={"seed": str(seed)})
        self.questions = questions_for(
            scenario.started.model_copy(update={"seed": seed}), scenario.block, foresee=False
        )
        if isinstance(self.questions, AdaptiveQuestions):
            self._sampler, self._rule = self.questions.sampler, self.questions.stopping
            self.questions.stopping = Stopping(Adaptive(responses=MOST_RESPONSES), scenario.sampler, 2, 2)
        else:  # a fixed design has no estimate of its own
            self._sampler, self._rule = create("bayes", len(self._truth), 2, seed), None
        self._screens = 0

    def respond(self, shown: Sequence[int], question: int) -> int:
        started = self._scenario.started
        presentation = Prepare(
            cue=0,
            expects="choice",
            items=[Item(source=self._sources[stimulus], position=place) for place, stimulus in enumerate(shown)],
            slots=started.slots,
            sequential=started.sequential,
            question=question,
            block=self._scenario.block,
        )
        position, _ = answer(self._observer, presentation)
        assert position is not None
        self._screens += not self.questions.continues
        if self._scenario.sampler == ALL_PAIRS:
            self._sampler.record(shown, shown[position])
        return shown[position]

    def quality(self) -> float:
        return quality_of(self._sampler.scale(), self._truth, self._scenario.best)

    def stops(self, responses: int) -> bool:
        if self._rule is None:
            return False
        return self._rule.is_due(self._sampler, self._scenario.seconds(responses, self._screens))
