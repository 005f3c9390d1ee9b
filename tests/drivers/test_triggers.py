"""Triggers as bytes on a pseudo-terminal, against onsets that are seen on the screen and heard from JACK."""

import threading
import time
from contextlib import closing, contextmanager
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from PIL import Image

from psyrig.calibration.timing.profile import TimingProfile
from psyrig.controller.checking.plan import Plan
from psyrig.controller.presentations import Presentations
from psyrig.controller.sequencer import Sequencer
from psyrig.drivers.onsets import Onsets
from psyrig.drivers.triggers import TriggerBox
from psyrig.protocol.clock import now
from psyrig.protocol.events import Opened
from psyrig.protocol.messages import Stage
from psyrig.study.display import PictureSettings
from psyrig.study.errors import UserError
from psyrig.study.triggers import TriggerRig
from support import jack
from support.serial_rig import Emulator, SerialRig
from support.sessions import Run, events, exported, psyrig, wait_until
from support.xvfb import Xvfb

BLOCK_S, FRAME_S = jack.PERIOD_FRAMES / jack.RATE_HZ, 1 / 60
CODES = {"a": 11, "b": 12, "c": 13}
STUDY = 'question = "?"\nstimuli.table = "stimuli.csv"\ndesign = { sampler = "all-pairs", pause_s = 0.3 }\n'
ORDER = """
question = "Which came first?"
stimuli.table = "stimuli.csv"
picture.duration_s = 0.2
sound.ramp_s = 0
procedure = { name = "threshold", task = "order", range = [-0.3, 0.3] }
design.pause_s = 0.3
text.labels = ["Picture", "Sound"]
"""


class Lines(Emulator):
    """Notes when each byte came."""

    def __init__(self):
        self.changes = []

    def receive(self, data):
        self.changes += [(now(), byte) for byte in data]
        return data  # as some boxes do

    @property
    def pulses(self):
        return [(time_s, code) for time_s, code in self.changes if code]


@pytest.fixture
def line(tmp_path):
    with SerialRig(tmp_path / "box", Lines()) as line:
        yield line


def write_study(folder, suffix, text="", codes=CODES):
    for name in codes:
        if suffix == "wav":
            soundfile.write(folder / f"{name}.wav", np.full(4800, ord(name) / 1000), jack.RATE_HZ)
        else:
            Image.new("RGB", (40, 40), (255, 0, ord(name))).save(folder / f"{name}.png")
    rows = [f"{name}.{suffix};{code}\n" for name, code in codes.items()]
    (folder / "stimuli.csv").write_text("".join(["File;Trigger\n", *rows]))
    (folder / "study.toml").write_text(STUDY + text)
    return folder / "study.toml"


def write_rig(folder, port, text=""):
    (folder / "rig.toml").write_text(f'display.vsync = false\n{text}\n[triggers]\nport = "{port}"\n')
    return folder / "rig.toml"


@contextmanager
def watching(look):
    """Call `look` all the time on a thread. Gives the list of the onsets that it returned."""
    onsets_s, done = [], threading.Event()

    def watch():
        while not done.wait(0.002):
            onsets_s.extend(look())

    (thread := threading.Thread(target=watch)).start()
    try:
        yield onsets_s
    finally:
        done.set()
        thread.join()


