"""The rig's `[audio]` table."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from .model import Model

DEFAULT_DEVICE = "default"
MAX_CHANNELS = 64
EARS = {"L": "left", "R": "right"}
BOTH_EARS = "both"  # loudspeakers are measured at one point
LFE = "LFE"  # the name of the subwoofer

Channel = Annotated[int, Field(ge=1, le=256)]


class MicrophoneRig(Model):
    device: str = ""
    """The input device. A USB microphone may run on its own clock. Default: the interface that plays."""
    host_api: str = ""
    """That device's host API. Default: the interface's."""
    input: Channel = 1
    """The microphone's input, counted from 1."""
    sample_rate_hz: int | None = Field(default=None, ge=8000, le=384000)
    """The recording's sample rate. Default: the device's."""
    response_file: str = ""
    """The maker's file of its frequency response (UMIK, Dayton or REW)."""


class AudioRig(Model):
    device: str = Field(min_length=1)
    """The interface's whole name, as `psyrig devices` prints it. `"default"` is the system's output, which cannot be
    calibrated."""
    host_api: str = ""
    """Needed where several host APIs offer the device, as on Windows."""
    sample_rate_hz: int = Field(default=48000, ge=8000, le=384000)
    """The rate to which all sounds are resampled."""
    transducers: Literal["loudspeakers", "headphones"] | None = None
    """A rig with two outputs must state this before a study can state a level. Default: loudspeakers."""
    headphones_model: str = ""
    """The headphones' name. Each model has a calibration of its own."""
    speakers: dict[str, Channel] = Field(min_length=1, max_length=MAX_CHANNELS)
    """Each speaker's name with its output, counted from 1. `LFE` is the subwoofer; headphones are `L` and `R`."""
    lfe_gain_db: float = Field(default=10.0, ge=-20, le=20)
    """How far the LFE channel plays above the others."""
    crossover_hz: float | None = Field(default=None, ge=40, le=250)
    """Bass management: below this frequency, the other speakers' sound goes to the subwoofer."""
    full_range: list[str] = Field(default_factory=list)
    """The speakers that keep their bass under bass management."""
    cap_dbfs: float = Field(default=0.0, ge=-200, le=0)
    """The highest sample that may be played, also during calibration."""
    ceiling_db_a: float = Field(default=85.0, ge=20, le=130)
    """The highest level at the listener, A-weighted and fast."""
    ceiling_peak_db_c: float = Field(default=110.0, ge=20, le=140)
    """The highest C-weighted peak at the listener."""
    use_profile: bool = True
    """`false` plays without the calibration, and so without a ceiling."""
    microphone: MicrophoneRig = Field(default_factory=MicrophoneRig)

    @property
    def headphones(self) -> bool:
        return self.transducers == "headphones"

    @property
    def subwoofer(self) -> str | None:
        return next((name for name in self.speakers if name.upper() == LFE), None)

    @property
    def calibration(self) -> Literal["speakers", "headphones"]:
        """The word after `psyrig calibrate`."""
        return "headphones" if self.headphones else "speakers"

    @field_validator("transducers", mode="before")
    @classmethod
    def _any_case(cls, transducers: object) -> object:
        return transducers.lower() if isinstance(transducers, str) else transducers

    @field_validator("speakers")
    @classmethod
    def _distinct(cls, speakers: dict[str, int]) -> dict[str, int]:
        if len(set(speakers.values())) < len(speakers):
            raise ValueError("two speakers share an output. Give each its own")
        if len({name.casefold() for name in speakers}) < len(speakers):
            raise ValueError("two names differ only in letter case. Rename one")
        return speakers

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = {name.upper() for name in self.speakers}
        if self.headphones and not names <= EARS.keys():
            raise ValueError("headphones have only the sides L and R. Write them like speakers = { L = 1, R = 2 }")
        if self.headphones_model and not self.headphones:
            raise ValueError('headphones_model needs transducers = "headphones". Add that, or remove it')
        if not self.subwoofer and self.crossover_hz:
            raise ValueError(f"crossover_hz needs a subwoofer. Name its output {LFE} among the speakers")
        if self.full_range and not self.crossover_hz:
            raise ValueError("full_range names the speakers that bass management leaves alone. Add crossover_hz")
        if unknown := [name for name in self.full_range if name.upper() not in names]:
            raise ValueError(f"full_range names '{unknown[0]}', which is not among the speakers. Mend the name")
        return self


def lasting_name(name: str) -> str:
    return re.sub(r"\(hw:\d+,", "(hw:", name).strip()  # ALSA numbers its cards anew at each start
