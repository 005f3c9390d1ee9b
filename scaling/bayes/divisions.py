"""Gaps that lapses hide from the order of the estimates.

A lapse lifts its winner and lowers its losers, so a gap may divide the stimuli otherwise than any place in their order
does. Choices follow Luce's rule here, with `value` in logits, and `lapse` each pick's chance by a lapse.
"""

import numpy as np
from scipy.special import expit, log_ndtr, softmax

from .picks import Bools, Floats, Picks

FEW_WINS = 3
FEW_STIMULI = 10  # among more, each one is less likely to be the one that lies far below
QUANTILES = np.linspace(0.03, 0.97, 18)  # of the values
MAX_MOVES = 6


def may_be_far_below(picks: Picks, value: Floats, lapse: Floats) -> Bools:
    """For each stimulus, whether lapses explain its few wins better than an ordinary value does."""
    has_few_wins = np.bincount(picks.stimuli[:, 0], picks.counts, len(value)) <= FEW_WINS
    row, column = np.nonzero(picks.is_shown & has_few_wins[picks.stimuli])
    rivals = np.where(picks.is_shown[row], value[picks.stimuli[row]], -np.inf)
    rivals[np.arange(len(row)), column] = -np.inf
    rival = np.logaddexp.reduce(rivals, axis=1)
    wins = expit(np.append(-np.inf, np.quantile(value, QUANTILES))[:, None] - rival)
    logs = picks.counts[row] * np.log(np.where(column, (1 - wins) * np.exp(rivals[:, 0] - rival), wins) + lapse[row])
    far, *ordinary = (np.bincount(picks.stimuli[row, column], each, len(value)) for each in logs)
    return has_few_wins & (
        far + np.log(min(FEW_STIMULI / len(value), 1)) > np.logaddexp.reduce(ordinary) - np.log(len(ordinary))
    )


def likeliest_division(picks: Picks, value: Floats, sd: Floats, lapse: Floats) -> tuple[Bools, float]:
    """Which stimuli lie above the likeliest gap, and the log Bayes factor for a gap that divides them about so.

    From a division at each of several levels, stimuli move to the other side while that makes the picks likelier.
    """
    z = (value - np.quantile(value, QUANTILES)[:, None]) / sd
    share, is_above = softmax(np.where(picks.is_shown, value[picks.stimuli], -np.inf), axis=1), z > 0
    without_gap, best = np.log(share[:, 0] + lapse) @ picks.counts, (z[0] > 0, -np.inf)
    for above, log_odds, log_below in zip(is_above, log_ndtr(z) - log_ndtr(-z), log_ndtr(-z).sum(axis=1), strict=True):
        with_gap, gains = _with_gap(picks, share, lapse, above, log_odds)
        for _ in range(MAX_MOVES):
            if gains.max() <= 0:
                break
            above[gains.argmax()] ^= True
            with_gap, gains = _with_gap(picks, share, lapse, above, log_odds)
        evidence = with_gap - without_gap + log_below + log_odds @ above + np.logaddexp(0, gains).sum()
        if 1 < above.sum() < len(above) - 1 and evidence > best[1]:
            best = above, float(evidence)
    return best


def _with_gap(picks: Picks, share: Floats, lapse: Floats, is_above: Bools, log_odds: Floats) -> tuple[float, Floats]:
    """The log likelihood if those above always win, and what is gained if any one stimulus changes sides.

    `log_odds` are each one's for being above, by the estimate.
    """
    above = is_above[picks.stimuli] & picks.is_shown
    moved = np.pad(np.where(above, -1, 1) * picks.is_shown, ((0, 0), (0, 1)))  # the last column moves nobody
    total = (share * above).sum(axis=1, keepdims=True) + moved * np.pad(share, ((0, 0), (0, 1)))
    is_winner_above = above[:, :1] ^ (np.arange(moved.shape[1]) == 0)
    if_below = above.sum(axis=1, keepdims=True) + moved == 0
    logs = np.log(share[:, :1] * np.where(is_winner_above, 1 / np.maximum(total, 1e-300), if_below) + lapse[:, None])
    logs *= picks.counts[:, None]
    gains = np.bincount(picks.stimuli.ravel(), (logs[:, :-1] - logs[:, -1:]).ravel(), len(is_above))
    return float(logs[:, -1].sum()), gains.astype(float) + np.where(is_above, -log_odds, log_odds)
