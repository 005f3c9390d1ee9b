"""The rig's `[[buttons]]` tables: one for each response box."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from .devices import Baud, DeviceTable

Button = Annotated[int, Field(ge=1, le=64)]  # counted from 1


class Box(DeviceTable):
    """The keys that every box has. A type with more names a subclass as its `SETTINGS`."""

    group: ClassVar = "boxes"
    port: str = Field(min_length=1)
    """The serial port, as `psyrig devices` lists it."""
    choices: list[Button] = Field(min_length=1)
    """The box's button for each position on the screen, counted from 1."""
    first_position: int = Field(default=1, ge=1, le=64)
    """The position at which `choices` begins, so that a box in each hand can take half of them."""
    replay: Button | None = None
    """The button that plays the sounds again."""
    test: bool = True
    """Ask for each button once before the session."""
    baud: Baud | None = None
    """The port's speed. Default: the usual one for the type."""

    @property
    def positions(self) -> range:
        """The positions that it answers, counted from 0."""
        return range(self.first_position - 1, self.first_position - 1 + len(self.choices))

    @property
    def used(self) -> list[int]:
        """Every button that means something."""
        return self.choices if self.replay is None else [*self.choices, self.replay]

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        if twice := [button for button in self.used if self.used.count(button) > 1]:
            raise ValueError(f"button {twice[0]} has two meanings. List it once in `choices` or `replay`")
        return self
