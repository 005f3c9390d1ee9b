"""Installs what the tests need, then runs ruff, pyright and pytest. Arguments go to pytest.

The tests of the real drivers need Linux. On Debian and Ubuntu, this installs their system packages too.
Without root, the few tests that make a disk or network namespaces are skipped, and pytest lists them.
"""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
DEBIAN_PACKAGES = """
    chromium dbus-daemon e2fsprogs fonts-dejavu-core fonts-noto-cjk iproute2 jackd2 libasound2-plugins libegl-mesa0
    libegl1 libfaketime libgl1 libgl1-mesa-dri libglu1-mesa libglx-mesa0 libportaudio2 x11-xkb-utils xdotool xvfb
""".split()  # noqa: SIM905


def run(*command):
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def install_system_packages(names):
    query = ["dpkg-query", "--show", "--showformat=${Package} ${Status}\n", *names]
    states = subprocess.run(query, capture_output=True, text=True).stdout
    if missing := [name for name in names if f"{name} install ok installed" not in states.splitlines()]:
        apt = [*["sudo"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--no-install-recommends", *missing)


def make_environment():
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.run([PYTHON, "-c", "import uv"], capture_output=True).returncode:
        run(PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "uv")


def install_and_check():
    make_environment()
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--constraint", "constraints.txt"]
    run(PYTHON, "-m", "uv", *install, "--python", PYTHON, "--editable", ".[test]")
    run(PYTHON, "-m", "ruff", "check")
    run(PYTHON, "-m", "ruff", "format", "--check")
    run(PYTHON, "-m", "pyright")


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ThreadPoolExecutor() as beside:
        checked = beside.submit(install_and_check)
        if shutil.which("apt-get"):
            install_system_packages(DEBIAN_PACKAGES)
        checked.result()
    run(PYTHON, "-P", "-m", "pytest", "--numprocesses=3", "--dist=worksteal", *sys.argv[1:])


if __name__ == "__main__":
    main()
