"""Observers and tables for psychometric functions and difference scales. The benchmarks use them too."""

from itertools import combinations
from random import Random

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from psyrig.controller.procedures.difference_selection import DifferenceSelector
from psyrig.controller.tracks import ThresholdCurve, create
from psyrig.scaling.psychometric.shapes import SHAPES

SCALES = {
    "power": lambda x, random: x ** np.exp(random.uniform(-1, 1)),
    "sigmoid": lambda x, random: np.tanh((x - random.uniform(0.3, 0.7)) * random.uniform(2, 5)),
    "uneven": lambda x, random: np.cumsum(random.gamma(2, size=len(x))),
}
RISES = {  # of the level in dB and a Weibull's β, each about as steep as the Weibull
    "weibull": lambda db, beta: 1 - np.exp(-(10 ** np.minimum(beta * db / 20, 3))),
    "logistic": lambda db, beta: expit(db * beta / 6),
    "d-prime": lambda db, beta: 2 * ndtr(10 ** np.minimum(0.8 * beta * db / 20, 3) / np.sqrt(2)) - 1,
}


class Hearer:
    """Thresholds from 11 to 39 dB, slopes from 2 to 4, and up to 4% lapses."""

    def __init__(self, random, rise="weibull", floor=0.5, centre=None):
        self.random, self.rise, self.floor = random, RISES[rise], floor
        self.centre = random.uniform(11, 39) if centre is None else centre
        self.beta, self.lapse = random.uniform(2, 4), random.uniform(0, 0.04)

    def proportion(self, level):
        return self.floor + (1 - self.floor - self.lapse) * self.rise(level - self.centre, self.beta)

    def threshold(self, target):
        levels = self.centre + np.linspace(-25, 15, 4001)
        return float(np.interp(target, self.proportion(levels), levels))

    def slope(self, target):
        level = self.threshold(target)
        return (self.proportion(level + 0.01) - self.proportion(level - 0.01)) / 0.02

    def constant(self, trials=40):
        levels = np.round(self.centre + self.random.normal(0, 2) + np.linspace(-12, 6, 7))
        correct = self.random.binomial(trials, self.proportion(levels))
        return pd.DataFrame({"level_db": levels, "correct": correct, "trials": trials})

    def track(self, trials=80):
        """3-down-1-up, with steps of 8, 4 and 2 dB."""
        rows, level, step, run, last = [], 48.0, 8.0, 0, 0
        for _ in range(trials):
            rows.append((level, correct := int(self.random.random() < self.proportion(level))))
            run = (run + 1) * correct
            if move := 1 if not correct else -(run % 3 == 0):
                step = max(step / 2, 2) if move == -last else step
                level, last = level + move * step, move
        return pd.DataFrame(rows, columns=["level_db", "correct"]).assign(track=1)


def short_run(random, task, method, trials, width, shape):
    """A track from -50 to 0 that expects a width of 12. Returns it, its trials, and the true threshold.

    Without `trials`, it stops at psyrig's default precision.
    """
    chance, target = (0.5, 0.794) if task == "2afc" else (0, 0.5)
    threshold, lapse = random.uniform(-33, -17), random.uniform(0, 0.04 if chance else 0.02)
    stop = {"trials": trials} if trials else {"trials": 200, "precision": 1.5}
    track = create(method, range(-50, 1), chance, target, 1, match=task == "match", **stop)
    while not track.ending:
        level = track.next_level()
        proportion = SHAPES[shape].proportion(level, threshold, width, chance or lapse, lapse, target)
        track.record(level, random.random() < proportion)
    return track, pd.DataFrame(track.responses, columns=["level_db", "correct"]).assign(track=1), threshold


def on_a_curve(random, thresholds, trials):
    """The export of one person whose functions are 12 dB wide, with so many trials for each condition."""
    tracks, lapse, rows = (
        [create("bayes", range(-50, 1), 0.5, 0.794, 1) for _ in thresholds],
        random.uniform(0, 0.04),
        [],
    )
    curve = ThresholdCurve(tracks, range(len(tracks)))
    for _ in range(trials * len(tracks)):
        level = tracks[place := curve.next_condition()].next_level()
        correct = random.random() < SHAPES["weibull"].proportion(level, thresholds[place], 12, 0.5, lapse, 0.794)
        curve.record(place, level, correct)
        rows.append({"place": place, "level": level, "correct": correct})
    task = {"task": "forced-choice", "alternatives": 2, "unit": "dB", "spacing": "linear", "target": 0.794}
    track = {"method": "bayes", "track": 1, "hardest": -50, "easiest": 0, "expected_width": 12, "curve": "place"}
    return pd.DataFrame(rows).assign(shown="a|a", group="", conditions="place", **task, **track)


