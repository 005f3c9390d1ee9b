"""How a session that is about to begin differs from one in a journal, in phrases for the experimenter."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..protocol.events import Started
from ..study.errors import UserError
from ..study.stimuli import Stimulus
from ..study.tables import number

MAX_SHOWN = 80
# These keys of a procedure say how long it goes on, and not what is asked.
OF_LENGTH = ("repetitions", "trials", "precision", "reversals")


def changes_of_session(old: Started, new: Started, seed: int | None) -> Iterator[str]:
    """All that keeps `new` from going on with `old`."""
    if old.simulated != new.simulated:
        yield "it is a simulated session" if old.simulated else "it is a real session, and this run is simulated"
    if seed not in (None, old.seed):
        yield f"the seed was {old.seed}"
    if new.replaces not in ("", old.replaces):
        yield f"it did not replace '{new.replaces}'"
    # The journal has each message as it was shown, and its own copy of the earlier responses.
    free = {"design": {"participants"}, "text": {*old.study.text.strings(), "grades"}, "adaptive": {"start_from"}}
    free |= _free_since_version_1(old, new)
    yield from _differences(old.study.model_dump(exclude=free), new.study.model_dump(exclude=free), "")
    for file in sorted(old.files | new.files):
        if old.files.get(file) != new.files.get(file):
            yield f"{file} {'is new' if file not in old.files else 'has changed' if file in new.files else 'is gone'}"
    if old.files.keys() == new.files.keys():
        yield from _differences(_table(old), _table(new), "stimulus ")


def changes_of_task(old: Started, new: Started) -> Iterator[str]:
    """All that keeps two participants from being scaled together. Stimuli may be added, removed or reordered."""
    yield from (f"{file} has changed" for file, digest in new.files.items() if old.files.get(file, digest) != digest)
    asked = {(block.attribute, block.group): block.question for block in old.blocks}
    yield from dict.fromkeys(
        f"the question was {question!r} and is now {block.question!r}"
        for block in new.blocks
        if (question := asked.get((block.attribute, block.group), block.question)) != block.question
    )
    if old.study.procedure.name != new.study.procedure.name:
        yield f"the procedure was '{old.summary.procedure}' and is now '{new.summary.procedure}'"
    tables = {"sound": True, "picture": True, "procedure": True, "design": {"reference", "switching", "response"}}
    free = {"procedure": {"name", *OF_LENGTH}} | _free_since_version_1(old, new)
    before, now = (started.study.model_dump(include=tables, exclude=free) for started in (old, new))
    yield from _differences(before, now, "")
    earlier = {_label(stimulus): stimulus for stimulus in old.presented}
    for stimulus in new.presented:
        if before := earlier.get(label := _label(stimulus)):
            yield from _differences(_shaping(before), _shaping(stimulus), f"stimulus {label}.")
            had, has = _files(old, before), _files(new, stimulus)
            if had != has and set(map(old.files.get, had)) != set(map(new.files.get, has)):
                yield f"stimulus {label} was {', '.join(had) or 'no file'}"


def _free_since_version_1(old: Started, new: Started) -> dict[str, set[str]]:
    """It had no such key, which is the way on with an image whose colours it passed over."""
    return {"picture": {"ignore_profiles"}} if 1 in (old.version, new.version) else {}


def _label(stimulus: Stimulus) -> str:
    return f"{stimulus.group} {stimulus.name}".strip()


def _files(started: Started, stimulus: Stimulus) -> list[str]:
    return [started.source_files[view] for view in stimulus.views]


def _shaping(stimulus: Stimulus) -> dict[str, str]:
    shaping = {column: cell for column, cell in stimulus.columns.items() if stimulus.is_shaped_by(column)}
    for own in stimulus.view_columns:
        view = own.get("view", "")
        shaping |= {f"{column} of view {view!r}": own[column] for column in own if stimulus.is_shaped_by(column)}
    return shaping


def _table(started: Started) -> dict[str, Any]:
    return {
        _label(each): {
            **each.columns,
            **_shaping(each),
            "rows": [view + 1 for view in each.views],
            "files": _files(started, each),
        }
        for each in started.presented
    }


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}{key}.")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and len(repr(old)) > MAX_SHOWN:
        for index, pair in enumerate(zip(old, new, strict=True), start=1):
            yield from _differences(*pair, f"{place}{index}.")
    elif _value(old) != _value(new):
        yield f"{place.rstrip('.')} was {_shown(old)} and is now {_shown(new)}"


def _value(cell: Any) -> Any:
    """A table that is saved anew may write 6 as 6.0."""
    with suppress(UserError):
        return number(cell) if isinstance(cell, str) else cell
    return cell


def _shown(value: Any) -> str:
    """Text whole, since the user needs it to undo the change."""
    return repr(value) if isinstance(value, str) else repr(value)[:MAX_SHOWN]
