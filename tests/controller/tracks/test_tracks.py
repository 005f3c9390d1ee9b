"""Tracks alone, as a script uses them. benchmarks/thresholds.py has the figures on thousands of observers."""

import copy
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from psyrig.controller.tracks import ThresholdCurve, create
from psyrig.controller.tracks.up_down import rule_target
from psyrig.scaling.psychometric.shapes import WEIBULL

LEVELS = range(-50, 1)
ADAPTIVE = ["bayes", "up-down"]


def listener(threshold, seed, chance=0.5, target=0.794, sd=4.0):
    """Of another shape than the track assumes, with 2% lapses."""
    draw, rise = random.Random(seed), 0.98 - chance
    shift = ndtri((target - chance) / rise)
    return lambda level: draw.random() < chance + rise * ndtr((level - threshold) / sd + shift)


def run(track, respond, trials):
    for _ in range(trials):
        track.record(level := track.next_level(), respond(level))
    return track


def levels_for(track, answers):
    for answer in answers:
        track.record(track.next_level(), answer == "+")
    return [level for level, _ in track.responses]


@pytest.mark.parametrize(("name", "trials", "max_error"), [("bayes", 60, 1.9), ("up-down", 120, 2.2)])
@pytest.mark.parametrize(("chance", "target"), [(0.5, 0.794), (0.5, 0.75), (0.25, 0.625), (0, 0.5)])
def test_a_track_finds_the_target_and_its_interval_covers(name, trials, max_error, chance, target):
    errors, covered = [], []
    for seed in range(40):
        threshold = random.Random(-seed).uniform(-39, -11)
        track = create(name, LEVELS, chance, target, seed)
        estimate = run(track, listener(threshold, seed, chance, target), trials).estimate()
        errors.append(estimate.value - threshold)
        covered.append(estimate.interval[0] <= threshold <= estimate.interval[1])
    assert math.sqrt(np.mean(np.square(errors))) < max_error and abs(np.mean(errors)) < 0.9
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("name", ADAPTIVE)
def test_the_interval_covers_where_the_function_is_far_wider_than_expected(name):
    tracks = [run(create(name, range(-8, 9), 0.5, 0.794, seed), listener(1, seed), 60) for seed in range(60)]
    assert np.mean([low <= 1 <= high for _, (low, high), *_ in (track.estimate() for track in tracks)]) >= 0.85


def test_three_down_one_up_follows_the_rule_and_averages_its_last_reversals():
    track = create("up-down", LEVELS, 0.5, 0.794, 1, reversals_per_step=1, reversals=2)
    assert levels_for(track, "++++++++-+++") == [0, 0, 0, -8, -8, -8, -16, -16, -16, -12, -12, -12]
    assert track.ending is None
    assert levels_for(track, "+-+++")[12:] == [-14, -14, -12, -12, -12]
    assert track.ending == "reversals" and track.estimate().value == pytest.approx(-13)


def test_a_weighted_track_steps_up_three_times_as_far_for_75_percent():
    track = create("up-down", LEVELS, 0.5, 0.75, 1, down=1, steps=[2], start=-20)
    assert levels_for(track, "++-++") == [-20, -22, -24, -18, -20]


def test_the_rules_converge_where_levitt_says():
    assert [rule_target(*rule) for rule in [(1, 1), (2, 1), (3, 1), (4, 1), (1, 2)]] == [
        0.5,
        0.707,
        0.794,
        0.841,
        0.293,
    ]


def test_steps_on_a_logarithmic_axis_are_factors_and_lower_may_be_easier():
    options = {"continuous": True, "spacing": "log", "easier": "lower", "steps": [2], "down": 1}
    assert levels_for(create("up-down", [0.001, 1], 0, 0.5, 1, **options), "+++-+") == [
        0.001,
        0.002,
        0.004,
        0.008,
        0.004,
    ]


@pytest.mark.parametrize("name", ADAPTIVE)
def test_levels_in_equal_ratios_are_tracked_as_their_decibels_are(name):
    in_db = run(create(name, LEVELS, 0.5, 0.794, 1), listener(-30, 1), 60).estimate()
    respond, contrasts = listener(-30, 1), 10 ** (np.array(LEVELS) / 20)
    track = run(create(name, contrasts[::-1], 0.5, 0.794, 1), lambda level: respond(20 * math.log10(level)), 60)
    assert 20 * np.log10([track.estimate().value, *track.estimate().interval]) == pytest.approx(
        [in_db.value, *in_db.interval], abs=0.01
    )


@pytest.mark.parametrize("name", [*ADAPTIVE, "constant"])
def test_a_replay_or_a_copy_goes_on_as_the_track_does_and_only_given_levels_come(name):
    levels = [-40, -31.5, -25, -22, -20, -12, 3]
    track, replayed = run(create(name, levels, 0.5, 0.75, 7), listener(-23, 1), 30), create(name, levels, 0.5, 0.75, 7)
    for response in track.responses:
        replayed.record(*response)
    ends = [
        run(each, listener(-23, 2), 20)
        for each in (copy.deepcopy(track), pickle.loads(pickle.dumps(track)), replayed, track)
    ]
    assert len({(tuple(each.responses), each.estimate()) for each in ends}) == 1
    assert {level for level, _ in track.responses} <= set(levels)


