"""The I/O around the core: write events to the journal, then send commands, then tell the clients."""

import threading
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from ..protocol.clock import now, utc_now
from ..protocol.events import Event, Noted, Opened
from ..protocol.jobs import CONTROLLER, LAST_CALL_S
from ..protocol.keys import Invitation
from ..protocol.messages import Command, Exited, Failed, Follow, Hello, Online, Outcome, Ping, Pong, Pressed
from ..protocol.wire import Message, WireError, encode
from ..records.journal import Journal
from ..study.plugins import PluginFailed
from .followers import Followers
from .gate import REVOKED, Arrival, Gate
from .links import Link, Links
from .preparer import Preparer
from .presentations import DISPLAY
from .session import StateMachine

TICK_S = 0.25
QUIET_S = 0.005  # clients are served in a lull, so that they never compete with the drivers for a core
MAX_LAG_S = 0.05  # or after this long, if no lull comes
COMMANDS_PER_TICK = 25
BROKEN = Failed(reason="its connection broke")
RESTORED = (
    "The journal was deleted, overwritten or moved to another disk, so it is written anew. Any copy is incomplete."
)


class Shell:
    def __init__(
        self, session: StateMachine, opened: Opened, journal: Journal, gate: Gate, preparer: Preparer | None
    ) -> None:
        self.session, self.journal, self.gate, self.preparer = session, journal, gate, preparer
        self.links = Links(opened.drivers, opened.rig.network.remote)
        self.followers = Followers(gate, journal, session.started.session)
        self._stage = encode(session.presentations.stage())
        self._is_display_remote = DISPLAY in opened.summary.remote  # the launcher sees its own drivers end
        self._probe = encode(Outcome())  # which a driver passes over
        self._commands: Counter[str] = Counter()
        self._outcomes: dict[tuple[str, str], str] = {}  # by sender and token
        self._checkpointed = 0
        self._ticked_s = now()
        self._carry_out()

    def run(self, released: threading.Event, linger_s: float) -> None:
        try:
            self._serve_until(lambda: self.session.over or released.is_set())
        except PluginFailed as error:
            self.session.remark(Noted(by=CONTROLLER, text=str(error)), now())
            self._carry_out()
            raise
        read_s = now() + max(linger_s, TICK_S)  # the participant reads the last screen
        self._serve_until(lambda: released.is_set() or now() > read_s)
        # Clients that are still fetching the last events get a little longer.
        self._serve_until(
            lambda: released.is_set() or now() > min(self.followers.served_s + TICK_S, read_s + LAST_CALL_S)
        )

    def _serve_until(self, is_done: Callable[[], bool]) -> None:
        served_s = now()
        while not is_done():
            arrival = self.gate.receive(QUIET_S if self.followers.are_behind(self.session.latest) else MAX_LAG_S)
            if arrival:
                try:
                    self._take(arrival)
                finally:  # an answer is kept even if finding the next question fails
                    self._carry_out()
            # A message may come just when one of these is due; its effects have gone out by now.
            if not arrival or (now() - served_s > MAX_LAG_S and not self._awaits_drivers(served_s)):
                if self.preparer and self.session.cue:  # the first screen comes first
                    self.preparer.serve(now())
                self.session.look_ahead()
                self.session.keep_time(now())
                self._carry_out()
                self.followers.serve(self.session.latest, served_s := now())
                if now() - self._ticked_s > TICK_S:
                    self._tick()

    def _awaits_drivers(self, served_s: float) -> bool:
        return bool(self.session.cue and not self.session.cue.is_ready) and now() - served_s < TICK_S

    def _take(self, arrival: Arrival) -> None:
        route, sender, message = arrival
        if sender is None:
            self._reply(route, Outcome(refusal=REVOKED))
        elif isinstance(message, WireError):
            self._reply(route, Outcome(refusal=str(message)))
        elif isinstance(message, Hello):
            self._greet(route, sender, message)
        elif link := self.links.by_route.get(route):
            link.online |= isinstance(message, Online)
            if isinstance(message, Failed):
                self._lose(link, message)
            else:
                if isinstance(message, Pressed) and self._is_display_remote:
                    self._probe_display(link)
                self.session.report(link.driver, message, now())
        elif isinstance(message, Ping):
            link = self.links.beat(message, route, sender.public_key, now())
            self._reply(route, Pong(sent_s=message.sent_s, controller_s=now(), known=link is not None))
            if link and (report := self.links.clock_report(link, message, now())):
                self.session.remark(report, now())
        elif isinstance(message, Follow) and sender.role != "driver":
            self.followers.add(route, sender.public_key, message, now())
        elif isinstance(message, Follow):
            self._reply(route, Outcome(refusal=_not_allowed(sender, "follow the session")))
        elif isinstance(message, Exited) and sender.role == "owner":
            if link := self.links.named(message.driver):
                self._lose(link, Failed(reason=message.reason))
        elif isinstance(message, Command):
            refusal = self._command(sender, message)
            self._carry_out()  # so that the answer vouches for the journal
            self._reply(route, Outcome(refusal=refusal))

    def _command(self, sender: Invitation, command: Command) -> str:
        self._commands[sender.public_key] += 1
        if self._commands[sender.public_key] > COMMANDS_PER_TICK:
            return f"More than {COMMANDS_PER_TICK / TICK_S:.0f} commands a second. Slow down."
        if (key := (sender.public_key, command.token)) in self._outcomes:
            return self._outcomes[key]
        forbidden = "" if sender.role in ("owner", "experimenter") else _not_allowed(sender, "give commands")
        refusal = self.session.command(sender.name, command, now(), forbidden)
        if command.token:
            self._outcomes[key] = refusal
        return refusal

    def _greet(self, route: bytes, sender: Invitation, hello: Hello) -> None:
        if refusal := self.links.refusal(hello, sender):
            self._reply(route, Outcome(refusal=refusal))
        elif route not in self.links.by_route:
            if earlier := self.links.named(hello.driver):
                self._lose(earlier, Failed(reason="it was started again"))
            self.links.by_route[route] = Link(hello.driver, hello.instance, route, sender.public_key, now())
            self.gate.send(route, self._stage)

    def _probe_display(self, presser: Link) -> None:
        """A box outlives the display, whose end no heartbeat may have shown yet. Its blank screen gets no answer."""
        display = self.links.named(DISPLAY)
        if display and display is not presser and display.online and not self.gate.send(display.route, self._probe):
            self._lose(display, BROKEN)

    def _lose(self, link: Link, failed: Failed) -> None:
        if self.links.by_route.pop(link.route, None) and not self.session.over:
            self.session.report(link.driver, failed, now())

    def _tick(self) -> None:
        self.links.excuse(max(now() - self._ticked_s - 2 * TICK_S, 0))
        self._ticked_s = now()
        self._commands.clear()
        self.gate.refresh()
        for link, failed in self.links.lapsed(self.gate.admitted, now()):
            self._lose(link, failed)
        self._carry_out()
        if self._checkpointed != (answers := len(self.session.record.answers)):
            self._checkpointed = answers
            self.journal.checkpoint()

    def _carry_out(self) -> None:
        while effects := self.session.effects:
            self.session.effects = []
            for are_events, run in groupby(effects, lambda effect: isinstance(effect, Event)):
                if are_events:
                    self._write([effect for effect in run if isinstance(effect, Event)])
                else:
                    for command in run:
                        self._broadcast(encode(command))

    def _write(self, events: list[Event]) -> None:
        utc = utc_now()
        for event in events:
            event.fill(utc=utc)
        if self.journal.restore():
            self.session.remark(Noted(by=CONTROLLER, text=RESTORED), now())
        self.journal.append(events)

    def _broadcast(self, data: bytes) -> None:
        # The display first: the participant sees at once that the press was taken.
        for link in sorted(self.links.by_route.values(), key=lambda link: link.driver != DISPLAY):
            if link.online and not self.gate.send(link.route, data):
                self._lose(link, BROKEN)

    def _reply(self, route: bytes, message: Message) -> None:
        self.gate.send(route, encode(message))


def _not_allowed(sender: Invitation, what: str) -> str:
    return f"'{sender.name}' is invited as {sender.role}, and may not {what}. Ask for an experimenter's invitation."
