"""Psychometric fits beside psignifit's, and how often their intervals hold the truth.

`python benchmarks/psychometric.py peer` compares. `coverage [N]` and `widths [N]` simulate N observers of each kind,
and `curves [N]` N groups.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import peers

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from psyrig.controller.tracks import create
from psyrig.scaling import fit_psychometric
from support.curves import TASKS, Hearer, covers, on_a_curve, short_run

TARGET = 0.794
FIRST_SEED = 100  # the priors were chosen on other seeds
PSIGNIFIT = """
import json, sys, time, warnings
import numpy as np, psignifit
warnings.simplefilter("ignore")
for rows, task, sigmoid in json.load(sys.stdin):
    start = time.process_time()
    result = psignifit.psignifit(np.array(rows), experiment_type=task, sigmoid=sigmoid, verbose=False)
    seconds = time.process_time() - start
    found = {name: [result.parameter_estimate[name], *result.confidence_intervals[name]["0.95"]]
             for name in ("threshold", "width", "lambda")}
    print(json.dumps({"seconds": seconds, **found}))
"""
CASES = {  # the table, psignifit's task and sigmoid, and psyrig's options
    "2AFC, 7 levels of 40": (lambda r: Hearer(r).constant(), "2AFC", "gumbel", {"alternatives": 2}),
    "2AFC, normal": (lambda r: Hearer(r).constant(), "2AFC", "norm", {"alternatives": 2, "shape": "normal"}),
    "4AFC, 7 levels of 200": (lambda r: Hearer(r, floor=0.25).constant(200), "4AFC", "gumbel", {"alternatives": 4}),
    "2AFC, a track of 100": (lambda r: Hearer(r).track(100), "2AFC", "gumbel", {"alternatives": 2}),
    "match": (lambda r: Hearer(r, "logistic", 0.02).constant(), "equal asymptote", "norm", {"task": "match"}),
    "yes or no": (lambda r: Hearer(r, floor=0.1).constant(), "yes/no", "gumbel", {"task": "yes-no"}),
}


def beside_psignifit(n_tables=8):
    """Both get the same counts. psignifit's threshold lies halfway up the rise, so that is the one compared."""
    print("Case | psyrig ms | psignifit ms | ratio | in psignifit's interval | psignifit in psyrig's")
    for name, (make, task, sigmoid, options) in CASES.items():
        tables = [make(np.random.default_rng([7, seed])) for seed in range(n_tables if task != "yes/no" else 3)]
        tables = [table.assign(trials=table.get("trials", 1)) for table in tables]
        counts = [table.groupby("level_db")[["correct", "trials"]].sum().reset_index() for table in tables]
        asked = json.dumps([(table.to_numpy().tolist(), task, sigmoid) for table in counts])
        done = subprocess.run([peers.psignifit_python(), "-c", PSIGNIFIT], input=asked, capture_output=True, text=True)
        done.check_returncode()
        theirs, seconds, inside = [*map(json.loads, done.stdout.splitlines())], [], []
        for table, other in zip(counts, theirs, strict=True):
            start = time.process_time()
            fits = fit_psychometric(table, **options)
            fits.to_dict()
            seconds.append(time.process_time() - start)
            function = fits[0].function
            ours = {"threshold": function.level_at(None), "width": function.width, "lambda": function.lapse}
            inside += [(other[k][1] <= m.value <= other[k][2], covers(m, other[k][0])) for k, m in ours.items()]
        ms, peer_ms = 1000 * np.median(seconds), 1000 * np.median([other["seconds"] for other in theirs])
        agreed = " | ".join(f"{sum(each)} of {len(inside)}" for each in zip(*inside, strict=True))
        print(f"{name} | {ms:.1f} | {peer_ms:.0f} | {peer_ms / ms:.0f} | {agreed}", flush=True)


def bayesian_track(person, trials=50, reach_db=None):
    guess = round(person.centre + person.random.normal(0, 2)) if reach_db else 25
    levels = range(guess - (reach_db or 25), guess + (reach_db or 25) + 1)
    track, rows = create("bayes", levels, chance=0.5, target=TARGET, seed=1, width=12), []
    for _ in range(trials):
        level = track.next_level()
        track.record(level, correct := bool(person.random.random() < person.proportion(level)))
        rows.append((level, correct))
    return pd.DataFrame(rows, columns=["level_db", "correct"]).assign(track=1)


def coverage(n):
    print("Design | observer | threshold covered | slope covered | RMS error in dB")
    designs = {
        "7 levels of 10": (0.5, lambda person: person.constant(10)),
        "7 levels of 40": (0.5, Hearer.constant),
        "a track of 60": (0.5, lambda person: person.track(60)),
        "a track of 150": (0.5, lambda person: person.track(150)),
        "yes or no, 7 levels of 40": (0.1, Hearer.constant),
        "a Bayesian track of 50": (0.5, bayesian_track),
        "a Bayesian track of 25 that starts near, as on a curve": (0.5, lambda person: bayesian_track(person, 25, 6)),
    }
    for index, (name, (floor, run)) in enumerate(designs.items()):
        for rise in ("weibull", "logistic", "d-prime"):
            random, found = np.random.default_rng([14, index, len(rise)]), []
            task, target = ("2afc", TARGET) if floor == 0.5 else ("yes-no", 0.5)
            for person in (Hearer(random, rise, floor) for _ in range(n)):
                function = fit_psychometric(run(person), task=task, target=target)[0].function
                if function is None:  # a short track may never reach a third level, and then has no interval
                    continue
                truth, level = person.threshold(target), function.level_at(target)
                found.append([covers(level, truth), covers(function.slope, person.slope(target)), level.value - truth])
            held, slopes, errors = np.transpose(found)
            print(
                f"{name} | {rise} | {held.mean():.1%} | {slopes.mean():.1%} | {np.sqrt(np.mean(errors**2)):.2f}",
                flush=True,
            )


