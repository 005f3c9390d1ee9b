"""Tests whose unit is the participant: each one's summed residuals are shuffled, or flipped in sign.

A few participants can be shuffled in too few ways to reach 5%. Their residuals are then rotated at random instead
(Langsrud 2005), which is exact where they are normal.
"""

from dataclasses import dataclass
from math import lgamma, log

import numpy as np
from scipy.special import ndtr, ndtri

from ..choices import Floats, Ints, totals
from .residuals import TINY, Residuals, folded

DRAWS = 3999
MIN_ARRANGEMENTS = 100
NUMBERS_PER_BATCH = 1_000_000
SCORE_TEST, ROTATION = "score test", "rotation"


@dataclass(frozen=True)
class ParticipantTest:
    """A test that holds however much the participants differ."""

    p: float
    n_participants: int
    method: str


def of_the_stimuli(chance: Residuals, who: Ints) -> ParticipantTest:
    """Test that no stimulus is chosen more than another in the population, from the residuals from chance."""
    rows, _ = _standardised(chance.sums(who), chance.information(who))
    return _floored(_flipped(rows), chance, np.zeros_like(who))


def of_a_number(residuals: Residuals, who: Ints, numbers: Floats) -> ParticipantTest | None:
    """Test that the scale does not change with a number that each participant has. None if there are too few."""
    test = _shuffled(residuals, who, ((numbers - numbers.mean()) / numbers.std())[:, None])
    return test and _floored(test, residuals, who)


def of_groups(residuals: Residuals, who: Ints, group: Ints) -> ParticipantTest | None:
    """Test that the groups share one scale. `who` and `group` have a code for each response.

    Participants may be in one group each, in all, or in some. None if there are too few to tell how people vary.
    """
    member = np.zeros((who.max() + 1, group.max() + 1))
    member[who, group] = 1
    n_groups = member.sum(axis=1)
    pattern = member / n_groups[:, None]
    between = _shuffled(residuals, who, pattern)
    within = _flipped(_contrasts(residuals, who, group)[n_groups > 1]) if (n_groups > 1).sum() > 1 else None
    if not (between and within):
        test = between or within
        return test and _floored(test, residuals, group)
    # Stouffer's sum, weighted by how much of the design lies between the participants and how much within them.
    weights = np.sqrt([n_groups @ ((pattern - pattern.mean(axis=0)) ** 2).sum(axis=1), (n_groups - 1).sum()])
    z = ndtri(np.minimum([between.p, within.p], 0.99)) @ weights / np.linalg.norm(weights)
    return ParticipantTest(float(ndtr(z)), len(member), " and ".join(dict.fromkeys([between.method, within.method])))


def of_single_units(residuals: Residuals, who: Ints, unit: Ints) -> ParticipantTest:
    """Test that the units share one scale, where each is one participant or a part of one's responses."""
    return ParticipantTest(residuals.p_alike(unit), int(who.max()) + 1, SCORE_TEST)


def _floored(test: ParticipantTest, residuals: Residuals, unit: Ints) -> ParticipantTest:
    """A few participants can agree by chance more closely than their judgments are precise."""
    if test.method != ROTATION:
        return test
    return ParticipantTest(max(test.p, residuals.p_alike(unit) / 2), test.n_participants, test.method)


def _contrasts(residuals: Residuals, who: Ints, group: Ints) -> Floats:
    """Participants by groups and stimuli: how each one's residuals in a group differ from their own mean."""
    n_groups = int(group.max()) + 1
    units, unit = np.unique(who * n_groups + group, return_inverse=True)
    (person, level), sums = np.divmod(units, n_groups), residuals.sums(unit)
    information = residuals.information(unit)
    share = information / totals(person, information)[person]
    sums -= share[:, None] * residuals.sums(who)[person]
    row, column = np.indices(sums.shape)
    contrasts = folded(person[row].ravel(), (level[row] * sums.shape[1] + column).ravel(), sums.ravel())
    return _standardised(contrasts, totals(person, information * (1 - share)) + TINY)[0]


def _standardised(sums: Floats, information: Floats, is_centred: bool = False) -> tuple[Floats, Floats]:
    """Rows of like variance, however many responses each participant gave; and how much of an effect shows in each.

    A row's variance is its information, plus the square of that times the variance between participants.
    Rows that are centred on a common fit have lost their own share of both.
    """
    share = information / information.sum() if is_centred else np.zeros(len(sums))
    excess = ((sums**2).sum(axis=1) - information * (1 - share)) / information
    between = max(excess.sum() / (information @ (1 - 2 * share + share @ share) + TINY), 0)
    sd = np.sqrt(information + between * information**2)
    return sums / sd[:, None], information / sd


def _whitened(rows: Floats) -> Floats:
    """With less weight on the directions in which people vary most. It knows no groups, so the tests stay exact."""
    directions, sizes, _ = np.linalg.svd(rows, full_matrices=False)
    usual = (sizes**2).sum() / max((sizes > 1e-6 * sizes[0]).sum(), 1)
    return directions * sizes / np.sqrt(sizes**2 + 2 * usual + TINY)


def _flipped(rows: Floats) -> ParticipantTest:
    """That the rows have mean 0."""
    n, rows, random = len(rows), _whitened(rows), np.random.default_rng(0)
    is_few, drawn = n - 1 < np.log2(MIN_ARRANGEMENTS), []
    for size in _batches(n):
        signs = random.normal(size=(size, n)) if is_few else random.integers(2, size=(size, n)) * 2.0 - 1
        drawn.append(((signs @ rows) ** 2).sum(axis=1) / (signs**2).mean(axis=1))
    return ParticipantTest(_p((rows.sum(axis=0) ** 2).sum(), drawn), n, ROTATION if is_few else "sign flips")


def _shuffled(residuals: Residuals, who: Ints, design: Floats) -> ParticipantTest | None:
    """That the participants' sums are unrelated to their rows of `design`, which are shuffled."""
    rows, gain = _standardised(residuals.sums(who), residuals.information(who), is_centred=True)
    n, mean, random = len(rows), gain[:, None] / np.linalg.norm(gain), np.random.default_rng(0)
    effects, sizes, _ = np.linalg.svd(_without(mean, mean * design), full_matrices=False)
    effects = effects[:, sizes > 1e-9]
    if not 0 < effects.shape[1] < n - 1:
        return None
    rows, alike = _whitened(_without(mean, rows)), np.unique(design, axis=0, return_counts=True)[1]
    is_few, drawn = lgamma(n + 1) - sum(lgamma(size + 1) for size in alike) < log(MIN_ARRANGEMENTS), []
    for size in _batches(effects.size):
        if is_few:
            others = random.normal(size=(size, *effects.shape))
        else:
            others = effects[random.permuted(np.tile(np.arange(n), (size, 1)), axis=1)]
        others = np.linalg.qr(_without(mean, others))[0].swapaxes(1, 2)
        drawn.append(((others.reshape(-1, n) @ rows) ** 2).reshape(size, -1).sum(axis=1))
    return ParticipantTest(_p(((effects.T @ rows) ** 2).sum(), drawn), n, ROTATION if is_few else "permutation")


def _without(direction: Floats, columns: Floats) -> Floats:
    return columns - direction @ (direction.T @ columns)


def _batches(numbers_per_draw: int) -> list[int]:
    size = max(NUMBERS_PER_BATCH // numbers_per_draw, 1)
    return [min(size, DRAWS - done) for done in range(0, DRAWS, size)]


def _p(observed: float, drawn: list[Floats]) -> float:
    return float(1 + (np.concatenate(drawn) >= observed * (1 - 1e-9)).sum()) / (DRAWS + 1)
