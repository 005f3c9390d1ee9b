"""Models in which an outcome's strength is a sum of parameters: Luce's choice rule and Thurstone's case V."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr

from ..choices import Bools, Floats, totals
from .outcomes import Outcomes

MOST_STEPS = 100
LARGEST_DENSE_DESIGN = 100_000

# From the strengths and their derivatives to each outcome's log probability and its derivatives.
Rule = Callable[[Outcomes, Floats, Any], tuple[Floats, Any]]


def luce(outcomes: Outcomes, strength: Floats, slopes: Any) -> tuple[Floats, Any]:
    """P(x) = u(x) / Σ u(y) over the stimuli shown (Luce 1959). For pairs this is Bradley and Terry's model."""
    cell = outcomes.cell
    strength = strength - np.maximum.reduceat(strength, outcomes.starts)[cell]
    log_p = strength - np.log(totals(cell, np.exp(strength)))[cell]
    return log_p, slopes - (outcomes.members @ _rows_times(slopes, np.exp(log_p)))[cell]


def thurstone(outcomes: Outcomes, strength: Floats, slopes: Any) -> tuple[Floats, Any]:
    """P(x over y) = Φ(s(x) - s(y)) (Thurstone 1927, case V)."""
    z = strength - strength[outcomes.other]
    log_p = log_ndtr(z)
    return log_p, _rows_times(slopes - slopes[outcomes.other], np.exp(-(z**2) / 2 - log_p) / np.sqrt(2 * np.pi))


def design_matrix(outcomes: Outcomes, n_stimuli: int, biases: Floats) -> Any:
    """Outcomes by parameters: one for each stimulus, then the biases."""
    n = len(outcomes.cell)
    if n * n_stimuli <= LARGEST_DENSE_DESIGN:
        return np.hstack([np.eye(n_stimuli)[outcomes.stimulus], biases])
    values = sparse.csr_array((np.ones(n), outcomes.stimulus, np.arange(n + 1)), shape=(n, n_stimuli))
    return sparse.hstack([values, sparse.csr_array(biases)], format="csr")


def information(outcomes: Outcomes, log_p: Floats, scores: Any) -> Floats:
    """Fisher's expected information, which for `luce` is also the observed one."""
    return dense(scores.T @ _rows_times(scores, outcomes.asked * np.exp(log_p)))


def maximise(rule: Rule, outcomes: Outcomes, design: Any, prior: Floats, free: Bools) -> tuple[Floats, bool]:
    """Fisher scoring with step halving, from zero. `prior` is a precision. Also says whether it converged."""

    def evaluate(parameters: Floats) -> tuple[float, Floats, Any]:
        log_p, scores = rule(outcomes, design @ parameters, design)
        return float(outcomes.count @ log_p - parameters @ prior @ parameters / 2), log_p, scores

    parameters, step = np.zeros(len(free)), np.zeros(len(free))
    height, log_p, scores = evaluate(parameters)
    with suppress(np.linalg.LinAlgError):  # the information vanishes on the way to an infinite estimate
        for _ in range(MOST_STEPS):
            gradient = scores.T @ outcomes.count - prior @ parameters
            curvature = information(outcomes, log_p, scores) + prior
            step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
            if gradient @ step < 1e-14:
                return parameters + step, bool(np.abs(step).max(initial=0) < 1e-4)
            while (trial := evaluate(parameters + step))[0] < height - 1e-12 * abs(height):
                step /= 2
            parameters = parameters + step
            height, log_p, scores = trial
    return parameters, False


def dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _rows_times(matrix: Any, factors: Floats) -> Any:
    return sparse.diags_array(factors) @ matrix if sparse.issparse(matrix) else matrix * factors[:, None]
