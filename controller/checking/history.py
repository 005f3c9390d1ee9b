"""The sessions that a study already has: where they are, under which name, and which one it goes on from."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...protocol.events import Opened, Started
from ...records import journal
from ...records.folder import sessions_in, unreplaced
from ...study.errors import Findings, UserError
from ...study.files import sha256
from ...study.precedent import Precedent
from ...study.stimuli import Source, read_entries
from ...study.study import Study
from ...study.toml import read_toml
from .kept import keep_settings

DEFAULT_STEM, DEFAULT_FOLDER, FOLDER_ENDING = "study", "data", "-data"


class Home(NamedTuple):
    folder: Path
    name: str  # the study's, in the journals


class Past(NamedTuple):
    """The session whose stimuli the next one must repeat."""

    started: Started
    sources: list[Source]
    resumed: bool  # it is the very one that is to go on

    def precedent(self) -> Precedent:
        started = self.started
        return Precedent.of(
            started.presented, started.files, self.sources, resumed=self.resumed, simulated=started.simulated
        )


def find_home(study: Study, path: Path, data: Path | None, findings: Findings) -> Home:
    """The default folder and name follow the study's file, unless its sessions began when that was called otherwise."""
    own = Home(data or _default_folder(path), study.name or path.stem)
    beside = [] if data else [path.with_name(DEFAULT_FOLDER), *sorted(path.parent.glob(f"*{FOLDER_ENDING}"))]
    for folder in dict.fromkeys([own.folder, *beside]):
        homes = _homes(folder)
        if own in homes:
            break
        for home, session in homes.items():
            if home.name == own.name:
                findings.note(f"{folder} has sessions of this study too. To go on with them, add --data {folder}.")
            elif (former := _former_file(study, path, session)) and folder in (own.folder, _default_folder(former)):
                findings.note(f"This study began as {former.name}, and goes on with its sessions in {folder}.")
                return home
    return own


def find_past(home: Home, own_journal: Path | None, real: bool) -> Past | None:
    """Return the session to resume, or else the latest. A simulated one never binds a real one."""
    with suppress(UserError):  # enrolling reports a journal that cannot be read
        if own_journal and own_journal.exists() and (found := journal.enrolment(own_journal)) and found.has_begun:
            return _past(own_journal, resumed=True)
        for simulated in (False,) if real else (False, True):
            sessions = sessions_in(home.folder, home.name, simulated)
            if begun := [path for path in unreplaced(sessions) if sessions[path].has_begun]:
                return _past(begun[-1], resumed=False)
    return None


def _past(path: Path, resumed: bool) -> Past | None:
    opened = journal.last(path, Opened)
    return Past(next(journal.read(path, Started)), opened.sources, resumed) if opened else None


def _default_folder(path: Path) -> Path:
    """Several studies in one folder get one each."""
    return path.with_name(DEFAULT_FOLDER if path.stem.lower() == DEFAULT_STEM else f"{path.stem}{FOLDER_ENDING}")


def _homes(folder: Path) -> dict[Home, Path]:
    """Return each study in the folder, with one of its journals."""
    homes = {}
    for path in journal.journals(folder):
        with suppress(UserError, OSError):  # enrolling reports a file that is in the way
            if (found := journal.enrolment(path)) and found.has_begun:
                homes[Home(folder, found.study)] = path
    return homes


def _former_file(study: Study, path: Path, session: Path) -> Path | None:
    """Return what the file was called, if the session is its own. A copy beside its original is a study of its own."""
    old = next(journal.read(session, Started))
    if study.name or old.study.name or not _is_alike(study, path, old):
        return None
    former = path.with_stem(old.study_name)
    original = read_toml(former, Study, Findings()) if former.is_file() and not former.samefile(path) else None
    return None if original and not original.name and _is_alike(original, former, old) else former


def _is_alike(study: Study, path: Path, old: Started) -> bool:
    """Return whether it asks the same in the same way, of at least one stimulus that the session had."""
    task = {"question": True, "blocks": {"attributes", "by"}, "sound": True, "picture": True}
    if keep_settings(study, old, False, Findings()).model_dump(include=task) != old.study.model_dump(include=task):
        return False
    had = {(each.group, each.name, old.source_files[view]) for each in old.stimuli for view in each.views}
    return any(
        not entry.file or sha256(path.parent / entry.file) == old.files[entry.file]
        for entry in read_entries(study, path, Findings())
        if (entry.group, entry.name, entry.file) in had
    )
