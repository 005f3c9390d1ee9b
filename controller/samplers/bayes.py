"""The Bayesian sampler, and random sets with the same estimate."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .refit import Refit
from .sampler import Sampler

if TYPE_CHECKING:  # it loads SciPy, which the first question does not need
    from .belief import Belief

MOST_EARLIER = 5000
EARLIER_SWEEPS = 8


class Bayes(Sampler):
    """Shows the set whose winner will say most. Work is put off until it is needed, so a replay skips most of it."""

    knows_precision = True

    def __init__(
        self,
        n_stimuli: int,
        set_size: int,
        seed: int | str,
        picks: int | None = None,
        smaller_sets: bool = True,
        adapt_size: bool = False,
        best: int | None = None,
        earlier: Sequence[tuple[Sequence[int], int]] = (),
    ) -> None:
        """`earlier` holds other people's responses. They steer the questions and never enter `scale()`."""
        super().__init__(n_stimuli, set_size, seed, picks)
        if best is not None and not 0 < best < n_stimuli:
            raise ValueError(f"best is {best}; it must be from 1 to {n_stimuli - 1}.")
        self.smaller_sets, self.adapt_size, self.best = smaller_sets, adapt_size, best
        thinned = [self.checked(*response) for response in earlier[:: len(earlier) // MOST_EARLIER + 1]]
        self._earlier = Refit(n_stimuli, thinned, sweeps=EARLIER_SWEEPS) if earlier else None
        self._in_effect = self._latest = Refit(n_stimuli, [])
        self._belief: Belief | None = None
        self._precision: float | None = 0.0
        self._bits = 0.0

    def record(self, shown: Sequence[int], chosen: int) -> None:
        super().record(shown, chosen)
        self._precision, self._bits = None, self._bits + math.log2(len(shown))
        if len(self.responses) >= self._latest.due:
            self._in_effect = self._latest
        if len(self.responses) >= self._latest.next_count:
            self._latest = Refit(self.n_stimuli, self.responses, self._latest)

    def new_set(self) -> Sequence[int]:
        if not self.responses:
            return self.random_set()
        from .selection import Aim, select

        aim = Aim(self.smaller_sets, self.adapt_size, self.best, self._earlier and self._earlier.belief().mean)
        order = np.random.default_rng(self.draw().getrandbits(64)).permutation(self.n_stimuli)
        return select(self._updated(self._in_effect), self.set_size, aim, order).tolist()

    def scale(self) -> NDArray[np.floating]:
        belief = self._updated(self._latest)
        return belief.mean - belief.lower_tail()[0]

    def precision(self) -> float:
        """With `best`, it is the share of the best that `scale()` has right."""
        if self._precision is None:
            from .precision import assured_correlation, assured_order, assured_share

            if self.n_stimuli == 2:
                self._precision = assured_order(self.responses)
            elif self.best:
                self._precision = assured_share(self._updated(self._in_effect), self.best)
            else:
                self._precision = assured_correlation(self._updated(self._in_effect), self._bits)
        return self._precision

    def work_ahead(self) -> None:
        self._latest.belief()

    def _updated(self, refit: Refit) -> "Belief":
        """The refit, with each later response added in turn."""
        belief = refit.belief()
        if self._belief and self._belief.posterior is belief.posterior:
            belief = self._belief
        for response in self.responses[belief.count :]:
            belief = belief.after(response)
        self._belief = belief
        return belief


class RandomSets(Bayes):
    """The control: random sets, each ranked to its end."""

    def __init__(self, n_stimuli: int, set_size: int, seed: int | str, picks: int | None = None) -> None:
        super().__init__(n_stimuli, set_size, seed, picks or set_size)

    def new_set(self) -> Sequence[int]:
        return self.random_set()
