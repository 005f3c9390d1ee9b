"""Running the installed `psyrig` command, and watching its session from outside."""

import csv
import functools
import json
import os
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

PSYRIG = Path(sysconfig.get_path("scripts"), "psyrig")
PATIENCE_S = 90
NEEDS_ROOT = "This makes a small disk or network namespaces of its own, which needs root. Run it with sudo."


def require_root():
    if sys.platform == "win32":
        pytest.skip("needs the disks or network namespaces of Linux")
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NEEDS_ROOT)


def psyrig(*arguments, status=0, env=None, cwd=None):
    """What the command printed. It must end with `status`, and never with a traceback."""
    done = subprocess.run(
        [PSYRIG, *map(str, arguments)],
        env=os.environ | (env or {}),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=2 * PATIENCE_S,
    )
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout
    return done.stdout


def exported(data, *options):
    with tempfile.TemporaryDirectory() as folder:
        psyrig("export", data, "--out", out := Path(folder, "responses.csv"), *options)
        with out.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def events(journal, *kinds, after=0):
    """The journal's events as dictionaries, read with nothing but SQLite."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"{journal.as_uri()}?mode=rw", uri=True)) as db:
        rows = db.execute("SELECT kind, data FROM events WHERE number > ?", (after,)).fetchall()
        return [{"kind": kind, **json.loads(data)} for kind, data in rows if kind in kinds or not kinds]
    return []


def wait_until(condition, what="the condition", patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class SpoiltByChance(Exception):
    pass


def again_if_spoilt(test):
    """For a test that scripts every question. A busy machine may spoil one, which then rightly comes twice.

    Its `Run` needs `scripted=True`.
    """

    @functools.wraps(test)
    def attempts(tmp_path, **fixtures):
        for attempt in ("first", "second"):
            (folder := tmp_path / attempt).mkdir()
            with suppress(SpoiltByChance):
                return test(folder, **fixtures)
        return test(tmp_path, **fixtures)

    return attempts


class Output:
    """A file that takes what a process prints, and can be read meanwhile."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._path = Path(self._folder.name, "output")
        self.file = self._path.open("wb")

    def read(self):
        return self._path.read_bytes().decode(errors="replace").replace("\r\n", "\n")

    def close(self):
        self.file.close()
        self._folder.cleanup()


class Run:
    """`psyrig run` in the background. Leaving the block kills whatever is left of it."""

    def __init__(self, study, rig, *options, participant="P01", data=None, env=None, scripted=False, **popen):
        self.scripted = scripted
        data = data or Path(study).parent / "data"
        self.journal = Path(data, f"{participant}.sqlite").resolve()
        self.seen = max((event["number"] for event in events(self.journal)), default=0)
        self._output = Output()
        arguments = ["run", study, "--rig", rig, "--participant", participant, "--data", data, *options]
        self.process = psutil.Popen(
            [PSYRIG, *map(str, arguments)],
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=self._output.file,
            stderr=self._output.file,
            **popen,
        )
        self.ever = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in [self.process, *self.children(), *self.ever]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self._output.close()

    @property
    def output(self):
        return self._output.read()

    def children(self):
        with suppress(psutil.NoSuchProcess):
            # On Windows, psyrig.exe only starts Python.
            children = [child for child in self.process.children(recursive=sys.platform == "win32") if is_alive(child)]
            self.ever.update(children)
            return children
        return []

    def controllers(self):
        with suppress(psutil.NoSuchProcess):
            return [child for child in self.children() if "psyrig.controller" in child.cmdline()]
        return []

    def child(self, name):
        """The process of the controller, or of a driver that has joined."""
        if name == "controller":
            return self.controllers()[0]
        joined = [event for event in events(self.journal, "driver_joined") if event["driver"] == name]
        return psutil.Process(joined[-1]["facts"]["process"])

    def next(self, *kinds, **fields):
        """Wait for the first such event after the last one that this returned."""

        def found():
            ended = self._has_ended()
            new = events(self.journal, *kinds, after=self.seen)
            event = next((event for event in new if fields.items() <= event.items()), None)
            assert event or not ended, f"psyrig run ended before {kinds} {fields}:\n{self.output}"
            return event

        event = wait_until(found, f"{kinds} {fields}")
        self.seen = event["number"]
        return event

    def _has_ended(self):
        if self.scripted and events(self.journal, "spoilt"):
            raise SpoiltByChance
        return self.process.poll() is not None

    def end(self):
        """Wait for the command to end, make sure that it left no process behind, and return its status."""
        self.children()
        wait_until(self._has_ended, "psyrig run to end")
        wait_until(lambda: not any(map(is_alive, self.ever)), "its children to end", PATIENCE_S / 6)
        assert "Traceback" not in self.output, self.output
        return self.process.returncode
