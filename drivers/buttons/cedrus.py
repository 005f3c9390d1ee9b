"""Cedrus XID pads: RB-x30, RB-x40, Riponda and Lumina. Presses are dated by the pad's own timer."""

import time

from ...protocol.clock import ClockMap, ClockReading, now
from ...protocol.messages import Facts
from ...study.buttons import Box
from ...study.errors import UserError
from ..device import DeviceLost
from ..serial_port import Port
from . import xid
from .reader import Press

BAUDS = (115200, 19200, 9600, 57600, 38400)
BYTE_GAP_S = 0.001  # some XID1 pads lose bytes that come back to back
COMMAND_GAP_S = 0.01
REPLY_WAIT_S = 0.25  # above the 100 ms after which a pad forgets half a command
QUERY_INTERVAL_S = 0.25
# An adapter may pass bytes on only every 16 ms. After one of these pauses, a query just catches that moment.
FIRST_PAUSES_S = [0.0015 * step for step in range(2, 11)]
MAX_UNANSWERED = 12  # counted, not timed, so that a stall of this process is not blamed on the pad
SLACK_MS = 1000


class Pad:
    def __init__(self, port: Port, bauds: tuple[int, ...]) -> None:
        self.port = port
        baud = self._find(bauds)
        product, model, major, minor = (self._query(command) for command in (b"_d2", b"_d3", b"_d4", b"_d5"))
        generation = 1 if major == b"1" else 2
        if not (found := xid.identify(product, model, generation)):
            raise UserError(
                f"{port.label} is no response pad that psyrig knows (product {product!r}, model {model!r}). "
                "Connect an RB, Riponda or Lumina pad."
            )
        self.model, self.buttons = found, len(found.keys)
        self.facts: Facts = {
            "device": f"Cedrus {found.name}",
            "firmware": f"{generation}.{minor[0] - ord('0')}",
            "baud": baud,
            "timestamps": "box",
        }
        self._button_of = {key: button for button, key in enumerate(found.keys, start=1)}
        self._start_timer(generation)

    def read(self) -> list[Press]:
        return [
            Press(time_s, self._button_of[key.port, key.raw], f"raw {key.raw}")
            for time_s, key in self._onsets()
            if (key.port, key.raw) in self._button_of
        ]

    def sensed(self, sensor: str) -> list[float]:
        """Read the pad, and return the times at which its `light` or `sound` sensor went on."""
        onsets = self._onsets()
        return [time_s for time_s, key in onsets if key.port == xid.SENSOR_PORT and xid.SENSORS.get(key.raw) == sensor]

    def has(self, sensor: str) -> bool:
        return xid.LETTERS[sensor] in self.model.sensors

    def set_threshold(self, sensor: str, percent: int) -> None:
        self._command(f"it{xid.LETTERS[sensor]}".encode() + bytes([percent]))

    def close(self) -> None:
        self.port.close()

    def _find(self, bauds: tuple[int, ...]) -> int:
        """Find the pad's baud rate, and switch it to XID."""
        for baud in (*bauds, *[bauds[0]] * 3):
            self.port.set_baud(baud)
            if protocol := self.port.ask(b"_c1", xid.protocol, REPLY_WAIT_S, BYTE_GAP_S):
                if protocol != b"0":
                    self._command(b"c10")
                    time.sleep(REPLY_WAIT_S)  # for the last bytes of the other protocol to arrive
                return baud
        raise DeviceLost(
            f"{self.port.label} does not answer. Check `port` in the rig file, set the pad's switches to XID "
            "(all down on an RB pad, all up on a Riponda), and plug it in again."
        )

    def _query(self, command: bytes) -> bytes:
        """Ask until two answers agree: an XID1 pad may ignore a query, and a stray byte could name another model."""
        before = None
        for _ in range(10):
            reply = self.port.ask(command, xid.bare_byte, REPLY_WAIT_S, BYTE_GAP_S)
            if reply and reply == before:
                return reply
            before = reply or before
        raise DeviceLost(f"{self.port.label} does not answer {command.decode()}. Unplug it and plug it in again.")

    def _command(self, command: bytes) -> float:
        sent_s = self.port.write(command, BYTE_GAP_S)
        time.sleep(COMMAND_GAP_S)
        return sent_s

    def _start_timer(self, generation: int) -> None:
        """Zero the timer that stamps the keys. XID2 can read it; XID1 has a second one that runs at the same rate."""
        if generation == 2:
            self._timer_query, self._gap_s = b"_e5", 0.0
            for letter in f"K{self.model.sensors}":  # another program may have made an onset zero the timer
                setting = f"ir{letter}".encode()
                if self.port.ask(b"_" + setting, xid.zeroes_timer, REPLY_WAIT_S):
                    self._command(setting + b"0")
            zero_s = keys_zero_s = self._command(b"e5")
        else:
            self._timer_query, self._gap_s = b"e3", BYTE_GAP_S
            zero_s, keys_zero_s = self._command(b"e1"), self._command(b"e5")
        self._keys_behind_s = keys_zero_s - zero_s
        self._decoder, self._clock = xid.Decoder(self._timer_query), ClockMap()
        self._heard_s, self._heard_ms = zero_s, 0  # the latest reading of the timer
        self._asked_s: list[float] = []  # the queries since then
        for pause_s in FIRST_PAUSES_S:
            time.sleep(pause_s)
            self._ask_timer()
            while self._asked_s:
                self._onsets()

    def _onsets(self) -> list[tuple[float, xid.KeyPacket]]:
        if now() >= self._due_s:
            self._ask_timer()
        if not (data := self.port.read()):
            return []
        arrived_s, onsets = now(), []
        latest_ms = self._heard_ms + round((arrived_s - self._heard_s) * 1010)  # allows a timer that is 1% fast
        for packet in self._decoder.feed(data, range(max(self._heard_ms - SLACK_MS, 1), latest_ms + SLACK_MS)):
            timer_s = (packet.timer_ms + 0.5) / 1000  # the middle of that millisecond
            if isinstance(packet, xid.KeyPacket):
                if packet.down and self._clock.line:
                    onsets.append((min(self._clock.line.ours(timer_s + self._keys_behind_s), arrived_s), packet))
            elif self._asked_s:
                self._clock.add(ClockReading(self._asked_s[0], timer_s, arrived_s))
                self._heard_s, self._heard_ms, self._asked_s = self._asked_s[0], packet.timer_ms, []
        return onsets

    def _ask_timer(self) -> None:
        if len(self._asked_s) >= MAX_UNANSWERED:
            raise DeviceLost(f"{self.port.label} has stopped answering. Unplug it and plug it in again.")
        self._asked_s.append(self.port.write(self._timer_query, self._gap_s))
        self._due_s = self._asked_s[-1] + QUERY_INTERVAL_S


def connect(box: Box) -> Pad:
    bauds = (box.baud,) if box.baud else BAUDS
    with Port(box.port, "Cedrus pad", bauds[0]).closed_on_failure() as port:
        return Pad(port, bauds)
