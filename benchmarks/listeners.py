"""Real listeners replayed: how many questions earlier participants save, judged on answers that were not used.

The preferences of Choisel & Wickelmaier (2007) hold two answers to each of 28 pairs, for each listener and excerpt.
The sampler gets a listener's first answer to a pair, and the second if it asks again. All other answers are held out.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from psyrig.controller.samplers import create

QUESTIONS = 28
EARLIER = 20

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="with participant, excerpt, first, second and chosen")
parser.add_argument("--jobs", type=int, default=-1)
options = parser.parse_args()


def replay(own, earlier, seed):
    """The share of the held-out answers that the scale predicts, after each question."""
    sampler, unused, shares = create("bayes", 8, 2, seed, population=earlier), list(own), []
    for _ in range(QUESTIONS):
        pair = set(sampler.next_set())
        answer = next(answer for answer in unused + own if set(answer[0]) == pair)
        unused = [other for other in unused if other is not answer]
        sampler.record(*answer)
        scale = sampler.scale()
        leads = np.array([2 * scale[chosen] - scale[list(shown)].sum() for shown, chosen in unused])
        shares.append(np.mean((1 + np.sign(leads.round(9))) / 2))  # a tie counts as half
    return shares


table = pd.read_csv(options.table)
number = {name: index for index, name in enumerate(table["first"].unique())}
tasks = []
for _, excerpt in table.groupby("excerpt"):
    people = [
        [((number[row.first], number[row.second]), number[row.chosen]) for row in rows.itertuples()]
        for _, rows in excerpt.groupby("participant")
    ]
    tasks += [(own, people[:EARLIER], seed) for seed, own in enumerate(people[EARLIER:])]
run = joblib.Parallel(options.jobs)
alone = np.mean(run(joblib.delayed(replay)(own, None, seed) for own, _, seed in tasks), axis=0)
after = np.mean(run(joblib.delayed(replay)(*task) for task in tasks), axis=0)
print(f"{len(tasks)} replays\n\n| Questions | Alone | After {EARLIER} others |\n|---|---|---|")
for count in (1, 4, 8, 12, 16, 20, QUESTIONS):
    print(f"| {count} | {alone[count - 1]:.1%} | {after[count - 1]:.1%} |")
needed = np.argmax(np.append(after, 1) >= alone[-1]) + 1
print(f"\nWhat {QUESTIONS} questions give alone, {needed} give after the others.")
