"""Threshold studies, from the study file to the export's rows."""

import math
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise

import numpy as np
import pytest

from psyrig.controller.checking.plan import Plan
from psyrig.controller.checking.summary import summarise
from psyrig.controller.simulating.rehearsal import rehearse
from psyrig.records.tables.codebook import MEANINGS, columns_of
from psyrig.scaling import fit_psychometric
from psyrig.study.errors import UserError
from support.core import Booth, planned
from support.sessions import psyrig
from support.thresholds import DETECTION, TONE, ThresholdBooth, write_study

TWO = (TONE + ', role = "reference"', 'name = "other", generator = "noise", duration_s = 0.1')
CURVE = [
    f'name = "{hz} {ear}", generator = "tone", frequency_hz = {hz}, ear = "{ear}"'
    for ear in "ab"
    for hz in (250, 500, 1000)
]
DISC = 'name = "disc", pattern = "disc", size_deg = 2, contrast = 0.5, duration_s = 0.1'
DIFFERENCE = 'vary = "frequency_hz"\ndifference = true\nrange = [0.5, 200]\n'


def rehearsals(folder, procedure, rows=(TONE,), observers=12):
    plan = planned(write_study(folder, procedure, rows))
    return [rehearse(plan.study, plan.started(simulated=True), 1, seed, 2000) for seed in range(observers)]


@pytest.mark.parametrize(
    ("procedure", "rows", "truth", "max_error"),
    [
        (DETECTION, [TONE], -52, 2),
        (DETECTION + "alternatives = 4", [TONE], -38, 2),
        (DETECTION + 'method = "up-down"', [TONE], -52, 2.8),
        (DETECTION + 'method = "up-down"\ndown = 1\ntarget = 0.75\nsteps = [3, 1]\nreversals = 16', [TONE], -52, 2.8),
        (DETECTION + 'task = "yes-no"', [TONE], -52, 2),
        ('vary = "level_dbfs"\nmethod = "constant"\nlevels = [-58, -54, -50, -46]\nrepetitions = 15', [TONE], -52, 2),
        (
            'vary = "masker_level_dbfs"\nrange = [-70, -25]\neasier = "lower"\nstandard = { present = 0 }',
            [TONE + ', masker = "noise"'],
            -40,
            2,
        ),
        (DIFFERENCE + 'task = "odd-one-out"', [TONE], 4, 3.8),
        (DIFFERENCE + 'task = "abx"', [TONE], 20, 3.8),
        (DIFFERENCE + 'task = "same-different"', [TONE], 20, 3.8),
        (DETECTION + 'task = "match"', TWO, -36, 2.2),
        ('task = "order"\nrange = [-0.2, 0.2]\n[text]\nlabels = ["Tone", "Noise"]', TWO, 0.04, 0.018),
    ],
)
def test_each_task_and_method_finds_the_simulated_threshold(tmp_path, procedure, rows, truth, max_error):
    found = [
        each.estimates.values[0] for each in rehearsals(tmp_path, f"{procedure}\n[simulation]\nvalues = {truth}", rows)
    ]
    errors = [20 * math.log10(each.value / truth) if DIFFERENCE in procedure else each.value - truth for each in found]
    assert math.sqrt(np.mean(np.square(errors))) < max_error
    assert np.mean([each.interval[0] <= truth <= each.interval[1] for each in found]) >= 0.75


def test_one_interval_at_random_has_the_target_and_the_export_says_which(tmp_path):
    booth = ThresholdBooth.of(tmp_path, DETECTION + "alternatives = 3\ntrials = 60").run()
    for trial, row in zip(booth.trials(), booth.rows(), strict=True):
        (target,) = [item for item in trial.items if item.parameters.get("present") != 0]
        assert target.parameters == {"level_dbfs": row["level"]} and target.label == row["correct_answer"]
        assert [(item.position, item.label) for item in trial.items] == [(0, "1"), (1, "2"), (2, "3")]
        assert row["correct"] == (row["answer"] == row["correct_answer"]) and row["answer"] == str(
            row["chosen_position"]
        )
        assert len({item.seed for item in trial.items}) == 3 and trial.quiet
    assert min(Counter(row["correct_answer"] for row in booth.rows()).values()) > 8
    assert [column for column in columns_of(booth.rows()) if column not in MEANINGS and "_" not in column] == []


