"""How a child process gets its job, and ends with its parent.

The parent holds the child's standard input open. However the parent ends, the system closes that pipe.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from ..study.errors import UserError, explaining_paths

GRACE_S = 1.5
REASON = "psyrig: "  # marks, among what libraries print, why the child gave up
UNWANTED = 3  # the exit status after `Unwanted`


class Unwanted(UserError):
    """The controller refuses this driver, so that trying again is of no use before the next session."""


def run_child(work: Callable[[str, threading.Event], None]) -> NoReturn:
    """Call `work` with the job's line and an event that is set when the parent has let go."""
    gc.freeze()  # what was imported stays
    gc.enable()
    # On Windows, a read that blocks on standard input itself stalls the loading of libraries.
    pipe = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    released = threading.Event()

    def watch() -> None:
        pipe.read()
        released.set()
        time.sleep(GRACE_S)
        _end_at_once(1)

    if job := pipe.readline():
        threading.Thread(target=watch, daemon=True).start()
        try:
            with explaining_paths():
                work(job, released)
        except UserError as error:
            give_up(str(error), UNWANTED if isinstance(error, Unwanted) else 1)
    _end_at_once(0)


def give_up(reason: str, status: int = 1) -> NoReturn:
    """Tell the parent why, and end."""
    sys.stderr.buffer.write(f"\n{REASON}{reason}\n".encode(errors="backslashreplace"))
    sys.stderr.flush()
    _end_at_once(status)


def _end_at_once(status: int) -> NoReturn:
    """Run no exit handlers, as those of a library whose device has vanished can hang."""
    if sys.platform == "win32":  # there even os._exit runs those of each DLL, after it has ended our watching thread
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), status)
    os._exit(status)
