"""The controller process."""

import gc
import platform
import threading
from functools import partial
from importlib import metadata
from itertools import islice

from ..protocol import events, keys, messages
from ..protocol.clock import now, utc_now
from ..protocol.connection import withdraw
from ..protocol.lifeline import run_child
from ..records import journal as journals
from ..study import plugins
from ..study.rig import Rig
from ..study.study import Study
from .enrol import enrol
from .gate import Gate
from .job import ControllerJob
from .preparer import Preparer
from .procedures import procedure_of
from .session import StateMachine
from .shell import Shell

LIBRARIES = ["psyrig", "numpy", "scipy", "pyzmq", "sounddevice", "soundfile", "soxr", "pyglet", "pillow", "pyserial"]
FIRST_NEEDED = [ControllerJob, Study, Rig, events.Started, events.Opened, messages.Stage, messages.Prepare]


def versions() -> dict[str, str]:
    system = {"python": platform.python_version(), "system": f"{platform.system()} {platform.release()}"}
    return {name: metadata.version(name) for name in LIBRARIES} | system


def control(versions: dict[str, str], line: str, released: threading.Event) -> None:
    gc.disable()  # until the journal is replayed: nearly all that is made by then stays
    job = ControllerJob.model_validate_json(line)
    procedure = procedure_of(job.started.study)
    packages = (plugins.package(*plugin) for plugin in procedure.plugins(job.started.study).items())
    job.opened.versions = versions | dict(packages)
    journal = journals.Journal(job.journal)
    started = enrol(journal, job.started, job.seed, now(), utc_now(), job.opened.sources)
    journal.upgrade()
    history, is_slow = islice(journals.read(job.journal), 1, None), procedure.is_slow(started)
    session = StateMachine(started, history, job.opened, now(), awaits_blocks=is_slow)
    # A long replay happens now, before any driver waits for a heartbeat, or else on the preparer's thread.
    if session.sequencer.next_block() is not None and not is_slow:
        session.sequencer.next_question()
    gate = Gate(job.opened.rig.network, str(job.journal.resolve()))
    shell = Shell(session, job.opened, journal, gate, Preparer(session, job.journal) if is_slow else None)
    keys.announce(gate.connection, job.connection)
    gc.enable()
    gc.freeze()  # what is loaded by now stays, so no collection need walk it while a participant waits
    try:
        shell.run(released, job.linger_s)
    finally:
        withdraw(job.connection)
        journal.close()
        gate.close()


if __name__ == "__main__":
    for model in FIRST_NEEDED:  # these and the versions are made while the launcher is still inspecting the stimuli
        model.model_rebuild()
    plugins.names("procedures")
    run_child(partial(control, versions()))
