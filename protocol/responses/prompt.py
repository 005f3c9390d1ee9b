"""What all kinds of response share. Each kind is one file: the prompt that asks for it, and the response itself."""

import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import Field

from ...study.forms import FormField
from ...study.model import Model
from ...study.text import Text
from ..items import Item

if TYPE_CHECKING:
    from ..observer import Perception

Cell = str | int | float | bool | None
Row = dict[str, Cell]
Entries = Mapping[int, float]  # what the participant has set so far, by the position of each slider


class Option(Model):
    """A button that stands for no stimulus."""

    position: int | None  # None: it submits the page, as the space bar does
    label: str


class Slider(Model):
    position: int  # that of the item which it rates
    low: float
    high: float
    step: float
    labels: list[str]  # of equal parts of the range, from low to high
    labels_at_marks: bool = False  # they stand at even marks from end to end instead


class Widgets(Model):
    """What the screen offers to answer with."""

    chooses_items: bool = False
    options: list[Option] = Field(default_factory=list)
    sliders: list[Slider] = Field(default_factory=list)
    fields: list[FormField] = Field(default_factory=list)


ITEMS_ALONE = Widgets.model_construct(chooses_items=True)  # no validator is built on import


class Gesture(NamedTuple):
    """A press, as a simulated observer makes it."""

    action: Literal["choose", "adjust", "play"]
    position: int | None
    value: float | None = None


class BaseResponse(Model, ABC):
    """In all methods, `candidates` are the trial's, in presentation order."""

    def chosen(self, candidates: Sequence[Item]) -> str:
        """Return the response in one word, for the column `chosen`."""
        return ""

    def index(self) -> int | None:
        """Return which of the candidates was chosen or favoured, if any."""
        return None

    def rows(self, candidates: Sequence[Item]) -> list[Row]:
        """Return its own export columns. Each dict makes one row."""
        return [{}]


class BasePrompt(Model, ABC):
    @abstractmethod
    def widgets(self, candidates: Sequence[Item], text: Text) -> Widgets: ...

    @abstractmethod
    def read(self, candidates: Sequence[Item], position: int | None, entries: Entries) -> BaseResponse | None:
        """Return what a press of this button means, or None if it answers nothing."""

    @abstractmethod
    def simulate(self, candidates: Sequence[Item], perception: "Perception", draw: random.Random) -> list[Gesture]:
        """Return the presses by which a simulated observer answers."""

    def accepts(self, candidates: Sequence[Item], position: int | None, value: float | None) -> bool:
        """Return whether a slider can be set to this value."""
        return False
