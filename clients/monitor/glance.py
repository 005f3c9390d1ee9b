"""The study at a glance: who has finished, the balance of the design, and the group's precision so far."""

import math
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...controller.procedures import procedure_of
from ...controller.procedures.comparison import Comparison
from ...controller.procedures.estimates import Estimates
from ...controller.schedule import balance
from ...controller.sequencer import replayed
from ...protocol.events import Started
from ...records import journal
from ...records.folder import sessions_in, unreplaced
from ...records.record import Record
from ...scaling.measure import spread_of_mean
from .feeds import Feed
from .journals import Stamp, stamp
from .painter import Painter
from .view import significant

LOOK_S = 0.5
REST_PER_WORK = 10  # it is in no hurry, and shares its machine with the drivers
Json = dict[str, Any]
StampedJournals = tuple[tuple[Path, Stamp], ...]


class Glance(threading.Thread):
    """It reads the data folder while a page is open, and again when a journal of another session has changed."""

    def __init__(self, feed: Feed, painter: Painter, blind: bool) -> None:
        super().__init__(daemon=True)
        self._feed, self._painter, self._blind = feed, painter, blind
        self._read: object = None
        self._found: tuple[str, Json] | None = None

    def of(self, started: Started) -> Json | None:
        return self._found[1] if self._found and self._found[0] == started.study_name else None

    def run(self) -> None:
        while True:
            began_s = time.thread_time()
            if self._painter.is_watched:
                self._look()
            time.sleep(LOOK_S + min(REST_PER_WORK * (time.thread_time() - began_s), 30))

    def _look(self) -> None:
        with self._feed.lock:
            moment = self._feed.moment()
        if not (moment.state and moment.journal):
            return
        started, own = moment.state.started, moment.journal
        busy = None if moment.state.ending or moment.replay else own
        stamps = [(path, path == busy or stamp(path)) for path in journal.journals(own.parent)]
        if (read := (started.session, started.participant, stamps)) == self._read:
            return
        found: Json = {"count": "", "people": [], "balance": [], "precision": []}
        try:
            found, finished = overview(own.parent, started, busy)
            self._found = started.study_name, found  # the precision may take a while
            found = found | {"precision": [] if self._blind else group_precision(finished)}
        except Exception as error:  # the next participant's data may mend a fit that fails
            found = found | {"precision": [f"It cannot be told: {error}"]}
        self._found, self._read = (started.study_name, found), read


def overview(data: Path, started: Started, running: Path | None = None) -> tuple[Json, StampedJournals]:
    """Return the study's participants and its balance, and the journals of those who have finished."""
    study, sessions = started.study, sessions_in(data, started.study_name, started.simulated)
    counting = unreplaced(sessions)
    finished = [path for path in counting if path != running and journal.is_finished(path)]
    states = dict.fromkeys(sessions, "replaced") | dict.fromkeys(counting, "unfinished")
    states |= dict.fromkeys(finished, "finished") | {running: "running"}
    in_order = sorted(sessions, key=lambda path: sessions[path].slot)
    has_sides = started.sequential and issubclass(procedure_of(study), Comparison)
    cells = balance(study, started.stimuli, [sessions[path].slot for path in finished], has_sides) if finished else {}
    planned = f" of {study.design.participants}" if study.design.participants else ""
    found = {
        "count": f"{len(finished)}{planned} finished",
        "people": [{"name": sessions[path].participant, "state": states[path]} for path in in_order],
        "balance": [{"name": name, "fewest": fewest, "most": most} for name, (fewest, most) in cells.items()],
        "precision": [],
    }
    return found, tuple((path, stamp(path)) for path in finished)


@lru_cache(1)
def group_precision(finished: StampedJournals) -> list[str]:
    if len(finished) < 2:
        return ["It takes two finished participants to show how people differ."]
    from threadpoolctl import threadpool_limits

    started = next(journal.read(finished[0][0], Started))
    with threadpool_limits(1):
        if issubclass(procedure_of(started.study), Comparison):
            return list(_of_scales([path for path, _ in finished], started))
        return list(_of_estimates([_estimates(*each) for each in finished]))


def _of_scales(paths: list[Path], started: Started) -> Iterator[str]:
    """Fit the group's scales as `psyrig fit --model jnd` does."""
    from ...controller.checking.goal import group_lines  # these load pandas
    from ...records.tables.comparisons import TableSource, refusals
    from ...scaling.bayes_fit import BayesFit
    from ...scaling.groups import fit_each

    with refusals(data := paths[0].parent):
        table = TableSource(data, [f"participant={path.stem}" for path in paths]).read()
        scales = fit_each(table, "jnd")
    if started.study.adaptive.aim == "group":
        yield from group_lines(scales, started.study.adaptive)
        return
    for scale in sorted((each for each in scales if isinstance(each, BayesFit)), key=lambda s: s.estimate.precision.r):
        has_gap = scale.estimate.gaps.is_unmeasurable.any()
        figure = "a gap is too wide to measure" if has_gap else f"r ≥ {scale.estimate.precision.r:.3f}"
        yield f"{' · '.join(map(str, scale.group.values())) or 'The scale'}: {figure}"


@lru_cache(2000)
def _estimates(path: Path, _: Stamp) -> dict[str, Estimates]:
    """Return a session's estimates by each block's key."""
    if not (record := Record.read(path)):
        return {}
    blocks = list(enumerate(record.started.blocks))[1:]
    found = {block.key: replayed(record.started, n, record.counted(n)).estimate() for n, block in blocks}
    return {key: estimates for key, estimates in found.items() if estimates}


def _of_estimates(people: list[dict[str, Estimates]]) -> Iterator[str]:
    """Give Student's 95% interval of each mean over participants, and say how wide they are."""
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    found = [(key, estimates) for own in people for key, estimates in own.items()]
    for key, estimates in found:
        for each in estimates.values:
            if math.isfinite(each.value) and not each.warns:
                values[key, each.name].append(math.log(each.value) if estimates.is_log else each.value)
    halves = [float(spread_of_mean(own, [0.0]).half_width) for own in values.values() if len(set(own)) > 1]
    if halves:
        _, first = found[0]
        usual, worst = (
            f"a factor of {significant(math.exp(half))}" if first.is_log else f"±{significant(half)}"
            for half in (statistics.median(halves), max(halves))
        )
        spread = f" as a rule, and {worst} at worst" if len(halves) > 1 else ""
        yield f"{first.title}: known to {usual}{spread} (95% intervals of the means)"
