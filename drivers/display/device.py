"""The display driver: the participant's screen, keyboard and mouse."""

import gc
import math
from collections.abc import Iterator
from contextlib import ExitStack

from ...calibration.timing.profile import stored_latency
from ...protocol.clock import now
from ...protocol.facts import Facts
from ...protocol.jobs import DriverJob
from ...protocol.messages import Control, Dropped, Played, Prepare, Pressed, Stage
from ...study.errors import UserError
from ..device import Device
from .layers import STEADY, Frame, Layer, Layers, grey
from .playback import FrameSchedule, Instant
from .scenes import Scene
from .staging import Staging
from .widgets.pen import QUESTION
from .widgets.timeline import TICK_S
from .widgets.widget import PROCEED, STOP, Meaning
from .window import Window

POLL_S = 0.002  # a key has no time of its own, so this is how finely it is timed
DRAWING_FRAMES = 1.5  # how long before it is due a frame is drawn
ACKNOWLEDGED_S = 0.2  # for which the button that answered is outlined


class Display:
    def __init__(self, job: DriverJob) -> None:
        self.job, self.window = job, Window(job.rig.display)
        self._opened = ExitStack()
        self._opened.callback(self.window.close)
        self.presentation, self.instant = Prepare(cue=0), Instant()
        self.scene = Scene()
        self.playback: FrameSchedule | None = None
        self.on_screen, self.flipped_s = Frame(), -math.inf
        self.clicked = False  # the last answer came by mouse
        self._outline: Layers = ()  # around the button that has just answered
        self._outlined_s = 0.0  # until when
        self._stale_s = math.inf  # from when on the screen no longer shows the scene as it is

    def setup(self, stage: Stage) -> Facts:
        from .renderer import Renderer  # importing OpenGL needs a screen

        self.staging = staging = Staging(stage, self.window, self.job)
        self.pictures, self.pen = staging.pictures, staging.pen
        self._opened.callback(self.pictures.close)
        self.renderer = Renderer(self.window.size_px)
        self.renderer.use(staging.response)
        self.renderer.background = grey(self.pen.background)
        self._show(Frame())
        self.latency_s, timing_facts = stored_latency(self.job.rig_folder, self.window.mode)
        return staging.facts | timing_facts

    def prepare(self, presentation: Prepare) -> float:
        kept, self._outline = self._kept(presentation), self._outline_of(presentation.answered)
        self.presentation, self.scene = Prepare(cue=0), Scene()  # which stay if the presentation is declined
        self.instant = Instant(dict.fromkeys(kept, STEADY))
        try:
            self.scene, self.playback = self._load(presentation, kept)
        except UserError:
            self._show(Frame())
            raise
        self.presentation, self._stale_s, self._outlined_s = presentation, now(), now() + ACKNOWLEDGED_S
        if self.scene.pictures:
            self.window.hide_pointer(not self.clicked)
        if presentation.expects != "nothing":  # it loads a library, for which the first screen must not wait
            self.window.keep_awake()
        # What was pressed while this was loading has no true time, and was meant for an earlier screen.
        self.window.pump()
        self.window.inputs = [pressed for pressed in self.window.inputs if pressed.key == "ESCAPE"]
        return self.latency_s + ((DRAWING_FRAMES + 0.5) * self.playback.period_s if presentation.items else 0)

    def _load(self, presentation: Prepare, kept: dict[int, Layer]) -> tuple[Scene, FrameSchedule]:
        scene = self.staging.compose(presentation)
        scene.viewer.stimuli = kept
        waiting = self._frame_of(scene)
        has_only_buttons = presentation.items and not self.pictures.visuals  # they need not hold up the sound
        if waiting.layers != self.on_screen.layers and not has_only_buttons:
            self._show(waiting)
        playback = self.staging.add_pictures(scene, presentation)
        frames = [scene.frame(playback.instant(at, self.staging.settings)).layers for at in playback.changes]
        self.renderer.load([waiting.layers, *frames, tuple(scene.viewer.references.values())])
        return scene, playback

    def _frame_of(self, scene: Scene) -> Frame:
        frame = scene.frame(self.instant)
        return frame._replace(layers=frame.layers + self._outline)

    def _kept(self, presentation: Prepare) -> dict[int, Layer]:
        """Return, by position, the stimuli on the screen that stay there through this presentation."""
        before = {(item.source, item.position) for item in self.presentation.items}
        staying = [i.position for i in presentation.items if (i.source, i.position) in before and not i.duration_s]
        showing = {p: layer for p, layer in self.scene.viewer.stimuli.items() if layer in self.on_screen.layers}
        return {position: showing[position] for position in staying if presentation.continues and position in showing}

    def _outline_of(self, answered: int) -> Layers:
        """Mark the button of the scene that has just been answered, on whichever device."""
        meaning = PROCEED if self.scene.sliders else Meaning("choose", answered - 1)
        box = self.scene.answers.box_of(meaning) if answered else None
        return self.pen.outline(box, self.pen.faint if self.scene.pictures else self.pen.ink) if box else ()

    def preload(self, sources: list[int]) -> None:
        self.presentation.upcoming = sources
        if self.playback and self.playback.has_ended:  # until then, loading could cost it a frame
            self._load_ahead()

    def _load_ahead(self) -> None:
        if not (self.playback and self.playback.is_counting):  # a picture that still moves must not lose frames
            self.pictures.want(self.pictures.of(self.presentation.items).values(), self.presentation.upcoming)

    def start(self, start_s: float) -> None:
        if self.playback:
            self.playback.start(start_s - self.latency_s)
            gc.disable()  # a full collection takes longer than a frame

    def halt(self) -> None:
        if self.playback and self.playback.is_running:
            self.instant = Instant()
            self._show(self.scene.frame(self.instant))
        self.playback = None
        gc.enable()

    def control(self, control: Control) -> None:
        self.scene.follow(control)
        self._stale_s = now()

    def hint(self, text: str) -> None:
        if self.scene.hint_box:
            self.scene.hint, self._stale_s = self.pen.text(text, self.scene.hint_box, QUESTION), now()

    def onsets_s(self) -> dict[int, float]:
        """Return the real onsets of the pictures that have appeared, by their index in the presentation."""
        onsets_s = self.playback.onsets_s() if self.playback else {}
        pictures = ((index, item) for index, item in enumerate(self.presentation.items) if item.position in onsets_s)
        return {
            i: onsets_s[item.position] + self.latency_s for i, item in pictures if item.position in self.scene.pictures
        }

    @property
    def wait_s(self) -> float:
        return 0.0 if min(self._next_frame_s(), self._next_redrawing_s()) - now() < POLL_S else POLL_S

    def _next_frame_s(self) -> float:
        return self.playback.due_s - DRAWING_FRAMES * self.playback.period_s if self.playback else math.inf

    def _next_redrawing_s(self) -> float:
        """Return when the scene is drawn outside its schedule, which that must not hold up."""
        period_s = 1 / self.window.refresh_hz
        if (self.playback and self.playback.is_counting) or self._next_frame_s() - now() < period_s:
            return math.inf
        # Pictures get fresh noise on every frame. Without vsync that takes a core, so only if the light matters.
        if self.window.exposed or (self.scene.pictures and self.window.vsync):
            return 0.0
        return min(
            self._stale_s, self.flipped_s + period_s if self.scene.pictures and self.staging.photometric else math.inf
        )

    def poll(self) -> Iterator[Played | Pressed | Dropped]:
        yield from self._presses()
        if self.playback and now() >= self._next_frame_s():
            yield from self._advance(self.playback)
        elif now() >= self._next_redrawing_s():
            self._redraw()
        yield from self._presses()

    def _redraw(self) -> None:
        if now() < self._stale_s:
            self._show(self.on_screen)
            return
        self._outline = self._outline if now() < self._outlined_s else ()
        if (frame := self._frame_of(self.scene)).layers != self.on_screen.layers:
            self._show(frame)
        is_playing = self.scene.timeline and self.scene.timeline.playing is not None
        self._stale_s = self._outlined_s if self._outline else now() + TICK_S if is_playing else math.inf

    def _advance(self, playback: FrameSchedule) -> Iterator[Played | Dropped]:
        self.instant = playback.instant(
            playback.frame, self.staging.settings, waits_for_end=self.presentation.sequential
        )
        self._outline, self._stale_s = (), math.inf
        flip_s = self._show(self.scene.frame(self.instant), playback.due_s - playback.lead_s)
        dropped_before = playback.dropped
        if played := playback.shown(self.flipped_s, flip_s):
            played.onsets_s = [onset_s + self.latency_s for onset_s in played.onsets_s]
            played.end_s += self.latency_s
            yield played
            gc.enable()
            self._load_ahead()
        elif playback.has_ended and playback.dropped > dropped_before:
            yield Dropped(time_s=self.flipped_s, frames=playback.dropped - dropped_before)

    def _show(self, frame: Frame, not_before_s: float = 0.0) -> float:
        """Draw and flip a frame, and return how long the flip took."""
        self.renderer.draw(frame)
        self.window.wait_until(not_before_s)
        handed_s = now()
        self.on_screen, self.flipped_s = frame, self.window.flip()
        return self.flipped_s - handed_s

    def _presses(self) -> Iterator[Pressed]:
        self.window.pump()
        inputs, self.window.inputs = self.window.inputs, []
        for event in inputs:
            if event.kind == "key" and event.key == "ESCAPE":
                meanings = [STOP]
            else:
                meanings = self.scene.take(event, self.instant) if self.playback else []
            for meaning in meanings:
                self.clicked = not event.key
                button = f"key {event.key.lower()}" if event.key else "mouse"
                yield Pressed(time_s=event.time_s, button=button, **meaning._asdict())
        if inputs:
            self._stale_s = now()

    def close(self) -> None:
        self._opened.close()


def open_device(job: DriverJob) -> Device:
    return Display(job)
