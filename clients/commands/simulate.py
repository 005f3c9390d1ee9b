from pathlib import Path
from typing import Annotated

import typer

from . import app

PLOT_FORMS = ["png", "svg", "pdf"]


@app.command(rich_help_panel="Set up")
def simulate(
    study: Annotated[Path, typer.Argument(help="The study file; its simulation table describes the observers.")],
    sampler: Annotated[
        list[str] | None, typer.Option(show_default="all adaptive ones", help="Compare with this; may be repeated.")
    ] = None,
    observers: Annotated[int, typer.Option(min=1, max=100_000, help="How many to simulate for each sampler.")] = 20,
    goal: Annotated[float | None, typer.Option(min=0.5, max=0.999, help="The correlation with the truth.")] = None,
    most: Annotated[int | None, typer.Option(min=1, max=100_000, help="Give up after so many responses.")] = None,
    block: Annotated[int, typer.Option(min=1, help="The block to simulate.")] = 1,
    plot: Annotated[
        Path | None, typer.Option(show_default="simulation.png by the study", help="A .png, .svg or .pdf file.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first observer's seed.")] = 1,
    jobs: Annotated[int | None, typer.Option(min=1, show_default="all cores", help="Processes to use.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Find out how many responses and minutes a study needs."""
    from ...study.errors import UserError
    from ..checking.plan import Plan
    from ..report.style import save
    from ..simulating import output
    from ..simulating.comparison import Comparison

    plan = Plan.read(study, None)
    plot = plot or plan.study_path.with_name("simulation.png")
    if (form := plot.suffix[1:].lower()) not in PLOT_FORMS or not plot.parent.is_dir():
        raise UserError(f"--plot {plot}: name a .png, .svg or .pdf file in a folder that exists.")
    plan.inspect()
    comparison = Comparison.of(plan, sampler or (), block, goal, most)
    if plan.study.simulation is None:
        print("Note: the study has no [simulation] table, so the values are evenly spaced from 0 to 1.")
    courses = comparison.run(range(seed, seed + observers), jobs, dask)
    print("\n".join(output.summary(comparison, courses)))
    save(output.figure(comparison, courses), plot, form)
    print(f"The plot is in {plot}.")
