"""The `psyrig` command."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from typing import Any

import typer

from ..study.errors import UserError, explaining_paths
from . import commands


def application() -> typer.Typer:
    """Every module under `commands` adds its commands, which import what they need only when they run."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return commands.app


def _without_types_for_flags(command: Any) -> Any:
    """Typer's help prints <bool> after a flag, as if it took a value."""
    for option in command.get_params(typer.Context(command)):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _without_types_for_flags(subcommand)
    return command


def main() -> None:
    gc.set_threshold(50_000)  # imports and reports make many objects that all stay
    atexit.register(gc.freeze)  # searching them for cycles at the end takes 50 ms
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # a pipe on Windows cannot take θ or 日本語 otherwise
    try:
        with explaining_paths():
            _without_types_for_flags(typer.main.get_command(application()))(prog_name="psyrig")
    except KeyboardInterrupt:
        sys.exit(130)
    except UserError as error:
        sys.exit(str(error))
