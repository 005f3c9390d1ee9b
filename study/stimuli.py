"""From the study's `[stimuli]` table to a list of named stimuli."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import Field

from .comparisons import ASYNCHRONY, CONTEXT_ROLE, ROLE, WITH, is_context
from .display import Look, Visual
from .errors import MAX_LISTED, Findings, UserError
from .files import composed, located, portable, printable, suggestion
from .functions import is_function
from .kinds import PICTURES, is_sound, refuse_unpresentable, suffix
from .levels import LEVEL_KEYS
from .model import Model
from .patterns import find_files
from .precedent import NO_PRECEDENT, Precedent
from .recipes import NAMES
from .sound import EXCERPT_COLUMNS, Row, Sound, expand
from .study import Study
from .tables import read_table

Source = Sound | Visual

MAX_STIMULI = 20_000
NOT_UTF_8 = "this name is not UTF-8, so its letters are unknown. Rename it, or unpack the archive with another program."
# The columns that alter what is heard or seen. The others only describe it.
GAIN_COLUMNS = {"gain_db", "offset_db", *LEVEL_KEYS}
SOUND_COLUMNS = {"channels", "mode", "anchor_hz", *GAIN_COLUMNS, *EXCERPT_COLUMNS}
SHAPING = SOUND_COLUMNS | Look.model_fields.keys()


@dataclass(frozen=True)
class Entry:
    """One file or table row. Entries that share a name and a group are views of one stimulus."""

    name: str
    group: str  # its value in the column that `[blocks] by` names
    file: str  # relative to the study's folder, with forward slashes; empty for a computed stimulus
    columns: dict[str, str]  # the free columns that are not empty, with names in lower case
    place: str  # where the user wrote it, for messages
    ignored: frozenset[str] = frozenset()  # columns that only describe it, because they did so in earlier sessions
    scene: str = ""  # its value in the column that `[pairs] scene` names; each scene has its own reference

    @property
    def medium(self) -> Literal["sound", "picture"]:
        return "sound" if is_sound(self.file) or self.is_generated else "picture"

    @property
    def is_generated(self) -> bool:
        """Whether it is a sound whose columns are all parameters."""
        return _is_generated({"file": self.file} | self.columns)

    @property
    def acting(self) -> dict[str, str]:
        """Return the columns that may alter it."""
        return {column: cell for column, cell in self.columns.items() if column not in self.ignored}


class Stimulus(Model):
    name: str
    group: str
    columns: dict[str, str]  # those that all its views share
    views: list[int]  # indices of its entries, and so of the session's sources
    view_columns: list[dict[str, str]] = Field(default_factory=list)  # each view's others, if there are several
    is_generated: bool = False

    def cells(self) -> list[dict[str, str]]:
        """Return each view's cells."""
        return [self.columns | own for own in self.view_columns or [{}] * len(self.views)]

    def shaping(self) -> list[dict[str, str]]:
        """Return each view's cells that alter what is heard or seen."""
        return [{column: cell for column, cell in cells.items() if self.is_shaped_by(column)} for cells in self.cells()]

    def is_shaped_by(self, column: str) -> bool:
        if column in (WITH, ASYNCHRONY):
            return True
        if self.is_generated:  # a study's own function gets every column
            has_function = any(is_function(cell) for cells in self.cells() for cell in cells.values())
            return has_function or column in SHAPING or column in NAMES or column.startswith(("generator", "masker"))
        return column in SHAPING