def hearing(capture):
    state = {"read": 0, "was_on": False}

    def look():
        samples = np.fromfile(capture.path, np.float32, offset=state["read"])
        if not len(samples := samples[: len(samples) // 8 * 8]):
            return []
        is_on = np.append(state["was_on"], samples[::8] != 0)
        state.update(read=state["read"] + samples.nbytes, was_on=is_on[-1])
        last_block_s = now() + BLOCK_S  # a block arrives as its first frame goes out
        return last_block_s - (len(is_on) - 1 - np.flatnonzero(is_on[1:] & ~is_on[:-1])) / jack.RATE_HZ

    return watching(look)


def seeing(screen):
    was_on = [False]

    def look():
        was_on.append(bool((screen.screenshot()[::10, ::10, :2] == (255, 0)).all(axis=2).any()))
        return [now()] if was_on[-1] and not was_on[-2] else []

    return watching(look)


def expected_codes(journal):
    """By the journal, which also has the answers that a busy machine spoilt."""
    answers = events(journal, "answered", "spoilt")
    return [
        code
        for answer in answers
        for code in [
            *map(CODES.get, answer["shown"]),
            201 + answer["positions"][answer["shown"].index(answer["chosen"])],
        ]
    ]


def finish(run):
    while run.next("paused", "finished")["kind"] == "paused":
        psyrig("control", "resume")
    assert run.end() == 0


def test_each_code_is_reset_and_none_is_lost_to_another_or_sent_once_cancelled(line):
    with closing(TriggerBox(TriggerRig(port=line.port, pulse_s=0.02))) as box:
        due_s = now() + 0.1
        for code, after_s in [(9, 0.2), (7, 0), (255, 0), (3, 60)]:
            box.send(code, due_s + after_s)
        wait_until(lambda: len(line.emulator.pulses) == 3)
        box.cancel()
        box.send(5, now())
    wait_until(lambda: line.received == bytes([0, 7, 0, 255, 0, 9, 0, 5, 0]))
    sent = list(box.sent())
    assert all(pulse.sent_s >= pulse.due_s for pulse in sent)
    assert all(later.sent_s - pulse.sent_s >= 0.04 for pulse, later in pairwise(sent))


def test_sounds_and_responses_get_their_codes_as_they_happen(tmp_path, line):
    study = write_study(tmp_path, "wav", "sound = { gap_s = 0.2, ramp_s = 0 }")
    rig = write_rig(tmp_path, line.port, 'audio = { device = "system", speakers = { C = 1 } }')
    with (
        Xvfb((200, 150)) as screen,
        jack.server(tmp_path) as server,
        jack.capture(server) as capture,
        hearing(capture) as heard_s,
        Run(study, rig, "--simulate", env=server.env | screen.env) as run,
    ):
        finish(run)
    pulses = line.emulator.pulses
    assert [code for _, code in pulses] == expected_codes(run.journal)
    assert line.received[::2] == bytes(len(pulses) + 1)
    assert [event["code"] for event in events(run.journal, "triggered")] == [code for _, code in pulses]
    errors_s = np.array([time_s for time_s, code in pulses if code < 200]) - heard_s
    assert abs(np.median(errors_s)) < BLOCK_S
    pressed_s = [answer["pressed_s"] for answer in events(run.journal, "answered", "spoilt")]
    lags_s = np.array([time_s for time_s, code in pulses if code > 200]) - pressed_s
    assert 0 < np.median(lags_s) < 0.1
    # An onset is in the journal, and so at a client, long before the presentation ends.
    assert 0 <= np.median([event["time_s"] - event["onset_s"] for event in events(run.journal, "onset")]) < 0.05
    assert len(events(run.journal, "onset")) == len(heard_s) and len(exported(tmp_path / "data")) == 3


def test_pictures_get_their_codes_as_they_appear_and_a_pulled_plug_loses_no_trial(tmp_path, line):
    study = write_study(tmp_path, "png", "picture = { sequential = true, duration_s = 0.4, gap_s = 0.2 }")
    with (
        Xvfb((320, 240)) as screen,
        seeing(screen) as seen_s,
        Run(study, write_rig(tmp_path, line.port), "--simulate", env=screen.env) as run,
    ):
        run.next("answered")
        line.unplug()
        assert "trigger box" in run.next("driver_lost")["reason"]
        line.plug()
        finish(run)
    onsets = [(time_s, code) for time_s, code in line.emulator.pulses if code < 200]
    for answer in events(run.journal, "answered"):
        assert [code for time_s, code in onsets if time_s < answer["pressed_s"]][-2:] == [
            CODES[name] for name in answer["shown"]
        ]
    errors_s = np.array([min((time_s - each for each in seen_s), key=abs) for time_s, _ in onsets])
    assert abs(np.median(errors_s)) < FRAME_S


def test_a_picture_and_a_sound_of_one_trial_share_the_box(tmp_path, line):
    for suffix in ("wav", "png"):
        write_study(tmp_path, suffix)
    (tmp_path / "stimuli.csv").write_text("file,trigger,role\na.png,11,reference\nb.wav,12,\n")
    (tmp_path / "study.toml").write_text(ORDER)
    rig = write_rig(tmp_path, line.port, 'audio = { device = "system", speakers = { C = 1 } }')
    with (
        Xvfb((320, 240)) as screen,
        jack.server(tmp_path) as server,
        jack.capture(server) as capture,
        hearing(capture) as heard_s,
        seeing(screen) as seen_s,
        Run(tmp_path / "study.toml", rig, "--simulate", env=server.env | screen.env) as run,
    ):
        for _ in range(3):
            run.next("answered", "spoilt", "paused")
    for code, onsets_s, tolerance_s in [(11, seen_s, FRAME_S), (12, heard_s, BLOCK_S)]:
        errors_s = [
            min((time_s - each for each in onsets_s), key=abs) for time_s, sent in line.emulator.pulses if sent == code
        ]
        assert len(errors_s) >= 3 and abs(np.median(errors_s)) < tolerance_s
    planned_s = [np.diff(event["onsets_s"])[0] for event in events(run.journal, "scheduled")]
    errors_s = [heard - seen - planned for heard, seen, planned in zip(heard_s, seen_s, planned_s, strict=False)]
    assert abs(np.median(errors_s)) < FRAME_S + BLOCK_S


def test_a_driver_on_another_machine_never_leaves_its_triggers_out():
    with pytest.raises(UserError, match=r"its rig file has no \[triggers\]"):
        Onsets("audio", None, Stage(sources=[], picture=PictureSettings(), triggers="audio"), None)


@pytest.mark.parametrize(
    ("codes", "keys", "message"),
    [
        ({"a": "256", "b": "2"}, "", "'256' is no whole number from 0 to 255"),
        ({"a": "1,5", "b": "2"}, "", "'1.5' is no whole number"),
        ({"a": "S1", "b": "2"}, "", "'S1' is no whole number"),
        ({"a": "202", "b": "2"}, "", "the responses have the triggers 201 to 202"),
        ({"a": "1", "b": ""}, "", "gets for having none"),
        ({"a": "3", "b": "2"}, "response = 255", "a byte ends at 255"),
        ({"a": "3", "b": "2"}, "[[buttons]]\ntype = 'pst'\nport = 'COM3'\nchoices = [1, 2]", "both have the port"),
    ],
)
def test_check_refuses_a_code_that_would_be_ambiguous(tmp_path, codes, keys, message):
    (tmp_path / "rig.toml").write_text(f"virtual = true\n[triggers]\nport = 'COM3'\n{keys}")
    study = write_study(tmp_path, "png", codes=codes)
    with pytest.raises(UserError, match=message):
        Plan.read(study, str(tmp_path / "rig.toml")).inspect()
    Plan.read(study, "virtual").inspect()  # without triggers, the column only describes


def test_a_row_may_have_no_code_as_a_context_has_by_default_and_unknown_latencies_are_noted(tmp_path):
    for suffix in ("png", "wav"):
        study = write_study(tmp_path, suffix)
    (tmp_path / "stimuli.csv").write_text("file,trigger,with\na.wav,0,a.png\nb.wav,,b.png\n")
    rig = write_rig(tmp_path, "COM3", 'audio = { device = "system", speakers = { C = 1 } }')
    (plan := Plan.read(study, str(rig))).inspect()
    assert "latency of the sound and of the screen was never measured" in str(plan.findings.notes)
    started, opened = plan.started(), Opened.of(plan.rig, plan.drivers(True), plan.sources, [])
    items = Presentations(started, opened).question(Sequencer(started).next_question(), [], {}).items
    assert {item.name: item.trigger for item in items} == {"a": 0, "b": 1, "a.png": 0, "b.png": 0}


def test_a_slow_box_shows_in_the_loop_back(tmp_path, line):
    def raise_line_late(data):
        if any(data):
            time.sleep(0.2)
            (tmp_path / "high").touch()
            time.sleep(0.05)
            (tmp_path / "high").unlink()
        return b""

    line.emulator.receive = raise_line_late
    rig = write_rig(tmp_path, line.port, 'audio = { device = "cables", speakers = { C = 1 } }')
    rig.write_text(rig.read_text() + "input = 2")
    with jack.server(tmp_path) as server, jack.client(server, "jack_cables.py", tmp_path / "high"):
        said = psyrig("calibrate", "timing", "--rig", rig, "--yes", "--trials", 3, env=server.env)
    assert "Offset of a trigger from its onset, at the box's lines: +" in said
    assert TimingProfile.read(TimingProfile.files(tmp_path)[0]).trigger.offset_s == pytest.approx(0.2, abs=0.06)
