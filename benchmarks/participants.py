"""How often the tests over participants reject at 5%, how often groups are found, and who is flagged as a guesser.

Simulated people choose by Thurstone's model with 2% lapses, and differ from each other in every stimulus's value.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from psyrig.controller import samplers
from psyrig.scaling.choices import Choices
from psyrig.scaling.errors import Refusal
from psyrig.scaling.people import permutation
from psyrig.scaling.people.panel import Panel
from psyrig.scaling.people.residuals import Residuals
from psyrig.scaling.screening import screen

N = 8
SCALE = np.linspace(-1.5, 1.5, N)  # in JND
BEND = np.cos(np.linspace(0, 2 * np.pi, N))
NOISE = 1 / (np.sqrt(2) * 0.6745)


def people(random, n, mean=SCALE, sd=0.6):
    return random.normal(mean, sd, (n, np.shape(mean)[-1]))


def choose(random, values, shown):
    lapses = random.random(len(shown)) < 0.02
    seen = np.where(lapses[:, None], 0, values[shown]) + random.normal(0, NOISE, shown.shape)
    return shown[np.arange(len(shown)), seen.argmax(axis=1)]


def all_pairs(random, values):
    shown = np.array([*permutations(range(len(values)), 2)])
    return shown, choose(random, values, shown)


def random_sets(random, values, n=30, size=2):
    shown = random.random((n, len(values))).argsort(axis=1)[:, :size]
    return shown, choose(random, values, shown)


def adaptive(random, values, n=30):
    sampler, shown, chosen = samplers.create("bayes", len(values), 2, int(random.integers(2**31))), [], []
    for _ in range(n):
        shown.append(random.permutation(sampler.next_set()))
        chosen.append(choose(random, values, shown[-1][None])[0])
        sampler.record(shown[-1], chosen[-1])
    return np.array(shown), np.array(chosen)


def study(random, values, design=all_pairs, who=None):
    """One session for each row of values. Also gives the session of each response."""
    designs = design if isinstance(design, list) else [design] * len(values)
    shown, chosen = zip(*(ask(random, own) for ask, own in zip(designs, values, strict=True)), strict=True)
    session = np.repeat(np.arange(len(values)), [*map(len, chosen)])
    who = session if who is None else who[session]
    responses = np.concatenate(shown), np.concatenate(chosen), np.ones(len(session))
    choices = Choices([*range(values.shape[1])], *responses, True, None, who, [*range(who.max() + 1)])
    return replace(choices, adaptive=design is adaptive), session


def panel(choices):
    def no_scale(_):
        raise Refusal

    return Panel(choices, no_scale)


def group_test(choices, group):
    return permutation.of_groups(Residuals.from_common_scale(choices), choices.participant, group).p < 0.05


def between(random, effect, sizes, design=all_pairs):
    group = np.repeat(np.arange(len(sizes)), sizes)
    choices, session = study(random, people(random, len(group)) + effect * np.outer(group == 0, BEND), design)
    return group_test(choices, group[session])


def within(random, effect, n, dropouts=0, design=all_pairs):
    who, group = np.r_[0:n, dropouts:n], np.repeat([0, 1], [n, n - dropouts])
    values = people(random, n)[who] + people(random, len(who), 0 * SCALE, 0.3) + effect * np.outer(group, BEND)
    choices, session = study(random, values, design, who)
    return group_test(choices, group[session])


def age(random, effect, n, design=all_pairs):
    years = random.uniform(20, 70, n)
    choices, _ = study(random, people(random, n) + effect * np.outer((years - 45) / 25, BEND), design)
    return panel(replace(choices, covariates={"age": dict(enumerate(years.tolist()))})).covariates["age"].test.p < 0.05


def stimuli(random, effect, n, design=all_pairs):
    return panel(study(random, people(random, n, effect * BEND), design)[0]).effect_test.p < 0.05


def differ(random, effect, n, design=all_pairs):
    return panel(study(random, people(random, n, sd=effect), design)[0]).heterogeneity_test.p < 0.05


def split(random, population, design=all_pairs):
    return bool(panel(study(random, population(random), design)[0]).groups)


def tastes(sizes, means=(SCALE, -SCALE, 1.5 * BEND), sensitivity_sd=0.0):
    def population(random):
        values = np.concatenate([people(random, size, mean, 0.4) for size, mean in zip(sizes, means, strict=False)])
        return values * random.lognormal(0, sensitivity_sd, (len(values), 1))

    return population


def guesser(random, population, design=all_pairs):
    """Whether the guesser is flagged, and the share of the others who are."""
    choices, _ = study(random, np.vstack([np.zeros(N), population(random)]), design)
    flags = screen([choices])["flag"].to_numpy() != ""
    return flags[0], flags[1:].mean()


UNEQUAL = [partial(random_sets, n=20)] * 6 + [partial(random_sets, n=150)] * 14
FOURS = partial(random_sets, size=4)
TESTS = {
    "Groups of 12 and 12": partial(between, sizes=[12, 12]),
    "Groups of 3 and 3": partial(between, sizes=[3, 3]),
    "Groups of 3 and 20": partial(between, sizes=[3, 20]),
    "Groups of 4, 8 and 12, in sets of four": partial(between, sizes=[4, 8, 12], design=FOURS),
    "6 people with 20 pairs, and 14 with 150": partial(between, sizes=[6, 14], design=UNEQUAL),
    "Groups of 6 and 10, adaptive": partial(between, sizes=[6, 10], design=adaptive),
    "The same 12 in both groups": partial(within, n=12),
    "The same 4 in both groups": partial(within, n=4),
    "12 in one group, and 7 of them in the other": partial(within, n=12, dropouts=5),
    "Age, 24 people": partial(age, n=24),
    "The stimuli, 12 people": partial(stimuli, n=12),
    "The stimuli, 4 people": partial(stimuli, n=4),
    "The stimuli, 12 people, adaptive": partial(stimuli, n=12, design=adaptive),
    "12 people differ": partial(differ, n=12),
    "12 people differ, in sets of four": partial(differ, n=12, design=FOURS),
    "12 people differ, adaptive": partial(differ, n=12, design=adaptive),
}
SPLITS = {
    "24 who differ in every stimulus": partial(split, population=partial(people, n=24, sd=1)),
    "8 who differ in every stimulus": partial(split, population=partial(people, n=8, sd=1)),
    "24 on a bell-shaped continuum": partial(split, population=lambda r: np.outer(r.normal(size=24), SCALE)),
    "60 on an even continuum": partial(split, population=lambda r: np.outer(r.uniform(-1.5, 1.5, 60), SCALE)),
    "24 of two sensitivities": partial(split, population=lambda r: np.outer([0.25, 1.75] * 12, SCALE)),
    "18 and 6 guessers": partial(split, population=tastes([18, 6], (SCALE, 0 * SCALE))),
    "Opposite tastes, 12 and 12": partial(split, population=tastes([12, 12])),
    "The same, with varied sensitivity": partial(split, population=tastes([12, 12], sensitivity_sd=0.4)),
    "The same, in 30 adaptive pairs": partial(split, population=tastes([12, 12]), design=adaptive),
    "Opposite tastes, 20 and 4": partial(split, population=tastes([20, 4])),
    "Unrelated tastes, 12 and 12": partial(split, population=tastes([12, 12], (SCALE, 1.5 * BEND))),
    "Three tastes, 8 each": partial(split, population=tastes([8, 8, 8])),
}
GUESSERS = {
    "Among 12": partial(guesser, population=partial(people, n=12)),
    "Among 12, in 30 adaptive pairs": partial(guesser, population=partial(people, n=12), design=adaptive),
    "Among two opposite tastes": partial(guesser, population=tastes([6, 6])),
}


def rate(case, seeds, *arguments):
    """Adaptive sessions are slow to simulate, and get a fifth of the seeds."""
    seeds = seeds[: len(seeds) // 5] if case.keywords.get("design") is adaptive else seeds
    return np.mean([case(np.random.default_rng(seed), *arguments) for seed in seeds], axis=0)


def timed(n_people, n_stimuli, n_pairs):
    random = np.random.default_rng(0)
    choices, _ = study(random, people(random, n_people, random.normal(size=n_stimuli)), partial(random_sets, n=n_pairs))
    start, whole = time.perf_counter(), panel(choices)
    _ = whole.effect_test, whole.heterogeneity_test, whole.groups
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument(
        "--first-seed", type=int, default=10_000, help="the thresholds were chosen on seeds below 1,000"
    )
    options = parser.parse_args()
    seeds = options.first_seed + np.arange(options.seeds)

    print("| Test | False alarms | Power |\n|---|--:|--:|")
    for name, case in TESTS.items():
        print(f"| {name} | {rate(case, seeds, 0.0):.1%} | {rate(case, seeds, 0.7):.0%} |", flush=True)
    print("\n| People | Split |\n|---|--:|")
    for name, case in SPLITS.items():
        print(f"| {name} | {rate(case, seeds):.1%} |", flush=True)
    print("\n| One guesser | Flagged | Others flagged |\n|---|--:|--:|")
    for name, case in GUESSERS.items():
        print("| {} | {:.0%} | {:.1%} |".format(name, *rate(case, seeds)), flush=True)
    for size in ((24, 8, 56), (400, 100, 300)):
        print("\n{} people, {} stimuli, {} pairs each:".format(*size), f"{timed(*size):.2f} s")


if __name__ == "__main__":
    main()
