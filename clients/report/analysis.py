"""From responses to the family of models that analyses them, for `psyrig fit` and `psyrig report`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...records.tables.comparisons import TableSource, refusals
from ...scaling.input.roles import TableLayout
from ...scaling.input.selection import exclusions
from ...scaling.input.trials import DIFFERENCES, PSYCHOMETRIC
from ...scaling.ratings.table import RATINGS
from ...study.errors import UserError

if TYPE_CHECKING:  # these load matplotlib and pydantic, which `psyrig fit` does without
    from .page import Part, Section
    from .sessions import Sessions

WITH_EXCLUDED = "With the excluded participants"


@dataclass(frozen=True)
class Family:
    models: Sequence[str]  # the names that --model takes
    analysis: str  # its `Analysis`, as "module:Class" in this folder, which loads only when it is needed
    layout: TableLayout | None  # its columns, by which it is also chosen where no model is named
    options: str  # those of the commands that it takes, beside the options for rows
    signs: Sequence[Sequence[str]] = ()  # the roles by which it is chosen, where its layout would fit any table

    def is_held_by(self, source: TableSource) -> bool:
        return bool(self.layout and source.holds(replace(self.layout, forms=self.signs or self.layout.forms)))


CHOICES = Family(
    ["btl", "eba", "thurstone", "plackett-luce", "ordinal", "jnd", "acm-jnd"],
    "choices:ChoiceAnalysis",
    None,
    "order_effect per_pair side_bias aspects stimuli stimulus_column stepwise penalised reference test bootstrap "
    "residuals contrast_response estimates_only",
)
FAMILIES = [
    CHOICES,
    Family(
        ["psychometric"],
        "curves:PsychometricAnalysis",
        PSYCHOMETRIC,
        "task alternatives target shape spacing rule",
        [("level", "correct"), ("task", "alternatives"), ("hits", "false_alarms")],
    ),
    Family(["mlds"], "curves:DifferenceAnalysis", DIFFERENCES, "stimuli"),
    Family(["ratings"], "ratings:RatingAnalysis", RATINGS, "reference"),
]


@dataclass(frozen=True)
class AnalysisRequest:
    source: TableSource
    model: str | None = None
    by: Sequence[str] = ()
    pool: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # only those that were given
    for_report: bool = True  # which picks the fullest model that the responses support

    @classmethod
    def of(cls, arguments: Mapping[str, Any], for_report: bool) -> "AnalysisRequest":
        """Make the request from a command's arguments."""
        source = TableSource(*(arguments[name] for name in ("source", "where", "column", "sheet", "participants")))
        known = {name: arguments.get(name) for family in FAMILIES for name in family.options.split()}
        options = {name: value for name, value in known.items() if value is not False and value not in (None, [])}
        return cls(source, arguments["model"], arguments["by"] or (), arguments["pool"] or (), options, for_report)

    def family(self) -> Family:
        named = (family for family in FAMILIES if self.model in family.models)
        held = (family for family in FAMILIES if family.is_held_by(self.source))
        taking = (family for family in FAMILIES if self.options.keys() <= {*family.options.split()})
        family = next(named, None) or next(held, None) or next(taking, CHOICES)
        for name in sorted(self.options.keys() - family.options.split()):
            raise UserError(
                f"--{name.replace('_', '-')} is not for the model '{self.model or family.models[0]}'. Leave it out."
            )
        return family

    def analyse(self) -> "Analysis":
        family = self.family()
        kind, table = resolve_name(f"{__package__}.{family.analysis}"), self.source.read(family.layout)
        with refusals(self.source.path):
            analysis = kind(self, table)
            if excluded := exclusions(table):
                analysis.excluded, analysis.with_excluded = excluded, kind(self, table.drop(columns="excluded"))
        return analysis


class Analysis(ABC):
    """A family's fits of a table. Its constructor takes the request and the table, and may raise `Refusal`."""

    def __init__(
        self, request: AnalysisRequest, rows: pd.DataFrame, size: str, notes: Sequence[str], refused: Sequence[str]
    ) -> None:
        self.request, self.rows = request, rows  # those that counted
        self.size = size  # such as "120 judgments"
        self.notes = notes  # on what was read, left out or pooled
        self.refused = refused  # a sentence for each block that has no fit
        self.excluded: list[tuple[str, str]] = []  # each participant whom a screening rule leaves out, and the rule
        self.with_excluded: Analysis | None = None  # the same analysis of everyone

    @staticmethod
    def of(source: Path) -> "Analysis":
        """Analyse a data folder or a table as `psyrig report` does without options."""
        return AnalysisRequest(TableSource(source)).analyse()

    @abstractmethod
    def describe(self) -> str:
        """Return what `psyrig fit` prints."""

    def summary(self) -> str:
        """Return what `psyrig report` prints."""
        return self.describe()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the JSON, with at least `fits`, `refused` and `warnings`."""

    @abstractmethod
    def sections(self) -> list["Section"]:
        """Return the report's results. Import what draws them here, and not at the top of the module."""

    def quality(self, sessions: "Sessions | None") -> list["Part"]:
        """Return what the report says of each participant's responses."""
        from .quality import haste

        return [*haste(self.rows)]

    @abstractmethod
    def methods(self) -> list[str]:
        """Return the sentences on the analysis, for the report's methods."""

    def printed(self) -> str:
        """Return the command's text, followed by the same with the excluded participants."""
        text = self.summary() if self.request.for_report else self.describe()
        return f"{text}\n\n{WITH_EXCLUDED}:\n\n{self.with_excluded.printed()}" if self.with_excluded else text

    def as_json(self) -> dict[str, Any]:
        """Return the command's JSON likewise."""
        excluded = [{"participant": name, "rule": rule} for name, rule in self.excluded]
        return self.to_dict() | {
            "excluded": excluded,
            "with_excluded": self.with_excluded and self.with_excluded.to_dict(),
        }

    def write(self, path: Path, figure_folder: Path | None = None, figure_format: str = "svg") -> None:
        from .analysis_page import write_report

        write_report(self, path, figure_folder, figure_format)
