"""The study file: what is asked."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, StrictFloat, StrictInt, model_validator

from .adaptive import Adaptive
from .comparisons import CheckTrials, PairRules, ScreeningRules
from .display import PictureSettings
from .forms import Form
from .model import Model
from .sound import SoundSettings
from .text import Text

ALL_PAIRS = "all-pairs"

Values = dict[str, float] | str | float  # by stimulus name, the name of a stimulus column, or one for all


class Stimuli(Model):
    files: str | list[str] = Field(default_factory=list)
    """A folder, a pattern such as `"sounds/*.wav"`, or a list of these. Each stimulus is named after its file."""
    table: str = ""
    """A CSV file or workbook with a column `file`, `name` or both, and any others."""
    rows: list[dict[str, str | StrictInt | StrictFloat]] = Field(default_factory=list)
    """The same in the study itself, such as `[{ name = "near", file = "a.wav", distance_m = 1 }]`."""


class Design(Model):
    sampler: str = "bayes"
    """What chooses the comparisons: `"all-pairs"`, `"bayes"`, `"acm"`, `"random"` or a plug-in."""
    response: Literal["choice", "tie", "grade"] = "choice"
    """For pairs, `"tie"` adds a button for no preference, and `"grade"` has seven buttons from −3 to +3."""
    reference: bool = False
    """Present the scene's reference with every question."""
    switching: bool = False
    """The listener switches among the sounds while they play, and must hear each before answering."""
    both_orders: bool = False
    """All pairs: ask each pair in both orders."""
    repetitions: int = Field(default=1, ge=1, le=1000)
    """All pairs: the passes in a block. Each reverses the pairs of the pass before."""
    practice: int = Field(default=0, ge=0, le=1000)
    """Practice questions on the stimuli of the first block. They stay out of the results."""
    break_every: int | None = Field(default=None, ge=1)
    """Offer a self-paced break after this many questions of a block."""
    pause_s: float = Field(default=0.5, ge=0, le=60)
    """The time from an answer to the next stimulus."""
    replays: int | None = Field(default=None, ge=0, le=1000)
    """How often the participant may have a question presented again. Default: never, but without limit for sets of 3
    or more sounds."""
    familiarise: bool = False
    """Before each group's first block, play its sounds (at most 12) and offer play buttons."""
    participants: int | None = Field(default=None, ge=1, le=2000)
    """The planned number, for which `psyrig check` prints the design's balance."""


class ProcedureTable(Model):
    """Its other keys are that procedure's own settings."""

    model_config = ConfigDict(extra="allow")
    name: str = ""
    """The task. Default: comparisons, as `design.sampler` says."""


class Attribute(Model):
    name: str = Field(min_length=1)
    """The attribute's name in the data."""
    word: str = ""
    """What `{attribute}` becomes on the screen. Default: the name."""
    question: str = ""
    """A question of its own."""
    both_orders: bool | None = None
    """Overrides `design.both_orders`."""
    last: bool = False
    """Keep this attribute out of the square, and put it at the end."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given

    @property
    def on_screen(self) -> str:
        return self.word or self.name


class Blocks(Model):
    by: str = ""
    """The stimulus column that makes the groups, such as `"excerpt"`. `"folder"` is each file's folder."""
    attributes: list[Attribute] = Field(default_factory=list, max_length=100)
    """What is asked about: a list of names, or of tables with the keys below."""
    order: Literal["williams", "latin", "graeco-latin", "listed"] = "williams"
    """The square that orders the blocks over participants."""
    interleave: bool = False
    """Shuffle the trials of an attribute's groups together."""
    per_sitting: int | None = Field(default=None, ge=1)
    """End the run after this many blocks; the same command begins the next sitting. Simulated sessions run through."""


class Simulation(Model):
    values: Values | None = None
    """The true values or thresholds: by name, as a stimulus column's name, or one for all. Where a threshold task
    varies nothing, the proportion correct. Default: 0 to 1 in the stimuli's order; the middle of the range; 0.75."""
    attributes: dict[str, Values] = Field(default_factory=dict)
    """The same for single attributes, as in `[simulation.attributes.width]`."""
    model: Literal["thurstone", "luce"] = "thurstone"
    """Gaussian noise, or for `"luce"` Gumbel noise."""
    noise: float = Field(default=0.2, ge=0)
    """The noise's standard deviation, or its Gumbel scale. With `"luce"` and 1, values are log u and `order_bias` is
    log θ."""
    width: float | None = Field(default=None, gt=0)
    """The width of the true psychometric function. Default: that of `[procedure]`."""
    lapse_rate: float = Field(default=0.0, ge=0, le=1)
    """The share of random presses."""
    order_bias: float = 0.0
    """Added to the value in the second interval."""
    side_bias: float = 0.0
    """Added to the value on the right."""
    response_time_s: float = Field(default=0.8, gt=0, le=600)
    """The median response time."""
    sensitivity_sd: float = Field(default=0.0, ge=0, le=10)
    """Each person's values are multiplied by a factor with mean 1 and this standard deviation."""
    taste_sd: float = Field(default=0.0, ge=0)
    """The standard deviation of what each person adds to each value."""


class Study(Model):
    version: Literal[1] = 1
    """The version of the file's format."""
    name: str = ""
    """Sessions of one name are scaled together. Default: the file's name."""
    question: str = ""
    """What the participant is asked. It may hold `{attribute}` and `{group}`."""
    stimuli: Stimuli = Field(default_factory=Stimuli)
    design: Design = Field(default_factory=Design)
    procedure: ProcedureTable = Field(default_factory=ProcedureTable)
    sampler: dict[str, Any] = Field(default_factory=dict)
    """The table `[sampler]` holds the settings of a sampler from a plug-in."""
    adaptive: Adaptive = Field(default_factory=Adaptive)
    blocks: Blocks = Field(default_factory=Blocks)
    pairs: PairRules = Field(default_factory=PairRules)
    checks: CheckTrials = Field(default_factory=CheckTrials)
    screening: ScreeningRules = Field(default_factory=ScreeningRules)
    sound: SoundSettings = Field(default_factory=SoundSettings)
    picture: PictureSettings = Field(default_factory=PictureSettings)
    text: Text = Field(default_factory=Text)
    forms: list[Form] = Field(default_factory=list, max_length=50)
    simulation: Simulation | None = None

    @property
    def procedure_name(self) -> str:
        return self.procedure.name or (ALL_PAIRS if self.design.sampler == ALL_PAIRS else "adaptive")

    def with_defaults(self, table: str, **defaults: Any) -> Self:
        """Return the study with these values for those keys of a table that its file leaves out."""
        given = getattr(self, table)
        left_out = {key: value for key, value in defaults.items() if key not in given.model_fields_set}
        return self.model_copy(update={table: given.model_copy(update=left_out)})
