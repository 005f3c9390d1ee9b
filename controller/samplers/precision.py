"""How good the estimate is, judged without the truth and with enough caution to stop on."""

import numpy as np
from scipy.special import ndtr

from ...scaling.posterior import expected_correlation
from .belief import Belief
from .selection import margins

# Early picks give the order of the values and hardly their spacing, which the model does not know that it lacks.
# On values that rise as a square, 1 / r² - 1 was under 0.108 (r = 0.95) at so many bits per stimulus in 19 runs of 20.
SPACING_ERROR, SPACING_BITS, SPACING_DECAY = 0.108, 4.37, 1.5


def assured_correlation(belief: Belief, bits: float) -> float:
    """`bits` is the most that the responses can have told: the sum of log₂ of their sets' sizes."""
    spacing_error = SPACING_ERROR * (SPACING_BITS * len(belief.mean) / bits) ** SPACING_DECAY
    by_model = expected_correlation(belief.mean, belief.variance, belief.times, _caution(belief))
    return min(by_model, (1 + spacing_error) ** -0.5)


def assured_share(belief: Belief, best: int) -> float:
    """Of the `best` highest estimates, those that are expected to be truly among the `best` highest."""
    variance = _caution(belief) * (belief.variance + belief.lower_tail()[1])
    return float(ndtr(np.sort(margins(belief.mean, variance, best))[-best:]).mean())


def _caution(belief: Belief) -> float:
    """The factor on the model's own error variance, fitted to 1,400 simulated observers of all sizes and kinds.

    Sets of near equals say little about the noise, so it may be much larger than it seems, the more so if it seems
    large. And among few stimuli, the error varies more from run to run.
    """
    return 3 + 1.25 * belief.posterior.noise + 4.2 / len(belief.mean)
