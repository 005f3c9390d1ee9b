"""The I/O around the core, with a stand-in for its socket."""

import threading

import pytest

from psyrig.controller.gate import Arrival
from psyrig.controller.session import StateMachine
from psyrig.controller.shell import Shell
from psyrig.protocol.clock import now
from psyrig.protocol.keys import Invitation
from psyrig.protocol.messages import Hello, Online, Played, Pressed, Ready
from psyrig.records import journal
from support.core import make_session

OWNER = Invitation(name="owner", role="owner", public_key="key")
BOX = {"type": "cedrus", "port": "x", "choices": [1, 7], "test": False}
RIG = {"network": {"remote": ["display"], "port": 5555}, "buttons": [BOX]}


class ScriptedGate:
    def __init__(self):
        self.admitted, self.gone, self.released = {"key": OWNER}, set(), threading.Event()
        self.script = iter(())

    def receive(self, timeout_s):
        if step := next(self.script, None):
            return Arrival(step[0].encode(), OWNER, step[1])
        return self.released.set()

    def send(self, route, data):
        return route.decode() not in self.gone

    def refresh(self):
        pass


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_press_on_a_box_answers_nothing_once_the_remote_screen_is_gone(tmp_path, is_gone):
    started, opened = make_session(sounds=False, rig=RIG)
    session, gate = StateMachine(started, [], opened, now()), ScriptedGate()
    (written := journal.Journal(path := tmp_path / "P01.sqlite")).append([started])

    def script():
        for driver in opened.drivers:
            yield driver, Hello(driver=driver, instance=driver)
            yield driver, Online(facts={})
        while True:
            cue, is_question = session.cue.presentation.cue, not session.cue.screen
            yield "display", Ready(cue=cue, earliest_s=now())
            yield "display", Played(cue=cue, onsets_s=[now()], end_s=now())
            gate.gone = {"display"} if is_gone and is_question else set()
            yield "buttons", Pressed(cue=cue, time_s=now() + 1, position=0)
            if is_question:
                return

    gate.script = script()
    Shell(session, opened, written, gate, None).run(gate.released, linger_s=0)
    written.close()
    kinds = {event.kind for event in journal.read(path)}
    assert ("answered" in kinds, "driver_lost" in kinds) == (not is_gone, is_gone)
