"""A fit for each block or group of a table, and what they say together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .errors import Refusal
from .fitting import estimate, fit, fit_model, fit_stepwise
from .inference import Bias, Test, effective_number
from .input.selection import Data, Part, as_choices, as_table, split
from .input.stimuli import aspects_for, check_aspects, stimulus_numbers
from .likelihood import summary
from .likelihood.fit import Fit
from .likelihood.models import SIDE_BIAS, THETA, Aspects
from .scale import Scale
from .screening import flagged, screen
from .text import Grid, aligned, label, p_value, tests_grid

SHORT_NAMES = {"davidson_beaver": "BTL", "eba_order": "EBA", "btl": "BTL", "eba": "EBA", "plackett-luce": "PL"}


@dataclass(frozen=True)
class GroupTest:
    """One set of values for all groups, against one set for each."""

    within: dict[str, Any]
    groups: list[dict[str, Any]]
    group_test: Test
    fit_of_separate_models: Test
    effect_test: Test

    def grid(self) -> Grid:
        where = f" within {label(self.within)}" * bool(self.within)
        differences = f"Differences by {' and '.join(self.groups[0])}{where}"
        names = [differences, "Lack of fit of the separate models", "Any effect of the stimuli"]
        return tests_grid(
            list(zip(names, [self.group_test, self.fit_of_separate_models, self.effect_test], strict=True))
        )


class Fits:
    """Index it by position, or by a group's values. `refused` has the groups that allow no fit, with the reason."""

    def __init__(self, parts: Sequence[Part], fit_one: Callable[[Part], Scale], by: Sequence[str] = ()) -> None:
        self.by, self.all_parts = by, parts
        self.parts: list[Part] = []
        self.scales: list[Any] = []
        self.refused: list[tuple[dict[str, Any], str]] = []
        for part in parts:
            try:
                self.scales.append(fit_one(part))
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
        if isinstance(key, int):
            return self.scales[key]
        return {tuple(scale.group.values()): scale for scale in self}[key if isinstance(key, tuple) else (key,)]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each stimulus of each fit."""
        return pd.concat([scale.table.reset_index().assign(**scale.group) for scale in self], ignore_index=True)

    @cached_property
    def screening(self) -> pd.DataFrame:
        """How each participant answered, over all blocks; see `screening.screen`."""
        if all(type(scale) is Scale for scale in self.scales) and self.scales:
            return screen([])
        return screen([part.choices for part in self.all_parts])

    @cached_property
    def overall(self) -> dict[str, Bias]:
        """Each bias over all fits that have it: the mean of its logarithm, weighted by their judgments."""
        found = {}
        for name in (THETA, SIDE_BIAS):
            if len(fits := [fit for fit in self.likelihood_fits if name in fit.biases]) > 1:
                found[name] = _mean_bias(fits, name)
        return found

    @cached_property
    def group_tests(self) -> list[GroupTest]:
        """Across the values of `by`, within each block, where all have the same model and stimuli."""
        families: dict[tuple[Any, ...], list[tuple[Fit, Part]]] = {}
        for scale, part in zip(self.scales, self.parts, strict=True):
            if self.by and isinstance(scale, Fit):
                within = tuple(item for item in scale.group.items() if item[0] not in self.by)
                families.setdefault(within, []).append((scale, part))
        tests = []
        for within, members in families.items():
            first = members[0][0]
            if len(members) > 1 and all((f.model, f.stimuli) == (first.model, first.stimuli) for f, _ in members):
                with suppress(Refusal):
                    tests.append(self._group_test(dict(within), members))
        return tests

    def _group_test(self, within: dict[str, Any], members: list[tuple[Fit, Part]]) -> GroupTest:
        fits, rows = [fit for fit, _ in members], pd.concat([part.rows for _, part in members])
        common = fit_model(as_choices(rows, pool=list(rows.columns)), fits[0].model)
        gain = sum(fit.loglik_kernel for fit in fits) - common.loglik_kernel
        return GroupTest(
            within,
            [{column: fit.group[column] for column in self.by} for fit in fits],
            Test.of(gain, sum(fit.problem.rank for fit in fits) - common.problem.rank),
            Test.of(sum(fit.goodness.G2 for fit in fits) / 2, sum(fit.goodness.df for fit in fits)),
            common.tests["effect_test"],
        )

    @property
    def likelihood_fits(self) -> list[Fit]:
        return [scale for scale in self if isinstance(scale, Fit)]

    def overview(self) -> Grid:
        """Like Table 2 of Wickelmaier & Choisel (2006). The intervals printed there are Wald's."""
        fits = self.likelihood_fits
        headings = [*(column.capitalize() for column in fits[0].group), "Model", "G²", "df", "p"]
        has_theta, has_side = (any(name in fit.biases for fit in fits) for name in (THETA, SIDE_BIAS))
        headings += ["θ", "2.5%", "97.5%", "Wald 2.5%", "Wald 97.5%"] * has_theta + ["Side", "2.5%", "97.5%"] * has_side
        rows = []
        for fit_ in fits:
            test, theta, side = fit_.goodness, fit_.theta, fit_.side_bias
            model = SHORT_NAMES.get(fit_.key, fit_.key) + ", θ per pair" * (fit_.model.order_effect == "per-pair")
            model += ", penalised" * fit_.model.penalised
            row = [*map(str, fit_.group.values()), model, f"{test.G2:.2f}", str(test.df), p_value(test.p)]
            row += _cells(theta and (theta.value, *theta.interval, *theta.wald_interval), 5 * has_theta)
            rows.append(row + _cells(side and (side.value, *side.interval), 3 * has_side))
        return headings, rows

    def overview_caption(self) -> str:
        first = self.likelihood_fits[0]
        words = ["G² tests the lack of fit."]
        if any(fit.theta for fit in self.likelihood_fits):
            words.append("θ above 1 favours the second interval; its Wald interval is θ ± 1.96 SE.")
        if any(fit.side_bias for fit in self.likelihood_fits):
            words.append("A side bias above 1 favours the right.")
        return " ".join(words + [f"The leading 95% intervals {first.interval_method}."] * (len(words) > 1))

    @property
    def warnings(self) -> list[str]:
        """About the table as a whole."""
        return flagged(self.screening)

    def to_dict(self) -> dict[str, Any]:
        people = self.screening.astype(object).where(self.screening.notna(), None)
        return {
            "fits": [self._fields(scale) for scale in self],
            "refused": [{"group": group, "reason": reason} for group, reason in self.refused],
            "group_tests": [asdict(test) for test in self.group_tests],
            "overall": {
                k: v for name, bias in self.overall.items() for k, v in summary.bias_fields(name, bias).items()
            },
            "participants": people.reset_index().to_dict("records"),
            "warnings": self.warnings,
        }

    def _fields(self, scale: Scale) -> dict[str, Any]:
        fields = scale.to_dict()
        fields["warnings"] += flagged(self.screening.loc[self.screening.index.isin(scale.choices.participants)])
        return fields

    def together(self, with_notes: bool = True) -> str:
        """What the fits say side by side."""
        parts = []
        if self.likelihood_fits:
            title = ["SIMULATED"] * self.scales[0].choices.simulated
            parts.append([*title, *aligned(self.overview(), len(self.scales[0].group) + 1), self.overview_caption()])
        if self.overall:
            parts.append(["Over all of these:", *aligned(summary.bias_grid(self.overall))])
        parts += [aligned(test.grid()) for test in self.group_tests]
        if with_notes:
            parts.append([f"Note: {note}" for note in self.notes()])
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def notes(self) -> list[str]:
        """The warnings of all fits, each once, with its group unless all share it."""
        groups: dict[str, list[str]] = {}
        for scale in self:
            for warning in scale.warnings[scale.choices.simulated :]:
                groups.setdefault(warning, []).append(label(scale.group))
        own = [text if len(of) == len(self) else f"{'; '.join(of)}: {text}" for text, of in groups.items()]
        return own + self.warnings

    def __repr__(self) -> str:
        refused = [f"No fit for {label(group) or 'the table'}: {reason}" for group, reason in self.refused]
        return "\n\n".join([self.together() if self.likelihood_fits else "\n\n".join(map(repr, self)), *refused])


