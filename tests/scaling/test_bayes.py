"""The Bayesian model: its arithmetic against sampling, and its statistics by rates over seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, ndtr

from psyrig.controller.samplers import create
from psyrig.scaling import fit
from psyrig.scaling.bayes import refits
from psyrig.scaling.bayes.columns import terms_of
from psyrig.scaling.bayes.divisions import likeliest_division
from psyrig.scaling.bayes.factors import Factors
from psyrig.scaling.bayes.gaps import JND_PER_NOISE
from psyrig.scaling.bayes.picks import Picks, noise_covariance, weigh
from psyrig.scaling.bayes.posterior import Posterior
from psyrig.scaling.bayes.prior import Prior
from support.observers import Observer, people

ONE_JND = 1 / JND_PER_NOISE  # the noise with which values are in JND


def table(*each):
    """From each participant's responses. The stimuli are named so that `in_order` can sort them."""
    rows = [
        {"participant": f"P{number}", "shown": "|".join(f"s{i:03}" for i in shown), "chosen": f"s{chosen:03}"}
        for number, responses in enumerate(each)
        for shown, chosen in responses
    ]
    return pd.DataFrame(rows)


def in_order(found, values):
    return np.asarray(values)[..., np.argsort(found.stimuli)]


def at_random(observer, count, set_size=2):
    sets = [observer.draw.sample(range(len(observer.truth)), set_size) for _ in range(count)]
    return [(shown, observer(shown)) for shown in sets]


def group_fit(seed, count, responses, **keys):
    truth = np.linspace(-1.95, 1.95, 10)
    observers = people(truth, count, seed, noise=ONE_JND, **keys)
    return truth, observers, fit(table(*(at_random(observer, responses) for observer in observers)), "jnd")


def test_a_picks_update_and_probability_match_rejection_sampling():
    draw = np.random.default_rng(0)
    u, v = np.array([0.3, -0.4, 0.8]), np.array([[1.0, 0.5, 0.3], [0.5, 1.2, 0.4], [0.3, 0.4, 0.8]])
    d, noise = draw.multivariate_normal(u, v, 200_000), 0.4 * draw.standard_normal((200_000, 4))
    kept = d[(d + noise[:, :1] - noise[:, 1:] > 0).all(axis=1)]
    padded = np.pad(u, (0, 1))[None], np.pad(v, (0, 1))[None]
    b, curvature, _, probability, _ = weigh(Picks.pack([([0, 1, 2, 3], 0)], width=5), *padded, 0.4, lapse_rate=0)
    assert u + v @ b[0, :3] == pytest.approx(kept.mean(axis=0), abs=0.02)
    assert v - v @ curvature[0, :3, :3] @ v == pytest.approx(np.cov(kept.T), abs=0.02)
    assert probability[0] == pytest.approx(len(kept) / len(d), rel=0.02)


def test_a_pick_among_equals_says_nothing_about_the_noise():
    b, curvature, *_ = weigh(Picks.pack([(range(8), 0)]), np.zeros((1, 7)), np.zeros((1, 7, 7)), 1.0, lapse_rate=0)
    assert np.trace(noise_covariance(7, 1.0) @ (np.outer(b, b) - curvature[0])) == pytest.approx(0, abs=0.003)


@pytest.mark.parametrize("columns", [{}, {"x": [1, 2, 3, 4], "kind": list("abab")}])
def test_the_posterior_and_its_evidence_match_importance_sampling(columns):
    picks = Picks.pack([((0, 1), 1), ((1, 2), 2), ((0, 3), 0), ((2, 3), 2), ((1, 3), 3), ((0, 2), 2)])
    prior, factors, noise = Prior.of(4, terms_of(columns, 4)), Factors.flat(picks), 0.8
    for _ in range(20):
        values = prior.given(*factors.product(4))
        u, v = picks.differences(values.mean, values.covariance)
        last, (factors, scores) = factors, factors.refined(u, v, noise, 1e-9, 0 * u)
    before = prior.given(np.zeros((4, 4)), np.zeros(4))
    draws = np.random.default_rng(0).multivariate_normal(before.mean, before.covariance, 200_000)
    logs = np.log(2 * ndtr((draws[:, picks.stimuli[:, 0]] - draws[:, picks.stimuli[:, 1]]) / noise / 2**0.5)).sum(1)
    assert values.mean == pytest.approx(np.average(draws, axis=0, weights=np.exp(logs)), abs=0.02)
    evidence = values.log_integral + last.log_evidence(v, scores)
    assert evidence == pytest.approx(logsumexp(logs) - np.log(len(logs)), abs=0.03)


