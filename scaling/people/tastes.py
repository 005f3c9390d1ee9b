"""Whether the participants fall into groups with different tastes.

Each participant gets a rough scale, and k-means proposes groups. They are accepted only if every two lie further apart
than the halves of an even spread of people would, which is the hardest continuum to tell from groups (Hartigan &
Hartigan 1985), and if they differ in more than their sensitivity.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from .. import btl
from ..choices import NOT_SHOWN, Choices, Floats, Ints
from ..connectivity import win_graph
from .residuals import TINY, Residuals

MIN_MEMBERS = 3
MAX_GROUPS = 4
MAX_VALUES = 1_000_000  # participants times stimuli
OWN_SD = 2.0  # of a participant's log values around everyone's
FALSE_ALARMS = 0.05  # for an even spread; a bell-shaped one gives far fewer
MAX_LIKE_CORRELATION = 0.9
STARTS, STEPS, DRAWS = 12, 15, 400


def taste_groups(choices: Choices) -> Ints | None:
    """The group of each participant, from the largest group down; None where they are one population."""
    n_people, n = len(choices.participants), len(choices.stimuli)
    if choices.participant is None or n_people < 2 * MIN_MEMBERS or n_people * n > MAX_VALUES:
        return None
    if Residuals.from_common_scale(choices).p_alike(choices.participant) > FALSE_ALARMS:
        return None
    own, noise = _own_scales(choices), _least_noise(choices.n_judgments / n_people, n)
    directions, sizes, _ = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)
    components = directions * sizes
    # Sensitivity can take up the first component, and leave the tastes to the second.
    proposals = [(k, components[:, : k - 1]) for k in range(MAX_GROUPS, 1, -1)] + [(2, components[:, 1:2])]
    for k, points in proposals:
        group = _k_means(points, k)
        members = [group == each for each in range(k)]
        if min(map(np.sum, members)) < MIN_MEMBERS:
            continue
        pairs = list(combinations(members, 2))
        if all(_are_apart(points[a], points[b], noise) for a, b in pairs) and any(
            _differ(own[a], own[b]) for a, b in pairs
        ):
            order = sorted(range(k), key=lambda each: (-members[each].sum(), members[each].argmax()))
            return np.argsort(order)[group]
    return None


def _own_scales(choices: Choices) -> Floats:
    """Participants by stimuli. All are fitted at once, as if each had judged stimuli of their own."""
    assert choices.participant is not None
    n_people, n = len(choices.participants), len(choices.stimuli)
    common, first = btl.log_values(win_graph(choices), penalised=True), choices.participant * n
    shown = np.where(choices.shown == NOT_SHOWN, NOT_SHOWN, choices.shown + first[:, None])
    apart = replace(choices, stimuli=[None] * (n_people * n), shown=shown, chosen=choices.chosen + first)
    own = btl.log_values(win_graph(apart), True, np.tile(common, n_people), OWN_SD).reshape(n_people, n)
    return own - own.mean(axis=1, keepdims=True)


def _least_noise(judgments: float, n_stimuli: int) -> float:
    """The variance that chance gives an own scale in any direction. A few answers can be equal, yet imprecise."""
    information = 0.4 * judgments / (n_stimuli - 1)
    return information / (information + OWN_SD**-2) ** 2


def _k_means(points: Floats, k: int) -> Ints:
    """The best of several runs of Lloyd's algorithm, all made at once."""
    random = np.random.default_rng(0)
    centres = points[[random.choice(len(points), k, replace=False) for _ in range(STARTS)]]
    distances = np.zeros((STARTS, k, len(points)))
    for _ in range(STEPS):
        distances = ((points - centres[:, :, None]) ** 2).sum(axis=3)
        member = distances.argmin(axis=1)[:, None] == np.arange(k)[:, None]
        centres = member @ points / np.maximum(member.sum(axis=2, keepdims=True), 1)
    return distances[distances.min(axis=1).sum(axis=1).argmin()].argmin(axis=0)


def _are_apart(one: Floats, other: Floats, noise: float) -> bool:
    line = one.mean(axis=0) - other.mean(axis=0)
    scatter = sum(len(points) * (points @ line).var() for points in (one, other)) / (len(one) + len(other))
    return bool(line @ line > np.sqrt(max(scatter, noise * line @ line)) * _separation_by_chance(len(one) + len(other)))


@cache
def _separation_by_chance(n: int) -> float:
    """What the best split of so many evenly spread people rarely exceeds, in standard deviations within its parts."""
    points = np.sort(np.random.default_rng(0).random((DRAWS, n)), axis=1)
    points -= points.mean(axis=1, keepdims=True)
    size = np.arange(1, n)
    gap = -points.cumsum(axis=1)[:, :-1] * n / (size * (n - size))
    between = gap**2 * size * (n - size) / n**2
    best = np.arange(DRAWS), between.argmax(axis=1)
    separation = gap[best] / np.sqrt(points.var(axis=1) - between[best])
    return float(np.quantile(separation, 1 - FALSE_ALARMS))


def _differ(one: Floats, other: Floats) -> bool:
    """Whether the flatter group's mean scale is more than a shrunken copy of the other's, and noise."""
    flat, steep = sorted((one, other), key=lambda own: np.linalg.norm(own.mean(axis=0)))
    mean, pattern = flat.mean(axis=0), steep.mean(axis=0)
    stretch = max(mean @ pattern / (pattern @ pattern + TINY), 0)
    noise = flat.var(axis=0, ddof=1).sum() / len(flat) + stretch**2 * steep.var(axis=0, ddof=1).sum() / len(steep)
    rest = ((mean - stretch * pattern) ** 2).sum()
    return bool(rest > 5 * noise and rest - noise > (1 - MAX_LIKE_CORRELATION**2) * (mean @ mean))
