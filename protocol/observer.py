"""The simulated observer: noisy values, lapses, and biases for an interval and a side."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import Field

from ..study.forms import FormField
from ..study.model import Model
from .messages import Prepare
from .responses.prompt import Gesture
from .trials import CHOICE

READING_S = 1.0


class ObserverSettings(Model):
    values: list[list[float]]  # true values by attribute, then by source
    attribute_of_block: list[int]
    gumbel: bool  # Gumbel noise gives Luce's choice rule; Gaussian noise gives Thurstone's
    noise: float
    width: float | None = None
    lapse_rate: float
    order_bias: float
    side_bias: float
    response_time_s: float
    seed: str
    speed: float | None  # how many times faster than real time it answers; None: at once
    procedure: str = ""  # whose `simulate` answers for it
    procedure_settings: dict[str, Any] = Field(default_factory=dict)


class Perception(NamedTuple):
    """What an observer makes of a trial's candidates."""

    settings: ObserverSettings
    values: Sequence[float]  # with the biases

    @property
    def step(self) -> float:
        """The difference that makes one grade. Less than half of it is a tie."""
        return 1.5 * self.settings.noise or 0.1

    def felt(self, draw: random.Random) -> list[float]:
        """Return the values after noise. On a lapse, any one of them stands out."""
        settings = self.settings
        if draw.random() < settings.lapse_rate:
            pressed = draw.randrange(len(self.values))
            return [float(index == pressed) for index in range(len(self.values))]
        noise = [-math.log(draw.expovariate(1)) if settings.gumbel else draw.gauss() for _ in self.values]
        return [value + settings.noise * each for value, each in zip(self.values, noise, strict=True)]


def by_values(settings: ObserverSettings, presentation: Prepare, draw: random.Random) -> list[Gesture]:
    """Answer by the true value of each candidate."""
    truth = settings.values[settings.attribute_of_block[presentation.block]]
    candidates = [item for item in presentation.items if item.role == "candidate"]
    order_bias = settings.order_bias if presentation.sequential else 0.0
    values = [
        truth[item.source]
        + order_bias * interval / max(len(candidates) - 1, 1)
        + settings.side_bias * item.position / max(presentation.slots - 1, 1)
        for interval, item in enumerate(candidates)
    ]
    prompt = presentation.trial.prompt if presentation.trial else CHOICE
    return prompt.simulate(candidates, Perception(settings, values), draw)


def answer(
    settings: ObserverSettings,
    presentation: Prepare,
    simulate: Callable[[ObserverSettings, Prepare, random.Random], list[Gesture]] = by_values,
) -> tuple[list[Gesture], float]:
    """Return the presses, and the response time. Both depend on the seed and the question alone."""
    if presentation.expects != "choice":
        return [Gesture("choose", None)], READING_S
    draw = random.Random(f"{settings.seed}/observer/{presentation.question}")
    switchable = [item for item in presentation.items if presentation.switching and item.role != "context"]
    listening = [Gesture("play", item.position) for item in switchable]
    looking = [Gesture("play", None)] * 2 if presentation.toggles else []
    gestures = listening + looking + simulate(settings, presentation, draw)
    return gestures, round(settings.response_time_s * len(gestures) * draw.lognormvariate(0, 0.3), 3)


def typed(settings: ObserverSettings, presentation: Prepare) -> list[str]:
    """Return what the observer fills into a form. Observers differ, so that an analysis by it can be rehearsed."""
    return [
        field.must_be or _entry(field, random.Random(f"{settings.seed}/form/{field.name}"))
        for field in presentation.widgets.fields
    ]


def _entry(field: FormField, draw: random.Random) -> str:
    if field.kind != "number":
        return draw.choice(field.options or ["simulated"])
    low = min(field.high or 0, 0) if field.low is None else field.low
    high = low + 10 if field.high is None else field.high
    return str(min(max(round(draw.uniform(low, high)), low), high))
