"""Pairs on the surface of two columns, chosen by psyrig and by AEPsych's pairwise model, in one run on one core.

The time is from an answer to the next pair, with nothing done ahead. AEPsych picks by BALD among 300 random pairs.
"""

import json
import logging
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import numpy as np

PAIRS, SEEDS = 40, 3


def aepsych_sampler():
    """Runs in AEPsych's environment: reads the stimuli and then each answer, and writes each pair and estimate."""
    import torch
    from aepsych.models import PairwiseProbitModel

    torch.set_num_threads(1)
    logging.disable()
    points, draw = torch.tensor(json.loads(input()), dtype=torch.float64), np.random.default_rng(0)
    model, pairs, answers = PairwiseProbitModel(lb=torch.zeros(2), ub=torch.ones(2)), [], []
    while True:
        candidates = np.array([draw.choice(len(points), 2, replace=False) for _ in range(300)])
        scale, best = [0.0] * len(points), 0
        if len(answers) >= 2:
            model.fit(points[np.array(pairs)].mT, torch.tensor(answers))
            with torch.no_grad():
                posterior = model.posterior(points[candidates])
                samples = posterior.rsample(torch.Size([512]))[..., 0]
                chance = torch.special.ndtr(samples[..., 0] - samples[..., 1]).clamp(1e-6, 1 - 1e-6)
                entropy = torch.distributions.Bernoulli(chance.mean(0)).entropy()
                best = int((entropy - torch.distributions.Bernoulli(chance).entropy().mean(0)).argmax())
                scale = model.posterior(points).mean.ravel().tolist()
        pairs.append(candidates[best].tolist())
        print(json.dumps([pairs[-1], scale]), flush=True)
        answers.append(float(int(input()) == pairs[-1][1]))  # 1 stands for the second


def with_aepsych(observer, python):
    with subprocess.Popen(
        [python, "-W", "ignore", Path(__file__).resolve(), "peer"], cwd=PEERS, text=True, stdin=PIPE, stdout=PIPE
    ) as peer:
        message = json.dumps(np.transpose([*observer.columns.values()]).tolist())
        for _ in range(PAIRS):
            start = time.perf_counter()
            print(message, file=peer.stdin, flush=True)
            shown, scale = json.loads(peer.stdout.readline())
            yield time.perf_counter() - start, scale
            message = observer(shown)
        peer.kill()


def with_psyrig(observer, seed):
    sampler = create("bayes", 100, 2, seed, observer.columns)
    for _ in range(PAIRS):
        start = time.perf_counter()
        shown, scale = sampler.next_set(), sampler.scale()
        yield time.perf_counter() - start, scale
        sampler.record(shown, observer(shown))


if sys.argv[1:] == ["peer"]:
    aepsych_sampler()

from peers import PEERS, aepsych_python  # noqa: E402
from sampler_runs import Observer, create  # noqa: E402

found, python = {"psyrig": [], "AEPsych": []}, aepsych_python()
for seed in range(SEEDS):
    for name, run in (("psyrig", with_psyrig), ("AEPsych", lambda o, _: with_aepsych(o, python))):
        times, scales = zip(*run(observer := Observer(100, seed, "surface"), seed), strict=True)
        found[name].append((np.median(times), np.corrcoef(scales[-1], observer.truth)[0, 1]))
print(f"| | To choose a pair | r after {PAIRS - 1} pairs |\n|---|---|---|")
for name, figures in found.items():
    seconds, r = np.mean(figures, axis=0)
    print(f"| {name} | {1000 * seconds:.1f} ms | {r:.3f} |")
