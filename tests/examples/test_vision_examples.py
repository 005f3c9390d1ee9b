"""The paper's two experiments through the real command, on a real X server."""

import csv

import numpy as np
import pytest
from scipy import ndimage

from support.desk import Command
from support.screen import luminance_cd_m2, monitor_profile
from support.sessions import Run, events, exported, psyrig, wait_until
from support.xvfb import KEYPAD, Xvfb

SIZE_PX = (960, 540)  # the example's screen, with half as many pixels each way
PX_PER_DEG = 960 / 31.1


def example(name, folder):
    psyrig("new", name, folder)
    study, rig = folder / "study.toml", folder / "rig.toml"
    booth = rig.read_text(encoding="utf-8").replace("[1920, 1080]", f"{list(SIZE_PX)}\nvsync = false")
    rig.write_text(booth, encoding="utf-8")
    study.write_text(study.read_text(encoding="utf-8").replace("practice = 3", "practice = 0"), encoding="utf-8")
    return study, rig


def begin(run, screen):
    """Go on from the instructions. A key does not count until they could have been read."""
    run.next("driver_joined", driver="display")
    wait_until(lambda: screen.key("space") or events(run.journal, "continued"), "the instructions to end")


def objects(shot):
    """The row and column of each green thing's centre."""
    labels, count = ndimage.label(ndimage.binary_fill_holes(shot[..., 1].astype(int) - shot[..., 2] > 5))
    large = [label for label in range(1, count + 1) if (labels == label).sum() > 1500]
    return np.reshape(ndimage.center_of_mass(labels > 0, labels, large), (-1, 2))


def test_contrast_needs_a_calibration_and_records_it(tmp_path):
    study, rig = example("contrast", tmp_path)
    assert "psyrig calibrate display" in psyrig("run", study, "--rig", rig, "--participant", "P01", status=1)
    profile = monitor_profile(SIZE_PX, black_cd_m2=0.2)
    path = profile.save(tmp_path)
    with Xvfb(SIZE_PX) as screen, Run(study, rig, env=screen.env) as run:
        assert run.next("driver_joined", driver="display")["facts"]["profile"] == path.name
        shot = screen.wait_for(lambda shot: shot[200:340].min() < 30 < shot.mean())
        assert luminance_cd_m2(profile, shot[:100]).mean() == pytest.approx(45, rel=1e-3)


def test_gloss_is_ranked_by_keypad(tmp_path):
    study, rig = example("gloss", tmp_path)
    profile = monitor_profile(SIZE_PX, black_cd_m2=0.2)
    profile.save(tmp_path)
    assert "Highlights are clipped at white" in psyrig("check", study, "--rig", rig)

    with Xvfb(SIZE_PX) as screen, Run(study, rig, env=screen.env) as run:
        begin(run, screen)
        asked = run.next("asked")
        run.next("presented")
        shot = screen.screenshot()
        centres_deg = (objects(shot) - (270, 480)) / PX_PER_DEG
        assert {tuple(np.round(centre / 4.4) + 1) for centre in centres_deg} == set(np.ndindex(3, 3))
        assert luminance_cd_m2(profile, shot).max() < 91
        screen.key(KEYPAD[2])
        run.next("answered")
        screen.key("Escape")
        run.end()
    (row,) = exported(tmp_path / "data")
    assert row["chosen"] == row["shown"].split("|")[asked["positions"].index(2)]


def test_the_live_gloss_demo_is_answered_by_mouse(tmp_path):
    journal = tmp_path / "data" / "gloss-live.sqlite"
    with Xvfb(SIZE_PX) as screen, Command("demo", "gloss", "--live", "--out", tmp_path, env=screen.env) as demo:
        wait_until(lambda: events(journal, "shown"), "the instructions")
        for answered in range(4):  # three are practice
            # A click beside the objects only goes on from a message.
            wait_until(lambda n=answered: screen.click(5, 5) or len(events(journal, "presented")) > n, "a question")
            centres = objects(screen.screenshot())
            asked = events(journal, "asked")[-1]
            assert len(centres) == len(asked["shown"])
            screen.click(*max(centres, key=sum)[::-1])
            wait_until(lambda n=answered: len(events(journal, "answered")) > n, "the answer")
        screen.key("Escape")
        assert demo.end() == 0
    with (tmp_path / "responses.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["simulated"], row["calibration"]) == ("FALSE", "uncalibrated")
    assert row["chosen"] == asked["shown"][asked["positions"].index(8)]
    assert (tmp_path / "report.html").exists()
