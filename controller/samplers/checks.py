"""Questions that test what the Gaussian belief takes for granted.

The sets that say most about the values are of near equals, whose winner anyone could pick by guessing. They show
neither that the participant attends, nor how far apart the stimuli are. For that, one must face others that it ought
to beat.
"""

from collections.abc import Sequence

import numpy as np

from ...scaling.bayes.estimate import Estimate
from ...scaling.bayes.gaps import LOGIT_PER_NOISE
from ...scaling.bayes.picks import Floats, Ints, Response
from .belief import Belief
from .sampler import Goal

SORTING_BITS = 2.4  # of answers for each stimulus, after which the stimuli are roughly in order
DECISIVE_EVIDENCE = 6.0  # for or against guessing
ATTENTION_EVERY = 3  # questions, until then
SPACING_SHARE = 0.3  # of the error, above which the spacing is worth a question


def check_for(
    belief: Belief, responses: Sequence[Response], bits: float, goal: Goal, set_size: int, random: np.random.Generator
) -> Ints | None:
    """A set that is now worth more than the most informative one, if any is. `bits` is what the responses can have
    told: the sum of log₂ of their sets' sizes."""
    posterior, is_sorted = belief.posterior, bits > SORTING_BITS * len(belief.mean)
    if not (is_sorted or posterior.values.prior.terms or goal.is_low):
        return None
    estimate = posterior.estimate
    by_values = goal.excess(*estimate.precision_if_spacing_known)
    if by_values > 1:
        is_due = is_sorted and abs(estimate.evidence) < DECISIVE_EVIDENCE and len(responses) % ATTENTION_EVERY == 0
        return spacing_set(belief, estimate, goal, set_size, random) if is_due else None
    picks = posterior.picks.followed_by(responses[len(posterior.picks.counts) :])
    gaps = posterior.gaps(picks, belief.mean, belief.variance)
    if not gaps.are_settled:
        return gaps.testing_set(set_size, random)
    excess = goal.excess(*estimate.precision_without_gaps)
    if excess > max(1, by_values / (1 - SPACING_SHARE)):
        return spacing_set(belief, estimate, goal, set_size, random)
    return None


def spacing_set(belief: Belief, estimate: Estimate, goal: Goal, set_size: int, random: np.random.Generator) -> Ints:
    """One stimulus and some lower ones, at the distance where an upset says most about how far the scale is spread,
    and in the stretch where that matters most."""
    worth = estimate.stretch_worth(for_r=goal.precision is not None) ** 2 + 1e-300
    knot = (random.choice(len(worth), p=worth / worth.sum()) + random.uniform(-0.5, 0.5)) / (len(worth) - 1)
    logits = belief.mean * LOGIT_PER_NOISE / belief.posterior.noise
    distance = 2.2 + 0.6 * np.log(set_size - 1)  # maximises p (1 - p) distance² in Luce's rule
    level = logits.min() + max(knot * np.ptp(logits) + distance / 2, distance)
    blurred = logits + random.normal(0, 0.3, len(logits))  # so that no one stimulus's error is taken for the spacing
    upper = _nearest(blurred, level, 1)[0]
    lower = _nearest(np.where(np.arange(len(logits)) == upper, np.inf, blurred), logits[upper] - distance, set_size - 1)
    return np.append(upper, lower[(logits[lower] < logits[upper] - distance / 2) | (lower == lower[0])])


def _nearest(values: Floats, level: float, count: int) -> Ints:
    return np.argsort(abs(values - level), kind="stable")[:count]
