"""From a model and responses to the maximum of the likelihood, or to the reason why there is none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..btl import PRIOR_SD
from ..choices import Bools, Choices, Floats
from ..errors import Confounded, NoFiniteEstimate, Refusal, named
from . import eba, linear
from .models import SIDE_BIAS, THETA, Model, aspect_matrix
from .outcomes import Outcomes, tabulate

RANDOM_STARTS = 30
LARGEST_LOG_BIAS = 15


@dataclass(frozen=True)
class Solution:
    parameters: Floats  # the values (logarithms, except in Thurstone's model), then the logarithms of the biases
    log_p: Floats  # of each outcome
    scores: Any  # its derivatives
    information: Floats
    free: Bools  # one value is held as the unit, and so is any aspect at zero
    at_zero: Bools
    rival_g2: float | None = None  # how much worse the next local maximum is


class Problem:
    """A model, laid out for the cells of some responses."""

    def __init__(self, choices: Choices, model: Model) -> None:
        self.model, self.stimuli = model, choices.stimuli
        self.outcomes: Outcomes = tabulate(choices, bool(model.order_effect), model.side_bias)
        powers = model.biases(self.outcomes, self.stimuli)
        self.bias_names = list(powers)
        self.biases = np.array([*powers.values()]).reshape(len(powers), len(self.outcomes.cell)).T
        self.value_names, self.has = self.stimuli, np.eye(len(self.stimuli), dtype=bool)
        if model.aspects is not None:
            self.value_names, self.has = aspect_matrix(model.aspects, self.stimuli)
        self.n_values = n = len(self.value_names)
        self.rank = n - 1 + len(powers)
        # The penalty draws the values to their mean, so that it does not depend on which of them is the unit.
        is_value = np.arange(self.rank + 1) < n
        self.prior = (np.eye(self.rank + 1) - np.outer(is_value, is_value) / n) * (model.penalised / PRIOR_SD**2)

    def solve(self) -> Solution:
        return self.solve_linear(self.outcomes) if self.model.aspects is None else self._solve_eba()

    def likelihood(self) -> eba.Likelihood:
        return eba.Likelihood(self.outcomes, self.has, self.biases, self.prior)

    def solve_linear(self, outcomes: Outcomes) -> Solution:
        rule = linear.thurstone if self.model.name == "thurstone" else linear.luce
        design, free = linear.design_matrix(outcomes, self.n_values, self.biases), np.arange(self.rank + 1) > 0
        if self.bias_names:
            self._require_identified(*rule(outcomes, np.zeros(len(outcomes.cell)), design))
        parameters, converged = linear.maximise(rule, outcomes, design, self.prior, free)
        if not converged:
            raise self._infinite(parameters)
        log_p, scores = rule(outcomes, design @ parameters, design)
        information = linear.information(outcomes, log_p, scores) + self.prior
        return Solution(parameters, log_p, scores, information, free, np.zeros_like(free))

    def without_stimuli(self) -> Floats:
        """Each outcome's log probability if only the biases mattered."""
        n, outcomes = self.n_values, self.outcomes
        free = np.ones(len(self.bias_names), bool)
        parameters, _ = linear.maximise(linear.luce, outcomes, self.biases, self.prior[n:, n:], free)
        return linear.luce(outcomes, self.biases @ parameters, self.biases)[0]

    def _solve_eba(self) -> Solution:
        """The likelihood can have several maxima, so climb from many starts and keep the highest."""
        likelihood, n, random = self.likelihood(), self.n_values, np.random.default_rng(0)
        anywhere = np.append(random.normal(0, 0.5, n), np.zeros(len(self.bias_names)))
        self._require_identified(*likelihood.log_p(anywhere))
        starts = self._starts(random)
        counts = np.broadcast_to(self.outcomes.count, (len(starts), len(self.outcomes.count)))
        ends, heights, converged = eba.maximise(likelihood, starts, counts)
        behind = 2 * (heights.max() - heights)
        best = int(np.where(converged, behind, np.inf).argmin())
        parameters = ends[best]
        if np.abs(parameters[n:]).max(initial=0) > LARGEST_LOG_BIAS:
            raise self._infinite(parameters)
        if not converged[best] or behind[best] > 1e-4:
            raise Refusal("The fit did not converge. Use fewer shared aspects, or a penalised fit (--penalised).")
        information = likelihood.derivatives(parameters[None], counts[:1])[1][0]
        is_value = np.arange(len(parameters)) < n
        at_zero = is_value & ((np.abs(information.diagonal()) < 1e-6) | (parameters < np.log(1e-7)))
        free = ~at_zero & (np.arange(len(parameters)) != parameters[:n].argmax())
        rivals = behind[converged & (behind > 1e-3)]
        rival_g2 = float(rivals.min()) if len(rivals) else None
        return Solution(parameters, *likelihood.log_p(parameters), information, free, at_zero, rival_g2)

    def _starts(self, random: np.random.Generator) -> Floats:
        """Around each stimulus's odds of winning, with the shared aspects small, middling and large."""
        outcomes, n = self.outcomes, self.n_values
        won, lost = (np.bincount(outcomes.stimulus, c) + 1 for c in (outcomes.count, outcomes.asked - outcomes.count))
        centre = np.log(won / lost) @ self.has / self.has.sum(axis=0)
        shared = self.has.sum(axis=0) > 1
        values = [np.zeros(n), *(centre + shift * shared for shift in (-4, -1, 1, 3))]
        values += list(centre + random.normal(0, 2, (RANDOM_STARTS, n)))
        return np.hstack([values, np.zeros((len(values), len(self.bias_names)))])

    def _require_identified(self, log_p: Floats, scores: Any) -> None:
        """No change of the parameters, other than of the unit, may leave all probabilities as they are."""
        n, scores_squared = self.n_values, linear.dense(scores.T @ scores)
        unit = int(scores_squared.diagonal()[:n].argmax())
        names = np.fromiter([*self.value_names, *self.bias_names], object)
        kept = np.arange(len(names)) != unit
        sizes, directions = np.linalg.eigh(scores_squared[np.ix_(kept, kept)])
        idle = directions[:, sizes < 1e-12 * max(sizes[-1], 1)]
        involved = np.flatnonzero(kept)[np.abs(idle).max(axis=1, initial=0) > 1e-6]
        biases = list(names[involved[involved >= n]])
        if SIDE_BIAS in biases and len(biases) > 1:
            cause = "The side bias cannot be told from the order effect, as the first interval kept to one side"
            raise Confounded(SIDE_BIAS, cause, "add responses with the sides swapped")
        if biases:
            cause = f"{_in_words(biases[0])} cannot be told from the values of the stimuli"
            raise Confounded(biases[0], cause, "present pairs both ways round")
        if len(involved):
            raise Refusal(
                f"This aspect structure is not identifiable: other values of {named(names[involved])} predict the same "
                "choices. Remove an aspect that all stimuli have, join those that the same stimuli have, or use fewer."
            )

    def _infinite(self, parameters: Floats) -> Refusal:
        if not self.bias_names:
            return NoFiniteEstimate("Some stimuli lie too far apart")
        name = self.bias_names[int(np.abs(parameters[self.n_values :]).argmax())]
        return NoFiniteEstimate(f"{_in_words(name)} explains some choices without exception")


def _in_words(bias: Any) -> str:
    return {THETA: "The order effect", SIDE_BIAS: "The side bias"}.get(bias) or f"The order effect of {named(bias)}"
