"""A fit for each block or group of a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from numbers import Integral
from typing import Any

import pandas as pd

from . import overview
from .across import GroupTest, mean_bias
from .errors import Refusal, named
from .fitting import ONLY_JND, Estimate, estimate, fit, fit_stepwise, fit_what_is_possible, require_choice_model
from .inference import Bias
from .input.descriptions import Stimuli, described
from .input.participants import Participants
from .input.roles import Assigned
from .input.selection import CATALOGUE, Columns, Data, Part, as_table, column_names, split
from .input.stimuli import aspect_table, aspects_for, reference_in, required_aspects, stimulus_numbers
from .likelihood import summary
from .likelihood.fit import Fit
from .likelihood.models import SIDE_BIAS, THETA, Aspects
from .people import summary as people
from .scale import MAX_PRINTED, Scale
from .screening import flagged, screen
from .text import aligned, label, listed, notes, paragraphs


class Fits:
    """Index it by a group's values, or by position unless those are integers.

    `scales` has the fits in order, and `refused` the groups that allow none, with the reason.
    """

    def __init__(self, parts: Sequence[Part], fit_one: Callable[[Part], Scale], by: Sequence[str] = ()) -> None:
        self.by, self.all_parts = by, parts
        self.parts: list[Part] = []
        self.scales: list[Any] = []
        self.refused: list[tuple[dict[str, Any], str]] = []
        for part in parts:
            try:
                self.scales.append(_noting_the_unshown(fit_one(part), part))
                self.parts.append(part)
            except Refusal as refusal:
                self.refused.append((part.choices.group, str(refusal)))

    def require_any(self) -> "Fits":
        if not self.scales:
            (group, reason), *others = self.refused
            raise Refusal(reason if all(other == reason for _, other in others) else f"{label(group)}: {reason}")
        return self

    def __len__(self) -> int:
        return len(self.scales)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.scales)

    def __getitem__(self, key: Any) -> Any:
        groups = [tuple(part.choices.group.values()) for part in self.all_parts]
        if isinstance(key, int) and not any(len(group) == 1 and isinstance(group[0], Integral) for group in groups):
            return self.scales[key]
        values = key if isinstance(key, tuple) else (key,)
        for scale in self:
            if tuple(scale.group.values()) == values:
                return scale
        for group, reason in self.refused:
            if tuple(group.values()) == values:
                raise Refusal(f"No fit for {label(group)}: {reason}")
        raise KeyError(f"There is no group {values}. There are {listed(map(str, groups))}.")

    @property
    def likelihood_fits(self) -> list[Fit]:
        return [scale for scale in self if isinstance(scale, Fit)]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each stimulus of each fit."""
        return pd.concat([scale.table.reset_index().assign(**scale.group) for scale in self], ignore_index=True)

    @cached_property
    def screening(self) -> pd.DataFrame:
        """How each participant answered, over all blocks; see `screening.screen`. Bare estimates do without."""
        is_wanted = not any(isinstance(scale, Estimate) for scale in self)
        return screen([part.choices for part in self.all_parts if is_wanted])

    @cached_property
    def overall(self) -> dict[str, Bias]:
        """Each bias over all fits that have it."""
        having = {name: [fit for fit in self.likelihood_fits if name in fit.biases] for name in (THETA, SIDE_BIAS)}
        return {name: mean_bias(fits, name) for name, fits in having.items() if len(fits) > 1}

    @cached_property
    def group_tests(self) -> list[GroupTest]:
        """The tests across the values of `by`, within each block. Bare estimates do without."""
        if not self.by or any(isinstance(scale, Estimate) for scale in self):
            return []
        blocks: dict[tuple[Any, ...], list[Part]] = {}
        for part in self.all_parts:
            block = tuple(value for column, value in part.choices.group.items() if column not in self.by)
            blocks.setdefault(block, []).append(part)
        fitted = {id(part): scale for part, scale in zip(self.parts, self.scales, strict=True)}
        tests = (
            GroupTest.of(parts, [fitted[id(part)] for part in parts if id(part) in fitted], self.by)
            for parts in blocks.values()
        )
        return [test for test in tests if test]

    @property
    def warnings(self) -> list[str]:
        """The flags on participants."""
        return list(flagged(self.screening).values())

    def to_dict(self) -> dict[str, Any]:
        screened, overall = self.screening.astype(object).where(self.screening.notna(), None), {}
        for name, bias in self.overall.items():
            overall |= summary.bias_fields(name, bias)
        flags = flagged(self.screening)
        return {
            "fits": [_fields(scale, flags) for scale in self],
            "refused": [{"group": group, "reason": reason} for group, reason in self.refused],
            "group_tests": [asdict(test) for test in self.group_tests],
            "overall": overall,
            "participants": screened.reset_index().to_dict("records"),
            "warnings": self.warnings,
        }

    def table_notes(self) -> list[str]:
        """Return what holds for all the fits: the rows that were left out or pooled, and the flags."""
        return [*self.all_parts[0].choices.notes, *self.warnings]

    def refusals(self) -> list[str]:
        return [f"No fit for {label(group) or 'the table'}: {reason}" for group, reason in self.refused]

    def tables(self, with_breakdowns: bool = False) -> str:
        """Put all fits in a few tables. The scales of subgroups are for where the fits are not printed one by one."""
        parts = []
        if models := self.likelihood_fits:
            title = ["SIMULATED"] if models[0].choices.simulated else []
            parts.append([*title, *aligned(overview.grid(models), len(models[0].group) + 1), overview.caption(models)])
        if self.overall:
            parts.append(["Over all of these:", *aligned(summary.bias_grid(self.overall))])
        if over_participants := overview.panel_grid(self.scales):
            parts.append([*aligned(over_participants, len(self.scales[0].group)), overview.PANEL_CAPTION])
        for scale in self if with_breakdowns else ():
            parts += [[label(scale.group), *each.lines(MAX_PRINTED)] for each in people.breakdowns(scale, scale.panel)]
        return paragraphs(*parts, [overview.comparisons(self.group_tests)])

    def __repr__(self) -> str:
        """Return the table of several fits of choices by maximum likelihood, and otherwise each scale."""
        if len(self.all_parts) > 1 and any(fit.model.name != "ordinal" for fit in self.likelihood_fits):
            body, remarks = [self.tables(with_breakdowns=True)], overview.remarks(self.scales)
        else:
            body = [*(scale.describe(MAX_PRINTED) for scale in self), overview.comparisons(self.group_tests)]
            remarks = []
        return paragraphs(*([text] for text in body), notes([*remarks, *self.table_notes()]), self.refusals())


