from typing import Annotated

import typer

from . import app
from .watch import Connect, Participant


@app.command(rich_help_panel="Run")
def lsl(
    connect: Connect = None,
    participant: Participant = "",
    name: Annotated[str, typer.Option(help="The stream's name.")] = "psyrig",
) -> None:
    """Send onsets, responses and notes as Lab Streaming Layer markers, session after session."""
    from ..following.lsl import stream

    stream(connect, participant, name)
