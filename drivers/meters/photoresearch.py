"""The Photo Research spectroradiometers PR-655 and PR-670."""

import re
import sys
import time

from ...calibration.meter import BadReading, Light, OutOfRange
from ...study.errors import UserError
from ...study.meters import SerialMeter
from ..serial_port import Port
from .bench import Bench

BYTE_GAP_S = 0.05  # it loses characters that come together
LEAVING_S = 0.5
GREETING_S = 10.0
OUT_OF_RANGE = {-8: "the light is below its range", -2: "the light is above its range"}
NO_SYNC = {
    -1: "the light is unsteady",
    -3: "it cannot lock to the screen's flicker",
    -9: "it lost the screen's flicker",
    -10: "it found no flicker to lock to",
}
FAULTS = NO_SYNC | {-4: "it found no exposure", -12: "it found no exposure in time"}


class PhotoResearchSettings(SerialMeter):
    drain: bool = sys.platform == "darwin"
    """Wait until each character has left the port. Default: only on macOS."""


SETTINGS = PhotoResearchSettings


def reply(received: bytes) -> tuple[int, str] | None:
    """Return the status and the rest of the first whole line that has one. A failure's status may come alone."""
    found = re.search(rb"(?:^|[\r\n]|MODE) *([-+]?\d{1,5})(?:,([^\r\n]*))?\r\n", received)
    return (int(found[1]), (found[2] or b"").decode("latin-1")) if found else None


def light(status: int, report: str) -> Light:
    """Decode report 1. Its first field says luminance (0) or illuminance (1), and nothing about the unit."""
    if status in OUT_OF_RANGE:
        raise OutOfRange(f"The spectroradiometer says that {OUT_OF_RANGE[status]}.")
    if status:
        raise BadReading(f"The spectroradiometer reports error {status}: {FAULTS.get(status, 'see its manual')}.")
    found = re.fullmatch(r"(\d), *(\d\.\d+e[-+]0?[0-2]\d), *([01]\.\d+), *([01]\.\d+) *", report, re.ASCII | re.I)
    if not found:
        raise BadReading(f"The spectroradiometer answered {report!r}.")
    if found[1] != "0":
        raise UserError("The spectroradiometer does not measure luminance. Fit its lens, and select that accessory.")
    return Light(float(found[2]), (float(found[3]), float(found[4])))


class Spectroradiometer:
    def __init__(self, port: Port, wait_s: float) -> None:
        self._port, self._wait_s = port, wait_s
        port.write(b"Q", BYTE_GAP_S)  # only a meter that is out of remote mode answers PHOTO
        time.sleep(LEAVING_S)
        port.ask(b"PHOTO", lambda received: b"REMOTE MODE" in received or None, GREETING_S, BYTE_GAP_S)
        self.name = f"{self._set(b'D111')} {self._set(b'D110')}"
        for setting in (b"SU1", b"SE0", b"SS1"):  # cd/m² and not fL, adaptive exposure, automatic sync
            self._set(setting)

    def read(self) -> Light:
        status, report = self._ask(b"M1", self._wait_s)
        if status in NO_SYNC:  # a screen that does not flicker
            self._set(b"SS0")
            status, report = self._ask(b"M1", self._wait_s)
        return light(status, report)

    def close(self) -> None:
        self._port.close(farewell=b"Q")

    def _set(self, command: bytes) -> str:
        status, report = self._ask(command, GREETING_S)
        if status:
            raise UserError(f"{self._port.label} refused {command.decode()} with error {status}. Restart it.")
        return report.strip()

    def _ask(self, command: bytes, wait_s: float) -> tuple[int, str]:
        return self._port.demand(command + b"\r", reply, wait_s, BYTE_GAP_S)


def connect(bench: Bench[PhotoResearchSettings]) -> Spectroradiometer:
    with bench.port("spectroradiometer", 9600).closed_on_failure() as port:
        port.drains = bench.meter.drain
        return Spectroradiometer(port, bench.meter.timeout_s or 120)
