"""Simulated observers for samplers on their own: those of Motoyoshi (2020), and harder ones."""

import random
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtri

from psyrig.protocol.observer import Perception
from psyrig.scaling.bayes.gaps import JND_PER_NOISE

SHAPES = {
    "linear": lambda x: x,
    "power": lambda x: x**2,
    "cube": lambda x: x**3,
    "hyperbolic": lambda x: x**2 / (0.25 + x**2),
    "normal": lambda x: 0.289 * ndtri((x * (len(x) - 1) + 0.5) / len(x)),
    "exponential": lambda x: np.expm1(5 * x) / np.expm1(5),
    "saturating": lambda x: 1 - (1 - x) ** 3,
    "two clusters": lambda x: 0.6 * x + 0.4 * (x > 0.7),
    "three clusters": lambda x: 0.3 * x + 0.35 * (x > 0.3) + 0.35 * (x > 0.8),
    "far reference": lambda x: np.where(x == 1, 1, 0.3 * x),
    "far anchor": lambda x: np.where(x == 0, -2, x),
    "heavy tails": lambda x: 0.06 * np.tan(2.9 * (x - 0.5)),
    "tied": lambda x: (x * 2).round() / 2,
}


def grid(n):
    """The two columns of a square of stimuli."""
    x, y = np.meshgrid(*[np.linspace(0, 1, round(n**0.5))] * 2)
    return {"x": x.ravel(), "y": y.ravel()}


def surface(n, draw, own=0.0):
    """A random smooth function of two columns, plus a part of each stimulus's own with so much of its sd."""
    x, y = (columns := grid(n)).values()
    values = draw.choice([-1, 1]) * x ** draw.uniform(0.5, 2) * (0.4 + y)
    values += draw.uniform(0.3, 0.8) * np.sin(2.5 * y + draw.uniform(0, 2 * np.pi))
    values += own * values.std() * draw.standard_normal(n)
    return (values - values.min()) / np.ptp(values), columns


def gloss(n, draw):
    from psyrig.examples.gloss import REFLECTANCES, SATURATION

    values = [top * each / (half + each) for top, half in SATURATION.values() for each in REFLECTANCES]
    return np.array(values), {"field": np.repeat([*SATURATION], 12), "reflectance": REFLECTANCES * 5}


def outlier(n, draw, value):
    values, columns = surface(n, draw)
    values[draw.integers(n)] = value
    return values, columns


def broken(n, draw, is_best=False):
    """One stimulus, or the one that the trend puts highest, is as low as the lowest."""
    values, columns = surface(n, draw)
    values[values.argmax() if is_best else draw.integers(n)] = 0
    return values, columns


def cliff(n, draw):
    """A step across both columns, so that no level of either sets its sides apart."""
    values, columns = surface(n, draw)
    return 0.5 * values + 0.5 * (columns["x"] + columns["y"] > draw.uniform(0.6, 1.4)), columns


def far_label(n, draw):
    (values, columns), label = surface(n, draw), draw.integers(2, size=n)
    return 0.6 * values + 2 * label, columns | {"label": label}


WITH_COLUMNS = {
    "surface": surface,
    "rough surface": lambda n, draw: surface(n, draw, own=0.3),
    "gloss": gloss,
    "meaningless": lambda n, draw: (draw.permutation(np.linspace(0, 1, n)), grid(n)),
    "cube of a column": lambda n, draw: (np.linspace(0, 1, n) ** 3, {"x": np.arange(n)}),
    "far label": far_label,
    "cliff": cliff,
    "one at the bottom": broken,
    "the best at the bottom": lambda n, draw: broken(n, draw, is_best=True),
    "high outlier": lambda n, draw: outlier(n, draw, 3),
    "low outlier": lambda n, draw: outlier(n, draw, -2),
}


class Observer:
    """Values from about 0 to 1. With `frozen`, the noise stays the same throughout a ranking. `bias` is added to the
    value in the last place."""

    def __init__(self, n, seed, shape="linear", noise=0.05, lapse_rate=0.0, frozen=False, bias=0.0):
        draw, self.columns = np.random.default_rng(seed), None
        if shape in SHAPES:
            self.truth = draw.permutation(SHAPES[shape](np.linspace(0, 1, n)))
        else:
            self.truth, self.columns = WITH_COLUMNS[shape](n, draw)
        self.settings = SimpleNamespace(noise=0 if frozen else noise, lapse_rate=lapse_rate, gumbel=False)
        self.draw, self.frozen_noise, self.bias = random.Random(f"observer {seed}"), noise * frozen, bias
        self.values, self.rest = {}, set()

    @property
    def jnd(self):
        return (self.truth - self.truth.mean()) / self.settings.noise / JND_PER_NOISE

    def __call__(self, shown, question=0):
        if set(shown) != self.rest:
            self.values = {i: self.truth[i] + self.frozen_noise * self.draw.gauss() for i in shown}
        seen = [self.values[i] + self.bias * place / (len(shown) - 1) for place, i in enumerate(shown)]
        chosen = shown[np.argmax(Perception(self.settings, seen).felt(self.draw))]
        self.rest = set(shown) - {chosen}
        return chosen

    def grade(self, shown, thresholds):
        """For a pair. The thresholds between the grades are in JND."""
        if self.draw.random() < self.settings.lapse_rate:
            return self.draw.randint(-len(thresholds), len(thresholds))
        first, second = self.truth[list(shown)]
        felt = ((second - first + self.bias) / self.settings.noise + self.draw.gauss(0, 2**0.5)) / JND_PER_NOISE
        return int(np.sign(felt) * np.searchsorted(thresholds, abs(felt)))

    def answer(self, sampler, responses, thresholds=None):
        for _ in range(responses):
            shown = sampler.next_set()
            if thresholds is None:
                sampler.record(shown, self(shown))
            else:
                sampler.record_grade(shown, self.grade(shown, thresholds))
        return sampler


def people(group, count, seed, gains=(1,), taste=0.0, **keys):
    """Observers whose values are the group's times each of `gains` in turn, plus a deviation with sd `taste`."""
    draw, observers = np.random.default_rng([seed, 1]), []
    for number in range(count):
        observers.append(Observer(len(group), seed * 1000 + number, **keys))
        observers[-1].truth = gains[number % len(gains)] * group + taste * draw.standard_normal(len(group))
    return observers
