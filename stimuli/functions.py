"""Running a study's own Python functions, which make sounds and pictures.

Code comes only from the study's folder on this machine. A message can name a function but never carry one, and a
name counts only if a study file in that folder has it too.
"""

from __future__ import annotations  # so that a study of files starts without numpy.random

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from ..study.errors import Findings, UserError
from ..study.files import located, portable, read_bytes, sha256, suggestion
from ..study.functions import Function, is_function

MAX_CODE_BYTES = 5_000_000


def find(folder: Path, cell: str) -> Function:
    """Return the function that a cell such as `stimuli.py:chirp` names, without running it."""
    file, _, name = portable(cell).rpartition(":")
    return Function(file=file, name=name, sha256=sha256(_inside(folder, file)))


def call(
    folder: Path, function: Function, parameters: Mapping[str, float | str], random: np.random.Generator, scale: float
) -> np.ndarray:
    """Run a study's function, and return its finite numbers.

    `scale` is the sample rate for a sound, and the pixels per degree for a picture.
    """
    run = _load(folder, function.file, function.name, function.sha256)
    with _blamed(function):
        values = np.array(run(dict(parameters), random, scale))
    if values.dtype.kind not in "fiub" or not values.ndim or not values.size:
        raise UserError(f"{function} returned no array of real numbers. End it with a line like `return samples`.")
    if not np.isfinite(values).all():
        raise UserError(f"{function} returned NaN or infinity. Mend it for the parameters {dict(parameters)}.")
    return values.astype(float)


@cache
def _load(folder: Path, file: str, name: str, digest: str) -> Callable[..., object]:
    function, path = Function(file=file, name=name, sha256=digest), _inside(folder, file)
    if str(function) not in _named_in(folder):
        raise UserError(
            f"No study file in {folder.resolve()} names {function}, so it is not run. Copy the study there."
        )
    code = read_bytes(path, MAX_CODE_BYTES)  # what is hashed is what runs
    if hashlib.sha256(code).hexdigest() != function.sha256:
        raise UserError(f"{path} differs from the file that this session began with. Put the original back.")
    module = ModuleType(f"psyrig_study_{function.sha256}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    with _blamed(function):
        exec(compile(code, function.file, "exec"), vars(module))
    defined: dict[str, Callable[..., object]] = {name: value for name, value in vars(module).items() if callable(value)}
    if function.name not in defined:
        raise UserError(f"{function.file} has no function '{function.name}'.{suggestion(function.name, defined)}")
    return defined[function.name]


def _inside(folder: Path, file: str) -> Path:
    path = folder / located(folder, file)
    if not path.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{file} lies outside the study's folder, and only code inside it is run. Move it there.")
    return path


def _named_in(folder: Path) -> set[str]:
    """Return every function that the study files of a folder name."""
    from ..study.stimuli import written_rows
    from ..study.study import Study
    from ..study.toml import read_toml

    cells = []
    for path in folder.glob("*.toml"):
        if study := read_toml(path, Study, Findings()):
            cells.append(study.picture.pattern or "")
            cells += [cell for _, row in written_rows(study, path, Findings()) for cell in row.values()]
    return {portable(cell) for cell in cells if is_function(cell)}


@contextmanager
def _blamed(function: Function) -> Iterator[None]:
    """Turn a failure in the user's code into an error that names its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == function.file]
        where = f" in line {lines[-1]}" if lines else ""
        raise UserError(f"{function} failed{where} ({type(error).__name__}: {error}). Mend it.") from error