def fit_each(
    data: Data,
    model: str | None = None,
    *,
    by: Sequence[str] | str = (),
    aspects: Aspects | pd.DataFrame | None = None,
    stepwise: bool = False,
    estimates_only: bool = False,
    contrast_response: str | None = None,
    columns: Mapping[str, str] | None = None,
    pool: Sequence[str] = (),
    **options: Any,
) -> Fits:
    """Fit each block (attribute, excerpt) and each value of `by`, with the options of `fit`.

    `stepwise` follows the 2006 paper's procedure in each. `contrast_response` names a stimulus column to fit that
    function against.
    """
    by = [column.lower() for column in ([by] if isinstance(by, str) else by)]
    parts = split(as_table(data, columns), by, pool)
    structure = None if aspects is None else aspect_table(aspects, parts)
    if stepwise and (model or estimates_only or options.pop("order_effect", False) or options.pop("reference", None)):
        raise Refusal(
            "The stepwise procedure picks the model and adds the order effect itself. Leave those options out."
        )

    def fit_one(part: Part) -> Scale:
        own = None if structure is None else aspects_for(part, structure)
        if stepwise:
            scale = fit_stepwise(part.choices, own, **options)
        elif structure is not None and own is None:
            raise Refusal("No row of the aspects applies to this block. Add some, or select the blocks with --where.")
        else:
            scale = (estimate if estimates_only else fit)(part.choices, model, aspects=own, **options)
        if contrast_response:
            scale.contrast_response(stimulus_numbers(part, contrast_response.lower()))
        return scale

    return Fits(parts, fit_one, by).require_any()


