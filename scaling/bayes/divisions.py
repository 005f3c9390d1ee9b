"""Gaps that lapses hide from the order of the estimates.

A lapse lifts its winner and lowers its losers, so a gap may divide the stimuli otherwise than any place in their order
does. Choices follow Luce's rule here, with `value` in logits, and `lapse` each pick's chance by a lapse.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, softmax

from .picks import Bools, Floats, Picks

FEW_WINS = 3
FEW_STIMULI = 10  # among more, each one is less likely to be the one that lies far below
QUANTILES = np.linspace(0.03, 0.97, 18)  # of the values
MAX_MOVES = 6
FAR_SDS = 3.0  # below its estimate, where the Gaussian posterior no longer expects a stimulus


class Falls(NamedTuple):
    """Where the stimuli may really lie that could owe their few wins to lapses."""

    chances: Floats  # for each of `QUANTILES` and each stimulus: that it lies there, if that is far below its estimate
    may_be_far_below: Bools  # all others, as lapses explain its wins better than an ordinary value does

    @classmethod
    def none(cls, n_stimuli: int) -> "Falls":
        return cls(np.zeros((len(QUANTILES), n_stimuli)), np.zeros(n_stimuli, bool))

    @classmethod
    def of(cls, picks: Picks, value: Floats, sd: Floats, lapse: Floats) -> "Falls":
        has_few_wins = np.bincount(picks.stimuli[:, 0], picks.counts, len(value)) <= FEW_WINS
        row, column = np.nonzero(picks.is_shown & has_few_wins[picks.stimuli])
        rivals = np.where(picks.is_shown[row], value[picks.stimuli[row]], -np.inf)
        rivals[np.arange(len(row)), column] = -np.inf
        rival, levels = np.logaddexp.reduce(rivals, axis=1), np.quantile(value, QUANTILES)[:, None]
        wins = expit(np.vstack([[-np.inf], levels]) - rival)
        logs = picks.counts[row] * np.log(
            np.where(column, (1 - wins) * np.exp(rivals[:, 0] - rival), wins) + lapse[row]
        )
        far, *ordinary = (np.bincount(picks.stimuli[row, column], each, len(value)) for each in logs)
        total = np.logaddexp.reduce(ordinary)
        return cls(
            np.exp(ordinary - total) * (has_few_wins & (levels < value - FAR_SDS * sd)),
            has_few_wins & (far + np.log(min(FEW_STIMULI / len(value), 1)) > total - np.log(len(levels))),
        )

    def drops(self, scale: Floats, count: int) -> Floats:
        """So many draws of how far below its place on this scale each stimulus lies."""
        order = scale.argsort()  # so that they are the same however the stimuli are numbered
        draws = np.random.default_rng(4).random((count, len(scale)))[:, order.argsort()]
        reach, drops = self.chances.cumsum(axis=0), np.zeros_like(draws)
        row, fallen = np.nonzero(draws < reach[-1])
        levels = np.quantile(scale, QUANTILES)[(reach[:, fallen] <= draws[row, fallen]).sum(axis=0)]
        drops[row, fallen] = scale[fallen] - levels
        return drops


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
