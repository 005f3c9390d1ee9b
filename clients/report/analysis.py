"""From responses to the fits that they support, printed or as a report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pandas as pd

from ...scaling.fitting import fit_what_is_possible
from ...scaling.groups import Fits
from ...scaling.input.selection import split
from ...scaling.input.stimuli import aspects_for
from ...scaling.likelihood.fit import Fit
from ...scaling.text import counted, label
from ...study.errors import UserError
from ..tables.comparisons import is_data, read_comparisons, refusals
from .page import Chart, Flag, Part, Section, write_page
from .quality import quality_section, times_section
from .results import details_section, overview_section, scales_section
from .style import mark, save


@dataclass(frozen=True)
class Analysis:
    source: Path
    fits: Fits
    selection: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        source: Path,
        table: pd.DataFrame | None = None,
        aspects: pd.DataFrame | None = None,
        by: Sequence[str] = (),
        pool: Sequence[str] = (),
        selection: Sequence[str] = (),
    ) -> "Analysis":
        """Of a data folder or a table. Each block gets the fullest model that its responses support."""
        with refusals(source):
            parts = split(read_comparisons(source) if table is None else table, by, pool)
        fits = Fits(
            parts, lambda p: fit_what_is_possible(p.choices, None if aspects is None else aspects_for(p, aspects)), by
        )
        return cls(source, fits, selection)

    def summary(self) -> str:
        """The scale, or for several blocks the table of their fits."""
        return repr(self.fits[0] if len(self.fits) == len(self.fits.all_parts) == 1 else self.fits)

    def write(self, path: Path, figure_folder: Path | None = None, figure_format: str = "svg") -> None:
        fits, first = self.fits, self.fits.all_parts[0].choices
        rows = pd.concat([part.rows for part in fits.all_parts]).sort_index()
        cautions = []
        judgments = counted(sum(part.choices.n_judgments for part in fits.all_parts), "judgment")
        methods = [f"The table {self.source.name} holds {judgments}; it does not say how they were collected."]
        uncalibrated = "calibration" in rows and bool((rows["calibration"] == "uncalibrated").any())
        if is_data(self.source):
            from .sessions import Sessions

            sessions = Sessions.read(self.source, rows)
            cautions, methods = sessions.cautions(), sessions.methods(rows)
            uncalibrated |= sessions.is_uncalibrated()
        marks = ["simulated"] * first.simulated + ["uncalibrated"] * uncalibrated
        methods = ["These data are simulated."] * first.simulated + methods + list(first.notes)
        methods += [f"Only responses with {' and '.join(self.selection)} were analysed."] * bool(self.selection)
        refused: list[Part] = [Flag(f"{label(group) or 'All'}: {reason}", "bad") for group, reason in fits.refused]
        sections = [Section("No scale", refused)] if refused else []
        if fits:
            sections += [scales_section(fits), *overview_section(fits), details_section(fits)]
        sections += [*times_section(rows), quality_section(fits, rows, cautions)]
        sections.append(Section("Methods", [" ".join(methods + _how_analysed(fits))]))
        studies = [str(name) for name in rows["study"].unique() if name] if "study" in rows else []
        people = f" by {counted(len(fits.screening), 'participant')}" * bool(len(fits.screening))
        write_page(
            path, "; ".join(studies) or self.source.resolve().name, sections, subtitle=judgments + people, marks=marks
        )
        if figure_folder:
            _save_figures(sections, figure_folder, figure_format, marks)


def _how_analysed(fits: Fits) -> list[str]:
    titles = list(dict.fromkeys(scale.title for scale in fits))
    sentences = [f"The model was: {'; '.join(titles)}."] * bool(titles)
    if any(isinstance(scale, Fit) and not scale.model.penalised for scale in fits):
        sentences.append("Parameters were estimated by maximum likelihood (Wickelmaier & Choisel, 2006).")
    if any(fit.influence is not None for fit in fits.likelihood_fits):
        sentences.append("Intervals use a sandwich variance over participants and Student's t.")
    return [*sentences, f"The analysis ran on psyrig {metadata.version('psyrig')}."]


def _save_figures(sections: Sequence[Section], folder: Path, form: str, marks: Sequence[str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number, chart in enumerate(_charts(sections), start=1):
            name = "-".join(re.findall(r"\w+", chart.name))[:80]
            save(mark(chart.figure, marks), folder / f"{number:02}-{name}.{form}", form)
    except OSError as error:
        raise UserError(f"Cannot write figures to {folder}: {error.strerror}. Choose another folder.") from error


def _charts(parts: Iterable[Part]) -> Iterator[Chart]:
    for part in parts:
        if isinstance(part, Chart):
            yield part
        elif isinstance(part, Section):
            yield from _charts(part.parts)
