import json
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from . import app, option

JSON_VERSION = 1
ModelName = Literal[
    "btl", "eba", "thurstone", "plackett-luce", "ordinal", "jnd", "acm-jnd", "ratings", "psychometric", "mlds"
]


Source = Annotated[
    Path, typer.Argument(metavar="TABLE|DATA", help="A CSV file, a workbook, a data folder or a journal.")
]
ModelOption = Annotated[
    ModelName | None,
    option("Model", f"{', '.join(get_args(ModelName))}; chosen from the data if left out.", metavar="NAME"),
]
Where = Annotated[
    list[str] | None,
    option("Rows", "Keep these rows, or with != all others. It may be repeated.", metavar="COLUMN=VALUE"),
]
By = Annotated[list[str] | None, option("Rows", "Fit each value of this column, and compare them.", metavar="COLUMN")]
Pool = Annotated[list[str] | None, option("Rows", "Join blocks that differ in this column.", metavar="COLUMN")]
Columns = Annotated[
    list[str] | None,
    option(
        "Rows",
        "The table's own name for a column, as in chosen=answer, a=type1+level1, chosen=key:f,j or ignore=weight.",
        metavar="ROLE=NAME",
    ),
]
Sheet = Annotated[str | None, option("Rows", "The sheet of a workbook.", metavar="NAME")]
ParticipantsFile = Annotated[
    Path | None,
    option("Rows", "A table with a row for each participant; its columns are tested, and serve --by.", metavar="FILE"),
]
StimuliFile = Annotated[
    Path | None,
    option("Model", "A table of the stimuli, whose columns the model jnd uses; for mlds, the levels.", metavar="FILE"),
]
References = Annotated[
    list[str] | None,
    option(
        "Model", "The stimulus at 0, on a scale of differences; or one for each block, or COLUMN=VALUE.", metavar="NAME"
    ),
]
StimulusColumns = Annotated[
    list[str] | None, option("Model", "Use only this column of the stimuli. It may be repeated.", metavar="COLUMN")
]
AspectsFile = Annotated[Path | None, option("Model", "A table of stimulus,aspect for EBA.", metavar="FILE")]
TaskOption = Annotated[
    str | None,
    option("Psychometric", "forced-choice, odd-one-out, abx, same-different, yes-no or match.", metavar="NAME"),
]
AlternativesOption = Annotated[int | None, option("Psychometric", "The number of intervals or places.", metavar="N")]
TargetOption = Annotated[float | None, option("Psychometric", "The proportion at the threshold.", metavar="P")]
ShapeOption = Annotated[str | None, option("Psychometric", "weibull, normal or logistic.", metavar="NAME")]
SpacingOption = Annotated[str | None, option("Psychometric", "linear, or log to fit log levels.", metavar="NAME")]
RuleOption = Annotated[
    str | None, option("Psychometric", "independent or differencing, for ABX and same-different.", metavar="NAME")
]


@app.command(rich_help_panel="Analyse")
def fit(
    source: Source,
    model: ModelOption = None,
    order_effect: Annotated[
        bool, option("Model", "Add θ; above 1 it favours the second interval.", "--order-effect")
    ] = False,
    per_pair: Annotated[bool, option("Model", "A θ for each pair, tested against one for all.", "--per-pair")] = False,
    side_bias: Annotated[bool, option("Model", "Add a bias for a side; above 1 the right.", "--side-bias")] = False,
    aspects: AspectsFile = None,
    stimuli: StimuliFile = None,
    stimulus_column: StimulusColumns = None,
    stepwise: Annotated[
        bool,
        option(
            "Model", "As the 2006 paper: BTL, EBA where that is rejected, then θ; prints its Table 2.", "--stepwise"
        ),
    ] = False,
    penalised: Annotated[
        bool,
        option("Model", "Keep values finite where a stimulus never wins or never loses.", "--penalised"),
    ] = False,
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
    test: Annotated[list[str] | None, option("Results", "A Wald test, as in 'A = B'.", metavar="HYPOTHESIS")] = None,
    bootstrap: Annotated[int | None, option("Results", "Also bootstrap, with so many resamples.", metavar="N")] = None,
    residuals: Annotated[bool, option("Results", "Also list the residuals.", "--residuals")] = False,
    contrast_response: Annotated[
        str | None, option("Results", "Fit the contrast response against this stimulus column.", metavar="COLUMN")
    ] = None,
    estimates_only: Annotated[
        bool, option("Results", "No intervals or tests; for large tables.", "--estimates-only")
    ] = False,
    as_json: Annotated[bool, option("Results", "Print JSON.", "--json")] = False,
) -> None:
    """Scale the responses with a model. Each attribute and excerpt gets a scale of its own."""
    arguments = dict(locals())
    from ...records.tables.comparisons import refusals
    from ...scaling.errors import Refusal
    from ..report.analysis import AnalysisRequest

    analysis = AnalysisRequest.of(arguments, for_report=False).analyse()
    with refusals(source):
        print(
            json.dumps({"version": JSON_VERSION, **analysis.as_json()}, ensure_ascii=False)
            if as_json
            else analysis.printed()
        )
        if analysis.refused:
            raise Refusal("\n".join(analysis.refused))
