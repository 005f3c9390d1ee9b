import itertools
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from psyrig.controller.adaptive import AdaptiveQuestions, problems
from psyrig.study.adaptive import Adaptive
from support.observers import Observer
from support.sessions import wait_until


def block(n=12, name="bayes", sequential=False, foresee=False, **keys):
    return AdaptiveQuestions(name, Adaptive(**keys), n, sequential, "seed", foresee=foresee)


def answer_all(questions, respond, elapsed_s=1.0):
    asked = []
    while (shown := questions.next()) is not None:
        assert questions.expected > len(asked)
        asked.append((shown, respond(shown)))
        questions.record(*asked[-1], elapsed_s)
    assert questions.expected == len(asked)
    return asked


def test_the_first_rule_that_is_met_ends_the_block():
    assert len(answer_all(block(responses=7, minutes=1), Observer(12, 0))) == 7
    assert len(answer_all(block(responses=7, minutes=1), Observer(12, 0), elapsed_s=25)) == 3
    assert len(answer_all(block(responses=500, precision=0.9), Observer(12, 0))) < 40


@pytest.mark.parametrize("shape", ["linear", "power"])
def test_by_default_it_stops_with_the_promised_precision(shape):
    questions, observer = block(30), Observer(30, 1, shape)
    assert len(answer_all(questions, observer)) < 90
    assert np.corrcoef(questions.sampler.scale(), observer.truth)[0, 1] >= 0.95


def test_a_noisy_observer_is_kept_until_the_promise_holds():
    def delivered(seed):
        answer_all(questions := block(16), observer := Observer(16, seed, "power", noise=0.15))
        return np.corrcoef(questions.sampler.scale(), observer.truth)[0, 1]

    assert sum(delivered(seed) >= 0.95 for seed in range(20)) >= 18


def test_a_long_upper_tail_is_waited_for():
    questions, observer = block(100), Observer(100, 1, "cube")
    assert len(answer_all(questions, observer)) > 180
    assert np.corrcoef(questions.sampler.scale(), observer.truth)[0, 1] >= 0.95


def test_two_stimuli_are_compared_until_their_order_is_clear():
    turns = itertools.cycle([0, 1])
    assert len(answer_all(block(2), max)) == 5 and len(answer_all(block(2), lambda _: next(turns))) == 200


def test_the_search_for_the_best_ends_soon_after_they_are_found():
    questions, observer = block(60, best=6, precision=0.9), Observer(60, 1)
    assert 25 < len(answer_all(questions, observer)) < 120
    assert len({*questions.sampler.scale().argsort()[-6:]} & {*observer.truth.argsort()[-6:]}) >= 5


def test_someone_who_presses_at_random_is_let_go_at_the_cap():
    assert len(answer_all(block(12), Observer(12, 2, lapse_rate=1))) == 200


def test_each_sound_comes_first_as_often_as_second():
    asked = answer_all(block(10, sequential=True, responses=150), Observer(10, 3, noise=0.2))
    firsts, seconds = (Counter(shown[interval] for shown, _ in asked) for interval in (0, 1))
    assert all(abs(firsts[stimulus] - seconds[stimulus]) <= 3 for stimulus in range(10))


def test_the_winner_turns_up_in_every_place():
    asked = answer_all(block(30, responses=80, set_size=4, smaller_sets=False), Observer(30, 4))
    assert min(Counter(shown.index(chosen) for shown, chosen in asked)[place] for place in range(4)) >= 10


@pytest.mark.parametrize("name", ["bayes", "acm"])
def test_working_ahead_and_undoing_change_no_question(name):
    keys = {"name": name, "responses": 10, "set_size": 3, "sequential": True}
    ahead = block(foresee=True, **keys)
    for number, (shown, chosen) in enumerate(answer_all(block(**keys), Observer(12, 5))):
        if number % 3 == 2:
            for _ in range(2):
                ahead.record(ahead.next() or shown, (ahead.next() or shown)[0], 1.0)
            assert ahead.undo() and ahead.undo()
        assert ahead.next() == shown
        if number % 2:
            wait_until(lambda shown=shown: len(ahead._lookahead._ahead) == len(shown))
        ahead.record(shown, chosen, 1.0)
    assert ahead.next() is None and not block().undo()


def test_the_first_question_waits_for_no_scipy_and_all_pairs_for_no_numpy():
    code = """
import sys
from psyrig.controller import adaptive, session
assert "numpy" not in sys.modules
questions = adaptive.AdaptiveQuestions("bayes", adaptive.Adaptive(), 50, False, "", foresee=False)
assert questions.next() and questions.expected and "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "keys", "n", "words"),
    [
        ("acm", {"precision": 0.9}, 20, "adaptive.precision does not apply"),
        ("acm", {"start_from": "data"}, 20, "adaptive.start_from does not apply"),
        ("bayes", {"random_sets": True}, 20, "adaptive.random_sets does not apply"),
        ("bayes", {}, 2001, "at most 2,000 stimuli"),
        ("bayes", {"best": 20}, 20, "leaves nothing to find"),
        ("bayes", {"picks": 8}, 20, "allows at most 7"),
        ("bayes", {"adapt_size": True, "smaller_sets": False}, 20, "may be smaller"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, keys, n, words):
    (problem,) = problems(name, Adaptive(**keys), [n], sequential=False)
    assert words in problem
