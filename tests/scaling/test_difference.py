"""Difference scales, against the R package MLDS and against observers whose scale is known."""

import json

import numpy as np
import pandas as pd
import pytest

from psyrig.scaling import Refusal, fit_mlds
from support.analysis import REFERENCE, command, fitted, needs_reference
from support.curves import difference_scale, judge_differences

SCALE = np.array([0, 0.4, 1.0, 1.9, 2.4, 3.5, 4.0])


def judged(seed=0, **options):
    return judge_differences(SCALE, np.random.default_rng(seed), **{"repetitions": 4, **options})


@needs_reference
@pytest.mark.parametrize("name", ["triads.csv", "quadruples.csv"])
def test_the_scale_is_that_of_the_r_package(name):
    folder = REFERENCE / "difference-scaling"
    expected, (fit,) = (
        json.loads((folder / "expected.json").read_text())[name],
        fitted(folder / name, "--model", "mlds")["fits"],
    )
    assert fit["scale"] == pytest.approx(expected["scale"], abs=1e-5)
    assert fit["scale_se"] == pytest.approx(expected["se"], abs=1e-5)
    assert fit["loglik"] == pytest.approx(expected["loglik"], abs=1e-5)


@pytest.mark.parametrize("size", [3, 4])
def test_very_many_trials_give_the_true_scale_in_units_of_the_noise(size):
    (fit,) = fit_mlds(judged(size=size, repetitions=600))
    assert fit.scale.to_numpy() == pytest.approx(SCALE, abs=0.12)
    assert fit.overall.sigma.value == pytest.approx(1 / 4, rel=0.04)


def test_the_order_of_levels_and_intervals_and_their_names_change_nothing():
    table = judged(size=4)
    expected, levels = fit_mlds(table)[0].scale.to_numpy(), table.columns[:4]
    swapped = pd.DataFrame(
        {"S1": table["S4"], "S2": table["S3"], "S3": table["S1"], "S4": table["S2"], "resp": 1 - table["resp"]}
    )
    physical = table.assign(**{name: (table[name] ** 2 / 10).astype(str).str.replace(".", ",") for name in levels})
    for form in (swapped, physical, table.assign(resp=table["resp"] + 1), table.value_counts().reset_index()):
        assert fit_mlds(form)[0].scale.to_numpy() == pytest.approx(expected)
    stimuli = {"name": list("zyxwvut"), "bitrate": [320, 256, 192, 128, 96, 64, 32]}
    named = table.assign(**{name: np.array(stimuli["name"])[table[name] - 1] for name in levels})
    for form in (named, table):
        (fit,) = fit_mlds(form, stimuli=stimuli)
        assert fit.scale.to_dict() == pytest.approx(dict(zip("zyxwvut", expected, strict=True)))
        assert fit.levels.axis == "bitrate"


def test_an_observer_without_noise_gets_a_finite_scale_of_the_right_shape():
    scale = difference_scale(np.random.default_rng(0), top=1e6)
    fits = fit_mlds(judge_differences(scale, np.random.default_rng(0)))
    assert fits[0].overall.is_separated and "lower bound" in repr(fits)
    assert fits[0].overall.normalised.values == pytest.approx(scale / 1e6, abs=0.03)
    json.dumps(fits.to_dict(), allow_nan=False)


@pytest.mark.parametrize("lapses", [0, 0.05])
def test_intervals_cover_with_and_without_lapses_and_the_groups_mean_has_the_true_size(lapses):
    random = np.random.default_rng(0)
    scale = difference_scale(random, top=10)
    (fit,) = fit_mlds(pd.concat(judge_differences(scale, random, lapses=lapses).assign(observer=i) for i in range(40)))
    held = [(low <= scale) & (scale <= high) for low, high in (person.scale.interval.T for person in fit.people)]
    assert np.mean(held, axis=0)[1:].mean() >= 0.88
    assert abs(np.mean([person.scale.values[-1] for person in fit.people]) - 10) > 1.2  # the classical estimates
    assert fit.scale.iloc[-1] == pytest.approx(10, abs=0.9)


def test_many_trials_show_the_lapse_rate_and_a_scale_that_it_has_not_shrunk():
    fits = fit_mlds(judge_differences(2.5 * SCALE, np.random.default_rng(0), 3, 400, lapses=0.05))
    assert fits[0].overall.lapse.value == pytest.approx(0.05, abs=0.01) and "Prefer the one with lapses" in repr(fits)
    assert fits[0].overall.with_lapses == pytest.approx(2.5 * SCALE, abs=0.5) and fits[0].scale.iloc[-1] < 8


def test_guesses_give_no_scale_and_swapped_answers_a_falling_one():
    assert "may be guesses" in repr(fit_mlds(judged(lapses=1)))
    assert "The scale falls" in repr(fit_mlds(judged().assign(resp=lambda table: 1 - table["resp"])))


def test_many_people_with_few_trials_each_get_a_pooled_scale():
    table = judged(repetitions=100).sample(frac=1, random_state=0)
    (fit,) = fit_mlds(table.assign(participant=np.arange(len(table)) // 10))
    assert fit.overall.estimator == "pooled" and fit.scale.to_numpy() == pytest.approx(SCALE, abs=0.3)


def test_the_test_of_fit_finds_levels_out_of_order_and_takes_lapses_for_no_misfit():
    def rejected(order, lapses):
        tables = (judge_differences(2.5 * SCALE, np.random.default_rng(s), 3, 20, lapses) for s in range(8))
        renamed = (table.replace({name: dict(enumerate(order, 1)) for name in table.columns[:3]}) for table in tables)
        return sum(fit_mlds(table)[0].overall.goodness["p"] < 0.05 for table in renamed)

    assert rejected([1, 2, 3, 4, 5, 6, 7], 0.06) <= 2 and rejected([1, 5, 3, 4, 2, 6, 7], 0) >= 7


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda t: t[:4], "do not fix all"),
        (lambda t: t.assign(resp=t["resp"].mask(t.index == 5, 7)), "row 5: 'resp' is '7'"),
        (lambda t: t.assign(S2=t["S2"].mask(t.index == 5)), "row 5: 's2' is empty"),
        (lambda t: t.assign(S1="a", S2="b", S3="c"), "--stimuli FILE"),
        (lambda t: t.assign(S1=t.index), "the limit is 100"),
        (lambda t: t.drop(columns="resp"), "It needs the columns resp, s1, s2, s3"),
    ],
)
def test_a_table_that_allows_no_scale_is_refused(change, message):
    with pytest.raises(Refusal, match=message):
        fit_mlds(change(judged()))


def test_the_command_picks_the_model_and_the_report_has_the_scale_and_its_methods(tmp_path):
    table = pd.concat(judged(seed).assign(subject=f"P{seed}") for seed in range(3))
    table.to_csv(path := tmp_path / "triads.csv", sep=";", index=False)
    assert "Difference scale from triads: 420 judgments by 3 participants" in command("report", path)
    page = (tmp_path / "triads-report.html").read_text(encoding="utf-8")
    assert "<svg" in page and "Maloney &amp; Yang, 2003" in page and "mean shape" in page
