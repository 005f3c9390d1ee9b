"""What is taken on trust where columns or earlier participants predict most of the values.

Only a win rules out that a stimulus lies far below its prediction, and each response gives one win. So a block that
ends after fewer responses than it has stimuli must choose which of them to test, and where to search for gaps.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .picks import Bools, Floats, Ints, Picks

CONFIRMING_SHARE = 1 / 3  # of the responses so far, that a win for each stimulus without one may cost
OVERDUE_WINS = 1.8  # a stimulus that should have won so often, and never has, may break the trend
HOLE_JND = 2.0  # a gap is sought at a spacing so wide


class Trust(NamedTuple):
    never_chosen: Ints  # stimuli that only their prediction keeps from lying far below, from the lowest up
    to_confirm: Ints  # those of them that must yet win: all if they are few, and else those that are overdue
    is_sought: Bools  # for each place in the order of the values, whether a gap must be ruled out there

    @classmethod
    def nothing(cls, n_stimuli: int) -> "Trust":
        return cls(np.empty(0, int), np.empty(0, int), np.ones(n_stimuli - 1, bool))

    @classmethod
    def of(cls, picks: Picks, winners: Ints, value: Floats, sd: Floats, jnd: float) -> "Trust":
        """`value`, its `sd` and the size of a `jnd` are in logits. `winners` are those of picks that were no lapses."""
        order = value.argsort(kind="stable")
        is_never_chosen, spacing = ~np.isin(order, winners), np.diff(value[order])
        above_lowest, is_sought = order[1:][is_never_chosen[1:]], spacing > HOLE_JND * jnd
        if is_never_chosen.sum() <= CONFIRMING_SHARE * picks.counts.sum():
            is_sought[0] = True  # which stands for the lowest, as that has none to beat
            return cls(above_lowest, above_lowest, is_sought)
        # Any of so many may lie far below, so those at the bottom are worth a search only if they stand well apart.
        is_sought &= ~np.logical_and.accumulate(is_never_chosen[:-1]) | (spacing > value.std())
        is_overdue = _wins_due(picks, value, sd) > OVERDUE_WINS
        return cls(order[is_never_chosen], above_lowest[is_overdue[above_lowest]], is_sought)


def _wins_due(picks: Picks, value: Floats, sd: Floats) -> Floats:
    """How often each stimulus should have won, were it one standard deviation higher than its losses have left it."""
    share = softmax(np.where(picks.is_shown, value[picks.stimuli], -np.inf), axis=1)
    raised = share * np.exp(np.minimum(sd, 30))[picks.stimuli]
    return np.bincount(picks.stimuli.ravel(), (raised / (raised + 1 - share)).ravel(), len(value)).astype(float)
