import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psyrig.controller.samplers import create, tails
from psyrig.controller.samplers.bayes import Bayes
from psyrig.scaling.bayes.model import population_of
from support.manual import run_example
from support.observers import Observer, people

SAMPLERS = ["bayes", "acm", "random"]


def correlation(sampler, observer):
    return np.corrcoef(sampler.scale(), observer.truth)[0, 1]


@pytest.mark.parametrize(("name", "responses"), [("bayes", 45), ("acm", 80), ("random", 160)])
def test_each_recovers_the_scale(name, responses):
    observers = [Observer(40, seed) for seed in range(5)]
    r = [correlation(each.answer(create(name, 40, 8, k), responses), each) for k, each in enumerate(observers)]
    assert np.median(r) > 0.94


@pytest.mark.parametrize("name", SAMPLERS)
def test_the_records_alone_give_the_same_sets(name):
    observer, live = Observer(15, seed=2, lapse_rate=0.1), create(name, 15, 4, 7)
    for count in range(75):
        shown = live.next_set()
        if count % 9 == 0:
            replayed = create(name, 15, 4, 7)
            for response in live.responses:
                replayed.record(*response)
            assert replayed.next_set() == shown and np.array_equal(replayed.scale(), live.scale())
        live.record(shown[::-1], observer(shown))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(list(SAMPLERS)),
    st.integers(2, 9),
    st.integers(2, 12),
    st.lists(st.integers(0, 11), max_size=12),
)
def test_any_presses_give_valid_sets_and_finite_values(name, n, m, presses):
    sampler = create(name, n, m, 0)
    for press in presses:
        shown = sampler.next_set()
        assert 2 <= len(set(shown)) == len(shown) <= min(n, m) and set(shown) <= set(range(n))
        sampler.record(shown, shown[press % len(shown)])
    assert np.isfinite(sampler.scale()).all() and 0 <= sampler.precision() <= 1


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_ranking_goes_on_for_the_picks_asked(name):
    options = {"smaller_sets": False} if name == "bayes" else {}
    sampler = Observer(30, seed=3).answer(create(name, 30, 5, 3, picks=3, **options), 9)
    assert [len(shown) for shown, _ in sampler.responses] == [5, 4, 3] * 3
    (first, chosen), (second, _) = sampler.responses[:2]
    assert set(second) == set(first) - {chosen}


def test_acm_takes_more_picks_as_the_stress_grows():
    sizes = [len(shown) for shown, _ in Observer(50, seed=4).answer(create("acm", 50, 8, 4), 100).responses]
    assert sizes[:3] == [8, 8, 8] and min(sizes[-20:]) <= 5


def test_acms_random_control_changes_the_sets_and_not_the_number_of_picks():
    observer = Observer(100, seed=4)
    control = observer.answer(create("acm", 100, 8, 4, random_sets=True), 60)
    assert np.mean([len(shown) == 8 for shown, _ in control.responses]) > 0.8
    assert np.mean([observer.truth[list(shown)].std() for shown, _ in control.responses[-20:]]) > 0.23


def test_a_stimulus_that_won_by_a_lapse_comes_down_again():
    def rank(seed):
        observer, sampler = Observer(40, seed), create("bayes", 40, 8, seed)
        lowest, *_ = order = observer.truth.argsort()
        sampler.record([lowest, *order[5::5]], lowest)
        return (observer.answer(sampler, 70).scale() < sampler.scale()[lowest]).sum()

    assert np.median([rank(seed) for seed in range(5)]) < 8


def test_a_long_session_is_weighed_in_batches_with_the_same_result(monkeypatch):
    def scale():
        sampler = create("bayes", 12, 4, 1)
        for response in responses:
            sampler.record(*response)
        return sampler.scale(), sampler.next_set()

    responses = Observer(12, seed=1, lapse_rate=0.1).answer(create("random", 12, 4, 1), 40).responses
    whole, next_set = scale()
    monkeypatch.setattr(tails, "BATCH", 7)
    assert scale() == (pytest.approx(whole), next_set)


def test_checks_keep_the_full_size_where_sets_may_not_be_smaller():
    sampler = Observer(12, seed=6, noise=0.1).answer(create("bayes", 12, 4, 6, smaller_sets=False), 120)
    assert {len(shown) for shown, _ in sampler.responses} == {4}


def test_a_long_block_does_not_dwell_on_a_gap_that_it_cannot_measure():
    def share_on_the_anchor(seed):
        observer = Observer(12, seed, shape="far anchor", noise=0.12)
        sampler = observer.answer(create("bayes", 12, 4, seed), 260)
        return np.mean([observer.truth.argmin() in shown for shown, _ in sampler.responses[-60:]])

    assert np.median([share_on_the_anchor(seed) for seed in range(3)]) < 0.4