def difference_scale(random, kind="power", n_levels=11, top=None):
    """From 0 to between 5 and 20 units of noise."""
    values = SCALES[kind](np.linspace(0, 1, n_levels), random)
    return (values - values[0]) / np.ptp(values) * (top or np.exp(random.uniform(np.log(5), np.log(20))))


def judge_differences(scale, random, size=3, repetitions=1, lapses=0.0):
    """The full design of triads or quadruples."""
    levels = np.array([*combinations(range(len(scale)), size)] * repetitions)
    values = scale[levels]
    second = ndtr(values[:, -1] - values[:, -2] - values[:, 1] + values[:, 0]) * (1 - lapses) + lapses / 2
    table = pd.DataFrame(levels + 1, columns=[f"S{place + 1}" for place in range(size)])
    return table.assign(resp=(random.random(len(table)) < second).astype(int))


def judge_adaptively(scale, random, size, trials, lapses=0.0):
    selector, draw, rows = DifferenceSelector(len(scale), size, "seed"), Random(random.random()), []
    for _ in range(trials):
        levels = selector.choose(draw)
        values = scale[list(levels)]
        second = random.random() < ndtr(values[-1] - values[-2] - values[1] + values[0]) * (1 - lapses) + lapses / 2
        selector.record(levels, second)
        rows.append([*levels, int(second)])
    return pd.DataFrame(rows, columns=[*(f"S{place + 1}" for place in range(size)), "resp"]).assign(adaptive=True)


def covers(measure, truth):
    return measure.interval[0] <= truth <= measure.interval[1]


# Observers that follow each task's decision rule trial by trial, and know no formula. Each gives a table and options.


def forced_choice(m, bias=0.0):
    def observe(d_prime, n, random):
        place = random.integers(m, size=n)
        felt = random.normal(size=(n, m)) + d_prime * np.eye(m)[place] + bias * (np.arange(m) == 0)
        return {"correct_answer": place + 1, "answer": felt.argmax(axis=1) + 1}, {}

    return observe


def odd_one_out(m):
    def observe(d_prime, n, random):
        felt = random.normal(size=(n, m)) + d_prime * (np.arange(m) == 0)
        farthest = np.abs(felt - felt.mean(axis=1, keepdims=True)).argmax(axis=1)
        return {"correct": farthest == 0}, {"task": "odd-one-out", "alternatives": m}

    return observe


def abx(rule):
    def observe(d_prime, n, random):
        is_b = random.random(n) < 0.5
        a, b, x = random.normal(size=(3, n)) + d_prime * np.array([np.zeros(n), np.ones(n), is_b])
        middle = d_prime / 2 if rule == "independent" else (a + b) / 2
        return {"x": np.where(is_b, "B", "A"), "answer": np.where((x - middle) * (b - a) > 0, "B", "A")}, {"rule": rule}

    return observe


def same_different(rule):
    def observe(d_prime, n, random):
        kinds = random.integers(2, size=(2, n))
        one, other = random.normal(size=(2, n)) + d_prime * (kinds - 0.5)
        says = one * other < 0 if rule == "independent" else np.abs(one - other) > 1.7
        return {"signal": kinds[0] != kinds[1], "answer": np.where(says, "different", "same")}, {"rule": rule}

    return observe


def yes_no(d_prime, n, random):
    """With a third of catch trials, and a criterion c of 0.3."""
    catch = random.random(n) < 1 / 3
    says = random.normal(size=n) + d_prime * (0.5 - catch) > 0.3
    return {"catch": catch, "response": np.where(says, "yes", "no")}, {}


TASKS = {
    "2AFC with a bias": forced_choice(2, bias=0.7),
    "3AFC": forced_choice(3),
    "4AFC": forced_choice(4),
    "odd one out of 3": odd_one_out(3),
    "odd one out of 4": odd_one_out(4),
    "ABX": abx("independent"),
    "ABX, differencing": abx("differencing"),
    "same or different": same_different("independent"),
    "same or different, differencing": same_different("differencing"),
    "yes or no": yes_no,
}
