"""Inference over participants. Rates are checked roughly here, and closely by benchmarks/participants.py."""

import json

import numpy as np
import pandas as pd
import pytest

from psyrig import scaling
from support.analysis import command, fitted, judged_pairs, refusal

VALUES = {name: 2.5**rank for rank, name in enumerate("ABCDE")}
OPPOSITE = {name: 1 / value for name, value in VALUES.items()}
BENT = VALUES | {"B": 30}


def crowd(*kinds, seed=0, repetitions=2, sd=0.7):
    """So many people for each set of values, which the column `group` tells apart."""
    tables = [judged_pairs(values, n, repetitions, sd=sd, seed=[seed, k]) for k, (n, values) in enumerate(kinds)]
    people = (own.assign(participant=f"G{k}" + own["participant"], group=k) for k, own in enumerate(tables))
    return pd.concat(people, ignore_index=True).drop(columns="first_side")


def group_test(table, model=None):
    return scaling.fit_each(table, model, by="group", penalised=model is None).group_tests[0]


@pytest.mark.parametrize("sizes", [(3, 3), (3, 10)])
def test_groups_from_one_population_rarely_differ(sizes):
    tests = [group_test(crowd(*((n, VALUES) for n in sizes), seed=seed, sd=1)) for seed in range(40)]
    assert sum(test.group_test.p < 0.05 for test in tests) <= 5
    assert sum(test.group_test_independent.p < 0.05 for test in tests) > 15
    assert 0.35 < np.mean([test.group_test.p for test in tests]) < 0.65


@pytest.mark.parametrize("model", ["btl", "thurstone", "plackett-luce", "jnd"])
def test_groups_that_differ_are_found_under_any_model(model):
    test = group_test(crowd((8, VALUES), (6, BENT)), model).group_test
    assert test.p < 0.01 and (test.n_participants, test.method) == (14, "permutation")


def test_the_same_people_in_both_groups_are_compared_with_themselves():
    def p(seed, change):
        random, tables = np.random.default_rng(seed), []
        for person in range(9):
            own = {name: random.lognormal(0, 1.5) for name in VALUES}
            for group, values in enumerate([own, own | {"B": own["B"] * change}]):
                table = judged_pairs(values, repetitions=3, seed=[seed, person, group])
                tables.append(table.assign(participant=person, group=group))
        return group_test(pd.concat(tables)).group_test.p

    assert sum(p(seed, 1) < 0.05 for seed in range(15)) <= 2 and sum(p(seed, 4) < 0.05 for seed in range(8)) >= 6


def test_a_group_without_a_finite_fit_is_still_compared():
    table = crowd((8, VALUES), (4, OPPOSITE | {"A": 1e9}))
    fits = scaling.fit_each(table, by="group")
    assert fits.refused and fits.group_tests[0].group_test.p < 0.01


def test_people_who_only_differ_show_no_effect_of_the_stimuli():
    fits = [scaling.fit(crowd((10, dict.fromkeys(VALUES, 1)), seed=seed, sd=1)) for seed in range(40)]
    assert sum(fit.panel.effect_test.p < 0.05 for fit in fits) <= 5
    assert sum(fit.tests["effect_test"].p < 0.05 for fit in fits) > 15
    assert all(fit.panel.heterogeneity_test.p < 0.05 for fit in fits)
    assert sum(bool(fit.panel.groups) for fit in fits) <= 2


def test_people_who_are_alike_show_the_effect_and_do_not_differ():
    panels = [scaling.fit(crowd((10, VALUES), seed=seed, sd=0)).panel for seed in range(40)]
    assert all(panel.effect_test.p < 0.01 for panel in panels)
    assert sum(panel.heterogeneity_test.p < 0.05 for panel in panels) <= 5


def test_counts_give_what_their_rows_give():
    table = crowd((9, VALUES), repetitions=4)
    rows, counts = (scaling.fit(each).panel for each in (table, table.value_counts(sort=False).reset_index()))
    assert counts.heterogeneity_test.p == pytest.approx(rows.heterogeneity_test.p, rel=1e-3)


@pytest.mark.parametrize("other", [{name: value**0.2 for name, value in VALUES.items()}, dict.fromkeys(VALUES, 1)])
def test_people_who_are_only_less_sensitive_are_no_group(other):
    tables = (crowd((10, VALUES), (10, other), seed=seed, repetitions=5, sd=0.1) for seed in range(8))
    assert not any(scaling.fit(table).panel.groups for table in tables)


