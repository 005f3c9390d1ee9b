"""The psychometric function of a group, from those of its people."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ..choices import Floats
from ..measure import QUANTILES, Measure, mean_over_participants
from .function import LevelCounts, PsychometricFunction
from .posterior import N_DRAWS, FunctionDraws

N_BINS = 40
REACHES = np.linspace(-4, 4, 49)  # the population's mean is tried so many standard errors off, on a scale of sinh
SPREADS = np.geomspace(0.1, 8, 12)  # and its standard deviation at these multiples of that of the estimates
USUAL_WIDTH_SPREAD = 0.4  # of the logarithm: the scale of a half-Cauchy prior


def typical_function(people: Sequence[PsychometricFunction]) -> PsychometricFunction:
    """The function with the group's mean threshold, and its typical width and asymptotes.

    Pooled counts would give a function that is shallower than anyone's.
    """
    form, random = people[0].form, np.random.default_rng(0)
    thresholds, log_widths = _population(people, (random.permutation(N_DRAWS) + 0.5) / N_DRAWS)
    if form.track and form.track.is_bayesian:  # what its priors add to everyone's threshold would not average out
        mean = thresholds
    else:
        errors = [min(person.threshold_x.se, form.span(person.counts)) for person in people]
        mean = mean_over_participants([person.threshold_x.value for person in people], errors)
    guess, lapse = (_mean_rate([getattr(p.draws, name) for p in people], random) for name in ("guess", "lapse"))
    counts = LevelCounts.of(*map(np.concatenate, zip(*(vars(p.counts).values() for p in people), strict=True)))
    width = np.exp(log_widths)
    draws = FunctionDraws(
        random.normal(size=N_DRAWS) * width, width, lapse if form.floor == "mirrored" else guess, lapse
    )
    return PsychometricFunction(form, draws, counts).through(mean)


def _mean_rate(people: Sequence[Floats], random: np.random.Generator) -> Floats:
    """The mean of a resampled group, with each person at a draw of their own."""
    rates = np.array(people)
    return rates[random.integers(len(rates), size=rates.shape), np.arange(N_DRAWS)].mean(axis=0)


class _Normals:
    """The normal populations that are tried for one parameter, given a row of its draws for each person."""

    def __init__(self, draws: Floats) -> None:
        low, medians, high = np.quantile(draws, [0.16, 0.5, 0.84], axis=1)
        self.error = float(np.median(high - low)) / 2
        spread = np.hypot(medians.std(), self.error)
        self.means, self.sds = medians.mean() + spread / np.sqrt(len(draws)) * np.sinh(REACHES), spread * SPREADS

    def densities(self, edges: Floats) -> Floats:
        """A row for each mean and standard deviation, and a column for each bin."""
        centres, variances = (edges[1:] + edges[:-1]) / 2, self.sds[:, None] ** 2 + np.diff(edges) ** 2 / 8
        squares = np.minimum((centres - self.means[:, None, None]) ** 2 / variances, 400)
        return (np.exp(-squares / 2) / np.sqrt(variances)).reshape(-1, len(centres))

    def quantiles(self, mass: Floats, shares: Floats | Sequence[float]) -> Floats:
        return np.interp(shares, mass.cumsum() - mass / 2, self.means)


def _population(people: Sequence[PsychometricFunction], shares: Floats) -> tuple[Measure, Floats]:
    """The mean threshold of a normal population, and these quantiles of its mean log width.

    A short track says little about the width, and a mean of such estimates would keep whatever their prior adds. So the
    population takes the place of each person's priors. That of the threshold matters too: a flat one favours wide
    functions, as they fit at more places.
    """
    owns = [person.own for person in people if person.own]
    places, widths = (
        _Normals(np.array([own.thresholds for own in owns])),
        _Normals(np.log([own.widths for own in owns])),
    )
    log_mass, log_prior = np.zeros((len(REACHES) * len(SPREADS),) * 2), np.zeros(len(REACHES))
    for own in owns:
        edges = np.quantile(own.thresholds, np.linspace(0, 1, N_BINS + 1))
        likelihood, _, log_edges = np.histogram2d(
            own.thresholds, np.log(own.widths), (edges, N_BINS), weights=own.weights
        )
        log_mass += np.log(places.densities(edges) @ likelihood @ widths.densities(log_edges).T + 1e-300)
        prior = (np.histogram(np.log(own.widths), log_edges)[0] + 1e-9) / (likelihood.sum(axis=0) + 1e-9)
        log_prior += np.interp(widths.means, (log_edges[1:] + log_edges[:-1]) / 2, np.log(prior), -30, -30) / len(owns)
    # The first is Jeffreys' prior, which for precise thresholds gives Student's t interval.
    of_places = np.outer(np.cosh(REACHES), places.sds**2 / (places.sds**2 + places.error**2))
    of_widths = np.outer(
        np.cosh(REACHES) * np.exp(log_prior), widths.sds / (1 + (widths.sds / USUAL_WIDTH_SPREAD) ** 2)
    )
    mass = softmax(log_mass + np.log(np.outer(of_places, of_widths))).reshape(of_places.shape * 2)
    value, low, high = places.quantiles(mass.sum(axis=(1, 2, 3)), QUANTILES).tolist()
    return Measure(value, (low, high)), widths.quantiles(mass.sum(axis=(0, 1, 3)), shares)
