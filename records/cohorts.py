"""Which sessions of a data folder may share a scale. Journals from several booths can meet there unchecked."""

from dataclasses import dataclass, field
from pathlib import Path

from ..protocol.events import Answered, Opened, Started
from ..scaling.text import listed
from . import journal
from .folder import unreplaced
from .journal import Enrolment
from .shifts import task_changes

MAX_NAMED = 3


@dataclass
class Cohort:
    """Sessions that `psyrig run` would join."""

    study: str  # in exports and results
    reason: str  # why it is apart from the study's first cohort
    sessions: dict[Path, Enrolment] = field(default_factory=dict)
    tasks: dict[Path, Started] = field(default_factory=dict)  # one session for each set of stimuli and attributes

    def notes(self) -> list[str]:
        by_slot: dict[int, list[str]] = {}
        for each in self.sessions.values():
            by_slot.setdefault(each.slot, []).append(each.participant)
        shared = [f"{listed(names)} share slot {slot + 1}" for slot, names in by_slot.items() if len(names) > 1]
        notes = []
        if self.reason:
            who = listed(each.participant for each in self.sessions.values())
            remedy = "If that does not matter, `psyrig fit --pool study` joins them."
            notes.append(f"Kept apart as the study '{self.study}': {who}. {self.reason} {remedy}")
        if shared:
            notes.append(f"Orders and sides are not balanced as planned: {_some(shared)}.")
        return notes


def cohorts(enrolled: dict[Path, Enrolment]) -> list[Cohort]:
    """Group the sessions that have answers and were not replaced. A study's later cohorts get a number."""
    studies: dict[tuple[str, bool], dict[Path, Enrolment]] = {}
    for path, each in enrolled.items():
        if each.has_begun:
            studies.setdefault((each.study, each.simulated), {})[path] = each
    return [cohort for sessions in studies.values() for cohort in _divide(sessions)]


def is_cohort_of(study: str, enrolment: Enrolment) -> bool:
    return study == enrolment.study or study.startswith(f"{enrolment.study} (")


def _divide(sessions: dict[Path, Enrolment]) -> list[Cohort]:
    found: list[Cohort] = []
    for path in unreplaced(sessions):
        if not journal.last(path, Answered):
            continue
        started = next(journal.read(path, Started))
        cohort = next((cohort for cohort in found if not _objection(cohort, path, started)), None)
        if cohort is None:
            name = started.study_name + (f" ({len(found) + 1})" if found else "")
            found.append(cohort := Cohort(name, _objection(found[0], path, started) if found else ""))
        cohort.sessions[path] = sessions[path]
        if _task(started) not in map(_task, cohort.tasks.values()):
            cohort.tasks[path] = started
    return found


def _task(started: Started) -> object:
    """Return what may differ within a cohort, and can set a later session apart."""
    return started.presented, started.files, {(block.attribute, block.group) for block in started.blocks}


def _objection(cohort: Cohort, path: Path, started: Started) -> str:
    opened = journal.last(path, Opened)
    for other, old in cohort.tasks.items():
        if changes := task_changes(other, old, started, opened.sources if opened else []):
            return f"Compared with {old.participant}, {_some(changes)}."
    return ""


def _some(phrases: list[str]) -> str:
    return "; ".join(phrases[:MAX_NAMED]) + ("; and more" if len(phrases) > MAX_NAMED else "")
