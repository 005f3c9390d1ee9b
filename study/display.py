"""What is seen: the study's `[picture]` table, the rig's `[display]` table, and one stimulus for a driver."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from .functions import Function, Parameters
from .model import Model

DURATION_TOLERANCE = 0.05  # a timed picture that is further off its duration is spoilt
GABOR_SDS = 8  # the diameter that is drawn; at its edge the window is down to 0.03%

Degrees = Annotated[float, Field(gt=0, le=120)]
Seconds = Annotated[float, Field(gt=0, le=600)]
Pixels = Annotated[int, Field(ge=64, le=16384)]
Michelson = Annotated[float, Field(ge=0, le=1)]
Weber = Annotated[float, Field(ge=-1, le=10_000)]
NotNegative = Annotated[float, Field(ge=0)]
Encoding = Literal["srgb", "linear"] | Annotated[float, Field(ge=0.2, le=5)]  # a number is a gamma


class Look(Model):
    """The keys of `[picture]` that a stimulus column of the same name overrides."""

    duration_s: Seconds | None = None
    """How long a picture stays, in the nearest whole number of frames. Default: until the answer."""
    size_deg: Degrees | None = None
    """An image's longer side, a pattern's diameter, or the height of a text's type. Default: an image's own pixels,
    8 × `sd_deg` for a Gabor, 5% of the screen's height for a text."""
    encoding: Encoding | None = None
    """How to read image files that do not state their own. A number is a gamma."""
    exposure: float = Field(default=1.0, gt=0)
    """Multiplies an image's linear values."""
    pattern: str | None = None
    """For rows without a file: `"gabor"`, `"grating"`, `"disc"`, `"text"`, or your own function, such as
    `"mine.py:noise"`."""
    contrast: Weber | None = None
    """The Michelson contrast of a Gabor or grating, or the Weber contrast of a disc or text. Without it, a disc is
    white and a text looks like the question."""
    frequency_cpd: NotNegative | None = None
    """Cycles per degree."""
    orientation_deg: float = 0.0
    """Clockwise from vertical stripes."""
    phase_deg: float | None = None
    """The phase of a cosine at the centre. Default: drawn for each trial."""
    sd_deg: Degrees | None = None
    """The standard deviation of a Gabor's window."""
    edge_deg: NotNegative = 0.0
    """The width of a raised-cosine fade inside a pattern's diameter."""
    drift_hz: float = 0.0
    """Cycles a second. A positive value moves vertical stripes to the right."""
    counterphase_hz: NotNegative = 0.0
    """Multiplies the contrast by a cosine that is 1 in the first frame."""
    text: str = ""
    """Up to 200 characters, which wrap but never shrink. Default: the row's name."""


OF_IMAGES = {"encoding", "exposure"}
OF_PATTERNS = Look.model_fields.keys() - OF_IMAGES - {"size_deg", "duration_s"}
OF_WAVES = OF_PATTERNS - {"pattern", "text"}
OF_KIND = {"gabor": OF_WAVES, "grating": OF_WAVES - {"sd_deg"}, "disc": {"contrast"}, "text": {"contrast", "text"}}


class PictureSettings(Look):
    sequential: bool = False
    """Show the pictures one after another at the centre, with labelled buttons. It needs a duration."""
    gap_s: float = Field(default=0.5, ge=0, le=60)
    """The blank between sequential pictures, in whole frames."""
    envelope: Literal["none", "gaussian", "cosine"] = "none"
    """Scales the difference from the background over time, sampled in the middle of each frame."""
    envelope_s: float | None = Field(default=None, gt=0)
    """The Gaussian's standard deviation, or the length of each cosine ramp, which is otherwise half the duration."""

    layout: Literal["row", "grid", "ring"] | None = None
    """A grid fills in reading order, and a ring clockwise from the left. Default: a row of up to 3, else a grid."""
    centre_rows: bool = True
    """A grid that is not full is symmetrical, so eight stand as 3, 2 and 3."""
    spacing_deg: Degrees | None = None
    """The distance between centres in a row or grid. Default: to fit."""
    radius_deg: Annotated[float, Field(gt=0, le=80)] | None = None
    """The ring's radius, as the true angle on a flat screen. Default: to fit."""
    fixation_deg: Degrees | None = None
    """The diameter of a fixation dot at the centre."""
    show_question: bool = True
    """The question and the replay button take a tenth of the height each. `false` leaves the whole screen to the
    stimuli."""
    quiet: bool | None = None
    """Keep the question and the buttons off the screen until the last interval has ended. Default: in tasks with a
    correct answer, and for sequential Gabors and gratings."""
    captions: bool = False
    """Keep room under each picture for a slider. Default: with sliders."""
    reference: Literal["beside", "toggle", "flicker"] | None = None
    """How a trial's reference is shown. Default: `"beside"`."""
    flicker_s: Seconds = 0.1
    """How long the test and the reference each stay, in whole frames."""
    crop: bool | None = None
    """Crop images that do not fit, and let the participant pan them. Default: with a reference."""
    same_size: bool = False
    """Without `size_deg`, reduce each image to the longer side of the smallest file."""
    pixel_for_pixel: bool = False
    """Refuse to reduce or enlarge any image."""
    ignore_profiles: bool = False
    """Take the images' values as they are, whatever their files say of their colours."""

    background: float | None = Field(default=None, ge=0, le=1)
    """The background in linear light, from the screen's black (0) to its white (1). Default: 0.216 (sRGB 128)."""
    background_cd_m2: float | None = Field(default=None, ge=0)
    """The background's luminance, and so a pattern's mean."""
    white_cd_m2: float | None = Field(default=None, gt=0)
    """The luminance of the image value 1. Default: the screen's white."""
    black_cd_m2: float | None = Field(default=None, ge=0)
    """The luminance of the image value 0. Default: 0 with `white_cd_m2`, else the screen's black."""
    clip_highlights: bool = False
    """Allow image values above 1, and show them as 1."""

    def shape(self, n_positions: int) -> str:
        """The layout of a study whose largest question has so many positions."""
        if self.sequential:
            return "row"
        return self.layout or ("ring" if self.radius_deg else "row" if n_positions < 4 else "grid")


