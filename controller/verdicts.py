"""What may be claimed of a block that has a goal, and the words for it that all clients share."""

import math
from typing import TYPE_CHECKING

from ..protocol.events import Judged, Started
from ..study.adaptive import Adaptive

if TYPE_CHECKING:
    from .samplers.sampler import Sampler


def verdict(started: Started, number: int, sampler: "Sampler") -> Judged:
    """The sampler's standing in this block, with the stimuli named."""
    standing, stimuli = sampler.standing(), started.blocks[number].stimuli
    return Judged(
        block=number,
        responses=len(sampler.responses),
        precision=standing.precision,
        error_jnd=standing.error_jnd if math.isfinite(standing.error_jnd) else None,
        gap=[started.stimuli[stimuli[index]].name for index in standing.gap or ()],
        is_met=standing.is_done and not standing.gap,
    )


def goal_words(adaptive: Adaptive) -> str:
    """Such as `r ≥ 0.95`."""
    goals = []
    if precision := adaptive.goal_precision:
        goals.append(f"{precision:.0%} of the best {adaptive.best}" if adaptive.best else f"r ≥ {precision}")
    if adaptive.error_jnd:
        goals.append(f"an error of at most {adaptive.error_jnd:g} JND")
    return " or ".join(goals)


def precision_words(adaptive: Adaptive, precision: float, error_jnd: float | None, is_met: bool) -> str:
    """What was reached, in the terms of the goal."""
    if adaptive.best:
        return f"an expected share of {precision:.3f} of the best {adaptive.best}"
    error = f" and an error of at most {error_jnd:.2f} JND" if adaptive.error_jnd and error_jnd else ""
    is_near = precision >= (adaptive.goal_precision or 1) or (error_jnd or math.inf) <= (adaptive.error_jnd or 0)
    but = ", but with a gap not yet ruled out" if is_near and not is_met else ""
    return f"r ≥ {precision:.3f}{error} (with 90% probability{but})"


def gap_words(lower: str, upper: str) -> str:
    return (
        f"'{lower}' and those below it were too seldom chosen over '{upper}' and those above it to measure the gap "
        "between them. It may be much wider than the scale shows. Stimuli that lie in the gap would measure it."
    )


def verdict_words(adaptive: Adaptive, judged: Judged) -> str:
    """For the experimenter, when the block ends."""
    block, after = f"Block {judged.block}", f"after {judged.responses} responses"
    if judged.gap:
        return f"{block} ended {after}, and claims no precision: {gap_words(*judged.gap)}"
    reached = precision_words(adaptive, judged.precision, judged.error_jnd, judged.is_met)
    if judged.is_met:
        return f"{block} reached its goal {after}: {reached}."
    goals = [adaptive.goal_precision, adaptive.error_jnd and f"{adaptive.error_jnd:g} JND"]
    return (
        f"{block} ended at its limit, {after}, short of its goal: it has {reached}, and not "
        f"{' or '.join(str(goal) for goal in goals if goal)}. Its scale is less sure than was asked: "
        "the limit may be too low, the stimuli too alike, or the participant guessing."
    )
