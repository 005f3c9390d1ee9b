"""One tidy row for each response, from the events of a session."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ...protocol import journal
from ...protocol.events import Answered, Asked, DriverJoined, Event, Judgment, Presented, Retracted, Spoilt, Started
from ...protocol.spoilage import Spoilage
from ...scaling.input.counting import counting
from ...study.errors import UserError

Cell = str | int | float | bool | None
Row = dict[str, Cell]


def session_rows(events: Iterable[Event]) -> list[Row]:
    """Every response, with practice, retracted and spoilt ones marked. Other kinds of events are passed over."""
    rows: list[Row] = []
    standing: list[Row] = []
    tabulator = None
    for event in events:
        if isinstance(event, Started):
            tabulator = _Tabulator(event)
        elif isinstance(event, Judgment) and tabulator:
            rows.append(tabulator.row(event))
            if isinstance(event, Answered):
                standing.append(rows[-1])
        elif isinstance(event, Retracted):
            standing.pop()["retracted"] = True
        elif tabulator:
            tabulator.note(event)
    return rows


def _journal_rows(path: Path, started: Started) -> list[Row]:
    kinds: list[type[Event]] = [DriverJoined, Answered, Spoilt, Retracted]
    if started.version == 1 and started.study.picture.duration_s:  # it marked no answer as spoilt
        kinds += [Asked, Presented]
    return session_rows(chain([started], journal.read(path, *kinds)))


def data_rows(data: Path) -> list[Row]:
    """The same for a data folder, a study's folder or one journal, finished or not."""
    enrolled = enrolments(data)
    replaced = {(each.study, each.simulated, each.replaces) for each in enrolled.values() if each and each.has_begun}
    rows = [row for path in enrolled for started in journal.read(path, Started) for row in _journal_rows(path, started)]
    for row in rows:
        row["replaced"] = (row["study"], row["simulated"], row["participant"]) in replaced
    return rows


def journals_in(data: Path) -> list[Path]:
    return list(enrolments(data))


def enrolments(data: Path) -> dict[Path, journal.Enrolment | None]:
    """Each journal, and whose session it is."""
    paths = journal.journals(data) or journal.journals(data / "data")
    if not paths:
        cause = f"holds no journal (*{journal.SUFFIX})" if data.exists() else "does not exist"
        raise UserError(f"{data} {cause}. Name the data folder of a study, or one journal.")
    enrolled, seen = {path: journal.enrolment(path) for path in paths}, {}
    for path, each in enrolled.items():
        if each and (other := seen.setdefault((each.study, each.simulated, each.participant), path)) != path:
            raise UserError(
                f"{other} and {path} are both sessions of '{each.participant}'. If one is a copy, move it out of the "
                "folder. If they are two people, give one another ID with `psyrig rename FILE ID`."
            )
    return enrolled


def never_shown(data: Path, rows: list[Row]) -> list[str]:
    """The stimuli that have not come up yet in the blocks that these responses are from."""
    seen: dict[tuple[Cell, Cell], set[str]] = {}
    for study, group, shown in {(row["study"], row["group"], row["shown"]) for row in rows}:
        seen.setdefault((study, group), set()).update(str(shown).split("|"))
    sessions, names = {row["participant"] for row in rows}, []
    for path in {e.study: path for path, e in enrolments(data).items() if e and e.participant in sessions}.values():
        for started in journal.read(path, Started):
            for stimulus in (started.stimuli[index] for block in started.blocks[1:] for index in block.stimuli):
                if stimulus.name not in seen.get((started.study_name, stimulus.group), [stimulus.name]):
                    names.append(stimulus.name)
    return list(dict.fromkeys(names))


def results(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The responses that count, and a phrase for each kind that was left out."""
    return counting(rows, lambda rows, kind: [row for row in rows if not row[kind]])


class _Tabulator:
    def __init__(self, started: Started) -> None:
        self.started, self.by = started, started.study.blocks.by.lower()
        self.columns = {(stimulus.group, stimulus.name): stimulus.columns for stimulus in started.stimuli}
        self.free = list(dict.fromkeys(key for columns in self.columns.values() for key in columns if key != self.by))
        self.calibrations: dict[str, str] = {}
        self.spoilage = Spoilage(started)

    def note(self, event: Event) -> None:
        self.spoilage.apply(event)
        if isinstance(event, DriverJoined):
            uncalibrated = "uncalibrated" if event.facts.get("uncalibrated") else ""
            self.calibrations[event.driver] = str(event.facts.get("profile") or uncalibrated)

    def row(self, answer: Judgment) -> Row:
        started, shown, positions = self.started, answer.shown, answer.positions
        index, is_pair = shown.index(answer.chosen), len(shown) == 2
        sides = ["left", "right"] if positions[0] < positions[1] else ["right", "left"]
        row: Row = {
            "study": started.study_name,
            "participant": started.participant,
            "simulated": started.simulated,
            "slot": started.slot + 1,
            "sampler": started.study.design.sampler,
            "sitting": started.blocks[answer.block].sitting,
            "block": answer.block,
            "attribute": answer.attribute,
            "group": answer.group,
            "question": answer.question,
            "shown": "|".join(shown),
            "chosen": answer.chosen,
            "first": shown[0] if is_pair else None,
            "second": shown[1] if is_pair else None,
            "sequential": started.sequential,
            "chosen_interval": index + 1 if started.sequential else None,
            "first_side": sides[0] if started.slots == 2 else None,
            "chosen_side": sides[index] if started.slots == 2 else None,
            "positions": "|".join(str(position + 1) for position in positions),
            "chosen_position": positions[index] + 1,
            "pick": answer.pick,
            "response_time_s": answer.response_time_s,
            "attempt": answer.attempt,
            "replays": answer.replays,
            "clean": answer.clean,
            "dropped_frames": answer.dropped_frames,
            "underruns": answer.underruns,
            "late": answer.late,
            "calibration": self.calibrations.get("audio") or self.calibrations.get("display"),
            "practice": answer.practice,
            "retracted": False,
            "spoilt": isinstance(answer, Spoilt) or bool(self.spoilage.reason(answer)),
            "replaced": False,
            "device": answer.driver,
            "button": answer.button,
            "files": "|".join(filter(None, (started.source_files[source] for source in answer.sources))),
            "utc": answer.utc,
        }
        if self.by not in ("", "count"):  # the models would take that for a number of judgments
            row.setdefault(self.by, answer.group)
        for key in self.free:
            values = [self.columns[answer.group, name].get(key, "") for name in shown]
            row[f"shown_{key}"] = "|".join(values)
            row[f"chosen_stimulus_{key}" if f"chosen_{key}" in row else f"chosen_{key}"] = values[index]
        return row
