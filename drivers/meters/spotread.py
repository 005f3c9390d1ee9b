"""USB colorimeters, such as the i1 Display and SpyderX, through one long-lived process of ArgyllCMS's `spotread`."""

import contextlib
import os
import queue
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...calibration.meter import BadReading, Light
from ...protocol.clock import now
from ...study.errors import UserError
from ...study.files import portable
from ...study.meters import MeterRig
from ..device import DeviceLost
from .bench import Bench

Prompt = Literal["ready", "calibrate", "retry"]
PROMPTS: dict[Prompt, str] = {
    "ready": r"key to take a reading:",
    "calibrate": r"any key to continue[^:]*:",
    "retry": r"key to retry[^:]*:",
}
MAX_PROMPTS = 6
QUITTING_S = 2.0
# The first release that reads a pipe on Windows without blocking, by its change log.
OLDEST_VERSION = (3, 2) if sys.platform == "win32" else None


class SpotreadSettings(MeterRig):
    program: str = "spotread"
    """The path of ArgyllCMS's program."""
    instrument: int | None = Field(default=None, ge=1)
    """Its option `-c`, as `spotread -?` lists it."""
    display_type: str | None = Field(default=None, pattern=r"^\w+$")
    """Its option `-y`."""
    correction: str | None = None
    """A CCMX or CCSS file."""
    telephoto: bool = False
    """The instrument looks at the screen from a distance."""


SETTINGS = SpotreadSettings


def prompt(output: str) -> Prompt | None:
    """Tell what spotread waits for. Its prompts end with no newline."""
    return next((name for name, pattern in PROMPTS.items() if re.search(pattern, output)), None)


def light(output: str) -> Light:
    """Find the result line, which alone proves a reading: spotread goes on, and exits with 0, after a failed one."""
    number = r"(-?\d{1,9}\.\d+)"
    if found := re.search(rf"Result is XYZ: {number} {number} {number},", output, re.ASCII):
        return Light.from_xyz(*map(float, found.groups()))
    raise BadReading(f"spotread gave no result: {_gist(output)}")


def placement(output: str) -> str:
    """Return what spotread wants done with the instrument before it calibrates."""
    before = re.split(r"(?:and then )?hit any key to continue", output, flags=re.I)[0]
    return " ".join(re.split(r"\n\s*\n", before.strip())[-1].split()).rstrip(",.")


def _gist(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return next((line for line in lines if re.search("fail|error|diagnostic", line, re.I)), "".join(lines[-1:]))


def arguments(bench: Bench[SpotreadSettings]) -> list[str]:
    meter = bench.meter
    found = [portable(meter.program or "spotread"), "-e", "-x"]  # absolute emission
    if meter.telephoto:
        found.append("-p")
    correction = meter.correction and bench.rig_folder / portable(meter.correction)
    for flag, value in (("-c", meter.instrument), ("-y", meter.display_type), ("-X", correction)):
        found += [flag, str(value)] if value else []
    return found


def refuse_old_version(program: str, environment: dict[str, str], wait_s: float) -> None:
    if OLDEST_VERSION is None:
        return
    try:
        usage = subprocess.run([program, "-?"], input=b"", capture_output=True, env=environment, timeout=wait_s)
    except subprocess.TimeoutExpired:
        raise DeviceLost(f"spotread did not answer within {wait_s:g} s. Check the instrument.") from None
    found = re.search(rb"Version (\d+)\.(\d+)", usage.stdout + usage.stderr)
    if found and (int(found[1]), int(found[2])) < OLDEST_VERSION:
        raise UserError(
            f"{program} is from ArgyllCMS {int(found[1])}.{int(found[2])}, which would hang on Windows. Install "
            f"ArgyllCMS {OLDEST_VERSION[0]}.{OLDEST_VERSION[1]} or later, and name its spotread as `program` under "
            "[meter]."
        )


class Spotread:
    name = "ArgyllCMS spotread"

    def __init__(self, bench: Bench[SpotreadSettings]) -> None:
        self._operator, self._wait_s = bench.operator, bench.meter.timeout_s or 120
        spared = {name for port in bench.other_ports for name in (port, str(Path(port).resolve()))}
        environment = {"ARGYLL_NOT_INTERACTIVE": "1", "ARGYLL_EXCLUDE_SERIAL_SCAN": ";".join(sorted(spared))}
        try:
            refuse_old_version(arguments(bench)[0], os.environ | environment, self._wait_s)
            self._process = subprocess.Popen(
                arguments(bench),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | environment,
            )
        except OSError as error:
            raise UserError(
                f"Cannot start {arguments(bench)[0]}: {error.strerror}. Install ArgyllCMS, or give the path of its "
                "spotread as `program` under [meter]."
            ) from error
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._collect, daemon=True).start()  # Windows cannot wait on a pipe with a time-out
        try:
            self._until_ready()
        except BaseException:
            self.close()
            raise

    def read(self) -> Light:
        self._key(b" ")  # letters are commands
        return light(self._until_ready())

    def close(self) -> None:
        try:
            with contextlib.suppress(UserError):
                self._key(b"q")
                self._until_prompt(QUITTING_S)  # it asks once more
                self._key(b"q")
            self._process.wait(QUITTING_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _until_ready(self) -> str:
        """Answer each prompt with one key until spotread can take a reading. Returns what it printed."""
        transcript, moved = "", False
        for _ in range(MAX_PROMPTS):
            output, waiting = self._until_prompt(self._wait_s)
            transcript += output
            if waiting == "ready" and moved:
                self._operator.ask("Put the instrument back at the screen, ready to measure, then press Enter.")
                return "it had to calibrate first."  # a result from meanwhile would be of its cap
            if waiting == "ready":
                return transcript
            if waiting == "calibrate":
                self._operator.ask(f"The instrument must calibrate. {placement(output)}, then press Enter.")
                moved = True
            self._key(b" ")
        raise UserError(f"spotread keeps failing: {_gist(transcript)} Plug the instrument in again, and start again.")

    def _until_prompt(self, wait_s: float) -> tuple[str, Prompt]:
        output, deadline_s = "", now() + wait_s
        while not (waiting := prompt(output)):
            try:
                chunk = self._chunks.get(timeout=0.01)
            except queue.Empty:
                if now() > deadline_s:
                    raise DeviceLost(f"spotread did not answer within {wait_s:g} s. Check the instrument.") from None
                self._operator.idle()
                continue
            if not chunk:
                self._chunks.put(chunk)
                raise DeviceLost(f"spotread has ended: {_gist(output)} Check the instrument's cable and [meter].")
            output += chunk.decode("latin-1")
        return output, waiting

    def _key(self, key: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # if it has ended, its output says why
            self._process.stdin.write(key + b"\n")  # in one write, or the newline would count as a key

    def _collect(self) -> None:
        assert self._process.stdout
        while chunk := self._process.stdout.read(4096):
            self._chunks.put(chunk)
        self._chunks.put(b"")


def connect(bench: Bench[SpotreadSettings]) -> Spotread:
    return Spotread(bench)
