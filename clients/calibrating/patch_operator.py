"""The person who calibrates a screen. They may type into the patch's window, since it can cover the terminal."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial

from ...calibration.display.profile import DisplayProfile
from ...drivers.display.patch import Patch
from ...study.display import DisplayRig

TYPED = {"PERIOD": ".", "COMMA": ",", "DECIMAL": ".", "SEPARATOR": ",", "SPACE": " ", "MINUS": "-", "SUBTRACT": "-"}


class PatchOperator:
    """The `Screen` and the `Operator` of a calibration. Esc in the window is like Ctrl-C."""

    def __init__(self, patch: Patch, settle_s: float) -> None:
        self.patch, self.settle_s, self.status = patch, settle_s, ""
        self._draw: Callable[[str], object] = partial(patch.flash, True)

    def show(self, draw: Callable[[str], object]) -> None:
        """Draw a picture, and wait until its light has settled. `draw` takes the text to go with it."""
        self._draw = draw
        draw(self.status)
        self._keys(self.settle_s)

    def show_values(self, patch: Sequence[float], background: Sequence[float]) -> None:
        self.show(partial(self.patch.show_values, patch, background))

    def show_luminance(self, profile: DisplayProfile, patch_cd_m2: float, around_cd_m2: float) -> None:
        self.show(partial(self.patch.show_luminance, profile, patch_cd_m2, around_cd_m2))

    def idle(self) -> None:
        self._keys(0)

    def ask(self, request: str) -> str:
        while sys.stdin.isatty() and not self._lines.empty():  # typed too early, so for something else
            self._lines.get()
        request = f"{self.status}. {request}" if self.status else request
        self._draw(request)
        print(request, flush=True)
        typed = ""
        while self._lines.empty():
            for key in (key.removeprefix("NUM_") for key in self._keys(0.02)):
                if key in ("ENTER", "RETURN"):
                    return typed
                typed = typed[:-1] if key == "BACKSPACE" else typed + TYPED.get(key, key if key.isdigit() else "?")
                self._draw(f"{request}\n{typed}")
        return self._lines.get()

    def _keys(self, wait_s: float) -> list[str]:
        keys = self.patch.wait(wait_s)
        if "ESCAPE" in keys:
            raise KeyboardInterrupt
        return [key for key in keys if not key.endswith(("SHIFT", "LOCK"))]

    @cached_property
    def _lines(self) -> queue.SimpleQueue[str]:
        lines: queue.SimpleQueue[str] = queue.SimpleQueue()

        def collect() -> None:  # not from `sys.stdin`, whose lock would keep Python from ending
            with suppress(OSError), open(os.dup(0), "rb", buffering=0) as terminal:  # noqa: PTH123
                for line in terminal:
                    lines.put(line.decode(errors="replace").strip())

        threading.Thread(target=collect, daemon=True).start()
        return lines


@contextmanager
def patch_operator(display: DisplayRig, patch_area: float = 0.05, settle_s: float = 0.0) -> Iterator[PatchOperator]:
    with closing(Patch(display, patch_area)) as patch:
        yield PatchOperator(patch, settle_s)
