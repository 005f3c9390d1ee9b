"""What may be claimed of a block that has a goal, and the words for it that all clients share."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..protocol.events import Judged, Started
from ..scaling.bayes.scope import Scope
from ..study.adaptive import Adaptive

if TYPE_CHECKING:
    from .samplers.sampler import Assessment, Sampler


def verdict(started: Started, number: int, sampler: "Sampler") -> Judged:
    """Return the sampler's assessment of this block, with the stimuli named."""
    names = [started.stimuli[index].name for index in started.blocks[number].stimuli]
    return judged_of(sampler.assessment(), names, number, len(sampler.responses))


def judged_of(assessment: "Assessment", names: Sequence[str], block: int = 0, responses: int = 0) -> Judged:
    return Judged(
        block=block,
        responses=responses,
        precision=assessment.precision,
        error_jnd=assessment.error_jnd if math.isfinite(assessment.error_jnd) else None,
        gap=[str(names[index]) for index in assessment.gap or ()],
        is_met=assessment.is_done and not assessment.gap,
        **assessment.scope._asdict(),
    )


def goal_words(adaptive: Adaptive) -> str:
    """Such as `r ≥ 0.95`."""
    goals = []
    if precision := adaptive.goal_precision:
        goals.append(f"{precision:.0%} of the best {adaptive.best}" if adaptive.best else f"r ≥ {precision}")
    if adaptive.error_jnd:
        goals.append(f"an error of at most {adaptive.error_jnd:g} JND")
    return " or ".join(goals)


def precision_words(adaptive: Adaptive, judged: Judged) -> str:
    """Say what was reached, in the terms of the goal."""
    precision, error_jnd = judged.precision, judged.error_jnd
    if adaptive.best:
        return f"an expected share of {precision:.3f} of the best {adaptive.best}"
    error = f" and an error of at most {error_jnd:.2f} JND" if adaptive.error_jnd and error_jnd else ""
    is_near = precision >= (adaptive.goal_precision or 1) or (error_jnd or math.inf) <= (adaptive.error_jnd or 0)
    but = ", but with a gap not yet ruled out" if is_near and not judged.is_met else ""
    return f"r ≥ {precision:.3f}{error} (with 90% probability{_scope(judged).proviso()}{but})"


def gap_words(judged: Judged) -> str:
    """Say where the gap is, and what holds in spite of it."""
    lower, upper = judged.gap
    known = f" {_scope(judged).despite_gaps()}" if judged.rank_r else ""
    return (
        f"'{lower}' and those below it were too seldom chosen over '{upper}' and those above it to measure the gap "
        f"between them. It may be much wider than the scale shows. Stimuli that lie in the gap would measure it.{known}"
    )


def _scope(judged: Judged) -> Scope:
    return Scope._make(getattr(judged, field) for field in Scope._fields)


def verdict_words(adaptive: Adaptive, judged: Judged) -> str:
    """For the experimenter, when the block ends."""
    block, after = f"Block {judged.block}", f"after {judged.responses} responses"
    if judged.gap:
        return f"{block} ended {after}, and claims no precision for the whole scale: {gap_words(judged)}"
    reached = precision_words(adaptive, judged)
    if judged.is_met:
        return f"{block} reached its goal {after}: {reached}."
    goals = [adaptive.goal_precision, adaptive.error_jnd and f"{adaptive.error_jnd:g} JND"]
    return (
        f"{block} ended at its limit, {after}, short of its goal: it has {reached}, and not "
        f"{' or '.join(str(goal) for goal in goals if goal)}. Its scale is less sure than was asked: "
        "the limit may be too low, the stimuli too alike, or the participant guessing."
    )
