"""What several fits say together: whether their groups differ, and each bias over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .choices import participant_codes, totals
from .inference import Bias, Test, effective_number
from .likelihood.fit import Fit


@dataclass(frozen=True)
class GroupTest:
    """One set of values for all groups, against one set for each."""

    within: dict[str, Any]
    groups: list[dict[str, Any]]
    group_test: Test
    fit_of_separate_models: Test
    effect_test: Test

    @classmethod
    def of(cls, separate: Sequence[Fit], common: Fit, by: Sequence[str]) -> "GroupTest":
        gain = sum(fit.loglik_kernel for fit in separate) - common.loglik_kernel
        return cls(
            {column: value for column, value in separate[0].group.items() if column not in by},
            [{column: fit.group[column] for column in by} for fit in separate],
            Test.of(gain, sum(fit.problem.rank for fit in separate) - common.problem.rank),
            Test.of(sum(fit.goodness.G2 for fit in separate) / 2, sum(fit.goodness.df for fit in separate)),
            common.tests["effect_test"],
        )


def mean_bias(fits: Sequence[Fit], name: str) -> Bias:
    """The mean of its logarithm, weighted by each fit's judgments.

    A participant's pull is summed over the blocks, as a habit of theirs shows in all of them.
    """
    biases, weights = [fit.biases[name] for fit in fits], np.array([fit.choices.count.sum() for fit in fits])
    weights /= weights.sum()
    logs = np.log([bias.value for bias in biases])
    mean = float(weights @ logs)
    wald_se = float(np.linalg.norm(weights * [bias.wald_se / bias.value for bias in biases]))
    if not all(fit.choices.participants for fit in fits):
        return Bias.of(mean, wald_se, None, 1)
    # Where a fit is one participant's own, their pull is how far it lies from the mean.
    alone = (logs - mean) / np.sqrt(1 - weights)
    pulls = [weights[i] * (alone[[i]] if b.influence is None else b.influence) for i, b in enumerate(biases)]
    _, who = participant_codes([fit.choices for fit in fits])
    pull, each = (totals(who, np.concatenate(parts)) for parts in (pulls, [fit.judgments_each for fit in fits]))
    return Bias.of(mean, wald_se, pull if len(pull) > 1 else None, float(effective_number(each)))
