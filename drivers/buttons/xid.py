"""The codec of Cedrus's XID protocol: bytes in, key packets and timer readings out."""

import re
from typing import NamedTuple

WRAP_MS = 2**32
SENSOR_PORT = 2
SENSORS = {3: "light", 2: "sound"}  # by raw key
LETTERS = {"light": "A", "sound": "M"}  # by which commands name them


class KeyPacket(NamedTuple):
    port: int
    raw: int
    down: bool
    timer_ms: int


class Timer(NamedTuple):
    timer_ms: int


class PadModel(NamedTuple):
    name: str
    keys: tuple[tuple[int, int], ...]  # the port and raw key of button 1, 2, ...
    sensors: str = ""  # its `LETTERS`


# The raw key of each button on the RB-5x0, RB-7x0, RB-8x0 and RB-8x4, in Cedrus's numbering of the buttons.
_LAYOUTS = [(1, 3, 4, 5, 6), (1, 2, 3, 4, 5, 6, 7), (7, 3, 4, 1, 2, 5, 6, 0), (1, 2, 3, 4, 5, 6, 7, 0)]


def identify(product: bytes, model: bytes, generation: int) -> PadModel | None:
    """Name the pad that gave these answers to `_d2`, `_d3` and `_d4`, or None if it is no response pad."""
    if product == b"0" and model == b"E":  # its fifth key is the scanner's trigger
        return PadModel("Lumina LP-400", tuple((0, raw) for raw in range(1, 5)))
    if product == b"0":
        return PadModel("Lumina 3G", tuple((port, raw) for port in (0, 1) for raw in range(1, 6)), "A")
    if product not in (b"2", b"5") or model not in (b"1", b"2", b"3", b"4"):
        return None
    index = int(model) - 1
    keys = tuple((0, raw) for raw in _LAYOUTS[index])
    if product == b"5":
        return PadModel(f"Riponda {'CLES'[index]}", keys, "AM")
    number = (530, 730, 830, 834)[index] + (10 if generation == 2 else 0)
    return PadModel(f"RB-{number}", keys, "A" if generation == 2 else "")


def protocol(received: bytes) -> bytes | None:
    """Return the digit in the answer to `_c1`. A pad that imitates a PST box streams zeros around it."""
    found = re.search(rb"_xid(\d)", received.replace(b"\0", b""))
    return found[1] if found else None


def bare_byte(received: bytes) -> bytes | None:
    """Return the answer to `_d2` to `_d5`. Someone may be pressing keys meanwhile."""
    found = re.fullmatch(rb"(?:k.{5})*([^k])(?:k.{5})*", received, re.DOTALL)
    return found[1] if found else None


def zeroes_timer(received: bytes) -> bool | None:
    """Return the answer to `_ir` and an input's letter."""
    found = re.search(rb"_ir[A-Z](\d)", received)
    return found[1] != b"0" if found else None


class Decoder:
    """XID has no checksum, so a packet counts only if its timestamp is one that the pad can show just now.

    Chance bytes pass that test about once in 10^10. After a packet that fails it, decoding slides on by one byte.
    """

    def __init__(self, timer_header: bytes) -> None:
        self._timer_header = timer_header
        self._pending = b""

    def feed(self, data: bytes, possible_ms: range) -> list[KeyPacket | Timer]:
        """Return the packets that `data` completes. Their timers count on past the wrap of the pad's 32 bits."""
        buffer, packets, start = self._pending + data, [], 0
        while start < len(buffer):
            is_key = buffer[start] == ord("k")
            header = buffer[start : start + (2 if is_key else len(self._timer_header))]
            end = start + len(header) + 4
            if is_key or self._timer_header.startswith(header):
                if end > len(buffer):
                    break
                stamp = int.from_bytes(buffer[end - 4 : end], "little")
                timer_ms = possible_ms.start + (stamp - possible_ms.start) % WRAP_MS
                if timer_ms in possible_ms and (not is_key or header[1] & 0x0F <= SENSOR_PORT):
                    flags = header[1]
                    key = KeyPacket(flags & 0x0F, flags >> 5, bool(flags & 0x10), timer_ms)
                    packets.append(key if is_key else Timer(timer_ms))
                    start = end
                    continue
            start += 1
        self._pending = buffer[start:]
        return packets
