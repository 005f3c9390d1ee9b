"""Text and rounded shapes, as masks."""

import math
import re
import sys
import unicodedata
from functools import lru_cache

from PIL import Image, ImageDraw

from ...study.display import Symbol
from ...study.errors import UserError
from .fonts import Fonts, load
from .geometry import LEADING, Bitmap, Layout, Size

MIN_PX = 6
SUPERSAMPLING = 4
# Chinese and Japanese may break after any character, except before a closing sign.
CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
WORD = re.compile(f"[{CJK}][、。，．！？：；）」』】ー々]*\\s*|[^\\s{CJK}]+\\s*|\\s+")

Line = list[tuple[str, str]]  # fonts and their pieces of text


@lru_cache(maxsize=256)
def text_mask(fonts: Fonts, text: str, size_px: int, room_px: Size) -> Bitmap:
    """Draw the text, wrapped and centred, in letters of `size_px` or as much smaller as it takes to fit."""
    paragraphs = unicodedata.normalize("NFC", text).expandtabs(4).strip().splitlines()
    size_px = max(size_px, MIN_PX)
    while True:
        lines = [line for paragraph in paragraphs for line in _wrap(fonts, paragraph.strip(), size_px, room_px[0])]
        if len(lines) * size_px * LEADING <= room_px[1] or size_px == MIN_PX:
            break
        size_px = max(int(size_px * 0.9), MIN_PX)
    widths = [_width(line, size_px) for line in lines]
    width = math.ceil(max(widths, default=0) + size_px / 4)  # a letter may lean out of its place
    image = Image.new("L", (width, max(1, math.ceil(len(lines) * size_px * LEADING))))
    draw = ImageDraw.Draw(image)
    for row, (line, line_width) in enumerate(zip(lines, widths, strict=True)):
        x, baseline = (width - line_width) / 2, round((row * LEADING + 1.04) * size_px)
        for file, piece in line:
            draw.text((x, baseline), piece, fill=255, font=load(file, size_px), anchor="ls")
            x += load(file, size_px).getlength(piece)
    return Bitmap(image.size, image.tobytes())


def symbol_mask(fonts: Fonts, symbol: Symbol, size_px: float, room_px: Size) -> Bitmap:
    """Draw a disc of this diameter, or a text with letters of this height. Unlike a message, it never shrinks."""
    side = max(1, round(size_px))
    if symbol.kind == "disc":
        return rounded_mask((side, side), side / 2)
    fonts.require(symbol.text)
    mask = text_mask(fonts, symbol.text, side, (room_px[0], sys.maxsize))
    if side < MIN_PX or mask.size_px[1] > room_px[1]:
        raise UserError(
            f"The text {symbol.text!r:.60} cannot be shown in letters of {side} pixels, since "
            f"{'they are too small' if side < MIN_PX else 'it would not fit its place'}. Change size_deg."
        )
    return mask


def refuse_unfit_texts(fonts: Fonts, layout: Layout) -> None:
    for visual in layout.visuals:
        if isinstance(visual, Symbol) and visual.kind == "text":
            symbol_mask(fonts, visual, layout.symbol_px(visual), layout.size_px(visual))


def _width(line: Line, size_px: int) -> float:
    return sum(load(file, size_px).getlength(piece) for file, piece in line)


def _wrap(fonts: Fonts, paragraph: str, size_px: int, width_px: int) -> list[Line]:
    def fits(text: str) -> bool:
        return _width(fonts.runs(text.rstrip(), paragraph), size_px) <= width_px

    lines = [""]
    for word in [paragraph] if fits(paragraph) else WORD.findall(paragraph):
        for piece in [word] if fits(word) else word:
            if lines[-1] and not fits(lines[-1] + piece):
                lines.append("")
            lines[-1] += piece
    return [fonts.runs(line.strip(), paragraph) for line in lines]


@lru_cache(maxsize=64)
def rounded_mask(size_px: Size, radius_px: float) -> Bitmap:
    width, height = (max(1, side) * SUPERSAMPLING for side in size_px)
    image = Image.new("L", (width, height))
    ImageDraw.Draw(image).rounded_rectangle((0, 0, width - 1, height - 1), radius_px * SUPERSAMPLING, fill=255)
    image = image.reduce(SUPERSAMPLING)
    return Bitmap(image.size, image.tobytes())
