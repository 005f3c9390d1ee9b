"""Psychometric functions, d′ and exact tests, against observers whose truth is known."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psyrig.scaling import Refusal, fit_psychometric
from psyrig.scaling.psychometric.shapes import SHAPES
from support.analysis import command, fitted, refusal
from support.curves import TASKS, Hearer, covers, forced_choice, judge_differences, on_a_curve, short_run, yes_no
from support.manual import run_example
from support.thresholds import DETECTION, TONE, ThresholdBooth

COUNTS = {"level": [2, 4, 6, 8, 10], "correct": [21, 24, 31, 38, 39], "trials": [40] * 5}


def trials_of(counts):
    table = pd.DataFrame(counts)
    rows = [(row.level, int(i < row.correct)) for row in table.itertuples() for i in range(row.trials)]
    return pd.DataFrame(rows, columns=["level", "correct"])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("task, floor, target", [("3afc", 1 / 3, 0.8), ("yes-no", 0.15, 0.6), ("match", 0.03, 0.5)])
def test_very_many_trials_give_the_true_function(shape, task, floor, target):
    def truth(level):
        return SHAPES[shape].proportion(level, 20, 12, floor, 0.03, target)

    levels = np.arange(2, 36, 3)
    table = {"level": levels, "correct": np.round(5000 * truth(levels)), "trials": 5000}
    function = fit_psychometric(table, task=task, target=target, shape=shape)[0].function
    assert function.threshold.value == pytest.approx(20, abs=0.03)
    assert function.width.value == pytest.approx(12, rel=0.01)
    assert function.slope.value == pytest.approx((truth(20.01) - truth(19.99)) / 0.02, rel=0.01)
    assert function.lapse.value == pytest.approx(0.03, abs=0.001)
    assert function.curve([14, 22])[0] == pytest.approx(truth(np.array([14, 22])), abs=0.003)


@pytest.mark.parametrize("run, rise", [(Hearer.constant, "logistic"), (Hearer.track, "d-prime")])
def test_intervals_cover_also_for_tracks_and_other_shapes(run, rise):
    people = [Hearer(np.random.default_rng(seed), rise) for seed in range(100)]
    table = pd.concat(run(person).assign(participant=i) for i, person in enumerate(people))
    found = fit_psychometric(table, alternatives=2, target=0.794)[0].people
    held = [covers(own.function.level_at(0.794), p.threshold(0.794)) for own, p in zip(found, people, strict=True)]
    assert np.mean(held) >= 0.89


def test_contrasts_are_fitted_on_a_log_axis_and_reported_as_contrasts():
    contrast = 0.001 * 2 ** np.arange(0, 4, 0.5)
    correct = np.round(4000 * (0.99 - 0.49 * np.exp(-((contrast / 0.004) ** 3))))
    (fit,) = fit_psychometric({"contrast": contrast, "correct": correct, "n": 4000}, alternatives=2)
    assert fit.form.is_log and fit.function.beta.value == pytest.approx(3, rel=0.02)
    assert fit.threshold.value == pytest.approx(0.004 * np.log(0.49 / 0.24) ** (1 / 3), rel=0.005)


def test_a_task_that_gets_harder_with_the_level_is_the_mirror_image():
    (rising,), (falling,) = fit_psychometric(COUNTS), fit_psychometric({**COUNTS, "level": [10, 8, 6, 4, 2]})
    assert falling.threshold.value == pytest.approx(12 - rising.threshold.value)
    assert falling.slope.value == pytest.approx(-rising.slope.value, rel=1e-3)


@pytest.mark.parametrize("correct, side, level", [([40] * 5, "below", 2), ([19, 22, 20, 18, 21], "above", 10)])
def test_a_threshold_beyond_the_levels_is_a_bound_and_no_number(correct, side, level):
    fits = fit_psychometric({**COUNTS, "correct": correct})
    (fit,) = fits.to_dict()["fits"]
    assert fit["threshold"] is None and fit["threshold_beyond"] == {"side": side, "level": level}
    assert f"{side} {level}" in repr(fits)


def test_counts_that_scatter_too_much_widen_the_intervals():
    table = {"level": range(8), "correct": [50, 72, 52, 85, 66, 97, 83, 99], "trials": 100}
    fits = fit_psychometric(table, alternatives=2)
    assert fits[0].function.dispersion > 4 and "fits badly" in repr(fits)
    assert np.ptp(fits[0].threshold.interval) > 2.5


def test_a_group_has_its_mean_threshold_and_a_slope_that_pooling_would_flatten():
    random = np.random.default_rng(0)
    people = [Hearer(random) for _ in range(12)]
    (fit,) = fit_psychometric(pd.concat(p.constant(200).assign(subject=i) for i, p in enumerate(people)))
    own = [person.function.threshold.value for person in fit.people]
    assert fit.threshold.interval == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval(), abs=0.02)
    assert fit.slope.value == pytest.approx(stats.gmean([person.slope(0.75) for person in people]), rel=0.15)


def test_a_difference_within_participants_shows_through_their_spread():
    random = np.random.default_rng(0)
    tables = [
        Hearer(random, centre=centre + shift).constant(200).assign(subject=centre, condition=name)
        for centre in range(0, 40, 5)
        for name, shift in (("quiet", 0), ("noise", 3))
    ]
    quiet, noise = fit_psychometric(pd.concat(tables))
    assert noise.against(quiet).interval == pytest.approx((3, 3), abs=1.2) and np.ptp(noise.threshold.interval) > 15


def test_a_match_gives_the_point_of_subjective_equality_and_the_jnd():
    random, level = np.random.default_rng(0), np.repeat(np.arange(54, 70, 2), 1000)
    answer = np.where(random.normal(level, 2) > 61.5, "test", "standard")
    fits = fit_psychometric({"level": level, "standard": 60, "answer": answer})
    assert fits[0].threshold.value == pytest.approx(61.5, abs=0.15) and "PSE" in repr(fits)
    assert fits[0].function.jnd.value == pytest.approx(2 * 0.6745, rel=0.06)
    worded = fit_psychometric({"level": level, "response": np.where(answer == "test", "louder", "softer")})
    assert worded[0].threshold == fits[0].threshold


def test_catch_trials_give_the_floor_of_a_yes_no_function_and_are_not_left_out():
    random, level = np.random.default_rng(0), np.repeat([0, 1, 2, 3, 4], 2000)
    table = {"level": np.where(level, level, np.nan), "catch": level == 0, "answer": random.normal(level) > 1.3}
    (fit,) = fit_psychometric(table)
    assert fit.function.guess.value == pytest.approx(stats.norm.sf(1.3), abs=0.015)
    assert [each.d_prime.value for each in fit.overall.levels[:3]] == pytest.approx([1, 2, 3], abs=0.15)


@pytest.mark.parametrize("task", TASKS)
def test_d_prime_follows_the_model_of_each_task(task):
    table, options = TASKS[task](1.6, 40_000, np.random.default_rng(0))
    assert fit_psychometric(table, **options)[0].d_prime.value == pytest.approx(1.6, abs=0.06)


def test_bias_is_the_criterion():
    random = np.random.default_rng(0)
    assert fit_psychometric(yes_no(1.5, 40_000, random)[0])[0].overall.bias.value == pytest.approx(0.3, abs=0.03)
    fits = fit_psychometric(forced_choice(2, bias=0.7)(1, 40_000, random)[0])
    assert fits[0].overall.bias.value == pytest.approx(0.7 / np.sqrt(2), abs=0.03)
    assert "favours the answer 1" in repr(fits)
    assert "he answer 1 was given" in repr(fit_psychometric(forced_choice(4, bias=1)(1, 300, random)[0]))


def test_abx_has_exact_binomial_tests_for_each_listener_and_the_group(tmp_path):
    (path := tmp_path / "abx.csv").write_text("listener,correct,trials\nA,12,16\nB,16,16\nC,9,16\nD,0,16\n")
    (fit,) = fitted(path, "--task", "abx")["fits"]
    for person, k in zip(fit["participants"], [12, 16, 9, 0], strict=True):
        assert person["p"] == pytest.approx(stats.binomtest(k, 16, alternative="greater").pvalue)
        assert person["proportion_correct_interval"] == pytest.approx(stats.binomtest(k, 16).proportion_ci())
    assert fit["p_pooled"] == pytest.approx(stats.binomtest(37, 64, alternative="greater").pvalue)
    assert fit["p"] == pytest.approx(stats.ttest_1samp([12, 16, 9, 0], 8, alternative="greater").pvalue)
    assert fit["participants"][1]["d_prime_interval"][1] is None and fit["participants"][3]["d_prime"] == 0
    assert fit["participants"][3]["d_prime_interval"] == pytest.approx([0, 1.7], abs=0.1)


def test_abx_results_of_different_codecs_stay_apart():
    table = {"listener": list("abab"), "codec": ["mp3", "mp3", "aac", "aac"], "correct": [15, 14, 8, 9], "trials": 16}
    assert [fit.overall.levels[0].tally.correct for fit in fit_psychometric(table, task="abx")] == [29, 17]


def test_a_table_of_hits_and_false_alarms_has_fishers_test():
    (fit,) = fit_psychometric({"Hits": [14], "Misses": [6], "False alarms": [7], "Correct rejections": [23]})
    assert fit.d_prime.value == pytest.approx(stats.norm.ppf(14 / 20) - stats.norm.ppf(7 / 30))
    assert fit.overall.levels[0].p == pytest.approx(stats.fisher_exact([[14, 6], [7, 23]], "greater").pvalue)


def test_every_form_of_the_same_counts_gives_the_same_fit(tmp_path):
    level, correct, trials = map(np.array, COUNTS.values())
    expected, rows = fit_psychometric(COUNTS)[0].threshold, trials_of(COUNTS)
    forms = [
        rows.sample(frac=1, random_state=0),
        rows.assign(correct=np.where(rows["correct"], "Correct", "Wrong")),
        rows.rename(columns={"level": "gap_ms", "correct": "key_resp.corr"}).assign(trial=range(200)),
        pd.DataFrame({"level": rows["level"], "target": 2, "response": rows["correct"] + 1}).pipe(_both_intervals),
        rows.map("{:e}".format),
        rows.assign(target=rows.index % 2 + 1),
        rows.assign(
            correct=(side := np.where(rows.index % 2, "A", "B")),
            answer=np.where(rows["correct"] == (side == "A"), "A", "B"),
        ),
        rows.value_counts().reset_index(),
        np.transpose([level, correct, trials]),
        {"Intensity": level, "nCorrect": correct, "nIncorrect": trials - correct},
        {"x": level, "percent correct": 100 * correct / trials, "N": trials},
        {"level": level, "correct": correct / trials, "n": trials},
        {"level": level, "correct": correct, "count": trials},
    ]
    for form in forms:
        assert fit_psychometric(form)[0].threshold == expected, form
    lines = [f"{row[0]},0;{row[1]};{row[2]}" for row in zip(level, correct, trials, strict=True)]
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["Versuch 1", "", "Pegel;Richtig;Trials", *lines, ";;"]), "utf-8-sig"
    )
    (fit,) = fitted(path, "--model", "psychometric", "--column", "correct=Richtig")["fits"]
    assert fit["threshold"] == expected.value


def _both_intervals(table):
    return table.assign(**{name: np.where(table.index % 2, 3 - table[name], table[name]) for name in table.columns[1:]})


def test_conditions_are_fitted_apart_and_practice_is_left_out():
    rows = pd.concat(
        trials_of(COUNTS).assign(frequency_hz=hz, level=lambda t, hz=hz: t["level"] + hz) for hz in (20, 5)
    )
    rows = pd.concat([rows, rows[:30].assign(correct=0, practice=True)]).assign(hand=lambda t: np.arange(len(t)) % 2)
    fits = fit_psychometric(rows)
    assert [fit.group for fit in fits] == [{"frequency_hz": "5"}, {"frequency_hz": "20"}]
    assert fits[1].threshold.value - fits[0].threshold.value == pytest.approx(15)
    difference = fits.to_dict()["fits"][1]["against_first_interval"]
    assert np.mean(difference) == pytest.approx(15, abs=0.05)
    assert np.ptp(difference) == pytest.approx(np.sqrt(2) * np.ptp(fits[0].threshold.interval), rel=0.1)
    named = fit_psychometric(rows.assign(frequency_hz=rows["frequency_hz"].astype(str) + " Hz"))
    assert [fit.group["frequency_hz"] for fit in named] == ["5 Hz", "20 Hz"]
    assert "30 practice" in repr(fits) and "pooled over 'hand'" in repr(fits)
    assert len(fit_psychometric(rows, by="hand")) == 4 and len(fit_psychometric(rows, pool="frequency_hz")) == 1


@pytest.mark.parametrize(
    "changes, options, message",
    [
        ({"correct": [21, 24, 41, 38, 39]}, {}, "row 2: 'correct' is more than the number of trials"),
        ({"level": [2, "loud", 6, 8, 10]}, {}, "row 1: 'level' is 'loud'"),
        ({"level": [2, None, 6, 8, 10]}, {}, "row 1: 'level' is empty"),
        ({"level": ["250", "500", "1,000", "2,000", "4,000"]}, {}, "could be 1.000 or 1000"),
        ({"participant": [*"aaaa", None]}, {}, "row 4: 'participant' is empty"),
        ({"trials": [40, 40, -1, 40, 40]}, {}, "whole number"),
        ({"correct": [8, 11, 20, 35, 39]}, {}, "Give --alternatives"),
        ({"correct": [0, 1, 0, 1, 1]}, {}, "holds no counts"),
        ({"correct": [19, 16, 9, 2, 1]}, {"alternatives": 2}, "Fewer answers are correct than by guessing"),
        ({"target": [0.7, 0.7, 0.8, 0.8, 0.8]}, {}, "--by target"),
        ({"level": [-2, 4, 6, 8, 10]}, {"spacing": "log"}, "no logarithm"),
        ({}, {"target": 75}, "Write it like 0.75"),
        ({}, {"target": 0.5}, "between 0.5 and 1"),
        ({}, {"task": "abc"}, "The tasks are"),
        ({}, {"shape": "cubic"}, "The shapes are"),
        ({}, {"task": "oddity", "alternatives": 2}, "3 to 5 alternatives"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(changes, options, message):
    with pytest.raises(Refusal, match=message):
        fit_psychometric(COUNTS | changes, **options)


def test_the_command_picks_the_model_and_the_report_draws_tracks_functions_and_the_curve(tmp_path):
    random = np.random.default_rng(0)
    tracks = [Hearer(random).track(50).assign(participant="<b>", frequency_hz=hz) for hz in (500, 2000)]
    pd.concat(tracks).assign(task="3afc").to_csv(path := tmp_path / "tracks.csv", index=False)
    assert "Forced choice among 3" in command("report", path, "--figures", tmp_path / "figures")
    page = (tmp_path / "tracks-report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "Weibull function of level_db with a lower asymptote of 1/3" in page
    drawn = [figure.name.split("-")[1].removesuffix(".svg") for figure in sorted((tmp_path / "figures").iterdir())]
    assert drawn == ["thresholds", "functions", "tracks", "functions", "tracks"]
    assert "--order-effect is not for the model 'psychometric'" in refusal("fit", path, "--order-effect")


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    judge_differences(np.arange(7.0), np.random.default_rng(0), repetitions=2).to_csv("triads.csv", index=False)
    run_example("fit_psychometric(")
    run_example("fit_mlds(")
    printed = capsys.readouterr().out
    assert "Threshold" in printed and "normalised" in printed


def test_the_shapes_load_without_pandas():
    code = "import sys, psyrig.scaling.psychometric.shapes; assert not {'pandas', 'scipy.stats'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "procedure",
    [
        'task = "intervals"\nalternatives = 3',
        'task = "odd-one-out"\nmethod = "up-down"\ntracks = 2',
        'task = "abx"',
        'task = "same-different"',
        'task = "yes-no"',
        'task = "match"',
        'task = "intervals"\neasier = "lower"',
    ],
)
def test_a_session_of_each_task_gives_its_observers_threshold(tmp_path, procedure):
    booth = ThresholdBooth.of(tmp_path, f"{DETECTION}{procedure}\ntrials = 80\n[simulation]\nvalues = -41")
    (fit,) = fit_psychometric(booth.run().rows())
    assert fit.threshold.value == pytest.approx(-41, abs=4.5) and covers(fit.threshold, booth.estimates()[0].value)
    assert fit.variation.name == "level_dbfs" and not fit.task.is_assumed and fit.overall.is_tracked


def test_a_track_without_an_error_shows_by_its_steps_which_way_is_harder():
    for levels, side in ((range(20), "above"), (range(20, 0, -1), "below")):
        assert fit_psychometric({"level": levels, "correct": 1, "track": 1})[0].function.beyond[0] == side


def test_a_track_that_stays_within_a_few_db_does_not_pass_for_a_steep_function():
    levels = [20, 19, 19, 20, 20, 19, 19, 18, 19, 19, 20, 20, 19, 19, 18, 19, 19, 19, 18, 19]
    (fit,) = fit_psychometric({"level_db": levels, "correct": [1, 1, 0, 1, 1] * 4}, alternatives=2, target=0.794)
    assert np.ptp(fit.threshold.interval) > 5 and covers(fit.function.beta, 2)


@pytest.mark.parametrize("method, shape, width", [("bayes", "normal", 25), ("up-down", "logistic", 6)])
def test_short_matches_give_the_true_jnd_live_in_the_fit_and_for_the_group(method, shape, width):
    random = np.random.default_rng(0)
    runs = [short_run(random, "match", method, 24, width, shape) for _ in range(48)]
    table = pd.concat(own.assign(participant=i) for i, (_, own, _) in enumerate(runs))
    (fit,) = fit_psychometric(table, task="match", shape=shape)
    live, own = [track.estimate().width for track, *_ in runs], [each.function.width.value for each in fit.people]
    assert [np.median(live), np.median(own), fit.function.width.value] == pytest.approx([width] * 3, rel=0.2)


@pytest.mark.parametrize(
    "procedure",
    [
        'curve = "frequency_hz"\ntrials = 8\n' + DETECTION,
        'task = "yes-no"\ntrials = 12\n' + DETECTION,
        'task = "match"\ntrials = 15\ntarget = 0.6\n' + DETECTION,
        'vary = "frequency_hz"\ndifference = true\nrange = [0.5, 200]\ntrials = 20',
        'easier = "lower"\n' + DETECTION + "trials = 40\n[simulation]\nvalues = -100",
    ],
)
def test_a_fit_gives_the_thresholds_that_the_monitor_showed(tmp_path, procedure):
    rows = [TONE.replace('name = "tone"', f'name = "{hz}"').replace("1000", str(hz)) for hz in (250, 500, 1000)]
    booth = ThresholdBooth.of(tmp_path, procedure, rows).run()
    for fit, live in zip(fit_psychometric(booth.rows()), booth.estimates(), strict=True):
        if live.warns:
            assert fit.function.beyond == ("below", live.value)
        else:
            assert [fit.threshold.value, *fit.threshold.interval] == pytest.approx([live.value, *live.interval], 1e-3)


def test_a_group_of_guessers_has_no_d_prime_though_nobodys_is_negative():
    table = {"listener": range(20), "correct": np.random.default_rng(0).binomial(16, 0.5, 20), "trials": 16}
    found = fit_psychometric(table, task="abx")[0].d_prime
    assert found.interval[0] == 0 and 0.5 < found.interval[1] < 1.2


def test_guessers_seldom_get_a_threshold():
    correct = np.random.default_rng(0).binomial(10, 0.5, 6 * 30)
    table = {"participant": np.arange(180) // 6, "level": np.arange(180) % 6, "correct": correct, "trials": 10}
    assert sum(bool(each.function.threshold) for each in fit_psychometric(table, alternatives=2)[0].people) <= 5


def test_a_group_on_a_curve_keeps_its_notch_and_its_slope():
    random, truth = np.random.default_rng(0), np.array([-28, -30, -24, -32, -30])
    fits = fit_psychometric(pd.concat(on_a_curve(random, truth, 25).assign(participant=i) for i in range(16)))
    assert [fit.threshold.value for fit in fits] == pytest.approx(truth, abs=1) and covers(fits[2].against(fits[3]), 8)
    assert stats.gmean([fit.function.width.value for fit in fits]) == pytest.approx(12, rel=0.35)
