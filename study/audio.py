"""Sounds: the study's `[sound]` table, the rig's `[audio]` table, and one sound as a driver gets it."""

from collections import Counter
from typing import Annotated, Literal

from pydantic import Field, field_validator

from .model import Model

SOUND_SUFFIXES = (".wav", ".flac")
MOST_CHANNELS = 64
LONGEST_SOUND_S = 600.0

Gain = Annotated[float, Field(ge=-1000, le=1000)]
GainDb = Annotated[float, Field(ge=-200, le=200)]
Channel = Annotated[int, Field(ge=1, le=256)]
Weighting = Literal["A", "C", "Z"]
Mode = dict[str, dict[str, Gain]]  # speaker: the gain of each source channel in it
Row = tuple[str, dict[str, str]]  # where the user wrote it, and its cells


class SoundSettings(Model):
    channels: list[str] = Field(default_factory=list)  # the speaker for each channel of the files
    gain_db: GainDb = 0.0
    gap_s: float = Field(default=0.5, ge=0, le=60)
    ramp_s: float = Field(default=0.0, ge=0, le=5)
    modes: dict[str, Mode] = Field(default_factory=dict)
    match_loudness: bool = False  # within each block, at the listening position
    level_db_spl: float | None = Field(default=None, ge=-20, le=140)  # needs a speaker profile
    weighting: Weighting = "A"

    @field_validator("weighting", mode="before")
    @classmethod
    def _any_case(cls, weighting: object) -> object:
        return weighting.upper() if isinstance(weighting, str) else weighting


class MicrophoneRig(Model):
    device: str = ""  # empty: an input of the interface that plays
    host_api: str = ""
    input: Channel = 1
    sample_rate_hz: int | None = Field(default=None, ge=8000, le=384000)  # None: the device's own
    response_file: str = ""  # from its maker; relative to the rig file


class AudioRig(Model):
    device: str = Field(min_length=1)
    host_api: str = ""  # needed where several offer the device, as on Windows
    sample_rate_hz: int = Field(default=48000, ge=8000, le=384000)
    speakers: dict[str, Channel] = Field(min_length=1, max_length=MOST_CHANNELS)  # name: output, counted from 1
    cap_dbfs: float = Field(default=-1.0, ge=-200, le=0)
    ceiling_db_a: float = Field(default=85.0, ge=20, le=130)  # at the listener, time weighting F
    ceiling_peak_db_c: float = Field(default=110.0, ge=20, le=140)
    use_profile: bool = True
    microphone: MicrophoneRig = Field(default_factory=MicrophoneRig)

    @field_validator("speakers")
    @classmethod
    def _distinct(cls, speakers: dict[str, int]) -> dict[str, int]:
        if len(set(speakers.values())) < len(speakers):
            raise ValueError("two speakers share an output. Give each its own")
        if len({name.casefold() for name in speakers}) < len(speakers):
            raise ValueError("two names differ only in letter case. Rename one")
        return speakers


class Sound(Model):
    kind: Literal["sound"] = "sound"
    file: str  # relative to the study's folder
    sha256: str
    duration_s: float
    routing: dict[str, list[Gain]]  # speaker: its gain for each channel of the file
    gain_db: float = Field(default=0.0, ge=-700, le=700)
    ramp_s: float = Field(default=0.0, ge=0, le=5)
    # If the gain was chosen for a level in dB SPL, the sensitivity that it assumed. The driver corrects for its own.
    reference_db_spl: float | None = Field(default=None, ge=-200, le=400)
    level_db_spl: float | None = None  # for the record: as predicted at the listener, with the study's weighting
    matched: Literal["measured", "estimate"] | None = None  # for the record: what loudness matching went by


def expand(rows: list[Row]) -> list[Row]:
    """One row for each mode that a `mode` cell lists with `|`. Where a file comes in several, the mode names it."""
    uses = Counter(cells.get("file") for _, cells in rows)
    expanded = []
    for place, cells in rows:
        modes = [mode for part in cells.get("mode", "").split("|") if (mode := part.strip())]
        name, file = cells.get("name", ""), cells.get("file", "")
        if modes and file.lower().endswith(SOUND_SUFFIXES) and (len(modes) > 1 or (uses[file] > 1 and not name)):
            expanded += [(place, cells | {"mode": mode, "name": f"{name} {mode}".strip()}) for mode in modes]
        else:
            expanded.append((place, cells))
    return expanded
