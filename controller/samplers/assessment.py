"""Whether an estimate has met its goal."""

import numpy as np
from scipy.optimize import root_scalar
from scipy.special import ndtr

from ...scaling.bayes.estimate import BayesEstimate
from ...scaling.bayes.picks import Floats
from .sampler import Assessment, Goal
from .selection import contention

RESPONSES_PER_OPEN_PLACE = 10.0  # over the size of the set; for the time left only


def assess(estimate: BayesEstimate, goal: Goal, best: int | None, set_size: int) -> Assessment:
    """Judge an estimate. The goal is met when the precision is, and no gap is open. With a gap that cannot be measured
    it never will be, so the work is done when the rest of the scale is as precise as was asked."""
    gaps, responses = estimate.gaps, estimate.picks.counts.sum()
    if best:
        share = expected_share(estimate, best) * (1 - estimate.guessing)
        excess = goal.excess(share, 0.0)
        return Assessment(
            share, is_done=excess <= 1, responses_left=responses * max(excess - 1, 0) if share > 0.8 else None
        )
    gap = None if gaps.is_order_only and goal.precision else next(iter(gaps.unmeasurable), None)
    excess = goal.excess(*(estimate.precision_between_gaps if gap else estimate.precision_without_gaps))
    left = max(responses * (excess - 1), 0)
    if gap:
        is_unfinished = gaps.has_main_part and not gaps.are_settled
        is_done = (excess <= 1 and not is_unfinished) or gaps.is_unmeasurable.mean() > 0.5
    else:  # no gap between two stimuli can change their correlation
        is_done = goal.excess(*estimate.precision) <= 1 and (gaps.are_settled or len(estimate.mean) == 2)
        is_done &= not len(gaps.trust.to_confirm)
    left += gaps.is_open.sum() * RESPONSES_PER_OPEN_PLACE / set_size
    return Assessment(*estimate.precision, bool(is_done), gap, float(left) if excess < 4 else None, estimate.scope)


def expected_share(estimate: BayesEstimate, best: int) -> float:
    """Of the `best` highest estimates, those that are expected to be truly among the `best` highest."""
    mean, variance = estimate.mean, estimate.covariance.diagonal()
    near = contention(mean, variance, best) + 1e-12
    near /= near.sum()
    shared = estimate.covariance @ near  # an error that all contenders share changes no rank
    own = np.maximum(variance - 2 * shared + near @ shared, 1e-9)

    def chances_above(line: float) -> Floats:
        return ndtr((mean - line) / np.sqrt(own))

    line = root_scalar(lambda line: chances_above(line).sum() - best, bracket=(-1e4, 1e4)).root
    return float(chances_above(line)[mean.argsort()[-best:]].mean())
