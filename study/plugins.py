"""Samplers, procedures, response boxes and light meters, by their entry points. psyrig's own register the same way."""

import traceback
from functools import cache
from importlib import metadata
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, NamedTuple

from .errors import UserError
from .files import suggestion

Group = Literal["samplers", "procedures", "boxes", "meters"]
NOUNS: dict[Group, str] = {"samplers": "sampler", "procedures": "procedure", "boxes": "box", "meters": "meter"}


class PluginFailed(UserError):
    """A plug-in raised an error, or returned something that psyrig cannot use."""


def names(group: Group) -> list[str]:
    """Return the names that are installed."""
    return list(dict.fromkeys(point.name for point in _installed().select(group=f"psyrig.{group}")))


@cache
def load(group: Group, name: str) -> Any:
    """Import what this name stands for."""
    point = _entry_point(group, name)
    with blamed(group, name):
        return point.load()


@cache
def package(group: Group, name: str) -> tuple[str, str]:
    """Return the name and the version of the package that provides it."""
    distribution = _entry_point(group, name).dist
    assert distribution
    return distribution.name, distribution.version


def version(group: Group, name: str) -> str:
    """Return them in words, such as `mylab 1.2`."""
    return " ".join(package(group, name))


class blamed(NamedTuple):
    """A context that turns a failure in a plug-in's code into an error that names it. A `UserError` explains itself."""

    group: Group
    name: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, (Exception, SystemExit)) and not isinstance(error, UserError):
            place = traceback.extract_tb(trace)[-1]
            raise PluginFailed(
                f"The {NOUNS[self.group]} '{self.name}' of {version(*self)} failed in {Path(place.filename).name}, "
                f"line {place.lineno}. {type(error).__name__}: {error}"
            ) from error


@cache
def _installed() -> Any:
    return metadata.entry_points()


def _entry_point(group: Group, name: str) -> metadata.EntryPoint:
    found = list(_installed().select(group=f"psyrig.{group}", name=name))
    if not found:
        raise UserError(f"There is no {NOUNS[group]} '{name}'.{suggestion(name, names(group))}")
    if len(found) > 1:
        packages = " and ".join(point.dist.name for point in found if point.dist)
        raise UserError(f"The packages {packages} each have a {NOUNS[group]} '{name}'. Rename or uninstall one.")
    return found[0]
