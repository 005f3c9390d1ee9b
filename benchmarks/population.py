"""The joint fit of several simulated participants: the size of the group's scale, its intervals, and a shared pool.

No default was tuned on these seeds. Name parts to run only those: scales, pool, time.
"""

import argparse
import re
import time

import joblib
import numpy as np
import pandas as pd
from sampler_runs import Observer, create

from psyrig import scaling
from psyrig.scaling.bayes.gaps import JND_PER_NOISE
from psyrig.scaling.bayes.model import population_of
from support.observers import people

FIRST_SEED = 5_100_000
CASES = {
    "40 people × 30 pairs of 10 stimuli": {},
    "the same, random pairs": {"sampler": "random"},
    "the same, deviations of 0.25 JND": {"sampler": "random", "taste": 0.25},
    "the same, deviations of 0.5 JND": {"sampler": "random", "taste": 0.5},
    "the same, and 5% lapses": {"sampler": "random", "taste": 0.5, "lapse_rate": 0.05},
    "20 × 180 random pairs, half at 0.25 and half at 1.75": {"count": 20, "responses": 180, "gains": (0.25, 1.75)},
    "the same, each drawn from the two": {"count": 20, "responses": 180, "gains": (0.25, 1.75), "is_drawn": True},
    "3 × 200 random pairs, deviations of 0.5 JND": {"count": 3, "responses": 200, "taste": 0.5},
    "8 × 20 sets of 6 from a rough surface of 36, with columns, deviations of 0.5 JND": {
        **{"n": 36, "m": 6, "count": 8, "responses": 20, "taste": 0.5, "span": 10, "shape": "rough surface"}
    },
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["scales", "pool", "time"])
parser.add_argument("--seeds", type=int, default=100)
parser.add_argument("--only", default="", help="the cases whose titles match this regular expression")
parser.add_argument("--jobs", type=int, default=-1)
options = parser.parse_args()


def study(seed, n=10, m=2, count=40, responses=30, span=3.9, shape="linear", sampler=None, taste=0.0, **keys):
    """A group whose values span so many JND, its people, and their responses as a table."""
    if keys.pop("is_drawn", False):
        keys["gains"] = np.random.default_rng([seed, 2]).choice(keys["gains"], count)
    group, sampler = Observer(n, seed, shape), sampler or ("random" if responses > 100 else "bayes")
    truth = (group.truth - group.truth.mean()) * span
    observers, rows = people(truth, count, seed, taste=taste, noise=1 / JND_PER_NOISE, **keys), []
    for number, observer in enumerate(observers):
        asking = create(sampler, n, m, f"{seed}/{number}", group.columns, picks=1)
        for shown, chosen in observer.answer(asking, responses).responses:
            rows.append(
                {"participant": f"P{number}", "shown": "|".join(f"s{i}" for i in shown), "chosen": f"s{chosen}"}
            )
    stimuli = group.columns and pd.DataFrame({"name": [f"s{i}" for i in range(n)], **group.columns})
    return truth, observers, pd.DataFrame(rows), stimuli


def scale_figures(seed, **keys):
    truth, observers, table, stimuli = study(seed, **keys)
    fit = scaling.fit(table, "jnd", stimuli=stimuli)
    order = [int(name[1:]) for name in fit.stimuli]
    (low, high), truth, own = fit.bounds, truth[order], np.array([each.jnd[order] for each in observers])
    se = np.array([fit.model.own_se_jnd(index, None) for index in range(len(own))])
    return (
        fit.values @ truth / (truth @ truth),
        np.mean((low < truth) & (truth < high)),
        np.mean(abs(fit.own_values - own) < 1.96 * se),
    )


def pooled_r(seed):
    """20 people whose values correlate 0.9 with each other give 15 responses each, from 100 stimuli in sets of 8."""
    truth, earlier = Observer(100, seed).truth, []
    for number, observer in enumerate(people(0.9**0.5 * truth, 20, seed, taste=0.1**0.5 * truth.std())):
        sampler = create("bayes", 100, 8, f"{seed}/{number}", population=earlier, aim="group")
        earlier.append(observer.answer(sampler, 15).responses)
    estimate = population_of(100, earlier).estimate
    return np.corrcoef(estimate.jnd, truth)[0, 1], estimate.precision.r


def runs(function, **keys):
    each = (joblib.delayed(function)(FIRST_SEED + seed, **keys) for seed in range(options.seeds))
    return np.array(joblib.Parallel(options.jobs)(each))


if "scales" in options.parts:
    print("| Case | Slope on the truth ± SE | The group's intervals cover | Each person's |\n|---|---|---|---|")
    for title, keys in (case for case in CASES.items() if re.search(options.only, case[0])):
        slope, group, own = runs(scale_figures, **keys).T
        error = slope.std() / len(slope) ** 0.5
        print(f"| {title} | {slope.mean():.2f} ± {error:.2f} | {group.mean():.0%} | {own.mean():.0%} |", flush=True)
if "pool" in options.parts:
    r, stated = runs(pooled_r).T
    print(f"\nA pool: r = {r.mean():.3f}, stated as {np.median(stated):.3f}, which held in {np.mean(r >= stated):.0%}.")
if "time" in options.parts:
    for count in (40, 400):
        table = study(FIRST_SEED, n=100, m=8, count=count, responses=150, span=20, taste=2)[2]
        start = time.process_time()
        scaling.fit(table, "jnd").bounds  # noqa: B018
        print(f"{count} participants × 100 stimuli × 150 responses: {time.process_time() - start:.1f} s")
