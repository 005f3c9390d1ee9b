"""Fitting one scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import btl
from .choices import Choices
from .connectivity import require_one_scale, win_graph
from .errors import Confounded, Disconnected, NoFiniteEstimate, Refusal
from .input.selection import Data, as_choices
from .jnd_fit import JND_MODELS, JndFit
from .likelihood import summary
from .likelihood.fit import RATIO_UNIT, Fit
from .likelihood.models import SIDE_BIAS, Aspects, Model, OrderEffect
from .scale import Scale
from .text import p_is


def fit(
    data: Data,
    model: str | None = None,
    *,
    order_effect: OrderEffect = False,
    side_bias: bool = False,
    aspects: Aspects | None = None,
    penalised: bool = False,
    reference: Any = None,
    columns: Mapping[str, str] | None = None,
    pool: Sequence[str] = (),
) -> Fit | JndFit:
    """Fit a choice model to a table of responses, a dict of its columns, (winner, loser) pairs or a count matrix.

    `model` is 'btl', 'eba', 'thurstone', 'plackett-luce', 'jnd' or 'acm-jnd'. Left out, it is 'eba' with `aspects`,
    'jnd' for adaptive sessions, 'btl' for other pairs, and 'plackett-luce' for larger sets. `order_effect` is True
    or 'per-pair'. `columns` names the table's own column for a role, as in {"chosen": "answer"}.
    Raises `Refusal` where the responses do not support the model.
    """
    choices = as_choices(data, columns, pool)
    likelihood_only = bool(order_effect or side_bias or penalised or aspects is not None or reference is not None)
    name = model or default_model(choices, aspects, likelihood_only)
    if name in JND_MODELS:
        if likelihood_only:
            raise Refusal(f"The model '{name}' takes no biases, aspects or penalty. Use 'btl' or 'plackett-luce'.")
        try:
            require_one_scale(win_graph(choices), choices.stimuli, penalised=True)
        except Disconnected as refusal:
            if not choices.adaptive:  # a sampler leaves gaps at first, which its model's prior is made to bridge
                raise
            choices = replace(
                choices, notes=(*choices.notes, f"{refusal.cause}. The model only guesses their offsets.")
            )
        return JndFit(_judged(choices), name)
    return fit_model(choices, Model(name, order_effect, side_bias, aspects, penalised), reference)


def fit_model(choices: Choices, model: Model, reference: Any = None) -> Fit:
    model.check(choices)
    require_one_scale(win_graph(choices), choices.stimuli, model.penalised)
    return Fit(_judged(choices), model, reference)


def estimate(
    data: Data,
    model: str | None = None,
    *,
    penalised: bool = False,
    columns: Mapping[str, str] | None = None,
    pool: Sequence[str] = (),
    **options: Any,
) -> Scale:
    """The scale alone, without intervals or tests. For plain BTL this is quick, and takes any number of stimuli."""
    choices = as_choices(data, columns, pool)
    if (model or default_model(choices)) == "btl" and choices.are_pairs and not any(options.values()):
        graph = win_graph(choices)
        require_one_scale(graph, choices.stimuli, penalised)
        values = btl.log_values(graph, penalised)
        values = np.exp(values - values.max())
        scale = Scale(choices, "btl", Model(penalised=penalised).title, RATIO_UNIT, values / values.sum(), True)
    else:
        whole = fit(choices, model, penalised=penalised, **options)
        scale = Scale(choices, whole.key, whole.title, whole.unit, whole.values, whole.is_ratio)
        if isinstance(whole, Fit):
            biases = np.exp(whole.solution.parameters[whole.problem.n_values :]).tolist()
            scale.factors = dict(zip(whole.problem.bias_names, biases, strict=True))
    scale.notes += [summary.PENALISED] * penalised
    return scale


def fit_stepwise(
    choices: Choices, aspects: Aspects | None = None, side_bias: bool = False, penalised: bool = False
) -> Fit:
    """Wickelmaier and Choisel's (2006) procedure: BTL on both orders together, EBA where that is rejected at 5%,
    and then the order effect, if the order is known."""
    plain = fit_model(choices, Model(penalised=penalised))
    rejected = summary.is_rejected(plain) and not summary.is_sparse(plain)
    aspects = aspects if rejected else None
    fit = fit_model(choices, Model("btl" if aspects is None else "eba", choices.ordered, side_bias, aspects, penalised))
    if rejected and (choices.ordered or aspects is not None):
        test = plain.goodness
        then = "; --aspects can give a structure to try" if aspects is None else ", so the aspects are used"
        fit.notes.append(f"BTL is rejected, G²({test.df}) = {test.G2:.2f}, {p_is(test.p or 0)}{then}.")
    return fit


def fit_what_is_possible(choices: Choices, aspects: Aspects | None = None) -> Scale:
    """The fullest model that the responses support, with a note on anything that had to give. For reports."""
    if choices.adaptive and aspects is None:
        return fit(choices)
    notes, penalised = [], False
    order, side = choices.ordered, choices.first_on_right is not None
    while True:
        try:
            if choices.are_pairs and order == choices.ordered:
                found = fit_stepwise(choices, aspects, side, penalised)
            else:
                found = fit_model(choices, Model(_luce(choices), order, side, None, penalised))
            found.notes += notes
            return found
        except NoFiniteEstimate as refusal:
            if penalised:
                raise
            penalised = True
            notes.append(f"{refusal.cause}, so only a penalised fit is finite.")
        except Confounded as refusal:
            notes.append(f"{refusal.cause}. The model leaves it out.")
            order, side = (order, False) if refusal.bias == SIDE_BIAS else (False, side)


def default_model(choices: Choices, aspects: Aspects | None = None, likelihood_only: bool = False) -> str:
    if aspects is not None:
        return "eba"
    return "jnd" if choices.adaptive and not likelihood_only else _luce(choices)


def _luce(choices: Choices) -> str:
    return "btl" if choices.are_pairs else "plackett-luce"


def _judged(choices: Choices) -> Choices:
    """Without the rows that count nothing, and so without cells that were never observed."""
    return choices if choices.count.all() else choices.take(choices.count > 0)
