import numpy as np
import pytest
from scipy.optimize import minimize

from psyrig.controller.samplers import create
from psyrig.scaling import fit
from psyrig.scaling.acm import _logistics, count_wins, fit_acm
from psyrig.scaling.bayes.jnd import JND_PER_NOISE, combine, fit_jnd
from psyrig.scaling.bayes.picks import noise_covariance, pack, weigh
from psyrig.scaling.contrast_response import fit_contrast_response
from support.observers import Observer


def test_a_picks_update_matches_rejection_sampling():
    draw = np.random.default_rng(0)
    u, v = np.array([0.3, -0.4, 0.8]), np.array([[1.0, 0.5, 0.3], [0.5, 1.2, 0.4], [0.3, 0.4, 0.8]])
    d, noise = draw.multivariate_normal(u, v, 200_000), 0.4 * draw.standard_normal((200_000, 4))
    kept = d[(d + noise[:, :1] - noise[:, 1:] > 0).all(axis=1)]
    padded = np.pad(u, (0, 1))[None], np.pad(v, (0, 1))[None]
    b, curvature, _ = weigh(pack([([0, 1, 2, 3], 0)], width=5), *padded, 0.4, lapse_rate=0)
    assert u + v @ b[0, :3] == pytest.approx(kept.mean(axis=0), abs=0.02)
    assert v - v @ curvature[0, :3, :3] @ v == pytest.approx(np.cov(kept.T), abs=0.02)


def test_a_pick_among_equals_says_nothing_about_the_noise():
    b, curvature, _ = weigh(pack([(range(8), 0)]), np.zeros((1, 7)), np.zeros((1, 7, 7)), 1.0, lapse_rate=0)
    slope = np.trace(noise_covariance(7, 1.0) @ (np.outer(b, b) - curvature[0]))
    assert slope == pytest.approx(0, abs=0.003)


def test_one_jnd_is_three_choices_in_four():
    scale = fit_jnd(2, [([0, 1], 1)] * 300 + [([0, 1], 0)] * 100)
    assert np.diff(scale.values) == pytest.approx(1, abs=0.07) and list(scale.shown) == [400, 400]


def test_intervals_cover_the_truth_for_each_observer_and_the_group():
    observer = Observer(15, seed=1, noise=0.15)
    truth = (observer.truth - 0.5) / 0.15 / JND_PER_NOISE
    scales = [fit_jnd(15, observer.answer(create("random", 15, 4, seed), 250).responses) for seed in range(8)]
    assert 0.88 <= np.mean([(scale.lower < truth) & (truth < scale.upper) for scale in scales]) < 1
    group = combine(scales)
    assert np.mean((group.lower < truth) & (truth < group.upper)) > 0.8 and (group.se < scales[0].se).all()


def test_rare_confusions_between_neighbours_are_not_all_put_down_to_lapses():
    observer = Observer(8, seed=1)
    scale = fit_jnd(8, observer.answer(create("bayes", 8, 2, 1), 300).responses)
    truth = (observer.truth - 0.5) / 0.05 / JND_PER_NOISE
    assert np.mean((scale.lower < truth) & (truth < scale.upper)) >= 0.75 and np.ptp(scale.values) < 1.5 * np.ptp(truth)


def test_summed_thresholds_over_different_stimuli_get_a_note():
    rows = [("P1", "b", "a"), ("P2", "b", "a"), ("P2", "c", "b")] * 5
    notes = fit([dict(zip(["participant", "winner", "loser"], row, strict=True)) for row in rows], "acm-jnd").notes
    assert any("do not average well" in note for note in notes)


def test_a_gap_that_was_never_confused_is_named():
    pairs = [("a", "b", "a")] * 20 + [("a", "b", "b")] * 30 + [("b", "c", "c")] * 50
    (note,) = fit([dict(zip(["first", "second", "chosen"], pair, strict=True)) for pair in pairs], "jnd").notes
    assert "wider than shown: 'b' to 'c'." in note


