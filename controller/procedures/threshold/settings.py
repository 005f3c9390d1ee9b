"""The `[procedure]` table of a threshold study, and the defaults that follow from it."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ....scaling.psychometric.axis import Easier, LevelSpacing
from ....study.comparisons import ASYNCHRONY, MAX_ASYNCHRONY_S
from ....study.model import Model
from ... import tracks
from ...tracks.track import Track
from ...tracks.up_down import rule_target
from .tasks import TASKS, Task, TaskName

# Varying one of these is a detection task.
STRENGTHS = ("level_db_spl", "level_db_hl", "level_db_sl", "level_dbfs", "snr_db", "gain_db", "contrast")
DECIBELS = {"db_spl": "dB SPL", "db_hl": "dB HL", "db_sl": "dB SL", "dbfs": "dB FS", "db": "dB"}
UNITS = DECIBELS | {"hz": "Hz", "us": "µs", "s": "s", "deg": "deg", "cpd": "cpd"}  # by the end of a parameter's name
DETECTION_WIDTH_DB, DISCRIMINATION_WIDTH_DB = 12.0, 23.0  # Weibull slopes of 3 and 1.5
USUAL_STEPS_DB = (8.0, 4.0, 2.0)
ERRORS_IN_WIDTH = 8  # the default precision: 1.5 dB for detection
MAX_TRIALS, UNVARIED_TRIALS = 200, 16  # by default
KEYS_OF_METHODS = {
    "bayes": {"precision", "curve", "curve_by", "start", "tracks", "trials"},
    "up-down": {"down", "up", "steps", "reversals_per_step", "reversals", "start", "tracks", "trials"},
    "constant": {"repetitions"},
}
KEYS_OF_LEVELS = {"range", "levels", "spacing", "easier", "difference", "method", "target", "width"}

Count = Annotated[int, Field(ge=1, le=10_000)]
Ranges = dict[str, tuple[float, float]]


class ThresholdSettings(Model):
    task: TaskName = "intervals"
    """What is presented and asked."""
    alternatives: int | None = None
    """The number of intervals or places, up to 4. Default: 2, or 3 for the odd one out."""
    vary: str = ""
    """The parameter that is varied. Without it, the stimuli are presented as they are."""
    range: tuple[float, float] | None = None
    """The lowest and the highest level. Put the expected threshold well inside it."""
    levels: list[float] = Field(default_factory=list, max_length=10_000)
    """In place of a range: the only levels that are presented."""
    spacing: LevelSpacing | None = None
    """With `"log"`, `precision`, `steps` and `width` are factors, so 1.19 is 1.5 dB. Default: `"log"` for levels
    above 0, but `"linear"` in dB, matches and orders."""
    easier: Easier = "higher"
    """The direction in which the task gets easier, or the test is chosen more. Default: `"higher"`, but `"lower"`
    for a masker's level."""
    difference: bool = False
    """The level is added to the standard's value, for a just noticeable difference."""
    standard: dict[str, float] = Field(default_factory=dict)
    """The parameters in which the standard differs from the test."""
    rove: Ranges = Field(default_factory=dict, max_length=4)
    """Parameters that are drawn uniformly for each interval, such as `{ offset_db = [-5, 5] }`."""
    rove_trials: Ranges = Field(default_factory=dict, max_length=4)
    """The same for each trial. With `difference`, this may be the varied parameter."""
    frozen: bool = False
    """The intervals of a trial have the same noise."""
    marker: str = ""
    """The name of a row, such as a beep, that comes with each interval and is no condition."""
    switching: bool = False
    """The listener switches among the sounds while they play."""
    catch_rate: float | None = Field(default=None, ge=0, le=0.9)
    """The share of trials without a signal. They move no up-down track, and teach a Bayesian one the false alarms.
    Default: 0.25 for yes-no, 0.5 for same-different."""
    feedback: bool = False
    """Show "Correct" or "Wrong" after each answer. The practice always has it."""
    time_limit_s: float | None = Field(default=None, gt=0, le=600)
    """A trial that is not answered this soon counts for nothing, and another takes its place."""
    criterion: int | None = Field(default=None, ge=1, le=100)
    """The practice, at the easiest level or at `start`, ends after this many correct answers in a row. It ends
    anyway, with a note, after `design.practice` trials (30)."""

    method: Literal["bayes", "up-down", "constant"] = "bayes"
    """What chooses the levels."""
    target: float | None = None
    """The proportion that defines the threshold, lapses included. Default: by task, or by the up-down rule."""
    width: float | None = None
    """How wide you expect the psychometric function to be, from 5% to 95% of its rise. Default: 12 dB for detection
    (a Weibull slope of 3), 23 dB for discrimination, else a quarter of the range."""
    trials: Count | None = None
    """The trials of each track, without catch trials; on a curve, their mean. Default: at most 200, or 16 without
    `vary`."""
    tracks: int = Field(default=1, ge=1, le=10)
    """The interleaved tracks for each condition."""
    start: float | None = None
    """The first level. Default: the easiest for an up-down track."""
    precision: float | None = None
    """`bayes` stops at this standard error. Default: an eighth of `width`, unless `trials` is given."""
    curve: str = ""
    """`bayes`: a numeric column along which the conditions lie, and share what is learnt."""
    curve_by: str = ""
    """`bayes`: make a curve for each value of this column."""
    down: int | None = Field(default=None, ge=1, le=10)
    """`up-down`: this many correct answers in a row make a step down. Default: the rule nearest to `target`."""
    up: int | None = Field(default=None, ge=1, le=10)
    """`up-down`: this many wrong answers in a row make a step up. Default: the rule nearest to `target`."""
    steps: list[float] = Field(default_factory=list)
    """`up-down`: the sizes of a step down, in turn. Default: 8, 4 and 2 dB; else 16%, 8% and 4% of the range."""
    reversals_per_step: Count = 2
    """`up-down`: after this many reversals, the next step size takes over."""
    reversals: Count = 8
    """`up-down`: the track ends after this many reversals at the last size, whose mean is its estimate."""
    repetitions: Count = 20
    """`constant`: how often each level comes, all once before any comes again."""

    @model_validator(mode="before")
    @classmethod
    def _a_softer_masker_is_easier(cls, keys: dict[str, Any]) -> dict[str, Any]:
        is_masking = str(keys.get("vary")).startswith("masker_level") and not keys.get("difference")
        return {"easier": "lower"} | keys if is_masking else keys

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for problem in (*self._problems_of_task(), *self._problems_of_levels()):
            raise ValueError(problem)
        if self.parameter:
            self.new_track("")
        return self

    @property
    def kind(self) -> Task:
        return TASKS[self.task]

    @property
    def parameter(self) -> str:
        return ASYNCHRONY if self.task == "order" else self.vary

    @property
    def unit(self) -> str:
        unit = next((unit for suffix, unit in UNITS.items() if self.parameter.endswith(f"_{suffix}")), "")
        return unit.partition(" ")[0] if self.difference else unit  # two levels in dB SPL differ in plain dB

    @property
    def n_alternatives(self) -> int:
        return self.alternatives or self.kind.alternatives[0]

    @property
    def catch_share(self) -> float:
        return self.kind.catch_rate if self.catch_rate is None else self.catch_rate

    @property
    def chance(self) -> float:
        """Where guessing depends on a criterion, 0 lets the track learn it."""
        return 1 / self.n_alternatives if self.kind.has_correct and not self.kind.has_options else 0.0

    @property
    def proportion(self) -> float:
        """That which defines the threshold."""
        if self.target is not None:
            return self.target
        if self.down or self.up:
            return rule_target(self.down or 1, self.up or 1)
        if self.chance == 0.5:
            return 0.794
        return 0.707 if self.chance or self.task == "same-different" else 0.5

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.range or self.levels), max(self.range or self.levels)

    @property
    def is_log(self) -> bool:
        """Thresholds vary by ratios, unless they are in decibels already."""
        if self.spacing:
            return self.spacing == "log"
        return self.kind.has_correct and self.ends[0] > 0 and (self.difference or not self.unit.startswith("dB"))

    @property
    def is_detection(self) -> bool:
        """Whether the standard is the test's own row with the target left out."""
        if self.standard:
            return self.standard.get("present") == 0
        return self.kind.has_correct and not self.difference and self.vary in ("", *STRENGTHS)

    @property
    def expected_width(self) -> float:
        """That of the psychometric function: a difference of levels, or with log spacing a factor."""
        if self.width is not None:
            return self.width
        (low, high), width_db = self.ends, DETECTION_WIDTH_DB if self.is_detection else DISCRIMINATION_WIDTH_DB
        return self._from_db(width_db) or ((high / low) ** 0.25 if self.is_log else (high - low) / 4)

    def _from_db(self, size_db: float) -> float | None:
        """Return a size in the units of this track, or None if decibels say nothing of them."""
        if not self.kind.has_correct:
            return None
        if self.is_log:
            return 10 ** (size_db / 20)
        return size_db if self.unit.startswith("dB") and not self.difference else None

    @property
    def goal(self) -> float | None:
        """The precision at which a Bayesian track stops. None if it runs for a stated number of trials."""
        if self.precision is not None or self.trials:
            return self.precision
        width = self.expected_width
        return float(f"{width ** (1 / ERRORS_IN_WIDTH):.3g}" if self.is_log else f"{width / ERRORS_IN_WIDTH:.2g}")

    @property
    def max_trials(self) -> int:
        """Of one track. Trials without a signal count only where nothing varies."""
        if self.method == "constant":
            return self.repetitions * len(set(self.levels))
        return self.trials or (MAX_TRIALS if self.parameter else UNVARIED_TRIALS)

    def new_track(self, seed: str) -> Track:
        steps = self.steps or [size for step_db in USUAL_STEPS_DB if self.range and (size := self._from_db(step_db))]
        options: dict[str, Any] = {
            "bayes": {"precision": self.goal, "start": self.start},
            "up-down": self.model_dump(include=KEYS_OF_METHODS["up-down"] - {"tracks", "trials"}) | {"steps": steps},
            "constant": {},
        }[self.method]
        return tracks.create(
            self.method,
            self.range or self.levels,
            self.chance,
            self.proportion,
            seed,
            trials=None if self.curve else self.max_trials,  # a curve deals out the trials of all its tracks
            width=self.expected_width,
            spacing="log" if self.is_log else "linear",
            easier=self.easier,
            continuous=bool(self.range),
            match=not self.kind.has_correct,
            **options,
        )

    @property
    def _hardest_is_beyond_zero(self) -> bool:
        return self.ends[0] < 0 if self.easier == "higher" else self.ends[1] > 0

    def _problems_of_task(self) -> Iterator[str]:
        task, kind = f'task = "{self.task}"', self.kind
        if self.alternatives not in (None, *kind.alternatives):
            yield f"{task} takes {' or '.join(map(str, kind.alternatives))} alternatives, not {self.alternatives}"
        if self.catch_rate is not None and not kind.catch_rate:
            yield f"{task} has no catch trials. Remove catch_rate"
        if self.task == "same-different" and self.catch_rate == 0:
            yield f"{task} needs trials in which the two are the same. Raise catch_rate"
        if not kind.has_correct and (self.feedback or self.criterion):
            yield f"{task} has no correct answer. Remove feedback and criterion"
        if self.task == "match" and not self.vary:
            yield f'{task} needs the parameter that is matched, such as vary = "level_db_spl"'
        if self.task == "order" and (self.vary not in ("", ASYNCHRONY) or self.difference):
            yield f"{task} varies {ASYNCHRONY}. Remove vary and difference"
        if self.task == "order" and max(map(abs, self.range or self.levels), default=0) > MAX_ASYNCHRONY_S:
            yield f"{ASYNCHRONY} is in seconds, up to {MAX_ASYNCHRONY_S}: write 0.3 for 300 ms"
        if self.switching and (self.marker or self.task in ("yes-no", "order", "places")):
            yield f"there is nothing to switch among with {'a marker' if self.marker else task}. Remove switching"
        if self.vary in self.rove or (self.vary in self.rove_trials and not self.difference):
            yield f"{self.vary} is varied, so it can be roved only by rove_trials, with difference = true"

    def _problems_of_levels(self) -> Iterator[str]:
        given, of_methods = set(self.model_dump(exclude_defaults=True)), set().union(*KEYS_OF_METHODS.values())
        if not self.parameter:
            for key in sorted(given & (KEYS_OF_LEVELS | of_methods) - {"trials"}):
                yield f'{key} needs a parameter that varies, such as vary = "level_db_spl"'
            return
        for key in sorted(given & of_methods - KEYS_OF_METHODS[self.method]):
            yield f'{key} does not apply to method = "{self.method}". Remove it, or choose another method'
        if self.method == "constant" and not self.levels:
            yield 'method = "constant" needs a list of levels, such as levels = [30, 35, 40, 45]'
        elif bool(self.range) == bool(self.levels):
            yield f"give either the range of {self.parameter}, as range = [lowest, highest], or a list of levels"
        elif self.start is not None and not self.ends[0] <= self.start <= self.ends[1]:
            yield f"start = {self.start:g} is outside the range"
        elif self.range and self.ends[0] == 0 and self.kind.has_correct and not self.spacing and not self._from_db(1):
            yield 'thresholds vary by ratios, so let the range begin a little above 0. Or add spacing = "linear"'
        elif self.difference and self.kind.has_correct and self._hardest_is_beyond_zero:
            yield 'a difference is hardest at 0, so keep the levels on one side of that. Below it, add easier = "lower"'
        if self.target is None and self.proportion <= self.chance:
            yield f"this rule converges on {self.proportion:.0%} correct, which guessing gives. Add a target"
        if self.curve_by and not self.curve:
            yield "curve_by parts the conditions into several curves, and needs curve"
        if self.curve and self.tracks > 1:
            yield "a curve has one track for each condition. Remove tracks"
