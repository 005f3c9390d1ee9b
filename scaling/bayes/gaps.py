"""Gaps in a scale that no confusion has bridged.

Choices measure a distance only by how often the lower stimulus wins. Where none below some point has been picked over
one above it, the two parts may be any distance apart, and the posterior's figure for it is only its prior's.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import log_ndtr, ndtri, softmax

from .picks import Bools, Floats, Ints, Picks

JND_PER_NOISE = np.sqrt(2) * ndtri(0.75)
LOGIT_PER_NOISE = 1.2  # Luce's rule with this slope is close to Gaussian noise
JITTER, CONCAVE, MEMBER = 0.5, 1.0, 1.0
STEP_JND = 1.5  # the widest spacing of neighbours that counts as no gap
PRIOR_ODDS = 0.4  # of a gap at any one place; so high that a place without an upset is always open
OPEN_ODDS = 0.1
HOLE = 4.0
MIN_SHARE = 0.01  # of the prior odds, away from the ends, however much the stimuli share
MIN_LAPSE_RATE = 0.03  # the learnt rate is too low, since lapses among near equals go unnoticed
WIDE_EVIDENCE, ANY_EVIDENCE = 5.0, 10.0  # at which a gap is given up, if the estimate shows it too, and if not


class Gaps(NamedTuple):
    """`odds` and `is_unmeasurable` have an entry for each place between two neighbours in `order`."""

    order: Ints  # the stimuli from the lowest up
    logits: Floats  # their values, in that order
    sds: Floats  # and their standard deviations
    odds: Floats  # of a gap
    is_unmeasurable: Bools  # many comparisons have shown one

    @classmethod
    def of(
        cls, picks: Picks, mean: Floats, variance: Floats, noise: float, lapse_rate: float, own_share: float
    ) -> "Gaps":
        """Gaps belong to the share of the values that is the stimuli's own."""
        value, lapse = mean * LOGIT_PER_NOISE / noise, max(lapse_rate, MIN_LAPSE_RATE) / picks.sizes
        losers = np.where(picks.losers, value[picks.stimuli[:, 1:]], -np.inf)
        chance = softmax(np.column_stack([value[picks.stimuli[:, 0]], losers]), axis=1)[:, 0]
        confusions = picks.stimuli[chance > lapse]
        order = _order(confusions, value) if own_share > 0.5 else value.argsort(kind="stable")
        rank, logits = order.argsort(), value[order]
        spacing = np.minimum.accumulate(logits[::-1])[-2::-1] - np.maximum.accumulate(logits)[:-1]
        excess = spacing - STEP_JND * JND_PER_NOISE * LOGIT_PER_NOISE
        evidence = _evidence(picks, value, rank, excess, lapse) + MEMBER * own_share * _membership(
            mean[order], variance[order]
        )
        upsets = _spanning(rank[confusions[:, 0]], rank[confusions].max(axis=1), np.ones(len(confusions)), len(mean))
        evidence = np.where(upsets > 0.5, evidence, np.maximum(evidence, 0))
        prior = PRIOR_ODDS * np.clip(np.maximum(own_share**2, spacing / HOLE), MIN_SHARE, 1)
        prior[[0, -1]] = PRIOR_ODDS
        is_unmeasurable = evidence > np.where(excess > 0, WIDE_EVIDENCE, ANY_EVIDENCE)
        sds = np.sqrt(variance[order]) * LOGIT_PER_NOISE / noise
        return cls(order, logits, sds, prior * np.exp(np.minimum(evidence, 50)), is_unmeasurable)

    @property
    def is_open(self) -> Bools:
        """A gap is neither ruled out nor established."""
        return (self.odds > OPEN_ODDS) & ~self.is_unmeasurable

    @property
    def is_order_only(self) -> bool:
        """The observer confuses no two stimuli. They have no JND then, and their order is all there is to know."""
        return bool(self.is_unmeasurable.all())

    @property
    def unmeasurable(self) -> list[tuple[int, int]]:
        """The neighbours on either side of each such gap, the lower first."""
        return [
            (int(self.order[self.logits[:end].argmax()]), int(self.order[end + self.logits[end:].argmin()]))
            for end in np.flatnonzero(self.is_unmeasurable) + 1
        ]

    def bridging_set(self, set_size: int, random: np.random.Generator) -> Ints:
        """The lowest stimulus above the highest open place, with those below it whose win would bridge the most.

        So the part of the scale that confusions hold together grows from the top down.
        """
        place = np.flatnonzero(self.is_open)[-1]
        logits = self.logits + JITTER * random.normal(
            0, self.sds
        )  # so that one who is misplaced is not asked about forever
        upper = place + 1 + logits[place + 1 :].argmin()
        below = np.argsort(-logits[: place + 1], kind="stable")
        bridged = (1 + np.cumsum(self.is_open[below] & (logits[below] < logits[upper]))) ** CONCAVE
        windows = sliding_window_view(np.arange(len(below)), min(set_size - 1, len(below)))
        strength = np.exp(np.minimum(logits[below] - logits[upper], 30))[windows]
        best = ((strength * bridged[windows]).sum(axis=1) / (1 + strength.sum(axis=1))).argmax()
        return self.order[[upper, *below[windows[best]]]]