@pytest.mark.parametrize(("n", "m", "finished"), [(2, 2, 2), (5, 2, 1), (8, 8, 3), (20, 8, 2)])
def test_a_session_that_has_barely_begun_leaves_the_group_as_it_is(n, m, finished):
    observer = Observer(n, seed=3, noise=0.3)
    scales = [fit_jnd(n, observer.answer(create("random", n, m, seed), 120).responses) for seed in range(finished)]
    shown = observer.truth.argsort()[:m]
    before, after = combine(scales), combine([*scales, fit_jnd(n, [(shown, shown[0])]), fit_jnd(n, [])])
    for field in ("values", "lower", "upper", "expected_r"):
        assert getattr(after, field) == pytest.approx(getattr(before, field), abs=0.01)


def test_the_group_takes_a_stimulus_only_from_those_who_saw_it():
    saw, did_not = fit_jnd(3, [([0, 1, 2], 2)] * 9), fit_jnd(3, [([0, 1], 1)] * 9)
    assert combine([saw, did_not]).se[2] == saw.se[2]


@pytest.mark.parametrize("earlier_stimuli", [4, 6])
def test_stimuli_that_were_added_for_later_participants_keep_their_distance(earlier_stimuli):
    draw, truth = np.random.default_rng(0), 0.6 * np.arange(8)

    def person(n):
        pairs = [draw.choice(n, 2, replace=False) for _ in range(500)]
        return fit_jnd(8, [(p, p[draw.normal(truth[p], 1 / JND_PER_NOISE).argmax()]) for p in pairs])

    earlier, later = [person(earlier_stimuli) for _ in range(6)], [person(8) for _ in range(2)]
    group, alone = combine(earlier + later), combine(later)
    steps = [scale.values[earlier_stimuli:].mean() - scale.values[:earlier_stimuli].mean() for scale in (group, alone)]
    assert steps[0] == pytest.approx(steps[1], abs=0.05)
    widths = [(scale.upper - scale.lower)[:earlier_stimuli].mean() for scale in (group, alone)]
    assert widths[0] < 0.6 * widths[1]  # so the earlier participants count


@pytest.mark.parametrize("responses", [[], [([0, 1], 1)] * 500, [([0, 1], 1), ([2, 3, 4], 2)]])
def test_empty_unanimous_and_unconnected_data_give_finite_scales(responses):
    scale = fit_jnd(5, responses)
    assert np.isfinite([scale.values, scale.se, fit_acm(5, responses).jnd_scale]).all()
    assert (scale.lower < scale.upper).all()


def test_acm_logistics_are_the_likeliest():
    observer = Observer(20, seed=2, noise=0.25)
    wins = count_wins(20, observer.answer(create("random", 20, 5, 2), 200).responses)
    rank = observer.truth.argsort().argsort() + 1.0
    for i, found in enumerate(np.transpose(_logistics(wins, rank))):

        def cost(x, i=i):
            margins = np.concatenate([x[0] - rank, rank - x[0], [x[0], 21 - x[0]]])
            return np.concatenate([wins[i], wins[:, i], [1, 1]]) @ np.logaddexp(0, -x[1] * margins)

        assert cost(found) < minimize(cost, found, bounds=[(0, 21), (0, 1)]).fun + 0.05


def test_acm_sorts_the_matrix_and_sums_the_thresholds():
    fit = fit_acm(4, [([0, 1, 2, 3], 2), ([0, 1, 3], 0), ([1, 3], 3)] * 3)
    assert list(fit.order) == [1, 3, 0, 2] and fit.jnd_scale == pytest.approx([2 / 3, 0, 1, 1 / 3])
    assert fit.fitted + fit.fitted.T == pytest.approx(1) and fit.rates[2, 0] == 1 and np.isnan(fit.rates[0, 0])


def test_the_papers_contrast_response_is_recovered():
    c = 0.5 * 10 ** (-0.1 * np.arange(20))
    fit = fit_contrast_response(c, 1.08 * c**1.97 / (0.014**1.9 + c**1.9) - 0.7)
    assert [fit.A, fit.z, fit.p, fit.q, fit.offset] == pytest.approx([1.08, 0.014, 1.97, 1.9, -0.7], rel=1e-3)
    with pytest.raises(ValueError, match="6 different contrasts"):
        fit_contrast_response(c[:5], c[:5])
