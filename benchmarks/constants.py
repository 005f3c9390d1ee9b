"""The constants of the precision rule and of the columns' prior that were set by simulation, each beside other values.

Each was set to the value that costs the fewest responses while its cases keep their false claims near or under 10%.
These are the seeds for tuning; samplers.py measures on others. It takes about an hour on one core.
"""

import argparse
import importlib
import re
from unittest import mock

import numpy as np
from sampler_runs import promise

TWO_CLUSTERS = {"shape": "two clusters", "lapse_rate": 0.05}
CONSTANTS = {
    "estimate.WIDENING": ([0, 0.1, 0.3], [{"noise": 0.2}, {"shape": "exponential"}]),
    "estimate.OWN_BEND": ([0, 1.5], [{"shape": "cube"}, {"shape": "exponential"}, {"noise": 0.2}]),
    "estimate.UNCHECKED_SHARE": ([0, 0.1], [{"shape": "surface"}, {"shape": "one at the bottom"}]),
    "trust.OVERDUE_WINS": ([1.2, 3], [{"shape": "surface"}, {"shape": "the best at the bottom"}]),
    "gaps.FLATTENING": ([0.6, 1, 1.5], [{}, TWO_CLUSTERS]),
    "gaps.RESISTING_ODDS": ([0.4, 10], [{}, {"n": 20}]),
    "divisions.FEW_STIMULI": ([4, 100], [{}, {"shape": "far anchor", "lapse_rate": 0.05}]),
    "gaps.MEMBERSHIP_WEIGHT": ([0.3, 1], [{}, TWO_CLUSTERS]),
    "gaps.LAPSES_PER_LEARNT": ([2, 8], [{}, TWO_CLUSTERS]),
    "gaps.LAPSING_ODDS": ([1, 6], [{"lapse_rate": 0.05}, TWO_CLUSTERS]),
    "divisions.FAR_SDS": ([2, 4, 100], [{}, {"lapse_rate": 0.05}]),
    "gaps.CLEAR_CHANCE": ([0, 0.1], [{}, TWO_CLUSTERS]),
    "gaps.FILLED_SHARE": ([0, 0.6], [{}, TWO_CLUSTERS]),
    "gaps.END_ODDS": ([1], [{"n": 20}, {"n": 20, "shape": "far reference", "lapse_rate": 0.05}]),
    "divisions.FEW_WINS": ([0], [{}, {"n": 40, "shape": "far anchor", "lapse_rate": 0.05}]),
    "gaps.PATIENCE": ([3, 10], [{"n": 20}, TWO_CLUSTERS]),
    "trust.HOLE_JND": ([1, 4], [{"shape": "surface"}, {"shape": "far label"}]),
    "shape.BREAKING": ([0.0001, 0.005], [{"shape": "surface"}, {"shape": "high outlier"}]),
    "prior.HELD_SHARE": ([0.01, 0.3], [{"shape": "meaningless"}, {"shape": "rough surface"}]),
    "columns.COLUMNS_WEIGHT": ([0.4, 2], [{"shape": "surface"}, {"shape": "rough surface"}]),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", default="", help="the constants whose names match this regular expression")
parser.add_argument("--seeds", type=int, default=20)
options = parser.parse_args()

print("| Constant | Value | Case | Median stop | Ends on a gap | False claims |\n|---|---|---|---|---|---|")
for name, (others, cases) in CONSTANTS.items():
    module_name, constant = name.split(".")
    module = importlib.import_module(f"psyrig.scaling.bayes.{module_name}")
    for value in sorted({getattr(module, constant), *others}) if re.search(options.only, name) else ():
        for keys in cases:
            with mock.patch.object(module, constant, value):
                runs = [promise(seed, **keys) for seed in range(options.seeds)]
            _, stop, _, is_gap, _, _, is_false = np.array(runs, float).T
            print(
                f"| {name} | {value} | {keys} | {np.median(stop):.0f} | {is_gap.mean():.0%} | {is_false.mean():.0%} |"
            )
