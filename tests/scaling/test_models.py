"""The models against closed forms, against likelihoods written out plainly, and against what was simulated."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import ndtri, softmax

from psyrig import scaling
from support.analysis import counts, judged_pairs

VALUES = {"A": 1.0, "B": 2.0, "C": 3.0, "D": 4.0}
TREE = {"A": ["x"], "B": ["x"], "C": ["y"], "D": ["y"], "E": []}


def eba_chance(first, second, aspects, u, theta=1.0):
    mine, theirs = ({name, *aspects[name]} for name in (first, second))
    ours, others = (sum(u[aspect] for aspect in own) for own in (mine - theirs, theirs - mine))
    return ours / (ours + theta * others)


def eba_table(aspects, u, n, theta=1.0, random=None):
    rows = []
    for first, second in permutations(aspects, 2):
        p = eba_chance(first, second, aspects, u, theta)
        wins = random.binomial(n, p) if random else round(n * p)
        rows += [(first, second, first, wins), (first, second, second, n - wins)]
    return pd.DataFrame(rows, columns=["first", "second", "chosen", "count"])


def test_two_stimuli_have_a_closed_form():
    table = counts("A>B:30 B>A:10")
    fit = scaling.fit(table)
    assert fit.scale.to_dict() == pytest.approx({"A": 0.75, "B": 0.25})
    assert fit.scale_se == pytest.approx([np.sqrt(0.75 * 0.25 / 40)] * 2)
    assert (fit.goodness.df, fit.goodness.p) == (0, None)
    assert scaling.fit(table, "thurstone").scale["B"] == pytest.approx(-ndtri(0.75))


def test_a_matrix_a_dict_and_a_table_give_one_result():
    wins = np.array([[0, 3, 5], [2, 0, 4], [1, 2, 0]])
    expected = scaling.fit(counts("A>B:3 A>C:5 B>A:2 B>C:4 C>A:1 C>B:2")).values
    shuffled = pd.DataFrame(wins, list("ABC"), list("ABC")).loc[list("CAB")]
    long = {
        name: column.repeat(wins[wins > 0]) for name, column in zip(("winner", "loser"), wins.nonzero(), strict=True)
    }
    for data in (wins, wins.tolist(), shuffled, long, list(zip(*long.values(), strict=True))):
        assert scaling.fit(data).values == pytest.approx(expected)


@given(st.integers(0, 10**6), st.integers(2, 40), st.floats(0, 3), st.booleans())
@settings(max_examples=30)
def test_the_quick_estimate_is_the_full_fit(seed, n, spread, penalised):
    random = np.random.default_rng(seed)
    values, ring = random.normal(0, spread, n), np.roll(np.eye(n, dtype=int), 1, axis=1)
    judged = random.integers(0, 200, (n, n)) * (random.random((n, n)) < 0.2)
    wins = random.binomial(judged, 1 / (1 + np.exp(values - values[:, None]))) + ring
    quick, full = scaling.estimate(wins, penalised=penalised), scaling.fit(wins, penalised=penalised)
    assert np.log(quick.values) == pytest.approx(np.log(full.values), abs=1e-6)


def test_a_long_chain_is_solved_exactly():
    steps = np.arange(499)
    table = {"winner": [*steps, *steps + 1], "loser": [*steps + 1, *steps], "count": np.repeat([2, 1], 499)}
    for fit in (scaling.estimate(table), scaling.fit(table)):
        assert np.diff(np.log(fit.values)) == pytest.approx(-np.log(2), abs=1e-6)


def test_order_and_side_are_told_apart():
    table = judged_pairs(VALUES, listeners=20, repetitions=20, theta=1.6, side_bias=0.8)
    fit = scaling.fit(table, order_effect=True, side_bias=True)
    for bias, truth in ((fit.theta, 1.6), (fit.side_bias, 0.8)):
        assert abs(np.log(bias.value / truth)) < 3 * bias.log_se < 0.15
    assert fit.values == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.02)
    assert fit.goodness.df == 24 - 5
    assert fit.tests["side_test"].p < 1e-6


def test_an_order_effect_for_each_pair():
    rows = []
    for first, second in permutations("ABC", 2):
        wins = 200 if {first, second} == {"A", "B"} else 300
        rows += [(first, second, first, wins), (first, second, second, 600 - wins)]
    fit = scaling.fit(pd.DataFrame(rows, columns=["first", "second", "chosen", "count"]), order_effect="per-pair")
    assert {pair: bias.value for pair, bias in fit.biases.items()} == pytest.approx(
        {("A", "B"): 2, ("A", "C"): 1, ("B", "C"): 1}
    )
    against = fit.tests["test_against_constant_theta"]
    assert against.df == 2 and against.p < 1e-10


def test_a_choice_among_many_is_one_observation():
    fit = scaling.fit({"shown": ["A|B|C"] * 3, "chosen": list("ABC"), "count": [50, 30, 20]})
    shares = np.array([0.5, 0.3, 0.2])
    assert fit.key == "plackett-luce"
    assert fit.values == pytest.approx(shares)
    assert fit.scale_se == pytest.approx(np.sqrt(shares * (1 - shares) / 100))  # a multinomial's, of 100 and not 200


def test_sets_of_mixed_size_maximise_luces_likelihood():
    random, u = np.random.default_rng(1), np.arange(1.0, 7)
    sets = [random.choice(6, random.integers(2, 6), replace=False) for _ in range(200)]
    chosen = [random.choice(shown, p=u[shown] / u[shown].sum()) for shown in sets]
    best = minimize(lambda v: sum(np.log(np.exp(v[s]).sum()) - v[c] for s, c in zip(sets, chosen, strict=True)), u * 0)
    fit = scaling.fit({"shown": [shown.tolist() for shown in sets], "chosen": chosen})
    assert fit.loglik_kernel == pytest.approx(-best.fun, abs=1e-6)
    assert fit.scale.sort_index().to_numpy() == pytest.approx(np.exp(best.x) / np.exp(best.x).sum(), abs=1e-4)


def test_the_errors_of_mixed_sets_follow_the_curvature_and_each_participants_slope():
    random, sizes = np.random.default_rng(1), [2, 3, 4] * 60
    sets = [random.permutation(4)[:size] for size in sizes]
    places, who = [random.integers(size) for size in sizes], np.arange(len(sets)) % 12
    chosen = [shown[place] for shown, place in zip(sets, places, strict=True)]
    table = {"shown": sets, "chosen": chosen, "participant": who, "sequential": True}
    fit = scaling.fit(table, order_effect=True)
    parameters = np.log([*fit.scale[[0, 1, 2, 3]], fit.theta.value])
    information, scores = np.zeros((5, 5)), np.zeros((12, 5))
    for shown, place, person in zip(sets, places, who, strict=True):
        design = np.c_[np.eye(4)[shown], np.linspace(0, 1, len(shown))]
        p = softmax(design @ parameters)
        information += design.T @ (np.diag(p) - np.outer(p, p)) @ design
        scores[person] += design[place] - p @ design
    of_theta = np.linalg.inv(information[1:, 1:])[-1]
    assert fit.theta.wald_se == pytest.approx(fit.theta.value * np.sqrt(of_theta[-1]))
    assert fit.theta.log_se == pytest.approx(np.linalg.norm(scores[:, 1:] @ of_theta) / np.sqrt(11 / 12))


def test_eba_with_an_order_effect_recovers_equation_4():
    u = {"A": 1, "B": 2, "C": 3, "D": 1, "E": 4, "x": 3, "y": 6}
    fit = scaling.fit(eba_table(TREE, u, 10**8, theta=1.5), aspects=TREE, order_effect=True)
    assert fit.key == "eba_order"
    assert fit.theta.value == pytest.approx(1.5, abs=1e-5)
    assert fit.aspect_values.to_numpy() == pytest.approx(np.array([*u.values()]) / 20, abs=1e-6)
    assert fit.goodness.df == 20 - 7


def test_eba_without_shared_aspects_has_the_errors_of_btl():
    table, options = judged_pairs(VALUES, 6, 3, theta=1.4, sd=0.4), {"order_effect": True, "side_bias": True}
    eba, btl = scaling.fit(table, aspects={}, **options), scaling.fit(table, **options)
    assert eba.table.to_numpy() == pytest.approx(btl.table.to_numpy(), abs=1e-7)
    assert eba.theta.interval == pytest.approx(btl.theta.interval)


@given(st.integers(0, 10**6))
@settings(max_examples=8)
def test_no_other_optimiser_finds_a_higher_eba_maximum(seed):
    random = np.random.default_rng(seed)
    u = dict(zip([*TREE, "x", "y"], random.lognormal(0, 1, 7), strict=True))
    table = eba_table(TREE, u, 30, random=random).assign(count=lambda table: table["count"] + 1)
    rows = [(c, b if c == a else a, n) for a, b, c, n in table.to_numpy()]

    def cost(values):
        return -sum(n * np.log(eba_chance(a, b, TREE, dict(zip(u, values, strict=True)))) for a, b, n in rows)

    other = minimize(cost, [*u.values()], bounds=[(1e-9, None)] * 7)
    assert scaling.fit(table, aspects=TREE).loglik_kernel > -other.fun - 1e-6


def test_an_aspect_at_zero_is_named_and_leaves_the_btl_fit():
    table = counts("A>B:45 B>A:55 A>C:30 C>A:70 B>C:70 C>B:30 A>D:30 D>A:70 B>D:70 D>B:30 C>D:50 D>C:50")
    fit, btl = scaling.fit(table, aspects={"A": ["x"], "B": ["x"]}), scaling.fit(table)
    assert fit.aspects_at_zero == ["x"] and fit.aspect_values["x"] == 0
    assert any("At zero: 'x'" in warning for warning in fit.warnings)
    assert fit.table.to_numpy() == pytest.approx(btl.table.to_numpy(), abs=1e-6)


def test_eba_does_not_stop_at_a_local_maximum():
    table = counts("A>B:1 B>A:19 A>C:19 C>A:1 A>D:9 D>A:11 B>C:2 C>B:18 B>D:6 D>B:14 C>D:19 D>C:1")
    fit = scaling.fit(table, aspects={"A": ["x"], "B": ["x"], "C": ["y"], "D": ["y"]})
    # At the highest maximum, each branch and the choice between them have their observed shares.
    assert fit.loglik_kernel == pytest.approx(np.log([0.95, 0.05, 0.45, 0.55]) @ [38, 2, 36, 44], abs=1e-6)
    assert fit.solution.rival_g2 > 19


def test_the_strength_of_a_larger_set_grows_to_theta_in_its_last_interval():
    rows = [("|".join(s), s[place], n, True) for s in permutations("ABC") for place, n in enumerate([10, 20, 40])]
    fit = scaling.fit(pd.DataFrame(rows, columns=["shown", "chosen", "count", "sequential"]), order_effect=True)
    assert fit.theta.value == pytest.approx(4) and fit.values == pytest.approx(1 / 3)


def test_missing_pairs_lower_the_degrees_of_freedom():
    pairs = [pair for pair in combinations("ABCDE", 2) if pair not in (("A", "B"), ("C", "E"))]
    fit = scaling.fit(counts(" ".join(f"{a}>{b}:6 {b}>{a}:4" for a, b in pairs) + " A>B:0 B>A:0"))
    assert fit.goodness.df == 8 - 4
    assert any("Never judged: 2 of the 10 pairs" in warning for warning in fit.warnings)


def test_residuals_add_up_to_pearsons_statistic():
    fit = scaling.fit(judged_pairs(VALUES, 5, 4), order_effect=True)
    assert (fit.residuals["residual"] ** 2).sum() / 2 == pytest.approx(fit.pearson_x2)
    assert set(fit.residuals["shown"]) == {f"{a}|{b}" for a, b in permutations(VALUES, 2)}


@pytest.mark.parametrize("yes", [1, np.True_])
def test_any_true_value_fits_the_order_effect_that_the_title_names(yes):
    table = judged_pairs(VALUES, repetitions=9, theta=2)
    assert scaling.fit(table, order_effect=yes).theta.value == scaling.fit(table, order_effect=True).theta.value


@pytest.mark.parametrize("function", [scaling.fit, scaling.estimate])
def test_options_and_tables_as_a_script_has_them(function):
    table = eba_table(TREE, {"A": 1, "B": 2, "C": 3, "D": 1, "E": 4, "x": 3, "y": 6}, 100)
    records = table.assign(excerpt=table.index % 2).to_dict("records")
    aspects = pd.DataFrame({"Stimulus": list("ABCD"), "Aspect": list("xxyy")})
    assert function(records, aspects=aspects, pool="Excerpt").values == pytest.approx(
        function(table, aspects=TREE).values
    )
