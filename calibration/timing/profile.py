"""The stored latencies of the screen and the loudspeakers: how much later than their drivers think they act.

A driver starts that much earlier and reports its onsets that much later. Nothing heavy is imported here.
"""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Field

from ...study.errors import UserError
from ...study.model import Model
from ..display.profile import ScreenMode
from ..store import Profile

Method = Literal["light sensor", "microphone", "loop-back"]


class AudioMode(Model):
    """All that the latency of an audio interface depends on."""

    device: str
    host_api: str
    sample_rate_hz: int
    block_frames: int
    timing: Literal["time stamps", "counted frames"] | None = None  # how onsets are found; None: not recorded

    def __str__(self) -> str:
        blocks = f", blocks of {self.block_frames}" if self.block_frames else ""
        timing = f", timed by {self.timing}" if self.timing else ""
        return f"{self.device} ({self.host_api}, {self.sample_rate_hz} Hz{blocks}{timing})"


Mode = TypeVar("Mode", bound=ScreenMode | AudioMode)


def same_mode(a: ScreenMode | AudioMode, b: ScreenMode | AudioMode) -> bool:
    if isinstance(a, ScreenMode) and isinstance(b, ScreenMode):
        return a.is_same(b)
    if isinstance(a, AudioMode) and isinstance(b, AudioMode) and not (a.timing and b.timing):
        return a.model_dump(exclude={"timing"}) == b.model_dump(exclude={"timing"})
    return a == b


class TriggerTiming(Model):
    """How much later than an onset its trigger comes in a session."""

    offset_s: float
    jitter_s: float
    at: Literal["the box's lines", "the computer's port"]  # the second leaves out the delay of the box


class TimingProfile(Profile):
    """One measurement, of the screen or of the loudspeakers."""

    kind: ClassVar[str] = "timing"
    version: Literal[1] = 1
    mode: ScreenMode | AudioMode
    method: Method
    instrument: str = ""
    latency_s: float = Field(ge=-1, le=1)
    jitter_s: float = 0.0  # the standard deviation of one onset
    round_trip_s: float | None = None  # of a loop-back
    clock_tick_s: float | None = None  # the step of the audio stream's clock
    trigger: TriggerTiming | None = None
    delays_s: list[float] = Field(default_factory=list)  # each trial's

    @property
    def is_estimate(self) -> bool:
        """A loop-back cannot tell the output's share of the round trip from the input's."""
        return self.method == "loop-back"


class Latency(NamedTuple):
    latency_s: float
    facts: dict[str, str | bool | int | float | None]  # for the journal


def latest_timing(
    rig_folder: Path, kind: type[Mode], holds: Callable[[Mode], bool], in_use: object
) -> tuple[Path, TimingProfile] | None:
    """Find the last measurement of this kind in a mode that `holds`. To have only others is an error."""
    stale = []
    for path, profile in TimingProfile.stored(rig_folder):
        if isinstance(profile.mode, kind):
            if holds(profile.mode):
                return path, profile
            stale.append(f"{path} holds the latency of {profile.mode}")
    if stale:
        raise UserError(
            f"{stale[0]}, but the rig now uses {in_use}. Run `psyrig calibrate timing` again, or move the timing "
            "files out of that folder to run without a latency correction."
        )
    return None


def refuse_unknown_latency(host_api: str) -> None:
    """Refuse a host API that tells nothing of its latency, on an interface whose latency was never measured."""
    if "directsound" in host_api.lower():
        raise UserError(
            "DirectSound does not tell when a sound comes out, so onsets and response times would be wrong by tenths "
            'of a second. Under [audio], set host_api = "WASAPI" or "ASIO", as `psyrig devices` lists them first; or '
            "measure the latency with `psyrig calibrate timing --by microphone`."
        )


def stored_latency(rig_folder: Path, mode: ScreenMode | AudioMode) -> Latency:
    """Return the latency of this screen or audio interface; 0 on a rig that never measured that kind of output."""
    if not (found := latest_timing(rig_folder, type(mode), lambda stored: same_mode(stored, mode), mode)):
        if isinstance(mode, AudioMode):
            refuse_unknown_latency(mode.host_api)
        return Latency(0.0, {"timing_profile": None})
    path, profile = found
    facts = {"timing_profile": path.name, "latency_s": profile.latency_s, "latency_is_estimate": profile.is_estimate}
    if profile.trigger:
        facts["trigger_offset_s"] = profile.trigger.offset_s
    return Latency(profile.latency_s, facts)
