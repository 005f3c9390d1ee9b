"""The `psyrig` command."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys

import typer

from ..study.errors import UserError, explaining_paths
from . import commands


def application() -> typer.Typer:
    """Every module under `commands` adds its commands, which import what they need only when they run."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return commands.app


def main() -> None:
    gc.set_threshold(50_000)  # imports and reports make many objects that all stay
    atexit.register(gc.freeze)  # searching them for cycles at the end takes 50 ms
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # a pipe on Windows cannot take θ or 日本語 otherwise
    try:
        with explaining_paths():
            application()(prog_name="psyrig")
    except KeyboardInterrupt:
        sys.exit(130)
    except UserError as error:
        sys.exit(str(error))
