"""The audio driver's device. A presentation is one buffer, so the onsets of its sounds are exact to the sample."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...calibration.audio.listener import SILENCE, RecentExposure
from ...protocol.clock import now
from ...protocol.items import Item
from ...protocol.jobs import DriverJob
from ...protocol.messages import Control, Facts, Played, Prepare, Stage, Switched
from ...stimuli.sound.chain import Admitted, Chain
from ...stimuli.sound.switching import SWITCHING_ROOM_DB, Programme, refuse_switching, spacing_s
from ...study.audio import AudioRig
from ...study.errors import UserError
from ...study.sound import Sound
from ..device import Device
from .cache import SoundCache
from .hosts import release
from .playback import Playback
from .stream import Stream
from .switcher import Switcher

LATE_S = 0.02


@dataclass
class Presentation:
    sound: Admitted
    delay_s: float  # from the start to the first sound
    onsets_s: dict[int, float]  # after the first, by the index of each item
    duration_s: float


class Speakers:
    def __init__(self, audio: AudioRig, job: DriverJob) -> None:
        self.chain = Chain.of_rig(audio, job.rig_folder)
        self.recent = RecentExposure(audio.ceiling_db_a)
        self.cache = SoundCache(self.chain, job.stimuli_folder, {})
        self.stream = Stream(audio)
        if self.chain.profile:  # the rig file need not name the host API
            self.chain.profile.refuse_other_host(self.stream.endpoint.host_api)
        self.latency_s, self.latency_facts = self.stream.latency(job.rig_folder)
        self.presentation: Presentation | None = None
        self.playback: Playback | None = None
        self.switcher: Switcher | None = None
        self.max_exposure = SILENCE  # that switching may reach
        self.reports: list[Played | Switched] = []
        self.real_onsets_s: dict[int, float] = {}
        self.levels_db_spl: dict[str, list[float | None]] = {}  # at each ear, of each sound that was loaded last
        self.asked_s = 0.0
        self.waiting: list[int] = []  # the sources that a play button may ask for

    @property
    def wait_s(self) -> float:
        if self.switcher and self.switcher.playback:
            return 0.002
        return 0.004 if self.playback else 0.1

    def setup(self, stage: Stage) -> Facts:
        self.cache.sounds = {index: source for index, source in enumerate(stage.sources) if isinstance(source, Sound)}
        self.cache.trial_size = stage.slots + 1  # with a reference
        facts = self.stream.facts | self.latency_facts
        if profile := self.chain.profile:
            facts["profile"], facts["calibrated"] = self.chain.profile_path.name, f"{profile.measured:%Y-%m-%d}"
            facts["level_basis"], facts["levels_estimated"] = profile.basis, profile.is_estimate
        else:
            facts["uncalibrated"] = True
        if self.chain.audio.headphones:
            facts["headphones"] = self.chain.audio.headphones_model
        return facts

    def prepare(self, presentation: Prepare) -> float:
        items = {index: item for index, item in enumerate(presentation.items) if item.source in self.cache.sounds}
        timed = {index: item for index, item in items.items() if item.onset_s is not None}
        self.real_onsets_s, self.waiting, exposure = {}, [], None
        if presentation.switching and items:
            self.switcher, exposure = self._switcher(list(items.values())), self.max_exposure
        else:
            self.waiting = [item.source for item in items.values() if item.onset_s is None]
            if timed:
                self.presentation = self._assemble(timed)
                exposure = self.presentation.sound.exposure
        self.preload(presentation.upcoming)
        if exposure is None:
            return 0.0
        return max(self.stream.notice_s, self.recent.earliest_s(exposure) - now()) + self.latency_s

    def preload(self, sources: list[int]) -> None:
        self.cache.preload([*self.waiting, *sources])

    def start(self, start_s: float) -> None:
        if self.switcher:
            self.reports.append(Played(onsets_s=[start_s], end_s=start_s, levels_db_spl=self.levels_db_spl))
        elif self.presentation and not self.playback:  # a second start would add the sound to itself
            self.asked_s = start_s + self.presentation.delay_s
            sound = self.presentation.sound
            self.playback = self.stream.play(
                sound.feed, max(self.asked_s - self.latency_s, self.recent.earliest_s(sound.exposure))
            )

    def control(self, control: Control) -> None:
        if self.switcher:
            self.switcher.obey(control)

    def onsets_s(self) -> dict[int, float]:
        """Return the real onsets that are known by now, by the index of each item. They may lie ahead."""
        return self.real_onsets_s

    def halt(self) -> None:
        playback, presentation, switcher = self.playback, self.presentation, self.switcher
        self.playback = self.presentation = self.switcher = None
        self.reports = []
        if switcher and switcher.has_played:
            switcher.halt()
            self.recent.add(self.max_exposure, now() + self.stream.lead_s + self.stream.block_s)
        if playback and presentation:
            playback.fade()
            if playback.action.done_frames:
                self.recent.add(presentation.sound.exposure, now() + self.stream.lead_s + self.stream.block_s)

    def poll(self) -> Iterable[Played | Switched]:
        self.stream.watch()
        if self.switcher:
            reports, self.reports = [*self.reports, *self.switcher.poll()], []
            return reports
        playback, presentation = self.playback, self.presentation
        is_taken = playback and playback.follow()
        if not (playback and presentation) or playback.onset_s is None:
            return ()
        onset_s = playback.onset_s + self.latency_s
        self.real_onsets_s = {index: onset_s + after_s for index, after_s in presentation.onsets_s.items()}
        end_s = onset_s + presentation.duration_s + playback.stalled_s
        if not is_taken or now() < end_s:
            return ()
        self.halt()
        onsets_s, late = list(self.real_onsets_s.values()), onset_s - self.asked_s > LATE_S
        underruns, levels = playback.underruns, self.levels_db_spl
        return (Played(onsets_s=onsets_s, end_s=end_s, underruns=underruns, late=late, levels_db_spl=levels),)

    def close(self) -> None:
        self.cache.close()
        if not self.stream.lost:
            self.stream.close()
            release()

    def _load(self, items: list[Item]) -> list[Admitted]:
        sounds = self.cache.get(items)
        self.levels_db_spl = {ear: [sound.levels_db_spl.get(ear) for sound in sounds] for ear in self.chain.ears}
        return sounds

    def _assemble(self, items: dict[int, Item]) -> Presentation:
        rate_hz, onsets_s = self.chain.rate_hz, [item.onset_s or 0.0 for item in items.values()]
        delay_s, described = min(onsets_s), [self.cache.sound(item) for item in items.values()]
        self.chain.refuse_length([sound.duration_s for sound in described], max(onsets_s) - delay_s)
        sounds = self._load(list(items.values()))
        starts = [round((onset_s - delay_s) * rate_hz) for onset_s in onsets_s]
        try:
            # One block more, since a dropout is flagged in the block after it.
            whole = self.chain.mix(sounds, starts, self.stream.block_frames)
        except UserError as error:
            labels = dict.fromkeys(sound.label for sound in described)
            raise UserError(f"{' and '.join(labels)} in one question: {error}") from error
        frames = len(whole.feed) - self.stream.block_frames - self.chain.tail_frames
        after_s = {index: start / rate_hz for index, start in zip(items, starts, strict=True)}
        return Presentation(whole, delay_s, after_s, frames / rate_hz)

    def _switcher(self, items: list[Item]) -> Switcher:
        self.chain.refuse_length([self.cache.sound(item).duration_s for item in items], 0)
        sounds, rate_hz = self._load(items), self.chain.rate_hz
        loudest = refuse_switching(self.chain, [sound.exposure for sound in sounds])
        self.max_exposure = loudest.raised(SWITCHING_ROOM_DB)
        room_db = max(self.chain.ceiling.fast_db_a - loudest.fast_db_a, SWITCHING_ROOM_DB)
        versions = {item.position: sound.feed for item, sound in zip(items, sounds, strict=True)}
        return Switcher(self.stream, Programme(versions, rate_hz, round(spacing_s(room_db) * rate_hz)), self.latency_s)


def open_device(job: DriverJob) -> Device:
    if job.rig.audio is None:
        raise UserError("The rig file has no [audio] table. `psyrig devices` prints one for each interface.")
    try:
        return Speakers(job.rig.audio, job)
    except UserError:
        release()
        raise
