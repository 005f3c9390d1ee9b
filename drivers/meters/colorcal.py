"""The Cambridge Research Systems ColorCAL MKII, on its USB serial port."""

import re

from ...calibration.meter import BadReading, Light, Operator
from ...study.errors import UserError
from ...study.meters import SerialMeter
from ..serial_port import Port
from .bench import Bench

SETTINGS = SerialMeter
FIRST_FACTORY_ZEROED_BUILD = 877
BRIGHTEST_ZERO_CD_M2 = 3.0


def reply(received: bytes) -> str | None:
    """Return the first whole line with a status. Blank lines and a prompt surround it, and lines end in LF CR."""
    found = re.search(rb"((?:OK|ER)\d\d[^\r\n]*)[\r\n]", received)
    return found[1].decode("latin-1") if found else None


def _three(line: str, field: str) -> tuple[str, ...]:
    # A stray digit and a space before a number have been met, so a field is matched whole and never mended.
    if found := re.fullmatch("OK00" + f", *({field})" * 3 + " *", line, re.ASCII):
        return found.groups()
    raise BadReading(f"The ColorCAL answered {line!r}.")


def matrix_row(line: str) -> list[float]:
    """Decode a row of the meter's matrix, which is in ten-thousandths; 50000 stands for the minus sign."""
    return [(n if n < 50000 else 50000 - n) / 10000 for n in map(int, _three(line, r"\d{1,5}"))]


def light(line: str, matrix: list[list[float]]) -> Light:
    """Turn the sensors' raw values in the answer to `MES` into XYZ, by the meter's own matrix."""
    raw = [float(field) for field in _three(line, r"-?\d{1,4}\.\d\d")]
    return Light.from_xyz(*(sum(m * value for m, value in zip(row, raw, strict=True)) for row in matrix))


class ColorCal:
    def __init__(self, port: Port, operator: Operator, wait_s: float) -> None:
        self._port, self._wait_s = port, wait_s
        identity = re.fullmatch(r"OK00,[^,]*,[^,]*,[^,]*, *(\d+), *(\d{1,9}) *", self._ask(b"IDR"), re.ASCII)
        if not identity:
            raise UserError(f"{port.label} does not answer like a ColorCAL MKII. Check `port` in the rig file.")
        self.name = f"ColorCAL MKII {identity[1]}"
        self._matrix = [matrix_row(self._ask(command)) for command in (b"r01", b"r02", b"r03")]
        if int(identity[2]) < FIRST_FACTORY_ZEROED_BUILD:
            operator.ask("Cover the ColorCAL so that no light at all reaches it, then press Enter.")
            if self._ask(b"UZC") != "OK00" or abs(self.read().luminance_cd_m2) > BRIGHTEST_ZERO_CD_M2:
                raise UserError("Light reached the ColorCAL while it set its zero. Cover it fully, and start again.")
            operator.ask("Uncover the ColorCAL, then press Enter.")

    def read(self) -> Light:
        return light(self._ask(b"MES"), self._matrix)

    def close(self) -> None:
        self._port.close()

    def _ask(self, command: bytes) -> str:
        return self._port.demand(command + b"\r", reply, self._wait_s)


def connect(bench: Bench[SerialMeter]) -> ColorCal:
    with bench.port("ColorCAL", 115200).closed_on_failure() as port:
        return ColorCal(port, bench.operator, bench.meter.timeout_s or 10)
