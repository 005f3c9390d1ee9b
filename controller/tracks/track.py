"""What all tracks share: the responses so far, the posterior that they give, and the reasons to stop."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ...scaling.psychometric.axis import Easier, LevelAxis, LevelSpacing
from ...scaling.psychometric.belief import SURE, USUAL_WIDTH, Expectation, ThresholdPosterior


class TrackEnding(StrEnum):
    PRECISION = "precision"
    REVERSALS = "reversals"
    TRIALS = "trials"
    EASIEST = "easiest"  # even the easiest level is too hard
    HARDEST = "hardest"  # even the hardest level is too easy


class TrackEstimate(NamedTuple):
    """In the units of the levels. On a logarithmic axis, `error` and `width` are factors."""

    value: float
    interval: tuple[float, float]  # 95%
    error: float  # the root mean square error to be expected
    width: float  # of the function, from 5% to 95% of its rise
    lapse_rate: float
    limit: TrackEnding | None  # the threshold is beyond this end; `value` is then that end, and `interval` is open


class Track(ABC):
    """All that it returns follows from its arguments and its responses, so a journal can rebuild it.

    Parameters, beside those of `create`:
        trials: `ending` is set after so many responses.
        width: that of the function which you expect, from 5% to 95% of its rise; by default a quarter of the range.
        spacing: "linear" or "log"; by default, whichever fits the levels.
        easier: "lower" if the task gets harder as the level rises, as with a masker's.
        continuous: any level between the lowest and the highest can be presented.
        match: neither answer is correct, so lapses are the same at both ends, and the width is a result too: the JND.
    """

    def __init__(
        self,
        levels: Iterable[float],
        chance: float,
        target: float,
        seed: int | str,
        *,
        trials: int | None = None,
        width: float | None = None,
        spacing: LevelSpacing | None = None,
        easier: Easier = "higher",
        continuous: bool = False,
        match: bool = False,
    ) -> None:
        self.axis = LevelAxis(levels, spacing, easier, continuous)
        self.width = USUAL_WIDTH if width is None else self.axis.distance(width)
        self.posterior = ThresholdPosterior(Expectation(float(chance), float(target), self.width, match))
        self.chance, self.target, self.seed, self.trials = chance, target, seed, trials
        self.responses: list[tuple[float, bool]] = []

    @abstractmethod
    def next_level(self) -> float:
        """Return the level to present. It stays the same until `record`, and is given after an `ending` too."""

    def record(self, level: float, correct: bool) -> None:
        """Take a response. `level` is the one that was presented, and need not have come from `next_level`."""
        if correct not in (False, True):
            raise ValueError(f"correct is {correct!r}; it must be True or False.")
        self.posterior.record(self.axis.x(level), bool(correct))
        self.responses.append((float(level), bool(correct)))

    def record_catch(self, said_yes: bool) -> None:
        """Take the response to a trial without a signal. With a `chance` of 0, it tells the lower asymptote."""
        self.posterior.record(-math.inf, bool(said_yes))

    def estimate(self) -> TrackEstimate:
        """Estimate the threshold from the responses so far."""
        x, low, high = self._threshold()
        if (limit := self.limit) is TrackEnding.EASIEST:
            x, low, high = 1, min(low, 1), math.inf
        elif limit is TrackEnding.HARDEST:
            x, low, high = 0, -math.inf, max(high, 0)
        value = self.axis.nearest(x) if limit else self.axis.level(x)
        low, high = sorted(map(self.axis.level, (low, high)))
        error = math.hypot(self.posterior.sd, x - self.posterior.mean)
        width = self.posterior.width(self.axis.x(level) for level, _ in self.responses)
        interval = min(low, value), max(high, value)
        return TrackEstimate(
            value, interval, self.axis.size(error), self.axis.size(width), self.posterior.lapse_rate(), limit
        )

    @property
    def limit(self) -> TrackEnding | None:
        """The end of the range that the threshold lies beyond, if the responses show that."""
        return self._beyond(SURE)

    @property
    def ending(self) -> TrackEnding | None:
        """Why the track needs no more trials; None while it does."""
        is_over = self.trials is not None and len(self.responses) >= self.trials
        return self.limit or self._own_ending() or (TrackEnding.TRIALS if is_over else None)

    @property
    def trials_left(self) -> float:
        """Roughly how many more it will take."""
        allowed = math.inf if self.trials is None else self.trials - len(self.responses)
        return 0 if self.ending else max(min(self._own_trials_left(), allowed), 1)

    def _own_ending(self) -> TrackEnding | None:
        return None

    def _own_trials_left(self) -> float:
        return math.inf

    def _beyond(self, probability: float) -> TrackEnding | None:
        end = self.posterior.passed_end(probability)
        return None if end is None else (TrackEnding.HARDEST, TrackEnding.EASIEST)[end]

    def _threshold(self) -> tuple[float, float, float]:
        """The estimate and the ends of its interval, on the axis."""
        return self.posterior.mean, *self.posterior.interval()