def fit_each(
    data: Data,
    model: str | None = None,
    *,
    by: Columns = (),
    aspects: Aspects | pd.DataFrame | None = None,
    stepwise: bool = False,
    estimates_only: bool = False,
    contrast_response: str | None = None,
    columns: Assigned | None = None,
    pool: Columns = (),
    participants: Participants | None = None,
    stimuli: Stimuli | None = None,
    **options: Any,
) -> Fits:
    """Fit each block of a table, such as each attribute and excerpt, and each value of `by`.

    Parameters, beside those of `fit`:
        by: columns of the table or of `participants`. Each value gets a scale, and `group_tests` compares them.
        stepwise: whether to follow Wickelmaier & Choisel (2006): BTL, the aspects where that is rejected, then θ.
        estimates_only: whether to leave out intervals and tests, as `estimate` does.
        contrast_response: a column of the stimuli, against which `fit_contrast_response` is fitted to each scale.

    Returns the `Fits`, indexed by their groups' values. Raises `Refusal` only if no group has a fit.
    """
    require_choice_model(model)
    parts = split(as_table(data, columns, participants=participants), by, pool)
    if stimuli is not None:
        if stepwise or model not in (None, "jnd"):
            raise Refusal(ONLY_JND)
        parts, model = described(parts, stimuli), "jnd"
    structure = None if aspects is None else aspect_table(aspects, parts)
    if stepwise:
        chosen_by_it = [model, estimates_only, options.pop("order_effect", False), options.pop("reference", None)]
        if any(chosen_by_it):
            raise Refusal("The stepwise procedure picks the model and adds the order effect itself. Leave those out.")

    def fit_one(part: Part) -> Scale:
        if stepwise:
            scale = fit_stepwise(part.choices, aspects_for(part, structure), **options)
        else:
            scale = (estimate if estimates_only else fit)(
                part, model, aspects=required_aspects(part, structure), **options
            )
        if contrast_response:
            scale.contrast_response(stimulus_numbers(part, contrast_response.lower()))
        return scale

    return Fits(parts, fit_one, column_names(by)).require_any()


def fit_each_fully(
    table: pd.DataFrame,
    model: str | None,
    by: Columns,
    pool: Columns,
    aspects: pd.DataFrame | None,
    stimuli: Stimuli | None,
    reference: Any,
) -> Fits:
    """Give each block the fullest model that its responses support, as a report does."""
    if stimuli is not None:
        if aspects is not None or model not in (None, "jnd"):
            raise Refusal(ONLY_JND)
        model = "jnd"

    def fit_part(part: Part) -> Scale:
        return fit_what_is_possible(part.choices, aspects_for(part, aspects), model, reference_in(part, reference))

    return Fits(described(split(table, by, pool), stimuli), fit_part, column_names(by)).require_any()


def _noting_the_unshown(scale: Scale, part: Part) -> Scale:
    catalogue, on_scale = part.rows.attrs.get(CATALOGUE), set(scale.stimuli)
    if catalogue and (missing := [name for name in catalogue.of(part.rows) if name not in on_scale]):
        scale.notes.append(f"Never shown in these responses, and so not on this scale: {named(missing)}.")
    return scale


def _fields(scale: Scale, flags: Mapping[Any, str]) -> dict[str, Any]:
    fields = scale.to_dict()
    fields["warnings"] += [flags[name] for name in scale.choices.participants if name in flags]
    return fields
