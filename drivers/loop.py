"""The loop that every driver runs: it joins a controller, and translates between messages and its device."""

import os
import secrets
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from ..protocol import messages
from ..protocol.channel import Channel
from ..protocol.clock import now
from ..protocol.connection import Connection, has_appeared
from ..protocol.lifeline import Unwanted
from ..protocol.wire import Message
from ..study.errors import UserError
from ..study.triggers import TriggerRig
from .copies import verify_copies
from .device import Controllable, Device, DeviceLost, Hinting, Preloading, Presenting
from .heartbeat import Heartbeat, watchdog
from .onsets import Onsets

CLOSING_S = 5.0

Report = messages.Played | messages.Pressed | messages.Switched | messages.Dropped | messages.Began | messages.Pulsed


class Driver:
    """Serves one controller, once. Every recovery is a fresh process, so no half-open device is reused."""

    def __init__(
        self,
        name: str,
        device: Device,
        connection_file: Path,
        released: threading.Event,
        stimuli_folder: Path = Path(),
        triggers: TriggerRig | None = None,
    ) -> None:
        self.name, self.device, self.released = name, device, released
        self.presenter = device if isinstance(device, Presenting) else None
        self.preloader = device if isinstance(device, Preloading) else None
        self.controllable = device if isinstance(device, Controllable) else None
        self.hinter = device if isinstance(device, Hinting) else None
        self.stimuli_folder, self.triggers = stimuli_folder, triggers
        for kind in (messages.Stage, messages.Prepare):  # their validators, while the controller is still starting
            kind.model_rebuild()
        while not has_appeared(connection_file):
            time.sleep(0.005)
        connection = Connection.read(connection_file)
        self.instance = secrets.token_hex(8)
        self.channel = Channel(connection)
        self.heartbeat = Heartbeat(connection, self.instance)
        self.cue = 0
        self._opened = ExitStack()

    def run(self) -> None:
        try:
            if stage := self._join():
                with self._opened:
                    self._set_up(stage)
                    self._serve()
        except UserError as error:
            self.channel.send(messages.Failed(reason=str(error)))
            time.sleep(0.1)  # lets the message leave before the process ends
            if not isinstance(error, DeviceLost):  # closing what has vanished can hang
                self._close()
            raise
        self._close()
        if self.heartbeat.refusal:
            raise UserError(self.heartbeat.refusal)

    def _set_up(self, stage: messages.Stage) -> None:
        self.heartbeat.reset_watchdog()
        self.heartbeat.start()
        connection = self.channel.connection
        guest = {} if connection.role == "owner" else {"invitation": connection.name}
        if guest:  # the launcher has just hashed the files of its own drivers
            verify_copies(self.name, stage, self.stimuli_folder, self.heartbeat.reset_watchdog)
        self.onsets = Onsets(self.name, self.device, stage, self.triggers)
        self._opened.callback(self.onsets.close)
        facts = self.device.setup(stage)
        self.heartbeat.synchronised.wait()
        self.channel.send(messages.Online(facts={**facts, **guest, "process": os.getpid()}))

    def _close(self) -> None:
        # A device may vanish while it is closed, which must not hide why the driver ends.
        with watchdog(CLOSING_S), suppress(Exception):
            if self.presenter:
                self.presenter.halt()
            self.device.close()

    def _join(self) -> messages.Stage | None:
        asked_s = -float("inf")
        while not self.released.is_set():
            if now() - asked_s > 1 and self.channel.is_connected:
                self.channel.send(messages.Hello(driver=self.name, instance=self.instance))
                asked_s = now()
            match self.channel.receive(0.05):
                case messages.Stage() as stage:
                    self.channel.breaks = 0
                    return stage
                case messages.Outcome(refusal=refusal):
                    raise Unwanted(f"The controller refuses this driver: {refusal}")
        return None

    def _serve(self) -> None:
        # A break has lost messages, and the controller knows a driver only by its connection.
        while not (self.released.is_set() or self.heartbeat.orphaned or self.channel.breaks):
            self.heartbeat.reset_watchdog()
            for report in self.device.poll():
                if isinstance(report, messages.Played):  # its onsets come first
                    self._report_onsets()
                elif isinstance(report, messages.Switched) and report.action == "switch":
                    self.onsets.switch(report.position, report.time_s)
                self._report(report)
            self._report_onsets()
            wait_s = self.device.wait_s
            while command := self.channel.receive(wait_s):
                self._obey(command)
                wait_s = 0

    def _obey(self, command: Message) -> None:
        try:
            match command:
                case messages.Prepare():
                    self._prepare(command)
                case messages.Start(cue=self.cue) if self.presenter:
                    self.presenter.start(start_s := self.heartbeat.line.ours(command.start_s))
                    self.onsets.start(start_s)
                case messages.Upcoming(cue=self.cue) if self.preloader:
                    self.preloader.preload(command.sources)
                case messages.Control(cue=self.cue) if self.controllable:
                    command.time_s = self.heartbeat.line.ours(command.time_s)
                    self.controllable.control(command)
                case messages.Hint(cue=self.cue) if self.hinter:
                    self.hinter.hint(command.text)
        except DeviceLost:
            raise
        except UserError as error:
            self.channel.send(messages.Declined(cue=self.cue, reason=str(error)))
            self.cue = 0  # so that no `Start` can present what was declined

    def _prepare(self, presentation: messages.Prepare) -> None:
        self.cue = presentation.cue
        self.onsets.prepare(presentation)
        if self.presenter:
            self.presenter.halt()
            if (notice_s := self.presenter.prepare(presentation)) is not None:
                self.channel.send(messages.Ready(cue=self.cue, earliest_s=self.heartbeat.line.theirs(now() + notice_s)))

    def _report_onsets(self) -> None:
        for report in self.onsets.poll():
            self._report(report)

    def _report(self, report: Report) -> None:
        """Send it with the present cue, and with its moments on the controller's clock."""
        theirs = self.heartbeat.line.theirs
        report.cue = self.cue
        match report:
            case messages.Played():
                report.onsets_s, report.end_s = list(map(theirs, report.onsets_s)), theirs(report.end_s)
            case messages.Began():
                report.onsets_s = list(map(theirs, report.onsets_s))
            case messages.Pulsed():
                report.due_s, report.sent_s = theirs(report.due_s), theirs(report.sent_s)
            case _:
                report.time_s = theirs(report.time_s)
        self.channel.send(report)