def test_one_jnd_is_three_choices_in_four():
    found = fit(pd.DataFrame({"winner": ["b", "a"], "loser": ["a", "b"], "count": [300, 100]}), "jnd")
    assert found.scale["b"] - found.scale["a"] == pytest.approx(1, abs=0.07)


def test_one_observers_intervals_cover():
    def covered(seed):
        observer = Observer(15, seed, noise=0.15)
        found = fit(table(at_random(observer, 250, 4)), "jnd")
        low, high = in_order(found, found.bounds)
        return (low < observer.jnd) & (observer.jnd < high)

    assert 0.9 <= np.mean([covered(seed) for seed in range(20)]) <= 0.99


@pytest.mark.parametrize(
    "keys", [{"count": 40, "responses": 30}, {"count": 20, "responses": 90, "gains": (0.25, 1.75)}], ids=str
)
def test_the_groups_scale_has_the_size_of_the_mean_of_the_peoples(keys):
    fits = [group_fit(seed, **keys) for seed in range(10)]
    slopes = [in_order(found, found.values) @ truth / (truth @ truth) for truth, _, found in fits]
    assert np.mean(slopes) == pytest.approx(1, abs=0.1)


def test_the_intervals_of_a_group_and_of_its_people_cover_and_their_spread_is_found():
    group, own, spread = [], [], []
    for seed in range(15):
        truth, observers, found = group_fit(seed, 12, 80, taste=0.5)
        low, high = in_order(found, found.bounds)
        group.append((low < truth) & (truth < high))
        se = [found.model.own_se_jnd(index, None) for index in range(12)]
        own.append(
            abs(in_order(found, found.own_values) - [each.jnd for each in observers]) < 1.96 * in_order(found, se)
        )
        spread.append(found.model.deviation_sd_jnd)
    assert 0.88 <= np.mean(group) <= 0.99 and 0.9 <= np.mean(own) <= 0.98
    assert np.mean(spread) == pytest.approx(0.5, abs=0.08)


def test_a_guesser_counts_in_the_group_with_no_sensitivity_and_no_precision():
    truth, _, found = group_fit(0, 4, 200, gains=(1, 1, 1, 0))
    *attentive, guesser = found.to_dict()["by_participant"]
    assert in_order(found, found.values) @ truth / (truth @ truth) == pytest.approx(0.75, abs=0.12)
    assert guesser["sensitivity"] < 0.3 and guesser["expected_r"] < 0.3 < min(own["expected_r"] for own in attentive)


def test_a_session_that_has_barely_begun_hardly_moves_the_group():
    each = [at_random(observer, 150) for observer in people(np.arange(6.0), 3, 0, noise=2)]
    before, after = fit(table(*each), "jnd"), fit(table(*each, [((0, 5), 5)]), "jnd")
    assert after.values == pytest.approx(before.values, abs=0.06)


def test_stimuli_that_were_added_for_later_participants_keep_their_distance():
    truth, scales = 0.6 * np.arange(8), []
    for seed in range(6):
        observers = people(truth[:4], 6, seed, noise=ONE_JND) + people(truth, 2, 10 + seed, noise=ONE_JND)
        found = fit(table(*(at_random(observer, 500) for observer in observers)), "jnd")
        scales.append(in_order(found, found.values))
    assert np.mean(scales, axis=0) == pytest.approx(truth - truth.mean(), abs=0.2)


