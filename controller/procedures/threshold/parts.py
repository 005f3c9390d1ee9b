"""What a block interleaves: single tracks or whole curves, conditions in which nothing varies, and the practice.

A trial without an answer in time tells none of them anything, so its level comes again.
"""

from collections.abc import Sequence

from scipy.special import betaincinv

from ....protocol.events import Noted, Started
from ....protocol.jobs import CONTROLLER
from ....protocol.responses import Response
from ....protocol.trials import Trial
from ...tracks import ThresholdCurve
from ...tracks.track import TrackEnding
from ..estimates import EstimatedValue, Estimates
from ..procedure import Procedure
from . import words
from .conditions import ThresholdCondition
from .settings import ThresholdSettings
from .trials import is_catch, level_of, make_trial, success_of

CURVE_POWER = -0.2  # n conditions that share what they learn each need about n to this power of the trials


class ThresholdPart(Procedure):
    Settings = ThresholdSettings
    settings: ThresholdSettings

    def __init__(self, started: Started, number: int, conditions: Sequence[ThresholdCondition], copy: int = 1) -> None:
        """`copy` tells apart the tracks of one condition."""
        super().__init__(started, number)
        self.conditions, self.copy = conditions, copy
        self.count = 0
        self.remark = ""

    def remarks(self) -> list[Noted]:
        return [Noted(by=CONTROLLER, text=self.remark)] if self.remark else []

    def upcoming(self) -> list[int]:
        return [view for each in self.conditions for row in (each.test, each.standard) for view in row.views]


class TrackPart(ThresholdPart):
    """One track, or those of a curve, which share their allowance of trials."""

    def __init__(self, started: Started, number: int, conditions: Sequence[ThresholdCondition], copy: int) -> None:
        super().__init__(started, number, conditions, copy)
        self._names = [condition.test.name for condition in conditions]
        self.tracks = [self.settings.new_track(f"{self.seed}/{name}/{copy}") for name in self._names]
        positions = [condition.position or 0.0 for condition in conditions]
        self._curve = ThresholdCurve(self.tracks, positions) if self.settings.curve else None
        self._left = self._count_left()

    def next(self) -> Trial | None:
        if self.is_over:
            return None
        unfinished = [index for index, track in enumerate(self.tracks) if not track.ending]
        index = self._curve.next_condition(unfinished) if self._curve else 0
        level = self.tracks[index].next_level()
        return make_trial(self.started, self.conditions[index], level, self.copy, self.draw("trial"))

    def record(self, trial: Trial, response: Response) -> None:
        self.count, self.remark = self.count + 1, ""
        index, level = self._names.index(str(trial.columns["condition"])), level_of(trial)
        if level is None or not (answer := trial.answer(response)):
            return
        track, is_success = self.tracks[index], answer == success_of(trial, self.settings)
        if is_catch(trial):
            track.record_catch(said_yes=not is_success)
        elif self._curve:
            self._curve.record(index, level, is_success)
        else:
            track.record(level, is_success)
        if self._curve and not self._count_left():
            self._curve.share()  # so that the last estimates rest on all responses, as a fit's do
        self._left = self._count_left()
        if track.ending and track.limit:
            self.remark = f"The track of '{self._title(index)}' {words.limit(self.settings, track.estimate())}."

    @property
    def is_over(self) -> bool:
        return not self._left

    @property
    def expected(self) -> int:
        return self.count + round(self._left)

    def estimate(self) -> Estimates:
        title = "Thresholds" if self.settings.kind.has_correct else "Points of equality"
        values = [self._value(index) for index in range(len(self.tracks))]
        return Estimates(title, words.quantity(self.settings), values, self.settings.is_log, self.settings.curve)

    def _value(self, index: int) -> EstimatedValue:
        track, condition = self.tracks[index], self.conditions[index]
        found, ending = track.estimate(), track.ending or (TrackEnding.TRIALS if self.is_over else None)
        note, warns = words.standing(self.settings, found, ending, len(track.responses))
        place = condition.position, condition.curve
        return EstimatedValue(self._title(index), found.value, found.interval, note, warns, *place, track.responses)

    def _title(self, index: int) -> str:
        return f"{self._names[index]} ({self.copy})" if self.settings.tracks > 1 else self._names[index]

    def _count_left(self) -> float:
        wanted = sum(track.trials_left for track in self.tracks) * len(self.tracks) ** CURVE_POWER
        allowed = sum(self.settings.max_trials - len(track.responses) for track in self.tracks)
        return min(wanted, allowed) / (1 - self.settings.catch_share)


class UnvariedPart(ThresholdPart):
    """So many trials of one condition as it is."""

    answered = correct = 0

    def next(self) -> Trial | None:
        return None if self.is_over else make_trial(self.started, self.conditions[0], None, None, self.draw("trial"))

    def record(self, trial: Trial, response: Response) -> None:
        self.count += 1
        self.answered += bool(trial.answer(response))
        self.correct += response == trial.correct

    @property
    def is_over(self) -> bool:
        return self.answered >= self.settings.max_trials

    @property
    def expected(self) -> int:
        return self.count + self.settings.max_trials - self.answered

    def estimate(self) -> Estimates:
        """The interval is Clopper and Pearson's."""
        right, wrong = self.correct, self.answered - self.correct
        low = betaincinv(right, wrong + 1, 0.025) if right else 0.0
        high = betaincinv(right + 1, wrong, 0.975) if wrong else 1.0
        name, share = self.conditions[0].test.name, right / self.answered if self.answered else 0.5
        value = EstimatedValue(name, share, (float(low), float(high)), f"{right} of {self.answered} correct")
        return Estimates("Performance", "Proportion correct", [value])


class PracticePart(ThresholdPart):
    """Easy trials of all conditions, with feedback."""

    streak = 0

    def next(self) -> Trial | None:
        if self.is_over:
            return None
        draw, settings = self.draw("trial"), self.settings
        if not settings.parameter:
            level = None
        elif not settings.kind.has_correct:
            level = draw.choice(settings.ends)
        else:
            level = settings.ends[settings.easier == "higher"] if settings.start is None else settings.start
        trial = make_trial(self.started, draw.choice(self.conditions), level, None, draw)
        return trial.model_copy(update={"feedback": settings.kind.has_correct})

    def record(self, trial: Trial, response: Response) -> None:
        self.count, self.streak = self.count + 1, self.streak + 1 if response == trial.correct else 0
        if self.settings.criterion and self.count == self.expected and not self.is_over:
            self.remark = f"The practice ended without {self.settings.criterion} correct answers in a row."

    @property
    def is_over(self) -> bool:
        return self.streak == self.settings.criterion

    @property
    def expected(self) -> int:
        return self.started.study.design.practice
