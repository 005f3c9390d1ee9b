"""The ways into the model: for a new participant, for one who has answered, and for several."""

from collections.abc import Sequence

import numpy as np

from . import refits
from .columns import Columns, terms_of
from .estimate import Precision
from .picks import Pick, Picks
from .population import Population
from .posterior import Posterior
from .prior import Prior
from .threads import on_one_thread

People = Sequence[Sequence[Pick]]


@on_one_thread
def population_of(
    n_stimuli: int, people: People, columns: Columns | None = None, n_biases: int = 0
) -> Population | None:
    """Fit these people's responses jointly. Returns None if there are none."""
    return _population(prior_of(n_stimuli, columns), people, n_biases)


def prior_of(n_stimuli: int, columns: Columns | None) -> Prior:
    return Prior.of(n_stimuli, terms_of(columns or {}, n_stimuli))


def before_responses(prior: Prior, population: Population | None, n_biases: int) -> Posterior:
    """Return the belief about a new participant, from earlier participants if there are any."""
    return population.for_newcomer(n_biases) if population else Posterior.before_responses(prior, n_biases)


@on_one_thread
def precision_in_session(prior: Prior, picks: Picks, earlier: People, is_adaptive: bool) -> Precision:
    return as_in_session(prior, picks, earlier, is_adaptive).estimate.precision


def as_in_session(prior: Prior, picks: Picks, earlier: People = (), is_adaptive: bool = False) -> Posterior:
    """Return the posterior by which precision is judged. For picks in the order of a session, it is the very one that
    the session had after the last of them. A table that counts or groups like picks has no such order, but a sampler
    may well repeat its sets."""
    n_biases, sets = picks.leads.shape[2], np.sort(picks.stimuli, axis=1)
    start = before_responses(prior, _population(prior, earlier, n_biases), n_biases)
    is_grouped = not is_adaptive and 2 * (sets[1:] == sets[:-1]).all(axis=1).sum() > len(sets)
    if is_grouped or (picks.counts != 1).any():
        return start.converged(picks)
    return start.replayed(picks, refits.in_effect(len(sets), len(start.mean)))


def _population(prior: Prior, people: People, n_biases: int) -> Population | None:
    if not (people := [responses for responses in people if responses]):
        return None
    picks = Picks.pack([response for responses in people for response in responses], n_biases)
    return Population.fit(prior, picks, np.repeat(np.arange(len(people)), [len(responses) for responses in people]))