def test_x_is_a_or_b_and_each_version_meets_its_own_standard(tmp_path):
    rows = [f'name = "{name}", generator = "tone", frequency_hz = {500 + i}' for i, name in enumerate("pPqQ")]
    rows[1], rows[3] = rows[1] + ', against = "p"', rows[3] + ', against = "q"'
    booth = ThresholdBooth.of(tmp_path, 'task = "abx"\ntrials = 12', rows).run()
    for trial, row in zip(booth.trials(), booth.rows(), strict=True):
        a, b, x = trial.items
        assert {a.name, b.name} == {row["condition"], row["condition"].lower()}
        assert x.role == "reference" and x.name == {"a": a, "b": b}[row["correct_answer"]].name
    assert Counter(row["condition"] for row in booth.rows()) == {"P": 12, "Q": 12}


@pytest.mark.parametrize(("task", "share"), [("yes-no", 0.25), ("same-different", 0.5)])
def test_catch_trials_have_no_signal_and_do_not_move_a_track(tmp_path, task, share):
    booth = ThresholdBooth.of(tmp_path, f'{DETECTION}task = "{task}"\nmethod = "up-down"\nreversals = 60').run()
    rows = booth.rows()
    for trial, row, following in zip(booth.trials(), rows, rows[1:], strict=False):
        present = [item.parameters.get("present", 1) for item in trial.items]
        assert row["signal"] == (present == [1] if task == "yes-no" else len(set(present)) == 2)
        assert (row["correct_answer"] in ("yes", "different")) == row["signal"]
        assert row["signal"] or following["level"] == row["level"]
    assert np.mean([not row["signal"] for row in rows]) == pytest.approx(share, abs=0.15)


def test_a_difference_is_added_to_a_roved_standard_and_frozen_noise_holds_within_a_trial(tmp_path):
    roving = "rove = { offset_db = [-5, 5] }\nrove_trials = { frequency_hz = [800, 1200] }\nfrozen = true\ntrials = 20"
    trials = ThresholdBooth.of(tmp_path, DIFFERENCE + roving).run().trials()
    for trial in trials:
        test, standard = (
            trial.items[index].parameters for index in (trial.correct.candidate, trial.correct.candidate - 1)
        )
        assert test["frequency_hz"] - standard["frequency_hz"] == pytest.approx(trial.columns["level"])
        assert 800 <= standard["frequency_hz"] <= 1200 and 0 < abs(test["offset_db"] - standard["offset_db"]) <= 10
    assert len({item.seed for trial in trials for item in trial.items}) == len(trials)


def test_an_asynchrony_delays_the_test_and_a_marker_comes_with_each_interval(tmp_path):
    booth = ThresholdBooth.of(tmp_path, 'task = "order"\nrange = [-0.25, 0.2]\n[text]\nlabels = ["T", "N"]', TWO)
    for _ in range(12):
        booth.to_question()
        standard, test = booth.presentation.items
        assert standard.onset_s == 0.3 and test.onset_s - 0.3 == pytest.approx(
            booth.presentation.trial.columns["level"]
        )
        booth.simulate(booth.observer)
    booth = ThresholdBooth.of(tmp_path, DETECTION + 'marker = "other"', [TONE, TWO[1]])
    booth.to_question()
    timeline = [(item.name, item.onset_s) for item in booth.presentation.items]
    assert timeline == [("tone", 0), ("other", 0), ("tone", 0.6), ("other", 0.6)]


@pytest.mark.parametrize(
    ("procedure", "rows"),
    [
        (DETECTION + 'curve = "frequency_hz"\ncurve_by = "ear"\ntrials = 8\nrove = { offset_db = [-3, 3] }', CURVE),
        (DETECTION + 'method = "up-down"\ntracks = 2\ntask = "yes-no"\ncriterion = 3', [TONE]),
        ('vary = "level_dbfs"\nmethod = "constant"\nlevels = [-50, -45, -40]\nrepetitions = 3', CURVE[:4]),
    ],
)
def test_a_session_that_is_resumed_or_undone_equals_an_unbroken_one(tmp_path, procedure, rows):
    unbroken, booth = ThresholdBooth.of(tmp_path, procedure, rows).run(), ThresholdBooth.of(tmp_path, procedure, rows)
    for count in (2, 9, 10, 23):
        booth.run(until=count).to_question()
        booth.present()
        wrong = 1 - booth.presentation.trial.answers.index(unbroken.rows()[count]["answer"])
        booth.press(wrong)
        booth.command("undo")
        booth.run(until=count + 1)
        Booth.__init__(booth, booth.started, booth.opened, booth.log)
    assert booth.run().trials() == unbroken.trials() and booth.estimates() == unbroken.estimates()


def test_tracks_interleave_and_a_curve_deals_out_its_trials(tmp_path):
    booth = ThresholdBooth.of(
        tmp_path, DETECTION + 'curve = "frequency_hz"\ncurve_by = "ear"\ntrials = 15', CURVE
    ).run()
    ears = [row["ear"] for row in booth.rows()]
    assert Counter(ears) == {"a": 45, "b": 45} and sum(a != b for a, b in pairwise(ears)) > 25
    assert {(row["conditions"], row["frequency_hz"]) for row in booth.rows()} == {
        ("frequency_hz|ear", hz) for hz in (250, 500, 1000)
    }
    assert booth.events("asked")[0].expected == 90


