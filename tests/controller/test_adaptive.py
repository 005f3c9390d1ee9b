import itertools
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from psyrig.controller.procedures.adaptive import problems
from psyrig.controller.procedures.adaptive_questions import AdaptiveQuestions
from psyrig.controller.samplers import create
from psyrig.controller.verdicts import judged_of, verdict_words
from psyrig.scaling.bayes.divisions import Falls
from psyrig.scaling.bayes.picks import Picks
from psyrig.study.adaptive import Adaptive
from support.observers import Observer
from support.sessions import wait_until


def block(n=12, name="bayes", sequential=False, foresee=False, seed=0, observer=None, **keys):
    columns = observer and observer.columns
    return AdaptiveQuestions(name, Adaptive(**keys), n, sequential, str(seed), columns, foresee=foresee)


@cache
def ended(seed, n, shape="linear", noise=0.05, bias=0.0, **keys):
    """The sampler of a block that has ended by its own rule, and how well its scale correlates with the truth."""
    observer = Observer(n, seed, shape, noise, bias=bias)
    answer_all(questions := block(n, seed=seed, observer=observer, **keys), observer)
    return questions.sampler, np.corrcoef(questions.sampler.scale(), observer.truth)[0, 1]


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
    stops = [len(answer_all(block(responses=500, precision=0.9), Observer(12, seed, noise=0.15))) for seed in range(3)]
    assert np.median(stops) < 150


def test_by_default_it_stops_with_the_promised_precision():
    runs = [ended(seed, 16, *[("linear", 0.1), ("power", 0.15)][seed % 2]) for seed in range(10)]
    assert sum(sampler.precision() >= 0.95 and r >= 0.95 for sampler, r in runs) >= 8
    assert np.median([len(sampler.responses) for sampler, _ in runs]) < 130


def test_a_gap_that_cannot_be_measured_ends_the_block_and_is_named():
    named = Counter()
    for seed, (shape, n) in enumerate([("far reference", 10), ("far anchor", 12), ("far label", 25)] * 3):
        sampler, _ = ended(seed, n, shape, noise=0.07)
        truth, gap = Observer(n, seed, shape).truth, sampler.assessment().gap
        if gap is not None and truth[gap[1]] - truth[gap[0]] > 0.5 and sampler.assessment().scope.rank_r > 0.7:
            named[shape] += 1
    assert named.total() >= 7 and len(named) == 3


def test_columns_end_the_block_far_sooner_and_truly():
    runs = [ended(seed, 100, "surface") for seed in range(16)]
    assert np.median([len(sampler.responses) for sampler, _ in runs]) <= 45 and min(r for _, r in runs) >= 0.95


def test_a_claim_with_columns_names_the_stimuli_that_it_takes_on_trust():
    sampler, _ = ended(0, 100, "surface")
    n_never_chosen = 100 - len({chosen for _, chosen in sampler.responses})
    judged = judged_of(sampler.assessment(), range(100))
    assert judged.n_never_chosen == pytest.approx(n_never_chosen, abs=3)
    assert f"jump in the scale, and leaving out any of the {judged.n_never_chosen} stimuli" in verdict_words(
        Adaptive(), judged
    )


def test_a_claim_with_columns_holds_if_an_untested_stimulus_belongs_at_the_bottom():
    undone = []
    for seed in range(3):
        sampler, truth = ended(seed, 100, "surface")[0], Observer(100, seed, "surface").truth
        untested = np.setdiff1d(range(100), [chosen for _, chosen in sampler.responses])
        fallen = np.where(np.eye(100)[untested], 0, truth)
        undone.append((np.corrcoef(sampler.scale(), fallen)[0, 1:] < 0.95).sum() / 100)
    assert np.mean(undone) < 0.1


def test_the_stimulus_that_the_trend_puts_highest_is_found_to_be_low():
    for seed in range(2):
        sampler, _ = ended(seed, 100, "the best at the bottom")
        broken = Observer(100, seed, "surface").truth.argmax()
        assert (sampler.scale() < sampler.scale()[broken]).mean() < 0.6


def test_among_few_stimuli_with_columns_one_far_below_the_trend_is_not_taken_on_trust():
    runs = [ended(seed, 16, "low outlier", noise=0.1) for seed in range(5)]
    assert sum(sampler.assessment().is_done and not sampler.assessment().gap and r < 0.95 for sampler, r in runs) <= 1


def test_an_anchor_that_won_by_a_lapse_stays_in_question():
    def is_claimed(seed):
        observer, sampler = Observer(16, seed, "far anchor", noise=0.12), create("bayes", 16, 8, seed)
        lowest = observer.truth.argsort()[:8]
        observer.answer(sampler, 30).record(lowest, lowest[0])
        while not (sampler.assessment().is_done or sampler.assessment().gap) and len(sampler.responses) < 130:
            observer.answer(sampler, 1)
        return sampler.assessment().is_done and not sampler.assessment().gap

    assert sum(map(is_claimed, range(4))) <= 1