def test_rankings_are_scaled_by_the_choices_across_people():
    """Nobody who sorts can contradict themselves, so how people differ is all the noise that there is to see."""
    truth, each = np.linspace(-1.5, 1.5, 6), []
    for observer in people(truth, 60, 0, taste=ONE_JND, noise=0):
        each.append([((i, j), observer((i, j))) for i in range(6) for j in range(i)])
    found = fit(table(*each), "jnd")
    assert in_order(found, found.values) @ truth / (truth @ truth) == pytest.approx(1, abs=0.2)
    assert any("contradict" in note for note in found.notes) and found.to_dict()["jnd_across_participants"]


@pytest.mark.parametrize("count", [1, 8])
def test_biases_for_an_interval_and_a_side_are_no_noise(count):
    draw, truth, size = np.random.default_rng(count), np.linspace(-2, 2, 6), 2400
    first, second = np.transpose([draw.choice(6, 2, replace=False) for _ in range(size)])
    first_on_right = draw.random(size) < 0.5
    lead = truth[second] - truth[first] + 1.5 + np.where(first_on_right, -0.7, 0.7)
    chosen = np.where(lead + draw.normal(0, 2**0.5 * ONE_JND, size) > 0, second, first)
    columns = {"first": first, "second": second, "chosen": chosen, "participant": np.arange(size) % count}
    found = fit(pd.DataFrame(columns | {"first_side": np.where(first_on_right, "right", "left")}).astype(str), "jnd")
    assert in_order(found, found.values) == pytest.approx(truth, abs=0.3)
    assert [found.biases[name][0] for name in ("order", "side")] == pytest.approx([1.5, 0.7], abs=0.2)


def test_a_gap_that_was_never_confused_is_named():
    pairs = [("a", "b", "a")] * 20 + [("a", "b", "b")] * 30 + [("b", "c", "c")] * 50
    found = fit([dict(zip(["first", "second", "chosen"], pair, strict=True)) for pair in pairs], "jnd")
    assert found.to_dict()["gaps"] == [["b", "c"]] and "wider than shown: 'b' to 'c'." in found.notes[0]
    assert "none is claimed" in repr(found) and "rank correlation of at least" in repr(found)


def test_a_division_that_no_place_in_the_order_shows_is_found():
    """Two clusters, of which the estimate has swapped the nearest members."""
    draw, is_above = np.random.default_rng(0), np.arange(20) >= 10
    observer, value = Observer(20, 0), np.linspace(-4, 4, 20)[[*range(9), 10, 9, *range(11, 20)]]
    observer.truth = 0.01 * np.arange(20) + is_above
    sets = [draw.integers(15) + draw.permutation(6)[:3] for _ in range(150)]
    picks = Picks.pack([(shown, observer(shown)) for shown in sets])
    found, evidence = likeliest_division(picks, value, np.ones(20), np.full(150, 0.01))
    assert (found == is_above).all() and evidence > 3


def graded(observer, count, thresholds):
    pairs = [observer.draw.sample(range(len(observer.truth)), 2) for _ in range(count)]
    rows = [(f"s{pair[0]:03}", f"s{pair[1]:03}", observer.grade(pair, thresholds)) for pair in pairs]
    return pd.DataFrame(rows, columns=["first", "second", "grade"])


@pytest.mark.parametrize("thresholds", [[0.75], [0.75, 2.25, 3.75]], ids=["ties", "grades"])
def test_ties_and_grades_are_on_the_scale_of_forced_choices_and_their_intervals_cover(thresholds):
    slopes, covered, found_thresholds = [], [], []
    for seed in range(15):
        observer = Observer(8, seed, noise=0.2)
        found = fit(graded(observer, 300, thresholds), "jnd")
        low, high = in_order(found, found.bounds)
        slopes.append(in_order(found, found.values) @ observer.jnd / (observer.jnd @ observer.jnd))
        covered.append((low < observer.jnd) & (observer.jnd < high))
        found_thresholds.append(found.to_dict()["thresholds_jnd"])
    assert np.mean(slopes) == pytest.approx(1, abs=0.08) and 0.89 <= np.mean(covered) <= 0.995
    assert np.mean(found_thresholds, axis=0) == pytest.approx(thresholds, rel=0.1)


