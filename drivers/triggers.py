"""A serial trigger box. Its pulses leave on a thread of their own, so that drawing or loading delays none."""

import heapq
import itertools
import sys
import threading
import time
from collections.abc import Iterator
from queue import SimpleQueue
from typing import NamedTuple

from ..protocol.clock import now
from ..study.errors import UserError
from ..study.triggers import TriggerRig
from .device import DeviceLost
from .serial_port import Port
from .timer import raise_timer

RESET = b"\0"
WATCH_S = 0.1  # how often an idle line is looked at, so that a pulled plug shows before the next trial
SWITCH_S = 0.0005  # Python would let another thread run for 5 ms before this one gets its turn


class BoxLost(UserError):
    """It is no `DeviceLost`, since the driver's own device is still there, and must be closed."""


class Pulse(NamedTuple):
    code: int
    due_s: float
    sent_s: float


class TriggerBox:
    """Sends each code, and then a reset. A code that is due during another's pulse follows it."""

    def __init__(self, rig: TriggerRig) -> None:
        raise_timer()
        sys.setswitchinterval(SWITCH_S)
        self.rig = rig
        try:
            with Port(rig.port, "trigger box", rig.baud).closed_on_failure() as self._port:
                time.sleep(rig.settle_s)
                self._reset()  # a process that was killed may have left a code on the lines
        except DeviceLost as error:
            raise BoxLost(str(error)) from error
        self._waiting: list[tuple[float, int, int]] = []  # a heap of when, in which order, and what
        self._order, self._changed, self._closing = itertools.count(), threading.Condition(), False
        self._outcomes: SimpleQueue[Pulse | DeviceLost] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def send(self, code: int, due_s: float) -> None:
        with self._changed:
            heapq.heappush(self._waiting, (due_s, next(self._order), code))
            self._changed.notify()

    def cancel(self) -> None:
        """Drop the codes that are not yet due."""
        with self._changed:
            self._waiting = sorted(waiting for waiting in self._waiting if waiting[0] <= now())

    def sent(self) -> Iterator[Pulse]:
        """Yield the pulses since the last call. Raise if the box is gone."""
        while not self._outcomes.empty():
            if isinstance(outcome := self._outcomes.get(), DeviceLost):
                raise BoxLost(str(outcome))
            yield outcome

    def close(self) -> None:
        """Finish the pulses that are due, so that the lines are left low."""
        self.cancel()
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._port.close()

    def _serve(self) -> None:
        try:
            while due := self._next():
                due_s, _, code = due
                self._outcomes.put(Pulse(code, due_s, self._port.write(bytes([code]))))
                time.sleep(self.rig.pulse_s)
                self._reset()
        except DeviceLost as error:
            self._outcomes.put(error)

    def _next(self) -> tuple[float, int, int] | None:
        """Wait until a code is due. None once the box is being closed and none is."""
        with self._changed:
            while (wait_s := self._waiting[0][0] - now() if self._waiting else WATCH_S) > 0:
                if self._closing:
                    return None
                if not self._changed.wait(min(wait_s, WATCH_S)) and not self._waiting:
                    self._port.discard()  # some boxes echo
            return heapq.heappop(self._waiting)

    def _reset(self) -> None:
        self._port.write(RESET)
        time.sleep(self.rig.pulse_s)
