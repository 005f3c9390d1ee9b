"""The installed command with the real drivers, on JACK, Xvfb and a pty, observed only from outside."""

import re
import time

import numpy as np
import pytest
import soundfile
from PIL import Image

from psyrig.clients import read_responses
from psyrig.clients.report.sessions import Sessions
from support import jack
from support.boxes import Cedrus
from support.core import write_study
from support.serial_rig import SerialRig
from support.sessions import Run, again_if_spoilt, events, exported, psyrig, wait_until
from support.xvfb import Xvfb

SPEAKERS = {"L": 1, "R": 2, "C": 3, "LL": 4, "RR": 5, "LS": 6, "RS": 7}
FILE_ORDER = ["C", "L", "R", "LS", "RS", "LL", "RR"]
GAP_FRAMES = 7200
BUTTONS = [1, 7]
WIDTH, HEIGHT = 400, 300

RIG = """
[audio]
device = "system"
speakers = {{ {speakers} }}

[display]
vsync = false

[[buttons]]
type = "cedrus"
port = "{port}"
choices = {buttons}
test = {test}
"""
LISTENING = f"""
question = "Hvilken lyd er mest omsluttende, Søren?"
stimuli.files = "my sounds/*"
sound = {{ channels = {FILE_ORDER}, gap_s = {GAP_FRAMES / 48000}, ramp_s = 0 }}
design = {{ sampler = "all-pairs", pause_s = 0.4 }}
"""
LOOKING = """
question = "どちらが明るいですか"
stimuli.files = "*.png"
design = { sampler = "all-pairs", pause_s = 0.1 }
"""


@pytest.fixture
def screen():
    with Xvfb((WIDTH, HEIGHT)) as screen:
        yield screen


@pytest.fixture
def pad(tmp_path):
    with SerialRig(tmp_path / "pad", Cedrus("RB-740", drift_ppm=640)) as pad:
        yield pad


def write_rig(folder, pad, test):
    speakers = ", ".join(f"{name} = {channel}" for name, channel in SPEAKERS.items())
    text = RIG.format(speakers=speakers, port=pad.port, buttons=BUTTONS, test=str(test).lower())
    (folder / "rig.toml").write_text(text)
    return folder / "rig.toml"


def press_on(run, pad, screen, button=BUTTONS[0]):
    """Press, as a reader would, until the message is gone."""
    shown = run.next("shown", screen=screen)

    def is_gone():
        pad.press(button)
        time.sleep(0.2)
        return events(run.journal, "continued", after=shown["number"])

    wait_until(is_gone)


