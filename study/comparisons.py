"""The study's tables for quality tests: which pairs may be asked, trials that check a participant, and screening."""

from typing import Annotated

from pydantic import Field

from .model import Model

Share = Annotated[float, Field(ge=0, le=1)]
ROLE, REFERENCE_ROLE, ANCHOR_ROLE = "role", "reference", "anchor"  # a column of the stimuli, and two of its values
CONTEXT_ROLE = "context"  # of a row that is not judged, but goes with those of the other medium
WITH, ASYNCHRONY = "with", "asynchrony_s"  # columns: a row's context, and how much later than the picture the sound is
MAX_ASYNCHRONY_S = 10
ONE_KIND = f'Keep one kind, or give the rows that only go with the others {ROLE} = "{CONTEXT_ROLE}".'


def is_context(cells: dict[str, str]) -> bool:
    return cells.get(ROLE, "").lower() == CONTEXT_ROLE


class PairRules(Model):
    scene: str = ""
    """The scenes' column, in place of `blocks.by`, if they are to share one scale. Names must then differ between
    scenes."""
    within: list[str] = Field(default_factory=list)
    """Two stimuli meet only if they agree in these columns, or if one is the reference."""
    only_against_reference: bool = False
    """Each stimulus meets the reference, and no other."""
    across_scenes: int = Field(default=0, ge=0, le=10_000)
    """This many more pairs, drawn for each participant, join two scenes. They have no reference, and the first ones
    link all scenes in a ring."""


class CheckTrials(Model):
    """So many trials of each kind are spread over each block. No scale rests on them."""

    catch: int = Field(default=0, ge=0, le=1000)
    """Trials in each block that show a pair with an obvious answer."""
    catch_pairs: list[tuple[str, str]] = Field(default_factory=list)
    """Those pairs, with the better stimulus first. Default: the reference and a stimulus whose `role` is `anchor`."""
    repeats: int = Field(default=0, ge=0, le=1000)
    """Trials in each block that repeat an earlier question in reverse order."""
    null_pairs: int = Field(default=0, ge=0, le=1000)
    """Trials in each block that show one stimulus twice."""


class ScreeningRules(Model):
    """A participant who breaks one of these rules is excluded. The results are given both ways."""

    min_catch_correct: Share | None = None
    """The least share of catch trials that must be correct."""
    min_repeats_alike: Share | None = None
    """The least share of repeats that must be answered as before."""
    min_null_ties: Share | None = None
    """The least share of null pairs that must be called equal."""
    min_hidden_reference: float | None = None
    """The hidden reference must be rated at least this high. Default: 90 in MUSHRA."""
    max_anchor: float | None = None
    """The 7 kHz anchor must be rated at most this high. An excerpt does not count if over a quarter of the listeners
    fail it. Default: 90 in MUSHRA."""
    max_missed: Share = 0.15
    """The share of pages on which either of those two rules may be broken."""
    reference_p: Share | None = None
    """A one-sided t test at this level must show that the hidden reference was rated above the others. Default: 0.05
    in BS.1116."""
