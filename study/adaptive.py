"""The study's `[adaptive]` table: the settings of an adaptive sampler and when it stops."""

from typing import Any, Literal

from pydantic import Field

from .model import Model

MAX_RESPONSES = 100_000
MAX_COLUMNS = 8
PRECISION = 0.95  # if no goal is stated
COMMON = {"set_size", "responses", "minutes", "precision", "error_jnd", "start_from", "columns", "aim"}


class Adaptive(Model):
    set_size: int | None = Field(default=None, ge=2, le=12)
    """The most stimuli in one question (M). Default: 8, or 2 for sounds, sequential pictures or a reference."""

    # Each block stops at the first of these.
    responses: int | None = Field(default=None, ge=1, le=MAX_RESPONSES)
    """Stop a block after this many responses."""
    minutes: float | None = Field(default=None, gt=0, le=1440)
    """Stop a block after this much time on questions, without breaks."""
    precision: float | None = Field(default=None, ge=0.5, le=0.999)
    """Stop when the scale very likely correlates this well with the true one (not `acm`). Default: 0.95."""
    error_jnd: float | None = Field(default=None, ge=0.05, le=100)
    """Stop when the scale's RMS error is very likely this small, in JND (not `acm`)."""

    aim: Literal["individual", "group"] = "individual"
    """Whose scale the questions and the goal are for. `"group"` needs `bayes`, without `best`."""
    columns: list[str] = Field(default_factory=list, max_length=MAX_COLUMNS)
    """Stimulus columns through which stimuli share what is learnt (not `acm`)."""
    start_from: str = ""
    """A data folder or journal of earlier participants, who become the prior (not `acm`)."""

    # The rest go to the sampler, by these names.
    picks: int | None = Field(default=None, ge=1, le=11)
    """Choices from each set before a new one is shown. Default: 1 for `bayes`, by stress for `acm`, all for
    `random`."""
    smaller_sets: bool | None = None
    """`bayes` may show fewer stimuli where that tells more. Without it, a block may run to its limit. Default:
    `true`."""
    adapt_size: bool | None = None
    """`bayes` shrinks its sets, down to 2 or 3, as their stimuli come to look alike. Default: `false`."""
    best: int | None = Field(default=None, ge=1)
    """`bayes` seeks only this many highest stimuli, and hardly measures the others. `precision` is then the expected
    share of them that are named rightly."""
    random_sets: bool | None = None
    """The paper's control for `acm`: random sets, with the picks that its own sets would get. Default: `false`."""

    @property
    def goal_precision(self) -> float | None:
        """None if an error in JND is the only goal."""
        return self.precision or (None if self.error_jnd else PRECISION)

    def size(self, n_stimuli: int, sequential: bool) -> int:
        """The most stimuli in one question."""
        return min(self.set_size or (2 if sequential else 8), n_stimuli)

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude=COMMON, exclude_none=True)
