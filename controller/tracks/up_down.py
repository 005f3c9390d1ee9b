"""Up-down tracks: transformed (Levitt 1971), weighted (Kaernbach 1991), or both. "Down" is toward the harder end."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ...scaling.psychometric.belief import STEP, SURE_WHEN_HELD_BACK
from .track import Track, TrackEnding

USUAL_STEPS = (0.16, 0.08, 0.04)  # of the range: 8, 4 and 2 dB of 50
MAX_PUSHES = 3  # steps that an end of the range held back


def chance_of_down(proportion: float, down: int, up: int) -> float:
    """Return the probability that `down` correct responses in a row come before `up` wrong ones."""
    right, wrong = proportion ** (down - 1), (1 - proportion) ** (up - 1)
    return right * (1 - wrong * (1 - proportion)) / (right + wrong - right * wrong)


def rule_target(down: int, up: int) -> float:
    """Return the proportion correct on which this rule converges with equal steps: 0.794 for 3-down-1-up."""
    proportions = np.linspace(0.001, 0.999, 999).round(3).tolist()
    return min(proportions, key=lambda proportion: abs(chance_of_down(proportion, down, up) - 0.5))


class UpDownTrack(Track):
    """The estimate is the mean of the reversals at the last step size. Where the rule alone does not converge on the
    target, the step up is weighted so that it does.

    Parameters, beside those of `Track`:
        down, up: so many correct or wrong responses in a row make a step; by default the rule nearest the target.
        steps: the sizes of a step down, in turn. On a logarithmic axis they are factors.
        reversals_per_step: after so many reversals, the next size takes over.
        reversals: `ending` is set after so many at the last size.
        start: the first level; by default the easiest.
    """

    def __init__(
        self,
        *arguments: Any,
        down: int | None = None,
        up: int | None = None,
        steps: Sequence[float] = (),
        reversals_per_step: int = 2,
        reversals: int | None = None,
        start: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        if any(count is not None and count < 1 for count in (down, up, reversals_per_step, reversals)):
            raise ValueError("down, up, reversals_per_step and reversals must be at least 1.")
        self.down = down or (1 if up else _run_length(self.target))
        self.up = up or (1 if down else _run_length(1 - self.target))
        share = chance_of_down(self.target, self.down, self.up)
        self.weight = 1.0 if abs(share - 0.5) < 0.01 else share / (1 - share)  # a step up, in steps down
        self.steps = [self.axis.distance(step) for step in steps] or self._usual_steps()
        if not self.axis.is_continuous and min(self.steps) < np.diff(self.axis.xs).min() * 0.75:
            raise ValueError("A step is smaller than any gap between the levels. Give larger steps, or finer levels.")
        self.reversals_per_step, self.reversals = reversals_per_step, reversals
        self._x = 1.0 if start is None else min(max(self.axis.x(start), 0), 1)
        self._run = self._direction = self._pushes = 0  # a run of wrong responses counts below 0
        self._turns: list[float] = []

    def next_level(self) -> float:
        return self.axis.nearest(self._x)

    def record(self, level: float, correct: bool) -> None:
        super().record(level, correct)
        if level != self.next_level():
            self._x = self.axis.x(level)
        self._run = max(self._run, 0) + 1 if correct else min(self._run, 0) - 1
        if self._run in (self.down, -self.up):
            self._step(-1 if correct else 1)

    @property
    def limit(self) -> TrackEnding | None:
        return self._beyond(SURE_WHEN_HELD_BACK) if self._pushes >= MAX_PUSHES else super().limit

    def _usual_steps(self) -> list[float]:
        if self.axis.is_continuous:
            return list(USUAL_STEPS)
        grain = 1 / (len(self.axis.levels) - 1)
        return list(dict.fromkeys(max(round(step / grain), 1) * grain for step in USUAL_STEPS))

    def _step(self, direction: int) -> None:
        if direction == -self._direction:
            self._turns.append(self.axis.x(self.next_level()))
        size = self.steps[min(len(self._turns) // self.reversals_per_step, len(self.steps) - 1)]
        wanted = self._x + (size * self.weight if direction > 0 else -size)
        x = min(max(wanted, 0), 1)
        self._pushes += math.isclose(x, self._x, abs_tol=1e-9)
        self._x, self._run, self._direction = x, 0, direction

    def _counted_turns(self) -> list[float]:
        return self._turns[self.reversals_per_step * (len(self.steps) - 1) :]

    def _own_ending(self) -> TrackEnding | None:
        return TrackEnding.REVERSALS if self.reversals and len(self._counted_turns()) >= self.reversals else None

    def _own_trials_left(self) -> float:
        turns = self.reversals_per_step * (len(self.steps) - 1) + (self.reversals or math.inf) - len(self._turns)
        return turns * (0.5 + 1.5 * max(self.down, self.up))

    def _threshold(self) -> tuple[float, float, float]:
        """Reversals are correlated, so their spread gives no interval. This one holds 95% of the posterior."""
        turns = self._counted_turns()
        if len(turns) < 2:
            turns = self._turns[-2:] if len(self._turns) > 1 else [self._x] * 2
        x = fmean(turns[len(turns) % 2 :])  # as many peaks as valleys
        reaches = np.arange(0, 1.5, STEP / 2)
        reach = np.interp(0.95, self.posterior.below(x + reaches) - self.posterior.below(x - reaches), reaches)
        return x, x - reach, x + reach


def _run_length(proportion: float) -> int:
    """The length of a run that is as likely as not, where each response goes on with this probability."""
    return max(round(math.log(0.5) / math.log(proportion)), 1)
