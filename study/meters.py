"""The rig's `[meter]` table: the light meter that calibrates the display."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from .devices import Baud, DeviceTable


class MeterRig(DeviceTable):
    """The keys that every meter has. A type with more names a subclass as its `SETTINGS`."""

    group: ClassVar = "meters"
    port: str = ""
    """The serial port, as `psyrig devices` lists it."""
    baud: Baud | None = None
    """The port's speed. Default: the usual one for the type."""
    timeout_s: float | None = Field(default=None, gt=0, le=3600)
    """The longest wait for a reading. Default: 10, or 120 for `photoresearch` and `spotread`."""

    @model_validator(mode="after")
    def _baud_is_of_a_port(self) -> Self:
        if self.baud and not self.port:
            raise ValueError("`baud` is the speed of a serial `port`. Add that, or remove `baud`")
        return self


class SerialMeter(MeterRig):
    port: str = Field(min_length=1, description="Add it as `psyrig devices` lists it")  # pyright: ignore
