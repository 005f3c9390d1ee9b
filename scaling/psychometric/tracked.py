"""The thresholds of psyrig's own Bayesian tracks, as the tracks themselves know them.

A track stops at a precision that rests on its priors, and on a curve on what the other conditions have taught it. A fit
without those would be less precise than the study asked for, and would differ from what the monitor showed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..input.names import as_numbers
from ..measure import Measure
from .belief import STEP, SURE, SURE_WHEN_HELD_BACK, Expectation, ThresholdPosterior
from .function import MIN_TRIALS, PsychometricFunction
from .results import PsychometricFit
from .sharing import CurvePrior


@dataclass(frozen=True, repr=False)
class TrackedFunction(PsychometricFunction):
    """Its threshold is the track's posterior mean. Its slope and asymptotes are fitted to its own trials."""

    passed_end: int | None = None  # of the range, if the threshold lies beyond it: 0 is the hardest and 1 the easiest

    @cached_property
    def is_bracketed(self) -> bool:
        return self.passed_end is None

    @cached_property
    def _nearest_end(self) -> tuple[bool, float]:
        assert self.form.track
        return self.passed_end == 1, self.form.track.ends[self.passed_end or 0]


def as_tracked(fits: Sequence[PsychometricFit]) -> list[PsychometricFit]:
    """Give the functions of Bayesian tracks the thresholds of those tracks, and of all tracks their limits."""
    posteriors = {
        (index, person.participant): _posterior(person.function)
        for index, fit in enumerate(fits)
        for person in fit.people
        if person.function and fit.form.track
    }
    curves: dict[tuple, list[tuple[float, ThresholdPosterior]]] = {}
    for (index, participant), posterior in posteriors.items():
        form, others = fits[index].form, dict(fits[index].group)
        if form.track and form.track.curve in others:
            (position,) = as_numbers([others.pop(form.track.curve)])
            curves.setdefault((participant, form, *others.items()), []).append((position, posterior))
    for positions, together in (zip(*curve, strict=True) for curve in curves.values() if len(curve) > 1):
        CurvePrior(positions).share(together)
    return [
        replace(
            fit,
            people=[
                replace(person, function=_with_threshold(person.function, posterior))
                if person.function and (posterior := posteriors.get((index, person.participant)))
                else person
                for person in fit.people
            ],
        )
        for index, fit in enumerate(fits)
    ]


def _posterior(function: PsychometricFunction) -> ThresholdPosterior:
    form, counts = function.form, function.counts
    assert form.track and form.target
    hardest, easiest = form.x(form.track.ends)
    chance = 0.0 if isinstance(form.floor, str) else form.floor
    width = form.track.width / (easiest - hardest)
    posterior = ThresholdPosterior(Expectation(chance, form.target, round(width, 9), form.floor == "mirrored"))
    for x, k, n in zip((counts.x - hardest) / (easiest - hardest), counts.successes, counts.trials, strict=True):
        posterior.record(x, True, k)
        posterior.record(x, False, n - k)
    return posterior


def _with_threshold(function: PsychometricFunction, posterior: ThresholdPosterior) -> PsychometricFunction | None:
    form, counts = function.form, function.counts
    assert form.track
    end = posterior.passed_end(SURE if form.track.is_bayesian else SURE_WHEN_HELD_BACK)
    if end is None and counts.trials.sum() < MIN_TRIALS and not form.track.curve:
        return None  # its threshold would be the prior's
    # Very many trials need no prior, and tell more than the track's grid can hold.
    if end is None and (not form.track.is_bayesian or posterior.sd < STEP * 0.6):
        return function
    hardest, easiest = form.x(form.track.ends)
    value, low, high = (hardest + np.array([posterior.mean, *posterior.interval()]) * (easiest - hardest)).tolist()
    moved = function.through(Measure(value, (min(low, value), max(high, value))))
    return TrackedFunction(form, moved.draws, counts, function.own, passed_end=end)