def aspect_table(aspects: Aspects | pd.DataFrame, parts: Sequence[Part]) -> pd.DataFrame:
    if not isinstance(aspects, pd.DataFrame):
        aspects = pd.Series(dict(aspects)).explode().rename_axis("stimulus").reset_index(name="aspect")
    return check_aspects(aspects, list({name: None for part in parts for name in part.choices.stimuli}))


def _mean_bias(fits: list[Fit], name: str) -> Bias:
    """A participant's pull is summed over the blocks, as a habit of theirs shows in all of them."""
    biases, weights = [fit.biases[name] for fit in fits], np.array([fit.choices.count.sum() for fit in fits])
    weights /= weights.sum()
    logs = np.log([bias.value for bias in biases])
    wald_se = float(np.linalg.norm(weights * [bias.wald_se / bias.value for bias in biases]))
    mean, pulls, judgments = float(weights @ logs), [], []
    for fit_, bias, weight, log_value in zip(fits, biases, weights, logs, strict=True):
        if not fit_.choices.participants:
            return Bias.of(mean, wald_se, None, 1)
        # Where a fit is one participant's own, their pull is how far it lies from the mean.
        alone = pd.Series((log_value - mean) / np.sqrt(1 - weight), fit_.choices.participants[:1])
        pulls.append(weight * (alone if bias.influence is None else bias.influence))
        judgments.append(pd.Series(fit_.judgments_each, fit_.choices.participants))
    pull, each = (pd.Series(pd.concat(series).groupby(level=0).sum()) for series in (pulls, judgments))
    return Bias.of(mean, wald_se, pull if len(pull) > 1 else None, float(effective_number(each.to_numpy())))


def _cells(numbers: Sequence[float] | None, n: int) -> list[str]:
    return [f"{number:.2f}" for number in numbers] if numbers else [""] * n
