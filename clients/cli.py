"""The `psyrig` command."""

import atexit
import errno
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import TYPE_CHECKING, Any

from ..controller.launching.children import start_spares
from ..study.errors import UserError, explaining_paths

if TYPE_CHECKING:
    import typer

ENDLESS = {"watch"}  # commands that only print, and that nothing but a closed pipe may end
OUT_OF_MEMORY = (
    "psyrig ran out of memory. Close other programs, or use a computer with more. "
    "A fit needs less for a part of the table (--where), or without intervals and tests (--estimates-only)."
)


class _Pipe(io.FileIO):
    """Output whose reader may leave, as `head` does. The command still has a session to run or a file to write."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
                raise
            return len(data)


def _output(stream: Any) -> Any:
    """In UTF-8, as a pipe on Windows cannot take θ or 日本語 otherwise."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if stream.isatty() or ENDLESS.intersection(sys.argv[1:2]):
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, "utf-8", stream.errors, line_buffering=True)


def application() -> "typer.Typer":
    """Every module under `commands` adds its commands, which import what they need only when they run."""
    from . import commands

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return commands.app


def _without_types_for_flags(command: Any) -> Any:
    """Typer's help prints <bool> after a flag, as if it took a value."""
    for option in command.get_params(command.context_class(command)):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _without_types_for_flags(subcommand)
    return command


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # each process would search all packages for them
    gc.set_threshold(50_000)  # imports and reports make many objects that all stay
    atexit.register(gc.freeze)  # searching them for cycles at the end takes 50 ms
    sys.stdout, sys.stderr = _output(sys.stdout), _output(sys.stderr)
    spare = start_spares() if sys.argv[1:2] == ["run"] else None  # before anything else is loaded
    from typer.main import get_command

    try:
        with explaining_paths():
            _without_types_for_flags(get_command(application()))(prog_name="psyrig", obj=spare)
    except KeyboardInterrupt:
        sys.exit(130)
    except UserError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
