"""What a display calibration asks of a light meter, and what a meter asks of the person at the rig."""

from typing import NamedTuple, Protocol, Self

from ..study.errors import UserError


class Light(NamedTuple):
    luminance_cd_m2: float
    xy: tuple[float, float] | None = None  # CIE 1931; None from a meter that sees only luminance

    @classmethod
    def from_xyz(cls, x: float, y: float, z: float) -> Self:
        total = x + y + z
        return cls(y, (x / total, y / total) if total > 0 else None)


class BadReading(UserError):
    """This reading failed, and the next may not."""


class OutOfRange(BadReading):
    """The meter cannot measure this light. That is no value, least of all zero."""


class Meter(Protocol):
    name: str  # with its serial number, if it tells

    def read(self) -> Light:
        """Measure once. Raises `BadReading`, or another `UserError` if going on is pointless."""
        ...

    def close(self) -> None: ...


class Operator(Protocol):
    def ask(self, request: str) -> str:
        """Wait for Enter, and return what was typed before it."""
        ...

    def idle(self) -> None:
        """Keep the window alive. A meter calls this often while it takes its time."""
        ...
