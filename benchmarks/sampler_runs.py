"""One simulated observer through one sampler: what samplers.py averages."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from psyrig.controller.procedures.adaptive_questions import AdaptiveQuestions
from psyrig.controller.samplers import create
from psyrig.controller.simulating.course import follow, quality_of
from psyrig.scaling.bayes.gaps import MEASURABLE_JND, ORDINARY_JND
from psyrig.scaling.bayes.scope import MIN_PART_R, MIN_PART_SIZE
from psyrig.study.adaptive import Adaptive
from support.observers import Observer

CAP, ROUNDING = 1500, 0.0005
OBSERVER_KEYS = ("shape", "noise", "lapse_rate", "frozen", "bias")
threadpool_limits(1)


def block(seed, name="bayes", n=100, m=8, agreement=None, **keys):
    """An observer and their questions. `agreement` is the correlation with an earlier participant's values."""
    observer, population = Observer(n, seed, **{key: keys.pop(key) for key in OBSERVER_KEYS if key in keys}), None
    if agreement is not None:
        other = Observer(n, seed + 1)
        other.truth = agreement * observer.truth + np.sqrt(1 - agreement**2) * other.truth
        population = [other.answer(create("random", n, m, seed), 6 * n).responses]
    settings = Adaptive(set_size=m, **keys)
    return observer, AdaptiveQuestions(name, settings, n, False, str(seed), observer.columns, population, foresee=False)


def to_goal(seed, goal=0.95, summed=False, grain=0.0, **keys):
    """The course up to the goal."""
    observer, questions = block(seed, responses=CAP, **keys)

    def quality():
        scale = questions.sampler.fit().jnd_scale if summed else questions.sampler.scale()
        return quality_of(scale, observer.truth, keys.get("best"))

    return follow(questions, observer, quality, goal, grain=grain)


class Promise(NamedTuple):
    first: float  # the response at which the goal was first met, if it was
    stop: int
    is_claimed: bool
    is_gap: bool
    is_spurious: bool  # a gap was named where the stimuli are no more than an ordinary step apart
    is_short: bool  # the goal was claimed, and not met by all stimuli together
    is_false: bool  # some printed figure was untrue for the stimuli that it was given for


def promise(seed, **keys):
    """A block that ends by its own rule."""
    observer, questions = block(seed, **keys)
    sampler, first, truth, best = questions.sampler, np.nan, observer.jnd, keys.get("best")
    goal = sampler.goal
    while (shown := questions.next()) is not None:
        questions.record(shown, observer(shown), 0.0)
        if goal.precision and np.isnan(first) and quality_of(sampler.scale(), truth, best) >= goal.precision:
            first = len(sampler.responses)
    assessment, gaps = sampler.assessment(), sampler._in_effect.posterior().estimate.gaps
    scale, is_claimed, is_spurious = sampler.estimate().jnd, assessment.is_done and not assessment.gap, False
    is_short = is_claimed and goal.excess(quality_of(scale, truth, best), np.std(scale - truth)) > 1
    is_never_chosen = np.isin(np.arange(len(truth)), gaps.trust.never_chosen)
    kept = np.flatnonzero(~(is_never_chosen & (truth < np.sort(truth)[1] - MEASURABLE_JND)))
    if assessment.gap:
        scope, part = assessment.scope, np.intersect1d(gaps.largest_part, kept)
        is_false = spearmanr(scale[kept], truth[kept]).statistic < scope.rank_r - ROUNDING
        if scope.part_size >= MIN_PART_SIZE and scope.part_r >= MIN_PART_R:
            is_false |= quality_of(scale[part], truth[part]) < scope.part_r - ROUNDING
        lower, upper = truth[list(assessment.gap)]
        is_spurious = np.diff(np.sort(truth[(lower <= truth) & (truth <= upper)])).max(initial=0) <= ORDINARY_JND
    elif best:  # its figure is an expectation, and no bound
        is_false = is_short
    else:
        is_false = is_claimed and quality_of(scale[kept], truth[kept]) < assessment.precision - ROUNDING
        is_false |= is_claimed and bool(goal.error_jnd) and np.std(scale - truth) > assessment.error_jnd
    return Promise(first, len(sampler.responses), is_claimed, bool(assessment.gap), is_spurious, is_short, is_false)


def covered(seed, kinds, responses):
    """The share of the true values that their 95% intervals hold. The seed picks one of the kinds of observer."""
    observer, questions = block(
        seed, responses=responses, **{k: v for k, v in kinds[seed % len(kinds)].items() if k != "slow"}
    )
    while (shown := questions.next()) is not None:
        questions.record(shown, observer(shown), 0.0)
    low, high = questions.sampler.estimate().interval()
    return np.mean((low < observer.jnd) & (observer.jnd < high))


def guessed(seed, responses, **keys):
    """The precision that someone is given who presses at random."""
    observer, questions = block(seed, responses=responses, lapse_rate=1, **keys)
    while (shown := questions.next()) is not None:
        questions.record(shown, observer(shown), 0.0)
    return questions.sampler.precision()


def is_finite(seed):
    """A run with awkward sizes, ties, or an observer who presses at random, with and without columns and others."""
    n, m = [2, 3, 5, 7, 12, 30][seed % 6], [2, 4, 8, 12][seed // 6 % 4]
    kind = [{"shape": "tied", "noise": 0}, {"lapse_rate": 1}, {"noise": 0}, {"shape": "tied"}, {}][seed // 24 % 5]
    observer, known = Observer(n, seed, **kind), {}
    if seed % 7 < 3:
        known["columns"] = {"value": observer.truth.round(1), "label": np.arange(n) % 2}
    if seed % 11 < 4:
        known["population"] = [observer.answer(create("random", n, m, k), 5**k).responses for k in range(seed % 11 + 1)]
        known["aim"] = ["individual", "group"][seed // 11 % 2]
    sampler = observer.answer(create("bayes", n, m, seed, **known), 1100 if seed % 97 == 0 else 60)
    return bool(np.isfinite([*sampler.scale(), sampler.precision(), *np.ravel(sampler.estimate().interval())]).all())
