"""Gaps in a scale that no confusion has bridged.

Choices measure a distance only by upsets, in which the lower stimulus wins. Where no upset spans some place, the parts
below and above it may be any distance apart, and the posterior's figure for that distance is only its prior's.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, log_ndtr, ndtri, softmax

from .divisions import Falls, likeliest_division
from .picks import Bools, Floats, Ints, Picks
from .prior import Prior
from .trust import Trust

JND_PER_NOISE = np.sqrt(2) * ndtri(0.75)
LOGIT_PER_NOISE = 1.2  # Luce's rule with this slope is close to Gaussian noise
LOGIT_PER_JND = LOGIT_PER_NOISE * JND_PER_NOISE
MEASURABLE_JND = 2.0  # the widest spacing of neighbours that counts as no gap
PRIOR_ODDS = 0.4  # of a gap at any one place; so high that a place without an upset is always open
HOLE_ODDS = 6.0  # times that, where the estimate leaves 2 JND empty, so that one lapse does not bridge it
END_ODDS = 8.0  # likewise at the top after its first upset: references are common, and cheap to test twice
LAPSING_RATE, LAPSING_ODDS = 0.012, 3.0  # the odds grow with a lapse rate above that, up to so many times
OPEN_ODDS = 0.1
# The lapse rate that an upset is weighed against. The learnt one is too low, as lapses among near equals go unnoticed.
MIN_LAPSE_RATE, LAPSES_PER_LEARNT, MAX_LAPSE_RATE = 0.03, 5, 0.08
# A gap that stays open is given up at so much evidence against an ordinary spacing, or after comparisons that would
# have brought twice so many upsets there,
ORDINARY_JND, PATIENCE = 1.5, 7.0
CONCLUSIVE_EVIDENCE = 12.0  # or at this evidence, if the estimate does not show it
CLEAR_CHANCE, CLEAR_ODDS = 0.05, 15  # a win is clearly no lapse if it is so likely, or so many times as likely as one
BATCH, MAX_SEARCHED = 500, 5000  # picks; more than the latter leave no stimulus on the wrong side of a gap
MEMBERSHIP_WEIGHT = 0.6  # below 1, as other divisions of the stimuli than the likeliest could hold the gap
MAIN_SHARE = 0.9  # of the stimuli
RESISTING_ODDS = 2.0  # of a gap that several tests have not closed
FLATTENING = 0.8  # of the logits, for the chance of an upset: errors in the estimate make far ones likelier
JITTER = 0.7  # of a value's standard deviation
FILLED_SHARE, FAR_LOGITS = 0.4, 6.0  # of a set that tests a gap: stimuli so much lower that their win shows a lapse


class Gaps(NamedTuple):
    """`odds` and `is_unmeasurable` have an entry for each place between two neighbours in `order`."""

    order: Ints  # the stimuli from the lowest up
    logits: Floats  # their values, in that order,
    sds: Floats  # and the standard deviations of those
    odds: Floats  # of a gap
    is_unmeasurable: Bools  # many comparisons have shown one
    is_unbeaten: Bools  # for each stimulus in `order`; such a one may be far above all others, whatever its columns say
    unbeaten_kinds: Bools  # and so may those in each of these rows, which have lost only to each other
    trust: Trust
    falls: Falls

    @classmethod
    def of(cls, picks: Picks, mean: Floats, variance: Floats, noise: float, lapse_rate: float, prior: Prior) -> "Gaps":
        """From the picks, and from a belief about the values and the observer."""
        value, lapse = mean * LOGIT_PER_NOISE / noise, _cautious(lapse_rate) / picks.sizes
        attended, sd = _attended(picks, value, lapse), np.sqrt(variance) * LOGIT_PER_NOISE / noise
        if prior.is_mostly_own:
            falls = Falls.of(picks, value, sd, lapse)
            attended = attended[~falls.may_be_far_below[attended[:, 0]]]
            order, trust = _order(attended, value), Trust.nothing(len(value))
        else:
            order, falls = value.argsort(kind="stable"), Falls.none(len(value))
            trust = Trust.of(picks, attended[:, 0], value, sd, LOGIT_PER_JND)
        rank, logits, sds = order.argsort(), value[order], sd[order]
        spacing_jnd = (np.minimum.accumulate(logits[::-1])[-2::-1] - np.maximum.accumulate(logits)[:-1]) / LOGIT_PER_JND

        spans = _Spans(picks, value, rank, lapse)
        evidence = spans.evidence((spacing_jnd - MEASURABLE_JND) * LOGIT_PER_JND)
        evidence += MEMBERSHIP_WEIGHT * MIN_LAPSE_RATE / _cautious(lapse_rate) * _membership(logits, sds)
        upsets = _spanning(rank[attended[:, 0]], rank[attended].max(axis=1), np.ones(len(attended)), len(mean))
        evidence = np.where(upsets > 0.5, evidence, np.maximum(evidence, 0))

        kinds = _unbeaten_kinds(attended, prior.kinds)[:, order]
        is_on_top = (np.diff(kinds.astype(int), axis=1) >= 0).all(axis=1)  # then the place below it stands for it
        is_sought = trust.is_sought.copy()
        is_sought[[-1, *kinds[is_on_top].argmax(axis=1) - 1]] = True
        prior_odds = np.where(is_sought, _prior_odds(lapse_rate) * HOLE_ODDS ** np.clip(spacing_jnd - 1, 0, 1), 0)
        if prior.is_mostly_own and upsets[-1] > 0.5:
            prior_odds[-1] *= END_ODDS
        odds = prior_odds * np.exp(np.minimum(evidence, 50))

        is_tried = spans.is_tried((spacing_jnd - ORDINARY_JND) * LOGIT_PER_JND)
        is_unmeasurable = (odds > OPEN_ODDS) & (is_tried | (evidence > CONCLUSIVE_EVIDENCE))
        is_unbeaten = ~np.isin(order, picks.stimuli[:, 1:][picks.losers])
        is_unbeaten[-1] = False  # the highest place stands for that one
        if is_unbeaten.any() or not is_on_top.all():  # one of them may belong on top, with a gap below it
            odds[-1] = max(odds[-1], PRIOR_ODDS)
        return cls(order, logits, sds, odds, is_unmeasurable, is_unbeaten, kinds[~is_on_top], trust, falls)

    def with_hidden(self, picks: Picks, lapse_rate: float) -> "Gaps":
        """Once no place in the order is in question, reordered around the likeliest gap that is at none of them."""
        if (self.odds > OPEN_ODDS).any() or not 0 < len(picks.counts) <= MAX_SEARCHED:
            return self
        ranked = picks._replace(stimuli=self.order.argsort()[picks.stimuli])
        is_above, evidence = likeliest_division(ranked, self.logits, self.sds, _cautious(lapse_rate) / picks.sizes)
        if (hidden := _prior_odds(lapse_rate) * np.exp(min(evidence, 50))) <= OPEN_ODDS:
            return self
        moved, odds = is_above.argsort(kind="stable"), self.odds.copy()
        odds[(~is_above).sum() - 1] = hidden
        return self._replace(order=self.order[moved], logits=self.logits[moved], sds=self.sds[moved], odds=odds)

    @property
    def is_open(self) -> Bools:
        """A gap is neither ruled out nor established."""
        return (self.odds > OPEN_ODDS) & ~self.is_unmeasurable

    @property
    def are_settled(self) -> bool:
        return not (self.is_open.any() or self.is_unbeaten.any() or len(self.unbeaten_kinds))

    @property
    def is_order_only(self) -> bool:
        """The observer confuses no two stimuli. They have no JND then, and their order is all there is to know."""
        return bool(self.is_unmeasurable.all())

    @property
    def has_main_part(self) -> bool:
        """Nearly all stimuli lie between the gaps that cannot be measured, so they can get a precision of their own."""
        return np.bincount(np.append(0, self.is_unmeasurable.cumsum())).max() >= MAIN_SHARE * len(self.order)

    @property
    def largest_part(self) -> Ints:
        """The most stimuli among which every gap is ruled out."""
        may_be_above = self.is_unbeaten | self.unbeaten_kinds.any(axis=0)
        part = np.append(0, (self.odds > OPEN_ODDS).cumsum())
        return max((self.order[(part == each) & ~may_be_above] for each in np.unique(part)), key=len)

    @property
    def unmeasurable(self) -> list[tuple[int, int]]:
        """The neighbours on either side of each such gap, the lower first."""
        return [
            (int(self.order[self.logits[:end].argmax()]), int(self.order[end + self.logits[end:].argmin()]))
            for end in np.flatnonzero(self.is_unmeasurable) + 1
        ]

    def testing_set(self, set_size: int, random: np.random.Generator) -> Ints:
        """The set that will do most to settle them, unless they `are_settled`."""
        if self.is_unbeaten.any():
            return self._unbeaten_set(set_size)
        if len(self.unbeaten_kinds):  # the lowest of such a kind, against the highest of the others
            inside, outside = np.flatnonzero(self.unbeaten_kinds[0]), np.flatnonzero(~self.unbeaten_kinds[0])
            return self.order[[inside[0], *outside[1 - set_size :]]]
        return self._bridging_set(set_size, random)

    def _unbeaten_set(self, set_size: int) -> Ints:
        """The lowest of the unbeaten, filled up with those just above them."""
        unbeaten = np.flatnonzero(self.is_unbeaten)
        unbeaten = unbeaten[self.logits[unbeaten].argsort(kind="stable")][:set_size]
        others = np.setdiff1d(np.arange(len(self.order)), unbeaten)
        others = others[abs(self.logits[others] - self.logits[unbeaten[-1]] - 1).argsort(kind="stable")]
        return self.order[np.append(unbeaten, others)[:set_size]]

    def _bridging_set(self, set_size: int, random: np.random.Generator) -> Ints:
        """The lowest stimulus above the highest open place, with those below it whose win would bridge the most.

        So the part of the scale that confusions hold together grows from the top down.
        """
        place = np.flatnonzero(self.is_open)[-1]
        logits = self.logits
        if self.odds[place] > RESISTING_ODDS:  # perhaps only because its neighbours are misplaced
            logits = logits + random.normal(0, JITTER * self.sds)
        # If the jitter finds another lowest, both are shown. Or the two would never meet, and stay in the wrong order.
        upper, usual = (place + 1 + each[place + 1 :].argmin() for each in (logits, self.logits))
        uppers = [upper, usual] if usual != upper and set_size > 2 else [upper]
        below = np.argsort(-logits[: place + 1], kind="stable")
        bridged = 1 + np.cumsum(self.is_open[below] & (logits[below] < logits[upper]))
        far = below[1:][logits[below[1:]] < logits[upper] - FAR_LOGITS]
        fillers = random.permutation(far)[: int(FILLED_SHARE * set_size) + 1 - len(uppers)]
        rivals = np.flatnonzero(~np.isin(below, fillers))
        windows = sliding_window_view(rivals, min(set_size - len(uppers) - len(fillers), len(rivals)))
        strength = np.exp(np.minimum(FLATTENING * (logits[below] - logits[upper]), 30))[windows]
        best = ((strength * bridged[windows]).sum(axis=1) / (1 + strength.sum(axis=1))).argmax()
        return self.order[[*uppers, *below[windows[best]], *fillers]]


def _cautious(lapse_rate: float) -> float:
    return max(min(LAPSES_PER_LEARNT * lapse_rate, MAX_LAPSE_RATE), 2 * lapse_rate, MIN_LAPSE_RATE)


def _prior_odds(lapse_rate: float) -> float:
    """Higher for one who lapses, as each further test is another chance for a lapse to close a true gap."""
    return PRIOR_ODDS * min(max(lapse_rate / LAPSING_RATE, 1), LAPSING_ODDS)


def _attended(picks: Picks, value: Floats, lapse: Floats) -> Ints:
    """The stimuli of the picks that were clearly no lapses. Only these join the parts of a scale."""
    return picks.stimuli[
        softmax(np.where(picks.is_shown, value[picks.stimuli], -np.inf), axis=1)[:, 0]
        > np.clip(CLEAR_CHANCE, lapse, CLEAR_ODDS * lapse)
    ]


def _order(picked: Ints, value: Floats) -> Ints:
    """By value, but each stimulus no lower than all that it has beaten, directly or through others.

    So any set that never won against the rest comes first, wherever the estimate has put its members.
    """
    reach, before = value.copy(), np.empty(0)
    while not np.array_equal(reach, before):
        before = reach.copy()
        np.maximum.at(reach, picked[:, 0], reach[picked].max(axis=1))
    return np.lexsort((value, reach))


def _unbeaten_kinds(picked: Ints, kinds: Bools) -> Bools:
    """Of these kinds of stimuli and their complements, those of which none has lost to one from outside."""
    kinds = np.vstack([kinds, ~kinds])
    kinds = kinds[kinds.any(axis=1) & ~kinds.all(axis=1)]
    for start in range(0, len(picked), BATCH):
        inside = kinds[:, picked[start : start + BATCH]]
        kinds = kinds[~(inside.any(axis=2) & ~inside[:, :, 0]).any(axis=1)]
    return kinds


def _membership(mean: Floats, sd: Floats) -> Floats:
    """For each place in this order, the log probability that each stimulus is on its side of it."""
    level = np.sort(mean)
    z = (mean - (level[1:, None] + level[:-1, None]) / 2) / sd
    z[np.tri(*z.shape, dtype=bool)] *= -1
    return np.bincount(np.nonzero(z < 3)[0], log_ndtr(z[z < 3]), len(z)).astype(float)


def _spanning(first: Ints, end: Ints, amounts: Floats, n_stimuli: int) -> Floats:
    """For each place, the sum of the amounts whose span of ranks includes it."""
    return (np.bincount(first, amounts, n_stimuli) - np.bincount(end, amounts, n_stimuli)).cumsum(dtype=float)[:-1]


class _Spans:
    """Each pick spans the places between its lowest and its highest stimulus, in a step for each two that follow."""

    def __init__(self, picks: Picks, value: Floats, rank: Ints, lapse: Floats) -> None:
        ranks = np.sort(rank[picks.stimuli], axis=1)
        row, step = np.nonzero(ranks[:, 1:] > ranks[:, :-1])
        logs = np.where(np.diff(ranks, prepend=-1) > 0, value[rank.argsort()][ranks], -np.inf)
        self._first, self._end, self._n_stimuli = ranks[row, step], ranks[row, step + 1], len(value)
        self._below = np.logaddexp.accumulate(logs, axis=1)[row, step]
        self._above = np.logaddexp.accumulate(logs[:, ::-1], axis=1)[:, ::-1][row, step + 1]
        self._winner, self._is_upset = value[picks.stimuli[row, 0]], rank[picks.stimuli[row, 0]] <= self._first
        self._lapse, self._counts = lapse[row], picks.counts[row]

    def evidence(self, excess: Floats) -> Floats:
        """The log likelihood ratio of an infinite gap at each place, against the estimate less its excess there."""
        evidence = _spanning(self._first, self._end, self._log_ratios(0, slice(None)), self._n_stimuli)
        for place in np.flatnonzero(excess > 0).tolist():
            evidence[place] = self._log_ratios(excess[place], self._over(place)).sum()
        return evidence

    def is_tried(self, excess: Floats) -> Bools:
        """For each place that has an excess, whether the picks rule out that it has none, or never will."""
        is_tried = np.zeros(len(excess), bool)
        for place in np.flatnonzero(excess > 0).tolist():
            over = self._over(place)
            upsets = self._counts[over] @ expit(self._below[over] - self._above[over] + excess[place])
            is_tried[place] = (
                upsets > 2 * PATIENCE or min(upsets, self._log_ratios(excess[place], over).sum()) > PATIENCE
            )
        return is_tried

    def _over(self, place: int) -> Ints:
        return np.flatnonzero((self._first <= place) & (place < self._end))

    def _log_ratios(self, closer: float, at: Ints | slice) -> Floats:
        winner, is_upset, above, lapse = self._winner[at], self._is_upset[at], self._above[at], self._lapse[at]
        without = np.exp(winner - np.where(is_upset, 0, closer) - np.logaddexp(self._below[at], above - closer))
        with_gap = np.where(is_upset, 0, np.exp(np.minimum(winner - above, 0)))
        return self._counts[at] * np.log((with_gap + lapse) / (without + lapse))
