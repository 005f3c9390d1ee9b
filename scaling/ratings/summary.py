"""The analysis of ratings in tables and words."""

from math import ceil, log10
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..text import Grid, aligned, counted, label, notes, p_is, p_value, paragraphs
from .fit import MIN_REFERENCE_SCORE, RatingFit

MAX_PRINTED_ROWS = 200
MAX_EXCERPTS_SIDE_BY_SIDE = 12


class Captioned(NamedTuple):
    grid: Grid
    caption: str
    text_columns: int = 1

    def lines(self) -> list[str]:
        headings, rows = self.grid
        if not rows:
            return []
        more = [f"{len(rows) - MAX_PRINTED_ROWS:,} more rows are in the JSON."] if len(rows) > MAX_PRINTED_ROWS else []
        return [*aligned((headings, rows[:MAX_PRINTED_ROWS]), self.text_columns), *more, self.caption]


def describe(fit: RatingFit) -> str:
    heading = f"SIMULATED. {title(fit)}" if fit.simulated else title(fit)
    tables = [means(fit), contrasts(fit), by_excerpt(fit), anova(fit), *covariates(fit), raters(fit)]
    titles = [label(fit.group), heading] if fit.group else [heading]
    return paragraphs(titles, *(table.lines() for table in tables), notes(fit.remarks))


def title(fit: RatingFit) -> str:
    words, ratings = counted(len(fit.rows), "rating"), fit.ratings
    if len(ratings.excerpts) > 1:
        words += f" in {len(ratings.excerpts):,} excerpts"
    return f"{words} by {counted(len(ratings.participants), 'participant')}" if "participant" in fit.rows else words


def means(fit: RatingFit) -> Captioned:
    table = fit.table.iloc[fit.order][["mean", "low", "high", "median", "median_low", "median_high", "n_ratings"]]
    rows = [[str(name), *_cells(fit, numbers), str(n)] for name, *numbers, n in table.itertuples(name=None)]
    headings = ["Stimulus", "Mean", "2.5%", "97.5%", "Median", "2.5%", "97.5%", "Ratings"]
    caption = f"The 95% intervals are over {fit.ratings.units[0]}."
    if table.isna().to_numpy().any():
        caption += " Where there are too few of those, the cells are blank."
    return Captioned((headings, rows), caption)


def contrasts(fit: RatingFit) -> Captioned:
    table = fit.contrasts[["a", "b", "difference", "low", "high", "p"]].dropna()
    rows = [[str(a), str(b), *_cells(fit, numbers), p_value(p)] for a, b, *numbers, p in table.to_numpy()]
    caption = (
        f"t tests over {fit.ratings.units[0]}. The p (Holm) and the simultaneous 95% intervals (Bonferroni) allow for "
        f"{counted(len(rows), 'contrast')}."
    )
    return Captioned((["Stimulus", "Against", "Difference", "Low", "High", "p"], rows), caption, 2)


def by_excerpt(fit: RatingFit) -> Captioned:
    """Lay a few excerpts side by side, and many one below another."""
    table, excerpts = fit.by_excerpt, fit.ratings.excerpts
    if not 1 < len(excerpts) <= MAX_EXCERPTS_SIDE_BY_SIDE:
        table = table[["stimulus", "excerpt", "mean", "low", "high"]].dropna()
        rows = [[str(name), str(excerpt), *_cells(fit, numbers)] for name, excerpt, *numbers in table.to_numpy()]
        headings = ["Stimulus", "Excerpt", "Mean", "2.5%", "97.5%"]
        return Captioned((headings, rows), "The mean in each excerpt that several have rated.", 2)
    cells = {
        (name, excerpt): " ±".join(filter(None, _cells(fit, [mean, high - mean])))
        for name, excerpt, mean, high in table[["stimulus", "excerpt", "mean", "high"]].to_numpy()
    }
    rows = [
        [str(name), *(cells.get((name, each), "") for each in excerpts)] for name in fit.scale.index.take(fit.order)
    ]
    caption = "The mean in each excerpt, with its 95% interval." if max(table["n"]) > 1 else "Each excerpt's rating."
    return Captioned((["Stimulus", *map(str, excerpts)], rows), caption)


def anova(fit: RatingFit) -> Captioned:
    rows = []
    for term in fit.anova:
        f, epsilon, eta = _formatted([term.F, term.epsilon, term.partial_eta_squared], ".2f")
        rows.append([term.term.capitalize(), f, f"{term.df}, {term.df_error}", epsilon, p_value(term.p), eta])
    n = fit.anova[0].n_participants if rows else 0
    caption = f"Repeated measures of the {n:,} participants who rated everything, with Huynh and Feldt's correction ε."
    return Captioned((["Effect", "F", "df", "ε", "p", "Partial η²"], rows), caption)


def covariates(fit: RatingFit) -> list[Captioned]:
    found = []
    for name, (test, is_number, table) in fit.covariates.items():
        form, headings = _form(fit), [f"{name} = {each}" for each in table.columns]
        if is_number:
            decimals = ceil(1.5 - log10(np.nanmax(np.abs(table.to_numpy()), initial=0) or 1))
            form, headings = f"+z.{min(max(decimals, 0), 9)}f", [f"Slope per unit of {name}"]
        rows = [[str(own), *_formatted(numbers, form)] for own, *numbers in table.iloc[fit.order].itertuples()]
        caption = f"Change with {name}: {p_is(test.p)} ({test.method}, {test.n_participants:,} participants)."
        found.append(Captioned((["Stimulus", *headings], rows), caption))
    return found


def raters(fit: RatingFit) -> Captioned:
    table, form = fit.raters.dropna(axis="columns", how="all"), _form(fit)
    known = {
        "bias": ("Bias", form),
        "low": ("2.5%", form),
        "high": ("97.5%", form),
        "sd": ("Residual SD", form),
        "correlation": ("r with others", "z.2f"),
        "repeat_sd": ("Repeat SD", form),
        "missed_reference": (f"Reference < {MIN_REFERENCE_SCORE}", ".0%"),
    }
    columns = {heading: _formatted(table[key], own) for key, (heading, own) in known.items() if key in table}
    rows = [list(row) for row in zip(map(str, table.index), *columns.values(), strict=True)]
    caption = "The bias is how much higher a participant rates than the panel. The residual SD is what remains."
    return Captioned((["Participant", *columns], rows), caption)


def _form(fit: RatingFit) -> str:
    """Give one decimal on a scale of 100, and two on one of 5."""
    return f"z.{max(ceil(2.4 - log10(fit.span or 1)), 0)}f"


def _cells(fit: RatingFit, numbers: Any) -> list[str]:
    return _formatted(numbers, _form(fit))


def _formatted(numbers: Any, form: str) -> list[str]:
    return ["" if pd.isna(number) else format(number, form) for number in numbers]
