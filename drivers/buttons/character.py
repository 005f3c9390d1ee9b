"""Any box that sends one character for each press, as a few lines on an Arduino do."""

import time

from pydantic import Field

from ..serial_port import Port
from .untimed import CharacterKeys, Characters, Listener


class CharacterBox(CharacterKeys):
    characters: str = Field(min_length=1, description='Say what each button sends, such as "1234"')  # pyright: ignore
    """The character that each button sends, such as `"1234"`."""
    settle_s: float = Field(default=2.0, ge=0, le=30)
    """A wait for a board that restarts when its port opens."""


SETTINGS = CharacterBox


def connect(box: CharacterBox) -> Listener:
    with Port(box.port, "character box", box.baud or 9600).closed_on_failure() as port:
        time.sleep(box.settle_s)
        port.discard()
    return Listener(port, Characters([box.characters], box.ignore or "", box.repeat_s), "character box")
