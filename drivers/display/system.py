"""What the operating system does to a screen behind OpenGL's back: its gamma ramp, screen saver and focus."""

import ctypes
import hashlib
import signal
import sys
import threading
from functools import cache
from typing import Any

if sys.platform == "win32":

    def _ramp(screen: Any) -> bytes | None:
        gdi = ctypes.WinDLL("gdi32")
        gdi.CreateDCW.restype = ctypes.c_void_p
        context = ctypes.c_void_p(gdi.CreateDCW(None, screen.get_device_name(), None, None))
        ramp = (ctypes.c_ushort * (3 * 256))()
        found = gdi.GetDeviceGammaRamp(context, ramp)
        gdi.DeleteDC(context)
        return bytes(ramp) if found else None

elif sys.platform == "darwin":

    def _ramp(screen: Any) -> bytes | None:
        graphics = ctypes.CDLL("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics")
        size = graphics.CGDisplayGammaTableCapacity(screen.get_display_id())
        tables, used = [(ctypes.c_float * size)() for _ in range(3)], ctypes.c_uint32()
        failed = graphics.CGGetDisplayTransferByTable(screen.get_display_id(), size, *tables, ctypes.byref(used))
        return None if failed else b"".join(map(bytes, tables))

    def settle(window: Any, screen: Any) -> None:
        """Make a new pyglet window fit for use without pyglet's own event loop."""
        from pyglet import app

        app.platform_event_loop.start()  # until then, the terminal may keep the keyboard
        # pyglet makes these quit on the spot, which would leave a light meter in its remote mode.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if window.fullscreen:  # pyglet counts a second screen's place from the top, and Cocoa from the bottom
            window._nswindow.setFrameOrigin_(screen.get_nsscreen().frame().origin)
            window.context.update_geometry()

else:

    class _Gamma(ctypes.Structure):
        _fields_ = (("size", ctypes.c_int), ("channels", ctypes.c_void_p * 3))

    def _ramp(screen: Any) -> bytes | None:
        if not hasattr(screen, "crtc_id"):  # a server without RandR
            return None
        xrandr = _xrandr()
        gamma = xrandr.XRRGetCrtcGamma(screen.display._display, ctypes.c_ulong(screen.crtc_id))
        if not gamma:
            return None
        ramp = b"".join(ctypes.string_at(channel, 2 * gamma.contents.size) for channel in gamma.contents.channels)
        xrandr.XRRFreeGamma(gamma)
        return ramp

    @cache
    def _xrandr() -> ctypes.CDLL:
        xrandr = ctypes.CDLL("libXrandr.so.2")
        xrandr.XRRGetCrtcGamma.restype = ctypes.POINTER(_Gamma)
        return xrandr


def keep_awake(screen: Any) -> None:
    """Keep the screen from blanking until this process ends. Call it now and then."""
    _start_inhibitor()
    if sys.platform == "linux":  # the X server has a screen saver of its own, which no desktop may be managing
        from pyglet.libs.x11 import xlib

        xlib.XResetScreenSaver(screen.display._display)


@cache
def _start_inhibitor() -> None:
    def inhibit() -> None:
        from wakepy import keep

        with keep.presenting(on_fail="pass"):
            threading.Event().wait()

    threading.Thread(target=inhibit, daemon=True).start()  # a desktop may be slow to answer


def ramp_fingerprint(screen: Any) -> str | None:
    """Return a hash of a pyglet screen's gamma ramp, or None where the ramp cannot be read."""
    ramp = _ramp(screen)
    return hashlib.sha256(ramp).hexdigest()[:16] if ramp else None
