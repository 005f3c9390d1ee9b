import enum
from pathlib import Path
from typing import Annotated

import typer

from . import app


class Format(enum.StrEnum):
    csv = "csv"
    xlsx = "xlsx"
    psych_ds = "psych-ds"


@app.command(rich_help_panel="Analyse")
def export(
    data: Annotated[Path, typer.Argument(help="A data folder, or one journal.")],
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write, or a new folder for Psych-DS.")],
    form: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, show_default="by the name", help="The format.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also the responses that do not count.")] = False,
) -> None:
    """Write one row for each response, from unfinished sessions too."""
    from ..tables.export import writer_for
    from ..tables.responses import data_rows, results

    write = writer_for(out, form)
    rows = data_rows(data)
    rows, left_out = (rows, []) if everything else results(rows)
    write(rows, out)
    kind = "simulated responses" if rows and all(row["simulated"] for row in rows) else "responses"
    print(f"Wrote {len(rows)} {kind} to {out}.")
    if left_out:
        print(f"Left out {', '.join(left_out)}; --all includes them.")
