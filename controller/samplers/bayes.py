"""The Bayesian sampler, and random sets with the same estimate."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...scaling.bayes import refits
from ...scaling.bayes.threads import on_one_thread
from .refit import Refit
from .sampler import Assessment, Goal, Sampler

if TYPE_CHECKING:  # these load SciPy, which the first question does not need
    from ...scaling.bayes.estimate import BayesEstimate
    from ...scaling.bayes.picks import Pick
    from ...scaling.bayes.population import Population
    from ...scaling.bayes.posterior import Posterior
    from .belief import Belief
    from .checks import Checks

MAX_GRADE = 100


class Bayes(Sampler):
    """Shows the set whose winner will say most. Work is put off until it is needed, so a replay skips most of it."""

    knows_precision = replaces_its_state = True

    def __init__(
        self,
        n_stimuli: int,
        set_size: int,
        seed: int | str,
        picks: int | None = None,
        smaller_sets: bool = True,
        adapt_size: bool = False,
        best: int | None = None,
        precision: float | None = None,
        error_jnd: float | None = None,
        columns: Mapping[str, Sequence[Any]] | None = None,
        population: "Sequence[Sequence[Pick]] | None" = None,
        aim: str = "individual",
        place_bias: bool = False,
    ) -> None:
        """See `create` for `columns` and `population`. With `place_bias`, `record` gets each set in the order in
        which it was presented, and a liking for later places is learnt too. The rest are keys of `[adaptive]`."""
        super().__init__(n_stimuli, set_size, seed, picks)
        if best is not None and not 0 < best < n_stimuli:
            raise ValueError(f"best is {best}; it must be from 1 to {n_stimuli - 1}.")
        if aim not in ("individual", "group"):
            raise ValueError(f"aim is '{aim}'; it must be 'individual' or 'group'.")
        columns = {} if columns is None else {name: list(columns[name]) for name in columns}
        for name, cells in columns.items():
            if len(cells) != n_stimuli:
                raise ValueError(f"The column '{name}' has {len(cells)} values for {n_stimuli} stimuli.")
        self.smaller_sets, self.adapt_size, self.best, self.aim = smaller_sets, adapt_size, best, aim
        self.goal = Goal.of(precision, error_jnd)
        people = [[self._checked_response(each[0], *each[1:]) for each in responses] for responses in population or ()]

        @cache
        def earlier() -> "Population | None":
            from ...scaling.bayes.model import population_of

            return population_of(n_stimuli, people, columns, int(place_bias))

        def start() -> "Posterior":
            from ...scaling.bayes.model import before_responses, prior_of

            return before_responses(prior_of(n_stimuli, columns), earlier(), int(place_bias))

        self._earlier = earlier
        self._is_informed = bool(columns or any(people))
        self._in_effect = self._latest = Refit(start)
        self._belief: Belief | None = None
        self._group_belief: Belief | None = None
        self._assessment: Assessment | None = None
        self._bits = 0.0

    def record(self, shown: Sequence[int], chosen: int) -> None:
        super().record(shown, chosen)
        self._took(math.log2(len(shown)))

    def record_grade(self, shown: Sequence[int], grade: int) -> None:
        """Take a tie or a graded comparison of a pair. It may be mixed with forced choices.

        Parameters:
            shown: the two stimuli.
            grade: a whole number: positive for the second, negative for the first, and 0 for no preference.
        """
        response = self._checked_response(shown, shown[-1] if grade > 0 else shown[0], abs(grade))
        super().record(*response[:2])
        self.responses[-1] = response
        self._took(1.0)

    def _checked_response(self, shown: Sequence[int], chosen: int, size: int | None = None) -> "Pick":
        if size is None:
            return self.checked(shown, chosen)
        if len(shown) != 2 or size not in range(MAX_GRADE + 1):
            raise ValueError(
                f"{tuple(shown)} got a grade of {size}; it must be a pair, and a whole number to {MAX_GRADE}."
            )
        return *self.checked(shown, chosen), int(size)

    def _took(self, bits: float) -> None:
        """Begin the refit that is due after a response which can have told so much."""
        count, n = len(self.responses), self.n_stimuli
        self._assessment, self._bits = None, self._bits + bits
        if refits.in_effect(count, n) == self._latest.count:
            self._in_effect = self._latest
        if refits.latest(count, n) == count:
            parent = self._latest.ancestor(refits.parent(count, n))
            self._latest = Refit(parent, self.responses[parent.count :])

    def new_set(self) -> Sequence[int]:
        if not self.responses and not self._is_informed:
            return self.random_set()
        return self._informed_set()

    @on_one_thread
    def _informed_set(self) -> Sequence[int]:
        from .checks import Checks, is_early
        from .selection import Aim, select

        random, checks = np.random.default_rng(self.draw().getrandbits(64)), None
        if self.aim == "group" and (population := self._earlier()):
            belief = self._of_group(population)
            checks = Checks(belief, population.estimate, self.responses, self.goal, self.set_size, random)
        elif not is_early((belief := self._updated(self._in_effect)).posterior, self._bits, self.goal):
            latest = self.responses[self._in_effect.count :]
            checks = Checks(belief, belief.posterior.estimate, latest, self.goal, self.set_size, random)
        if checks and (check := self._due(checks)) is not None:
            return (check if self.smaller_sets else checks.filled(check)).tolist()
        aim = Aim(self.smaller_sets, self.adapt_size, self.best)
        return select(belief, self.set_size, aim, random.permutation(self.n_stimuli)).tolist()

    def _due(self, checks: "Checks") -> NDArray[np.intp] | None:
        if self.aim == "group":
            return checks.for_group()
        return checks.of_attention(self._bits) if self.best else checks.for_individual(self._bits)

    @on_one_thread
    def scale(self) -> NDArray[np.floating]:
        belief = self._updated(self._latest)
        return belief.mean - belief.lower_tail()[0]

    def assessment(self) -> Assessment:
        if not self.responses:
            return Assessment()
        self._assessment = self._assessment or self._judged()
        return self._assessment

    @on_one_thread
    def _judged(self) -> Assessment:
        from .assessment import assess

        return assess(self._in_effect.posterior().estimate, self.goal, self.best, self.set_size)

    @on_one_thread
    def estimate(self) -> "BayesEstimate":
        """Fit all responses as `psyrig fit` does. Returns the scale in `jnd`, with `interval()` for its bounds."""
        posterior = self._in_effect.posterior()
        return posterior.converged(posterior.picks.followed_by(self.responses[self._in_effect.count :])).estimate

    def work_ahead(self) -> None:
        self._latest.belief().posterior.estimate.precision  # noqa: B018 - it is kept

    def _of_group(self, population: "Population") -> "Belief":
        """The belief about the group's scale, with this participant's responses added."""
        from .belief import Belief

        belief = self._group_belief or Belief.of(population.pooled)
        self._group_belief = belief.following(self.responses[belief.count - len(population.pooled.picks.counts) :])
        return self._group_belief

    def _updated(self, refit: Refit) -> "Belief":
        """The refit, with each later response added in turn."""
        belief = self._belief
        if not belief or belief.posterior is not refit.posterior():
            belief = refit.belief(self.responses[refit.count : -1])
        self._belief = belief.following(self.responses[belief.count :])
        return self._belief


class RandomSets(Bayes):
    """The control: random sets, each ranked to its end."""

    replaces_its_state = True
    refused_keys = ("smaller_sets", "adapt_size", "best", "aim")

    def picks_wanted(self) -> int:
        return self.set_size

    def new_set(self) -> Sequence[int]:
        return self.random_set()