def enlarged(shot):
    """The position of the button that is larger than the other, if there is one."""
    face = (shot[len(shot) // 4 : -len(shot) // 4] > 60).all(axis=2)  # they are dim until they can be pressed
    left, right = face[:, : WIDTH // 2].sum(), face[:, WIDTH // 2 :].sum()
    return None if min(left, right) < 1000 else 0 if left > 1.5 * right else 1 if right > 1.5 * left else None


@again_if_spoilt
def test_a_listening_session_plays_shows_and_records_exactly_what_was_asked(tmp_path, screen, pad):
    (tmp_path / "my sounds").mkdir()
    rng, sounds = np.random.default_rng(0), {}
    for name, frames in [("Søren.wav", 33_601), ("b.flac", 30_000), ("c.wav", 36_007)]:
        samples = rng.integers(1, 8000, (frames, 7)) * rng.choice([-1, 1], (frames, 7)) / 32768
        soundfile.write(tmp_path / "my sounds" / name, samples.astype("float32"), 48000, subtype="PCM_24")
        sounds[name.split(".")[0]] = soundfile.read(tmp_path / "my sounds" / name, dtype="float32")[0]
    (tmp_path / "study.toml").write_text(LISTENING, encoding="utf-8")
    rig, pressed, asked = write_rig(tmp_path, pad, test=True), [1, 0, 1], []

    with (
        jack.server(tmp_path) as server,
        jack.capture(server) as heard,
        Run(tmp_path / "study.toml", rig, env=server.env | screen.env, scripted=True) as run,
    ):
        press_on(run, pad, "test buttons 1", BUTTONS[0])
        press_on(run, pad, "test buttons 2", BUTTONS[1])
        press_on(run, pad, "instructions")
        for position in pressed:
            asked.append(run.next("asked"))
            first, second = asked[-1]["positions"]
            screen.wait_for(lambda shot, first=first: enlarged(shot) == first)
            pad.press(BUTTONS[1 - position])  # too early: the second sound is still to come
            screen.wait_for(lambda shot, second=second: enlarged(shot) == second)
            ended_s = run.next("presented", driver="audio")["end_s"]
            time.sleep(max(ended_s - time.perf_counter(), 0) + 0.05)
            pad.press(4)  # a button that means nothing
            asked[-1]["response_time_s"] = pad.press(BUTTONS[position]) - ended_s
        assert run.end() == 0
        played = heard.sounds(silence_s=0.3)

    assert len(played) == 3
    for question, (_, samples) in zip(asked, played, strict=True):
        one, two = (sounds[name] for name in question["shown"])
        expected = np.zeros((len(one) + GAP_FRAMES + len(two), 8), "float32")
        expected[:, [SPEAKERS[name] - 1 for name in FILE_ORDER]] = np.vstack([one, np.zeros((GAP_FRAMES, 7)), two])
        np.testing.assert_array_equal(samples, expected)
    rows = exported(tmp_path / "data")
    assert [row["chosen_position"] for row in rows] == [str(position + 1) for position in pressed]
    assert [row["chosen"] for row in rows] == [
        question["shown"][question["positions"].index(position)]
        for question, position in zip(asked, pressed, strict=True)
    ]
    assert {frozenset(row["shown"].split("|")) for row in rows} == {frozenset(sounds.keys() - {n}) for n in sounds}
    assert {(row["simulated"], row["attempt"], row["device"]) for row in rows} == {("FALSE", "1", "buttons")}
    for row, question in zip(rows, asked, strict=True):
        assert float(row["response_time_s"]) == pytest.approx(question["response_time_s"], abs=0.02)

    design, presentation = Sessions.read(tmp_path, table := read_responses(tmp_path)).methods(table)
    assert design == (
        "1 participant gave 3 responses for this analysis. Each block compared 3 stimuli in pairs, one after another. "
        "The question was “Hvilken lyd er mest omsluttende, Søren?” Every pair came once."
    )
    assert re.fullmatch(
        rf"Sounds were {GAP_FRAMES / 48000} s apart\. No ramp was applied to the sounds\. "
        rf"The display was screen 0 \(.*{WIDTH}×{HEIGHT} at 60 Hz\)\. "
        r"Sounds were played through system \(JACK Audio Connection Kit, 48000 Hz\), uncalibrated\. "
        r"Answers came from Cedrus RB-740 \(firmware [\d.]+\)\. "
        rf"The analysed questions had {sum(table.dropped_frames)} dropped frames?, 0 audio underruns and "
        rf"{sum(table.late)} late onsets?(, in \d presentations?)?\. "
        rf"The sessions ran on psyrig .*, numpy {np.__version__}, .*",
        presentation,
    )


def test_a_picture_session_takes_box_key_and_mouse_and_survives_unplugging(tmp_path, screen, pad):
    colours = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
    for name, colour in colours.items():
        Image.new("RGB", (60, 60), colour).save(tmp_path / f"{name}.png")
    (tmp_path / "study.toml").write_text(LOOKING, encoding="utf-8")

    def centres(question):
        """Wait until exactly the question's two pictures are up, the first on the left."""

        def find(shot):
            found = {name: np.argwhere((shot == colour).all(axis=2)) for name, colour in colours.items()}
            whole = {name: pixels.mean(axis=0)[::-1] for name, pixels in found.items() if len(pixels) == 3600}
            return whole if sorted(whole, key=lambda name: whole[name][0]) == question["shown"] else None

        run.next("presented", cue=question["number"])
        time.sleep(0.02)
        return find(screen.wait_for(find))

    with Run(tmp_path / "study.toml", write_rig(tmp_path, pad, test=False), env=screen.env) as run:
        press_on(run, pad, "instructions")
        centres(one := run.next("asked"))
        pad.unplug()
        run.next("interrupted", question=1)
        screen.wait_for(lambda shot: not any((shot == colour).all(axis=2).any() for colour in colours.values()))
        pad.plug()
        centres(again := run.next("asked"))
        assert (again["shown"], again["attempt"]) == (one["shown"], 2)
        pad.press(BUTTONS[1])
        centres(two := run.next("asked"))
        screen.xdotool("mousemove", 5, 5)
        screen.key("Left")
        places = centres(three := run.next("asked"))
        screen.click(*places[three["shown"][1]])
        assert run.end() == 0

    assert [(row["chosen"], row["device"], row["attempt"]) for row in exported(tmp_path / "data")] == [
        (one["shown"][1], "buttons", "2"),
        (two["shown"][0], "display", "1"),
        (three["shown"][1], "display", "1"),
    ]


def test_a_picture_that_outstays_is_asked_again_and_the_scale_of_the_images_is_stated(tmp_path, screen):
    study = write_study(tmp_path, "pause_s = 0\n[picture]\nduration_s = 1", "ab")
    for name, grey in [("a", 0), ("b", 255)]:
        Image.new("L", (400, 100), grey).save(tmp_path / f"{name}.png")
    (tmp_path / "rig.toml").write_text("display.vsync = false")
    with Run(study, tmp_path / "rig.toml", "--simulate", env=screen.env) as run:
        run.next("scheduled", question=1)
        display = run.child("display")
        screen.wait_for(lambda shot: (shot[HEIGHT // 2] == 255).all(axis=1).sum() > 100)
        time.sleep(0.1)  # until the onset has its time stamp
        display.suspend()
        time.sleep(1.1)
        display.resume()
        assert run.next("spoilt", "answered")["reason"].endswith("s and not 1 s")
        while run.next("paused", "finished")["kind"] == "paused":  # a busy machine may spoil some more
            psyrig("control", "resume")
        assert run.end() == 0 and "Response 1 does not count" in run.output
        assert "Images are shown at 46% of their size in pixels." in run.output
    *spoilt, counting = exported(tmp_path / "data", "--all")
    assert {row["spoilt"] for row in spoilt} == {"TRUE"} and exported(tmp_path / "data") == [counting]
    assert float(counting["image_scale"]) == 0.46
    methods = " ".join(Sessions.read(tmp_path, table := read_responses(tmp_path)).methods(table))
    assert "Images were shown at 46%" in methods and f"spoilt {len(spoilt)} presentation" in methods


def test_a_driver_that_cannot_start_ends_the_run_with_one_message(tmp_path, screen):
    (tmp_path / "rig.toml").write_text("display.font = 'none.ttf'")
    arguments = [write_study(tmp_path), "--rig", tmp_path / "rig.toml", "--participant", "P01"]
    said = psyrig("run", *arguments, env=screen.env, status=1)
    assert "could not start" in said and said.count("none.ttf") == 1 and "goes on by itself" not in said
    assert "Run the same command" in said