@pytest.mark.parametrize("name", ADAPTIVE)
@pytest.mark.parametrize(("threshold", "limit", "end"), [(30, "easiest", 0), (-80, "hardest", -50)])
def test_a_track_stops_at_a_limit_and_says_so(name, threshold, limit, end):
    tracks = []
    for seed in range(20):
        track, respond = create(name, LEVELS, 0.5, 0.794, seed, trials=80), listener(threshold, seed)
        while not track.ending:
            run(track, respond, 1)
        tracks.append(track)
    stopped = [track.estimate() for track in tracks if track.ending == limit]
    assert len(stopped) >= 18
    assert all(each.limit == limit and each.value == end for each in stopped)
    assert all(each.interval[0] <= threshold <= each.interval[1] for each in stopped)


def test_the_bayesian_track_stops_at_its_precision_and_has_it():
    errors = []
    for seed in range(60):
        track, respond = create("bayes", LEVELS, 0.5, 0.794, seed, precision=1.5), listener(-20, seed)
        while not track.ending:
            run(track, respond, 1)
        assert track.ending == "precision" and track.estimate().error <= 1.5
        errors.append(track.estimate().value + 20)
    assert 0.9 < math.sqrt(np.mean(np.square(errors))) < 2


def test_the_bayesian_track_learns_the_slope():
    def width(true, seed):
        draw, track = random.Random(seed), create("bayes", LEVELS, 0.5, 0.794, seed)
        run(track, lambda level: draw.random() < WEIBULL.proportion(level, -25, true, 0.5, 0.02, 0.794), 300)
        return track.estimate().width

    steep, shallow = (np.median([width(true, seed) for seed in range(9)]) for true in (6, 26))
    assert 4 < steep < 10.5 and 18 < shallow < 34  # it expects 12


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from([*ADAPTIVE, "constant"]),
    st.sets(st.integers(-1000, 1000), min_size=2, max_size=70),
    st.sampled_from([(0, 0.5), (0, 0.16), (0.25, 0.4), (0.5, 0.97)]),
    st.fixed_dictionaries({"continuous": st.booleans(), "easier": st.sampled_from(["higher", "lower"])}),
    st.lists(st.booleans(), max_size=60),
)
def test_any_answers_keep_the_levels_in_range_and_the_estimate_in_its_interval(name, levels, design, options, answers):
    track = create(name, levels, *design, 1, **options)
    for correct in answers:
        track.record(level := track.next_level(), correct)
        assert min(levels) <= level <= max(levels)
    value, (low, high), *_ = track.estimate()
    assert math.isfinite(value) and low <= value <= high


def test_constant_stimuli_come_equally_often_in_an_order_of_the_seed():
    orders = [levels_for(create("constant", [1, 2, 3, 4, 5], 0.5, 0.75, seed), "+" * 20) for seed in (1, 2)]
    assert orders[0] != orders[1]
    assert all(sorted(orders[0][start : start + 5]) == [1, 2, 3, 4, 5] for start in range(0, 20, 5))


def test_conditions_on_a_curve_help_each_other_and_a_notch_is_found():
    frequencies, smooth = 125 * 2 ** np.arange(8), -35 + 60 * (np.linspace(0, 1, 8) - 0.4) ** 2

    def errors(thresholds, seed, shares):
        tracks = [create("bayes", LEVELS, 0.5, 0.794, seed) for _ in thresholds]
        listeners = [listener(threshold, f"{seed}/{threshold}") for threshold in thresholds]
        curve = ThresholdCurve(tracks, frequencies)
        for trial in range(8 * 30):
            if shares:
                condition = curve.next_condition()
                curve.record(condition, level := tracks[condition].next_level(), listeners[condition](level))
            else:
                run(tracks[trial % 8], listeners[trial % 8], 1)
        return [track.estimate().value for track in tracks] - thresholds

    alone, shared = (np.abs([errors(smooth, seed, shares) for seed in range(15)]) for shares in (False, True))
    assert shared.mean() < 0.85 * alone.mean()
    notched = np.abs([errors(smooth + 15 * (np.arange(8) == 4), seed, True) for seed in range(15)])
    assert np.median(notched[:, 4]) < 2.5 and notched.mean() < alone.mean()


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("quest", LEVELS, 0.5, 0.75), {}, "bayes, up-down"),
        (("bayes", [3, 3], 0.5, 0.75), {}, "two different levels"),
        (("bayes", [1, math.nan], 0.5, 0.75), {}, "finite"),
        (("bayes", LEVELS, 0.5, 79.4), {}, "proportions"),
        (("up-down", LEVELS, 0.5, 0.5), {}, "between chance"),
        (("bayes", LEVELS, 0.5, 0.75), {"spacing": "log"}, "above 0"),
        (("up-down", [1, 10, 100], 0.5, 0.75), {"steps": [0.1]}, "factor above 1"),
    ],
)
def test_bad_arguments_are_named(arguments, options, words):
    with pytest.raises(ValueError, match=words):
        create(*arguments, seed=1, **options)


def test_a_yes_no_track_that_stops_soon_has_an_interval_among_its_levels():
    overshoots = []
    for seed in range(40):
        track, respond = create("bayes", LEVELS, 0, 0.5, seed, precision=1.5), listener(-22, seed, 0.03, 0.5)
        while not track.ending:
            run(track, respond, 1)
        overshoots.append(min(track.responses)[0] - track.estimate().interval[0])
    assert np.quantile(overshoots, 0.9) < 1.5
