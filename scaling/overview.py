"""Several fits side by side, in words and tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .across import GroupTest
from .likelihood import summary
from .likelihood.fit import Fit
from .likelihood.models import SIDE_BIAS, THETA
from .text import Grid, aligned, label, listed, p_value, paragraphs

if TYPE_CHECKING:
    from .groups import Fits

SHORT_NAMES = {"btl": "BTL", "eba": "EBA", "plackett-luce": "PL", "thurstone": "Thurstone"}


def grid(fits: Sequence[Fit]) -> Grid:
    """Like Table 2 of Wickelmaier & Choisel (2006). The intervals printed there are Wald's."""
    headings = [*(column.capitalize() for column in fits[0].group), "Model", "G²", "df", "p"]
    has_theta, has_side = (any(name in fit.biases for fit in fits) for name in (THETA, SIDE_BIAS))
    headings += ["θ", "2.5%", "97.5%", "Wald 2.5%", "Wald 97.5%"] * has_theta + ["Side", "2.5%", "97.5%"] * has_side
    rows = []
    for fit in fits:
        model, test, theta, side = fit.model, fit.goodness, fit.theta, fit.side_bias
        name = SHORT_NAMES[model.name] + ", θ per pair" * (model.order_effect == "per-pair")
        name += ", penalised" * model.penalised
        row = [*map(str, fit.group.values()), name, f"{test.G2:.2f}", str(test.df), p_value(test.p)]
        row += _cells(theta and (theta.value, *theta.interval, *theta.wald_interval), 5 * has_theta)
        rows.append(row + _cells(side and (side.value, *side.interval), 3 * has_side))
    return headings, rows


def caption(fits: Sequence[Fit]) -> str:
    words = ["G² tests the lack of fit."]
    if any(fit.theta for fit in fits):
        words.append("θ above 1 favours the second interval; its Wald interval is θ ± 1.96 SE.")
    if any(fit.side_bias for fit in fits):
        words.append("A side bias above 1 favours the right.")
    return " ".join(words + [f"The leading 95% intervals {fits[0].interval_method}."] * (len(words) > 1))


def group_test_grid(test: GroupTest) -> Grid:
    differences = f"Differences by {' and '.join(test.groups[0])}" + f" within {label(test.within)}" * bool(test.within)
    return summary.tests_grid(
        {
            differences: test.group_test,
            "Lack of fit of the separate models": test.fit_of_separate_models,
            "Any effect of the stimuli": test.effect_test,
        }
    )


def tables(fits: "Fits") -> str:
    """Empty without a fit by maximum likelihood."""
    if not (models := fits.likelihood_fits):
        return ""
    title = ["SIMULATED"] * models[0].choices.simulated
    return paragraphs(
        [*title, *aligned(grid(models), text_columns=len(models[0].group) + 1), caption(models)],
        ["Over all of these:", *aligned(summary.bias_grid(fits.overall))] if fits.overall else [],
        *([*aligned(group_test_grid(test)), summary.INDEPENDENT] for test in fits.group_tests),
    )


def remarks(fits: "Fits") -> list[str]:
    """Those of all fits, each once, with its groups unless all share it."""
    groups: dict[str, list[str]] = {}
    for scale in fits:
        for remark in scale.remarks:
            groups.setdefault(remark, []).append(f"({label(scale.group)})")
    return [text if len(of) == len(fits) else f"For {listed(of)}: {text}" for text, of in groups.items()]


def _cells(numbers: Sequence[float] | None, n: int) -> list[str]:
    return [f"{number:.2f}" for number in numbers] if numbers else [""] * n
