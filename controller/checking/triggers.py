"""Whether each trigger of a study on a rig means one thing."""

from collections.abc import Iterator
from contextlib import suppress

from ...study.comparisons import is_context
from ...study.errors import UserError
from ...study.rig import Rig
from ...study.stimuli import Entry
from ...study.tables import number
from ...study.triggers import MAX_CODE


def problems(rig: Rig, entries: list[Entry], n_buttons: int) -> Iterator[str]:
    if not (triggers := rig.triggers):
        return
    if triggers.port in (box.port for box in rig.buttons):
        yield f"The trigger box and a response box both have the port {triggers.port}. Give each its own."
    responses = range(triggers.response, triggers.response + max(n_buttons, 1))
    taken = f"the responses have the triggers {responses[0]} to {responses[-1]}"
    if responses[-1] > MAX_CODE:
        yield f"Lower triggers.response in the rig file: {taken}, but a byte ends at {MAX_CODE}."
    uncoded = next((entry for entry in entries if not ("trigger" in entry.columns or is_context(entry.columns))), None)
    if uncoded and triggers.onset in responses:
        yield f"triggers.onset is {triggers.onset}, but {taken}. Change one of the two in the rig file."
    for entry in entries:
        if (cell := entry.columns.get("trigger")) is None:
            continue
        if (code := _code(cell)) is None:
            yield f"{entry.place}: the trigger '{cell}' is no whole number from 0 to {MAX_CODE}. Mend it."
        elif code in responses:
            yield f"{entry.place} has the trigger {code}, but {taken}. Change it, or triggers.response."
        elif uncoded and code == triggers.onset:
            yield f"{entry.place} has the trigger {code}, which {uncoded.place} gets for having none. Give that one."


def _code(cell: str) -> int | None:
    with suppress(UserError):
        if (code := number(cell)) == int(code) and 0 <= code <= MAX_CODE:
            return int(code)
    return None
