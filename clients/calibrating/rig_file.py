"""The rig file that a calibration is for: the tables that it needs, and the folder that its profile goes to."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...controller.launching.claims import claiming
from ...study.audio import DEFAULT_DEVICE, AudioRig
from ...study.errors import UserError
from ...study.meters import MeterRig
from ...study.rig import read_whole_rig


class RigFile:
    def __init__(self, path: Path) -> None:
        if str(path) == "virtual" or (rig := read_whole_rig(path)).virtual:
            raise UserError("The virtual rig has nothing to calibrate. Give the rig file of a real one.")
        self.path, self.rig, self.folder = path, rig, path.parent
        self.profiles = self.folder / "calibration"

    def meter(self) -> MeterRig:
        if self.rig.meter is None:
            raise UserError(
                f'{self.path} has no [meter] table. Add one, such as type = "colorcal" with its `port`, or '
                'type = "manual" to type readings in.'
            )
        return self.rig.meter

    def audio(self) -> AudioRig:
        if self.rig.audio is None:
            raise UserError(f"{self.path} has no [audio] table. `psyrig devices` prints one for each interface.")
        return self.rig.audio

    def named_audio(self) -> AudioRig:
        """Return `[audio]` if it names its devices, by which a profile of levels is found again."""
        audio = self.audio()
        if DEFAULT_DEVICE in (audio.device.lower(), audio.microphone.device.lower()):
            raise UserError(
                f'{self.path}: device = "default" may be another device tomorrow, for which these levels and the '
                "ceiling would be wrong. Name the device, as `psyrig devices` lists it."
            )
        return audio

    def try_writing(self) -> None:
        """Find out before the measuring, and not after it, whether the profiles' folder is read-only."""
        self.profiles.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=self.profiles).close()


@contextmanager
def claimed(path: Path, *drivers: str) -> Iterator[RigFile]:
    """Read the rig file and claim its devices, so that no calibration draws or plays during a session."""
    with claiming((file := RigFile(path)).rig, drivers):
        yield file
