"""Where stimuli stand and how large they are, in pixels from the window's top left corner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from ...protocol.items import REFERENCE
from ...study.display import DisplayRig, Picture, PictureSettings, Symbol, Visual

Point = tuple[float, float]
Size = tuple[int, int]

TEXT_BAND = 0.1  # of the height: the question stands above the stimuli, and the footer below them
BUTTON_BAND = 0.24  # the same, where buttons stand below a picture
PHOTODIODE = 0.06  # of the height, for the side of its patch
CAPTION = 0.08  # of the height, under each picture that has a label or a slider
SLIDER = 0.42  # of the width, if there is room
MIN_STRIP = 0.12  # of the width, under a picture
LETTERS, LEADING = 0.05, 1.35  # of the height, for a text without a size; of its letters, from line to line
CROP_GAP = 0.02  # of the height, between cropped images
FILL = 0.92  # of its cell, for a picture that is reduced to fit


class Rectangle(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, centre: Point, size: tuple[float, float]) -> Self:
        width, height = round(size[0]), round(size[1])
        left, top = round(centre[0] - width / 2), round(centre[1] - height / 2)
        return cls(left, top, left + width, top + height)

    @property
    def size(self) -> Size:
        return self.right - self.left, self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, margin_px: int) -> "Rectangle":
        return Rectangle(self.left - margin_px, self.top - margin_px, self.right + margin_px, self.bottom + margin_px)

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def overlap(self, other: "Rectangle") -> "Rectangle | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Rectangle(left, top, right, bottom) if left < right and top < bottom else None


@dataclass(frozen=True, eq=False)
class Bitmap:
    """Top row first. A mask has one byte of coverage per pixel; an image has four floats, premultiplied."""

    size_px: Size
    data: bytes

    @property
    def is_mask(self) -> bool:
        return len(self.data) == math.prod(self.size_px)


@dataclass(frozen=True)
class View:
    """The window as the participant sees it, from straight in front of its centre."""

    size_px: Size
    distance_px: float = math.nan  # unknown unless the rig file gives the screen's width and distance

    @classmethod
    def of(cls, rig: DisplayRig, size_px: Size, screen_width_px: int) -> Self:
        if rig.width_cm is None or rig.distance_cm is None:
            return cls(size_px)
        return cls(size_px, rig.distance_cm * screen_width_px / rig.width_cm)

    @property
    def box(self) -> Rectangle:
        return Rectangle(0, 0, *self.size_px)

    @property
    def px_per_deg(self) -> float:
        """The scale at the centre. It holds everywhere, so a stimulus has the same pixels at every position."""
        return self.distance_px * math.pi / 180

    def eccentricity_px(self, angle_deg: float) -> float:
        return self.distance_px * math.tan(math.radians(angle_deg))


def grid(n_positions: int, columns: int) -> list[Point]:
    """Return centres in reading order, one unit apart, around (0, 0)."""
    rows = math.ceil(n_positions / columns)
    return [(i % columns - (columns - 1) / 2, i // columns - (rows - 1) / 2) for i in range(n_positions)]


def centred_grid(n_positions: int, columns: int) -> list[Point]:
    """Return a grid whose rows are about equally long and centred. The odd ones stand symmetrically, if they can."""
    rows = math.ceil(n_positions / columns)
    length, n_longer = divmod(n_positions, rows)
    from_middle = sorted(range(rows), key=lambda row: abs(row - (rows - 1) / 2))
    longer = from_middle[:n_longer] if n_longer % 2 else from_middle[rows - n_longer :]
    lengths = [length + 1 if row in longer else length for row in range(rows)]
    return [(i - (count - 1) / 2, row - (rows - 1) / 2) for row, count in enumerate(lengths) for i in range(count)]


def ring(n_positions: int) -> list[Point]:
    """Return centres on the unit circle, clockwise from the left."""
    return [(-math.cos(math.tau * i / n_positions), -math.sin(math.tau * i / n_positions)) for i in range(n_positions)]


def photodiode_box(corner: str, width: int, height: int) -> Rectangle:
    side = round(PHOTODIODE * height)
    left, top = (0 if "left" in corner else width - side), (0 if "top" in corner else height - side)
    return Rectangle(left, top, left + side, top + side)


def square_px(size_deg: float, px_per_deg: float) -> int:
    """Return the side of the square that holds a generated picture."""
    return 2 * math.ceil(size_deg * px_per_deg / 2 + 1)


def uses_degrees(settings: PictureSettings, visuals: Sequence[Visual]) -> bool:
    places = settings.spacing_deg or settings.radius_deg or settings.fixation_deg
    return bool(visuals) and bool(places or any(visual.size_deg for visual in visuals))


def in_pixels(visuals: Sequence[Visual]) -> list[Picture]:
    """Return the images whose size follows from their files."""
    return [visual for visual in visuals if isinstance(visual, Picture) and not visual.size_deg]


@dataclass(frozen=True)
class Layout:
    """The places and sizes of a study's stimuli. A stimulus has one size, however many stand beside it."""

    view: View
    settings: PictureSettings
    visuals: Sequence[Visual]
    max_positions: int

    @cached_property
    def area(self) -> Rectangle:
        """Where stimuli may be."""
        width, height = self.view.size_px
        band = BUTTON_BAND if self.settings.sequential else TEXT_BAND if self.settings.show_question else 0
        return Rectangle(0, round(band * height), width, height - round(band * height))

    @cached_property
    def crops(self) -> bool:
        """Whether images that do not fit are cropped, and not reduced."""
        if self.settings.crop is None:
            return bool(self.settings.reference) and not self.settings.same_size
        return self.settings.crop

    @cached_property
    def caption_px(self) -> int:
        """The height that is kept free under each stimulus."""
        has_captions = self.settings.captions or self.settings.reference == "beside"
        return round(CAPTION * self.view.size_px[1]) if has_captions and not self.settings.sequential else 0

    @cached_property
    def room_px(self) -> tuple[float, float]:
        """The width and height that each stimulus may have in the largest question."""
        width, height = self._arrange(len(self._order(self.max_positions)))[1]
        return width, max(1, height - self.caption_px)

    @cached_property
    def scale(self) -> float:
        """The one factor that reduces all images without a size in degrees, if the largest would not fit."""
        sizes = [] if self.crops else [self._wanted_px(picture) for picture in in_pixels(self.visuals)]
        width, height = self.room_px
        return min([1.0, *(FILL * min(width / w, height / h) for w, h in sizes if w > width or h > height)])

    @cached_property
    def image_scales(self) -> tuple[float, float] | None:
        """The least and the greatest number of screen pixels per pixel of a file. None if there are no images."""
        pictures = [visual for visual in self.visuals if isinstance(visual, Picture)]
        scales = [max(self.size_px(picture)) / max(picture.size_px) for picture in pictures]
        return (min(scales), max(scales)) if scales else None

    def size_px(self, visual: Visual) -> Size:
        """Return the size of the whole stimulus."""
        if isinstance(visual, Picture):
            (width, height), scale = self._wanted_px(visual), 1.0 if visual.size_deg else self.scale
            return max(1, round(width * scale)), max(1, round(height * scale))
        if isinstance(visual, Symbol) and visual.kind == "text":
            return self._text_px(visual)
        side = square_px(visual.size_deg or 0, self.view.px_per_deg)
        return side, side

    def shown_px(self, visual: Visual) -> Size:
        """Return the size of the part that is on the screen."""
        size_px = self.size_px(visual)
        if not (self.crops and isinstance(visual, Picture)):
            return size_px
        gap_px = round(CROP_GAP * self.view.size_px[1])
        width, height = (
            min(side, max(1, int(room) - gap_px)) for side, room in zip(size_px, self.room_px, strict=True)
        )
        return (
            (width, height) if any(side > room for side, room in zip(size_px, self.room_px, strict=True)) else size_px
        )

    def symbol_px(self, symbol: Symbol) -> float:
        """Return the diameter of a disc, or the height of a text's letters."""
        return symbol.size_deg * self.view.px_per_deg if symbol.size_deg else LETTERS * self.view.size_px[1]

    def _text_px(self, symbol: Symbol) -> Size:
        """Return enough room for a text, whose letters are hardly ever wider than they are high."""
        letter_px, (width, height) = math.ceil(self.symbol_px(symbol)), self.room_px
        lengths_px = [(len(line) + 0.5) * letter_px for line in symbol.text.split("\n")]
        width = max(letter_px, min(max(lengths_px), FILL * width))
        line_px = LEADING * letter_px
        needed_px = sum(math.ceil(length / width) for length in lengths_px) * line_px
        return math.ceil(width), math.ceil(max(line_px, min(needed_px, FILL * height)))

    def _wanted_px(self, picture: Picture) -> tuple[float, float]:
        """Return an image's width and height before any reduction to fit."""
        width, height = picture.size_px
        if picture.size_deg:
            factor = picture.size_deg * self.view.px_per_deg / max(width, height)
        else:
            factor = self._least_side_px / max(width, height) if self.settings.same_size else 1
        return width * factor, height * factor

    @cached_property
    def _least_side_px(self) -> int:
        return min(max(picture.size_px) for picture in in_pixels(self.visuals))

    @cached_property
    def largest_px(self) -> Size:
        sizes = [self.shown_px(visual) for visual in self.visuals]
        return max(width for width, _ in sizes), max(height for _, height in sizes)

    @cached_property
    def caption_width_px(self) -> float:
        """The width of the strip under each stimulus. Even under a small one, a slider must be long enough to set."""
        wanted_px = SLIDER * self.view.size_px[0] if self.settings.captions else 0
        return max(self.largest_px[0], min(wanted_px, FILL * self.room_px[0]))

    def strip_under(self, place: Rectangle) -> Rectangle:
        """Return the room for a picture's label or slider."""
        width, height = self.view.size_px
        size = max(self.caption_width_px, MIN_STRIP * width), round(CAPTION * height)
        return Rectangle.around((place.centre[0], place.bottom + size[1] / 2), size)

    def centres(self, n_positions: int) -> dict[int, Point]:
        """Return the centre of each position, and that of a reference which has a place of its own."""
        order = self._order(n_positions)
        offsets, cell = self._arrange(len(order))
        if self.shape != "ring" and not self.settings.spacing_deg:  # no wider apart than comparing needs
            gap = max(0.15 * max(self.largest_px), 0.04 * self.view.size_px[1])
            needed = self.caption_width_px + gap, self.largest_px[1] + gap + self.caption_px
            shrink = [min(1, need / side) for need, side in zip(needed, cell, strict=True)]
            offsets = [(x * shrink[0], y * shrink[1]) for x, y in offsets]
        middle_x, middle_y = self.view.box.centre
        middle_y -= self.caption_px // 2
        return {position: (middle_x + x, middle_y + y) for position, (x, y) in zip(order, offsets, strict=True)}

    @property
    def shape(self) -> str:
        return self.settings.shape(len(self._order(self.max_positions)))

    def _order(self, n_positions: int) -> list[int]:
        """Return the positions in reading order. A reference stands amid them, as near to one as to the other."""
        order = list(range(max(n_positions, 1)))
        if self.settings.reference == "beside" and not self.settings.sequential:
            order.insert(len(order) // 2, REFERENCE)
        return order

    def _arrange(self, n_positions: int) -> tuple[list[Point], tuple[float, float]]:
        """Return the offsets from the centre, and the room that each stimulus has."""
        settings, (width, height) = self.settings, self.area.size
        if settings.sequential or n_positions < 2:
            return [(0.0, 0.0)] * max(n_positions, 1), (width, height)
        if self.shape == "ring":
            points = ring(n_positions)
            apart = min(max(abs(x - u), abs(y - v)) for i, (x, y) in enumerate(points) for u, v in points[:i])
            room = min(width, height)
            radius = self.view.eccentricity_px(settings.radius_deg) if settings.radius_deg else room / (2 + apart)
            side = max(1, min(radius * apart - 1, room - 2 * radius))
            return [(radius * x, radius * y) for x, y in points], (side, side)
        columns = n_positions if self.shape == "row" else math.ceil(math.sqrt(n_positions))
        rows = math.ceil(n_positions / columns)
        step_x, step_y = width // columns, height // rows
        if settings.spacing_deg:
            step_x = step_y = settings.spacing_deg * self.view.px_per_deg
        room_x = min(step_x, width - (columns - 1) * step_x)
        room_y = min(step_y if rows > 1 else height, height - (rows - 1) * step_y)
        points = (centred_grid if settings.centre_rows else grid)(n_positions, columns)
        return [(step_x * x, step_y * y) for x, y in points], (max(1, room_x), max(1, room_y))
