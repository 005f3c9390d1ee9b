"""Dated, versioned profiles in the folder `calibration` beside the rig file. Old ones are kept."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field

from ..study.errors import UserError
from ..study.files import read_bytes
from ..study.model import Model

MAX_PROFILE_BYTES = 100_000_000


class Profile(Model):
    """A subclass adds `version: Literal[1] = 1`, what it was measured for, its readings and its fit."""

    kind: ClassVar[str]  # display, speakers, microphone or timing
    measured: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    simulated: bool = False

    def save(self, rig_folder: Path) -> Path:
        """Write a new file. Its number, not the wall clock, says which profile is the latest."""
        number = max(map(_number, self.files(rig_folder)), default=0) + 1
        path = rig_folder / "calibration" / f"{self.kind}-{number:04}-{self.measured:%Y-%m-%d}.json"
        write_whole(path, self.model_dump_json(indent=1))
        return path

    @classmethod
    def files(cls, rig_folder: Path) -> list[Path]:
        """Return the stored profiles of this kind, latest first."""
        found = (rig_folder / "calibration").glob(f"{cls.kind}-[0-9][0-9][0-9][0-9]-*.json")
        return sorted(found, key=_number, reverse=True)

    @classmethod
    def stored(cls, rig_folder: Path) -> Iterator[tuple[Path, Self]]:
        """Yield each file with its profile, latest first. A file is read only when its turn comes."""
        return ((path, cls.read(path)) for path in cls.files(rig_folder))

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(json.loads(read_bytes(path, MAX_PROFILE_BYTES)))
        except ValueError as error:
            raise UserError(
                f"{path} is damaged, or comes from a newer psyrig. Update psyrig, or move the file out of its "
                "folder and calibrate again."
            ) from error


def write_whole(path: Path, text: str) -> None:
    """Write a file so that neither a crash nor a power cut leaves a part of it."""
    path.parent.mkdir(exist_ok=True)
    unfinished = path.with_suffix(".tmp")
    with unfinished.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _number(path: Path) -> int:
    return int(path.name.split("-")[1])
