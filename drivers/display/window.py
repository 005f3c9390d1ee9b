"""The participant's window: opening it, flipping it, and its keys and clicks."""

import sys
import time
from typing import Any, Literal

import pyglet

from ...calibration.display.profile import ScreenMode, same_rate
from ...protocol.clock import now
from ...stimuli.picture.geometry import Size, View
from ...study.display import DisplayRig
from ...study.errors import UserError
from ..device import DeviceLost
from . import keyboard, system
from .inputs import Input
from .refresh import measure_hz, rates_agree

pyglet.options.shadow_window = False
pyglet.options.debug_gl = False  # it would ask for errors after every call

TITLE = "psyrig"
NOMINAL_HZ = 60.0
REPEAT_AFTER_S, REPEAT_S = 0.4, 0.04


def screens() -> list[Any]:
    try:
        return pyglet.display.get_display().get_screens()
    except Exception as error:  # pyglet's exception for it exists only on X11
        raise DeviceLost(
            f"There is no screen ({error}). Run this on the lab's desktop, or try the study with --rig virtual."
        ) from error


def resolution_px(screen: Any) -> Size:
    scale = screen.get_scale() if sys.platform == "darwin" else 1  # macOS counts in points
    return round(screen.width * scale), round(screen.height * scale)


def stated_hz(screen: Any) -> float | None:
    """Return the refresh rate that the system claims."""
    mode = screen.get_mode()
    return float(mode.rate) if mode and mode.rate and mode.rate > 1 else None  # Windows says 1 for "the default"


