"""The Konica Minolta CS-100A, and the LS-100 and LS-110. The form of the LS meters' reply is partly a guess."""

import contextlib
import re
import time
from typing import Literal

from pydantic import Field

from ...calibration.meter import BadReading, Light, OutOfRange
from ...study.errors import UserError
from ...study.meters import SerialMeter
from ..device import DeviceLost
from ..serial_port import LINE_ERRORS, Port
from .bench import Bench

WAKING_S = 0.3
PAUSE_S = 0.1
FIRST_REPLY_S = 1.0
OUT_OF_RANGE = {
    "OK11": "the colour is out of its range",
    "OK12": "the light is above its range",
    "OK13": "the light is below its range",
    "ER10": "the light is out of its range",
    "ER12": "the light and colour are out of its range",
    "ER19": "the light is beyond what it can show",
}
FATAL = {"ER20": "its memory has failed. Have it serviced", "ER30": "its battery is flat. Replace it"}


class MinoltaSettings(SerialMeter):
    model: Literal["CS-100A", "LS-100", "LS-110"] = Field(description='Add "CS-100A", "LS-100" or "LS-110"')
    """The meter's model."""


SETTINGS = MinoltaSettings


def reply(received: bytes) -> str | None:
    """Return the first whole line with a status. Some adapters pass the parity on as an eighth bit."""
    found = re.search(r"((?:OK|ER)\d\d[^\r\n]*)\r\n", bytes(byte & 0x7F for byte in received).decode())
    return found[1] if found else None


def light(line: str, has_colour: bool) -> Light:
    """Decode a reading. Only OK00 is a value: the other OK codes come with numbers that mean nothing."""
    status, number = line[:4], r"\+? *(\d{1,6}\.?\d*|\.\d+)"
    if status in OUT_OF_RANGE:
        raise OutOfRange(f"The Minolta meter says that {OUT_OF_RANGE[status]} ({status}).")
    if status in FATAL:
        raise UserError(f"The Minolta meter says that {FATAL[status]}.")
    if has_colour and (found := re.fullmatch(rf"OK00, *{number}, *\+? *(0?\.\d+), *\+? *(0?\.\d+) *", line)):
        return Light(float(found[1]), (float(found[2]), float(found[3])))
    if not has_colour and (found := re.fullmatch(rf"OK00[, ](?:[A-Za-z]\w*[, ]| )*{number} *", line)):
        return Light(float(found[1]))
    raise BadReading(f"The Minolta meter answered {line!r}. Check `model` in the rig file.")


class Minolta:
    def __init__(self, port: Port, model: str, wait_s: float) -> None:
        self._port, self._wait_s, self._has_colour = port, wait_s, model == "CS-100A"
        self.name = f"Minolta {model}"
        with contextlib.suppress(*LINE_ERRORS):  # not every port has these lines
            port.serial.dtr = port.serial.rts = False
            time.sleep(WAKING_S)
            port.serial.dtr = port.serial.rts = True
        # Absolute readings, not differences. The first commands are often lost.
        if not any(port.ask(b"MDS,04\r\n", reply, FIRST_REPLY_S) == "OK00" for _ in range(10)):
            raise DeviceLost(
                f"{port.label} takes no commands. Switch it off, hold F while you switch it on, and start again."
            )
        if self._has_colour and (answer := self._ask(b"MDS,07")) != "OK00":  # slow, to average over the flicker
            raise UserError(f"{port.label} answered {answer} to a command of the CS-100A. Check `model`.")

    def read(self) -> Light:
        return light(self._ask(b"MES"), self._has_colour)

    def close(self) -> None:
        self._port.close()

    def _ask(self, command: bytes) -> str:
        time.sleep(PAUSE_S)
        return self._port.demand(command + b"\r\n", reply, self._wait_s)


def connect(bench: Bench[MinoltaSettings]) -> Minolta:
    bench.operator.ask("Set the meter's unit switch to cd/m², not fL, since it does not tell which. Then press Enter.")
    with bench.port("Minolta meter", 4800, bytesize=7, parity="E", stopbits=2).closed_on_failure() as port:
        return Minolta(port, bench.meter.model, bench.meter.timeout_s or 10)
