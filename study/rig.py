"""The rig file: what is plugged in."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from .audio import AudioRig
from .buttons import Box
from .devices import DeviceTable
from .display import DisplayRig
from .errors import Findings
from .meters import MeterRig
from .model import Model
from .toml import read_toml
from .triggers import TriggerRig

MAX_BOXES = 8


class Network(Model):
    listen: str = "127.0.0.1"
    """The IPv4 address on which to listen. `"0.0.0.0"` admits other machines."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The TCP port, which the firewall must let through. Default: any free one."""
    remote: list[str] = Field(default_factory=list)
    """The drivers that join from other machines: `audio`, `display`, `buttons`, `buttons-2` and so on."""


class Rig(Model):
    version: Literal[1] = 1
    """The version of the file's format."""
    name: str = ""
    """The rig's name, for journals and reports."""
    virtual: bool = False
    """No screen and no sound, but real response boxes and remote drivers. Its sessions are marked as simulated."""
    audio: AudioRig | None = None
    display: DisplayRig = Field(default_factory=DisplayRig)
    buttons: list[Box] = Field(default_factory=list, max_length=MAX_BOXES)
    meter: MeterRig | None = None
    triggers: TriggerRig | None = None
    network: Network = Field(default_factory=Network)

    def boxes(self) -> dict[str, Box]:
        """Each response box under the name of its driver: buttons, buttons-2, and so on."""
        return {"buttons" if i == 1 else f"buttons-{i}": box for i, box in enumerate(self.buttons, start=1)}


class _Draft(Rig):
    """A rig file before the plug-ins have read their tables."""

    buttons: list[DeviceTable] = Field(default_factory=list, max_length=MAX_BOXES)  # pyright: ignore
    meter: DeviceTable | None = None  # pyright: ignore


def read_rig(path: Path, findings: Findings) -> Rig | None:
    """Read a rig file. A table that is wrong becomes a problem and is left out, so that checking can go on."""
    if (draft := read_toml(path, _Draft, findings)) is None:
        return None
    buttons, meter = [], None
    for number, table in enumerate(draft.buttons, start=1):
        with findings.catching(str(path)):
            buttons.append(Box.read(table, f"buttons.{number}").as_written())
    with findings.catching(str(path)):
        meter = draft.meter and MeterRig.read(draft.meter, "meter").as_written()
    return Rig.model_validate({**dict(draft), "buttons": buttons, "meter": meter})


def read_whole_rig(path: Path) -> Rig:
    """Read a rig file, or raise all its problems."""
    rig = read_rig(path, findings := Findings())
    findings.raise_problems()
    assert rig
    return rig
