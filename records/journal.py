"""One SQLite file for each session. `append` returns when the events are on the disk."""

import json
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, overload
from urllib.parse import quote

from filelock import FileLock, Timeout
from pydantic import ValidationError

from ..protocol.events import JOURNAL_VERSION, Answered, Event, Finished, Judgment, Retracted, Started, event_type
from ..protocol.wire import WireError
from ..study.errors import UserError
from .archives import needs_writing, writable_copy
from .disks import is_local
from .upgrade import UPGRADES, upgraded

APPLICATION_ID = 0x50535952  # "PSYR"
SUFFIX = ".sqlite"
EVENTS_PER_READ = 1000
INSERT_EVENT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

E = TypeVar("E", bound=Event)


class Enrolment(NamedTuple):
    participant: str
    slot: int
    simulated: bool
    replaces: str
    study: str
    has_begun: bool  # a question was asked, or a note made


class Journal:
    """The one writer of a session's file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = _lock(path)
        self._open()

    def _open(self) -> None:
        path = self.path
        try:
            self._lock.acquire(timeout=2)  # a controller whose launcher was killed needs a moment to end
        except Timeout:
            raise already_running(path) from None
        with self._writing():
            self._database = sqlite3.connect(path)
            is_new = not _holds_a_journal(self._database, path)
            # A write-ahead log needs memory that all readers share, so one on another machine could ruin it.
            mode = "WAL" if is_local(path) else "TRUNCATE"
            self._database.executescript(f"PRAGMA journal_mode={mode}; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON")
        if is_new:
            self._add_schema(after_version=0)
        self._file = path.open("rb")  # closed after the database, since closing it drops SQLite's locks

    def upgrade(self) -> None:
        """Get ready for this version's events, as a resumed session must. No event is rewritten."""
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version < JOURNAL_VERSION:
            self._add_schema(after_version=version)

    def _add_schema(self, after_version: int) -> None:
        versions = range(after_version + 1, JOURNAL_VERSION + 1)
        schema = "".join(Path(__file__).with_name(f"journal-{each}.sql").read_text("utf-8") for each in versions)
        stamp = f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={JOURNAL_VERSION}"
        with self._writing():
            self._database.executescript(f"BEGIN; {schema}; {stamp}; COMMIT")

    def restore(self) -> bool:
        """Write the file anew if it was deleted, as by a move to another disk. SQLite would write on into nothing.

        A file that has taken its place, as a synchronising service may put there, is kept under another name.
        """
        if (own := os.fstat(self._file.fileno())).st_nlink:
            return False
        if self.path.exists():
            if os.path.samestat(own, self.path.stat()):  # some network drives count no links
                return False
            self.path.replace(f"{self.path}.{secrets.token_hex(2)}.displaced")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._writing(), closing(sqlite3.connect(copy := self.path.with_name(f".{self.path.name}"))) as database:
            self._database.backup(database)
        self.close()
        for suffix in ("-wal", "-shm"):  # those of the deleted file
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        copy.replace(self.path)
        self._open()
        return True

    def append(self, events: Iterable[Event]) -> None:
        with self._transaction() as execute:
            for event in events:
                execute(INSERT_EVENT, _row(event))
                if isinstance(event, Started):
                    enrolled = (event.participant, event.slot, event.simulated, event.replaces, event.study_name)
                    execute("INSERT INTO session VALUES (?, ?, ?, ?, ?)", enrolled)

    def after(self, number: int, limit: int) -> list[dict[str, Any]]:
        rows = self._database.execute("SELECT kind, data FROM events WHERE number > ? LIMIT ?", (number, limit))
        return [{"kind": kind, **upgraded(kind, json.loads(data))} for kind, data in rows]

    def clear(self) -> None:
        with self._transaction() as execute:
            execute("DELETE FROM events")
            execute("DELETE FROM session")

    def correct(self, field: Literal["participant", "replaces"], value: str, note: Event) -> None:
        """Change one of the two fields that may ever be rewritten. `note` keeps the earlier value."""
        with self._transaction() as execute:
            (data,) = execute("SELECT data FROM events WHERE number = 1").fetchone()
            data = json.dumps(json.loads(data) | {field: value}, ensure_ascii=False)
            execute("UPDATE events SET data = ? WHERE number = 1", (data,))
            execute(f"UPDATE session SET {field} = ?", (value,))
            execute(INSERT_EVENT, _row(note))

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file, so that a copy of that file alone has every answer."""
        with self._writing():
            self._database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            # The next write starts the log afresh, at the cost of a second flush. Let that not be an answer.
            self._database.execute(f"PRAGMA application_id={APPLICATION_ID}")

    def close(self) -> None:
        with suppress(sqlite3.OperationalError):  # someone is reading; the log then stays, which does no harm
            self._database.executescript("PRAGMA busy_timeout=100; PRAGMA journal_mode=DELETE")
        self._database.close()
        self._file.close()
        self._lock.release()

    @contextmanager
    def _transaction(self) -> Iterator[Callable[..., sqlite3.Cursor]]:
        """Its two statements are spelt out, since sqlite3 parses its own anew each time. It still rolls back."""
        try:
            with self._database:
                self._database.execute("BEGIN")
                yield self._database.execute
                self._database.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._unwritable(error) from error

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: sqlite3.DatabaseError) -> UserError:
        return UserError(
            f"Cannot write to {self.path}: {error}. Free some space or make the folder writable, and try again."
        )


@overload
def read(path: Path) -> Iterator[Event]: ...
@overload
def read(path: Path, *kinds: type[E]) -> Iterator[E]: ...
def read(path: Path, *kinds: type[Event]) -> Iterator[Event]:
    """Yield the events of a running or ended session: all, or those of some kinds."""
    after = 0
    while True:
        yield from (events := _select(path, kinds, f"number > {after}", f"number LIMIT {EVENTS_PER_READ}"))
        if len(events) < EVENTS_PER_READ:
            return
        after = events[-1].number


def peek(path: Path, *kinds: type[Event]) -> list[Event]:
    """Return the events of some kinds up to the last checkpoint, which a running session makes after each answer.

    It takes no lock and leaves the write-ahead log alone, so it never holds up or harms a writer on any machine.
    A look in the middle of a write may fail, with a `UserError`.
    """
    sql = f"SELECT kind, data FROM events WHERE {_is_of(kinds)} ORDER BY number"
    try:
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(path.resolve()))}?immutable=1", uri=True)) as database:
            rows = database.execute(sql).fetchall() if _holds_a_journal(database, path) else []
        return [_event(kind, data) for kind, data in rows]
    except (sqlite3.Error, WireError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"Cannot read {path} now: {error}.") from error


@overload
def last(path: Path) -> Event | None: ...
@overload
def last(path: Path, *kinds: type[E]) -> E | None: ...
def last(path: Path, *kinds: type[Event]) -> Event | None:
    return next(iter(_select(path, kinds, "TRUE", "number DESC LIMIT 1")), None)


def is_finished(path: Path) -> bool:
    """An undo after the end opens a session again."""
    return path.exists() and isinstance(last(path, Finished, Retracted), Finished)


def standing(path: Path) -> int:
    """Return the number of answers that were not undone."""
    latest = last(path, Answered, Retracted)
    return latest.question - isinstance(latest, Retracted) if latest else 0


def enrolment(path: Path) -> Enrolment | None:
    """Return whose session this is, without reading its events, or None if it never started."""
    begun = "SELECT 1 FROM events WHERE kind IN ('asked', 'noted')"
    rows = _query(path, f"SELECT participant, slot, simulated, replaces, study, EXISTS ({begun}) FROM session")
    return Enrolment(*rows[0]) if rows else None


def journals(data: Path) -> list[Path]:
    """Return the journals in a data folder, or the one file that is named."""
    if data.is_file():
        return [data]
    return sorted(path for path in data.glob(f"*{SUFFIX}") if not path.name.startswith("."))


def is_running(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with _lock(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


def already_running(path: Path) -> UserError:
    return UserError(f"The session in {path} is already running. End it with `psyrig control stop` first.")


def _select(path: Path, kinds: tuple[type[Event], ...], condition: str, order: str) -> list[Event]:
    rows = _query(path, f"SELECT kind, data FROM events WHERE {condition} AND {_is_of(kinds)} ORDER BY {order}")
    try:
        return [_event(kind, data) for kind, data in rows]
    except (WireError, ValidationError) as error:
        raise UserError(f"{path} holds an event that this psyrig cannot read. Update psyrig.") from error


def _is_of(kinds: tuple[type[Event], ...]) -> str:
    return f"kind IN ({', '.join(repr(kind.kind) for kind in kinds)})" if kinds else "TRUE"


def _event(kind: str, data: str) -> Event:
    if kind in UPGRADES:
        return event_type(kind).model_validate(upgraded(kind, json.loads(data)))
    return event_type(kind).model_validate_json(data)


def _query(path: Path, sql: str) -> list[Any]:
    """Fetch all rows at once: on a network drive, the writer has to wait for every reader."""

    def rows(file: Path) -> list[Any]:
        # Not opened read-only: only a writer can finish the recovery that a crash has left to do.
        with closing(sqlite3.connect(file)) as database:
            return database.execute(sql).fetchall() if _holds_a_journal(database, path) else []

    file = path.resolve(strict=True)
    try:
        try:
            return rows(file)
        except sqlite3.OperationalError as error:
            if not needs_writing(error):
                raise
            return rows(writable_copy(file))
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot read {path} as a psyrig journal: {error}.") from error


def _holds_a_journal(database: sqlite3.Connection, path: Path) -> bool:
    """Return False for an empty file. Anything else that is no journal is an error, and stays untouched."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise UserError(f"{path} is not a psyrig journal. Move it out of the data folder.")
    if version > JOURNAL_VERSION:
        raise UserError(f"{path} has journal version {version}, which this psyrig cannot read. Update psyrig.")
    return bool(tables)


def _row(event: Event) -> tuple[Any, ...]:
    return event.number, event.kind, event.__pydantic_serializer__.to_json(event).decode(), *_plain(event)


def _plain(event: Event) -> tuple[Any, ...]:
    if isinstance(event, Judgment):
        where = (event.question, event.attempt, event.block, event.attribute, event.group)
        positions = "|".join(str(position + 1) for position in event.positions)
        return (*where, "|".join(event.shown), positions, event.chosen, event.response_time_s, event.clean)
    return (event.question if isinstance(event, Retracted) else None, *[None] * 9)


def lock_file(path: Path) -> Path:
    return path.with_name(f".{path.stem}.lock")


def _lock(path: Path) -> FileLock:
    return FileLock(lock_file(path))
