"""Tracks whose conditions lie on a curve, such as an audiogram."""

import random
from collections.abc import Sequence

from ...scaling.psychometric.sharing import CurvePrior
from .track import Track

FIRST_TRIALS = 2  # of each condition, before any is preferred
GREED = 10  # a condition's share of the trials grows with this power of its error, so the order stays unpredictable


class ThresholdCurve:
    """Bayesian tracks that share what they learn. The trials go mostly to the conditions that are least certain.

    Parameters:
        tracks: one for each condition, with the same levels, chance and target.
        positions: where each condition lies on the curve, such as its frequency. Positions in equal ratios are
            taken on a logarithmic axis.
    """

    def __init__(self, tracks: Sequence[Track], positions: Sequence[float]) -> None:
        designs = {(*track.posterior.grid.expectation, *track.axis.levels) for track in tracks}
        if len(positions) != len(tracks) or len(set(positions)) < 2 or len(designs) > 1:
            raise ValueError("A curve needs tracks with the same levels, chance and target, at two or more positions.")
        self.tracks, self._prior, self._count = list(tracks), CurvePrior(positions), 0

    def next_condition(self, among: Sequence[int] = ()) -> int:
        """Return the index of the track to ask next: one of those `among`, or by default of all."""
        among = among or range(len(self.tracks))
        if untried := [index for index in among if len(self.tracks[index].responses) < FIRST_TRIALS]:
            among = untried
        needs = [self.tracks[index].posterior.sd ** GREED for index in among]
        return random.Random(f"{self.tracks[0].seed}/curve/{self._count}").choices(among, needs)[0]

    def record(self, condition: int, level: float, correct: bool) -> None:
        """Take a response. Once in as many responses as there are conditions, all learn from each other."""
        self.tracks[condition].record(level, correct)
        self._count += 1
        if self._count % len(self.tracks) == 0:
            self.share()

    def share(self) -> None:
        """Let all learn from each other now, as before the final estimates."""
        self._prior.share([track.posterior for track in self.tracks])
