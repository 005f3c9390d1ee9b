"""Statistics that tell, while a session runs, whether its answers follow the stimuli."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .inference import Z_95

MIN_ODDS_OF_CHANCE = 100
# The observers who attend: their thresholds as shares of the range, and their widths as multiples of the usual one.
THRESHOLDS, WIDTHS = np.linspace(0, 1, 81)[:, None, None], np.geomspace(0.3, 2.5, 5)[:, None]
FALSE_ALARMS, LAPSES = np.array([0.02, 0.08, 0.2]), 0.03
LOGITS_A_WIDTH = 2 * math.log(19)  # from 5% to 95%
GUESSING_RATES = np.linspace(0.2, 0.8, 7)

Course = Sequence[tuple[float, bool]]  # each level as a share of the range, from hard to easy, and its outcome


class ChoiceShare(NamedTuple):
    share: float  # for pairs, of choices of the second; 0.5 without a bias
    low: float
    high: float
    responses: int


def choice_share(choices: Sequence[tuple[float, int]]) -> ChoiceShare | None:
    """Return the mean place of the chosen stimulus, from 0 (the first) to 1 (the last). A choice is (index, out of).

    The interval is Wilson's. A choice among more than two varies less, and counts for that much more.
    """
    if not choices:
        return None
    share = sum(index / (size - 1) for index, size in choices) / len(choices)
    variance = sum((size + 1) / (12 * (size - 1)) for _, size in choices) / len(choices) ** 2
    weight = Z_95**2 * 4 * variance  # z² / n for pairs
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return ChoiceShare(share, centre - half, centre + half, len(choices))


def run_at_chance(outcomes: Sequence[tuple[bool, float]]) -> int:
    """Return how many of the last outcomes show chance, against being right halfway between chance and always; or 0.

    An outcome is whether an answer was correct, and the chance of that. This is Page's (1954) cumulative sum.
    """
    log_odds = 0.0
    for count, (is_correct, chance) in enumerate(reversed(outcomes), start=1):
        log_odds += math.log(2 * chance / (1 + chance) if is_correct else 2)
        if log_odds > math.log(MIN_ODDS_OF_CHANCE):
            return count
    return 0


def odds_of_guessing(courses: Iterable[Course], false_alarms: Sequence[bool], chance: float, width: float) -> float:
    """Return the Bayes factor for answers that ignore the level, against a psychometric function for each course.

    `false_alarms` has the outcome of each trial without a signal. A `chance` of 0 stands for a task in which
    a guesser chooses their own rate, such as yes/no. `width` is that of the usual function, as a share of the range.
    """
    floors, rates = (np.array([chance]),) * 2 if chance else (FALSE_ALARMS, GUESSING_RATES)
    attending, guessing = _likelihood(floors[:, None], false_alarms), _likelihood(rates[:, None], false_alarms)
    for course in courses:
        levels, outcomes = np.transpose(course)
        rising = expit(LOGITS_A_WIDTH * (levels - THRESHOLDS) / (width * WIDTHS))
        attending *= [_likelihood(floor + (1 - floor - LAPSES) * rising, outcomes).mean() for floor in floors]
        guessing *= _likelihood(rates[:, None], outcomes)
    return float(guessing.mean() / attending.mean())


def _likelihood(rates: np.ndarray, outcomes: Sequence[bool] | np.ndarray) -> np.ndarray:
    return np.where(np.asarray(outcomes, bool), rates, 1 - rates).prod(axis=-1)
