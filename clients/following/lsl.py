"""A session's events as Lab Streaming Layer markers, stamped with the moment at which each happened."""

import math
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from ...protocol import events
from ...protocol.client import read_clock
from ...protocol.clock import ClockMap, ClockReading, Line, now
from ...stimuli.media import MEDIA
from ...study.errors import UserError
from .follower import Follower
from .locate import locate

PINGS = 10
PING_EVERY_S = 3.0

Marker = tuple[str, float]  # and its time on the controller's clock


class Markers:
    """The parts of a marker are joined by `/`, so that MNE can select by any of them."""

    def __init__(self) -> None:
        self._participant = ""
        self._names: dict[int, str] = {}
        self._drivers: list[str] = []  # of each source
        self._due: list[int] = []  # the sources of the present cue
        self._unmarked: dict[int, int] = {}  # of those, by their order
        self._names_at: dict[int, str] = {}  # of the present question, by position

    def of(self, event: events.Event) -> Iterator[Marker]:
        match event:
            case events.Started():
                self._participant = event.participant
                self._names = {view: stimulus.name for stimulus in event.presented for view in stimulus.views}
            case events.Opened():
                self._drivers = [MEDIA[source.medium].driver for source in event.sources]
                yield f"session/{self._participant}", event.time_s
            case events.Scheduled():
                self._due, self._unmarked = event.sources, dict(enumerate(event.sources))
            case events.Onset() if event.order in self._unmarked:
                yield self._onset(event.order), event.onset_s
            case events.Presented():  # a virtual device reports no single onsets
                own = [order for order, source in enumerate(self._due) if self._drivers[source] == event.driver]
                for order, onset_s in zip(own, event.onsets_s, strict=False):
                    if order in self._unmarked:
                        yield self._onset(order), onset_s
            case events.Listened(action="switch", position=int(position)) if position in self._names_at:
                yield f"switch/{self._names_at[position]}", event.onset_s
            case events.Answered():
                yield f"response/{event.chosen}", event.pressed_s
            case events.Spoilt():
                yield f"response/{event.chosen}", event.pressed_s
                yield f"spoilt/{event.question}", event.time_s
            case events.Asked():
                self._names_at = {item.position: item.name for item in event.trial.items}
                yield f"{'question' if event.block else 'practice'}/{event.question}", event.time_s
            case events.Interrupted() | events.Retracted() | events.Replayed():
                yield f"{event.kind}/{event.question}", event.time_s
            case events.Shown():
                yield f"screen/{event.screen}", event.time_s
            case events.Noted():
                yield f"note/{event.text}", event.time_s

    def _onset(self, order: int) -> str:
        return f"onset/{order + 1}/{self._names[self._unmarked.pop(order)]}"


def stream(file: Path | None, participant: str, name: str) -> NoReturn:
    try:
        import pylsl
    except (ImportError, RuntimeError) as error:  # the second if its library is missing
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"Markers need pylsl, which does not load ({cause}). Install it: pip install pylsl") from error
    if not name.strip():
        raise UserError("--name is empty. Give the stream a name, or leave the option out.")
    follower, markers, began_s = Follower(lambda: locate(file, participant)), Markers(), now()
    arrived = follower.poll(0)  # a bad invitation fails before there is a stream
    # With a steady source, a recorder picks the stream up again after a restart.
    source = f"psyrig:{socket.gethostname()}:{name}"
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, pylsl.cf_string, source))
    print(f"Sending the LSL stream '{name}' of type Markers. Ctrl-C ends it.", flush=True)
    clock, read_s = ClockMap(), -math.inf
    due: list[Marker] = []
    while True:
        for event in arrived:
            if isinstance(event, events.Opened):  # another controller, perhaps on another clock
                clock, read_s, due = ClockMap(), -math.inf, []
            due += markers.of(event)
        client = follower.client
        if client and not client.connection.journal and follower.is_current and now() - read_s > PING_EVERY_S:
            for reading in read_clock(client.connection, PINGS):
                clock.add(reading)
            read_s = now()
        line = clock.line if client and not client.connection.journal else Line()  # this machine's own clock
        if line and (follower.is_current or not follower.is_connected):
            lsl = min(
                (ClockReading(now(), pylsl.local_clock(), now()) for _ in range(3)), key=lambda r: r.uncertainty_s
            )
            for text, time_s in due:
                if line.ours(time_s) >= began_s:  # what came earlier is in no recording of this stream
                    outlet.push_sample([text], line.ours(time_s) + lsl.theirs_s - lsl.ours_s)
            due = []
        arrived = follower.poll(0.2)
