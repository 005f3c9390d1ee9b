"""Which key was pressed, on any layout.

The digit row gives digits, although a French or a Czech layout types others there. A layout with Latin letters names
its letter keys. With Cyrillic, Greek or Hebrew, they have the Latin letters of a US keyboard, which such keys bear too.
"""

import ctypes
import sys
from typing import Any, NamedTuple

import pyglet

# By each system's code for a key's place, what a US keyboard has there.
X11_ROWS = {10: "1234567890", 24: "QWERTYUIOP", 38: "ASDFGHJKL", 52: "ZXCVBNM"}
X11_PLACES = {code: name for first, row in X11_ROWS.items() for code, name in enumerate(row, start=first)}
MAC_PLACES = {code: name for code, name in enumerate("ASDFHGZXCV BQWERYT123465 97 80 OU IP LJ K    NM") if name != " "}


class Key(NamedTuple):
    name: str  # such as A, 1, NUM_1, LEFT or SPACE
    character: str = ""  # what it types


def named(symbol: int | None, character: str, place: str = "", is_latin: bool = True) -> Key:
    """Return the key for which pyglet has this symbol, and which a US keyboard has at `place`."""
    if place.isdigit() or (place and not is_latin):
        return Key(place, character)
    return Key(pyglet.window.key.symbol_string(symbol).removeprefix("_") if symbol else "OTHER", character)


if sys.platform == "win32":
    from ctypes import wintypes

    CLEAR_KEY = 0x0C  # the keypad's 5 without Num Lock, for which pyglet has no name
    WM_CHAR, PM_NOREMOVE = 0x0102, 0

    def window_class() -> Any:
        ctypes.WinDLL("imm32").ImmDisableIME(0)  # an input method for Chinese or Japanese would take the keys
        return pyglet.window.Window

    def pressed(window: Any, symbol: int | None) -> Key:
        """Windows itself names the keys by these rules. Their character is the next message."""
        if symbol == pyglet.window.key.user_key(CLEAR_KEY):
            return Key("CLEAR")
        message = wintypes.MSG()
        types = ctypes.WinDLL("user32").PeekMessageW(ctypes.byref(message), None, WM_CHAR, WM_CHAR, PM_NOREMOVE)
        return named(symbol, chr(message.wParam) if types else "")

elif sys.platform == "darwin":
    import importlib

    FIRST_GREEK = "\u0370"  # the other scripts all come later

    def window_class() -> Any:
        return pyglet.window.Window

    def pressed(window: Any, symbol: int | None) -> Key:
        cocoapy: Any = importlib.import_module("pyglet.libs.darwin.cocoapy")  # its methods exist only at run time
        event = cocoapy.ObjCClass("NSApplication").sharedApplication().currentEvent()
        if not event or event.type() != cocoapy.NSKeyDown:  # a modifier, which has no characters to ask for
            return named(symbol, "")
        character = cocoapy.cfstring_to_string(event.charactersIgnoringModifiers()) or ""
        return named(symbol, character, MAC_PLACES.get(event.keyCode(), ""), character < FIRST_GREEK)

else:
    A_KEY, LAST_LATIN_KEYSYM, GROUP_SHIFT = 38, 0x3FF, 13

    def window_class() -> Any:
        keysym = ctypes.CDLL("libX11.so.6").XkbKeycodeToKeysym

        class Window(pyglet.window.Window):
            def _event_text_symbol(self, ev: Any) -> tuple[str | None, int]:
                text, symbol = super()._event_text_symbol(ev)  # pyright: ignore[reportAttributeAccessIssue]
                code, layout = ev.xkey.keycode, ev.xkey.state >> GROUP_SHIFT & 3
                is_latin = keysym(ev.xkey.display, A_KEY, layout, 0) <= LAST_LATIN_KEYSYM
                self.last_key = named(symbol, text or "", X11_PLACES.get(code, ""), is_latin)
                # pyglet knows a held key by this symbol, so it must not change with Shift or Num Lock.
                return text, symbol and pyglet.window.key.user_key(code)

        return Window

    def pressed(window: Any, symbol: int | None) -> Key:
        return window.last_key
