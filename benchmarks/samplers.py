"""How many responses the samplers need, and whether their promises hold. It takes about two hours on one core.

No default was tuned on these seeds. Name parts to run only those: table, columns, promises, coverage,
guessers, extras, finite, figures.
"""

import argparse
import re
from pathlib import Path

import joblib
import numpy as np
from sampler_runs import CAP, covered, guessed, is_finite, promise, to_goal

from support.observers import SHAPES, WITH_COLUMNS

FIRST_SEED = 1_100_000
ACM = {"name": "acm"}
GLOSS = {"shape": "gloss", "n": 60, "m": 9, "noise": 0.07, "lapse_rate": 0.01}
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
COLUMNS = {
    "surface": {"shape": "surface"},
    "surface, in pairs, to r ≥ 0.98": {"shape": "surface", "m": 2, "goal": 0.98},
    "gloss": GLOSS,
    "columns that mean nothing": {"shape": "meaningless"},
}
PROMISES = {
    **{shape: SLOW | {"shape": shape} for shape in SHAPES if shape != "tied"},
    **{shape: {"shape": shape} for shape in ("linear", "exponential", "two clusters", "far reference")},
    "5% lapses": SLOW | {"lapse_rate": 0.05},
    "noise 0.2": SLOW | {"noise": 0.2},
    "power, noise 0.1": SLOW | {"shape": "power", "noise": 0.1},
    "two clusters, 2% lapses": SLOW | {"shape": "two clusters", "lapse_rate": 0.02},
    "two clusters, 5% lapses": {"shape": "two clusters", "lapse_rate": 0.05},
    "far anchor, 5% lapses": SLOW | {"shape": "far anchor", "lapse_rate": 0.05},
    "N=20, far anchor, 2% lapses": SLOW | {"n": 20, "shape": "far anchor", "lapse_rate": 0.02},
    "N=20": {"n": 20},
    "N=8, M=2": SLOW | {"n": 8, "m": 2},
    "N=8, M=2, noise 0.2": SLOW | {"n": 8, "m": 2, "noise": 0.2},
    "N=8, M=2, noise 0.2, bias 0.2": SLOW | {"n": 8, "m": 2, "noise": 0.2, "bias": 0.2},
    "N=12, M=2, far reference": SLOW | {"n": 12, "m": 2, "shape": "far reference"},
    "N=12, M=2, guessing": SLOW | {"n": 12, "m": 2, "lapse_rate": 1},
    "N=20, noise 0.1, `error_jnd = 0.5`": SLOW | {"n": 20, "noise": 0.1, "error_jnd": 0.5},
    "`best = 10`, `precision = 0.9`": SLOW | {"best": 10, "precision": 0.9},
    **{shape: SLOW | {"shape": shape} for shape in WITH_COLUMNS if shape != "meaningless"},
    "surface": {"shape": "surface"},
    "surface, 5% lapses": SLOW | {"shape": "surface", "lapse_rate": 0.05},
    "gloss": GLOSS,
}
COVERAGE = [
    (["linear", "power", "cube", "normal", "2% lapses", "noise 0.2", "N=20"], 200),
    (["surface", "rough surface", "gloss"], 100),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "parts", nargs="*", default=["table", "columns", "promises", "coverage", "guessers", "extras", "finite", "figures"]
)
parser.add_argument("--seeds", type=int, default=100)
parser.add_argument("--slow-seeds", type=int, default=20)
parser.add_argument("--only", default="", help="the cases whose titles match this regular expression")
parser.add_argument("--jobs", type=int, default=-1)
parser.add_argument("--cache", help="keep finished runs in this folder; empty it when the samplers change")
parser.add_argument("--images", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
options = parser.parse_args()
memory = joblib.Memory(options.cache, verbose=0)


def runs(function, first=FIRST_SEED, slow=False, seeds=None, **keys):
    each, seeds = joblib.delayed(memory.cache(function)), seeds or (options.slow_seeds if slow else options.seeds)
    return joblib.Parallel(options.jobs)(each(first + seed, **keys) for seed in range(seeds))


def chosen(cases):
    return [(title, keys) for title, keys in cases.items() if re.search(options.only, title)]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def table(cases):
    heading("Case", "Responses ± SE", "Median", "Screens", "Seeds", f"At the cap of {CAP}")
    for title, keys in chosen(cases):
        responses, screens = np.array([(run.responses[-1], run.screens[-1]) for run in runs(to_goal, **keys)]).T
        mean = f"{responses.mean():.0f} ± {responses.std(ddof=1) / len(responses) ** 0.5:.1f}"
        row(
            title,
            mean,
            f"{np.median(responses):.0f}",
            f"{screens.mean():.0f}",
            len(responses),
            (responses >= CAP).sum(),
        )


def promises():
    heading("Case", "First there", "Stop", "Claims", "Ends on a gap", "A spurious one", "Short", "False", "Seeds")
    for title, keys in chosen(PROMISES):
        first, stop, *shares = np.array(runs(promise, 3 * FIRST_SEED, **keys), float).T
        first = np.median(np.nan_to_num(first, nan=np.inf))
        cells = (f"{share.mean():.0%}" for share in shares)
        row(title, f"{first:.0f}" if np.isfinite(first) else "", f"{np.median(stop):.0f}", *cells, len(stop))


if "table" in options.parts:
    table(TABLE)
if "columns" in options.parts:
    table(COLUMNS)
if "promises" in options.parts:
    promises()
if "coverage" in options.parts:
    heading("Observers in turn", "Responses", "95% intervals cover")
    for titles, responses in COVERAGE:
        shares = runs(covered, 4 * FIRST_SEED, kinds=[(TABLE | PROMISES)[each] for each in titles], responses=responses)
        row(", ".join(titles), responses, f"{np.mean(shares):.0%} ± {100 * np.std(shares) / len(shares) ** 0.5:.0f}")
if "guessers" in options.parts:
    stated = np.array(runs(guessed, n=20, m=4, responses=60))
    print(f"\nA guesser's r reads {stated.mean():.3f} on average, and 0.3 or more in {np.mean(stated >= 0.3):.0%}.")
if "extras" in options.parts:
    table(EXTRAS)
if "finite" in options.parts:
    print(f"\n{sum(runs(is_finite, seeds=1000))} of 1000 awkward runs gave only finite numbers.")
if "figures" in options.parts:
    from sampler_figures import draw_all

    draw_all(lambda **keys: runs(to_goal, slow=True, **keys), options.images)