def _order(picked: Ints, value: Floats) -> Ints:
    """By value, but each stimulus no lower than all that it has beaten, directly or through others.

    So any set that never won against the rest comes first, wherever the estimate has put its members.
    """
    reach, before = value.copy(), np.empty(0)
    while not np.array_equal(reach, before):
        before = reach.copy()
        np.maximum.at(reach, picked[:, 0], reach[picked].max(axis=1))
    return np.lexsort((value, reach))


def _membership(mean: Floats, variance: Floats) -> Floats:
    """For each place in this order, the log probability that each stimulus is on its side of it."""
    level = np.sort(mean)
    z = (mean - (level[1:, None] + level[:-1, None]) / 2) / np.sqrt(variance)
    z[np.tri(*z.shape, dtype=bool)] *= -1
    return np.bincount(np.nonzero(z < 3)[0], log_ndtr(z[z < 3]), len(z)).astype(float)


def _spanning(first: Ints, end: Ints, amounts: Floats, n_stimuli: int) -> Floats:
    """For each place, the sum of the amounts whose span of ranks includes it."""
    return (np.bincount(first, amounts, n_stimuli) - np.bincount(end, amounts, n_stimuli)).cumsum(dtype=float)[:-1]


def _evidence(picks: Picks, value: Floats, rank: Ints, excess: Floats, lapse: Floats) -> Floats:
    """The log likelihood ratio of an infinite gap at each place, against the estimate less its `excess` there."""
    ranks = np.sort(rank[picks.stimuli], axis=1)
    row, step = np.nonzero(ranks[:, 1:] > ranks[:, :-1])  # each pick spans the places between its stimuli in steps
    first, end, winner, lapse = ranks[row, step], ranks[row, step + 1], picks.stimuli[row, 0], lapse[row]
    logs = np.where(np.diff(ranks, prepend=-1) > 0, value[rank.argsort()][ranks], -np.inf)
    below = np.logaddexp.accumulate(logs, axis=1)[row, step]
    above = np.logaddexp.accumulate(logs[:, ::-1], axis=1)[:, ::-1][row, step + 1]
    is_upset = rank[winner] <= first

    def log_ratio(closer: float, at: Ints | slice) -> Floats:
        own = value[winner[at]] - np.where(is_upset[at], 0, closer)
        without = np.exp(own - np.logaddexp(below[at], above[at] - closer))
        with_gap = np.where(is_upset[at], 0, np.exp(np.minimum(own + closer - above[at], 0)))
        return picks.counts[row[at]] * np.log((with_gap + lapse[at]) / (without + lapse[at]))

    evidence = _spanning(first, end, log_ratio(0, slice(None)), len(value))
    for place in np.flatnonzero(excess > 0):
        evidence[place] = log_ratio(excess[place], np.flatnonzero((first <= place) & (place < end))).sum()
    return evidence