def test_a_stimulus_with_one_win_and_many_losses_may_owe_its_place_to_a_lapse():
    value, equals = np.linspace(-20, 20, 81), [68, 69, 71, 72]
    picks = Picks.pack([([70, *equals], winner) for winner in [70, *equals * 5]])
    falls = Falls.of(picks, value, np.ones(81), 0.05 / picks.sizes)
    chance = falls.chances.sum(axis=0)
    assert chance[70] > 0.5 and not chance[equals].any()
    drops = falls.drops(value, 2000)[:, 70]
    assert np.mean(drops > 0) == pytest.approx(chance[70], abs=0.04) and drops[drops > 0].min() > 3


def test_the_figure_that_one_who_lapses_is_given_allows_for_such_stimuli():
    estimate = Observer(60, 0, lapse_rate=0.1).answer(create("bayes", 60, 8, 0), 140).estimate()
    trusting = replace(estimate, gaps=estimate.gaps._replace(falls=Falls.none(60)))
    assert estimate.precision.r < trusting.precision.r - 0.002


@pytest.mark.parametrize("max_grade", [1, 3])
def test_working_ahead_changes_no_question_after_a_tie_or_a_grade(max_grade):
    observer, plain, ahead = Observer(12, 0, noise=0.2), block(set_size=2), block(set_size=2, foresee=True)
    for number in range(12):
        shown = plain.next()
        assert ahead.next() == shown
        if number > 6:
            wait_until(lambda: len(ahead._lookahead._ahead) == len(ahead._lookahead._answers))
        grade = observer.grade(shown, [0.75, 2.25, 3.75][:max_grade])
        for questions in (plain, ahead):
            questions.record(shown, shown[grade > 0], 1.0, grade=grade)
    assert ahead.sampler.responses == plain.sampler.responses and len(plain.sampler.responses[0]) == 3


def test_a_stimulus_that_breaks_the_trend_is_found():
    def is_found(seed):
        return (
            ended(seed, 36, "high outlier", responses=40)[0].scale().argmax()
            == Observer(36, seed, "high outlier").truth.argmax()
        )

    assert sum(map(is_found, range(5))) >= 4


def test_a_block_that_goes_on_finds_a_stimulus_that_falls_below_the_trend():
    def rank(seed):
        observer = Observer(36, seed, "surface", noise=0.08)
        observer.truth[fallen := observer.truth.argsort()[28]] = 0
        answer_all(questions := block(36, seed=seed, observer=observer, responses=130), observer)
        return questions.sampler.scale().argsort().argsort()[fallen]

    assert sum(rank(seed) < 10 for seed in range(5)) >= 4


def test_it_can_stop_on_an_error_in_jnd():
    samplers = {seed: ended(seed, 8, noise=0.25, error_jnd=0.6)[0] for seed in range(8)}
    claimed = {seed: sampler for seed, sampler in samplers.items() if sampler.assessment().is_done}
    errors = [np.std(sampler.estimate().jnd - Observer(8, seed, noise=0.25).jnd) for seed, sampler in claimed.items()]
    assert len(claimed) >= 6 and all(sampler.assessment().error_jnd <= 0.6 for sampler in claimed.values())
    assert sum(error > 0.6 for error in errors) <= 1


def test_a_bias_for_the_second_sound_is_learnt_and_is_no_noise():
    slopes = []
    for seed in range(4):
        sampler, _ = ended(seed, 8, noise=0.15, bias=0.3, sequential=True, responses=250)
        truth = Observer(8, seed, noise=0.15).jnd
        slopes.append(sampler.estimate().jnd @ truth / (truth @ truth))
    assert np.mean(slopes) == pytest.approx(1, abs=0.2)


def test_two_stimuli_are_compared_until_their_order_is_clear():
    turns = itertools.cycle([0, 1])
    assert len(answer_all(block(2), max)) < 20 and len(answer_all(block(2), lambda _: next(turns))) == 300


def test_the_search_for_the_best_ends_soon_after_they_are_found():
    def found(seed):
        sampler, _ = ended(seed, 40, best=4, precision=0.9)
        assert len(sampler.responses) < 200
        return len({*sampler.scale().argsort()[-4:]} & {*Observer(40, seed).truth.argsort()[-4:]})

    assert np.mean([found(seed) for seed in range(5)]) >= 3.4


def test_someone_who_presses_at_random_is_let_go_at_the_cap_with_no_precision():
    blocks = [block(12, seed=seed) for seed in range(2)]
    assert [len(answer_all(each, Observer(12, seed, lapse_rate=1))) for seed, each in enumerate(blocks)] == [300] * 2
    assert max(each.sampler.precision() for each in blocks) < 0.3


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
from psyrig.controller import session
assert "numpy" not in sys.modules
from psyrig.controller.procedures import adaptive
questions = adaptive.AdaptiveQuestions("bayes", adaptive.Adaptive(), 50, False, "", foresee=False)
assert questions.next() and questions.expected and "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "keys", "n", "words"),
    [
        ("acm", {"precision": 0.9}, 20, "adaptive.precision does not apply"),
        ("acm", {"start_from": "data"}, 20, "adaptive.start_from does not apply"),
        ("acm", {"columns": ["level"]}, 20, "adaptive.columns does not apply"),
        ("bayes", {"best": 3, "error_jnd": 1}, 20, "error_jnd cannot be reached"),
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
