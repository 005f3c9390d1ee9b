"""The participant's screen and the loudspeakers, as the page draws them."""

import math
from itertools import takewhile
from typing import Any

from ...protocol.events import Asked, Shown
from ...protocol.items import REFERENCE, Item
from ...stimuli.picture.geometry import Point, centred_grid, grid, ring
from ...study.sound import Sound
from .state import State

Json = dict[str, Any]


def places(state: State) -> tuple[str, dict[int, Point]]:
    """Return the layout of the stimuli or of their buttons, and the centre of each position in it."""
    started, settings = state.started, state.started.study.picture
    order = list(range(started.slots))
    if settings.reference == "beside" and not started.sequential:
        order.insert(len(order) // 2, REFERENCE)
    shape = "row" if started.sequential else settings.shape(len(order))
    columns = len(order) if shape == "row" else math.ceil(math.sqrt(len(order)))
    cells = (centred_grid if settings.centre_rows else grid)(len(order), columns)
    return shape, dict(zip(order, ring(len(order)) if shape == "ring" else cells, strict=True))


def booth(state: State, now_s: float, blind: bool, with_pictures: bool) -> Json:
    shown, due = state.on_screen, _due(state, now_s)
    sounding = set() if blind else _sounding(state, {source for source, is_on in due if is_on})
    drawn: Json = {
        "text": shown.text if isinstance(shown, Shown) else "",
        "question": 0,
        "items": [],
        "speakers": [{"name": name, "sounding": name.casefold() in sounding} for name in _speakers(state)],
    }
    if isinstance(shown, Asked):
        shape, centres = places(state)
        items = _items(state, shown, due, blind, with_pictures)
        drawn |= {
            "text": shown.trial.question or state.started.blocks[shown.block].question,
            "question": shown.question,
            "layout": shape,
            "items": _in_row(centres, items) if shape == "row" else _placed(centres, items),
            "waiting_s": state.waiting_s(now_s) if state.schedule or shown.pick > 1 else None,
        }
    return drawn


def _due(state: State, now_s: float) -> list[tuple[int, bool]]:
    """Return the source of each item that is played, and whether it is on now."""
    if isinstance(asked := state.on_screen, Asked) and asked.trial.switching:
        playing = None if state.paused or state.ending else state.draft.playing
        return [(item.source, bool(playing and playing.position == item.position)) for item in asked.trial.items]
    schedule, since_s = state.schedule, state.since_start_s(now_s)
    if schedule is None or since_s is None:
        return []
    timed = zip(schedule.sources, schedule.onsets_s, schedule.durations_s, strict=True)
    return [(source, 0 <= since_s - (on_s - schedule.start_s) < (for_s or math.inf)) for source, on_s, for_s in timed]


def _items(
    state: State, asked: Asked, due: list[tuple[int, bool]], blind: bool, with_pictures: bool
) -> dict[int, Json]:
    started, trial, items = state.started, asked.trial, {}
    labels = started.study.text.labels[: started.slots][:: -1 if started.blocks[asked.block].first_on_right else 1]
    for index, item in enumerate(trial.items):
        label = item.label or (labels[item.position] if started.sequential and item.position >= 0 else "")
        if item.role == "reference":
            label = (label or started.study.text.reference)[:3]
        if item.role == "context" and trial.candidates:
            continue
        is_picture = state.opened is not None and state.opened.sources[item.source].medium == "picture"
        items[item.position] = {
            "name": "" if blind else _name(item),
            "label": "" if trial.prompt.kind == "category" else label,  # those buttons are not the stimuli's
            # One source may fill several intervals. Only a replay of some of them leaves that in doubt.
            "active": due[index][1] if len(due) == len(trial.items) else (item.source, True) in due,
            "picture": f"pictures/{asked.number}/{index}?{started.session}" if with_pictures and is_picture else "",
        }
    return items


def _in_row(centres: dict[int, Point], items: dict[int, Json]) -> list[Json]:
    """A reference without a place of its own stands first if it comes first, as its button does."""
    leading = takewhile(lambda position: position not in centres, items)
    return [items[position] for position in dict.fromkeys([*leading, *centres, *items]) if position in items]


def _placed(centres: dict[int, Point], items: dict[int, Json]) -> list[Json]:
    """A position that this trial leaves empty has only its place."""
    return [items.get(position, {}) | {"x": x, "y": y} for position, (x, y) in centres.items()]


def _name(item: Item) -> str:
    """With the parameters that the procedure has set."""
    if item.parameters.get("present") == 0:
        return "no target"
    numbers = (f"{key} {value:.3g}" for key, value in item.parameters.items() if not isinstance(value, str))
    return ", ".join([item.name, *numbers])


def _sounding(state: State, sources: set[int]) -> set[str]:
    sounds = [each for index in sources if state.opened and isinstance(each := state.opened.sources[index], Sound)]
    return {
        name.casefold()
        for sound in sounds
        for name, gains in sound.routing.items()
        if any(gain for channel, gain in enumerate(gains) if channel not in sound.silent_channels)
    }


def _speakers(state: State) -> list[str]:
    if not state.opened or "audio" not in state.devices:
        return []
    routed = (name for each in state.opened.sources if isinstance(each, Sound) for name in each.routing)
    return state.opened.summary.speakers or list(dict.fromkeys(routed))
