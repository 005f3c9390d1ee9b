"""Figures 3 to 6 of Motoyoshi (2020), redrawn for both samplers."""

import numpy as np
from PIL import Image
from sampler_runs import Observer, create
from scipy.special import ndtr

from psyrig.clients.report.style import BLUE, GREY, RED, mark, new_figure, save, styled
from psyrig.scaling.acm import count_wins
from support.observers import SHAPES

SAMPLERS = {
    "bayes": ({}, BLUE),
    "acm": ({"name": "acm"}, RED),
    "acm, random": ({"name": "acm", "random_sets": True}, GREY),
}
NEEDED = "Responses to r ≥ 0.95"
SIZES, SET_SIZES, NOISES = [10, 25, 50, 100, 200], [2, 4, 8, 12], [0.005, 0.05, 0.1, 0.2]
GRAIN = 0.03


def needed(axes, runs, key, values, samplers=SAMPLERS):
    for name, (keys, colour) in samplers.items():
        taken = np.array(
            [[course.responses[-1] for course in runs(**keys, **{key: value}, grain=GRAIN)] for value in values]
        )
        axes.errorbar(values, taken.mean(axis=1), taken.std(axis=1), fmt="o-", color=colour, label=name, capsize=2)
    axes.set(ylabel=NEEDED, ylim=0)


def figure_3(_):
    figure, moments = new_figure(8, 6.4), [10, 30, 100]
    grid = figure.subplots(5, 2 * len(moments))
    for half, name in enumerate(["acm", "bayes"]):
        observer, sampler = Observer(50, 1), create(name, 50, 8, 1)
        for column, count in enumerate(moments, half * len(moments)):
            scale = observer.answer(sampler, count - len(sampler.responses)).scale()
            wins, order = count_wins(50, sampler.responses), np.ix_(*[scale.argsort()] * 2)
            compared = np.where(wins + wins.T > 0, wins + wins.T, np.nan)
            fitted = sampler.fit().fitted if name == "acm" else predicted(sampler)
            for axes, rates in zip(
                grid[:, column], [wins / compared, (wins / compared)[order], fitted[order]], strict=False
            ):
                axes.imshow(rates, cmap="coolwarm", vmin=0, vmax=1, origin="lower")
            grid[3, column].imshow(compared[order], cmap="viridis_r", vmin=0, vmax=8, origin="lower")
            grid[4, column].plot(observer.truth, scale, ".", color=SAMPLERS[name][1], markersize=3)
            grid[4, column].set_xlabel(f"true; r = {np.corrcoef(observer.truth, scale)[0, 1]:.2f}")
            grid[0, column].set_title(f"{name}, {count}")
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[])
    for axes, label in zip(grid[:, 0], ["Win rates", "Sorted", "Fitted", "Comparisons", "Estimate"], strict=True):
        axes.set_ylabel(label)
    return figure


def predicted(sampler):
    belief = sampler._updated(sampler._latest)
    return ndtr((belief.mean[:, None] - belief.mean) / (np.sqrt(2) * belief.posterior.noise))


def figure_4(runs):
    figure = new_figure(8, 2.8)
    *growths, total = figure.subplots(1, 3)
    for axes, name in zip(growths, SAMPLERS, strict=False):
        for n in SIZES:
            courses = runs(**SAMPLERS[name][0], n=n, grain=GRAIN)
            responses = np.arange(1, np.median([course.responses[-1] for course in courses]) + 1)
            curves = [np.interp(responses, course.responses, course.quality) for course in courses]
            axes.plot(responses, np.mean(curves, axis=0), label=f"N={n}")
        axes.set(title=name, xlabel="Responses", ylabel="r", xlim=(0, 260), ylim=(0, 1))
    growths[0].legend()
    needed(total, runs, "n", SIZES)
    total.set_xlabel("Stimuli (N)")
    total.legend()
    return figure


def figure_5(runs):
    figure = new_figure(8, 2.8)
    by_size, by_noise = figure.subplots(1, 2)
    needed(by_size, runs, "m", SET_SIZES)
    needed(by_noise, runs, "noise", NOISES)
    by_size.set(xlabel="Set size (M)", xticks=SET_SIZES)
    by_noise.set(xlabel="Noise (sd)", xticks=NOISES)
    by_noise.legend()
    return figure


def figure_6(runs):
    figure, shapes, x = new_figure(8, 2.8), ["linear", "power", "hyperbolic"], np.linspace(0, 1, 100)
    values, total = figure.subplots(1, 2)
    for shape, style in zip(shapes, ["-", "--", ":"], strict=True):
        values.plot(x, SHAPES[shape](x), style, color=GREY, label=shape)
    values.set(xlabel="Stimulus", ylabel="True value")
    values.legend()
    needed(total, runs, "shape", shapes, {name: SAMPLERS[name] for name in ("bayes", "acm")})
    total.legend()
    return figure


@styled
def draw_all(runs, folder):
    for draw in (figure_3, figure_4, figure_5, figure_6):
        path = folder / f"adaptive-{draw.__name__.replace('_', '-')}.png"
        save(mark(draw(runs), ["simulated"]), path, "png")
        Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)
