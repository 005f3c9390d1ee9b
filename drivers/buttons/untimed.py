"""Boxes with no clock and no packets, whose presses are dated by their arrival: three codecs and their shell."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from pydantic import Field, model_validator

from ...protocol.clock import now
from ...protocol.messages import Facts
from ...study.buttons import Box
from ..device import DeviceLost
from ..serial_port import Port
from .holding import Holds
from .reader import Press

STATE_BITS = 0x1F  # a state byte has one bit for each key that is down
STEADY_BYTES = 4
QUIET_S = 0.02  # longer than a USB adapter holds back the rest of a burst
MAX_EMPTY_READS = 400  # about 2 s; counted, so that a stall of this process is not blamed on the box


class Codec(Protocol):
    buttons: int
    streams: bool  # the box sends all the time, so silence is a fault

    def feed(self, data: bytes, arrived_s: float) -> list[Press]:
        """Return the presses that are now certain. It is called with no data too, as time passes."""
        ...


def _gone_down(before: int, after: int, buttons: int, time_s: float) -> list[Press]:
    """Return the press between two states. With several buttons down, none of them is a choice."""
    down = [bit for bit in range(buttons) if after >> bit & 1]
    return [Press(time_s, bit + 1, f"bit {bit}") for bit in down if len(down) == 1 and not before >> bit & 1]


class StateStream:
    """The state byte, repeated at a fixed rate. It counts once it has held steady, which noise does not."""

    streams = True

    def __init__(self, buttons: int, bytes_per_s: float) -> None:
        self.buttons, self._byte_s = buttons, 1 / bytes_per_s
        self._state = STATE_BITS  # so that a key that is down from the start is no press
        self._byte, self._repeats, self._since_s = -1, 0, 0.0

    def feed(self, data: bytes, arrived_s: float) -> list[Press]:
        presses = []
        for index, byte in enumerate(data):
            if byte != self._byte:
                self._byte, self._repeats, self._since_s = byte, 0, arrived_s - (len(data) - 1 - index) * self._byte_s
            self._repeats += 1
            if self._repeats == STEADY_BYTES and byte <= STATE_BITS:
                presses += _gone_down(self._state, byte, self.buttons, self._since_s)
                self._state = byte
        return presses


class ButtonChanges(NamedTuple):
    pressed: Sequence[Press] = ()
    released: Sequence[int] = ()  # the buttons that are known to be up


class SingleBytes:
    """One byte for each event. Only its neighbours can expose it as noise, so it waits `QUIET_S` for them."""

    streams = False

    def __init__(self, repeat_s: float | None = None) -> None:
        self._holds = Holds(repeat_s)
        self._waiting: list[Press] = []
        self._noise_s = -math.inf

    def meaning(self, byte: int, arrived_s: float) -> ButtonChanges | None:
        """Decode a byte, or return None for one that the box does not send."""
        raise NotImplementedError

    def feed(self, data: bytes, arrived_s: float) -> list[Press]:
        for byte in data:
            if (meaning := self.meaning(byte, arrived_s)) is None:
                self._holds.forget(since_s=arrived_s - QUIET_S)
                self._waiting = [press for press in self._waiting if arrived_s - press.time_s > QUIET_S]
                self._noise_s = arrived_s
            elif arrived_s - self._noise_s > QUIET_S:
                self._waiting += [press for button in meaning.released for press in self._holds.released(button)]
                self._waiting += [press for sent in meaning.pressed for press in self._holds.sent(sent)]
        self._waiting = sorted(self._waiting + self._holds.silent(arrived_s), key=lambda press: press.time_s)
        before_s = min(arrived_s - QUIET_S, self._holds.undecided_since_s)  # so that none overtakes another
        due = [press for press in self._waiting if press.time_s < before_s]
        del self._waiting[: len(due)]
        return due


class StateChanges(SingleBytes):
    """Decodes a state byte that is sent when it changes. Its lowest bit is button 1, of at most 5 `buttons`."""

    def __init__(self, buttons: int) -> None:
        super().__init__()
        self.buttons, self._state = buttons, 0

    def meaning(self, byte: int, arrived_s: float) -> ButtonChanges | None:
        if byte > STATE_BITS:
            self._state = 0  # a state left by noise must not hide the next real press
            return None
        # A state of the buttons that comes again is a held one's, or the first was a stray byte. `Holds` tells which.
        before = 0 if byte == self._state and byte < 1 << self.buttons else self._state
        self._state = byte if arrived_s - self._noise_s > QUIET_S else 0
        released = [bit + 1 for bit in range(self.buttons) if not byte >> bit & 1]
        return ButtonChanges(_gone_down(before, byte, self.buttons, arrived_s), released)


class CharacterKeys(Box):
    """The keys of a box that sends characters."""

    characters: str = Field(default="", max_length=64)
    """The character that each button sends."""
    ignore: str | None = None
    """Other characters that the box sends, such as a `0` on release. Line ends are always ignored."""
    repeat_s: float | None = Field(default=None, ge=0, le=10)
    """The longest wait before or between the repeats of a held button; 0 if it never repeats. Default: learnt."""

    @model_validator(mode="after")
    def _one_character_each(self) -> Self:
        if not f"{self.characters}{self.ignore}".isascii():
            raise ValueError("a box sends one byte for each press, so `characters` and `ignore` take only ASCII")
        if len(set(self.characters)) < len(self.characters):
            raise ValueError("two buttons share a character in `characters`. Give each its own")
        if self.characters and max(self.used) > len(self.characters):
            raise ValueError(f"button {max(self.used)} has no character in `characters`. Buttons count from 1")
        return self


class Characters(SingleBytes):
    """One character for each press. Each of `alphabets` lists the buttons in order."""

    def __init__(self, alphabets: list[str], ignored: str, repeat_s: float | None = None) -> None:
        super().__init__(repeat_s)
        self.buttons, self._ignored = len(alphabets[0]), ignored + "\r\n"
        self._button_of = {letter: button for alphabet in alphabets for button, letter in enumerate(alphabet, start=1)}

    def meaning(self, byte: int, arrived_s: float) -> ButtonChanges | None:
        if (letter := chr(byte)) in self._button_of:
            return ButtonChanges([Press(arrived_s, self._button_of[letter], f"character {letter}")])
        return ButtonChanges() if letter in self._ignored else None


class Listener:
    def __init__(self, port: Port, codec: Codec, device: str, farewell: bytes = b"") -> None:
        """Make a `Reader` of a box that has no timer.

        Args:
            port: The box's open line.
            codec: Turns its bytes into presses: `StateStream`, `StateChanges`, `Characters` or one like them.
            device: What the journal calls the box.
            farewell: What to send before the line is closed.
        """
        self._port, self._codec, self._farewell, self._empty_reads = port, codec, farewell, 0
        self.buttons = codec.buttons
        self.facts: Facts = {"device": device, "baud": port.serial.baudrate, "timestamps": "arrival"}
        with port.closed_on_failure():
            while codec.streams:  # a stream shows that the box is there
                self.read()
                if not self._empty_reads:
                    break

    def read(self) -> list[Press]:
        data = self._port.read()
        self._empty_reads = 0 if data else self._empty_reads + 1
        if self._codec.streams and self._empty_reads > MAX_EMPTY_READS:
            raise DeviceLost(f"{self._port.label} sends nothing. Check its power, its cable and its settings.")
        return self._codec.feed(data, now())

    def close(self) -> None:
        self._port.close(self._farewell)
