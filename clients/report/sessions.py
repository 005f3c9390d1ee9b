"""What the journals say about how the responses were collected."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ...controller.checking.goal import group_lines
from ...protocol.events import DriverJoined, DriverLost, Event, Interrupted, Judged, Noted, Opened, Spoilt, Started
from ...protocol.facts import DeviceFacts
from ...records import journal
from ...records.screens import image_scales
from ...records.tables.responses import journals_of
from ...scaling.groups import Fits
from ...scaling.text import counted, listed
from ...study.display import DURATION_TOLERANCE, scale_words
from .design_methods import design_methods, installed_procedure
from .quality import one_row_a_question
from .stimulus_methods import stimulus_methods
from .verdicts import reached_lines, reached_sentence, verdicts

E = TypeVar("E", bound=Event)

COUNTED = ["clean", "dropped_frames", "underruns", "late", "replays"]
CARRIERS = {"audio": "Sounds were played through", "display": "The display was"}
DETAILS = {
    "host_api": "{}",
    "sample_rate_hz": "{} Hz",
    "measured_hz": "{:.1f} Hz measured",
    "px_per_deg": "{:.1f} pixels per degree",
    "firmware": "firmware {}",
}


@dataclass(frozen=True)
class Sessions:
    """The sessions that the analysed responses come from."""

    events: Sequence[Sequence[Event]]  # of each, from its `Started` on
    unfinished: Sequence[str]

    @classmethod
    def read(cls, data: Path, rows: pd.DataFrame) -> "Sessions":
        wanted = rows[["study", "participant"]].drop_duplicates().itertuples(index=False, name=None)
        events, unfinished = [], []
        for path in journals_of(data, wanted):
            started = next(journal.read(path, Started))
            others = journal.read(path, Opened, DriverJoined, DriverLost, Interrupted, Noted, Spoilt)
            events.append([started, *others, *verdicts(path, started, rows)])
            if not journal.is_finished(path):
                unfinished.append(started.participant)
        return cls(events, unfinished)

    def of(self, kind: type[E]) -> list[E]:
        return [event for session in self.events for event in session if isinstance(event, kind)]

    def each(self, kind: type[E]) -> list[tuple[str, list[E]]]:
        """By participant."""
        pairs = zip(self.of(Started), self.events, strict=True)
        return [(started.participant, [e for e in events if isinstance(e, kind)]) for started, events in pairs]

    def is_uncalibrated(self) -> bool:
        return any(joined.device.uncalibrated or joined.device.profile_simulated for joined in self.of(DriverJoined))

    def cautions(self) -> list[str]:
        found = []
        for driver in CARRIERS:
            if who := [
                name
                for name, joins in self.each(DriverJoined)
                if any(j.driver == driver and j.device.uncalibrated for j in joins)
            ]:
                found.append(f"The {driver} was uncalibrated for {listed(who)}.")
        for started in self.of(Started):
            if started.replaces:
                found.append(f"{started.participant} took the place of {started.replaces}, who is left out.")
        if self.unfinished:
            found.append(f"Unfinished, and included as far as they got: {', '.join(self.unfinished)}.")
        for name, losses in self.each(DriverLost):
            found += [f"{name}: the driver '{lost.driver}' was lost ({lost.reason})." for lost in losses[:3]]
        for name, spoilt in self.each(Spoilt):
            if n_spoilt := sum(not answer.practice for answer in spoilt):
                found.append(f"{name}: {counted(n_spoilt, 'spoilt presentation')}, the last by {spoilt[-1].reason}.")
        for name, notes in self.each(Noted):
            found += [f"{name}: {note.by} noted “{note.text}”" for note in notes]
        return found

    def goals(self, fits: Fits) -> list[str]:
        """How near the blocks came to their goals, or the group to its."""
        starts = self.of(Started)
        lines = reached_lines([(started, own) for started, (_, own) in zip(starts, self.each(Judged), strict=True)])
        aimed = [started for started in starts if started.study.adaptive.aim == "group"]
        if aimed and not fits.by:  # by the latest goal, as it may have changed during the study
            lines += group_lines(fits, max(aimed, key=lambda started: started.utc).study.adaptive)
        return lines

    def methods(self, rows: pd.DataFrame) -> list[str]:
        """Return a paragraph on the design, and one on the presentations. Sessions that differ each get theirs."""
        starts = self.of(Started)
        who = "simulated observer" if starts[0].simulated else "participant"
        given = counted(len(rows), "rating" if "rating" in rows else "response")
        design = [f"{counted(len(starts), who)} gave {given} for this analysis."]
        if n_replacing := sum(bool(started.replaces) for started in starts):
            design.append(f"{n_replacing} of them took the place of another, whose responses were left out.")
        design += _distinct([" ".join(design_methods(started))] for started in starts)
        design += _distinct(_departures(own, len(starts)) for own in self.events)
        design += reached_sentence(self.of(Judged))
        presentations = [*_distinct(map(_presentation, self.events)), *self._incidents(one_row_a_question(rows))]
        versions = (
            ", ".join(f"{k} {v}".removeprefix("system ") for k, v in o.versions.items()) for o in self.of(Opened)
        )
        presentations.append(f"The sessions ran on {'; and on '.join(dict.fromkeys(filter(None, versions)))}.")
        return [" ".join(design), " ".join(presentations)]

    def _incidents(self, questions: pd.DataFrame) -> Iterator[str]:
        clean, dropped, underruns, late, replays = questions[COUNTED].to_numpy(int).sum(axis=0).tolist()
        faults = [counted(dropped, "dropped frame"), counted(underruns, "audio underrun"), counted(late, "late onset")]
        if not any("audio" in opened.drivers for opened in self.of(Opened)):
            del faults[1]
        affected = f", in {counted(len(questions) - clean, 'presentation')}" if clean < len(questions) else ""
        yield f"The analysed questions had {listed(faults)}{affected}."
        if n_spoilt := sum(not answer.practice for answer in self.of(Spoilt)):
            yield (
                f"An audio underrun, or a picture more than {DURATION_TOLERANCE:.0%} off its duration, spoilt "
                f"{counted(n_spoilt, 'presentation')}; each such answer was left out, and its question asked again."
            )
        if repeats := len(self.of(Interrupted)):
            yield f"A question was interrupted and asked again {counted(repeats, 'time')}."
        if replays:
            yield f"Participants asked for {counted(replays, 'replay')}."


def _departures(events: Sequence[Event], n_participants: int) -> list[str]:
    started, sources = events[0], next((event.sources for event in events if isinstance(event, Opened)), [])
    assert isinstance(started, Started)
    return installed_procedure(started).departures(started, sources, n_participants)


def _presentation(events: Sequence[Event]) -> list[str]:
    """Say how one session's stimuli reached the participant."""
    started, sources, stimuli, devices = events[0], [], [], set()
    assert isinstance(started, Started)
    for event in events:
        if isinstance(event, Opened):
            stimuli += stimulus_methods(started, sources := event.sources)
        elif isinstance(event, DriverJoined):
            devices.add(_device(event.driver, event.device))
            if scales := image_scales(event.device, started, sources):
                stimuli.append(f"Images were shown {scale_words(*scales)}.")
    return [*stimuli, *sorted(devices, reverse=True)]


