"""Participants whose choices show no more order than guesses would, where the others' choices do."""

from collections.abc import Mapping

import numpy as np
from scipy.special import logsumexp

from ..choices import NOT_SHOWN, Bools, Choices, Floats, totals
from .residuals import TINY, Residuals, chi_square_tail

MIN_LOG_ODDS = 4.0  # for guessing, against choosing as the others do
MIN_USUAL_Z = 6.0  # of the others' consistency with themselves
CHANCE_Z, CHANCE_P = 2.0, 0.05


def evidence(choices: Choices, by_others: Floats) -> dict[str, Floats]:
    """Sums for each participant, which add up over blocks. `by_others` has the log value of each stimulus shown, on a
    scale from other participants."""
    assert choices.participant is not None
    is_shown, who = choices.shown != NOT_SHOWN, choices.participant
    chosen = (by_others * (choices.shown == choices.chosen[:, None])).sum(axis=1)
    each = {
        "odds of guessing": logsumexp(by_others, axis=1, b=is_shown / is_shown.sum(axis=1, keepdims=True)) - chosen,
        "following": chosen - by_others.mean(axis=1, where=is_shown),
        "following variance": by_others.var(axis=1, where=is_shown),
    }
    piles = zip(("piles", "piles mean", "piles variance"), Residuals.from_chance(choices).piles(who), strict=True)
    return {key: totals(who, choices.count * amounts) for key, amounts in each.items()} | dict(piles)


def guessers(sums: Mapping[str, Floats]) -> Bools:
    """Those who follow neither the others nor a taste of their own, although so many judgments would show either."""
    following = sums["following"] / np.sqrt(sums["following variance"] + TINY)
    piles = sums["piles"], sums["piles mean"], sums["piles variance"]
    is_like_chance = (np.abs(following) < CHANCE_Z) & (chi_square_tail(*piles) > CHANCE_P)
    consistency = (piles[0] - piles[1]) / np.sqrt(piles[2] + TINY)
    usual = np.median(consistency / np.maximum(sums["judgments"], 1)) * sums["judgments"]
    return is_like_chance & ((sums["odds of guessing"] > MIN_LOG_ODDS) | (usual > MIN_USUAL_Z))
