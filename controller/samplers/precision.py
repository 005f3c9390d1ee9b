"""How good the estimate is, judged without the truth and with enough caution to stop on.

Errors are 1 / r² - 1. The constants were fitted to 1,800 simulated observers, with 4 to 200 stimuli in sets of 2 to 8,
noise from 0.02 to 0.3 of the range, up to 5% lapses, and six shapes of values.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import root_scalar
from scipy.special import betainc, ndtr

from ...scaling.bayes.picks import Floats, Response
from ...scaling.bayes.posterior import expected_correlation
from .belief import Belief
from .selection import contention

# On values that rise as a square, the error is under 0.108 (r = 0.95) at so many bits per stimulus in nine runs of ten.
SPACING_ERROR, SPACING_BITS = 0.108, 4.32
EVEN_SKEW, MOST_SKEW = 0.07, 0.145  # evenly spaced values look about so skewed; and more than the most is no news


def assured_correlation(belief: Belief, bits: float) -> float:
    """`bits` is the most that the responses can have told: the sum of log₂ of their sets' sizes."""
    n_stimuli, skew = len(belief.mean), np.clip(_skew(belief.mean), -MOST_SKEW, MOST_SKEW)
    earliness = SPACING_BITS * n_stimuli / bits
    # Early picks give the order of the values and hardly their spacing, which the model does not know that it lacks.
    # A long upper tail is learnt last of all, since low stimuli seldom win: the first sign of one means more to come.
    spacing_error = SPACING_ERROR * earliness**1.4 * np.exp(7 * max(skew - EVEN_SKEW, 0))
    # Sets of near equals say little about the noise, so at first it may be much larger than it seems. It is judged
    # mostly among the high values, where an upper tail makes it seem small. Few stimuli vary more from run to run.
    caution = (1.7 + 21 * (belief.posterior.noise * earliness) ** 2 + 13 / n_stimuli) * np.exp(1.4 * skew)
    by_model = expected_correlation(belief.mean, belief.variance, belief.times, caution)
    return float(min(by_model, (1 + spacing_error) ** -0.5))


def assured_order(responses: Sequence[Response]) -> float:
    """Of two stimuli, r is 1 or -1. This is its expectation, if any rate of choosing the second was equally likely."""
    second = sum(chosen for _, chosen in responses)
    return float(abs(2 * betainc(second + 1, len(responses) - second + 1, 0.5) - 1))


def assured_share(belief: Belief, best: int) -> float:
    """Of the `best` highest estimates, those that are expected to be truly among the `best` highest."""
    near = contention(belief.mean, belief.variance, best) + 1e-12
    near /= near.sum()
    shared = belief.times(near)  # an error that all contenders share changes no rank
    own = np.maximum(belief.variance - 2 * shared + near @ shared, 1e-9) + belief.lower_tail()[1]

    def chances_above(line: float) -> Floats:
        return ndtr((belief.mean - line) / np.sqrt(own))

    line = root_scalar(lambda line: chances_above(line).sum() - best, bracket=(-100, 100)).root
    return float(chances_above(line)[belief.mean.argsort()[-best:]].mean())


def _skew(values: Floats) -> float:
    """Not from `scipy.stats`, which is slow to load and gives NaN for equal values."""
    centred = values - values.mean()
    return float(np.mean(centred**3) / (centred.std() + 1e-9) ** 3)
