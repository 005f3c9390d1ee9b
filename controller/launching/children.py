"""Child processes that cannot outlive this one; `protocol.lifeline` is their half."""

import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from ...protocol.lifeline import GRACE_S, REASON

KEPT_LINES = 200
# As `python -m`, but with no garbage collection among the imports, which would take a tenth of their time.
START = "import gc, runpy, sys; gc.disable(); runpy.run_module(sys.argv[1], run_name='__main__')"
# Pools of numerical threads would compete with the devices, and sum in an order of their own.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}


class Child:
    """Starts at once and loads its code, then waits for `assign`."""

    def __init__(self, package: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, f"psyrig.{package}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # not a file, because a full disk must not swallow the message about it
            stderr=subprocess.STDOUT,
            env={**os.environ, **ONE_THREAD, "PYTHONIOENCODING": "utf-8"},
            # In a group of its own, it does not see Ctrl-C: the launcher ends the session in order.
            process_group=None if sys.platform == "win32" else 0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.was_killed = False  # by us; on Windows, its status looks like a crash
        self._lines: deque[bytes] = deque(maxlen=KEPT_LINES)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def assign(self, job: str) -> None:
        with suppress(OSError):  # it has died; whoever watches it will see that
            assert self.process.stdin
            self.process.stdin.write(job.encode() + b"\n")
            self.process.stdin.flush()

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def complaint(self) -> str:
        """Return why it gave up, if it said so."""
        return self._printed().partition(REASON)[2].strip()

    def cause_of_end(self) -> str:
        if complaint := self.complaint():
            return complaint
        if self.was_killed:
            return "its process stopped answering, and was ended."
        code = self.process.returncode
        if code < 0:
            return f"its process was killed (signal {-code})."
        last_lines = "\n".join(self._printed().strip().splitlines()[-12:]) if code else ""
        return f"its process ended (status {code}).\n{last_lines}".strip()

    def _printed(self) -> str:
        self._reader.join(timeout=1)
        return b"".join(self._lines.copy()).decode(errors="replace")

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            for line in pipe:
                self._lines.append(line)

    def release(self) -> None:
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()

    def kill(self) -> None:
        self.was_killed |= not self.has_ended
        self.process.kill()
        self.process.wait()


def start_spares() -> list[Child]:
    """Return a controller and a driver for a session, which load while this process does."""
    return [Child("controller"), Child("drivers")]


def end(children: Iterable[Child]) -> None:
    """Let the children close their devices, and kill any that cannot."""
    children = list(children)
    for child in children:
        child.release()
    deadline_s = time.monotonic() + GRACE_S
    for child in children:
        try:
            child.process.wait(max(deadline_s - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
