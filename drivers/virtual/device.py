"""The virtual screen and loudspeakers. They report each presentation at once, exactly as it was planned."""

from collections.abc import Iterable

from ...protocol.jobs import DriverJob
from ...protocol.messages import Control, Facts, Played, Prepare, Stage, Switched
from ...stimuli.media import MEDIA
from ..device import Device
from .observer import Observer


class VirtualOutput:
    wait_s = 0.1

    def __init__(self, driver: str = "display") -> None:
        self.driver = driver
        self.own: set[int] = set()  # the sources that this driver presents
        self.presentation = Prepare(cue=0)
        self.reports: list[Played | Switched] = []

    def setup(self, stage: Stage) -> Facts:
        self.own = {index for index, source in enumerate(stage.sources) if MEDIA[source.medium].driver == self.driver}
        return {"device": "virtual"}

    def prepare(self, presentation: Prepare) -> float:
        self.presentation = presentation
        return 0.0

    def start(self, start_s: float) -> None:
        due = [(item.source, start_s + item.onset_s) for item in self.presentation.items if item.onset_s is not None]
        onsets_s = [onset_s for source, onset_s in due if source in self.own] or [onset_s for _, onset_s in due]
        self.reports = [Played(onsets_s=onsets_s or [start_s], end_s=start_s + self.presentation.duration_s)]

    def control(self, control: Control) -> None:
        if self.driver == "audio":
            self.reports.append(Switched(**control.model_dump()))

    def halt(self) -> None:
        self.reports = []

    def poll(self) -> Iterable[Played | Switched]:
        reports, self.reports = self.reports, []
        return reports

    def close(self) -> None:
        pass


def open_device(job: DriverJob) -> Device:
    return Observer(job.observer, real_time=not job.rig.virtual) if job.observer else VirtualOutput(job.driver)
