"""What only the journals know: the earlier participants that sessions started from, and the precision they stated."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from ...protocol.events import Judged, NamedPick, Retracted, Started
from .. import journal
from .responses import Cell, journals_of


class EarlierPeople:
    """For some sessions, by (study, participant). A journal is read only when it is asked about."""

    def __init__(self, data: Path, sessions: Collection[tuple[Cell, Cell]]) -> None:
        self._data, self._sessions = data, sessions

    def __call__(self, study: str, participant: str, block: int) -> list[list[NamedPick]]:
        """Return each earlier participant's responses that were the prior in this block."""
        if (path := self._journals.get((study, participant))) is None:
            return []
        started = next(journal.read(path, Started))
        return list(started.earlier.get(started.blocks[block].key, {}).values())

    def stated(self, study: str, participant: str, block: int) -> tuple[int, float, float] | None:
        """Return the count of responses, r and the error in JND with which this block ended, if those still stand."""
        path, stated = self._journals.get((study, participant)), None
        for event in journal.read(path, Judged, Retracted) if path else ():
            if not isinstance(event, Judged):
                stated = None
            elif event.block == block and event.error_jnd is not None:
                stated = event.responses, event.precision, event.error_jnd
        return stated

    @cached_property
    def _journals(self) -> dict[tuple[str, str], Path]:
        found = journals_of(self._data, self._sessions).items()
        return {(study, each.participant): path for path, study in found if (each := journal.enrolment(path))}
