"""From a condition and a level to a trial, and back from a trial to what a track must know of it."""

import math
import random
from collections.abc import Iterator

from ....protocol.events import Started
from ....protocol.items import REFERENCE, Item
from ....protocol.responses import Category, CategoryPrompt, Choice, ChoicePrompt
from ....protocol.responses.prompt import Row
from ....protocol.trials import Trial
from ....study.stimuli import Stimulus
from .conditions import ThresholdCondition
from .settings import Ranges, ThresholdSettings
from .tasks import STANDARD, TEST, Arrangement
from .words import quantity

MAX_SEED = 2**31
CONTEXT, MARKER = -2, -4  # the first positions of items without a button


def make_trial(
    started: Started, condition: ThresholdCondition, level: float | None, track: int | None, draw: random.Random
) -> Trial:
    settings, task = condition.settings, condition.settings.kind
    has_signal = draw.random() >= settings.catch_share
    arrangement = task.arrange(draw, settings.n_alternatives, has_signal)
    if task.has_options:
        prompt = CategoryPrompt(names=arrangement.answers, labels=started.study.text.labels[:2])
        correct = Category(name=arrangement.answers[arrangement.correct])
    else:
        prompt, correct = ChoicePrompt(), Choice(candidate=arrangement.correct)
    return Trial(
        items=list(_items(started, condition, level, arrangement, draw)),
        prompt=prompt,
        answers=arrangement.answers,
        correct=correct if task.has_correct else None,
        feedback=settings.feedback,
        time_limit_s=settings.time_limit_s,
        quiet=not settings.switching,
        switching=settings.switching,
        columns=_columns(condition, level, track, has_signal),
    )


def level_of(trial: Trial) -> float | None:
    return None if (level := trial.columns["level"]) is None else float(level)


def is_catch(trial: Trial) -> bool:
    return trial.columns["signal"] is False


def success_of(trial: Trial, settings: ThresholdSettings) -> str:
    """Return the answer that makes a track go down. A test that is delayed more is more often said to be second."""
    if trial.correct:
        return trial.answer(trial.correct)
    return STANDARD if settings.task == "order" else TEST


def _items(
    started: Started, condition: ThresholdCondition, level: float | None, arrangement: Arrangement, draw: random.Random
) -> Iterator[Item]:
    settings, view, frozen = condition.settings, draw.randrange(MAX_SEED), draw.randrange(1, MAX_SEED)
    marker = next((each for each in started.stimuli if each.name == settings.marker), None)
    shared = _roved(settings.rove_trials, draw)
    for place, is_test in enumerate(arrangement.are_tests):
        own = {
            "parameters": condition.parameters(level, is_test, shared | _roved(settings.rove, draw)),
            "seed": frozen if settings.frozen else draw.randrange(1, MAX_SEED),
        }
        if settings.task == "abx" and place == 2:
            own |= {"role": "reference", "position": REFERENCE}
        elif settings.task == "order":
            # Neither has a button, which would show when it begins. The standard's onset is the same in all trials,
            # and a whole number of frames at the usual rates.
            lead_s = math.ceil(max(-settings.ends[0], 0) * 10) / 10
            onset_s = round(lead_s + (level or 0), 9) if is_test else lead_s
            own |= {"role": "context", "position": CONTEXT - place, "joins": is_test, "onset_s": onset_s}
        elif settings.kind.has_options:
            own |= {"label": "?" if settings.task == "yes-no" else str(place + 1)}
        elif started.sequential:
            own |= {"label": started.study.text.labels[place]}  # so that the buttons keep their sides
        yield _item(condition.test if is_test else condition.standard, view, place).model_copy(update=own)
        if marker and (place == 0 or (started.sequential and settings.task != "order")):
            yield _item(marker, view, MARKER - place).model_copy(update={"role": "context", "joins": True})


def _item(row: Stimulus, view: int, position: int) -> Item:
    return Item(name=row.name, source=row.views[view % len(row.views)], position=position)


def _roved(ranges: Ranges, draw: random.Random) -> dict[str, float]:
    return {name: draw.uniform(*ends) for name, ends in ranges.items()}


def _columns(condition: ThresholdCondition, level: float | None, track: int | None, has_signal: bool) -> Row:
    settings = condition.settings
    along = [column.lower() for column in (settings.curve, settings.curve_by) if column]
    is_reversed = settings.task == "order"  # its track counts the standard's answers, and a fit counts the test's
    columns: Row = {
        "task": settings.kind.exported,
        "alternatives": settings.n_alternatives,
        "conditions": "|".join(along) or "condition",
        **dict(zip(along, (condition.position, condition.curve), strict=False)),
        "condition": condition.test.name,
        "level": level,
        "signal": has_signal if settings.kind.catch_rate else None,
        "roved": bool(settings.rove or settings.rove_trials),
    }
    if settings.parameter:
        columns |= {
            "parameter": quantity(settings),
            "unit": settings.unit,
            "spacing": "log" if settings.is_log else "linear",
            "target": round(1 - settings.proportion, 9) if is_reversed else settings.proportion,
            "method": settings.method,
            "track": None if settings.method == "constant" else track,
        }
    if settings.parameter and settings.method != "constant":
        hardest, easiest = settings.ends if (settings.easier == "higher") != is_reversed else settings.ends[::-1]
        columns |= {"hardest": hardest, "easiest": easiest, "expected_width": settings.expected_width}
    if settings.curve:
        columns["curve"] = settings.curve.lower()
    if settings.task == "match":
        columns["standard"] = 0.0 if settings.difference else condition.base
    return columns
