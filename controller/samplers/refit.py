"""Fitting all responses anew, on a schedule that depends on their number alone."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # these load SciPy, which the first question does not need
    from ...scaling.bayes.picks import Response
    from ...scaling.bayes.posterior import Posterior
    from .belief import Belief


class Refit:
    """The belief after the first `count` responses. It is computed once, by whichever thread first wants it."""

    def __init__(
        self, n_stimuli: int, responses: "Sequence[Response]", before: "Refit | None" = None, sweeps: int = 2
    ) -> None:
        self.count = count = len(responses)
        self.due = count + 1 + count // 1000  # it takes effect at this response, so a large one has more time
        self.next_count = max(count + max(n_stimuli // 100, count // (33 if count < 300 else 10)), self.due)
        self._n_stimuli, self._before, self._sweeps = n_stimuli, before, sweeps
        self._added = responses[before.count if before else 0 :]
        self._lock = threading.Lock()
        self._posterior = self._belief = None

    def belief(self) -> "Belief":
        from .belief import Belief

        posterior = self._fitted()
        with self._lock:
            self._belief = self._belief or Belief.of(posterior)
            return self._belief

    def _fitted(self) -> "Posterior":
        from ...scaling.bayes.picks import pack
        from ...scaling.bayes.posterior import Posterior

        with self._lock:
            if self._posterior is None:
                posterior = self._before._fitted() if self._before else Posterior.prior(self._n_stimuli)
                if self._added:
                    posterior = posterior.including(pack(self._added, posterior.picks.shape[1]))
                    for _ in range(self._sweeps):
                        posterior = posterior.swept()
                self._posterior, self._before = posterior, None
            return self._posterior
