"""The rig's `[[buttons]]` tables: one for each response box."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .model import Model

BoxType = Literal["cedrus", "pst", "forp", "character"]  # each is a module of drivers/buttons
Button = Annotated[int, Field(ge=1, le=64)]  # counted from 1
ONLY_FOR = {
    "program": ["forp"],
    "bytes_per_s": ["pst"],
    "characters": ["character", "forp"],
    "ignore": ["character", "forp"],
    "repeat_s": ["character", "forp"],
    "settle_s": ["character"],
}


class Box(Model):
    type: BoxType
    port: str = Field(min_length=1)
    choices: list[Button] = Field(min_length=1)  # the box's button for each position on the screen
    first_position: int = Field(default=1, ge=1, le=64)  # where `choices` begins, if boxes share the positions
    replay: Button | None = None  # the button that plays the sounds again
    test: bool = True  # ask for each button once before the session
    baud: int | None = Field(default=None, ge=50, le=4_000_000)  # None: the usual one for the type
    program: Literal[0, 1, 2, 4, 6] | None = None  # the one that a fORP unit is set to
    bytes_per_s: Literal[800, 1600] | None = None  # as a PST box's jumpers are set
    characters: str | None = Field(default=None, max_length=64)  # what button 1, 2, ... sends
    ignore: str | None = None  # other characters that the box sends, which are no noise
    repeat_s: float | None = Field(default=None, ge=0, le=10)  # the longest wait for a repeat; 0: it never repeats
    settle_s: float | None = Field(default=None, ge=0, le=30)  # for a board that restarts when its port opens

    @property
    def positions(self) -> range:
        """The positions that it answers, counted from 0."""
        return range(self.first_position - 1, self.first_position - 1 + len(self.choices))

    @property
    def used(self) -> list[int]:
        """Every button that means something."""
        return self.choices if self.replay is None else [*self.choices, self.replay]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        refuse_foreign_keys(self, self.type, ONLY_FOR)
        if self.type == "character" and not self.characters:
            raise ValueError('say what each button sends, such as characters = "1234"')
        if self.type == "forp" and self.program is None:
            raise ValueError("say which program the fORP unit is set to, such as program = 1")
        if self.program in (1, 2) and (self.characters or self.ignore or self.repeat_s is not None):
            raise ValueError(
                f"in program {self.program}, a fORP unit sends no characters. Remove `characters`, `ignore` and "
                "`repeat_s`"
            )
        if not f"{self.characters}{self.ignore}".isascii():
            raise ValueError("a box sends one byte for each press, so `characters` and `ignore` take only ASCII")
        if self.characters and len(set(self.characters)) < len(self.characters):
            raise ValueError("two buttons share a character in `characters`. Give each its own")
        if self.characters and max(self.used) > len(self.characters):
            raise ValueError(f"button {max(self.used)} has no character in `characters`. Buttons count from 1")
        if twice := [button for button in self.used if self.used.count(button) > 1]:
            raise ValueError(f"button {twice[0]} has two meanings. List it once in `choices` or `replay`")
        return self


def refuse_foreign_keys(table: Model, kind: str, only_for: dict[str, list[str]]) -> None:
    """A key that this type of device would ignore is a mistake."""
    for key, kinds in only_for.items():
        if kind not in kinds and getattr(table, key) is not None:
            raise ValueError(f"`{key}` is for the type {' or '.join(kinds)}, not {kind}. Remove it")
