"""The refits of a live session, each computed once, by whichever thread first wants it."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # these load SciPy, which the first question does not need
    from ...scaling.bayes.picks import Pick
    from ...scaling.bayes.posterior import Posterior
    from .belief import Belief


class Refit:
    """Of the first `count` responses: those of its parent, and some more."""

    def __init__(self, start: "Callable[[], Posterior] | Refit", added: "Sequence[Pick]" = ()) -> None:
        self._start, self._added = start, added
        self.count = len(added) + (start.count if isinstance(start, Refit) else 0)
        self._lock = threading.RLock()
        self._posterior = self._belief = None
        self._followed: tuple[Sequence[Pick], Belief] | None = None

    def __deepcopy__(self, _: object) -> "Refit":
        return self  # copies of a sampler share their refits

    def ancestor(self, count: int) -> "Refit":
        return self._start.ancestor(count) if self.count > count and isinstance(self._start, Refit) else self

    def posterior(self) -> "Posterior":
        with self._lock:
            if self._posterior is None:
                if isinstance(self._start, Refit):
                    earlier = self._start.posterior()
                    self._posterior = earlier.refitted(earlier.picks.followed_by(self._added))
                else:
                    self._posterior = self._start()
            return self._posterior

    def belief(self, later: "Sequence[Pick]" = ()) -> "Belief":
        """With these later responses added. The last result is kept, since each copy of a sampler asks for the same."""
        from .belief import Belief

        with self._lock:
            self._belief = self._belief or Belief.of(self.posterior())
            if self._followed is None or self._followed[0] != later:
                self._followed = later, self._belief.following(later)
            return self._followed[1]
