"""The manual's plug-ins, built and installed as a real package outside psyrig."""

import os
import subprocess
import sys
import time
import tomllib

import pytest

from support.boxes import StateBox
from support.core import write_study
from support.manual import blocks
from support.serial_rig import SerialRig
from support.sessions import Run, events, exported, psyrig, wait_until

PAGE = "docs/how-to/plug-ins.md"
SIMULATED = ("--rig", "virtual", "--simulate", "--seed", 1, "--participant")
FAULTY = """
import os

from . import rtbox
from .neighbours import Neighbours


class Failing(Neighbours):
    def new_set(self):
        if len(self.responses) == 4 and os.environ.get("BROKEN"):
            return 1 / 0
        return super().new_set()


class Counting(Neighbours):
    def __init__(self, n_stimuli, set_size, seed, jitter):
        super().__init__(n_stimuli, set_size, seed, jitter)
        self.wins = [0] * n_stimuli

    def record(self, shown, chosen):
        super().record(shown, chosen)
        self.wins[chosen] += 1
        assert sum(self.wins) == len(self.responses)


SETTINGS = rtbox.SETTINGS


def connect(box):
    reader = rtbox.connect(box)
    read = reader.read
    reader.read = lambda: [1 / 0 for _ in read()]
    return reader
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment in which psyrig finds the package."""
    folder = tmp_path_factory.mktemp("package")
    (folder / "mylab").mkdir()
    (folder / "mylab" / "faulty.py").write_text(FAULTY)
    points = {
        "psyrig.samplers": {"failing": "mylab.faulty:Failing", "counting": "mylab.faulty:Counting"},
        "psyrig.boxes": {"failing": "mylab.faulty"},
    }
    for block in blocks(PAGE, "(?:python|toml)"):
        if block.startswith("# mylab/"):
            (folder / block.split()[1]).write_text(block, encoding="utf-8")
        for group, names in tomllib.loads(block)["project"]["entry-points"].items() if "[project]" in block else ():
            points.setdefault(group, {}).update(names)
    tables = (
        f'[project.entry-points."{g}"]\n' + "".join(f'{n} = "{v}"\n' for n, v in p.items()) for g, p in points.items()
    )
    (folder / "pyproject.toml").write_text('[project]\nname = "mylab"\nversion = "1.0"\n' + "".join(tables))
    target = tmp_path_factory.mktemp("site")
    install = ["pip", "install", "--quiet", "--python", sys.executable, "--target", target, folder]
    subprocess.run([sys.executable, "-m", "uv", *install], check=True)
    return {"PYTHONPATH": os.fspath(target)}


def manuals_study(folder, index):
    (study := write_study(folder, names="abcd")).write_text(blocks(PAGE, "toml")[index])
    return study


def test_a_sampler_runs_with_its_settings_and_its_data_is_read_without_it(tmp_path, installed):
    study = manuals_study(tmp_path, 1)
    assert "'neighbours' is unknown" in psyrig("check", study, status=1)
    psyrig("run", study, *SIMULATED, "P1", env=installed)
    started, opened = events(tmp_path / "data" / "P1.sqlite", "started", "opened")
    assert (started["study"]["sampler"], opened["versions"]["mylab"]) == ({"jitter": 1.0}, "1.0")
    assert [row["sampler"] for row in exported(tmp_path / "data")] == ["neighbours"] * 10
    psyrig("report", tmp_path / "data")
    assert "The sampler neighbours chose" in (tmp_path / "data" / "report.html").read_text(encoding="utf-8")
    study.write_text(study.read_text().replace("jitter", "jiter"))
    assert "Did you mean 'jitter'?" in psyrig("check", study, "--data", tmp_path / "new", env=installed, status=1)


def test_a_procedure_runs_and_is_exported_without_it(tmp_path, installed):
    psyrig("run", manuals_study(tmp_path, 2), *SIMULATED, "P1", env=installed)
    rows = exported(tmp_path / "data")
    assert sorted(row["shown"] for row in rows) == list("aabbccdd") and {row["chosen"] for row in rows} == {
        "old",
        "new",
    }
    assert [(row["procedure"], row["place"]) for row in rows] == [("recognition", str(n)) for n in range(1, 9)]


def test_a_sampler_that_counts_in_place_hears_each_response_once(tmp_path, installed):
    study = write_study(tmp_path, "pause_s = 0\n[adaptive]\nresponses = 10", "abcde", sampler="counting")
    psyrig("run", study, *SIMULATED, "P1", "--speed", 6, env=installed)  # slow enough for every lookahead
    assert len(exported(tmp_path / "data")) == 10


def test_a_sampler_that_fails_is_named_and_loses_nothing(tmp_path, installed):
    study = write_study(tmp_path, "[adaptive]\nresponses = 8", "abcde", sampler="failing")
    printed = psyrig("run", study, *SIMULATED, "P1", env=installed | {"BROKEN": "1"}, status=1)
    assert "The sampler 'failing' of mylab 1.0 failed in faulty.py" in printed and "ZeroDivisionError" in printed
    answers = events(journal := tmp_path / "data" / "P1.sqlite", "answered")
    assert len(answers) == 4 and "mylab 1.0" in events(journal, "noted")[0]["text"]
    psyrig("run", study, *SIMULATED, "P1", env=installed)
    assert events(journal, "answered")[:4] == answers and len(exported(journal)) == 8


@pytest.mark.parametrize("kind", ["rtbox", "failing"])
def test_a_box_takes_presses_or_is_named_when_it_fails(tmp_path, installed, kind):
    study = write_study(tmp_path, "pause_s = 0")
    with SerialRig(tmp_path / "port", StateBox(115200, on_change=True)) as box:
        table = f"type = '{kind}'\nport = '{tmp_path / 'port'}'\nchoices = [1, 2]\nbuttons = 2\ntest = false"
        (rig := tmp_path / "rig.toml").write_text(f"virtual = true\n[[buttons]]\n{table}")
        with Run(study, rig, env=installed) as run:
            assert run.next("driver_joined", driver="buttons")["facts"]["package"] == "mylab 1.0"

            def pressed():
                box.press(1)
                time.sleep(0.1)
                return events(run.journal, "answered", "driver_lost")

            first = wait_until(pressed)[0]
    assert (
        first["kind"] == "answered" if kind == "rtbox" else "The box 'failing' of mylab 1.0 failed" in first["reason"]
    )
