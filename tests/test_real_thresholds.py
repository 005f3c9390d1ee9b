"""Thresholds and difference scales on the real drivers.

The listener hears only the captured audio, and the viewer sees only the pixels. The journal tells them when a trial is
over, and never what it held.
"""

import random
import time
from functools import partial

import numpy as np
import pytest

from psyrig.controller.sequencer import replayed
from psyrig.records.record import Record
from psyrig.scaling import fit_mlds
from psyrig.scaling.psychometric.shapes import WEIBULL
from support import jack
from support.core import planned
from support.sessions import Run, events, exported, psyrig, wait_until
from support.thresholds import ThresholdBooth, write_study
from support.xvfb import Xvfb

SEED, TRIALS = 5, 20
WIDTH, HEIGHT = 640, 360
KEYS = ["Left", "Right"]

PIP = 'generator = "tone", frequency_hz = 1000, duration_s = 0.06, ramp_s = 0.005'
TONE = f'name = "tone", {PIP}, masker = "noise", masker_low_hz = 6000, masker_high_hz = 9000, masker_level_dbfs = -30'
QUICK_SOUNDS = "[sound]\ngap_s = 0.03\n[design]\npause_s = 0.05\n"
LISTENING = f'vary = "level_dbfs"\nrange = [-70, -30]\ntrials = {TRIALS}\n{QUICK_SOUNDS}'
AUDIO_RIG = '[audio]\ndevice = "system"\nspeakers = { C = 1 }\n[display]\nvsync = false'

VIEWING = f"""task = "places"
vary = "contrast"
range = [0.002, 0.2]
start = 0.002
trials = {TRIALS}
[picture]
spacing_deg = 28
[design]
pause_s = 0.05
"""
DISC = 'name = "disc", pattern = "disc", size_deg = 24'
DISPLAY_RIG = (
    "display = { vsync = false, uncalibrated = true, width_cm = 64, distance_cm = 57.3 }"  # 10 pixels a degree
)


@pytest.fixture
def screen():
    with Xvfb((WIDTH, HEIGHT)) as screen:
        yield screen


def choice(levels_db, threshold_db, question):
    """A steep observer with 79.4% correct at the threshold, whose noise depends on the question's number alone."""
    stronger, proportion = int(np.argmax(levels_db)), WEIBULL.proportion(max(levels_db), threshold_db, 4, 0.5, 0, 0.794)
    return stronger if random.Random(question).random() < proportion else 1 - stronger


def questions(run, screen, driver):
    """Yield the event of each trial that this driver has presented, up to the end."""
    while (event := run.next("shown", "presented", "paused", "finished"))["kind"] != "finished":
        if event["kind"] == "shown" and event["screen"] in ("instructions", "resume"):
            press(run, screen, event, "space")
        elif event["kind"] == "paused":  # a busy machine has spoilt several trials, which come again
            psyrig("control", "resume")
        elif event["kind"] == "presented" and event["driver"] == driver:
            yield event


def take_part(run, screen, driver, perceive, threshold_db, until=None):
    """Answer up to this question, or to the end. Return the level of the target in each, as it was perceived."""
    perceived = {}
    for event in questions(run, screen, driver):
        levels_db = perceive()
        perceived[event["question"]] = max(levels_db)
        press(run, screen, event, KEYS[choice(levels_db, threshold_db, event["question"])])
        if event["question"] == until:
            break
    return perceived


def press(run, screen, since, key):
    """Again if it came too early, as a person would."""

    def counts():
        screen.key(key)
        deadline_s = time.monotonic() + 0.4
        wait_until(lambda: taken() or time.monotonic() > deadline_s)
        return taken()

    def taken():
        return events(run.journal, "continued", "answered", "spoilt", after=since["number"])

    wait_until(counts)


def tone_levels_dbfs(heard, count=2):
    """At 1 kHz, in the steady part of the last sounds."""
    wait_until(lambda: not heard.samples[-1024:].any())
    time.sleep(0.1)
    steady = [samples[300:2580, 0] for _, samples in heard.sounds(silence_s=0.02)[-count:]]
    probe = np.blackman(2280) * np.exp(2j * np.pi * 1000 * np.arange(2280) / jack.RATE_HZ)
    return [20 * np.log10(abs(each @ probe) / abs(probe).sum() * np.sqrt(2)) for each in steady]


