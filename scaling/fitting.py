"""Fitting one scale."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from . import btl
from .bayes_fit import BayesFit
from .choices import Choices
from .connectivity import require_one_scale, win_graph
from .errors import Confounded, Disconnected, NoFiniteEstimate, Refusal
from .input.descriptions import Stimuli, described
from .input.participants import Participants
from .input.roles import Assigned
from .input.selection import Columns, Data, as_part
from .input.stimuli import aspect_table, reference_in, required_aspects
from .jnd_fit import JND_MODELS, JndFit, SummedFit
from .likelihood import summary
from .likelihood.fit import Fit
from .likelihood.graded_fit import GradedFit
from .likelihood.maximum import RATIO_UNIT
from .likelihood.models import SIDE_BIAS, Aspects, ChoiceModel, OrderEffect
from .scale import Scale
from .text import p_is

ONLY_JND = "Only the model 'jnd' uses the columns of the stimuli. Leave out either them or the other model."


class Estimate(Scale):
    """A scale without intervals or tests."""

    factors: Mapping[Any, float] = {}  # the biases

    def _fields(self) -> dict[str, Any]:
        return {name if isinstance(name, str) else f"theta {name}": value for name, value in self.factors.items()}

    def _paragraphs(self) -> list[list[str]]:
        return [[f"{name}: {value:.4f}" for name, value in self._fields().items()]]


def fit(
    data: Data,
    model: str | None = None,
    *,
    order_effect: OrderEffect = False,
    side_bias: bool = False,
    aspects: Aspects | pd.DataFrame | None = None,
    penalised: bool = False,
    reference: Any = None,
    columns: Assigned | None = None,
    pool: Columns = (),
    participants: Participants | None = None,
    stimuli: Stimuli | None = None,
) -> Fit | JndFit:
    """Fit a choice model to responses that share one scale.

    The models are those of Bradley & Terry (1952), Luce (1959), Tversky (1972), Thurstone (1927) and Motoyoshi (2020),
    with the order effect of Wickelmaier & Choisel (2006). See docs/methods/choices.md and docs/reference/tables.md.

    Parameters:
        data: a table of responses, a dict of its columns, a list of rows or of (winner, loser), or a count matrix.
        model: 'btl', 'eba', 'thurstone', 'plackett-luce', 'ordinal', 'jnd' or 'acm-jnd'. Left out, it is 'eba' with
            `aspects`, 'jnd' for adaptive sessions, 'ordinal' for grades, 'btl' for other pairs, and 'plackett-luce'
            for larger sets. With ties, 'btl' is the model of Davidson (1970).
        order_effect: True for one factor θ on the second interval, or 'per-pair' for one for each pair.
        side_bias: whether to add a factor on the right side.
        aspects: the aspects of each stimulus, as a dict or as a table with the columns stimulus and aspect.
        penalised: whether a prior keeps the values finite where a stimulus never wins or never loses.
        reference: the stimulus at 0: a name, a list with one for each block, or "COLUMN=VALUE".
        columns: the table's own name for a role, as in {"chosen": "answer"}.
        pool: the columns over which blocks are joined.
        participants: a table with a row for each participant, whose other columns are tested as covariates.
        stimuli: a table with a row for each stimulus, by whose columns they share what is learnt. It implies 'jnd'.

    Returns the fit, with `scale`, `table`, `panel` and `to_dict()`. It prints as `psyrig fit` does.
    Raises `Refusal` where the responses do not support the model.
    """
    require_choice_model(model)
    part = as_part(data, columns, pool, participants)
    if isinstance(aspects, pd.DataFrame):
        aspects = required_aspects(part, aspect_table(aspects, [part]))
    name = model or _default_model(
        part.choices, aspects, bool(penalised or order_effect or side_bias), stimuli is not None
    )
    if stimuli is not None and name != "jnd":
        raise Refusal(ONLY_JND)
    if name == "jnd" and (stimuli is not None or not part.choices.descriptions):
        (part,) = described([part], stimuli)
    reference = reference_in(part, reference)
    if name not in JND_MODELS:
        asked = ChoiceModel(name, order_effect, bool(side_bias), aspects, bool(penalised))
        return fit_model(part.choices, asked, reference)
    if penalised or aspects is not None or order_effect == "per-pair":
        raise Refusal(f"The model '{name}' takes no aspects, penalty or order effect for each pair. Use 'btl'.")
    if name == "acm-jnd" and (order_effect or side_bias):
        raise Refusal("The model 'acm-jnd' takes no biases. Use 'jnd', 'btl' or 'plackett-luce'.")
    # The model 'jnd' has every bias that the responses can show. A session's pictures are listed from left to right.
    has_places = part.choices.adaptive and not part.choices.ordered
    ChoiceModel(order_effect=order_effect, side_bias=side_bias and not has_places).check_biases(part.choices)
    return _fit_jnd(part.choices, name, reference)


def require_choice_model(model: str | None) -> None:
    if model in ("ratings", "psychometric", "mlds"):
        raise Refusal(f"The model '{model}' has a function of its own. Call psyrig.scaling.fit_{model}(table).")


def fit_model(choices: Choices, model: ChoiceModel, reference: Any = None) -> Fit:
    model.check(choices)
    by_sign = model.is_ratio and choices.max_grade > 1
    choices = choices.by_sign() if by_sign else choices
    require_one_scale(win_graph(_bounding(choices)), choices.stimuli, model.penalised)
    choices = _judged(choices)
    found = (Fit if choices.grade is None and model.name != "ordinal" else GradedFit)(choices, model, reference)
    if by_sign:
        found.notes.append("The grades count only by their sign. The model 'ordinal' uses their size too.")
    found.refit = partial(_fit_subgroup, model=model, reference=reference)
    return found


def _bounding(choices: Choices) -> Choices:
    """A grade short of the largest bounds a difference from both sides, as a tie does."""
    if choices.grade is None:
        return choices
    largest = np.nanmax(np.abs(choices.grade[choices.count > 0]), initial=0)
    return replace(choices, grade=np.where(np.abs(choices.grade) < largest, 0, choices.grade))


def _fit_subgroup(choices: Choices, model: ChoiceModel, reference: Any) -> Fit:
    """Among a few participants of one taste, some stimulus often never loses."""
    try:
        return fit_model(choices, model, reference)
    except NoFiniteEstimate:
        return fit_model(choices, replace(model, penalised=True), reference)


def estimate(
    data: Data,
    model: str | None = None,
    *,
    penalised: bool = False,
    columns: Assigned | None = None,
    pool: Columns = (),
    participants: Participants | None = None,
    **options: Any,
) -> Estimate:
    """Estimate the scale alone, without intervals or tests. For plain BTL this takes any number of stimuli.

    The parameters are those of `fit`. Returns an `Estimate`, with `scale`, `table` and the biases in `factors`.
    """
    require_choice_model(model)
    part = as_part(data, columns, pool, participants)
    choices, is_plain = part.choices, all(option is None or option is False for option in options.values())
    is_plain = is_plain and choices.are_pairs and choices.grade is None
    if is_plain and (model or _default_model(choices, None, penalised)) == "btl":
        graph = win_graph(choices)
        require_one_scale(graph, choices.stimuli, penalised)
        values = softmax(btl.log_values(graph, penalised))
        scale = Estimate(choices, "btl", ChoiceModel(penalised=penalised).title, RATIO_UNIT, values, is_ratio=True)
    else:
        whole = fit(part, model, penalised=penalised, **options)
        scale = Estimate(whole.choices, whole.key, whole.title, whole.unit, whole.values, whole.is_ratio)
        scale.notes += whole.notes
        if isinstance(whole, Fit):
            biases = whole.biases_at(whole.solution.parameters).tolist()
            scale.factors = dict(zip(whole.bias_keys, biases, strict=True))
    if penalised:
        scale.notes.append(summary.PENALISED)
    return scale


def fit_stepwise(
    choices: Choices,
    aspects: Aspects | None = None,
    side_bias: bool = False,
    penalised: bool = False,
    order_effect: bool = True,
) -> Fit:
    """Follow Wickelmaier and Choisel (2006): fit BTL on both orders together, EBA where that is rejected at 5%,
    and then the order effect, if the order is known."""
    plain = fit_model(choices, ChoiceModel(penalised=penalised))
    rejected = plain.is_rejected and choices.grade is None
    aspects, order_effect = aspects if rejected else None, order_effect and choices.ordered
    fit = fit_model(
        choices, ChoiceModel("btl" if aspects is None else "eba", order_effect, side_bias, aspects, penalised)
    )
    if rejected and (order_effect or aspects is not None):
        test = plain.goodness
        then = "; --aspects can give a structure to try" if aspects is None else ", so the aspects are used"
        fit.notes.append(f"BTL is rejected, G²({test.df}) = {test.G2:.2f}, {p_is(test.p or 0)}{then}.")
    return fit


def fit_what_is_possible(
    choices: Choices, aspects: Aspects | None = None, model: str | None = None, reference: Any = None
) -> Scale:
    """Fit the fullest model that the responses support, with a note on anything that had to give."""
    name = model or _default_model(choices, aspects, likelihood_only=False)
    if name in JND_MODELS:
        if aspects is not None:
            raise Refusal(f"The model '{name}' takes no aspects. Use 'eba'.")
        return _fit_jnd(choices, name, reference)
    notes, penalised = [], False
    order, side = choices.ordered, choices.first_on_right is not None
    if name == "thurstone":
        order = side = False
    while True:
        try:
            if model or name == "ordinal" or reference is not None:
                found = fit_model(choices, ChoiceModel(name, order, side, aspects, penalised), reference)
            elif choices.are_pairs:
                found = fit_stepwise(choices, aspects, side, penalised, order)
            else:
                found = fit_model(choices, ChoiceModel("plackett-luce", order, side, None, penalised))
            break
        except NoFiniteEstimate as refusal:
            if penalised:
                raise
            penalised = True
            notes.append(f"{refusal.cause}, so only a penalised fit is finite.")
        except Confounded as refusal:
            notes.append(f"{refusal.cause}. The model leaves it out.")
            order, side = (order, False) if refusal.bias == SIDE_BIAS else (False, side)
    if aspects is not None and found.model.aspects is None:
        notes.append("The aspects are not used: they are tried only on forced pairs for which BTL is rejected.")
    found.notes += notes
    return found


def _fit_jnd(choices: Choices, name: str, reference: Any = None) -> JndFit:
    if name == "acm-jnd" and reference is not None:
        raise Refusal("The model 'acm-jnd' runs from 0 to 1, and has no reference. Use 'jnd' or 'thurstone'.")
    notes = []
    try:
        require_one_scale(win_graph(choices), choices.stimuli, penalised=True)
    except Disconnected as refusal:
        # The prior bridges a sampler's gaps, and so do columns.
        if not (choices.adaptive or any(choices.descriptions.values())):
            raise
        notes.append(f"{refusal.cause}. The model only guesses their offsets.")
    if name == "acm-jnd" and choices.grade is not None:
        choices = choices.decided()
        notes.append("This model leaves out ties, and takes grades by their sign. The model 'jnd' uses both.")
    found = BayesFit(_judged(choices), reference) if name == "jnd" else SummedFit(_judged(choices))
    found.refit = partial(_fit_jnd, name=name, reference=reference)
    found.notes += notes
    return found


def _default_model(choices: Choices, aspects: Aspects | None, likelihood_only: bool, is_described: bool = False) -> str:
    if aspects is not None:
        return "eba"
    if is_described or (choices.adaptive and not likelihood_only):
        return "jnd"
    if choices.max_grade > 1:
        return "ordinal"
    return "btl" if choices.are_pairs else "plackett-luce"


def _judged(choices: Choices) -> Choices:
    """Leave out the rows that count nothing, and so the cells that were never observed."""
    return choices if choices.count.all() else choices.take(choices.count > 0)
