"""The report of any analysis: its results, between how the data were read and how they were collected."""

from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from ...records.tables.comparisons import is_data
from ...scaling.input.forms import flags
from ...scaling.text import counted, listed
from .analysis import WITH_EXCLUDED, Analysis
from .page import Flag, PageTable, Section, save_figures, write_page
from .quality import times_section

if TYPE_CHECKING:
    from .sessions import Sessions


def write_report(analysis: Analysis, path: Path, figure_folder: Path | None, figure_format: str) -> None:
    rows, source, sessions = analysis.rows, analysis.request.source.path, None
    if is_data(source):
        from .sessions import Sessions  # loads pydantic

        sessions = Sessions.read(source, rows)
    marks = _marks(analysis, sessions)
    sections = [
        Section("How the data were read", [Flag(note) for note in rows.attrs.get("notes", ())]),
        Section("No fit", [Flag(text, "bad") for text in analysis.refused]),
        *analysis.sections(),
        _with_excluded(analysis),
        times_section(rows),
        Section("Data quality", [*map(Flag, sessions.cautions() if sessions else ()), *analysis.quality(sessions)]),
        Section("Methods", _methods(analysis, sessions, "simulated" in marks)),
    ]
    sections = [section for section in sections if section.parts]
    studies = [str(name) for name in rows["study"].unique() if name] if "study" in rows else []
    n_people = sum(name != "" for name in rows["participant"].dropna().unique()) if "participant" in rows else 0
    subtitle = f"{analysis.size} by {counted(n_people, 'participant')}" if n_people else analysis.size
    write_page(path, "; ".join(studies) or source.resolve().name, sections, subtitle=subtitle, marks=marks)
    if figure_folder:
        save_figures(sections, figure_folder, figure_format, marks)


def _with_excluded(analysis: Analysis) -> Section:
    if analysis.with_excluded is None:
        return Section(WITH_EXCLUDED, [])
    table = PageTable(["Participant", "Rule"], analysis.excluded, "The results above are without them, and these with.")
    return Section(WITH_EXCLUDED, [table, *(section for section in analysis.with_excluded.sections() if section.parts)])


def _marks(analysis: Analysis, sessions: "Sessions | None") -> list[str]:
    rows = analysis.rows
    marks = ["simulated"] if "simulated" in rows and flags(rows, "simulated").any() else []
    calibrations = rows["calibration"].tolist() if "calibration" in rows else []
    if "uncalibrated" in calibrations or (sessions and sessions.is_uncalibrated()):
        marks.append("uncalibrated")
    return marks


def _methods(analysis: Analysis, sessions: "Sessions | None", is_simulated: bool) -> list[str]:
    """Return paragraphs on how the responses were collected, and one on their analysis."""
    request = analysis.request
    name = request.source.path.name
    unknown = f"The analysis took {analysis.size} from {name}, which does not say how they were collected."
    first, *others = sessions.methods(analysis.rows) if sessions else [unknown]
    sentences = list(analysis.notes)
    if conditions := [_condition(key, values) for key, values in request.source.where.items()]:
        sentences.append(f"Only responses with {', and with '.join(conditions)} were analysed.")
    if request.pool:
        sentences.append(f"The responses were pooled over {listed(request.pool)}.")
    if request.by:
        sentences.append(f"Each value of {listed(request.by)} was fitted separately.")
    sentences += [*analysis.methods(), f"The analysis ran on psyrig {metadata.version('psyrig')}."]
    return [f"These data are simulated. {first}" if is_simulated else first, *others, " ".join(sentences)]


def _condition(key: str, values: list[str]) -> str:
    if key.endswith("!"):
        return f"{key[:-1].strip()} other than {listed(values, 'and', len(values))}"
    return f"{key} = {listed(values, 'or', len(values))}"
