"""Adaptive triads and quadruples beside the full design, and how often a difference scale's intervals hold the truth.

`python benchmarks/difference.py [N]` simulates N observers for each row. All rows of a design have the same observers.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from psyrig.scaling import fit_mlds
from support.curves import SCALES, difference_scale, judge_adaptively, judge_differences

FIRST_SEED = 100  # the priors were chosen on other seeds


def covered(found, truth):
    return (found.interval[:, 0] <= truth) & (truth <= found.interval[:, 1])


def row(name, scales, judge):
    """The error of the shape is that of the scale from 0 to 1. That in noise units is a share of the scale's top."""
    generator, found, n_trials, start = np.random.default_rng([FIRST_SEED, *name.encode()]), [], 0, time.process_time()
    for scale in scales:
        n_trials += len(table := judge(scale, generator))
        (fit,) = fit_mlds(table)
        own, normalised, top = fit.overall.scale, fit.overall.normalised, scale[-1]
        held = covered(own, scale)
        shape = own.values / own.values[-1] - scale / top
        shape_held = np.mean(covered(normalised, scale / top)[1:-1]) if normalised else np.nan
        found.append(
            [np.mean(shape[1:] ** 2), np.mean((own.values - scale)[1:] ** 2) / top**2, held[1:].mean(), shape_held]
        )
    shape, size, held, shape_held = np.nanmean(found, axis=0)
    ms = 1000 * (time.process_time() - start) / n_trials
    print(
        f"{name} | {len(table)} | {shape**0.5:.4f} | {size**0.5:.3f} | {shape_held:.1%} | {held:.1%} | {ms:.2f}",
        flush=True,
    )


def compare(n_observers, n_levels, size, lapses=0.0):
    generator = np.random.default_rng([FIRST_SEED, n_levels, size])
    scales = [difference_scale(generator, [*SCALES][i % len(SCALES)], n_levels) for i in range(n_observers)]
    half = len(judge_differences(scales[0], generator, size)) // 2
    name = f"{n_levels} levels, sets of {size}, {lapses:.0%} lapses"
    row(f"{name}: full, classical", scales, lambda scale, r: judge_differences(scale, r, size, lapses=lapses))
    row(f"{name}: full", scales, lambda scale, r: as_own(judge_differences(scale, r, size, lapses=lapses)))
    row(f"{name}: adaptive", scales, lambda scale, r: judge_adaptively(scale, r, size, half, lapses))


def as_own(table):
    """A table that is marked as adaptive gets the estimate with lapses, as psyrig's own sessions do."""
    return table.assign(adaptive=True)


def group_coverage(n_groups, n_people, method, lapses):
    """Each person has the group's scale times a gain, and deviations of their own."""
    generator, found = np.random.default_rng([FIRST_SEED, n_people, len(method), round(100 * lapses)]), []
    for index in range(n_groups):
        scale = difference_scale(generator, [*SCALES][index % len(SCALES)], top=generator.uniform(5, 15))
        people = scale * generator.normal(1, 0.2, (n_people, 1)) + generator.normal(0, 0.2, (n_people, len(scale)))
        tables = [
            judge_differences(own, generator, lapses=lapses)
            if method == "full"
            else judge_adaptively(own, generator, 3, 82, lapses)
            for own in people
        ]
        group = fit_mlds(pd.concat(table.assign(participant=i) for i, table in enumerate(tables)))[0].overall.scale
        found.append([np.mean(covered(group, scale)[1:]), group.values[-1] / scale[-1]])
    held, ratio = np.mean(found, axis=0)
    print(f"Groups of {n_people}, {method}, {lapses:.0%} lapses: {held:.1%} covered, size {ratio:.2f}", flush=True)


if __name__ == "__main__":
    n = int(sys.argv[1]) if sys.argv[1:] else 300
    print("Design | trials | error of the shape | in noise units | shape covered | scale covered | ms a trial")
    for share in (0.0, 0.02, 0.05):
        compare(n, 11, 3, share)
    compare(n // 2, 11, 4, 0.02)
    compare(n // 4, 15, 3, 0.02)
    for share in (0.0, 0.02, 0.05):
        group_coverage(n // 3, 8, "full", share)
        group_coverage(n // 3, 4, "adaptive", share)
