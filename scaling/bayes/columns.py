"""What stimuli share by their columns: the terms of the prior covariance of their values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .picks import Bools, Floats

Columns = Mapping[str, Sequence[Any]]  # by name: one number or label for each stimulus

MAX_COLUMNS = 8
MAX_STEPS = 100  # between the levels of a column, at which a gap is sought
KEPT_VARIANCE = 0.998
COLUMNS_WEIGHT, INTERACTIONS_WEIGHT = 0.9, 0.3  # pseudo-counts, which the terms of each kind divide among them
LINE = 0.45  # the weight of a line over a column of numbers,
CURVES = {0.7: 0.45, 0.25: 0.1}  # and of smooth curves, by their lengths as shares of its levels
LABELS = 0.45


class Term(NamedTuple):
    """A part of the values, `features` times standard normal numbers, with variance 1 across the stimuli."""

    columns: tuple[str, ...]  # one, or the two that interact
    features: Floats
    weight: float  # the pseudo-count of its share of the variance
    kinds: Bools | None = None  # rows of stimuli that the column sets apart: those of one label, or above one level


def terms_of(columns: Columns, n_stimuli: int) -> list[Term]:
    """A line and two smooth curves for each column of numbers, a value for each label, and each interaction of two.

    Numbers count by their order, so that levels spaced evenly on a logarithmic axis need no transformation.
    """
    if len(columns) > MAX_COLUMNS:
        raise ValueError(f"There are {len(columns)} columns; the limit is {MAX_COLUMNS}. Keep those that matter most.")
    for name, cells in columns.items():
        if len(cells) != n_stimuli:
            raise ValueError(f"The column '{name}' has {len(cells)} values for {n_stimuli} stimuli. Give one for each.")
    each = {name: terms for name, cells in sorted(columns.items()) if (terms := _terms(name, cells))}
    interactions = []
    for pair in combinations(each, 2):  # an interaction is smoother than the curves themselves
        first, second = (standardised(np.hstack([t.features * t.weight for t in each[name]])) for name in pair)
        interactions.append(Term(pair, standardised((first[:, :, None] * second[:, None]).reshape(n_stimuli, -1)), 1))
    main = [term for terms in each.values() for term in _weighing(terms, COLUMNS_WEIGHT / len(each))]
    return main + _weighing([term for term in interactions if term.features.size], INTERACTIONS_WEIGHT)


def _terms(name: str, cells: Sequence[Any]) -> list[Term]:
    """Among numbers, a cell that is empty or a word, such as "reference", is a label."""
    numbers = np.array([_number(cell) for cell in cells])
    known = np.isfinite(numbers)
    levels, level = np.unique(numbers[known], return_inverse=True)
    if len(levels) < 3:
        known[:] = False
    labels, label = np.unique(np.where(known, "#", [str(cell) for cell in cells]), return_inverse=True)
    kinds = label == np.arange(len(labels))[:, None]
    terms = [Term((name,), standardised(1.0 * kinds.T), LABELS, kinds)] if len(labels) < len(cells) else []

    def spread(curves: Floats) -> Floats:
        features = np.zeros((len(cells), curves.shape[1]))
        features[known] = curves[level] - curves[level].mean(axis=0)
        return standardised(features)

    if known.any():
        place, above = np.linspace(0, 1, len(levels))[:, None], levels[: -1 : len(levels) // MAX_STEPS + 1, None]
        terms.append(Term((name,), spread(place), LINE, numbers > above))
        for length, weight in CURVES.items():  # these bumps add up to a Gaussian process of that length
            terms.append(Term((name,), spread(np.exp(-(((place - np.linspace(-1, 2, 31)) / length) ** 2))), weight))
    return [term for term in terms if term.features.size]


def _weighing(terms: list[Term], total: float) -> list[Term]:
    return [term._replace(weight=total * term.weight / sum(each.weight for each in terms)) for term in terms]


def _number(cell: Any) -> float:
    try:
        return float(str(cell).replace(",", "."))
    except ValueError:
        return np.nan


def standardised(features: Floats) -> Floats:
    """Centred, scaled to variance 1, and in as few columns as keep nearly all of it. A constant gives none."""
    vectors, sizes, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    variance = sizes**2
    kept = (variance.cumsum() - variance < KEPT_VARIANCE * variance.sum()) & (sizes > 1e-9)
    return vectors[:, kept] * sizes[kept] * np.sqrt(len(features) / max(variance[kept].sum(), 1e-300))