def read_entries(study: Study, path: Path, findings: Findings, precedent: Precedent = NO_PRECEDENT) -> list[Entry]:
    """Return the study's entries whose files exist. `precedent` is what its sessions have presented."""
    if (folder := str(path.resolve())) != printable(folder):
        findings.problem(f"{printable(folder)}: {NOT_UTF_8}")
        return []
    rows, entries = _rows(study, path, precedent, findings), []
    are_sounds = any(is_sound(cells["file"]) or _is_generated(cells) for _, cells in rows)
    for place, cells in rows:
        with findings.catching(place):
            if cells["file"]:
                # Searching a large folder for a like name is slow, so it is done only for the problems that are shown.
                _refuse_file(path.parent / cells["file"], suggest=len(findings.problems) < MAX_LISTED)
                refuse_unpresentable(path.parent / cells["file"], are_sounds)
            elif not (study.picture.pattern or cells.get("pattern") or _is_generated(cells)):
                _refuse_missing_file(cells, are_sounds or bool(study.sound.model_fields_set))
            entries.append(_entry(place, cells, study, precedent.ignored_columns))
    if ignored := sorted(precedent.ignored_columns & {column for entry in entries for column in entry.columns}):
        findings.note(
            f"These columns only describe the stimuli, as in this study's earlier sessions: {', '.join(ignored)}. "
            "To let them act, give the study a new `name`."
        )
    return entries


def gather(entries: list[Entry], findings: Findings) -> list[Stimulus]:
    """Join the views of each stimulus."""
    views: dict[tuple[str, str], list[int]] = {}
    for index, entry in enumerate(entries):
        earlier = views.setdefault((entry.group, entry.name), [])
        if twin := [i for i in earlier if entries[i].columns.get("view") == entry.columns.get("view")]:
            findings.problem(
                f"{entry.place}: the name '{entry.name}' is taken by {entries[twin[0]].place}. Rename one, "
                "or tell views of one stimulus apart in a column 'view'."
            )
        earlier.append(index)
    stimuli = []
    for (group, name), indices in views.items():
        first, *others = (entries[index].columns for index in indices)
        shared = {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}
        own = [{key: cell for key, cell in each.items() if key not in shared} for each in (first, *others) if others]
        is_generated = any(
            entries[i].is_generated or is_function(entries[i].columns.get("pattern", "")) for i in indices
        )
        stimuli.append(
            Stimulus(name=name, group=group, columns=shared, views=indices, view_columns=own, is_generated=is_generated)
        )
    return stimuli


def written_rows(study: Study, path: Path, findings: Findings) -> list[Row]:
    """Return the rows of `table` and `rows`. Each has a cell `file`, which is empty or spelt as on the disk."""
    rows = list[Row]()
    if study.stimuli.table:
        with findings.catching():
            rows += _table_rows(path.parent / located(path.parent, portable(study.stimuli.table)))
    for row, cells in enumerate(study.stimuli.rows, start=1):
        rows.append((f"{path}: stimuli.rows.{row}", {key.lower(): str(cell) for key, cell in cells.items()}))
    return [(place, cells | {"file": located(path.parent, portable(cells.get("file", "")))}) for place, cells in rows]


def _rows(study: Study, path: Path, precedent: Precedent, findings: Findings) -> list[Row]:
    files, written = study.stimuli.files, written_rows(study, path, findings)
    listed = {cells["file"] for _, cells in written}
    patterns = [portable(pattern) for pattern in ([files] if isinstance(files, str) else files)]
    found = find_files(path, patterns, listed, precedent, findings)
    if twice := listed.intersection(found):
        findings.problem(f"{path}: {min(twice)} comes from stimuli.files and from a row too. Keep one of the two.")
    rows = expand([(f"{path}: {printable(file)}", {"file": file}) for file in found] + written)
    rows = _with_context_files(rows, path.parent)
    if len(rows) > MAX_STIMULI:
        findings.problem(f"{path} lists {len(rows)} stimuli; the limit is {MAX_STIMULI}. Split the study.")
        return []
    if not rows and not (patterns or study.stimuli.table):
        findings.problem(f'{path} lists no stimuli. Under [stimuli], add a line like files = "sounds/*.wav".')
    return rows


def _with_context_files(rows: list[Row], folder: Path) -> list[Row]:
    """Add a row for each picture that a sound names in its column `with`, and for each sound that a picture names."""
    listed, added = {cells["file"] for _, cells in rows}, dict[str, Row]()
    for place, cells in rows:
        name, is_heard = portable(cells.get(WITH, "")), is_sound(cells["file"]) or _is_generated(cells)
        is_other_medium = suffix(name) in PICTURES if is_heard else is_sound(name)
        if is_other_medium and (file := located(folder, name)) not in listed:
            added.setdefault(name, (f"{place}, {WITH}", {"file": file, "name": name, ROLE: CONTEXT_ROLE}))
    return [*rows, *added.values()]