@pytest.mark.parametrize("model", ["btl", "jnd"])
def test_opposite_tastes_are_told_unasked_with_a_scale_for_each(tmp_path, model):
    crowd((8, VALUES), (10, OPPOSITE), sd=0.2).drop(columns="group").to_csv(
        path := tmp_path / "tastes.csv", index=False
    )
    result = fitted(path, "--model", model)
    more, fewer = result["fits"][0]["participant_groups"]
    assert more["participants"] == [f"G1P{i}" for i in range(10)] and len(fewer["participants"]) == 8
    assert (np.diff(more["scale"]) < 0).all() and (np.diff(fewer["scale"]) > 0).all() and not result["warnings"]
    assert "Group 2 (8 participants)" in command("fit", path, "--model", model)


def test_the_report_shows_the_groups_of_each_block(tmp_path):
    blocks = [crowd((8, VALUES), (8, OPPOSITE), seed=seed, sd=0.2).assign(excerpt=seed) for seed in (1, 2)]
    pd.concat(blocks).drop(columns="group").to_csv(tmp_path / "table.csv", index=False)
    printed, page = command("report", tmp_path / "table.csv"), (tmp_path / "table-report.html").read_text("utf-8")
    assert all(
        text.count("Group 2 (8 participants)") == 2 and "2 groups, of 8 and 8" in text for text in (printed, page)
    )


def test_a_guesser_is_flagged_and_one_with_a_taste_of_their_own_is_no_guesser():
    table = crowd((10, VALUES), (1, dict.fromkeys(VALUES, 1)), (1, {"A": 9, "B": 1, "C": 81, "D": 1, "E": 9}), sd=0.1)
    flags = scaling.fit_each(table).screening["flag"]
    assert list(flags.index[flags.str.contains("guessing")]) == ["G1P0"]


@pytest.fixture
def aged(tmp_path):
    """The log value of B grows by 0.06 a year."""
    people = pd.DataFrame({"Subject": [f"G{k}P0" for k in range(24)], "Age": range(20, 68, 2), "hearing": [*"ni"] * 12})
    kinds = [(1, VALUES | {"B": np.exp(0.06 * (age - 20))}) for age in people["Age"]]
    crowd(*kinds, repetitions=4, sd=0.2).drop(columns="group").to_csv(tmp_path / "table.csv", index=False)
    people.to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "table.csv", "--participants", tmp_path / "people.csv"


def test_covariates_get_a_test_and_the_change_of_the_scale(aged):
    (fit,) = fitted(*aged)["fits"]
    age, hearing = fit["covariates"]
    assert (age["kind"], hearing["kind"]) == ("number", "label") and age["p"] < 0.001 and hearing["p"] > 0.05
    assert age["slope"]["B"] - age["slope"]["C"] == pytest.approx(0.06, abs=0.02)
    assert [group["name"] for group in age["groups"] + hearing["groups"]] == ["20 to 42", "44 to 66", "i", "n"]
    in_python = scaling.fit(pd.read_csv(aged[0]), participants=pd.read_csv(aged[2], index_col=0))
    assert json.loads(json.dumps(in_python.to_dict()))["covariates"][0]["p"] == age["p"]
    assert "The scale by age (p < 0.001)" in command("report", *aged)


def test_their_columns_serve_by_and_where(aged):
    assert fitted(*aged, "--where", "hearing=n", "--where", "age!=20")["fits"][0]["n_participants"] == 11
    assert fitted(*aged, "--by", "hearing")["group_tests"][0]["group_test"]["n_participants"] == 24


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("G3P0", "G3P1", "no row for 'G3P0'"),
        ("G3P0", "G2P0", "people.csv, row 5: 'G2P0' has a row already"),
        (",26,", ",about 26,", "row 5: the age 'about 26' is no number"),
        ("26,i", "26,I", "'I' and 'i' in 'hearing' look like one label"),
        ("Subject", "Who", "needs a column participant"),
    ],
)
def test_a_mistake_among_the_participants(aged, old, new, message):
    aged[2].write_text(aged[2].read_text().replace(old, new))
    assert message in refusal("fit", *aged)


def test_an_unknown_age_and_a_name_that_is_taken(aged):
    aged[2].write_text(aged[2].read_text().replace(",26,", ",NA,").replace("hearing", "count"))
    (fit,) = fitted(*aged)["fits"]
    assert [(each["name"], each["n_participants"]) for each in fit["covariates"]] == [
        ("age", 23),
        ("participant_count", 24),
    ]