def test_someone_who_uses_the_grades_freely_is_no_more_sensitive():
    observers, thresholds = people(np.linspace(-2, 2, 8), 10, 0, noise=ONE_JND), np.array([0.75, 2.25, 3.75])
    tables = [
        graded(each, 150, thresholds * [0.6, 1.5][k % 2]).assign(participant=k) for k, each in enumerate(observers)
    ]
    gains = fit(pd.concat(tables), "jnd").model.between.gains
    assert gains[::2].mean() == pytest.approx(gains[1::2].mean(), abs=0.25)


@pytest.mark.parametrize("grades", [[0], [3], [-3, 3], [0, 100], [1, None, 0]])
def test_grades_that_are_all_alike_or_leave_sizes_out_give_finite_scales(grades):
    sampler = create("bayes", 4, 2, 0, population=[[((0, 1), 1, 2), ((1, 2), 1, 0)], [((2, 3), 3)]])
    for grade in grades * 12:
        shown = sampler.next_set()
        sampler.record(shown, shown[0]) if grade is None else sampler.record_grade(shown, grade)
    assert np.isfinite([*sampler.estimate().interval(), sampler.scale()]).all() and 0 <= sampler.precision() <= 1


@pytest.mark.parametrize("responses", [[], [([0, 1], 1)] * 200, [([0, 1], 1), ([2, 3, 4], 2)]])
def test_empty_unanimous_and_unconnected_data_give_finite_scales(responses):
    sampler = create("bayes", 5, 2, 0, population=[responses])
    for response in responses:
        sampler.record(*response)
    low, high = sampler.estimate().interval()
    assert np.isfinite([low, high]).all() and (low < high).all() and 0 <= sampler.precision() < 0.95


def test_the_fit_states_the_precision_that_the_sampler_had():
    observer, sampler = Observer(20, 1, noise=0.1), create("bayes", 20, 4, 1)
    for more in (30, 41, 80):
        found = fit(table(observer.answer(sampler, more).responses), "jnd")
        assert found.to_dict()["expected_r"] == pytest.approx(sampler.precision(), abs=1e-6)


def test_a_long_session_is_refitted_by_its_new_picks_with_little_loss():
    picks, start = Picks.pack(at_random(Observer(12, 0, noise=0.2), 5120, 3)), Posterior.before_responses(Prior.of(12))
    quick = start.replayed(picks, 5120)
    assert quick.estimate.jnd == pytest.approx(start.converged(picks).estimate.jnd, abs=0.05)


@pytest.mark.parametrize("n_stimuli", [2, 100, 700, 2000])
def test_each_refit_takes_effect_before_the_next_begins_and_has_an_earlier_one_to_start_from(n_stimuli):
    for count in range(1, 100_001, 7):
        latest, in_effect = refits.latest(count, n_stimuli), refits.in_effect(count, n_stimuli)
        assert in_effect in (latest, refits.latest(latest - 1, n_stimuli))
        assert (parent := refits.parent(latest, n_stimuli)) == refits.latest(parent, n_stimuli) < max(latest, 1)


def test_columns_count_by_their_order_and_words_among_numbers_are_labels():
    even, doubling = (terms_of({"x": cells}, 5) for cells in ([1, 2, 3, 4, 5], ["0,5", "1", "2", "4", "8"]))
    assert all(np.allclose(one.features, other.features) for one, other in zip(even, doubling, strict=True))
    label, line, *_ = terms_of({"x": [32, 64, 128, "reference"]}, 4)
    assert abs(label.features[:, 0]).argmax() == 3 and line.features[3, 0] == pytest.approx(0)
    assert terms_of({"same": [1] * 4, "name": list("abcd")}, 4) == []
