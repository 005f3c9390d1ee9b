"""Finding a font that really has each character."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, features

from ...study.errors import UserError

NO_CHARACTER = "\U0010ffff"  # every font draws it as its sign for a missing glyph
MAX_CHARACTERS = 5000  # on one screen
INVISIBLE = ("Cc", "Cf", "Zl", "Zp")


@lru_cache(maxsize=64)
def load(file: str, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size_px)


@cache
def _glyph(file: str, character: str) -> bytes | None:
    try:
        image = Image.new("L", (48, 32))
        ImageDraw.Draw(image).text((16, 4), character, 255, load(file, 16))
        return image.tobytes()
    except OSError:  # damaged, or only of bitmaps in other sizes
        return None


def _has(file: str, character: str) -> bool:
    if character == " " or unicodedata.category(character) in INVISIBLE:
        return True
    return _glyph(file, character) not in (None, _glyph(file, NO_CHARACTER))


@cache
def _installed() -> list[str]:
    """Return the system's fonts. A family's plain face has its shortest name, and so comes first."""
    from matplotlib.font_manager import findSystemFonts

    files = (file for file in findSystemFonts() if "lastresort" not in file.lower())  # it has a box for everything
    return sorted(files, key=lambda file: (len(Path(file).stem.removesuffix("-Regular")), file))


class Fonts:
    """The rig's font, then matplotlib's DejaVu Sans, which looks the same in every lab, then all installed ones."""

    def __init__(self, preferred: Path | None = None) -> None:
        matplotlib = find_spec("matplotlib")  # importing it would take longer than opening the window
        assert matplotlib and matplotlib.origin
        self._first = [str(Path(matplotlib.origin).with_name("mpl-data") / "fonts/ttf/DejaVuSans.ttf")]
        if preferred:
            if not preferred.is_file() or _glyph(str(preferred), NO_CHARACTER) is None:
                raise UserError(f"display.font: {preferred} is not a font file. Give the path of a .ttf or .otf file.")
            self._first.insert(0, str(preferred))
        self.font_for = cache(self._font_for)

    def _candidates(self) -> Iterator[str]:
        yield from self._first
        yield from _installed()

    def _font_for(self, text: str) -> str | None:
        characters = sorted(set(text), reverse=True)  # the rare ones first
        return next((file for file in self._candidates() if all(_has(file, c) for c in characters)), None)

    def runs(self, line: str, paragraph: str) -> list[tuple[str, str]]:
        """Return the line as fonts and their pieces of it: one font for its whole paragraph, if there is such a one."""
        if file := self.font_for(paragraph):
            return [(file, line)]
        return [(file or self._first[0], "".join(piece)) for file, piece in groupby(line, self.font_for)]

    def require(self, text: str) -> None:
        """Refuse a text that would appear as boxes, or with its letters unjoined or in the wrong order."""
        if len(text) > MAX_CHARACTERS:
            raise UserError(f"The text {text[:40]!r}… has more than {MAX_CHARACTERS} characters. Shorten it.")
        for character in dict.fromkeys(text):
            name = f"{character!r} ({unicodedata.name(character, f'U+{ord(character):04X}')})"
            if not self.font_for(character):
                raise UserError(
                    f"No installed font can draw {name} in the text {text!r:.60}. "
                    "Install a font for that script, such as one of the Noto fonts, or change the text."
                )
            shaped = unicodedata.bidirectional(character) in ("R", "AL") or unicodedata.category(character) == "Mc"
            if shaped and not features.check("raqm"):
                raise UserError(f"The script of {name} needs the FriBiDi library to be laid out. Install FriBiDi.")
