"""How many responses the samplers need, and whether their promises hold. It takes about 80 minutes on one core.

No default was tuned on these seeds. Name parts to run only those: table, promises, extras, finite, figures.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
from sampler_runs import CAP, is_finite, promise, to_goal

FIRST_SEED = 1_000_000
ACM = {"name": "acm"}
SLOW = {"slow": True}  # such a case gets fewer seeds
TABLE = {
    "linear": {},
    "power": {"shape": "power"},
    "hyperbolic": {"shape": "hyperbolic"},
    "normal": {"shape": "normal"},
    "2% lapses": {"lapse_rate": 0.02},
    "5% lapses": {"lapse_rate": 0.05},
    "M=4": {"m": 4},
    "M=2": {"m": 2},
    "noise 0.2": {"noise": 0.2},
    "r ≥ 0.99": {"goal": 0.99},
    "`acm`": ACM,
    "`acm`, random sets": ACM | SLOW | {"random_sets": True},
}
EXTRAS = {
    "3 picks": {"picks": 3},
    "3 picks, frozen noise": {"picks": 3, "frozen": True},
    "two clusters": SLOW | {"shape": "two clusters"},
    "`adapt_size`": {"adapt_size": True},
    "`start_from`, agreement 0.9": SLOW | {"agreement": 0.9},
    "`start_from`, agreement 0": SLOW | {"agreement": 0.0},
    "`best = 10`, to 9 of them": {"best": 10, "goal": 0.9},
    "the same, `start_from` with agreement 0.9": {"best": 10, "goal": 0.9, "agreement": 0.9},
    "the same, with agreement 0": SLOW | {"best": 10, "goal": 0.9, "agreement": 0.0},
    "`acm`, summed thresholds": ACM | SLOW | {"summed": True},
    "`acm`, full ranking": ACM | {"picks": 7},
    "`acm`, maximum only": ACM | SLOW | {"picks": 1},
    "`acm`, frozen noise": ACM | SLOW | {"frozen": True},
    "`acm`, random sets, 3 picks": ACM | {"random_sets": True, "picks": 3},
    "`acm`, random sets, full ranking": ACM | {"random_sets": True, "picks": 7},
    "`random`": {"name": "random"},
}
PROMISES = {
    **{shape: {"shape": shape} for shape in ("linear", "power", "hyperbolic", "normal")},
    "5% lapses": {"lapse_rate": 0.05},
    "noise 0.2": {"noise": 0.2},
    "power, noise 0.1": {"shape": "power", "noise": 0.1},
    "N=20": {"n": 20},
    "N=8, M=2": {"n": 8, "m": 2},
    "N=8, M=2, noise 0.2": {"n": 8, "m": 2, "noise": 0.2},
    "`best = 10`, `precision = 0.9`": {"best": 10, "goal": 0.9},
    "cube": {"shape": "cube"},
    "two clusters": SLOW | {"shape": "two clusters"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["table", "promises", "extras", "finite", "figures"])
parser.add_argument("--seeds", type=int, default=100)
parser.add_argument("--slow-seeds", type=int, default=20)
parser.add_argument("--jobs", type=int, default=-1)
parser.add_argument("--cache", help="keep finished runs in this folder; empty it when the samplers change")
parser.add_argument("--images", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
options = parser.parse_args()
memory = joblib.Memory(options.cache, verbose=0)


def runs(function, first=FIRST_SEED, slow=False, seeds=None, **keys):
    each, seeds = joblib.delayed(memory.cache(function)), seeds or (options.slow_seeds if slow else options.seeds)
    return joblib.Parallel(options.jobs)(each(first + seed, **keys) for seed in range(seeds))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def table(cases):
    heading("Case", "Responses ± SE", "Screens", "Seeds", f"At the cap of {CAP}")
    for title, keys in cases.items():
        responses, screens = np.array([(run.responses[-1], run.screens[-1]) for run in runs(to_goal, **keys)]).T
        mean = f"{responses.mean():.0f} ± {responses.std(ddof=1) / len(responses) ** 0.5:.1f}"
        row(title, mean, f"{screens.mean():.0f}", len(responses), (responses >= CAP).sum())


def promises():
    heading("Case", "First there", "Stop", "Ratio", "There at the stop", "Median r", "Coverage at 300", "Seeds")
    for title, keys in PROMISES.items():
        first, stop, r, coverage = np.array(runs(promise, 3 * FIRST_SEED, **keys)).T
        first, stop = np.median(first), np.median(stop)
        kept = f"{np.mean(r >= keys.get('goal', 0.95)):.0%}", f"{np.median(r):.3f}"
        row(title, f"{first:.0f}", f"{stop:.0f}", f"{stop / first:.2f}", *kept, f"{coverage.mean():.0%}", len(r))


if "table" in options.parts:
    table(TABLE)
if "promises" in options.parts:
    promises()
if "extras" in options.parts:
    table(EXTRAS)
if "finite" in options.parts:
    print(f"\n{sum(runs(is_finite, seeds=1000))} of 1000 awkward runs gave only finite numbers.")
if "figures" in options.parts:
    from sampler_figures import draw_all

    draw_all(lambda **keys: runs(to_goal, slow=True, **keys), options.images)