class DisplayRig(Model):
    screen: int = Field(default=0, ge=0)
    """The screen's number."""
    resolution_px: tuple[Pixels, Pixels] | None = None
    """The width and height that the screen must have. With it, `psyrig check` can test the layout."""
    refresh_hz: float | None = Field(default=None, ge=10, le=1000)
    """The rate that the screen must have, within 1.5%. With it, `psyrig check` can test the durations."""
    vsync: bool = True
    """`false` accepts a screen without vsync, and paces its frames by the clock."""
    window_px: tuple[Pixels, Pixels] | None = None
    """Use a window of this width and height. Default: full screen."""
    width_cm: float | None = Field(default=None, ge=1, le=5000)
    """The width of the screen's whole lit area. Needed for degrees."""
    distance_cm: float | None = Field(default=None, ge=1, le=5000)
    """The distance from the eyes. Needed for degrees."""
    photodiode: Literal["top-left", "top-right", "bottom-left", "bottom-right"] | None = None
    """The corner for a patch that is white during a stimulus."""
    font: str = ""
    """A font file to try first. Characters that it lacks come from the installed fonts. Default: DejaVu Sans."""
    uncalibrated: bool = False
    """For demonstrations: take the screen for sRGB with a white of 100 cd/m², and mark the session so."""


class BaseVisual(Model):
    medium: ClassVar = "picture"
    duration_s: Seconds | None = None  # None: the study's
    present: bool = True  # False leaves the background, in the empty interval of a detection task


class Picture(BaseVisual):
    """An image file."""

    kind: Literal["picture"] = "picture"
    file: str  # relative to the study's folder
    sha256: str
    size_px: tuple[int, int]
    darkest: float = 0.0  # its lowest linear value, after exposure
    size_deg: Degrees | None = None
    encoding: Encoding | None = None
    exposure: float = 1.0
    converted: bool = False  # to sRGB, from CMYK or from a colour profile
    contrast: Michelson | None = None  # scales its difference from the background, if a procedure varies that


class Pattern(BaseVisual):
    """A sine wave under a window, computed in the shader."""

    kind: Literal["gabor", "grating"]
    contrast: Michelson
    frequency_cpd: NotNegative
    orientation_deg: float = 0.0
    phase_deg: float | None = None
    size_deg: float = Field(gt=0)  # the diameter of all that is drawn
    sd_deg: Degrees | None = None
    edge_deg: NotNegative = 0.0
    drift_hz: float = 0.0
    counterphase_hz: NotNegative = 0.0


class Symbol(BaseVisual):
    """A disc or a short text, of one luminance."""

    kind: Literal["disc", "text"]
    text: str = Field(default="", max_length=200)
    size_deg: Degrees | None = None
    contrast: Weber | None = None  # None: a white disc, or text like the question's


class Drawing(BaseVisual):
    """What a function of the study's own returns."""

    kind: Literal["drawing"] = "drawing"
    function: Function
    parameters: Parameters
    size_deg: Degrees  # the side of the square that it must fit into


Visual = Picture | Pattern | Symbol | Drawing


def scale_words(least: float, greatest: float) -> str:
    """Complete "The images are shown …", given their least and greatest number of screen pixels per file pixel."""
    if least == greatest == 1:
        return "pixel for pixel"
    percents = dict.fromkeys(f"{scale:.{2 if 0 < abs(scale - 1) < 0.01 else 0}%}" for scale in (least, greatest))
    return f"at {' to '.join(percents)} of their size in pixels"
