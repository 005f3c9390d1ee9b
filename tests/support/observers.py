"""The simulated observers of Motoyoshi (2020), for samplers on their own."""

import random
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtri

from psyrig.drivers.virtual.observer import choose

SHAPES = {
    "linear": lambda x: x,
    "power": lambda x: x**2,
    "cube": lambda x: x**3,
    "hyperbolic": lambda x: x**2 / (0.25 + x**2),
    "normal": lambda x: 0.289 * ndtri((x * (len(x) - 1) + 0.5) / len(x)),
    "two clusters": lambda x: 0.6 * x + 0.4 * (x > 0.7),
    "tied": lambda x: (x * 2).round() / 2,
}


class Observer:
    """Values from 0 to 1 in shuffled order. With `frozen`, the noise stays the same throughout a ranking."""

    def __init__(self, n, seed, shape="linear", noise=0.05, lapse_rate=0.0, frozen=False):
        self.truth = np.random.default_rng(seed).permutation(SHAPES[shape](np.linspace(0, 1, n)))
        self.settings = SimpleNamespace(noise=0 if frozen else noise, lapse_rate=lapse_rate, gumbel=False)
        self.draw, self.frozen_noise = random.Random(f"observer {seed}"), noise * frozen
        self.values, self.rest = {}, set()

    def __call__(self, shown, question=0):
        if set(shown) != self.rest:
            self.values = {i: self.truth[i] + self.frozen_noise * self.draw.gauss() for i in shown}
        chosen = shown[choose(self.settings, [self.values[i] for i in shown], self.draw)]
        self.rest = set(shown) - {chosen}
        return chosen

    def answer(self, sampler, responses):
        for _ in range(responses):
            shown = sampler.next_set()
            sampler.record(shown, self(shown))
        return sampler
