"""Boxes and meters from another package, as the manual shows them."""

import re
import sys
import time
import tomllib
from contextlib import closing
from types import SimpleNamespace

import pytest

from psyrig.calibration.meter import Light
from psyrig.drivers.buttons.device import Buttons
from psyrig.drivers.buttons.reader import Press
from psyrig.drivers.meters.bench import Bench, connect
from psyrig.study import plugins
from psyrig.study.errors import Findings, UserError
from psyrig.study.rig import Rig, read_rig, read_whole_rig
from support import manual
from support.boxes import StateBox, presses
from support.serial_rig import Emulator, SerialRig

PAGE = manual.text("docs/how-to/plug-ins.md")
BOX = '[[buttons]]\ntype = "rtbox"\nport = "{}"\nchoices = [1, 4]\n'


@pytest.fixture
def rig_file(tmp_path, monkeypatch):
    """Installs the page's package, and gives a function that writes a rig file."""
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
    groups = tomllib.loads(files.pop("pyproject.toml"))["project"]["entry-points"]
    lines = [f"[{group}]\n{name} = {module}\n" for group in groups for name, module in groups[group].items()]
    files["mylab-1.0.dist-info/entry_points.txt"] = "".join(lines)
    files["mylab-1.0.dist-info/METADATA"] = "Name: mylab\nVersion: 1.0\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)

    def write(text):
        (tmp_path / "rig.toml").write_text(text)
        return tmp_path / "rig.toml"

    forget_plugins()
    yield write
    forget_plugins()


def forget_plugins():
    for cached in (plugins._installed, plugins.load, plugins.package):
        cached.cache_clear()
    for name in [name for name in sys.modules if name.startswith("mylab")]:
        del sys.modules[name]


def test_the_tables_load(rig_file):
    rig = read_whole_rig(rig_file("\n".join(manual.blocks("docs/how-to/devices.md", "toml"))))
    assert (len(rig.buttons), rig.meter.type) == (2, "minolta")


def test_the_new_box_answers(rig_file, tmp_path):
    with SerialRig(tmp_path / "box", StateBox(on_change=True)) as line:
        rig = Rig.model_validate_json(read_whole_rig(rig_file(BOX.format(line.port))).model_dump_json())
        with closing(Buttons(rig.buttons[0])) as device:
            line.press(4)
            assert presses(device, 1)[0].position == 1
            assert device.setup(None)["package"] == "mylab 1.0"


def test_the_new_meter_reads_at_the_speed_of_its_table(rig_file, tmp_path):
    photometer = Emulator()
    photometer.baud, photometer.receive = 2400, lambda data: b"45.25\r\n" * data.count(b"\n")
    with SerialRig(tmp_path / "meter", photometer) as line:
        rig = read_whole_rig(rig_file(f'[meter]\ntype = "homemade"\nport = "{line.port}"\nbaud = 2400'))
        with closing(connect(Bench(rig.meter, SimpleNamespace(idle=lambda: None)))) as meter:
            assert (meter.name, meter.read()) == ("home-made photometer (mylab 1.0)", (45.25, None))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BOX.replace("type", "Type") + "Buttons = 5", []),
        (BOX + "butons = 5", ["unknown key 'buttons.1.butons'. Did you mean 'buttons'?"]),
        (BOX.replace("choices", "choises"), ["Did you mean 'choices'?"]),
        (BOX + BOX + "buttons = 9\n[meter]\ntype = 'minolt'", ["buttons.2.buttons = 9", "Did you mean 'minolta'?"]),
        (BOX.replace("rtbox", "rtbocks"), ["There is no box 'rtbocks'. Did you mean 'rtbox'?"]),
        (BOX.replace("[1, 4]", "[0, 6]"), ["buttons.1.choices.1 = 0"]),
        ("[[buttons]]\ntype = 'pst'\nchoices = [1]", ["buttons.1 lacks the key 'port'"]),
        ("meter.type = 'minolta'", ["rig.toml: meter lacks the key 'port'", "rig.toml: meter lacks the key 'model'"]),
        ("[meter]\nport = 'COM4'", ["meter lacks the key 'type'"]),
    ],
)
def test_one_mistake_is_one_problem(rig_file, text, expected):
    read_rig(rig_file(text), findings := Findings())
    assert len(findings.problems) == len(expected), findings.problems
    assert all(words in problem for words, problem in zip(expected, findings.problems, strict=True))


@pytest.mark.parametrize("code", ["import missing_library", "SETTINGS = 3\nconnect = None", ""])
def test_a_broken_module_is_named(rig_file, tmp_path, code):
    (tmp_path / "mylab" / "rtbox.py").write_text(code)
    with pytest.raises(UserError, match=r"The box 'rtbox' of mylab 1\.0 failed"):
        read_whole_rig(rig_file(BOX))


@pytest.mark.parametrize("read", [lambda: 1 / 0, lambda: None, lambda: [Press(time.time(), 1, "")]])
def test_a_box_that_fails_is_named(rig_file, monkeypatch, read):
    reader = SimpleNamespace(facts={"device": "RTBox"}, buttons=4, read=read)
    monkeypatch.setattr(plugins.load("boxes", "rtbox"), "connect", lambda box: reader)
    with pytest.raises(plugins.PluginFailed, match=r"The box 'rtbox' of mylab 1\.0 failed"):
        Buttons(read_whole_rig(rig_file(BOX)).buttons[0]).poll()


@pytest.mark.parametrize("read", [lambda: 1 / 0, lambda: 45.2, lambda: Light(float("nan"))])
def test_a_meter_that_fails_is_named(rig_file, monkeypatch, read):
    monkeypatch.setattr(
        plugins.load("meters", "homemade"), "connect", lambda bench: SimpleNamespace(name="", read=read)
    )
    with pytest.raises(plugins.PluginFailed, match=r"The meter 'homemade' of mylab 1\.0 failed"):
        connect(Bench(read_whole_rig(rig_file("meter.type = 'homemade'")).meter, None)).read()
