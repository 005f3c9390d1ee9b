"""The layout's rules, and the package as users install it."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections import Counter
from pathlib import Path

from support.sessions import psyrig

ROOT = Path(__file__).parents[1]
FLOORS = {
    "study": 1,
    "protocol": 1,
    "scaling": 1,
    "calibration": 2,
    "stimuli": 3,
    "records": 3,
    "controller": 4,
    "drivers": 4,
    "examples": 4,
    "clients": 5,
}
SIDEWAYS = {("protocol", "study"), ("records", "stimuli")}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_files():
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    return [name for name in listed if (ROOT / name).is_file()]


def test_imports_point_down():
    for folder, floor in FLOORS.items():
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.level == len(path.relative_to(ROOT).parts):
                    target = (node.module or node.names[0].name).partition(".")[0]
                    allowed = target == folder or FLOORS[target] < floor or (folder, target) in SIDEWAYS
                    assert allowed, f"{path} imports {target}"
                elif isinstance(node, ast.ImportFrom | ast.Import) and not getattr(node, "level", 0):
                    assert "psyrig" not in ast.unparse(node), f"{path} must use a relative import"


def test_one_name_means_one_class():
    sources = (path.read_text(encoding="utf-8") for folder in FLOORS for path in (ROOT / folder).rglob("*.py"))
    names = Counter(node.name for text in sources for node in ast.parse(text).body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []


def test_help_loads_no_numerical_library():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", shutil.which("psyrig", path=sysconfig.get_path("scripts")), "--help"],
        capture_output=True,
        encoding="utf-8",
    )
    assert "calibrate" in imported.stdout and " typer" in imported.stderr
    assert "<bool>" not in imported.stdout + psyrig("calibrate", "speakers", "--help")
    assert not [
        name for name in ("numpy", "scipy", "pandas", "matplotlib", "pydantic") if f" {name}" in imported.stderr
    ]


def copy_of_project(copy):
    for name in project_files():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    return copy


def test_the_wheel_has_every_file(tmp_path):
    run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", tmp_path, copy_of_project(tmp_path / "copy"))
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name.removeprefix("psyrig/") for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name}
    assert packed == {name for name in project_files() if name.partition("/")[0] in FLOORS}


def test_an_installation_from_a_git_url_runs_the_demo(tmp_path):
    copy, uv = copy_of_project(tmp_path / "copy"), [sys.executable, "-m", "uv"]
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m."],
    ):
        run("git", *arguments, cwd=copy)
    requirement = f"git+{copy.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, tmp_path / "env")
    run(*uv, "pip", "install", "--python", tmp_path / "env", "--constraint", ROOT / "constraints.txt", requirement)
    shutil.rmtree(copy)
    no_devices = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    output = run(tmp_path / "env/bin/psyrig", "demo", "--out", "demo", cwd=tmp_path, env=no_devices)
    assert "simulated" in output.lower() and "phantom-mono" in output
    assert all((tmp_path / "demo" / name).stat().st_size > 1000 for name in ("responses.csv", "report.html"))
