"""Reading a user's file, with messages that say where it is wrong."""

import difflib
import hashlib
import re
import tomllib
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import webencodings
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .errors import Findings, UserError

M = TypeVar("M", bound=BaseModel)
Location = tuple[str | int, ...]

LARGEST_TOML_BYTES = 5_000_000
MOST_MISTAKES = 100


def read_bytes(path: Path, largest_bytes: int) -> bytes:
    try:
        if path.stat().st_size > largest_bytes:
            raise UserError(f"{path} is larger than {largest_bytes // 10**6} MB, the limit for such a file.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, largest_bytes: int, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 with its mark. The older code pages cannot be told apart, and a guess would garble names."""
    try:
        return webencodings.decode(read_bytes(path, largest_bytes), "utf-8", errors)[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: this is not UTF-8, and the file does not say which alphabet its letters are from. "
            "Save it again as UTF-8; Excel calls that 'CSV UTF-8'."
        ) from error


def portable(path: str) -> str:
    """A path from a user's file, with forward slashes."""
    escapes = str.maketrans({"\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t", "\\": "/"})
    return path.translate(escapes)  # TOML reads the \t of "sounds\tone.wav" as a tab


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def verified(folder: Path, file: str, expected_sha256: str) -> Path:
    """The path of a stimulus file that still holds what the session recorded."""
    path = folder / file
    if sha256(path) != expected_sha256:
        raise UserError(f"{path} differs from the file that this session began with. Put the original back.")
    return path


def suggestion(word: str, known: Iterable[str]) -> str:
    """` Did you mean 'x'?`, or else the list of what is known."""
    known = list(known)
    if close := _closest(word, known):
        return f" Did you mean '{close}'?"
    return f" Known: {', '.join(known[:30])}." if known else ""


def read_toml(path: Path, model: type[M], findings: Findings) -> M | None:
    """The file as `model`. A wrong key becomes a problem and is left out, so that checking can go on."""
    with findings.catching():
        data = _parse(path)
        removed: list[Location] = []
        for _ in range(MOST_MISTAKES):
            try:
                return model.model_validate(data)
            except ValidationError as failure:
                errors = failure.errors()
            # One at a time, since each removal changes the places of the others. A misspelt key may be a missing one.
            if unknown := next((error for error in errors if error["type"] == "extra_forbidden"), None):
                _respell(path, model, data, unknown, findings)
            elif wrong := [error for error in errors if error["type"] != "missing"]:
                _remove(path, data, max(wrong, key=lambda error: len(_follow(data, error)[0])), removed, findings)
            else:
                for error in errors:
                    place, key = _follow(data, error)[0], error["loc"][-1]
                    if (*place, key) not in removed:
                        findings.problem(f"{path}: {_dotted(place) or 'the file'} lacks the key '{key}'. Add it.")
                break
    return None


def read_whole(path: Path, model: type[M]) -> M:
    """The file as `model`, or all its problems."""
    found = read_toml(path, model, findings := Findings())
    findings.raise_problems()
    assert found
    return found


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path, LARGEST_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
        remedy = "Mend that line."
        if "\\" in line:
            remedy = "Write paths with forward slashes: " + re.sub(r"\\+", "/", line)
        elif re.search(r"=\s*-?\d+,\d+", line):
            remedy = "Write numbers with a decimal point: " + re.sub(r"(\d),(\d)", r"\1.\2", line)
        elif re.search("[“”„‘’]", line):
            remedy = "Use straight quotes: " + re.sub("[“”„‘’]", '"', line)
        raise UserError(f"{path} is not valid TOML: {error}. {remedy}") from error


def _respell(path: Path, model: type[BaseModel], data: Any, error: ErrorDetails, findings: Findings) -> None:
    place, parent = _follow(data, error)
    key, known = str(place[-1]), _keys_at(model, place[:-1])
    value, close = parent.pop(key), _closest(key, known)
    if close != key.lower() or close in parent:  # other letter case is no mistake
        findings.problem(f"{path}: unknown key '{_dotted(place)}'.{suggestion(key, known)}")
    if close and close != key:
        parent.setdefault(close, value)


def _remove(path: Path, data: Any, error: ErrorDetails, removed: list[Location], findings: Findings) -> None:
    place, parent = _follow(data, error)
    if place == ("version",):
        raise UserError(f"{path} has version {error['input']!r}, which this psyrig cannot read. Update psyrig.")
    shown = "" if isinstance(error["input"], dict) else f" = {error['input']!r:.60}"
    problem = f"{path}: {_dotted(place)}{shown}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
    if not place:
        raise UserError(problem)
    if not any(len(inner) > len(place) and inner[: len(place)] == place for inner in removed):  # else it just follows
        findings.problem(problem)
    removed.append(place)
    del parent[place[-1]]


def _follow(data: Any, error: ErrorDetails) -> tuple[Location, Any]:
    """The parts of an error's location that exist in the data (pydantic adds type names), and the last container."""
    place: Location = ()
    parent = None
    for part in error["loc"]:
        if part in _keys(data):
            place, parent, data = (*place, part), data, data[part]
    return place, parent


def _dotted(place: Location) -> str:
    return ".".join(f"{part + 1}" if isinstance(part, int) else part for part in place)


def _keys(data: object) -> Container[str | int]:
    return data if isinstance(data, dict) else range(len(data) if isinstance(data, list) else 0)


def _keys_at(model: type[BaseModel], place: Location) -> list[str]:
    models = [model]
    for part in place:
        inner = [m.model_fields[part].annotation for m in models if isinstance(part, str) and part in m.model_fields]
        models = [found for annotation in inner for found in _models_in(annotation)] or models
    return list(dict.fromkeys(key for m in models for key in m.model_fields))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _closest(word: str, known: list[str]) -> str | None:
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return by_lower[close[0]] if close else None
