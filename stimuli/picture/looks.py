"""How `[picture]` and a row's own columns make a stimulus's look, and which of them would have no effect."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from ...study.display import OF_IMAGES, OF_KIND, OF_PATTERNS, Look, PictureSettings
from ...study.errors import UserError
from ...study.functions import Parameters
from ...study.stimuli import Entry
from ...study.tables import number
from .varying import validated

ALWAYS_LINEAR = (".exr", ".hdr", ".pic")
OF_ALL_IMAGES = {"same_size", "pixel_for_pixel", "ignore_profiles", "white_cd_m2", "black_cd_m2", "clip_highlights"}
NEEDED = {"contrast", "frequency_cpd", "sd_deg", "size_deg"}  # some kinds have no default for these
OF_THE_STUDY = PictureSettings.model_fields.keys() - Look.model_fields.keys()


def look_of(entry: Entry, settings: PictureSettings, varied: Parameters) -> Look:
    """Return the study's settings with what the entry's own columns override. Other columns only describe it.

    What a procedure has `varied` need be stated in neither.
    """
    keys = {"size_deg", "duration_s", *(OF_IMAGES if entry.file else OF_PATTERNS)}
    cells = {key: _value(key, cell) for key, cell in entry.acting.items() if key in keys}
    stated = {key: value for key in keys if (value := getattr(settings, key)) is not None}
    needed = {} if entry.file else {key: varied[key] for key in NEEDED & varied.keys()}
    return validated(Look, needed | stated | cells)


def without_effect(entries: list[Entry], settings: PictureSettings) -> Iterator[str]:
    """Yield a message for each key and column that asks for something which no stimulus would get."""
    yield from _idle_keys(entries, settings)
    columns = {column for entry in entries for column in entry.columns} - {"reference"}  # which may name its row
    for key in sorted(columns & PictureSettings.model_fields.keys()):
        if found := next(_idle_cells(key, entries, settings), None):
            entry, reason = found
            yield (
                f"{entry.place}: {key} = {entry.columns[key]} would change nothing: {reason}. Empty such cells, or, if "
                f"the column only describes the stimuli, call it something like 'original {key}'."
            )


def _idle_keys(entries: list[Entry], settings: PictureSettings) -> Iterator[str]:
    if "gap_s" in settings.model_fields_set and not settings.sequential:
        yield "picture.gap_s is for sequential = true. The pause between questions is design.pause_s."
    if "flicker_s" in settings.model_fields_set and settings.reference != "flicker":
        yield 'picture.flicker_s has no effect. Add reference = "flicker".'
    idle: dict[str, list[str]] = {}
    for key, value in settings.model_dump(exclude_defaults=True).items():
        reasons = {_why_idle(key, value, entry, settings) for entry in entries}
        if all(reasons):
            idle.setdefault(", and ".join(sorted(reasons)), []).append(f"picture.{key}")
    for reason, keys in idle.items():
        yield f"{' and '.join(keys)} would change nothing: {reason}. Take it out of [picture]."


def _idle_cells(key: str, entries: list[Entry], settings: PictureSettings) -> Iterator[tuple[Entry, str]]:
    of_file: dict[str, Any] = {}
    for entry in entries:
        value = _as_setting(key, entry.columns[key]) if key in entry.columns else None
        if value is None:
            continue
        if key in OF_THE_STUDY:
            if value != getattr(settings, key):
                yield entry, f"picture.{key} holds for all stimuli alike"
        elif entry.file and key in OF_PATTERNS:
            # A contrast or an orientation may well describe a file, but one file cannot have two.
            if of_file.setdefault(entry.file, value) != value:
                yield entry, _why_idle(key, value, entry, settings)
        elif value != Look.model_fields[key].default and (reason := _why_idle(key, value, entry, settings)):
            yield entry, reason


def _why_idle(key: str, value: Any, entry: Entry, settings: PictureSettings) -> str:
    """Say why this setting would leave this stimulus as it is, or nothing if it acts."""
    if not entry.file:
        if key in {*OF_IMAGES, *OF_ALL_IMAGES, "crop"}:
            return "only image files have that, and not generated pictures"
        kind = entry.columns.get("pattern", settings.pattern or "").lower()
        if key in OF_PATTERNS - {"pattern", *OF_KIND.get(kind, OF_PATTERNS)}:
            return f"a {kind} has no {'Gaussian window' if key == 'sd_deg' else key}"
        return ""
    if key in OF_PATTERNS:
        return "only generated pictures have that, and an image is shown as its file is"
    if key == "encoding" and value != "linear" and PurePosixPath(entry.file).suffix.lower() in ALWAYS_LINEAR:
        return "OpenEXR and Radiance files are always linear"
    if key == "same_size" and (settings.size_deg or "size_deg" in entry.columns):
        return "size_deg sets the size"
    return ""


def _as_setting(key: str, cell: str) -> Any:
    """Return the cell as a value of that key. None if it is none, as `forest` is no `background`."""
    value: str | float = cell.lower()
    with suppress(UserError):
        value = number(cell)
    with suppress(ValidationError):
        return getattr(PictureSettings.model_validate({key: value}), key)
    return None


def _value(key: str, cell: str) -> str | float:
    if key in ("pattern", "encoding") and cell.isalpha():
        return cell.lower()
    if key in ("pattern", "text"):
        return cell
    try:
        return number(cell)
    except UserError as error:
        raise UserError(f"{key}: {error}") from error
