from pathlib import Path
from typing import Annotated, Literal

import typer

from . import app
from .fit import (
    AlternativesOption,
    AspectsFile,
    By,
    Columns,
    ModelOption,
    ParticipantsFile,
    Pool,
    References,
    RuleOption,
    ShapeOption,
    Sheet,
    Source,
    SpacingOption,
    StimuliFile,
    StimulusColumns,
    TargetOption,
    TaskOption,
    Where,
)


@app.command(rich_help_panel="Analyse")
def report(
    source: Source,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page to write.", show_default="in the folder, or beside the table"),
    ] = None,
    figures: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save each figure here.")] = None,
    figure_format: Annotated[Literal["svg", "pdf"], typer.Option("--format", help="Of those figures.")] = "svg",
    model: ModelOption = None,
    aspects: AspectsFile = None,
    stimuli: StimuliFile = None,
    stimulus_column: StimulusColumns = None,
    reference: References = None,
    task: TaskOption = None,
    alternatives: AlternativesOption = None,
    target: TargetOption = None,
    shape: ShapeOption = None,
    spacing: SpacingOption = None,
    rule: RuleOption = None,
    where: Where = None,
    by: By = None,
    pool: Pool = None,
    column: Columns = None,
    sheet: Sheet = None,
    participants: ParticipantsFile = None,
) -> None:
    """Write one HTML page with scales, biases, matrices, response times, flags and a methods paragraph."""
    arguments = dict(locals())
    from ...study.errors import UserError
    from ..report.analysis import AnalysisRequest
    from ..report.sealed import require_replaceable

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--out {out}: the name must end in .html.")
    out = out or (source / "report.html" if source.is_dir() else source.with_name(f"{source.stem}-report.html"))
    require_replaceable(out)
    analysis = AnalysisRequest.of(arguments, for_report=True).analyse()
    print(analysis.printed(), end="\n\n", flush=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    analysis.write(out, figures, figure_format)
    print(f"Wrote {out} and the figures in {figures}" if figures else f"Wrote {out}")
