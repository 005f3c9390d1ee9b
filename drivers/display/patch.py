"""A patch for a light meter or a photodiode, shown through the same window and renderer as experiments."""

import math
from collections.abc import Sequence

from ...calibration.display.profile import LEVELS, DisplayProfile
from ...protocol.clock import now
from ...stimuli.picture.fonts import Fonts
from ...stimuli.picture.geometry import TEXT_BAND, Rectangle, photodiode_box
from ...stimuli.picture.lettering import text_mask
from ...stimuli.picture.light import MID_GREY, ScreenResponse
from ...study.display import DisplayRig
from .layers import Fill, Frame, Light, grey, mark
from .widgets.pen import FOOTER
from .window import Window

RAW = ScreenResponse([[level / (LEVELS - 1) for level in range(LEVELS)]] * 3)  # its light is the output value itself


class Patch:
    """A square at the centre that covers `area_share` of the window. Use it from the main thread only."""

    def __init__(self, rig: DisplayRig, area_share: float) -> None:
        self._window = window = Window(rig)
        try:
            window.measure_refresh(needs_vsync=rig.vsync)
        except BaseException:
            window.close()
            raise
        from .renderer import Renderer  # importing OpenGL needs a screen

        self._renderer, self._fonts = Renderer(window.size_px), Fonts()
        side = math.sqrt(area_share * math.prod(window.size_px))
        self.box = Rectangle.around(window.view.box.centre, (side, side))
        self.mode, self.vsync = window.mode, window.vsync
        self._frame = Frame()
        self._show(ScreenResponse(), Fill(self.box, grey(MID_GREY)), grey(MID_GREY), "")

    def ramp(self) -> str | None:
        """Return the fingerprint of the system's gamma ramp, as it is now."""
        return self._window.ramp()

    def show_values(self, patch: Sequence[float], background: Sequence[float], text: str = "") -> None:
        """Show red, green and blue output values from 0 to 255. Fractions are dithered."""
        (r, g, b), (red, green, blue) = ([value / (LEVELS - 1) for value in rgb] for rgb in (patch, background))
        self._show(RAW, Fill(self.box, (r, g, b)), (red, green, blue), text)

    def show_luminance(self, profile: DisplayProfile, patch_cd_m2: float, around_cd_m2: float, text: str = "") -> None:
        """Show greys exactly as an experiment would under this profile."""
        response = ScreenResponse.measured(profile)
        self._show(
            response, Fill(self.box, grey(response.light(patch_cd_m2))), grey(response.light(around_cd_m2)), text
        )

    def flash(self, white: bool, text: str = "") -> float:
        """Light the photodiode's corner, or the centre if the rig has none. Gives the time of the flip."""
        corner = self._window.rig.photodiode
        box = photodiode_box(corner, *self._window.size_px) if corner else self.box
        return self._show(ScreenResponse(), Fill(box, grey(float(white))), grey(MID_GREY), text)

    def wait(self, duration_s: float = 0.0) -> list[str]:
        """Keep the window alive. Gives the keys pressed since the last call, such as SPACE, ENTER and ESCAPE."""
        window, until_s = self._window, now() + duration_s
        while True:
            window.pump()
            if window.vsync or window.exposed:
                self._flip()
            if now() >= until_s:
                break
            window.wait_until(min(until_s, now() + (0 if window.vsync else 0.05)))
        inputs, window.inputs = window.inputs, []
        # A French keyboard has its minus in the digit row.
        return ["MINUS" if pressed.character == "-" else pressed.key for pressed in inputs if pressed.kind == "key"]

    def close(self) -> None:
        self._window.close()

    def _show(self, response: ScreenResponse, patch: Fill, background: Light, text: str) -> float:
        width, height = self._window.size_px
        self._frame = Frame((patch,))
        if text.strip():
            room = round(0.8 * width), round(2 * TEXT_BAND * height)
            words = text_mask(self._fonts, text, math.ceil(FOOTER * height), room)
            ink = 0.0 if background[1] > 0.15 else 0.8
            self._frame = Frame((patch, mark(words, (width / 2, (1 - TEXT_BAND) * height), ink)))
        self._renderer.use(response)
        self._renderer.background = background
        self._renderer.load([self._frame.layers])
        self._window.hide_pointer()
        self._window.keep_awake()
        return self._flip()

    def _flip(self) -> float:
        self._renderer.draw(self._frame)
        return self._window.flip()
