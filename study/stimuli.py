"""From the study's `[stimuli]` table to a list of named stimuli."""

import glob
import re
import unicodedata
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath

from pydantic import Field

from .audio import SOUND_SUFFIXES, Row, Sound, expand
from .display import Look, Visual
from .errors import MOST_LISTED, Findings, UserError
from .files import portable, suggestion
from .model import Model
from .study import Study
from .tables import read_table

Source = Sound | Visual

MOST_STIMULI = 20_000
OTHER_SOUNDS = (".mp3", ".ogg", ".opus", ".m4a", ".aac", ".aif", ".aiff")
PHOTOGRAPHS = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic")
# The columns that alter what is heard or seen. The others only describe it.
SOUND_COLUMNS = {"channels", "mode", "gain_db", "offset_db", "level_db_spl"}
SHAPING = SOUND_COLUMNS | Look.model_fields.keys()


@dataclass(frozen=True)
class Entry:
    """One file or table row. Entries that share a name and a group are views of one stimulus."""

    name: str
    group: str  # its value in the column that `[blocks] by` names
    file: str  # relative to the study's folder, with forward slashes; empty for a computed stimulus
    columns: dict[str, str]  # the free columns that are not empty, with names in lower case
    place: str  # where the user wrote it, for messages

    @property
    def is_sound(self) -> bool:
        return self.file.lower().endswith(SOUND_SUFFIXES)


class Stimulus(Model):
    name: str
    group: str
    columns: dict[str, str]  # those that all its views share
    views: list[int]  # indices of its entries, and so of the session's sources
    view_columns: list[dict[str, str]] = Field(default_factory=list)  # each view's others, if there are several

    def shaping(self) -> list[dict[str, str]]:
        """For each view, the cells that alter what is heard or seen."""
        return [
            {column: cell for column, cell in (self.columns | own).items() if column in SHAPING}
            for own in self.view_columns or [{}] * len(self.views)
        ]


def read_entries(study: Study, path: Path, findings: Findings) -> list[Entry]:
    """The entries of the study at `path` whose files exist."""
    files, globbed, listed = study.stimuli.files, list[Row](), list[Row]()
    patterns = [portable(pattern) for pattern in ([files] if isinstance(files, str) else files)]
    for pattern in patterns:
        with findings.catching(f"{path}: stimuli.files"):
            globbed += [(f"{path}: {file}", {"file": file}) for file in _matches(path.parent, pattern)]
    _note_other_suffixes(path.parent, patterns, {cells["file"] for _, cells in globbed}, findings)
    if study.stimuli.table:
        with findings.catching():
            listed += _table_rows(path.parent / portable(study.stimuli.table))
    for row, cells in enumerate(study.stimuli.rows, start=1):
        listed.append((f"{path}: stimuli.rows.{row}", {key.lower(): str(cell) for key, cell in cells.items()}))
    if twice := {cells["file"] for _, cells in globbed} & {portable(cells.get("file", "")) for _, cells in listed}:
        findings.problem(f"{path}: {min(twice)} comes from stimuli.files and from a row too. Keep one of the two.")
    rows = expand(globbed + listed)
    if len(rows) > MOST_STIMULI:
        findings.problem(f"{path} lists {len(rows)} stimuli; the limit is {MOST_STIMULI}. Split the study.")
        return []
    if not rows and not (patterns or study.stimuli.table):
        findings.problem(f'{path} lists no stimuli. Under [stimuli], add a line like files = "sounds/*.wav".')
    entries = []
    for place, cells in rows:
        with findings.catching(place):
            if (file := portable(cells.get("file", ""))) and not (sought := path.parent / file).is_file():
                # Searching a large folder for a like name is slow, so it is done only for the problems that are shown.
                nearby = sought.parent.glob("*") if len(findings.problems) < MOST_LISTED else ()
                raise UserError(f"there is no file {sought}.{suggestion(sought.name, (each.name for each in nearby))}")
            entries.append(_entry(place, file, cells, study.blocks.by.lower()))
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
        stimuli.append(Stimulus(name=name, group=group, columns=shared, views=indices, view_columns=own))
    return stimuli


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


def _entry(place: str, file: str, cells: dict[str, str], by: str) -> Entry:
    columns = {key: _composed(cell) for key, cell in cells.items() if cell and key not in ("name", "file")}
    name = _composed(cells.get("name") or PurePosixPath(file).stem)
    if not name:
        raise UserError("neither a name nor a file is given. Fill one in, or delete the row.")
    if file.lower().endswith(OTHER_SOUNDS):
        raise UserError(f"psyrig plays no {PurePosixPath(file).suffix} files. Export the sound as WAV or FLAC.")
    if "|" in name:
        raise UserError(f"the name '{name}' holds '|', which joins names in exports. Rename it.")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise UserError(f"the name {name!r} holds an invisible control character. Type it again.")
    if by == "folder":
        columns.setdefault("folder", _composed(PurePosixPath(file).parent.name))
    if by and not columns.get(by):
        raise UserError(f"no value in the column '{by}' that blocks.by names.{suggestion(by, columns)}")
    return Entry(name, columns.get(by, ""), file, columns, place)


def _matches(folder: Path, pattern: str) -> list[str]:
    """The files of a glob in natural order, with their suffix in any letter case as on Windows and macOS."""
    if (folder / pattern).is_dir():
        pattern = f"{glob.escape(PurePosixPath(pattern).as_posix())}/*"
    if (folder / pattern).is_file() or not re.search(r"[*?[]", pattern):
        return [pattern]
    stem, dot, suffix = pattern.rpartition(".")
    if dot and suffix.isalnum():
        pattern = stem + dot + "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix)
    if not (files := _glob(folder, pattern)):
        raise UserError(f"no file in {folder.resolve()} matches '{stem}{dot}{suffix}'. Check the pattern.")
    return files


def _glob(folder: Path, pattern: str) -> list[str]:
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - this one leaves out hidden files
    files = [Path(file).as_posix() for file in found if (folder / file).is_file() and not _is_litter(file)]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file))


def _note_other_suffixes(folder: Path, patterns: list[str], taken: set[str], findings: Findings) -> None:
    """Photographs from several sources end in .jpg, .jpeg and .png, and "*.jpg" would leave some out unnoticed."""
    names = {PurePosixPath(file).stem for file in taken}
    for pattern, alike in product(patterns, (PHOTOGRAPHS, SOUND_SUFFIXES + OTHER_SOUNDS)):
        if pattern.lower().endswith(tuple(f"*{suffix}" for suffix in alike)):
            found = _glob(folder, pattern.rpartition(".")[0])
            if left := [file for file in found if file.lower().endswith(alike) and Path(file).stem not in names]:
                findings.note(f"'{pattern}' leaves out files with another suffix: {len(left)}, such as {left[0]}.")


def _is_litter(file: str) -> bool:
    return Path(file).name.lower() in ("thumbs.db", "desktop.ini")  # Windows hides these; they start with no dot


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)  # macOS stores å as two characters