def widths_after_short_runs(n, size=12):
    """Ratios are the median of the estimate over the truth. The observers also make up groups."""
    print(
        "Run | true width | live | fit | its width covered | threshold covered | live too | group | its width covered"
    )
    runs = [
        ("match", "bayes", 24, "normal", (4, 12, 25)),
        ("match", "bayes", 24, "logistic", (12,)),
        ("match", "bayes", None, "normal", (12,)),
        ("match", "up-down", 24, "normal", (4, 12, 25)),
        ("yes-no", "bayes", 30, "normal", (12,)),
        ("yes-no", "up-down", 20, "normal", (12,)),
        ("2afc", "bayes", 45, "weibull", (6, 12, 24)),
        ("2afc", "up-down", 60, "weibull", (12,)),
    ]
    for index, (task, method, trials, shape, widths) in enumerate(runs):
        for width in widths:
            random, people, groups = np.random.default_rng([FIRST_SEED, index, width]), [], []
            for _ in range(n // size):
                made = [short_run(random, task, method, trials, width, shape) for _ in range(size)]
                table = pd.concat(own.assign(participant=i) for i, (_, own, _) in enumerate(made))
                (fit,) = fit_psychometric(table, task=task, shape=shape, target=made[0][0].target)
                groups.append([fit.function.width.value / width, covers(fit.function.width, width)])
                for (track, _, truth), found in zip(made, (person.function for person in fit.people), strict=True):
                    held = covers(found.width, width), covers(found.level_at(track.target), truth)
                    live = track.estimate()
                    people.append([live.width / width, found.width.value / width, *held, covers(live, truth)])
            (live, own, *_), (_, _, *held) = np.median(people, axis=0), np.mean(people, axis=0)
            group = f"{np.median(groups, axis=0)[0]:.2f} | {np.mean(groups, axis=0)[1]:.0%}"
            cells = f"{width} | {live:.2f} | {own:.2f} | {' | '.join(f'{share:.1%}' for share in held)} | {group}"
            print(f"{task}, {method}, {trials or 'default'} trials, {shape} | {cells}", flush=True)


def groups_on_a_curve(n_groups, size=10):
    """Six conditions with a notch of 8 dB in one, 25 trials for each, and an export's columns."""
    print("Groups on a curve, sd of the people | mean threshold covered | at the notch | its error | width | covered")
    means = np.array([-22.0, -30, -34, -26, -31, -24])
    for sd in (0, 3):
        random, found = np.random.default_rng([FIRST_SEED, sd]), []
        for _ in range(n_groups):
            people = [on_a_curve(random, means + random.normal(0, sd), 25).assign(participant=i) for i in range(size)]
            fits = fit_psychometric(pd.concat(people))
            found.append(
                [
                    [covers(fit.threshold, mean), fit.threshold.value - mean, width.value / 12, covers(width, 12)]
                    for fit, mean, width in zip(fits, means, (fit.function.width for fit in fits), strict=True)
                ]
            )
        held, errors, widths, widths_held = np.transpose(found)
        notch = f"{held[3].mean():.0%} | {errors[3].mean():+.2f} dB"
        print(f"{sd} dB | {held.mean():.1%} | {notch} | {np.median(widths):.2f} | {widths_held.mean():.1%}", flush=True)


def group_coverage(n):
    print("Group, tracks of 60 | mean threshold covered")
    for size in (4, 12):
        random, held = np.random.default_rng([13, size]), []
        mean = np.mean([Hearer(random, centre=25).threshold(TARGET) for _ in range(500)])
        for _ in range(n):
            tracks = [Hearer(random, centre=random.normal(25, 3)).track(60).assign(participant=i) for i in range(size)]
            held.append(covers(fit_psychometric(pd.concat(tracks), alternatives=2, target=TARGET)[0].threshold, mean))
        print(f"{size} people | {np.mean(held):.1%}", flush=True)


def d_prime_coverage(n):
    print("Task, 100 trials at a d′ from 1 to 3 | d′ covered")
    for name, observe in TASKS.items():
        random, held = np.random.default_rng([17, len(name)]), []
        for d_prime in random.uniform(1, 3, n):
            table, options = observe(d_prime, 100, random)
            held.append(covers(fit_psychometric(table, **options)[0].d_prime, d_prime))
        print(f"{name} | {np.mean(held):.1%}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["coverage"]:
        n_observers = int(sys.argv[2]) if sys.argv[2:] else 400
        coverage(n_observers)
        group_coverage(n_observers // 2)
        d_prime_coverage(n_observers)
    elif sys.argv[1:2] == ["widths"]:
        widths_after_short_runs(int(sys.argv[2]) if sys.argv[2:] else 240)
    elif sys.argv[1:2] == ["curves"]:
        groups_on_a_curve(int(sys.argv[2]) if sys.argv[2:] else 25)
    else:
        beside_psignifit()
