"""The Current Designs fORP interface FIU-005 on its serial port: blue, yellow, green and red are buttons 1 to 4.

Its fifth signal is the scanner's trigger, which is never a press.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..serial_port import Port
from .untimed import CharacterKeys, Characters, Listener, StateChanges, StateStream


class ForpUnit(CharacterKeys):
    program: Literal[0, 1, 2, 4, 6] = Field(description="Say which program the unit is set to, such as 1")
    """The program that the unit is set to."""

    @model_validator(mode="after")
    def _suits_program(self) -> Self:
        if self.program in (1, 2) and (self.characters or self.ignore or self.repeat_s is not None):
            raise ValueError(f"program {self.program} sends no characters. Remove `characters`, `ignore`, `repeat_s`")
        return self


SETTINGS = ForpUnit


def connect(box: ForpUnit) -> Listener:
    if box.program == 1:
        baud, codec = 19200, StateStream(4, 800)
    elif box.program == 2:
        baud, codec = 57600, StateChanges(4)
    else:
        alphabets = [box.characters] if box.characters else ["1234", "bygr"]
        baud, codec = 19200, Characters(alphabets, "5t" if box.ignore is None else box.ignore, box.repeat_s)
    return Listener(Port(box.port, "fORP unit", box.baud or baud), codec, f"fORP, program {box.program}")