def test_adapted_sets_shrink_as_they_get_harder():
    samplers = [Observer(30, seed).answer(create("bayes", 30, 10, seed, adapt_size=True), 200) for seed in range(3)]
    sizes = np.array([[len(shown) for shown, _ in sampler.responses] for sampler in samplers])
    assert sizes[:, :3].mean() >= 8 and np.quantile(sizes[:, -30:], 0.25) <= 4  # the checks keep their size


def test_the_search_for_the_best_dwells_on_them_and_finds_them():
    found, shown_values = [], []
    for seed in range(6):
        observer = Observer(60, seed, noise=0.02)
        sampler = observer.answer(create("bayes", 60, 8, seed, best=3), 50)
        found.append(len({*sampler.scale().argsort()[-3:]} & {*observer.truth.argsort()[-3:]}))
        shown_values += [observer.truth[list(shown)].mean() for shown, _ in sampler.responses[-15:]]
    assert np.mean(found) >= 2.5 and np.mean(shown_values) > 0.75


def test_a_subclass_with_state_of_its_own_is_copied_whole():
    class Counting(Bayes):
        def record(self, shown, chosen):
            super().record(shown, chosen)
            self.wins[chosen] += 1

    sampler, observer = Counting(8, 3, 0), Observer(8, 0)
    sampler.wins = np.zeros(8)
    twin = observer.answer(sampler, 10).copy()
    assert twin.next_set() == sampler.next_set()
    assert (observer.answer(twin, 5).wins.sum(), sampler.wins.sum()) == (15, 10)


def test_grades_tell_more_than_forced_choices():
    def error(seed, thresholds):
        observer = Observer(12, seed, noise=0.12)
        return 1 - correlation(observer.answer(create("bayes", 12, 2, seed), 30, thresholds), observer)

    forced, graded = (np.median([error(seed, each) for seed in range(6)]) for each in (None, [0.75, 2.25, 3.75]))
    assert graded < 0.7 * forced


def after_others(seed, likeness, responses):
    """The correlation with the truth, after four others whose values are so like the participant's."""
    truth = Observer(30, seed).truth
    *others, last = people(truth, 5, seed, taste=0.07)
    population = [other.answer(create("random", 30, 8, k), 100).responses for k, other in enumerate(others)]
    last.truth = last.truth * likeness
    return correlation(last.answer(create("bayes", 30, 8, seed, population=population), responses), last)


def test_earlier_participants_are_the_prior_and_yield_to_someone_who_differs():
    assert np.mean([after_others(seed, 1, 5) for seed in range(3)]) > 0.93
    assert np.mean([after_others(seed, -1, 45) for seed in range(3)]) > 0.95


def test_a_shared_pool_scales_the_group_from_a_few_responses_each():
    def pooled(seed):
        truth, population = Observer(40, seed).truth, []
        for k, observer in enumerate(people(truth, 10, seed, taste=0.08)):
            sampler = create("bayes", 40, 8, k, population=population, aim="group")
            population.append(observer.answer(sampler, 10).responses)
        return np.corrcoef(population_of(40, population).estimate.jnd, truth)[0, 1]

    assert np.mean([pooled(seed) for seed in range(3)]) > 0.96


def test_columns_give_the_scale_from_a_few_pairs():
    observers = [Observer(100, seed, "surface") for seed in range(6)]
    r = [
        correlation(each.answer(create("bayes", 100, 2, k, each.columns), 25), each) for k, each in enumerate(observers)
    ]
    assert np.median(r) > 0.96


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda: create("bayse", 5, 2, 0), "acm, bayes, random"),
        (lambda: create("bayes", 1, 2, 0), "from 2 to"),
        (lambda: create("bayes", 10**6, 2, 0), "from 2 to"),
        (lambda: create("bayes", 5, 2, 0, best=5), "from 1 to 4"),
        (lambda: create("bayes", 5, 2, 0, columns={"level": [1, 2]}), "2 values for 5 stimuli"),
        (lambda: create("bayes", 5, 2, 0, population=[[([0, 9], 0)]]), "below 5"),
        (lambda: create("random", 5, 2, 0, best=2), "takes no best"),
        (lambda: create("bayes", 5, 3, 0).record_grade([0, 1, 2], 1), "must be a pair"),
        (lambda: create("bayes", 5, 2, 0).record_grade([0, 1], 1.5), "whole number"),
        (lambda: create("acm", 5, 2, 0, columns={"level": range(5)}), "takes no columns"),
        (lambda: create("acm", 5, 2, 0).record([3, 4], 0), "not among"),
        (lambda: create("acm", 5, 2, 0).record([3, 3], 3), "different"),
        (lambda: create("acm", 5, 2, 0).record([3, 5], 3), "below 5"),
    ],
)
def test_mistakes_are_named(act, words):
    with pytest.raises(ValueError, match=words):
        act()


def test_the_manuals_script_works():
    names = run_example("sampler.next_set()")
    assert np.corrcoef(names["sampler"].scale(), range(30))[0, 1] > 0.95
