"""How often the tests of the stimuli's columns reject at 5%, where a column or an interaction means nothing or much.

30 stimuli have 6 levels of a number and 5 labels. A third column, `other`, has three labels dealt at random.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from participants import choose, people, random_sets, study

from psyrig.controller import samplers
from psyrig.scaling.bayes_fit import BayesFit

LEVEL, KIND = np.transpose([*product(range(6), range(5))])
DESIGNS = {"1 × 200 random pairs": (1, 200, False), "8 × 60 random pairs": (8, 60, False)}
DESIGNS |= {"1 × 40 adaptive sets of four": (1, 40, True)}


def fitted(random, values, columns, n_people, n, is_adaptive):
    def adaptive(random, own):
        sampler, shown, chosen = (
            samplers.create("bayes", len(own), 4, int(random.integers(2**31)), columns=columns),
            [],
            [],
        )
        for _ in range(n):
            picked = random.permutation(sampler.next_set())
            chosen.append(choose(random, own, picked[None])[0])
            shown.append(np.pad(picked, (0, 4 - len(picked)), constant_values=-1))
            sampler.record(picked, chosen[-1])
        return np.array(shown), np.array(chosen)

    everyone = people(random, n_people, values, 0.5 if n_people > 1 else 0)
    choices, _ = study(random, everyone, adaptive if is_adaptive else lambda *both: random_sets(*both, n))
    cells = {index: {name: str(own[index]) for name, own in columns.items()} for index in range(len(values))}
    return {effect.columns: effect.p < 0.05 for effect in BayesFit(replace(choices, descriptions=cells)).effects}


def rejections(seed, design):
    random = np.random.default_rng(seed)
    real = {"level": LEVEL.tolist(), "kind": [f"k{kind}" for kind in KIND]}
    other = {"other": [f"o{label}" for label in random.permutation(len(LEVEL)) % 3]}
    curve = 4 * (LEVEL / 5) ** random.uniform(0.5, 2)
    additive = curve + random.normal(size=5)[KIND] + random.normal(0, 0.3, len(LEVEL))
    alone = fitted(random, additive, other | {"number": random.permutation(LEVEL).tolist()}, *design)
    beside = fitted(random, additive, real | other, *design)
    crossed = fitted(random, additive + (curve - 2) * random.normal(0, 0.7, 5)[KIND], real, *design)
    false = [alone["other",], alone["number",], beside["other",], beside["kind", "level"]]
    return [*false, beside["level",], crossed["kind", "level"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=20_000)
    options = parser.parse_args()
    print("| People × responses | Meaningless labels | Meaningless numbers | Beside real columns ", end="")
    print("| Interaction, none true | Power, a real column | Power, an interaction |\n|---" + "|--:" * 6 + "|")
    for name, design in DESIGNS.items():
        rates = np.mean([rejections(options.first_seed + seed, design) for seed in range(options.seeds)], axis=0)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
