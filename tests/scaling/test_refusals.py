"""Where a number would be wrong, there is a reason instead."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psyrig import scaling
from psyrig.scaling.fitting import fit_what_is_possible
from psyrig.scaling.input.selection import as_part
from support.analysis import counts, judged_pairs

VALUES = {"A": 1.0, "B": 2.0, "C": 3.0, "D": 4.0}
PAIRS = judged_pairs(VALUES, listeners=2, repetitions=10)
UNBEATEN = counts("A>B:5 A>C:5 B>C:3 C>B:2")


@pytest.mark.parametrize("function", [scaling.fit, scaling.estimate])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("A>B:5 A>C:5 B>C:3 C>B:2", "'A' never loses, so .* penalised"),
        ("A>B:5 B>A:1 A>C:5 B>C:3 C>B:0", "'C' never wins"),
        ("A>B:1 B>C:1", "'A' never loses, and 'C' never wins"),
        ("A>B:1 B>A:1 C>D:1 D>C:1 A>C:4", "'A' and 'B' never lose to the rest"),
        ("A>B:1 B>A:1 C>D:1 D>C:1 A>C:0", "2 groups that were never compared .*'A' and 'B'; 'C' and 'D'"),
    ],
)
def test_stimuli_without_a_place_on_the_scale_are_named(function, table, message):
    with pytest.raises(scaling.Refusal, match=message):
        function(counts(table))


@pytest.mark.parametrize("options", [{}, {"model": "thurstone"}, {"aspects": {"B": ["x"], "C": ["x"]}}])
def test_a_penalised_fit_is_finite_and_says_what_it_is(options):
    fit = scaling.fit(UNBEATEN, penalised=True, **options)
    assert fit.scale.idxmax() == "A" and np.isfinite(fit.table.to_numpy()).all()
    assert "penalised" in repr(fit)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (counts("A>B:2 B>A:1"), {"order_effect": True}, "needs the order of presentation"),
        (PAIRS.assign(sequential=False), {"order_effect": True}, "side by side"),
        (PAIRS.query("participant == 'P0'"), {"order_effect": True, "side_bias": True}, "kept to one side"),
        (PAIRS.query("first == 'A'"), {"order_effect": True}, "cannot be told from the values"),
        (PAIRS.assign(chosen=PAIRS["second"]), {"order_effect": True}, "order effect explains some choices"),
        (PAIRS.assign(chosen=PAIRS["second"]), {"order_effect": True, "aspects": {}}, "order effect explains"),
        (PAIRS.drop(columns="first_side"), {"side_bias": True}, "first_side"),
        (PAIRS, {"aspects": {name: ["all"] for name in VALUES}}, "not identifiable: .*'all'"),
        (PAIRS, {"aspects": {"A": ["x", "y"], "B": ["x", "y"]}}, "not identifiable: .*'x' and 'y'"),
        (PAIRS, {"aspects": {"A": ["x"], "Z": ["x"]}}, "name 'Z'"),
        (PAIRS, {"aspects": {"A": ["C alone"], "B": ["C alone"]}}, "needs the name 'C alone'"),
        (PAIRS, {"aspects": pd.DataFrame({"name": ["A"]})}, "need the columns stimulus and aspect"),
        (PAIRS, {"order_effect": "per_pair"}, "Give True, False or 'per-pair'"),
        (PAIRS.assign(count=0, sampler="bayes"), {}, "Every count is 0"),
        ("table.csv", {}, "is a path. Read it first"),
        (PAIRS, {"model": "eba"}, "go together"),
        (PAIRS, {"model": "elo"}, "no model 'elo'"),
        (PAIRS, {"model": "acm-jnd", "order_effect": True}, "takes no biases"),
        ({"shown": ["A|B|C"] * 3, "chosen": list("ABC")}, {"model": "btl"}, "one observation, not several pairs"),
        (PAIRS.assign(attribute=PAIRS["participant"]), {}, "2 blocks that differ in 'attribute'"),
        (PAIRS.assign(practice=True), {}, "no responses .* 240 practice"),
        (PAIRS.assign(chosen=PAIRS["chosen"].mask(PAIRS.index == 7)), {}, "row 7: 'chosen' is empty"),
        (pd.DataFrame({"x": [1], "y": [2]}), {}, "needs the columns"),
        (np.ones((2, 3)), {}, "must be square"),
        (np.full((2, 2), 0.5), {}, "not a whole number"),
    ],
)
def test_a_model_that_the_responses_cannot_support(table, options, message):
    with pytest.raises(scaling.Refusal, match=message):
        scaling.fit(table, **options)


def test_a_bare_estimate_is_neither_resampled_nor_tested():
    for ask in (scaling.bootstrap, scaling.fit(PAIRS).test_against):
        with pytest.raises(scaling.Refusal, match="needs a full fit"):
            ask(scaling.estimate(PAIRS))


def test_a_report_keeps_the_aspects_where_the_order_effect_has_to_give():
    # Each pair comes in one order, and the stimuli fall into layers that are always first or always second.
    wins = {"AC": 95, "AD": 5, "BC": 50, "BD": 50, "AE": 50, "BE": 50}
    rows = [(*pair, chosen, n) for pair, won in wins.items() for chosen, n in zip(pair, (won, 100 - won), strict=True)]
    choices = as_part(pd.DataFrame(rows, columns=["first", "second", "chosen", "count"])).choices
    fit = fit_what_is_possible(choices, {"A": ["x"], "C": ["x"]})
    assert fit.key == "eba" and any("The model leaves it out" in note for note in fit.warnings)
    assert "aspects are not used" in repr(fit_what_is_possible(as_part(PAIRS).choices, {"A": ["x"], "B": ["x"]}))


def test_too_many_stimuli_for_a_full_fit_still_get_estimates():
    ring = np.arange(3001)
    table = {"winner": ring, "loser": np.roll(ring, 1)}
    with pytest.raises(scaling.Refusal, match="limit for a full fit is 3000"):
        scaling.fit(table)
    assert scaling.estimate(table).values == pytest.approx(1 / 3001)


@given(st.lists(st.tuples(st.integers(0, 2), st.permutations("ABCD"), st.booleans(), st.booleans()), min_size=1))
@settings(max_examples=80)
def test_any_connected_responses_get_a_finite_scale_in_a_report(responses):
    rows = [(who, a, b, b if second else a, "left" if left else "right") for who, (a, b, *_), second, left in responses]
    table = pd.DataFrame(rows, columns=PAIRS.columns)
    try:
        fit = fit_what_is_possible(as_part(table).choices)
    except scaling.Refusal as refusal:
        assert "never compared" in str(refusal)
    else:
        assert np.isfinite(fit.table.to_numpy()).all() and "nan" not in repr(fit) + str(fit.to_dict())