def test_a_track_stops_at_a_limit_and_the_journal_says_so(tmp_path):
    booth = ThresholdBooth.of(tmp_path, DETECTION + "[simulation]\nvalues = 10").run()
    (note,) = booth.events("noted")
    assert note.text == "The track of 'tone' stopped at a limit: the threshold lies above -20 dB FS."
    assert max(row["level"] for row in booth.rows()) == -20 and booth.estimates()[0].warns


def test_practice_is_easy_has_feedback_and_ends_at_its_criterion(tmp_path):
    booth = ThresholdBooth.of(tmp_path, DETECTION + "criterion = 3")
    for is_right in (True, True, False, True, True, True):
        booth.to_question()
        trial = booth.presentation.trial
        assert booth.presentation.block == 0 and trial.columns["level"] == -20
        booth.present()
        booth.press(trial.correct.candidate if is_right else 1 - trial.correct.candidate)
        assert booth.presentation.feedback == ("Correct" if is_right else "Wrong")
    assert booth.screens()[-1] == "practice_over" and "no wrong" not in booth.events("shown")[0].text
    booth.run(until=7)
    assert not booth.presentation.feedback
    deaf = ThresholdBooth.of(tmp_path, DETECTION + "criterion = 12\n[design]\npractice = 12\n[simulation]\nvalues = 10")
    assert "ended without 12 correct" in deaf.run(until=13).events("noted")[0].text


def test_a_trial_without_an_answer_in_time_comes_again_and_does_not_count(tmp_path):
    booth = ThresholdBooth.of(tmp_path, DETECTION + "time_limit_s = 0.9\ntrials = 30").run()
    rows = booth.rows()
    missed = [index for index, row in enumerate(rows) if not row["in_time"]]
    assert missed and len(rows) == 30 + len(missed)
    assert all(rows[i]["correct"] is None and rows[i]["level"] == rows[i + 1]["level"] for i in missed)


@pytest.mark.parametrize(
    ("procedure", "rows", "words"),
    [
        ('vary = "level_dbfs"\nrange = [-70, 10]', [TONE], "level_dbfs = 10"),
        (DETECTION.replace("-20", "-6") + "rove = { offset_db = [-5, 5] }", [TONE], "offset_db = 5"),
        ('vary = "level_dbsf"\nrange = [-70, -20]\nstandard = { present = 0 }', [TONE], "level_dbfs"),
        ('vary = "frequency_hz"\nrange = [1, 100]', [TONE], "difference = true"),
        ('vary = "am_hz"\nrange = [1, 100]\ndifference = true', [TONE], "has no am_hz"),
        ('vary = "level_dbfs"', [TONE], "range = [lowest, highest]"),
        (DIFFERENCE.replace("0.5", "0"), [TONE], "a little above 0"),
        ("range = [1, 2]", [TONE], "needs a parameter that varies"),
        (DETECTION + "down = 2", [TONE], 'down does not apply to method = "bayes"'),
        (DETECTION + "target = 79", [TONE], "proportions"),
        (DETECTION + 'method = "up-down"\ndown = 1', [TONE], "which guessing gives"),
        ('vary = "level_dbfs"\nlevels = [-50, -40]\nmethod = "up-down"\nsteps = [2]', [TONE], "finer levels"),
        (DETECTION + 'task = "same-different"\ncatch_rate = 0', [TONE], "Raise catch_rate"),
        (DIFFERENCE.replace("0.5", "-50"), [TONE], "on one side"),
        ('vary = "frequency_hz"\ndifference = true\nrange = [-100, -1]', [TONE], 'add easier = "lower"'),
        (DETECTION + "precison = 1", [TONE], "precision"),
        (DIFFERENCE + "precision = 0.1", [TONE], "factor above 1"),
        (DETECTION + 'task = "places"', [TONE], "side by side"),
        (DETECTION + 'task = "odd-one-out"\nalternatives = 2', [TONE], "3 or 4"),
        (DETECTION + 'task = "match"\nfeedback = true', TWO, "no correct answer"),
        ('task = "abx"', [TONE], "nothing to be compared with"),
        ('task = "order"\nrange = [-300, 300]', TWO, "in seconds"),
        ('task = "order"\nrange = [-0.3, 0.3]', TWO, "needs labels"),
        ('vary = "duration_s"\nrange = [0.01, 1]\ndifference = true', [DISC], "whole frames"),
        ('vary = "contrast"\nrange = [0.01, 1]\nrove = { duration_s = [0.1, 0.2] }', [DISC], "cannot be roved"),
        (DETECTION + 'marker = "beep"', [TONE], "no stimulus 'beep'"),
        (DETECTION + 'curve = "frequency_hz"', CURVE, "curve_by"),
        (DETECTION, [TONE + ', against = "tones"'], "not in its block"),
        (DETECTION + "[simulation]\nnoise = 3", [TONE], "`width`"),
    ],
)
def test_check_names_each_mistake(tmp_path, procedure, rows, words):
    with pytest.raises(UserError) as refusal:
        planned(write_study(tmp_path, procedure, rows))
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("procedure", "rate", "words"),
    [
        ("levels = [0.017, 0.033, 0.05, 2]\nstandard = { present = 0 }", "refresh_hz = 59.94", ""),
        ("levels = [0.017, 0.025, 0.05]\nstandard = { present = 0 }", "refresh_hz = 60", "Use 0.0167 or 0.0333"),
        ("levels = [0.01, 0.1]\ndifference = true\n[picture]\nduration_s = 1", "refresh_hz = 60", "0.01 s is 0.6"),
        ("levels = [0.017, 0.05]\nstandard = { present = 0 }", "", "add refresh_hz"),
    ],
)
def test_each_varied_duration_of_a_picture_is_whole_frames(tmp_path, procedure, rate, words):
    study = write_study(tmp_path, f'vary = "duration_s"\n{procedure}', [DISC.removesuffix(", duration_s = 0.1")])
    rig = tmp_path / "rig.toml"
    rig.write_text(f'name = "booth"\n[display]\nwidth_cm = 50\ndistance_cm = 60\nuncalibrated = true\n{rate}')
    with pytest.raises(UserError, match=words) if words else nullcontext():
        Plan.read(study, str(rig)).inspect()


