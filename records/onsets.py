"""The real onsets of the sounds and pictures of one presentation, against those that were planned."""

from collections.abc import Sequence

from ..protocol.events import Presented, Scheduled
from ..stimuli.media import MEDIA
from ..study.stimuli import Source

# A picture comes up to one frame from its planned moment, which at 60 Hz is 17 ms. This allows no further frame.
ASYNCHRONY_TOLERANCE_S = 0.03


class RealOnsets:
    def __init__(self, scheduled: Scheduled, sources: Sequence[Source]) -> None:
        self.cue = scheduled.cue
        self.planned_s: dict[str, list[float]] = {}  # by medium
        self.real_s: dict[str, list[float]] = {}
        for source, onset_s in zip(scheduled.sources, scheduled.onsets_s, strict=True):
            self.planned_s.setdefault(sources[source].medium, []).append(onset_s)

    @property
    def has_both(self) -> bool:
        return len(self.planned_s) > 1

    def take(self, report: Presented) -> None:
        for medium in self.planned_s:
            if (report.cue, report.driver) == (self.cue, MEDIA[medium].driver):
                self.real_s[medium] = report.onsets_s

    @property
    def error_s(self) -> float:
        """The most by which a sound and a picture were further apart, or closer, than planned."""
        sounds_s, pictures_s = (
            [real - planned for real, planned in zip(self.real_s.get(m, ()), self.planned_s.get(m, ()), strict=False)]
            for m in ("sound", "picture")
        )
        return max((abs(sound_s - picture_s) for sound_s in sounds_s for picture_s in pictures_s), default=0.0)

    def columns(self) -> dict[str, list[float]]:
        """Return them for the export, counted from the first."""
        if len(self.real_s) < 2:
            return {}
        sounds_s, pictures_s = self.real_s["sound"], self.real_s["picture"]
        first_s = min(*sounds_s, *pictures_s)
        columns = {f"{medium}_onset_s": [s - first_s for s in self.real_s[medium]] for medium in ("picture", "sound")}
        if len(sounds_s) == len(pictures_s):
            columns["real_asynchrony_s"] = [a - b for a, b in zip(sounds_s, pictures_s, strict=True)]
        return columns
