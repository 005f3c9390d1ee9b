"""The analysis of choices, for `psyrig fit` and `psyrig report`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...records.tables.comparisons import read_aspects, read_stimuli
from ...scaling import overview
from ...scaling.groups import Fits, fit_each, fit_each_fully
from ...scaling.likelihood.fit import require_full
from ...scaling.likelihood.resampling import bootstrap
from ...scaling.scale import Scale
from ...scaling.text import aligned, counted, notes, paragraphs
from .analysis import Analysis, AnalysisRequest

if TYPE_CHECKING:
    from .page import Part, Section
    from .sessions import Sessions


class ChoiceAnalysis(Analysis):
    def __init__(self, request: AnalysisRequest, table: pd.DataFrame) -> None:
        self.fits = _fits(request, table)
        parts = self.fits.all_parts
        rows = parts[0].rows if len(parts) == 1 else pd.concat([part.rows for part in parts]).sort_index()
        size = counted(sum(part.choices.n_judgments for part in parts), "judgment")
        super().__init__(request, rows, size, parts[0].choices.notes, self.fits.refusals())

    def describe(self) -> str:
        fits, is_stepwise, parts = self.fits, "stepwise" in self.request.options, []
        for scale in fits:
            texts = [_as_text(extra) for extra in self._extras(scale).values()]
            parts += [scale.describe(), *texts] if texts or not is_stepwise else []
        if is_stepwise or len(fits) > 1:
            parts.append(fits.tables(with_breakdowns=is_stepwise))
        remarks = overview.remarks(fits.scales) if is_stepwise else []
        return paragraphs(*([text] for text in parts), notes([*remarks, *fits.table_notes()]))

    def summary(self) -> str:
        return repr(self.fits)

    def to_dict(self) -> dict[str, Any]:
        whole = self.fits.to_dict()
        for fields, scale in zip(whole["fits"], self.fits, strict=True):
            fields |= {key: _as_values(extra) for key, extra in self._extras(scale).items()}
        return whole

    def sections(self) -> list["Section"]:
        from .participants import participants_section
        from .results import details_section, overview_section, scales_section

        return [each(self.fits) for each in (scales_section, participants_section, overview_section, details_section)]

    def quality(self, sessions: "Sessions | None") -> list["Part"]:
        from .quality import screening_parts

        return [*(sessions.goals(self.fits) if sessions else ()), *screening_parts(self.fits, self.rows)]

    def methods(self) -> list[str]:
        from .methods import choice_methods

        return choice_methods(self.fits, is_stepwise=self.request.model is None and "aspects" in self.request.options)

    def _extras(self, scale: Scale) -> dict[str, Any]:
        """Compute what is given only on request."""
        options, extras = self.request.options, {}
        if options.keys() & {"test", "bootstrap", "residuals"}:
            fit = require_full(scale, "Each of --test, --bootstrap and --residuals")
            if "test" in options:
                extras["wald_tests"] = [fit.wald_test(hypothesis) for hypothesis in options["test"]]
            if "bootstrap" in options:
                extras["bootstrap"] = bootstrap(fit, options["bootstrap"])
            if "residuals" in options:
                extras["residuals"] = fit.residuals
        return extras


def _fits(request: AnalysisRequest, table: pd.DataFrame) -> Fits:
    options = request.options
    aspects = read_aspects(options["aspects"], table, request.source.path) if "aspects" in options else None
    stimuli = read_stimuli(options.get("stimuli"), options.get("stimulus_column"))
    if request.for_report:
        return fit_each_fully(
            table, request.model, request.by, request.pool, aspects, stimuli, options.get("reference")
        )
    passed = ("stepwise", "estimates_only", "contrast_response", "order_effect", "side_bias", "penalised", "reference")
    keywords = {name: options[name] for name in passed if name in options}
    if "per_pair" in options:
        keywords["order_effect"] = "per-pair"
    return fit_each(
        table, request.model, by=request.by, pool=request.pool, aspects=aspects, stimuli=stimuli, **keywords
    )


def _as_values(extra: Any) -> Any:
    if isinstance(extra, list):
        return [asdict(test) for test in extra]
    return extra.to_dict("records") if isinstance(extra, pd.DataFrame) else extra.to_dict()


def _as_text(extra: Any) -> str:
    if not isinstance(extra, pd.DataFrame):
        return "\n".join(map(repr, extra)) if isinstance(extra, list) else repr(extra)
    rows = [[f"{cell:z.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in extra.to_numpy()]
    return "\n".join(aligned(([name.capitalize() for name in extra.columns], rows), 2))