def _device(driver: str, facts: DeviceFacts) -> str:
    if facts.device == "virtual":
        return "The rig was virtual: no stimulus was presented."
    details = ", ".join(form.format(fact) for key, form in DETAILS.items() if (fact := getattr(facts, key, None)))
    text = f"{CARRIERS.get(driver, 'Answers came from')} {facts.device or driver}"
    if details:
        text += f" ({details})"
    if facts.headphones is not None:
        text += f", over {facts.headphones} headphones" if facts.headphones else ", over headphones"
    if facts.uncalibrated:
        text += ", uncalibrated"
    elif facts.profile:
        meter = " with a simulated meter" if facts.profile_simulated else ""
        text += f", calibrated on {facts.calibrated}{meter} (profile {facts.profile})"
    if facts.levels_estimated:
        text += ", with levels estimated from a maker's sensitivity"
    if facts.timing_profile:
        text += f", with latency corrected (profile {facts.timing_profile})"
    return "" if driver == "observer" else f"{text}."


def _distinct(by_session: Iterable[Iterable[str]]) -> list[str]:
    """Return each sentence once, and say so if it holds for only some sessions."""
    sessions = [dict.fromkeys(filter(None, own)) for own in by_session]
    counts = Counter(text for own in sessions for text in own)
    return [text if n == len(sessions) else f"In {counted(n, 'session')}: {text}" for text, n in counts.items()]
