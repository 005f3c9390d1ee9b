"""Rewrite the generated parts of the manual from the source: `python docs/make_reference.py`.

In a page, each part stands between a comment that names it, such as `<!-- keys study.design -->`, and `<!-- end -->`.
"""

import ast
import enum
import inspect
import json
import re
import tempfile
import typing
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import typer.main
from pydantic import BaseModel

from psyrig.clients.cli import application
from psyrig.clients.commands.examples import Example
from psyrig.clients.demo import write_example
from psyrig.records.tables.codebook import MEANINGS
from psyrig.study import plugins, recipes
from psyrig.study.buttons import Box
from psyrig.study.display import Look, PictureSettings
from psyrig.study.meters import MeterRig
from psyrig.study.rig import Rig
from psyrig.study.study import Study

PAGES = sorted(Path(__file__).parent.rglob("*.md"))
PART = re.compile(r"(?ms)^<!-- (?!end)([^\n]+) -->\n.*?^<!-- end -->")
PANELS = ["Run", "Analyse", "Set up"]
TYPES = {"string": "text", "object": "table", "array": "list"}

Settings = type[BaseModel]
Keys = tuple[Settings, list[str]]  # a model, and those of its keys that one table lists


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, *rows]]
    lines = [f"| {line} |".replace("|  |", "| |") for line in lines]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _inner_model(annotation: Any) -> Settings | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner_model, typing.get_args(annotation))), None)


@cache
def descriptions(model: Settings) -> dict[str, str]:
    """Return the string that stands under each field of the model and its bases."""
    found = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for field, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def _nested(name: str, model: Settings) -> Iterator[tuple[str, Keys]]:
    inner = {key: found for key, field in model.model_fields.items() if (found := _inner_model(field.annotation))}
    yield name, (model, [key for key in model.model_fields if key not in inner or key in descriptions(model)])
    for key, found in inner.items():
        yield from _nested(f"{name}.{key}", found)


def _beyond(model: Settings, base: Settings = BaseModel) -> Keys:
    """Leave out the keys that the base's table describes."""
    described = descriptions(base).items()
    return model, [key for key in model.model_fields if (key, descriptions(model).get(key)) not in described]


@cache
def settings() -> dict[str, Keys]:
    """Return every table of settings, under the name by which a page asks for it."""
    tables = dict([*_nested("study", Study), *_nested("rig", Rig)])
    tables |= {"study.picture": _beyond(PictureSettings, Look), "study.picture.look": _beyond(Look)}
    tables |= {"generator": _beyond(recipes.BuiltInRecipe), "generator.mix": _beyond(recipes.MixRecipe)}
    tables |= {f"generator.{name}": _beyond(each, recipes.BuiltInRecipe) for name, each in recipes.BUILT_IN.items()}
    for group, base in {"procedures": BaseModel, "samplers": BaseModel, "boxes": Box, "meters": MeterRig}.items():
        for name in plugins.names(group):
            if plugins.package(group, name)[0] == "psyrig":
                plugin = plugins.load(group, name)
                own = getattr(plugin, "Settings" if base is BaseModel else "SETTINGS", base)
                tables[f"{group}.{name}"] = _beyond(own, base)
    return {name: keys for name, keys in tables.items() if keys[1]}


def _number(value: float) -> str:
    return f"{value:g}".replace("-", "−")


