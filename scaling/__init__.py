"""Choice models: from a table of comparisons to a scale. docs/reference/python.md is the manual.

    input/                                 from a table to `choices`, the one input of all models
    fitting, groups                        `fit` for one scale, and `fit_each` for each block of a table
    across, overview                       what the blocks say together, in numbers and in words
    likelihood/, btl                       the models fitted by maximum likelihood, and BTL's quick estimate
    people/                                tests over participants, their groups and covariates, whatever the model
    jnd_fit, bayes_fit                     the scales for adaptive data, from the samplers' own models:
    bayes/, acm                            these work on bare indices, and load no pandas
    values, scale, inference, text, errors what every fit gives, its intervals and tests, its words, its refusals
    connectivity, consistency, screening   checks of the responses, whatever the model
    ratings/                               category ratings and sliders
    contrast_response                      a curve through a scale
    psychometric/, difference/             thresholds and d′, and difference scales, with `conditions` and `measure`

The names load on first use, as the controller needs only the samplers' models and must start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .acm import fit_acm as fit_acm
    from .contrast_response import fit_contrast_response as fit_contrast_response
    from .difference.fit import fit_mlds as fit_mlds
    from .errors import Refusal as Refusal
    from .fitting import estimate as estimate
    from .fitting import fit as fit
    from .groups import fit_each as fit_each
    from .input.forms import from_matrix as from_matrix
    from .likelihood.resampling import bootstrap as bootstrap
    from .psychometric.fit import fit_psychometric as fit_psychometric
    from .ratings.blocks import fit_ratings as fit_ratings

_HOMES = {
    "Refusal": "errors",
    "bootstrap": "likelihood.resampling",
    "estimate": "fitting",
    "fit": "fitting",
    "fit_acm": "acm",
    "fit_contrast_response": "contrast_response",
    "fit_each": "groups",
    "fit_ratings": "ratings.blocks",
    "fit_mlds": "difference.fit",
    "fit_psychometric": "psychometric.fit",
    "from_matrix": "input.forms",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return list(_HOMES)
