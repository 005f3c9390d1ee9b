"""What stimuli share by their columns: the terms of the prior covariance of their values."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .picks import Floats

Columns = Mapping[str, Sequence[Any]]  # by name: one number or label for each stimulus

MAX_COLUMNS = 8
LENGTHS = (0.5, 0.2)  # of the smooth curves over a column of numbers, as shares of its levels
KEPT_VARIANCE = 0.998
COLUMNS_WEIGHT, INTERACTIONS_WEIGHT = 0.7, 0.3  # before any response, beside 1 for what each stimulus has of its own


class Term(NamedTuple):
    """A part of the values, `features` times standard normal numbers, with variance 1 across the stimuli."""

    columns: tuple[str, ...]  # one, or the two that interact
    features: Floats
    weight: float  # the pseudo-count of its share of the variance


def terms_of(columns: Columns, n_stimuli: int) -> list[Term]:
    """A line and two smooth curves for each column of numbers, a value for each label, and each interaction of two.

    Numbers count by their order, so that levels spaced evenly on a logarithmic axis need no transformation.
    """
    if len(columns) > MAX_COLUMNS:
        raise ValueError(f"There are {len(columns)} columns; the limit is {MAX_COLUMNS}. Keep those that matter most.")
    for name, cells in columns.items():
        if len(cells) != n_stimuli:
            raise ValueError(f"The column '{name}' has {len(cells)} values for {n_stimuli} stimuli. Give one for each.")
    parts = {name: found for name, cells in sorted(columns.items()) if (found := _parts(cells))}
    terms = [
        Term((name,), features, COLUMNS_WEIGHT / len(parts) / len(found))
        for name, found in parts.items()
        for features in found
    ]
    pairs = list(combinations(parts, 2))
    for pair in pairs:
        first, second = (standardised(np.hstack(parts[name])) for name in pair)
        if (features := standardised((first[:, :, None] * second[:, None]).reshape(n_stimuli, -1))).size:
            terms.append(Term(pair, features, INTERACTIONS_WEIGHT / len(pairs)))
    return terms


def _parts(cells: Sequence[Any]) -> list[Floats]:
    """Among numbers, a cell that is empty or a word, such as "reference", is a label."""
    numbers = np.array([_number(cell) for cell in cells])
    known = ~np.isnan(numbers)
    levels, level = np.unique(numbers[known], return_inverse=True)
    if len(levels) < 3:
        known[:] = False
    names, label = np.unique(np.where(known, "#", [str(cell) for cell in cells]), return_inverse=True)
    parts = [np.eye(len(names))[label]] if len(names) < len(cells) else []
    if known.any():
        place = np.linspace(0, 1, len(levels))
        bumps = np.linspace(-1, 2, 31)  # bumps of width l / √2 add up to a Gaussian process of length l
        for curve in (place[:, None], *(np.exp(-(((place[:, None] - bumps) / each) ** 2)) for each in LENGTHS)):
            parts.append(np.zeros((len(cells), curve.shape[1])))
            parts[-1][known] = curve[level] - curve[level].mean(axis=0)
    return [features for part in parts if (features := standardised(part)).size]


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
