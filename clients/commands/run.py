import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from . import app


@app.command(rich_help_panel="Run")
def run(
    context: typer.Context,
    study: Annotated[Path, typer.Argument(help="The study file.")],
    rig: Annotated[str, typer.Option(help="The rig file, or 'virtual'.")],
    participant: Annotated[str, typer.Option(help="An ID such as P01. It names the journal.")],
    data: Annotated[Path | None, typer.Option(help="The folder for journals.", show_default="beside the study")] = None,
    monitor: Annotated[bool, typer.Option("--monitor", help="Bring up the monitor's page.")] = False,
    simulate: Annotated[bool, typer.Option("--simulate", help="Put a simulated observer at the buttons.")] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**53, help="Fixes all random draws.", show_default="random")
    ] = None,
    replaces: Annotated[str, typer.Option(metavar="ID", help="Take over this dropout's slot in the design.")] = "",
    even_if_finished: Annotated[
        bool, typer.Option("--even-if-finished", help="Let --replaces leave out a whole, finished session.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(min=0.01, max=10**6, help="Slow the virtual rig to this multiple of real time.")
    ] = None,
) -> None:
    """Run a session. The same command resumes it."""
    from ...controller.launching.children import start_spares

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # an idle pool spins as it starts, on the drivers' cores
    spare = context.obj or start_spares()
    gc.set_threshold(100_000)  # nearly all that is made from here on stays
    from ...controller.launching import launcher
    from ...records import participants
    from ..following.progress import RunLog
    from ..monitor.beside import beside

    replaces = participants.valid_id(replaces) if replaces else ""
    with beside(stimuli=study if study.is_dir() else study.parent) as show_page:
        request = launcher.Request(study, rig, participant, data, simulate, seed, replaces, speed, even_if_finished)
        launcher.run(request, spare, RunLog(), show_page if monitor else None)


@app.command(rich_help_panel="Run")
def rename(
    journal: Annotated[Path, typer.Argument(help="The session's journal.")],
    participant: Annotated[str, typer.Argument(help="The right ID.")],
) -> None:
    """Correct the ID of a participant whose session ran under a wrong one."""
    from ...records import participants

    renamed = participants.rename(journal, participant)
    print(f"The session is now that of {renamed.stem}, in {renamed}.")


@app.command(rich_help_panel="Run")
def reinstate(
    journal: Annotated[Path, typer.Argument(help="The journal of the participant who was replaced.")],
) -> None:
    """Undo --replaces, so that a participant's responses count again."""
    from ...controller.launching import replacing

    heir = replacing.reinstate(journal)
    print(f"The responses in {journal} count again. So do those of {heir}, who shares their slot.")
