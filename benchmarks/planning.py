"""Whether a design that `psyrig simulate` recommends gives the promised 80%.

Fresh studies of that size are answered by observers that are written here, and analysed through `psyrig.scaling`.
"""

import argparse
import re
import subprocess
import sysconfig
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from psyrig import scaling
from psyrig.controller.samplers import create

N, NOISE, SENSITIVITY_SD, TASTE_SD = 8, 0.2, 0.3, 0.08
VALUES, JND = np.linspace(0, 1, N), 0.954 * NOISE
SHIFT = 2 * JND * (np.arange(N) == 3)
PAIRS, ADAPTIVE = 'design.sampler = "all-pairs"', "adaptive = { set_size = 4, responses = 15 }"
POOLED = 'adaptive = { set_size = 4, responses = 15, aim = "group" }'


def answers(design, participants, random, values=VALUES, first=0):
    rows, people, log_sd = [], [], np.sqrt(np.log1p(SENSITIVITY_SD**2))
    for participant in range(first, first + participants):
        own = values * random.lognormal(-(log_sd**2) / 2, log_sd) + random.normal(0, TASTE_SD, N)
        shared = {"population": people, "aim": "group"} if design == POOLED else {}
        sampler = create("bayes", N, 4, int(random.integers(2**62)), **shared)
        for pair in combinations(range(N), 2) if design == PAIRS else [None] * 15:
            shown = random.permutation(pair or sampler.next_set())
            sampler.record(shown, chosen := shown[np.argmax(random.normal(own[shown], NOISE))])
            rows.append((participant, "|".join(f"s{each}" for each in shown), f"s{chosen}"))
        people.append(sampler.responses)
    table = pd.DataFrame(rows, columns=["participant", "shown", "chosen"])
    return table.assign(sampler="all-pairs" if design == PAIRS else "bayes")


def wald_test(design, participants, random):
    fit = scaling.fit(answers(design, participants, random))
    return fit.scale["s4"] > fit.scale["s3"] and fit.wald_test("s3 = s4").p < 0.05


def interval(design, participants, random):
    return scaling.fit(answers(design, participants, random), reference="s2").table.low["s4"] > 0


def groups(design, participants, random):
    halves = [
        answers(design, participants, random, VALUES + SHIFT * i, i * participants).assign(team=i) for i in (0, 1)
    ]
    return scaling.fit_each(pd.concat(halves), by="team", penalised=True).group_tests[0].group_test.p < 0.05


def fitted(design, participants, random):
    fit = scaling.fit(answers(design, participants, random), "jnd")
    return fit.precision, fit.scale[[f"s{each}" for each in range(N)]].to_numpy()


def correlation(*study):
    _, scale = fitted(*study)
    return np.corrcoef(scale, VALUES)[0, 1] >= 0.97


def error(*study):
    stated, scale = fitted(*study)
    return max(stated.error_jnd, np.std(scale - VALUES / JND)) <= 0.5


CASES = {
    "all pairs, two neighbours differ": (PAIRS, "--responses 28 --tell-apart s3 s4", wald_test),
    "all pairs, two groups differ": (PAIRS, "--responses 28 --group-shift s3=2", groups),
    "all pairs, a stated error of 0.5 JND": (PAIRS, "--responses 28 --group-error-jnd 0.5 --stated", error),
    "bayes, two stimuli differ": (ADAPTIVE, "--responses 15 --tell-apart s2 s4", interval),
    'bayes with aim = "group", r ≥ 0.97': (POOLED, "--responses 15 --group-precision 0.97", correlation),
}


def recommended(design, options):
    """The participants that are needed, and the bounds of their interval."""
    with tempfile.TemporaryDirectory() as folder:
        for each in range(N):
            Image.new("L", (4, 4), 20 * each).save(Path(folder, f"s{each}.png"))
        (study := Path(folder, "study.toml")).write_text(
            f'question = "?"\nstimuli.files = "*.png"\n{design}\n'
            f"simulation = {{ noise = {NOISE}, sensitivity_sd = {SENSITIVITY_SD}, taste_sd = {TASTE_SD} }}"
        )
        command = [Path(sysconfig.get_path("scripts"), "psyrig"), "simulate", study, *options.split()]
        printed = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return map(int, re.search(r"(\d+) \((\d+) to (\d+)\)", printed).groups())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    studies = parser.parse_args().studies
    print("| Design and goal | Recommended | Fresh studies that got there | Seconds to plan |\n|---|--:|--:|--:|")
    for name, (design, options, is_met) in CASES.items():
        start = time.perf_counter()
        (participants, low, high), seconds = recommended(design, options), time.perf_counter() - start
        share = np.mean([is_met(design, participants, np.random.default_rng(seed)) for seed in range(studies)])
        se = 100 * np.sqrt(share * (1 - share) / studies)
        print(f"| {name} | {participants} ({low} to {high}) | {share:.0%} ± {se:.0f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
