"""Intervals, tests and diagnostics."""

import numpy as np
import pandas as pd
import pytest

from psyrig import scaling
from psyrig.scaling import consistency
from psyrig.scaling.input.selection import as_part
from support.analysis import counts, judged_pairs

VALUES = {"A": 1.0, "B": 2.0, "C": 3.0, "low-D": 4.0}


def test_intervals_allow_for_listeners_who_differ():
    values = dict.fromkeys("ABC", 1.0)  # by symmetry the pooled fit of the population is equal too
    fits = [scaling.fit(judged_pairs(values, 15, repetitions=5, sd=1, seed=seed)) for seed in range(100)]
    leading = np.mean([(fit.bounds[0] < 1 / 3) & (fit.bounds[1] > 1 / 3) for fit in fits])
    wald = np.mean([np.abs(fit.values - 1 / 3) < 1.96 * fit.scale_se for fit in fits])
    assert 0.91 < leading < 0.98 and wald < 0.8


def test_two_listeners_who_happen_to_agree_do_not_shrink_the_intervals():
    one = judged_pairs(VALUES, repetitions=5)
    twins = pd.concat([one, one.assign(participant="twin")])
    pooled = scaling.fit(twins.drop(columns="participant"))
    assert scaling.fit(twins).table.to_numpy() == pytest.approx(pooled.table.to_numpy())


def test_wald_tests():
    fit = scaling.fit(counts("A>B:30 B>A:10"))
    expected = pytest.approx(0.25**2 / (0.75 * 0.25 / 40))
    assert [fit.wald_test(hypothesis).W for hypothesis in ("A = B", "A=0.5", {"A": 1, "B": -1})] == [expected] * 3
    assert fit.wald_test("A = 3 * B").p == pytest.approx(1)
    fit = scaling.fit(judged_pairs(VALUES, 30, 2, sd=0.8))
    assert fit.wald_test("A = B = low-D").df == fit.wald_test("A = B", "B = low-D", "A = low-D").df == 2
    assert fit.wald_test("A + B = low-D - C").p == pytest.approx(fit.wald_test("low-D = 0.5").p)
    assert fit.wald_test("A = B").p_wald < fit.wald_test("A = B").p < 0.05
    for wrong, message in (("A = Z", "names 'Z'"), ("A", "no '='"), ("A = A", "restricts no value")):
        with pytest.raises(scaling.Refusal, match=message):
            fit.wald_test(wrong)


def test_only_nested_models_of_the_same_responses_are_compared():
    table = judged_pairs(VALUES, 4, 5, theta=2)
    plain, ordered = scaling.fit(table), scaling.fit(table, order_effect=True)
    assert ordered.test_against(plain) == ordered.tests["order_test"]
    for general, simple in (
        (plain, ordered),
        (ordered, scaling.fit(table, "thurstone")),
        (ordered, scaling.fit(table[1:])),
    ):
        with pytest.raises(scaling.Refusal):
            general.test_against(simple)


@pytest.mark.parametrize("model", ["btl", "thurstone"])
def test_the_bootstrap_agrees_with_wald_where_judgments_are_independent(model):
    fit = scaling.fit(judged_pairs(VALUES, repetitions=100), model)
    resampled = scaling.bootstrap(fit, 300)
    assert (resampled.unconverged, resampled.over) == (0, "judgments")
    assert resampled.table["se"].to_numpy() == pytest.approx(fit.scale_se, rel=0.15)


def test_resamples_without_an_estimate_are_counted_aloud():
    resampled = scaling.bootstrap(scaling.fit(counts("A>B:9 B>A:1"), "thurstone"), 60)
    assert resampled.unconverged > 10 and len(resampled.samples) == 60 - resampled.unconverged
    assert f"{resampled.unconverged} more did not converge" in repr(resampled)


@pytest.mark.parametrize(("across", "violations"), [(9, (0, 0, 0)), (7, (0, 0, 1)), (5, (0, 1, 1)), (4, (1, 1, 1))])
def test_stochastic_transitivity(across, violations):
    table = counts(f"A>B:6 B>A:4 B>C:8 C>B:2 A>C:{across} C>A:{10 - across}")
    assert consistency.transitivity(as_part(table).choices) == consistency.Transitivity(*violations, n_triples=1)


def test_circular_triads_and_agreement():
    rows = [(who, *pair) for who in range(3) for pair in ("AB", "BC", "CA" if who == 0 else "AC")]
    choices = as_part(pd.DataFrame(rows, columns=["participant", "winner", "loser"])).choices
    assert consistency.circular_triads(choices).tolist() == [[1, 1], [0, 1], [0, 1]]
    assert consistency.kendall_u(choices).u == pytest.approx(2 * 7 / 9 - 1)


def test_odd_participants_are_flagged_and_no_one_else():
    table = judged_pairs({name: 3.0**index for index, name in enumerate("ABCDE")}, listeners=12, repetitions=3)
    other = table["first"].where(table["chosen"] == table["second"], table["second"])
    for who, chosen in (("P0", other), ("P1", table["first"])):
        table["chosen"] = table["chosen"].mask(table["participant"] == who, chosen)
    flags = scaling.fit_each(table).screening["flag"]
    assert list(flags[flags != ""].index) == ["P0", "P1"]
    assert "agrees with the others" in flags["P0"] and "in 100% of pairs" in flags["P1"]


def test_blocks_get_their_own_scales_and_a_bias_over_all_of_them():
    blocks = {"width": VALUES, "height": dict(zip(VALUES, [4.0, 3, 2, 1], strict=True))}
    table = pd.concat(
        judged_pairs(values, 12, 8, theta=1.5, seed=len(name)).assign(attribute=name) for name, values in blocks.items()
    )
    fits = scaling.fit_each(table, order_effect=True)
    assert (fits["width"].scale.idxmax(), fits["height"].scale.idxmax()) == ("low-D", "A")
    overall = fits.overall["theta"]
    assert overall.value == pytest.approx(np.sqrt(fits[0].theta.value * fits[1].theta.value))
    assert overall.interval[0] < 1.5 < overall.interval[1]
    assert scaling.fit(table, pool=["attribute"]).values == pytest.approx(0.25, abs=0.08)
    (test,) = scaling.fit_each(table, by="attribute").group_tests
    assert test.group_test.p < 0.002 and test.group_test_independent.p < 1e-10


def test_a_number_that_names_a_group_is_not_taken_for_a_position():
    table = pd.concat(
        counts(text).assign(listener=n) for n, text in enumerate(["A>B:3 B>A:1", "A>B:1 B>A:3", "A>B:1"], 1)
    )
    fits = scaling.fit_each(table, by="Listener")
    assert [fits[number].group for number in (1, 2)] == [{"listener": 1}, {"listener": 2}]
    with pytest.raises(scaling.Refusal, match="No fit for listener = 3: 'A' never loses"):
        fits[3]
    with pytest.raises(KeyError, match="no group"):
        fits[0]


def test_a_group_without_a_value_has_an_empty_name():
    table = pd.concat([counts("A>B:3 B>A:1").assign(room="one"), counts("A>B:1 B>A:3")])
    assert [fit["group"] for fit in scaling.fit_each(table, by="room").to_dict()["fits"]] == [
        {"room": "one"},
        {"room": ""},
    ]