class Window:
    def __init__(self, rig: DisplayRig) -> None:
        self.rig, found = rig, screens()
        if rig.screen >= len(found):
            raise DeviceLost(
                f"display.screen = {rig.screen}, but the screens here are 0 to {len(found) - 1}. "
                "Plug it in, or see: psyrig devices"
            )
        self.screen = found[rig.screen]
        self.resolution_px = resolution_px(self.screen)
        self._refuse_other_size()
        self._window = self._open()
        self._window.push_handlers(self)
        self._window.context.set_vsync(True)  # on Windows, pyglet does that only for a full screen
        if sys.platform == "darwin":
            system.settle(self._window, self.screen)
        self.inputs: list[Input] = []
        self._held: Input | None = None  # the next repeat of the key that is down
        self.exposed = self._gone = self._pointer_hidden = False
        self.size_px: Size = self._window.get_framebuffer_size()
        self.vsync, self.refresh_hz = False, NOMINAL_HZ
        self.stated_hz = stated_hz(self.screen)
        self.measured_hz: float | None = None

    def _refuse_other_size(self) -> None:
        (width, height), rig = self.resolution_px, self.rig
        if rig.resolution_px not in (None, (width, height)):
            raise UserError(
                f"Screen {rig.screen} has {width}×{height} pixels, but the rig file says resolution_px = "
                f"{list(rig.resolution_px or ())}. Set the screen back, or change the rig file."
            )
        if rig.window_px and (rig.window_px[0] > width or rig.window_px[1] > height):
            raise UserError(f"display.window_px is larger than the screen's {width}×{height} pixels. Lower it.")

    def _open(self) -> Any:
        try:
            from pyglet import gl

            config = gl.Config(
                double_buffer=True, red_size=8, green_size=8, blue_size=8, major_version=3, minor_version=3
            )
            create = keyboard.window_class()
            if not self.rig.window_px:
                return create(caption=TITLE, fullscreen=True, screen=self.screen, config=config)
            width, height = (round(side * self.screen.width / self.resolution_px[0]) for side in self.rig.window_px)
            window = create(width, height, TITLE, screen=self.screen, config=config)
            if self.screen.x or self.screen.y:
                window.set_location(self.screen.x + 40, self.screen.y + 40)
            return window
        except Exception as error:  # each platform fails in its own way
            raise UserError(
                f"Cannot open a window with OpenGL 3.3 on screen {self.rig.screen} ({error!r}). "
                "Install the graphics card's driver, or Mesa on Linux."
            ) from error

    def measure_refresh(self, needs_vsync: bool) -> None:
        """Find the real refresh rate, and refuse a screen that does not keep its own word or the rig file's."""
        rig, stated = self.rig, self.stated_hz
        if needs_vsync:  # a desktop animates a new window for a moment, so a poor first result earns longer tries
            self._refuse_unsteady(measured := self._measure_hz((12, 60, 120)))
        else:  # a short measurement can only bear out a rate that is stated
            measured = self._measure_hz((8,)) if rig.refresh_hz or stated else None
        actual = measured if needs_vsync else stated
        if actual and rig.refresh_hz and not rates_agree(actual, rig.refresh_hz):
            raise UserError(
                f"Screen {rig.screen} refreshes at {actual:.1f} Hz, but the rig file says refresh_hz = "
                f"{rig.refresh_hz:g}. Set the screen back, or change the rig file."
            )
        self.vsync = needs_vsync or self._is_expected(measured)
        self.measured_hz = measured if self.vsync else None
        # A stated rate that the measurement bears out is the more exact, and gives each session the same frame counts.
        borne_out = (rate for rate in (rig.refresh_hz, stated) if rate and same_rate(rate, self.measured_hz or rate))
        self.refresh_hz = next(borne_out, self.measured_hz or NOMINAL_HZ)
        self._window.dispatch_events()
        self.size_px = self._window.get_framebuffer_size()

    def _measure_hz(self, tries_frames: tuple[int, ...]) -> float | None:
        from pyglet import gl

        def flip() -> float:
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
            return self.flip()

        self.vsync, measured = True, None  # while measuring, each flip must wait if it can
        for frames in tries_frames:
            if self._is_expected(measured := measure_hz(flip, frames)):
                break
        return measured

    def _is_expected(self, measured_hz: float | None) -> bool:
        claims_hz = filter(None, (self.stated_hz, self.rig.refresh_hz))
        return measured_hz is not None and all(rates_agree(measured_hz, claim_hz) for claim_hz in claims_hz)

    def _refuse_unsteady(self, measured_hz: float | None) -> None:
        if not measured_hz:
            cause = "has no steady vsync, so pictures would tear and their durations be wrong."
        elif self.stated_hz and not rates_agree(measured_hz, self.stated_hz):
            cause = (
                f"states {self.stated_hz:.4g} Hz but flips at {measured_hz:.1f} Hz, so the frames that are counted "
                "are not those that are seen. Use the full screen, and unplug screens with another rate."
            )
        else:
            return
        raise UserError(
            f"Screen {self.rig.screen} {cause} Turn vsync on and variable refresh off in the graphics settings, or "
            "put vsync = false under [display]."
        )

    @property
    def mode(self) -> ScreenMode:
        return ScreenMode(
            screen=self.rig.screen,
            name=str(self.screen.get_monitor_name()),
            resolution_px=self.resolution_px,
            refresh_hz=round(self.refresh_hz, 2),
        )

    @property
    def view(self) -> View:
        return View.of(self.rig, self.size_px, self.resolution_px[0])

    @property
    def renderer_name(self) -> str:
        return self._window.context.get_info().get_renderer()

    def ramp(self) -> str | None:
        return system.ramp_fingerprint(self.screen)

    def keep_awake(self) -> None:
        """Hold off the screen saver, to which answers on a response box are no activity."""
        system.keep_awake(self.screen)

    def flip(self) -> float:
        """Show what was drawn, and return when it went to the screen."""
        from pyglet import gl

        self._window.flip()
        self.exposed = False
        if self.vsync:  # a swap is only queued; drawing to the next buffer has to wait for it
            gl.glEnable(gl.GL_SCISSOR_TEST)
            gl.glScissor(0, 0, 1, 1)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
            gl.glDisable(gl.GL_SCISSOR_TEST)
        gl.glFinish()
        return now()

    def pump(self) -> None:
        """Add what the participant did to `inputs`."""
        self._window.dispatch_events()
        if self._held and now() >= self._held.time_s:
            self.inputs.append(self._held)
            self._held = self._held._replace(time_s=now() + REPEAT_S)
        if self._gone:
            raise DeviceLost("The participant's window was closed or minimised.")
        if self._window.get_framebuffer_size() != self.size_px:
            raise DeviceLost("The participant's window changed its size. Check the screen's cable and settings.")

    def wait_until(self, time_s: float) -> None:
        while (left_s := time_s - now()) > 0:
            time.sleep(min(left_s, 0.001))
            self.pump()

    def hide_pointer(self, hidden: bool = True) -> None:
        if hidden != self._pointer_hidden:
            self._pointer_hidden = hidden
            self._window.set_mouse_visible(not hidden)

    def close(self) -> None:
        self._window.close()

    # pyglet's events. True keeps its own handler, which would close the window, from running.

    def on_key_press(self, symbol: int | None, modifiers: int) -> bool:
        key = keyboard.pressed(self._window, symbol)
        shift = bool(modifiers & pyglet.window.key.MOD_SHIFT)
        self.inputs.append(pressed := Input(now(), "key", key.name, key.character, shift=shift))
        self._held = pressed._replace(kind="repeat", time_s=pressed.time_s + REPEAT_AFTER_S)
        return True

    def on_key_release(self, symbol: int | None, modifiers: int) -> None:
        self._held = None

    def on_deactivate(self) -> None:
        self._held = None

    def on_text(self, text: str) -> None:
        self.inputs.append(Input(now(), "text", character=text))

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._mouse("click", x, y, button)

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self._mouse("drag", x, y, buttons)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._mouse("release", x, y, button)

    def _mouse(self, kind: Literal["click", "drag", "release"], x: int, y: int, buttons: int) -> None:
        from pyglet.window.mouse import LEFT

        if buttons & LEFT:
            self.inputs.append(Input(now(), kind, point=(x, self.size_px[1] - 1 - y)))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int) -> None:
        self.hide_pointer(False)

    def on_expose(self) -> None:
        self.exposed = True

    def on_close(self) -> bool:
        self._gone = True
        return True

    on_hide = on_close
