"""The one input of all models: which stimuli were shown, and which of them was chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bayes.picks import Floats as Floats

Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

NOT_SHOWN = -1


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    stimuli: list[Any]  # their labels
    shown: Ints  # one row of stimulus indices for each response, filled up with NOT_SHOWN
    chosen: Ints  # a stimulus index
    count: Floats  # how often this response was given
    ordered: bool = False  # whether `shown` is the order in time
    first_on_right: Bools | None = None  # for pairs, where the sides are known
    participant: Ints | None = None
    participants: list[Any] = field(default_factory=list)
    covariates: dict[str, dict[Any, Any]] = field(default_factory=dict)  # by name, each participant's number or label
    descriptions: dict[Any, dict[str, str]] = field(default_factory=dict)  # each stimulus's cells, shown or not
    simulated: bool = False
    adaptive: bool = False
    group: dict[str, Any] = field(default_factory=dict)  # the part of a table that these are
    notes: tuple[str, ...] = ()  # what was left out or pooled on the way here
    # For pairs: above 0 for the second stimulus, 0 for a tie (whose `chosen` is the first), NaN for a forced choice.
    grade: Floats | None = None
    # For a participant, the named responses of each person that their session started from.
    earlier: Callable[[Any], Sequence[Sequence[Any]]] | None = None
    # For a participant, the count of responses, r and the error in JND with which their session ended its block.
    stated: Callable[[Any], tuple[int, float, float] | None] | None = None

    def __repr__(self) -> str:
        return f"<{self.n_judgments} {'simulated ' if self.simulated else ''}choices among {len(self.stimuli)} stimuli>"

    @property
    def n_judgments(self) -> int:
        return round(self.count.sum())

    @property
    def are_pairs(self) -> bool:
        return self.shown.shape[1] == 2

    @property
    def max_grade(self) -> float:
        """The largest size of an answer, which is 1 for forced choices and ties."""
        return 1.0 if self.grade is None else float(np.nanmax(np.abs(self.grade), initial=1))

    def take(self, rows: Ints | Bools) -> "Choices":
        """Return some of the responses, with only the stimuli and participants that occur in them."""
        shown = self.shown[rows]
        shown = shown[:, : max((shown != NOT_SHOWN).sum(axis=1).max(initial=0), 2)]
        stimuli, index = _occurring(self.stimuli, shown)
        part = replace(
            self, stimuli=stimuli, shown=index[shown], chosen=index[self.chosen[rows]], count=self.count[rows]
        )
        if self.grade is not None:
            part = replace(part, grade=unless_forced(self.grade[rows]))
        if self.first_on_right is not None:
            part = replace(part, first_on_right=self.first_on_right[rows])
        if self.participant is not None:
            participants, index = _occurring(self.participants, self.participant[rows])
            part = replace(part, participants=participants, participant=index[self.participant[rows]])
        return part

    def decided(self) -> "Choices":
        """Return forced choices, in which a grade counts by its sign and a tie not at all."""
        return self if self.grade is None else replace(self, count=self.count * (self.grade != 0), grade=None)

    def by_sign(self) -> "Choices":
        """Return the same responses without the sizes of their grades."""
        return self if self.grade is None else replace(self, grade=unless_forced(np.sign(self.grade)))

    def beaten(self) -> tuple[Ints | slice, Ints]:
        """Return each stimulus that was shown and not chosen, after an index of the responses that they are from.

        A choice among M gives M - 1 of these. They are not independent, so no model is fitted to them.
        """
        if self.are_pairs:
            return slice(None), self.shown[:, 0] + self.shown[:, 1] - self.chosen
        response, place = np.nonzero((self.shown != NOT_SHOWN) & (self.shown != self.chosen[:, None]))
        return response, self.shown[response, place]

    def wins(self) -> Floats:
        """Return the comparison matrix: how often the row's stimulus was chosen over the column's."""
        n, (winner, loser, count) = len(self.stimuli), self.win_list()
        return totals(winner * n + loser, count, n * n).reshape(n, n)

    def win_list(self) -> tuple[Ints, Ints, Floats]:
        """Return the winners, the losers and their counts. A tie is half a win each way."""
        response, loser = self.beaten()
        winner, count = self.chosen[response], self.count[response]
        if self.grade is None:
            return winner, loser, count
        tied = self.grade == 0
        count = np.where(tied, count / 2, count)
        return np.r_[winner, loser[tied]], np.r_[loser, winner[tied]], np.r_[count, count[tied]]


def unless_forced(grade: Floats) -> Floats | None:
    """Return the grades, or None if they all have one size and so say no more than forced choices."""
    sizes = np.abs(grade[~np.isnan(grade)])
    return None if sizes.all() and (sizes == sizes[:1]).all() else grade


def totals(index: Ints, amounts: NDArray[Any], length: int = 0) -> Floats:
    """Return the sum of the amounts at each index."""
    return np.bincount(index, amounts, length).astype(float, copy=False)


def participant_codes(blocks: Sequence[Choices]) -> tuple[list[Any], Ints]:
    """Return everyone who took part, and the place in that list of each block's participants, block by block."""
    places: dict[Any, int] = {}
    codes = [places.setdefault(name, len(places)) for choices in blocks for name in choices.participants]
    return list(places), np.array(codes, np.intp)


def _occurring(labels: list[Any], codes: Ints) -> tuple[list[Any], Ints]:
    """Return the labels that `codes` use, and the new code of each old one."""
    used = np.zeros(len(labels) + 1, bool)
    used[codes] = True
    index = np.append(np.cumsum(used[:-1]) - 1, NOT_SHOWN)
    return [labels[code] for code in np.flatnonzero(used[:-1])], index
