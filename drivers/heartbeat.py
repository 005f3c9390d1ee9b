"""A driver's heartbeat, on a thread and a socket of its own so that a busy device cannot skew the clock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..protocol.channel import Channel
from ..protocol.clock import ClockMap, ClockReading, Line, now
from ..protocol.connection import Connection
from ..protocol.lifeline import give_up
from ..protocol.messages import Outcome, Ping, Pong
from ..study.errors import UserError

INTERVAL_S = 0.25
FIRST_PINGS = 5
FIRST_REMOTE_PINGS = 40  # another clock is mapped only as well as the quickest round trip allows
SILENCE_S = 5.0  # without an answer for this long, the controller counts as gone
STALL_S = 60.0  # a device call that takes longer has hung


class Heartbeat(threading.Thread):
    def __init__(self, connection: Connection, instance: str) -> None:
        super().__init__(daemon=True)
        self.line = Line()  # ours is this machine's clock, theirs the controller's
        self.synchronised = threading.Event()
        self.orphaned = False  # the controller is gone, or no longer knows this driver
        self.refusal = ""  # why, if it said so
        self._active_s = now()
        self._connection, self._instance = connection, instance

    def reset_watchdog(self) -> None:
        """Show that the driver has not hung."""
        self._active_s = now()

    def run(self) -> None:
        try:
            with Channel(self._connection) as channel:
                self._beat(channel)
        except UserError as error:
            self.refusal = str(error)
        finally:
            self.orphaned = True
            self.synchronised.set()

    def _beat(self, channel: Channel) -> None:
        clock, pings, heard_s = ClockMap(), 0, now()
        while now() - heard_s < SILENCE_S and not channel.breaks:
            if now() - self._active_s > STALL_S:
                _give_up(STALL_S)
            channel.send(self._ping(measured=self.synchronised.is_set()))
            pong = channel.receive(1.0)
            if isinstance(pong, Outcome):
                raise UserError(pong.refusal)
            while isinstance(pong, Pong):  # more than one if the controller was held up
                if not pong.known:
                    return
                self.line = clock.add(ClockReading(pong.sent_s, pong.controller_s, heard_s := channel.received_s))
                pings += 1
                if pings >= (FIRST_PINGS if clock.is_ours else FIRST_REMOTE_PINGS):
                    self.synchronised.set()
                pong = channel.receive(INTERVAL_S if self.synchronised.is_set() else 0)

    def _ping(self, measured: bool) -> Ping:
        sent_s = now()
        return Ping(
            instance=self._instance,
            sent_s=sent_s,
            offset_s=self.line.theirs(sent_s) - sent_s,
            drift_ppm=self.line.drift * 1e6,
            uncertainty_s=self.line.uncertainty_s if measured else None,
        )


@contextmanager
def watchdog(patience_s: float = STALL_S) -> Iterator[None]:
    """End the process if a device hangs while it is opened or closed, when no heartbeat is watching."""
    timer = threading.Timer(patience_s, _give_up, [patience_s])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _give_up(waited_s: float) -> None:
    give_up(f"the device did not respond for {waited_s:.0f} s.")
