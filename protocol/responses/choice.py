"""Choosing one of the candidates, or none of a pair."""

import random
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal

from ...study.text import Text
from ..items import Item
from .prompt import ITEMS_ALONE, BasePrompt, BaseResponse, Entries, Gesture, Option, Widgets

if TYPE_CHECKING:
    from ..observer import Perception

TIE = "tie"
TIE_POSITION = 2  # the button after those of the pair


class Choice(BaseResponse):
    kind: Literal["choice"] = "choice"
    candidate: int  # counted from 0, in presentation order

    @staticmethod
    @cache
    def of(candidate: int) -> "Choice":
        return Choice(candidate=candidate)

    def chosen(self, candidates: Sequence[Item]) -> str:
        return candidates[self.candidate].name

    def index(self) -> int:
        return self.candidate


class Tie(BaseResponse):
    kind: Literal["tie"] = "tie"

    def chosen(self, candidates: Sequence[Item]) -> str:
        return TIE


class ChoicePrompt(BasePrompt):
    kind: Literal["choice"] = "choice"
    allows_tie: bool = False

    def widgets(self, candidates: Sequence[Item], text: Text) -> Widgets:
        if self.allows_tie:
            return Widgets(chooses_items=True, options=[Option(position=TIE_POSITION, label=text.tie)])
        return ITEMS_ALONE

    def read(self, candidates: Sequence[Item], position: int | None, entries: Entries) -> Choice | Tie | None:
        for index, item in enumerate(candidates):
            if item.position == position:
                return Choice.of(index)
        return Tie() if self.allows_tie and position == TIE_POSITION else None

    def simulate(self, candidates: Sequence[Item], perception: "Perception", draw: random.Random) -> list[Gesture]:
        felt = perception.felt(draw)
        if self.allows_tie and abs(felt[1] - felt[0]) < perception.step / 2:
            return [Gesture("choose", TIE_POSITION)]
        return [Gesture("choose", candidates[felt.index(max(felt))].position)]