def test_the_export_has_the_values_that_were_presented_and_not_the_rows_own(tmp_path):
    booth = ThresholdBooth.of(tmp_path, DETECTION + "rove = { frequency_hz = [500, 900] }").run(until=1)
    (row,), (trial,) = booth.rows(), booth.trials()
    for key in "level_dbfs", "frequency_hz":
        presented = [item.parameters[key] for item in trial.items]
        assert [float(cell) for cell in row[f"shown_{key}"].split("|")] == pytest.approx(presented)


def test_a_masker_gets_louder_after_correct_answers(tmp_path):
    procedure = 'vary = "masker_level_dbfs"\nrange = [-60, -25]\nstandard = { present = 0 }\nmethod = "up-down"'
    levels = [
        row["level"] for row in ThresholdBooth.of(tmp_path, procedure, [TONE + ', masker = "noise"']).run(4).rows()
    ]
    assert levels[:4] == [-60, -60, -60, -52]


def test_a_standard_may_state_the_varied_parameter_in_its_other_unit(tmp_path):
    procedure = 'vary = "am_depth_db"\nrange = [-40, 0]\nstandard = { am_depth = 0 }'
    (trial,) = ThresholdBooth.of(tmp_path, procedure, [TONE + ", am_hz = 20"]).run(until=1).trials()
    test, standard = (trial.items[index].parameters for index in (trial.correct.candidate, 1 - trial.correct.candidate))
    assert test == {"am_depth_db": trial.columns["level"]} and standard == {"am_depth": 0}


def test_check_and_the_methods_say_what_will_be_done(tmp_path):
    plan = planned(write_study(tmp_path, DETECTION + 'method = "up-down"\ndown = 2\nalternatives = 3\nsteps = [4, 2]'))
    for text in "\n".join(summarise(plan, None)), " ".join(plan.procedure.methods(plan.started())):
        assert "3-interval" in text and "from -70 to -20 dB FS" in text and "70.7% correct" in text
        assert "2-down-1-up track (steps of 4 and 2 dB," in text and "after 8 reversals" in text


def test_simulate_prints_trials_and_errors(tmp_path):
    write_study(tmp_path, DETECTION + "trials = 25\n[simulation]\nvalues = -47")
    output = psyrig("simulate", tmp_path, "--observers", "10", "--jobs", "1")
    assert "SIMULATED: 10 observers" in output and "takes 25 trials" in output and "tone   -47" in output
    assert (tmp_path / "simulation.pdf").stat().st_size > 1000


@pytest.mark.parametrize("method", ["bayes", "up-down"])
def test_an_observer_who_always_lapses_ends_at_the_easiest_level_in_the_fit_too(tmp_path, method):
    booth = ThresholdBooth.of(tmp_path, f'{DETECTION}method = "{method}"\n[simulation]\nlapse_rate = 1').run()
    assert booth.estimates()[0].warns and fit_psychometric(booth.rows())[0].function.beyond == ("above", -20)
