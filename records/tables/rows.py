"""Tidy rows for each response, from the events of a session."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from ...protocol.events import Asked, DriverJoined, Event, Judgment, Opened, Presented, Scheduled, Started
from ...protocol.items import REFERENCE
from ...protocol.responses import CategoryPrompt, NoneInTime, Ratings
from ...protocol.responses.prompt import Cell, Row
from .. import journal
from ..record import Record, telling_kinds
from ..screens import image_scales


def session_rows(events: Iterable[Event]) -> list[Row]:
    """Return every response, with practice, retracted and spoilt ones marked. The first event is `Started`."""
    events = iter(events)
    if not isinstance(started := next(events, None), Started):
        return []
    record, tabulator, rows = Record(started), _Tabulator(started), list[tuple[int, Row]]()
    for event in events:
        record.apply(event)
        if isinstance(event, Judgment):
            rows += [(event.number, row) for row in tabulator.rows(event, record)]
        elif isinstance(event, DriverJoined):
            tabulator.note(event, record)
    form = {f"form_{name}": value for values in record.forms.values() for name, value in values.items()}
    for number, row in rows:
        row |= form
        row["retracted"], row["spoilt"] = number in record.retracted, number in record.spoilt
    return [row for _, row in rows]


def journal_rows(path: Path) -> list[Row]:
    started = next(journal.read(path, Started))
    kinds, opened = {DriverJoined, *telling_kinds(started)}, journal.last(path, Opened)
    if opened and len({source.medium for source in opened.sources}) > 1:
        kinds |= {Asked, Scheduled, Presented}
    return session_rows(chain([started], journal.read(path, *kinds)))


class _Tabulator:
    def __init__(self, started: Started) -> None:
        self.started, self.by = started, started.summary.by.lower()
        self.cells = {view: stimulus.columns for stimulus in started.stimuli for view in stimulus.views}
        self.free = list(dict.fromkeys(key for cells in self.cells.values() for key in cells if key != self.by))
        self.calibrations: dict[str, str] = {}
        self.calibration: str | None = None
        self.levels_estimated = False
        self.scales: tuple[float | None, float | None] = (None, None)

    def note(self, joined: DriverJoined, record: Record) -> None:
        device = joined.device
        if joined.driver == "display":
            self.scales = image_scales(device, self.started, record.opened.sources if record.opened else []) or (
                None,
                None,
            )
        self.calibrations[joined.driver] = device.profile or ("uncalibrated" if device.uncalibrated else "")
        used = [each for driver in ("audio", "display") if (each := self.calibrations.get(driver))]
        self.calibration = "uncalibrated" if "uncalibrated" in used else "|".join(used) or None
        if joined.driver == "audio":
            self.levels_estimated = device.levels_estimated

    def rows(self, answer: Judgment, record: Record) -> list[Row]:
        """A plain choice has one row. Any other trial adds its procedure's columns and its response's own."""
        own: Row = {f"{ear}_db_spl": _cell(levels, 2) for ear, levels in (answer.levels_db_spl or {}).items()}
        if own:
            own["levels_estimated"] = self.levels_estimated
        for onsets in record.onsets[:1]:
            own |= {column: _cell(times_s, 4) for column, times_s in onsets.columns().items()}
        if not (trial := answer.details):
            return [self._row(answer, answer.shown.index(answer.chosen), own)]
        response, own = answer.response, own | trial.columns
        if references := [item.name for item in trial.items if item.role == "reference"]:
            own["reference"] = "|".join(references)
        if trial.check:
            own["check"] = trial.check
        in_time = not isinstance(response, NoneInTime)
        if trial.answers or (isinstance(trial.prompt, CategoryPrompt) and not trial.prompt.is_rating):
            own["answer"] = trial.answer(response) or None
        if trial.correct:
            own["correct_answer"] = trial.answer(trial.correct)
            own["correct"] = trial.is_correct(response) if in_time else None
        if trial.time_limit_s:
            own["in_time"] = in_time
        heard_s = dict(zip((item.position for item in trial.items), answer.listening_s or (), strict=False))
        if heard_s:
            own["listening_s"] = _joined([heard_s[position] for position in answer.positions])
            if REFERENCE in heard_s:
                own["reference_listening_s"] = heard_s[REFERENCE]
        rows = [own | each for each in response.rows(trial.candidates)]
        for row, item in zip(rows, trial.candidates, strict=True) if isinstance(response, Ratings) else ():
            row |= {key: self.cells[item.source].get(key) for key in self.free if key not in row}
            row |= {"listening_s": heard_s[item.position]} if heard_s else {}
            for ear, levels in (answer.levels_db_spl or {}).items():
                if len(levels) == len(trial.items):
                    row[f"{ear}_db_spl"] = _cell([levels[trial.items.index(item)]], 2)
        return [self._row(answer, response.index(), row) for row in rows]

    def _row(self, answer: Judgment, index: int | None, own: Row) -> Row:
        """`index` is that of the chosen stimulus."""
        started, summary, shown, positions = self.started, self.started.summary, answer.shown, answer.positions
        is_pair = len(shown) == 2
        has_sides = is_pair and started.slots == 2
        sides = ["left", "right"] if has_sides and positions[0] < positions[1] else ["right", "left"]
        row: Row = {
            "study": started.study_name,
            "participant": started.participant,
            "simulated": started.simulated,
            "slot": started.slot + 1,
            "sampler": summary.sampler or None,
            "adaptive_columns": "|".join(summary.columns).lower() or None,
            "sitting": started.blocks[answer.block].sitting,
            "block": answer.block,
            "attribute": answer.attribute,
            "group": answer.group,
            "question": answer.question,
            "shown": "|".join(shown),
            "chosen": answer.chosen or None,
            "first": shown[0] if is_pair else None,
            "second": shown[1] if is_pair else None,
            "sequential": started.sequential,
            "chosen_interval": index + 1 if started.sequential and index is not None else None,
            "first_side": sides[0] if has_sides else None,
            "chosen_side": sides[index] if has_sides and index is not None else None,
            "positions": "|".join(str(position + 1) for position in positions),
            "chosen_position": None if index is None else positions[index] + 1,
            "pick": answer.pick,
            "response_time_s": answer.response_time_s,
            "attempt": answer.attempt,
            "replays": answer.replays,
            "clean": answer.clean,
            "dropped_frames": answer.dropped_frames,
            "underruns": answer.underruns,
            "late": answer.late,
            "calibration": self.calibration,
            "image_scale": self.scales[0],
            "max_image_scale": self.scales[1],
            "practice": answer.practice,
            "retracted": False,
            "spoilt": False,
            "replaced": False,
            "device": answer.driver,
            "button": answer.button,
            "files": "|".join(filter(None, (started.source_files[source] for source in answer.sources))),
            "utc": answer.utc,
            "procedure": summary.procedure,
            "adaptive": summary.is_adaptive,
        }
        for key, cell in own.items():
            row[f"trial_{key}" if key in row else key] = cell
        if self.by not in ("", "count"):  # the models would take that for a number of judgments
            row.setdefault(self.by, answer.group)
        # What a procedure varied or roved stands in for the row's own value, which was not presented.
        varied = [item.parameters for item in answer.details.candidates] if answer.details else [{}] * len(shown)
        for key in dict.fromkeys(chain(self.free, *varied)):
            values = [
                str(each.get(key, self.cells[source].get(key, "")))
                for source, each in zip(answer.sources, varied, strict=True)
            ]
            row[f"shown_{key}"] = "|".join(values)
            chosen_key = f"chosen_stimulus_{key}" if f"chosen_{key}" in row else f"chosen_{key}"
            row[chosen_key] = None if index is None else values[index]
        return row


def _cell(numbers: Sequence[float | None], decimals: int) -> Cell:
    """One number stays a number, so that no apostrophe comes before its minus sign."""
    if len(numbers) == 1:
        return None if numbers[0] is None else round(numbers[0], decimals)
    return _joined(numbers, decimals)


def _joined(numbers: Iterable[float | None], decimals: int = 2) -> str:
    return "|".join("" if number is None else f"{number:z.{decimals}f}" for number in numbers)