def _is_generated(cells: dict[str, str]) -> bool:
    """Beside a file or a pattern, a column `generator` only describes, as it does for the output of a network."""
    generator = cells.get("generator", "")
    if cells["file"]:
        return is_sound(cells["file"]) and generator.lower() == "file"
    return bool(generator) and not cells.get("pattern")


def _refuse_file(path: Path, suggest: bool) -> None:
    if not path.is_file():
        nearby = (printable(each.name) for each in path.parent.glob("*")) if suggest else ()
        raise UserError(f"there is no file {path}.{suggestion(path.name, nearby)}")
    if str(path) != printable(str(path)):
        raise UserError(NOT_UTF_8)


def _refuse_missing_file(cells: dict[str, str], are_sounds: bool) -> None:
    """Refuse a row with no file and no pattern, if anything shows that it is not meant to be computed."""
    for column, cell in cells.items():
        if is_sound(cell) or suffix(cell) in PICTURES:
            raise UserError(f"it has no file. If the column '{column}' names the stimulus files, call it 'file'.")
    if are_sounds or any(cells.get(column) for column in GAIN_COLUMNS):
        raise UserError("it has no file. Name its sound in the column 'file' or 'generator', or delete the row.")


def _table_rows(path: Path) -> list[Row]:
    table = read_table(path, lambda columns: "file" in columns or "name" in columns, "a column 'file' or 'name'")
    if not (rows := [(f"{path}, row {row}", cells) for row, cells in table.rows()]):
        raise UserError(f"{path} has no rows under its header. Add one for each stimulus.")
    if "file" not in table.columns and (like := [name for name in table.columns if re.match("file|path", name)]):
        raise UserError(f"{path}: if the column '{like[0]}' names the stimulus files, call it 'file'.")
    for place, cells in rows:
        if not cells.get("file") and re.fullmatch(r"(?i)((grand |sub)?totals?|sum):?", name := cells.get("name", "")):
            raise UserError(f"{place}: '{name}' looks like a sum of the other rows. Delete the row, or rename it.")
    if table.separator != ",":
        for column in set(table.columns) - {"", "name", "file", "channels"}:
            _point_decimals(column, [cells for _, cells in rows])
    return rows


def _point_decimals(column: str, rows: list[dict[str, str]]) -> None:
    """Give a column of numbers decimal points, unless each of its commas could as well mark thousands."""
    if all(re.fullmatch(r"([-+]?\d+(,\d+)?)?", cells[column]) for cells in rows) and any(
        re.search(r"^[-+]?(0|\d{4,}),|,(\d\d?|\d{4,})$", cells[column]) for cells in rows
    ):
        for cells in rows:
            cells[column] = cells[column].replace(",", ".")


def _entry(place: str, cells: dict[str, str], study: Study, ignored: frozenset[str]) -> Entry:
    file, by = cells["file"], study.blocks.by.lower()
    columns = {key: composed(cell) for key, cell in cells.items() if cell and key not in ("name", "file")}
    name = composed(cells.get("name") or PurePosixPath(file).stem or cells.get("generator", "").rpartition(":")[2])
    if not name:
        raise UserError("neither a name nor a file is given. Fill one in, or delete the row.")
    if "|" in name:
        raise UserError(f"the name '{name}' holds '|', which joins names in exports. Rename it.")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise UserError(f"the name {name!r} holds an invisible control character. Type it again.")
    if by == "folder":
        columns.setdefault("folder", composed(PurePosixPath(file).parent.name))
    if by and not (columns.get(by) or is_context(columns)):
        raise UserError(f"no value in the column '{by}' that blocks.by names.{suggestion(by, columns)}")
    return Entry(name, columns.get(by, ""), file, columns, place, ignored, columns.get(study.pairs.scene.lower(), ""))
