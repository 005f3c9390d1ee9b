"""The PST Serial Response Box, model 200A."""

from typing import Literal

from ...study.buttons import Box
from ..serial_port import Port
from .untimed import Listener, StateStream

# Neither sets the bit that applies the lamps, which upsets the Cedrus pads that imitate this box.
START, STOP = b"\xa0", b"\x20"


class PstBox(Box):
    bytes_per_s: Literal[800, 1600] = 800
    """The rate that the box's jumpers set."""


SETTINGS = PstBox


def connect(box: PstBox) -> Listener:
    with Port(box.port, "PST box", box.baud or 19200).closed_on_failure() as port:
        port.write(START)
    return Listener(port, StateStream(5, box.bytes_per_s), "PST Serial Response Box", farewell=STOP)
