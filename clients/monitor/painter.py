"""Estimates and figures, made in the background and only while a page is open."""

import copy
import threading
import time
import traceback
from collections import defaultdict
from typing import Any, NamedTuple

from .bias import tendencies
from .feeds import Feed
from .guessing import without_order
from .judge import Judge
from .state import State
from .view import block_title

LOOK_S = 0.05
WATCHED_S = 2.0  # since the page last asked
REST_PER_WORK = 2  # the monitor may share its machine with the drivers
FOR_THE_BLIND = {"key", "responses", "biases", "tied", "median_s", "guessing"}


class Painting(NamedTuple):
    state: State  # a copy, as it was
    results: dict[str, Any]
    figures: dict[str, str]


def key(state: State) -> str:
    return f"{state.started.session}-{state.revision}"


class Painter(threading.Thread):
    def __init__(self, feed: Feed, blind: bool) -> None:
        super().__init__(daemon=True)
        self.wanted_s = -WATCHED_S
        self._feed, self._blind = feed, blind
        self._painting: Painting | None = None
        self._judges: dict[int, Judge] = {}  # by block, for those that interleave with the latest
        self._evidence: dict[str, dict[int, float]] = defaultdict(dict)  # by session and block

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self.wanted_s < WATCHED_S

    def results(self, state: State) -> dict[str, Any] | None:
        """The latest ones, which may be a few responses behind but never another session's."""
        painting = self._painting
        return painting.results if painting and painting.state.started.session == state.started.session else None

    def figure(self, name: str) -> str:
        return self._painting.figures.get(name, "") if self._painting else ""

    def run(self) -> None:
        rested_s = 0.0
        while True:
            time.sleep(LOOK_S)
            if (state := self._changed()) and (state.ending or time.monotonic() > rested_s):
                began_s, is_first = time.thread_time(), self._painting is None  # the first one loads libraries
                painting = paint(state, self._judge_for(state), self._evidence[state.started.session])
                self._painting = _blinded(painting) if self._blind else painting
                rested_s = 0.0 if is_first else time.monotonic() + REST_PER_WORK * (time.thread_time() - began_s)

    def _judge_for(self, state: State) -> Judge:
        parts, block = state.started.parts, state.block or 0
        others = {each: judge for each, judge in self._judges.items() if parts[each : each + 1] == [parts[block]]}
        self._judges = {block: Judge()} | others
        return self._judges[block]

    def _changed(self) -> State | None:
        if not self.is_watched:
            return None
        with self._feed.lock:
            moment = self._feed.moment()
            if not moment.state or moment.is_catching_up:
                return None
            if self._painting and key(self._painting.state) == key(moment.state):
                return None
            state = copy.copy(moment.state)
            state.answers = state.answers[:]
        return state


def _blinded(painting: Painting) -> Painting:
    """Keep only what tells nothing of the stimuli."""
    kept = {name: value for name, value in painting.results.items() if name in FOR_THE_BLIND}
    figures = {name: figure for name, figure in painting.figures.items() if name == "times"}
    return Painting(painting.state, kept | {"figures": list(figures)}, figures)


def paint(state: State, judge: Judge | None = None, evidence: dict[int, float] | None = None) -> Painting:
    """A `judge` that is given again does only the work for what is new.

    `evidence` gathers how far each block's answers tell against guessing.
    """
    from .charts import charts  # loads matplotlib

    answers = state.counted(state.block or 0)
    results = {"key": key(state), "title": block_title(state, state.block), "responses": len(answers)}
    try:
        numbers, figures = charts(state, judge or Judge())
    except Exception as error:  # the controls and alerts must outlive any fit that fails
        traceback.print_exc()
        numbers, figures = {"failure": f"The figures could not be made: {error}"}, {}
    if "evidence" in numbers:
        evidence = {} if evidence is None else evidence
        evidence[state.block or 0] = float(numbers.pop("evidence"))
        numbers["guessing"] = without_order(state, evidence)
    return Painting(state, results | tendencies(state) | numbers | {"figures": list(figures)}, figures)
