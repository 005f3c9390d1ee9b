"""What the driver loop asks of every device, and the capabilities that one may have besides.

All calls come on the main thread, and all times are on this machine's clock, `protocol.clock.now`.
"""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable

from ..protocol.messages import Control, Dropped, Facts, Played, Prepare, Pressed, Stage, Switched
from ..study.errors import UserError


class DeviceLost(UserError):
    """The device is gone. The session pauses, and a fresh driver process tries to open it again."""


class Device(Protocol):
    """Each kind has a module `device` with `open_device(job) -> Device`."""

    @property
    def wait_s(self) -> float:
        """How long the loop may wait for a command between polls; 0 if `poll` itself waits."""
        ...

    def setup(self, stage: Stage) -> Facts:
        """Get ready for a session, and say what the journal should know about the device."""
        ...

    def poll(self) -> Iterable[Played | Pressed | Switched | Dropped]:
        """Do the device's periodic work and return what happened. The loop fills in the cue."""
        ...

    def close(self) -> None: ...


@runtime_checkable
class Presenting(Protocol):
    """A device that takes part in presentations."""

    def prepare(self, presentation: Prepare) -> float | None:
        """Load all that is needed. Return the seconds of notice that `start` needs, or None if nobody need wait.

        It may block for some seconds. A `UserError` declines the presentation and pauses the session.
        """
        ...

    def start(self, start_s: float) -> None:
        """Present at this moment what was last prepared."""
        ...

    def halt(self) -> None:
        """End the presentation now, with no further report of it. Called before each `prepare`."""
        ...


@runtime_checkable
class Preloading(Protocol):
    def preload(self, sources: list[int]) -> None:
        """Load these in place of the `upcoming` of what was last prepared, without disturbing it."""
        ...


@runtime_checkable
class Controllable(Protocol):
    def control(self, control: Control) -> None:
        """Switch, stop or loop the sounds of the present cue, or show that."""
        ...


@runtime_checkable
class Hinting(Protocol):
    def hint(self, text: str) -> None:
        """Tell the participant why a press did not count."""
        ...


@runtime_checkable
class KnowingOnsets(Protocol):
    def onsets_s(self) -> dict[int, float]:
        """Return the real onsets that are known by now, by the index of their items. They may lie ahead."""
        ...
