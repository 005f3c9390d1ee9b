"""From the state to what the page shows. The page adds no logic of its own."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from ...protocol.events import Asked, Finished, Noted
from ...protocol.facts import DeviceFacts
from ...protocol.jobs import CONTROLLER
from ...protocol.responses import Choice, NoneInTime
from ...records.record import Answer
from ..following.narration import narrate
from .alerts import alerts, sentence
from .booth import booth
from .state import DeviceStatus, LogLine, State
from .time_left import progress

OLD_CALIBRATION_DAYS = 90
Json = dict[str, Any]


def view(
    state: State, now_s: float, today: date, guessing: str = "", blind: bool = False, with_pictures: bool = False
) -> Json:
    """`guessing` is any sign of it in the estimates. A `blind` experimenter is not told which stimulus is which."""
    started, last = state.started, state.answers[-1] if state.answers else None
    is_open = state.ending is None
    return {
        "session": started.session,
        "participant": started.participant,
        "study": started.study.name,
        "simulated": started.simulated,
        "blind": blind,
        **_phase(state, blind),
        "progress": progress(state),
        "booth": booth(state, now_s, blind, with_pictures),
        "devices": [_device(name, device, is_open, today) for name, device in state.devices.items()],
        "alerts": [alert._asdict() for alert in alerts(state, now_s, guessing)],
        "answer": last and {"question": last.question, "words": "" if blind else _answer_in_words(last)},
        "log": [_line(line) for line in reversed(state.log) if not (blind and _is_of_results(line))],
        "can": {
            "pause": is_open and not state.paused,
            "resume": is_open and bool(state.paused),
            "repeat": is_open and isinstance(state.on_screen, Asked),
            "undo": is_open and bool(last),
            "stop": is_open,
        },
    }


def _is_of_results(line: LogLine) -> bool:
    return isinstance(line.event, Noted) and line.event.by == CONTROLLER


def _line(line: LogLine) -> Json:
    text = f"{line.text} ({line.times} times)" if line.times > 1 else line.text
    return {"utc": line.event.utc, "kind": line.event.kind, "text": text}


def significant(number: float) -> str:
    """Write three digits, and no exponent for a frequency."""
    return f"{number:z.0f}" if abs(number) >= 99.95 or not number else f"{number:#.3g}"


def block_title(state: State, number: int | None, blind: bool = False) -> str:
    if number is None:
        return ""
    blocks, parts = state.started.blocks, state.started.parts
    place = f"Block {parts[number]} of {parts[-1]}" if parts[-1] > 1 else ""
    if number == 0:
        place = "Practice"
    return " · ".join(filter(None, [place, blocks[number].attribute, "" if blind else blocks[number].group]))


def _answer_in_words(answer: Answer) -> str:
    trial, response = answer.trial, answer.response
    if isinstance(response, Choice) and not trial.answers:
        return f"“{answer.chosen}” was chosen over {', '.join(name for name in answer.shown if name != answer.chosen)}."
    if isinstance(response, NoneInTime):
        return "No answer came in time."
    return f"The answer was “{word}”." if (word := trial.answer(response)) else "A page was submitted."


def _phase(state: State, blind: bool) -> Json:
    if isinstance(state.ending, Finished):
        return {"phase": "finished", "because": "Every question is answered."}
    if state.ending:
        return {"phase": "stopped", "because": f"{narrate(state.ending)}. The same command resumes it."}
    if state.paused:
        return {"phase": "paused", "because": sentence(narrate(state.paused))}
    if state.missing or not state.opened:
        return {"phase": "waiting", "because": f"Waiting for {', '.join(state.missing) or 'the controller'}."}
    title = block_title(state, state.asked.block if state.asked else None, blind)
    return {"phase": "running", "because": title or "All devices are ready."}


def _device(name: str, device: DeviceStatus, is_open: bool, today: date) -> Json:
    counts = {"display": {"dropped frames": device.dropped_frames}, "audio": {"underruns": device.underruns}}
    counted = counts[name] | {"late": device.late} if name in counts else {}
    details = [{"text": f"{count:,} {what}", "warns": count > 0} for what, count in counted.items()]
    details += _calibrations(device.facts, today)
    if guest := device.facts.invitation:
        error_ms = device.clock.uncertainty_s * 1000 if device.clock else 0
        clock = f", clock ±{error_ms:.2f} ms" if error_ms else ""
        details.append({"text": f"on {guest}{clock}", "warns": error_ms > 1})
    health = "lost" if device.lost else "closed" if not is_open else "ready" if device.is_online else "waiting"
    return {"name": name, "health": health, "model": device.facts.device, "details": details}


def _calibrations(facts: DeviceFacts, today: date) -> Iterator[Json]:
    caveats = {
        "not calibrated": facts.uncalibrated,
        "simulated calibration": facts.profile_simulated,
        "levels estimated": facts.levels_estimated,
    }
    yield from ({"text": text, "warns": True} for text, holds in caveats.items() if holds)
    # A profile's file is named by its date. Of timing, and in journals of version 1, there is no other.
    for what, dated in ("calibrated", facts.calibrated or facts.profile), ("timing measured", facts.timing_profile):
        if found := re.search(r"(\d{4}-\d\d-\d\d)(\.json)?$", dated or ""):
            days = (today - date.fromisoformat(found[1])).days
            age = "today" if days < 1 else "yesterday" if days == 1 else f"{days} days ago"
            yield {"text": f"{what} {age}", "warns": days > OLD_CALIBRATION_DAYS}
