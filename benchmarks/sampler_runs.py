"""One simulated observer through one sampler: what samplers.py averages."""

import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from psyrig.clients.simulating.course import follow, quality_of
from psyrig.controller.adaptive import AdaptiveQuestions
from psyrig.controller.samplers import create
from psyrig.controller.stopping import Stopping
from psyrig.scaling.bayes.jnd import JND_PER_NOISE, fit_jnd
from psyrig.study.adaptive import Adaptive
from support.observers import Observer

CAP = 1500
COVERED_AT = 300
OBSERVER_KEYS = ("shape", "noise", "lapse_rate", "frozen")
threadpool_limits(1)


def to_goal(seed, name="bayes", n=100, m=8, goal=0.95, summed=False, agreement=None, grain=0.0, **keys):
    """The course up to the goal. `agreement` is the correlation with an earlier participant's values."""
    observer = Observer(n, seed, **{key: keys.pop(key) for key in OBSERVER_KEYS if key in keys})
    earlier = []
    if agreement is not None:
        other = Observer(n, seed + 1)
        other.truth = agreement * observer.truth + np.sqrt(1 - agreement**2) * other.truth
        earlier = other.answer(create("random", n, m, seed), 6 * n).responses
    settings = Adaptive(set_size=m, responses=CAP, **keys)
    questions = AdaptiveQuestions(name, settings, n, False, str(seed), earlier, foresee=False)

    def quality():
        scale = questions.sampler.fit().jnd_scale if summed else questions.sampler.scale()
        return quality_of(scale, observer.truth, settings.best)

    return follow(questions, observer, quality, goal, grain=grain)


def promise(seed, n=100, m=8, goal=0.95, best=None, **keys):
    """Where r first was at the goal, where the precision rule ends the block, r there, and the intervals' coverage."""
    observer, rule = Observer(n, seed, **keys), Stopping(Adaptive(precision=goal), "bayes", n, m)
    endless = Adaptive(set_size=m, responses=CAP, best=best)
    questions = AdaptiveQuestions("bayes", endless, n, False, str(seed), foresee=False)
    sampler = questions.sampler
    course = follow(
        questions,
        observer,
        lambda: quality_of(sampler.scale(), observer.truth, best),
        goal,
        lambda responses: rule.is_due(responses, 0, sampler.precision()),
    )
    first = course.reaching(goal)
    observer.answer(sampler, COVERED_AT - len(sampler.responses))
    scale = fit_jnd(n, sampler.responses[:COVERED_AT])
    truth = (observer.truth - observer.truth.mean()) / observer.settings.noise / JND_PER_NOISE
    return (
        CAP if first is None else course.responses[first],
        course.responses[course.stop],
        course.quality[course.stop],
        np.mean((scale.lower < truth) & (truth < scale.upper)),
    )


def is_finite(seed):
    """A run with awkward sizes, ties, or an observer who presses at random."""
    n, m = [2, 3, 5, 7, 12, 30][seed % 6], [2, 4, 8, 12][seed // 6 % 4]
    kind = [{"shape": "tied", "noise": 0}, {"lapse_rate": 1}, {"noise": 0}, {"shape": "tied"}, {}][seed // 24 % 5]
    sampler = Observer(n, seed, **kind).answer(create("bayes", n, m, seed), 1000 if seed % 49 == 0 else 120)
    scale = fit_jnd(n, sampler.responses)
    return bool(np.isfinite([*sampler.scale(), sampler.precision(), *scale.lower, *scale.upper]).all())
