"""Biases and tests as tables and as plain values, for one fit or over several."""

from collections.abc import Mapping
from typing import Any

from ..btl import PRIOR_SD
from ..inference import Bias, Test
from ..text import Grid, p_value
from .models import SIDE_BIAS, THETA

BIASES = {THETA: "Order effect θ (above 1: second)", SIDE_BIAS: "Side bias (above 1: right)"}
PENALISED = f"The fit is penalised by a normal prior (sd {PRIOR_SD:g}) on each log value and bias."
SPARSE = "In sparse cells the p of the lack of fit is simulated, or left out where that is not possible."
INDEPENDENT = "These tests take all judgments as independent."


def bias_fields(name: str, bias: Bias) -> dict[str, Any]:
    return {
        name: bias.value,
        f"{name}_interval": list(bias.interval),
        f"{name}_log_se": bias.log_se,
        f"{name}_p": bias.p,
        f"{name}_se": bias.wald_se,
        f"{name}_ci95": list(bias.wald_interval),
    }


def bias_grid(biases: dict[Any, Bias]) -> Grid:
    rows = [
        [
            BIASES.get(name) or f"θ for {' and '.join(filter(None, map(str, name)))}",
            *(f"{number:.2f}" for number in (bias.value, *bias.interval)),
            p_value(bias.p),
            *(f"{number:z.2f}" for number in bias.wald_interval),
        ]
        for name, bias in biases.items()
    ]
    return ["Bias", "Factor", "2.5%", "97.5%", "p", "Wald 2.5%", "Wald 97.5%"], rows


def tests_grid(tests: Mapping[str, Test]) -> Grid:
    return ["Test", "G²", "df", "p"], [[name, f"{t.G2:.2f}", str(t.df), p_value(t.p)] for name, t in tests.items()]
