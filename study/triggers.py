"""The rig's `[triggers]` table: a serial box that sets a recorder's trigger lines to each byte that it is sent."""

from typing import Annotated

from pydantic import Field

from .audio import Channel
from .devices import Baud
from .model import Model

MAX_CODE = 255

Code = Annotated[int, Field(ge=1, le=MAX_CODE)]


class TriggerRig(Model):
    port: str = Field(min_length=1, description="Add it as `psyrig devices` lists it")
    """The serial port, as `psyrig devices` lists it."""
    baud: Baud = 115200
    """The port's speed."""
    pulse_s: float = Field(default=0.005, ge=0.001, le=0.1)
    """How long a code stays, and the zero after it. Make it longer than one sample of the recorder."""
    onset: Code = 1
    """The code of a stimulus that has no `trigger` in its row. A `trigger` of 0 sends none."""
    response: Code = 201
    """The code of the first button. The others count on from it."""
    settle_s: float = Field(default=0.0, ge=0, le=30)
    """A wait for a board that restarts when its port opens, as an Arduino does."""
    input: Channel | None = None
    """The audio input to which a trigger line is wired, for `psyrig calibrate timing`."""