def test_a_listener_yields_their_threshold_and_a_killed_session_equals_an_unbroken_one(tmp_path, screen):
    study, threshold_db, perceived = write_study(tmp_path, LISTENING, [TONE]), -56, {}
    (rig := tmp_path / "rig.toml").write_text(AUDIO_RIG)
    screen.xdotool("mousemove", 5, 5)
    with jack.server(tmp_path) as server, jack.capture(server, channels=1) as heard:
        for until in (8, None):
            with Run(study, rig, "--seed", str(SEED), env=server.env | screen.env) as run:
                perceived |= take_part(run, screen, "audio", partial(tone_levels_dbfs, heard), threshold_db, until)
                if until:
                    run.child("controller").kill()
                assert bool(run.end()) == bool(until)

    unbroken = ThresholdBooth(planned(study), SEED)
    for question in range(1, TRIALS + 1):
        unbroken.to_question()
        unbroken.present()
        parameters = [item.parameters for item in unbroken.presentation.items]
        levels_db = [each["level_dbfs"] if each.get("present", 1) else -200 for each in parameters]
        unbroken.press(choice(levels_db, threshold_db, question))
    rows = exported(tmp_path / "data")
    assert [(float(row["level"]), row["answer"]) for row in rows] == [
        (r["level"], r["answer"]) for r in unbroken.rows()
    ]
    assert [perceived[int(row["question"])] for row in rows] == pytest.approx(
        [float(r["level"]) for r in rows], abs=0.05
    )
    (estimate,) = unbroken.estimates()
    assert estimate.value == pytest.approx(threshold_db, abs=2.5)


def contrasts_db(screen):
    """Of a square on each side against the other, from the light of an sRGB screen over some frames."""
    lights, shot, values = [], screen.screenshot().copy(), np.arange(256) / 255
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    for _ in range(6):
        shot = screen.wait_for(lambda new, old=shot: (new != old).any()).copy()
        lights.append([linear[shot[105:255, x - 75 : x + 75]].mean() for x in (WIDTH // 2 - 142, WIDTH // 2 + 142)])
    left, right = np.mean(lights, axis=0)
    return [20 * np.log10(max(ratio - 1, 1e-9)) for ratio in (left / right, right / left)]


def test_a_viewer_yields_their_threshold_and_a_contrast_of_0_002_is_right(tmp_path, screen):
    study, threshold = write_study(tmp_path, VIEWING, [DISC]), 0.008
    (rig := tmp_path / "rig.toml").write_text(DISPLAY_RIG)
    screen.xdotool("mousemove", 5, 5)
    with Run(study, rig, "--seed", str(SEED), env=screen.env) as run:
        perceived = take_part(run, screen, "display", partial(contrasts_db, screen), 20 * np.log10(threshold))
        assert run.end() == 0
    levels = {int(row["question"]): float(row["level"]) for row in exported(tmp_path / "data")}
    assert levels[1] == 0.002 and {q: 10 ** (db / 20) for q, db in perceived.items()} == pytest.approx(levels, rel=0.02)
    record = Record.read(run.journal)
    (estimate,) = replayed(record.started, 1, record.counted(1)).estimate().values
    assert 20 * np.log10(estimate.value / threshold) == pytest.approx(0, abs=2.5)


def test_a_listener_hears_the_triads_of_a_difference_scale_and_yields_their_scale(tmp_path, screen):
    """The steps between the tones are equal in dB, and the listener compares differences of amplitude."""
    levels_dbfs, perceived = [-33, -30, -27, -24], {}
    rows = [f'name = "{db}", level_dbfs = {db}, {PIP}' for db in levels_dbfs]
    study = write_study(tmp_path, 'method = "full"\nrepetitions = 4\n' + QUICK_SOUNDS, rows)
    study.write_text(study.read_text().replace('"threshold"', '"difference-scaling"'))
    (rig := tmp_path / "rig.toml").write_text(AUDIO_RIG)
    screen.xdotool("mousemove", 5, 5)
    with (
        jack.server(tmp_path) as server,
        jack.capture(server, channels=1) as heard,
        Run(study, rig, env=server.env | screen.env) as run,
    ):
        for event in questions(run, screen, "audio"):
            perceived[event["question"]] = triad = tone_levels_dbfs(heard, 3)
            press(run, screen, event, KEYS[np.abs(np.diff(10 ** (np.array(triad) / 20))).argmax()])
        assert run.end() == 0
    answers = exported(tmp_path / "data")
    for row in answers:
        asked = [levels_dbfs[int(row[place]) - 1] for place in ("s1", "s2", "s3")]
        assert perceived[int(row["question"])] == pytest.approx(asked, abs=0.05)
    steps = np.diff(fit_mlds(answers)[0].scale)
    assert len(answers) == 16 and 0 < steps[0] < steps[1] < steps[2]
