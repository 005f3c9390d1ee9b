"""A driver process."""

import gc
import importlib
import threading

from ..protocol.jobs import DriverJob
from ..protocol.lifeline import run_child
from .device import Device
from .heartbeat import watchdog
from .loop import Driver
from .timer import raise_timer


def open_device(job: DriverJob) -> Device:
    kind = job.driver.partition("-")[0]
    if kind == "observer" or (job.rig.virtual and kind != "buttons"):
        kind = "virtual"
    return importlib.import_module(f".{kind}.device", __package__).open_device(job)


def drive(line: str, released: threading.Event) -> None:
    gc.disable()  # nearly all that the device's libraries make stays, so no collection need ever walk it
    job = DriverJob.model_validate_json(line)
    raise_timer()
    with watchdog():
        device = open_device(job)
    gc.freeze()
    gc.enable()
    Driver(job.driver, device, job.connection, released, job.stimuli_folder, job.rig.triggers).run()


if __name__ == "__main__":
    run_child(drive)
