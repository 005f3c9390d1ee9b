"""The simulated observer as a device."""

import math
from collections.abc import Iterable

from ...protocol.clock import now
from ...protocol.messages import Facts, Prepare, Pressed, Stage
from ...protocol.observer import READING_S, ObserverSettings, answer, by_values, typed
from ...study import plugins


class Observer:
    """Sits at the buttons."""

    def __init__(self, settings: ObserverSettings, real_time: bool) -> None:
        self.settings, self.real_time = settings, real_time
        self.presentation = Prepare(cue=0)
        self.simulate = plugins.load("procedures", settings.procedure).simulate if settings.procedure else by_values
        self.presses: list[Pressed] = []
        self.due_s = math.inf

    @property
    def wait_s(self) -> float:
        return min(max(self.due_s - now(), 0), 0.1)

    def setup(self, stage: Stage) -> Facts:
        return {"device": "simulated observer"}

    def prepare(self, presentation: Prepare) -> None:
        self.presentation = presentation

    def start(self, start_s: float) -> None:
        if self.presentation.expects == "nothing":
            return
        gestures, response_time_s = answer(self.settings, self.presentation, self.simulate)
        onsets_s = [item.onset_s or 0.0 for item in self.presentation.items]
        opens_s = self.presentation.duration_s if self.presentation.sequential else max(onsets_s, default=0.0)
        delay_s = opens_s + response_time_s
        times_s = [
            start_s + delay_s - response_time_s * later / len(gestures) for later in reversed(range(len(gestures)))
        ]
        filled = typed(self.settings, self.presentation)
        self.presses = [
            Pressed(time_s=time_s, button="simulated", typed=filled, **gesture._asdict())
            for time_s, gesture in zip(times_s, gestures, strict=True)
        ]
        self.due_s = start_s + delay_s if self.real_time else now() + delay_s / (self.settings.speed or math.inf)

    def halt(self) -> None:
        self.due_s = math.inf

    def poll(self) -> Iterable[Pressed]:
        if now() < self.due_s:
            return ()
        presses = [press.model_copy() for press in self.presses]
        self.halt()
        if self.real_time:  # a real device can run late and make this press too early; a person would press again
            self.due_s = now() + READING_S
            for press in self.presses:
                press.time_s = self.due_s
        return presses

    def close(self) -> None:
        pass