def _values(schema: dict[str, Any]) -> str:
    """Say in words what a JSON schema allows."""
    if "anyOf" in schema:
        return " or ".join(_values(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{json.dumps(each)}`" for each in schema.get("enum") or [schema["const"]])
    if schema["type"] == "array" and (most := schema.get("maxItems")):
        return f"list of {most}" if schema.get("minItems") == most else f"list of up to {most}"
    if schema["type"] not in ("integer", "number"):
        return TYPES.get(schema["type"], schema["type"])
    low, high = schema.get("minimum", schema.get("exclusiveMinimum")), schema.get("maximum")
    if low is None:
        return schema["type"]
    if high is None:
        return f"{schema['type']} {'≥' if 'minimum' in schema else '>'}{_number(low)}"
    return f"{schema['type']} {'' if 'minimum' in schema else '>'}{_number(low)} to {_number(high)}"


def _default(value: Any) -> str:
    if value is None or value in ("", [], {}):
        return ""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return _number(value) if is_number else f"`{json.dumps(value, ensure_ascii=False)}`"


def _rows(name: str) -> Iterator[list[str]]:
    model, listed = settings()[name]
    schemas = model.model_json_schema()["properties"]
    for key in listed:
        if key not in descriptions(model):
            raise ValueError(f"{model.__name__}.{key} has no description. Put a string under the field.")
        field, (meaning, _, default) = model.model_fields[key], descriptions(model)[key].partition(" Default: ")
        default = default.removesuffix(".") or (
            "required" if field.is_required() else _default(field.get_default(call_default_factory=True))
        )
        yield [f"`{key}`", _values(schemas[key]), default, meaning]


def keys(*names: str) -> str:
    """Describe one table of settings, or several small ones together."""
    header = ["Key", "Values", "Default", "Meaning"]
    if len(names) == 1:
        return table(header, list(_rows(names[0])))
    return table(["For", *header], [[f"`{name.split('.')[-1]}`", *row] for name in names for row in _rows(name)])


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, enum.EnumType):
        return list(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for inner in typing.get_args(annotation) for choice in _choices(inner)]


def _name(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    value = parameter.metavar or (parameter.name.upper() if parameter.required else "")
    return f"{' / '.join(parameter.opts + parameter.secondary_opts)} {value}".strip()


def _meaning(parameter: Any) -> str:
    words, choices = [parameter.help], _choices(parameter.type_descriptor.annotation)
    if not all(choice in parameter.help for choice in choices):
        words.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
    if isinstance(default := parameter.show_default, str) or (default := parameter.default) not in (None, "", False):
        words.append(
            f"Default: {'on' if default is True else _number(default) if type(default) is float else default}."
        )
    return " ".join(words)


def _is_plain(parameter: Any) -> bool:
    """Whether the line of usage says enough of it, as of STUDY or --rig RIG."""
    return parameter.required and len(parameter.help.split()) < 5 and not _choices(parameter.type_descriptor.annotation)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", each)


def _command(name: str, command: Any, explained: set[str]) -> str:
    """Options that an earlier command has explained are only named."""
    needed = [each for each in command.params if each.required or each.param_type_name == "argument"]
    usage = " ".join([name, *(_name(each) if each.required else f"[{_name(each)}]" for each in needed)])
    lines = {each: f"- `{_name(each)}`: {_meaning(each)}" for each in command.params if not _is_plain(each)}
    known = [f"`{each.opts[0]}`" for each, line in lines.items() if line in explained and each not in needed]
    new = [line for line in lines.values() if line not in explained]
    explained.update(new)
    as_above = [f"- As above: {', '.join(known)}."] if known else []
    return "\n\n".join([f"## {name}", f"`{usage}`: {command.help}", "\n".join(new + as_above)]).strip()


def commands() -> str:
    groups, explained = typer.main.get_command(application()).commands, set()
    ordered = sorted(groups, key=lambda word: (PANELS.index(groups[word].rich_help_panel), word != "run", word))
    leaves = (leaf for word in ordered for leaf in _leaves(f"psyrig {word}", groups[word]))
    return "\n\n".join(_command(name, command, explained) for name, command in leaves)


def columns() -> str:
    return table(["Column", "Meaning"], [[f"`{column}`", meaning] for column, meaning in MEANINGS.items()])


def example(name: str) -> str:
    """Show the settings that `psyrig new` writes, without the instructions and the simulated observer."""
    # One view of each object gives the same study, in a sixth of the time.
    with tempfile.TemporaryDirectory() as folder, mock.patch("psyrig.examples.gloss.VIEWS", 1):
        write_example(name, Path(folder))
        study = Path(folder, "study.toml").read_text(encoding="utf-8")
    study = re.sub(r'(?s)\[text][^\n]*\ninstructions = """.*?"""', "", study[: study.index("[simulation]")])
    lines = [line for line in study[study.index("question = ") :].splitlines() if line and not line.startswith("#")]
    return "\n".join(["```toml", *lines, "```"])


def names() -> set[str]:
    """Return all that the manual's comments must name."""
    return {"commands", "columns", *settings(), *Example}


def rewritten(page: Path) -> str:
    def part(found: re.Match) -> str:
        kind, *arguments = found[1].split()
        writer = {"keys": keys, "commands": commands, "columns": columns, "example": example}[kind]
        return f"<!-- {found[1]} -->\n{writer(*arguments)}\n<!-- end -->"

    return PART.sub(part, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page), encoding="utf-8", newline="\n")
