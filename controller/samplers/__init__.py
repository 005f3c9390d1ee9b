"""Samplers choose what to ask next. They work alone too, in anyone's experiment script:

sampler = create("bayes", n_stimuli=100, set_size=8, seed=1)
for _ in range(150):
    shown = sampler.next_set()
    sampler.record(shown, ask(shown))
print(sampler.scale())
"""

import inspect
from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .sampler import Sampler

# By module and class, so that nothing numerical is loaded before a sampler is wanted.
SAMPLERS = {
    "bayes": ".bayes:Bayes",
    "acm": ".acm:Acm",
    "random": ".bayes:RandomSets",
}


def kind(name: str) -> "type[Sampler]":
    if name not in SAMPLERS:
        raise ValueError(f"There is no sampler '{name}'. Choose one of {', '.join(SAMPLERS)}.")
    module, _, attribute = SAMPLERS[name].partition(":")
    return getattr(import_module(module, __name__), attribute)


def create(
    name: str,
    n_stimuli: int,
    set_size: int,
    seed: int | str,
    columns: Mapping[str, Sequence[Any]] | None = None,
    population: Sequence[Sequence[tuple[Sequence[int], int]]] | None = None,
    **options: Any,
) -> "Sampler":
    """Create a sampler for the stimuli 0 to `n_stimuli` - 1.

    Parameters:
        name: "bayes", "acm" or "random".
        set_size: the most stimuli in one question.
        seed: with the responses, it decides every random draw.
        columns: by name, one number or label for each stimulus. Stimuli share what is learnt by them.
        population: for each earlier participant, their responses as (shown, chosen). They are the prior.
        options: the sampler's keys in a study's `[adaptive]` table, such as `picks` or `precision`.

    Returns a `Sampler`, whose `next_set` asks and whose `record` takes the answer.
    """
    known = {key: given for key, given in (("columns", columns), ("population", population)) if given is not None}
    if refused := [key for key in known if key not in takes(name)]:
        raise ValueError(f"The sampler '{name}' takes no {refused[0]}. Use 'bayes'.")
    return kind(name)(n_stimuli, set_size, seed, **known, **options)


def takes(name: str) -> Collection[str]:
    """The keywords of this sampler."""
    return inspect.signature(kind(name)).parameters
