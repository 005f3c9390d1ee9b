"""The simulated observer of a threshold study. Its value for a condition is the true threshold, or where nothing
varies the proportion correct."""

import math
import random

from ....protocol.messages import Prepare
from ....protocol.observer import ObserverSettings
from ....protocol.responses.prompt import Gesture
from ....scaling.psychometric.shapes import NORMAL, WEIBULL
from .settings import ThresholdSettings
from .trials import is_catch, level_of, success_of

FALSE_ALARMS = 0.05
UNVARIED_CORRECT = 0.75


def usual_value(settings: ThresholdSettings) -> float:
    if not settings.parameter:
        return UNVARIED_CORRECT
    return math.sqrt(math.prod(settings.ends)) if settings.is_log else sum(settings.ends) / 2


def respond(observer: ObserverSettings, presentation: Prepare, draw: random.Random) -> list[Gesture]:
    trial, settings = presentation.trial, ThresholdSettings.model_validate(observer.procedure_settings)
    assert trial
    if is_catch(trial):
        proportion = 1 - FALSE_ALARMS
    else:
        source = next(item.source for item in trial.items if item.name == trial.columns["condition"])
        value = observer.values[observer.attribute_of_block[presentation.block]][source]
        proportion = value if (level := level_of(trial)) is None else _proportion(observer, settings, level, value)
    proportion += _excess_of_lapses(observer, settings) * (1 / settings.n_alternatives - proportion)
    success = trial.answers.index(success_of(trial, settings))
    others = [button for button in range(len(trial.answers)) if button != success]
    return [Gesture("choose", success if draw.random() < proportion else draw.choice(others))]


def _max_lapses(settings: ThresholdSettings) -> float:
    """With more, a function could hardly reach the target at the observer's threshold."""
    return (1 - settings.proportion) / 2 / (1 - 1 / settings.n_alternatives)


def _excess_of_lapses(observer: ObserverSettings, settings: ThresholdSettings) -> float:
    """The share of random presses that comes on top of the function. With 1, the observer only guesses."""
    return max(observer.lapse_rate - _max_lapses(settings), 0) / (1 - _max_lapses(settings))


def _proportion(observer: ObserverSettings, settings: ThresholdSettings, level: float, threshold: float) -> float:
    """A lapse is a random press, so only some lapses are errors."""
    width, sign = observer.width or settings.expected_width, 1 if settings.easier == "higher" else -1
    if settings.is_log:
        level, threshold, width = (math.log(max(each, 1e-300)) for each in (level, threshold, width))
    errors = min(observer.lapse_rate, _max_lapses(settings)) * (1 - 1 / settings.n_alternatives)
    floor = settings.chance or min(FALSE_ALARMS if settings.kind.catch_rate else errors, settings.proportion / 2)
    shape = WEIBULL if settings.chance else NORMAL
    return float(shape.proportion(sign * level, sign * threshold, width, floor, errors, settings.proportion))
