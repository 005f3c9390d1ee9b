"""Runs the tests on Windows Python under Wine: all that are not about Linux itself, and those of tests/windows.

    python3 tests/wine.py [arguments for pytest]

It needs Debian or Ubuntu on x86-64, and micromamba. What it sets up is kept in ~/.cache/psyrig-wine. It exercises the
Windows code of psyrig, Python, pyglet, PortAudio and libzmq, and says nothing about real drivers or timing.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

from run import PYTHON, ROOT, install_system_packages, make_environment, run

HOME = Path.home() / ".cache" / "psyrig-wine"
WINDOWS_PYTHON = HOME / "python"
SITE = WINDOWS_PYTHON / "Lib" / "site-packages"
PACKAGES = """
    binutils-mingw-w64-x86-64 fonts-noto-cjk libgl1 libgl1-mesa-dri pulseaudio wine wine64 xvfb
""".split()  # noqa: SIM905
NOT_NEEDED = ("psyrig", "pyright", "ruff", "uv")
NOISE = rb"wine: Read access denied for device .*\n"  # it wants the label of the disk

# Wine 8 lacks a function that pyserial's list of ports binds on import, and calls only after an error.
# And its time of day has no ticks of 15.6 ms, as that of Windows has, so Dask would wait for ever to see one.
SITECUSTOMIZE = """
import ctypes
import time

_time = time.time
time.time = lambda: int(_time() * 64) / 64
_find = ctypes.CDLL.__getitem__
ctypes.CDLL.__getitem__ = lambda dll, name: _find(dll, "CM_Get_Parent" if name == "CM_MapCrToWin32Err" else name)
"""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def install_python():
    if not shutil.which("micromamba"):
        sys.exit("This takes its Windows Python from conda-forge. Install micromamba first.")
    shutil.rmtree(WINDOWS_PYTHON, ignore_errors=True)
    wanted = ["--platform", "win-64", "--channel", "conda-forge", "python=3.11", "pip"]
    run("micromamba", "create", "--yes", "--quiet", "--root-prefix", HOME / "mamba", "-p", WINDOWS_PYTHON, *wanted)
    shutil.rmtree(WINDOWS_PYTHON / "lib", ignore_errors=True)  # Wine ignores case, and Python needs `Lib`
    # Wine 8 has no bcryptprimitives.dll, which wheels written in Rust import.
    (HOME / "dll.def").write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run("x86_64-w64-mingw32-as", "-o", HOME / "dll.o", os.devnull)
    dll = WINDOWS_PYTHON / "bcryptprimitives.dll"
    run("x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", dll, HOME / "dll.o", HOME / "dll.def")


def install_libraries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for extra in ("dask", "lsl", "test") for name in project["optional-dependencies"][extra]]
    wanted = [
        "pip",
        "setuptools",
        *project["dependencies"],
        *(name for name in extras if not name.startswith(NOT_NEEDED)),
    ]
    target = ["--target", SITE, "--python-platform", "windows", "--python-version", "3.11", "--only-binary", ":all:"]
    run(PYTHON, "-m", "uv", "pip", "install", "--quiet", "--constraint", "constraints.txt", *target, *wanted)


@contextmanager
def desktop(folder):
    """A private screen and sound card, and a Wine that uses them. All end with the block."""
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    sound = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm"]
    sound += ["-L", f"module-native-protocol-unix socket={folder}/sound auth-anonymous=1"]
    sound += ["-L", "module-null-sink sink_name=lab rate=48000 channels=2 format=float32le"]
    xvfb = subprocess.Popen(screen, **quiet | {"stdout": subprocess.PIPE}, text=True)
    pulse = subprocess.Popen(sound, env=os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}, **quiet)
    os.environ |= {
        "DISPLAY": f":{xvfb.stdout.readline().strip()}",
        "PULSE_SERVER": f"unix:{folder}/sound",
        "WINEPREFIX": str(HOME / "prefix"),
        "WINEDEBUG": "-all",
        # With Wine's own C library NumPy aborts, and with its debugger an abort would wait for ever.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d;ucrtbase=n,b",
        "WINEPATH": ";".join(map(windows_path, [WINDOWS_PYTHON, WINDOWS_PYTHON / "Library" / "bin"])),
        "PYTHONPATH": windows_path(ROOT / "tests"),
    }
    try:
        while not (folder / "sound").exists() and pulse.poll() is None:
            time.sleep(0.1)
        if not (HOME / "prefix").exists():
            subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quiet)
            subprocess.run(["wineserver", "--wait"], check=True)
        subprocess.run(["wineserver", "--persistent"], **quiet)
        subprocess.run(["wine", "wineboot"], check=True, **quiet)  # its services must not inherit our output
        yield
    finally:
        subprocess.run(["wineserver", "--kill"])  # only this prefix's processes
        for server in (xvfb, pulse):
            server.terminate()
            server.wait()


def python(*arguments):
    """Windows Python cannot write to a terminal or a file of Linux, so its output goes through a pipe."""
    command = ["wine", WINDOWS_PYTHON / "python.exe", "-u", "-P", *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes)
    (printer := threading.Thread(target=pass_on, args=[process.stdout], daemon=True)).start()
    process.wait()
    printer.join(timeout=2)  # a process whose parent was killed while creating it never runs, and keeps the pipe open
    if process.returncode:
        sys.exit(process.returncode)


def pass_on(output):
    while printed := output.read(4096):
        os.write(sys.stdout.fileno(), re.sub(NOISE, b"", printed))


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Wine is ended too
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install_system_packages(PACKAGES)
    make_environment()
    if not (SITE / "sitecustomize.py").exists():
        install_python()
    (SITE / "sitecustomize.py").write_text(SITECUSTOMIZE)
    install_libraries()
    with tempfile.TemporaryDirectory() as folder, desktop(Path(folder)):
        shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)  # setuptools would pack files that are gone
        run(PYTHON, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", folder)
        (wheel,) = map(windows_path, Path(folder).glob("*.whl"))
        python("-m", "pip", "install", "-qq", "--no-index", "--no-deps", "--no-compile", "--force-reinstall", wheel)
        # A time-out ends the whole process on Windows, so the tests run in workers.
        workers = ["--numprocesses=2", "--dist=worksteal", "--timeout=900"]
        python("-m", "pytest", "-p", "support.on_windows", *workers, *sys.argv[1:])


if __name__ == "__main__":
    main()
