"""The analyses of thresholds and of difference scales, for `psyrig fit` and `psyrig report`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ...records.tables.comparisons import is_data, read_stimuli
from ...scaling.conditions import ConditionFits
from ...scaling.difference.fit import fit_mlds
from ...scaling.psychometric.fit import fit_psychometric
from ...scaling.text import counted
from .analysis import Analysis, AnalysisRequest

if TYPE_CHECKING:
    from .page import Section


class ConditionAnalysis(Analysis):
    def __init__(self, request: AnalysisRequest, fits: ConditionFits[Any]) -> None:
        self.fits: Any = fits
        size = counted(sum(fit.overall.n_trials for fit in fits), "trial")
        super().__init__(request, fits.rows, size, fits.notes, fits.refusals())

    def describe(self) -> str:
        return repr(self.fits)

    def to_dict(self) -> dict[str, Any]:
        return self.fits.to_dict()

    def methods(self) -> list[str]:
        return self.fits.methods()


class PsychometricAnalysis(ConditionAnalysis):
    def __init__(self, request: AnalysisRequest, table: pd.DataFrame) -> None:
        super().__init__(request, fit_psychometric(table, by=request.by, pool=request.pool, **request.options))

    def sections(self) -> list["Section"]:
        from .curve_sections import psychometric_sections

        sections, source = psychometric_sections(self.fits), self.request.source.path
        if is_data(source):
            from .track_section import track_section  # loads pydantic

            sections.append(track_section(source, self.rows))
        return sections


class DifferenceAnalysis(ConditionAnalysis):
    def __init__(self, request: AnalysisRequest, table: pd.DataFrame) -> None:
        stimuli: Any = read_stimuli(request.options.get("stimuli"), None)
        super().__init__(request, fit_mlds(table, stimuli=stimuli, by=request.by, pool=request.pool))

    def sections(self) -> list["Section"]:
        from .curve_sections import difference_sections

        return difference_sections(self.fits)
