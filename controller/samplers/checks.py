"""Questions that test what the Gaussian belief takes for granted.

The sets that say most about the values are of near equals, whose winner anyone could pick by guessing. They show
neither that the participant attends, nor how far apart the stimuli are. For that, one must face others that it ought
to beat.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...scaling.bayes.estimate import BayesEstimate
from ...scaling.bayes.gaps import LOGIT_PER_NOISE
from ...scaling.bayes.picks import Floats, Ints, Pick
from ...scaling.bayes.posterior import Posterior
from ...scaling.bayes.refits import long_from
from ...study.adaptive import PRECISION
from .belief import Belief
from .sampler import Goal

SORTING_BITS = 2.4  # of answers for each stimulus, after which the stimuli are roughly in order
DECISIVE_EVIDENCE = 6.0  # for or against guessing
CHECK_EVERY = 3  # questions
GROUP_SPACING_EVERY, GROUP_GAPS_EVERY = 12, 4  # questions
ALIKE = 1.5  # logits
SPACING_SHARE = 0.3  # of the error, above which the spacing is worth a question


def is_early(posterior: Posterior, bits: float, goal: Goal) -> bool:
    """No check can be due yet. This is much quicker to tell than whether one is."""
    mean, covariance = posterior.mean - posterior.mean.mean(), posterior.covariance
    if goal.error_jnd or bits >= SORTING_BITS * len(mean):
        return False
    signal = mean @ mean + 1e-300
    error = covariance.trace() - covariance.mean() * len(mean) - mean @ covariance @ mean / signal
    return bool(signal / (signal + error) < min(goal.precision or PRECISION, PRECISION) ** 2)  # the expected r²


class Checks(NamedTuple):
    """Each method gives a set that is now worth more than the most informative one, if there is any.

    `bits` is what the responses can have told: the sum of log₂ of their sets' sizes.
    """

    belief: Belief
    estimate: BayesEstimate
    latest: Sequence[Pick]  # those that the belief has, and its posterior and the estimate lack
    goal: Goal
    set_size: int
    random: np.random.Generator

    def for_individual(self, bits: float) -> Ints | None:
        """Once the stimuli are in order: the gaps, then a win for each one whose fall would undo the goal, and the
        spacing if that is all that the goal still lacks."""
        by_values = self.goal.excess(*self.estimate.precision_if_spacing_known)
        if not self.estimate.gaps.has_main_part and self.goal.excess(*self.estimate.precision_between_gaps) > 1:
            return None  # further gaps would change no claim, and the order within each part is what is left to learn
        if self._is_in_order and (test := self._of_gaps()) is not None:
            return test
        if by_values > 1:
            return self.of_attention(bits)
        if self.estimate.gaps.is_unmeasurable.any():  # which no question about the spacing would measure
            return self._of_never_chosen() if self.goal.excess(*self.estimate.precision_between_gaps) <= 1 else None
        is_at_stake = self.goal.excess(*self.estimate.precision_if_one_falls) > 1
        if is_at_stake and (test := self._of_never_chosen()) is not None:
            return test
        excess = self.goal.excess(*self.estimate.precision_without_gaps)
        if excess <= 1:
            return self._beyond_the_goal()
        return self._of_spacing() if by_values < (1 - SPACING_SHARE) * excess else None

    def for_group(self) -> Ints | None:
        """The same for a group's scale, to which each participant gives a few checks."""
        if len(self.latest) % GROUP_SPACING_EVERY == GROUP_SPACING_EVERY // 2:
            return self._of_spacing()
        return self._of_gaps() if len(self.latest) % GROUP_GAPS_EVERY == 1 and self._is_in_order else None

    def of_attention(self, bits: float) -> Ints | None:
        """Every few questions, from when the stimuli are roughly in order until guessing is ruled in or out."""
        if bits < SORTING_BITS * len(self.belief.mean) or self.belief.count % CHECK_EVERY:
            return None
        return self._of_spacing() if abs(self.estimate.evidence) < DECISIVE_EVIDENCE else None

    def filled(self, check: Ints) -> Ints:
        """Up to the full size, with the stimuli that are least likely to win."""
        others = np.setdiff1d(np.arange(len(self._logits)), check)
        return np.append(check, others[self._logits[others].argsort(kind="stable")])[: self.set_size]

    @property
    def _is_in_order(self) -> bool:
        """Well enough to tell where a gap would be."""
        precision = self.estimate.precision_if_spacing_known
        return precision.r >= PRECISION or self.goal.excess(*precision) <= 1

    def _beyond_the_goal(self) -> Ints | None:
        """A block that goes on can still learn the size of a JND, and find a stimulus that is lower than its like."""
        known, unknown = self.estimate.precision_if_spacing_known, self.estimate.precision_without_gaps
        if self.belief.count % CHECK_EVERY:
            return self._of_never_chosen()
        return self._of_spacing() if known.error_jnd**2 < unknown.error_jnd**2 / 2 else None

    def _of_never_chosen(self) -> Ints | None:
        return self._for_a_win(self.estimate.gaps.trust.never_chosen)

    def _for_a_win(self, stimuli: Ints) -> Ints | None:
        """The highest of these, with others of them that are like it, or else with one that it ought to beat."""
        unchosen = np.setdiff1d(stimuli, [response[1] for response in self.latest])
        if not len(unchosen):
            return None
        logits = self._logits
        highest = int(unchosen[logits[unchosen].argmax()])
        alike = unchosen[_nearest(logits[unchosen], logits[highest], self.set_size)]
        if len(alike := alike[logits[alike] > logits[highest] - ALIKE]) > 1:
            return alike
        others = np.delete(np.arange(len(logits)), highest)
        return np.append(highest, others[_nearest(logits[others], logits[highest] - 2 * ALIKE, 1)])

    @property
    def _logits(self) -> Floats:
        return self.belief.mean * LOGIT_PER_NOISE / self.belief.posterior.noise

    def _of_gaps(self) -> Ints | None:
        posterior = self.belief.posterior
        gaps = self.estimate.gaps
        # Late in a session, a few more responses will not unsettle them, and to look takes long.
        if not gaps.are_settled or self.belief.count <= long_from(len(self.belief.mean)):
            now = posterior.gaps(posterior.picks.followed_by(self.latest), self.belief.mean, self.belief.variance)
            gaps = gaps if now.are_settled else now  # only a refit searches for a hidden gap
        if gaps.are_settled:
            return self._for_a_win(self.estimate.gaps.trust.to_confirm)
        return gaps.testing_set(self.set_size, self.random)

    def _of_spacing(self) -> Ints:
        """One stimulus and some lower ones, at the distance where an upset says most about how far the scale is
        spread, and in a stretch where that matters much."""
        worth, random = self.estimate.stretch_worth(for_r=self.goal.precision is not None) ** 2 + 1e-300, self.random
        place = (random.choice(len(worth), p=worth / worth.sum()) + random.uniform(-0.5, 0.5)) / (len(worth) - 1)
        logits = self._logits
        distance = 2.2 + 0.6 * np.log(self.set_size - 1)  # maximises p (1 - p) distance² in Luce's rule
        blurred = logits + random.normal(0, 0.3, len(logits))  # so that no one stimulus's error is taken for spacing
        (upper,) = _nearest(blurred, logits.min() + max(place * np.ptp(logits) + distance / 2, distance), 1)
        blurred[upper] = np.inf
        lower = _nearest(blurred, logits[upper] - distance, self.set_size - 1)
        return np.append(upper, lower[(logits[lower] < logits[upper] - distance / 2) | (lower == lower[0])])


def _nearest(values: Floats, level: float, count: int) -> Ints:
    return np.argsort(abs(values - level), kind="stable")[:count]
