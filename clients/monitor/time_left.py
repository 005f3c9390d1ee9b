"""How long the session, or this sitting of it, may still take."""

import math
import statistics
from collections import Counter
from typing import Any

from ...controller.procedures.adaptive import has_goal, stopping_for
from ...controller.sequencer import expected_trials
from ...protocol.events import Finished
from .state import State

PACE_ANSWERS = 50
PACE_DRIFT = 0.15  # by so much a participant may yet speed up or slow down
# Where the answers decide the length: the trials to come, as multiples of those expected.
WITH_A_GOAL, WITH_TRACKS = (0.15, 4.0), (0.4, 2.2)
OVERRUN = 0.6  # and a block that seems to be at its end may go on for this share of what it has taken


def progress(state: State) -> dict[str, Any]:
    done, blocks = len(state.answers), state.started.blocks
    expected = done if isinstance(state.ending, Finished) else state.asked.expected if state.asked else None
    sitting = blocks[state.asked.block if state.asked else 0].sitting
    later = [number for number, block in enumerate(blocks) if block.sitting > sitting]
    another_day = sum(map(expected_trials(state.started).__getitem__, later)) if later else 0
    is_open_ended = has_goal(state.started) or state.length_varies
    left_s = None
    if expected and done and not state.ending:
        trials = (left := max(expected - another_day - done, 0), left)
        if is_open_ended:
            low, high = WITH_A_GOAL if has_goal(state.started) else WITH_TRACKS
            at_most = high * left + OVERRUN * len(state.counted(state.block or 0))
            trials = (low * left, max(min(at_most, _allowed(state, sitting)), left))
        left_s = [count * each_s for count, each_s in zip(trials, _pace_s(state), strict=True)]
    is_estimate = is_open_ended and not isinstance(state.ending, Finished)
    return {"done": done, "expected": expected, "about": is_estimate, "left_s": left_s, "of_sitting": another_day > 0}


def _allowed(state: State, sitting: int) -> float:
    """Return how many more questions the limits of this sitting's blocks allow."""
    started, now = state.started, state.asked.block if state.asked else 0
    if not has_goal(started):
        return math.inf
    parts, n_answers = started.parts, Counter(answer.block for answer in state.counted())
    blocks = [n for n, block in enumerate(started.blocks) if n and parts[n] >= parts[now] and block.sitting == sitting]
    return sum(stopping_for(started, n).max_responses - n_answers[n] for n in blocks)


def _pace_s(state: State) -> tuple[float, float]:
    """Return the least and the most that a question will take on average."""
    took_s = [answer.elapsed_s for answer in state.answers[-PACE_ANSWERS:]]
    longest_s = 5 * statistics.median(took_s)  # one talk with the experimenter says nothing about the rest
    mean_s = statistics.fmean(min(each, longest_s) for each in took_s)
    spread = 1 + math.hypot(PACE_DRIFT, 0.7 / math.sqrt(len(took_s)))
    return mean_s / spread, mean_s * spread
