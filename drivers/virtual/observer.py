"""The simulated observer: noisy values, lapses, and biases for an interval and a side."""

import math
import random
from collections.abc import Iterable, Sequence

from ...protocol.clock import now
from ...protocol.messages import Facts, Prepare, Pressed, Stage
from ...study.model import Model

READING_S = 1.0


class ObserverSettings(Model):
    values: list[list[float]]  # true values by attribute, then by source
    attribute_of_block: list[int]
    gumbel: bool  # Gumbel noise gives Luce's choice rule; Gaussian noise gives Thurstone's
    noise: float
    lapse_rate: float
    order_bias: float
    side_bias: float
    response_time_s: float
    seed: str
    speed: float | None  # how many times faster than real time it answers; None: at once


def choose(settings: ObserverSettings, values: Sequence[float], draw: random.Random) -> int:
    """The index of the largest value after noise, or of any value on a lapse."""
    if draw.random() < settings.lapse_rate:
        return draw.randrange(len(values))
    noise = [-math.log(draw.expovariate(1)) if settings.gumbel else draw.gauss() for _ in values]
    return max(range(len(values)), key=lambda i: values[i] + settings.noise * noise[i])


def answer(settings: ObserverSettings, presentation: Prepare) -> tuple[int | None, float]:
    """The position that is pressed, and the response time. Both depend on the seed and the question alone."""
    if presentation.expects != "choice":
        return None, READING_S
    draw = random.Random(f"{settings.seed}/observer/{presentation.question}")
    truth, items = settings.values[settings.attribute_of_block[presentation.block]], presentation.items
    values = [
        truth[item.source]
        + settings.order_bias * presentation.sequential * interval / (len(items) - 1)
        + settings.side_bias * item.position / (presentation.slots - 1)
        for interval, item in enumerate(items)
    ]
    position = items[choose(settings, values, draw)].position
    return position, round(settings.response_time_s * draw.lognormvariate(0, 0.3), 3)


class Observer:
    """Sits at the buttons."""

    presents = False

    def __init__(self, settings: ObserverSettings, real_time: bool) -> None:
        self.settings, self.real_time = settings, real_time
        self.presentation = Prepare(cue=0)
        self.press: Pressed | None = None
        self.due_s = math.inf

    @property
    def wait_s(self) -> float:
        return min(max(self.due_s - now(), 0), 0.1)

    def setup(self, stage: Stage) -> Facts:
        return {"device": "simulated observer"}

    def prepare(self, presentation: Prepare) -> float:
        self.presentation = presentation
        return 0.0

    def foresee(self, sources: list[int]) -> None:
        pass

    def start(self, start_s: float) -> None:
        if self.presentation.expects == "nothing":
            return
        position, response_time_s = answer(self.settings, self.presentation)
        delay_s = response_time_s + self.presentation.duration_s * self.presentation.sequential
        self.press = Pressed(time_s=start_s + delay_s, position=position, button="simulated")
        self.due_s = self.press.time_s if self.real_time else now() + delay_s / (self.settings.speed or math.inf)

    def halt(self) -> None:
        self.due_s = math.inf

    def poll(self) -> Iterable[Pressed]:
        if self.press is None or now() < self.due_s:
            return ()
        press = self.press.model_copy()
        self.halt()
        if self.real_time:  # a real device can run late and make this press too early; a person would press again
            self.press.time_s = self.due_s = now() + READING_S
        return (press,)

    def close(self) -> None:
        pass
