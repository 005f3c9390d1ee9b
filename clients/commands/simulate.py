from pathlib import Path
from typing import Annotated

import typer

from . import app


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
        Path | None, typer.Option(show_default="simulation.pdf by the study", help="A .pdf, .svg or .png file.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first observer's seed.")] = 1,
    jobs: Annotated[int | None, typer.Option(min=1, show_default="all cores", help="Processes to use.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Find out how many responses and minutes a study needs."""
    from ..checking.plan import Plan
    from ..simulating import output
    from ..simulating.comparison import Comparison
    from ..simulating.plot_file import plot_path, write_plot

    plan = Plan.read(study, None)
    plot = plot_path(plot, plan.study_path)
    plan.inspect()
    comparison = Comparison.of(plan, sampler or (), block, goal, most)
    if plan.study.simulation is None:
        print("Note: the study has no [simulation] table, so the values are evenly spaced from 0 to 1.")
    courses = comparison.run(range(seed, seed + observers), jobs, dask)
    print("\n".join(output.summary(comparison, courses)))
    write_plot(output.figure(comparison, courses), plot)
    print(f"The plot is in {plot}.")
