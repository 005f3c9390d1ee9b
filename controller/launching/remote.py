"""`psyrig driver`: one device for a controller on another machine. The device is open only while there is one."""

import time
from pathlib import Path
from typing import NoReturn

from ...protocol.channel import Channel
from ...protocol.client import read_clock
from ...protocol.connection import Connection
from ...protocol.jobs import DriverJob
from ...protocol.lifeline import UNWANTED
from ...protocol.messages import Ping, Pong
from ...study.errors import UserError
from ...study.files import suggestion
from ...study.rig import read_whole_rig
from .children import Child, end
from .supervisor import RETRY_S

MAX_RETRY_S = 8.0
WORKED_S = 30.0  # a driver that lasted this long has met a new fault, not the same one again


def serve(name: str, file: Path, rig_path: Path, stimuli: Path | None) -> NoReturn:
    connection, job = Connection.read(file), _job(name, file, rig_path, stimuli)
    if connection.role not in ("driver", "owner"):
        raise UserError(f"{file} invites a {connection.role}, who may not drive a device. Ask for the role driver.")
    said, retry_s = "", RETRY_S
    while True:
        child = Child("drivers")  # it loads meanwhile
        try:
            if not read_clock(connection):
                print(f"Waiting for a session at {connection.address}. Ctrl-C ends this driver.", flush=True)
                said, retry_s = "", RETRY_S
                while not read_clock(connection):
                    pass
            if not said:
                print(f"Running {name} for the session at {connection.address}.", flush=True)
            started_s = time.monotonic()
            child.assign(job.model_dump_json())
            while not child.has_ended:
                time.sleep(0.05)
            cause = child.cause_of_end() if child.process.returncode else ""
        finally:
            end([child])
        is_there = bool(read_clock(connection))  # raises if the cause was a revoked key
        is_unwanted = child.process.returncode == UNWANTED
        if cause and cause != said:
            print(cause if is_unwanted else f"The {name} driver has stopped: {cause}", flush=True)
        said = cause
        if is_there and is_unwanted:  # the next session may want it
            _outwait(connection)
            said = ""
        elif is_there:
            retry_s = RETRY_S if time.monotonic() - started_s > WORKED_S else retry_s
            time.sleep(retry_s)
            retry_s = min(2 * retry_s, MAX_RETRY_S)


def _outwait(connection: Connection) -> None:
    """Return when this controller is gone, however soon the next one follows."""
    heard_s = time.monotonic()
    with Channel(connection) as channel:
        while not channel.breaks and time.monotonic() - heard_s < MAX_RETRY_S:
            channel.send(Ping(instance="", sent_s=0))
            if isinstance(channel.receive(RETRY_S), Pong):
                heard_s = time.monotonic()
                channel.receive(RETRY_S)  # a pause that a break cuts short


def _job(name: str, file: Path, rig_path: Path, stimuli: Path | None) -> DriverJob:
    rig = read_whole_rig(rig_path)
    known = ["audio", "display", *rig.boxes()] if rig.audio else ["display", *rig.boxes()]
    if name not in known:
        raise UserError(f"{rig_path} describes no device for a driver '{name}'.{suggestion(name, known)}")
    if rig.virtual and name not in rig.boxes():
        raise UserError(f"{rig_path} is a virtual rig, whose {name} would present nothing. Remove `virtual = true`.")
    if stimuli and not stimuli.exists():
        raise UserError(f"--stimuli: there is no folder {stimuli}. Copy the study's folder to this machine.")
    folder = rig_path.resolve().parent
    stimuli = (stimuli.parent if stimuli.is_file() else stimuli).resolve() if stimuli else folder
    return DriverJob(driver=name, rig=rig, rig_folder=folder, stimuli_folder=stimuli, connection=file.resolve())
