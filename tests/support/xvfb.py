"""A private X server, seen and operated from outside the program under test."""

import ctypes
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

KEYPAD = [79, 80, 81, 83, 84, 85, 87, 88, 89]  # key codes in reading order; by name, xdotool would toggle Num Lock


class Xvfb:
    """`with Xvfb((800, 600)) as screen:`, then start children with `os.environ | screen.env`.

    It has no vsync, so a rig file for it says `vsync = false` under `[display]`.
    """

    def __init__(self, size_px=(800, 600)):
        self.size_px = size_px

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        read, write = os.pipe()
        screen = "{}x{}x24".format(*self.size_px)
        options = ["-displayfd", str(write), "-screen", "0", screen, "-nolisten", "tcp", "-noreset", "-nocursor"]
        self.server = subprocess.Popen(
            ["Xvfb", *options, "-fbdir", self._folder.name], pass_fds=[write], stderr=subprocess.DEVNULL
        )
        os.close(write)
        with os.fdopen(read) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        self.env = {"DISPLAY": f":{number}"}
        return self

    def __exit__(self, *_):
        self.server.terminate()
        self.server.wait()
        self._folder.cleanup()

    def set_dpi(self, dpi):
        """As a desktop with scaling does. It holds for programs that connect afterwards."""
        x11, setting = ctypes.CDLL("libX11.so.6"), f"Xft.dpi: {dpi}\n".encode()
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.env["DISPLAY"].encode()))
        root, resource_manager, string = map(ctypes.c_ulong, (x11.XDefaultRootWindow(display), 23, 31))
        x11.XChangeProperty(display, root, resource_manager, string, 8, 0, setting, len(setting))
        x11.XCloseDisplay(display)

    def set_layout(self, layout):
        subprocess.run(["setxkbmap", "-layout", layout], env=os.environ | self.env, check=True, timeout=60)

    def screenshot(self):
        """The screen as rows × columns × RGB, top row first. Taken during a flip, it holds parts of two frames."""
        data = Path(self._folder.name, "Xvfb_screen0").read_bytes()
        header = np.frombuffer(data, ">u4", 25)
        width, height = self.size_px
        rows = np.frombuffer(data, np.uint8, height * int(header[12]), int(header[0] + 12 * header[19]))
        return rows.reshape(height, -1, 4)[:, :width, 2::-1]

    def wait_for(self, condition, timeout_s=60):
        """The first screenshot of which `condition` is true."""
        deadline = time.monotonic() + timeout_s
        while not condition(shot := self.screenshot()):
            assert time.monotonic() < deadline, "the screen never showed what was expected"
            time.sleep(0.01)
        return shot

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=os.environ | self.env, check=True, timeout=60)

    def key(self, *names):
        """Press and release keys by their X names, such as Left, 2, KP_7, space or Escape."""
        self.xdotool("key", *names)

    def click(self, x, y):
        self.xdotool("mousemove", round(x), round(y), "click", 1)
