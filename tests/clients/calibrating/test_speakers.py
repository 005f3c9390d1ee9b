"""`psyrig calibrate` through real PortAudio, in a simulated room."""

import os
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import numpy as np
import pyloudnorm
import pytest

from psyrig.calibration.audio.microphone import MicrophoneProfile
from psyrig.calibration.audio.speaker_profile import SpeakerProfile
from psyrig.examples import listening
from psyrig.examples.music import PIECES, compose
from support import jack
from support.conductor import conducting
from support.room import Room, alignment, on_jack, surround
from support.sessions import PSYRIG, psyrig, wait_until
from support.sounds import RATE_HZ, SEVEN, check, entry, rig, save

SPEED = 20


def write_rig(folder, names=SEVEN, more=""):
    speakers = ", ".join(f"{name} = {SEVEN[name]}" for name in names)
    (folder / "rig.toml").write_text(f'[audio]\ndevice = "room"\nspeakers = {{ {speakers} }}\n{more}')


def calibrate(server, *arguments, status=0):
    return psyrig("calibrate", *arguments, "--rig", server.folder / "rig.toml", "--yes", env=server.env, status=status)


def latest(folder):
    return SpeakerProfile.read(SpeakerProfile.files(folder)[0])


@pytest.fixture
def server(tmp_path):
    with jack.server(tmp_path) as running:
        yield running


def test_from_the_calibrator_to_equally_loud_modes(server):
    room, folder = Room(), server.folder
    write_rig(folder)
    with on_jack(server, room, calibrator_db_spl=94, speed=SPEED):
        assert "0 dBFS RMS is 110.00 dB SPL" in calibrate(server, "microphone")
        assert "reads as 94.00" in calibrate(server, "microphone", "--verify", "--level-db-spl", "93", status=1)
    with on_jack(server, room, speed=SPEED) as played:
        said = calibrate(server, "speakers")
    profile = latest(folder)
    levels_db, arrivals = alignment(room, profile)
    assert levels_db == pytest.approx([profile.reference_db] * 7, abs=0.05)
    assert np.ptp(arrivals) <= 1
    assert profile.host_api == "JACK Audio Connection Kit" and "only while the system's volume" in said
    assert said.count(" is inverted") == said.count("RR is inverted") == 1
    sound_s = sum(len(samples) for _, samples in played.sounds(silence_s=0.45)) / RATE_HZ
    assert sound_s < 90
    assert SpeakerProfile.files(folder)[0].with_suffix(".html").read_text(encoding="utf-8").count("<svg") == 2

    save(folder, "music.wav", compose(PIECES["dance"], 5))
    study = tomllib.loads(Path(listening.__file__).with_name("listening-full.toml").read_text(encoding="utf-8"))
    entries = [entry("music.wav", mode=mode) for mode in study["stimuli"]["rows"][0]["mode"].split(" | ")]
    sounds, _ = check(folder, entries, rig(device="room"), **study["sound"], level_db_spl=55)
    with (
        on_jack(server, room, speed=SPEED) as played,
        conducting(server, folder, rig(device="room").audio, sounds) as driver,
    ):
        driver.begin(*range(len(sounds)), gap_s=0.5)
        wait_until(lambda: time.sleep(0.3) or (len(played.sounds()) == 8 and not played.samples[-RATE_HZ:].any()))
    meter = pyloudnorm.Meter(RATE_HZ)
    loudness = [meter.integrated_loudness(room.microphone(samples)) for _, samples in played.sounds()]
    assert np.ptp(loudness) < 0.3
    print(f"{np.ptp(levels_db):.3f} dB, {np.ptp(arrivals):.1f} samples, {sound_s:.0f} s, {np.ptp(loudness):.2f} LU")


def test_a_microphones_level_does_not_outlive_its_host_api(server):
    write_rig(server.folder)
    MicrophoneProfile(device="room", host_api="ALSA", input=1, basis="calibrator").save(server.folder)
    with on_jack(server, Room(), speed=SPEED) as played:
        for arguments in (["microphone", "--verify"], ["speakers"]):
            assert "calibrated under ALSA, not JACK" in calibrate(server, *arguments, status=1)
    assert not played.sounds(silence_s=0.45) and not SpeakerProfile.files(server.folder)


def test_a_usb_microphone_a_dead_speaker_and_the_daily_check(server):
    room, folder = Room(dead=("LS",)), server.folder
    write_rig(folder, more='[audio.microphone]\ndevice = "usb"\n')
    with on_jack(server, room, drift_ppm=100, speed=SPEED):
        said = calibrate(server, "speakers", "--sweep-s", "0.5", status=1)
    levels_db, arrivals = alignment(room, latest(folder))
    assert np.ptp(levels_db) < 0.1
    assert np.ptp(arrivals) / RATE_HZ < 1e-4
    for fact in ("LS is dead", "RR is inverted", "clock runs +100.0 ppm off", "knows no dB SPL"):
        assert fact in said
    with on_jack(server, room.but(gains_db=(1.0, *room.gains_db[1:])), drift_ppm=100, speed=SPEED):
        said = calibrate(server, "speakers", "--verify", "--sweep-s", "0.5", status=1)
    assert said.count(" too ") == said.count("L is 1.0 dB too loud.") == 1
    assert len(SpeakerProfile.files(folder)) == len(list(folder.glob("calibration/speakers-check-*.html"))) == 1


def test_readings_of_a_hand_held_meter_are_typed_in(server):
    write_rig(server.folder, ["L", "R"])
    command = [PSYRIG, "calibrate", "speakers", "--rig", server.folder / "rig.toml", "--meter"]
    typing = {"env": os.environ | server.env, "capture_output": True, "encoding": "utf-8", "timeout": 120}
    with on_jack(server, Room(), speed=SPEED):
        miswired = subprocess.run(command, input="n\n", **typing)
        assert (miswired.returncode, SpeakerProfile.files(server.folder)) == (1, [])
        answers = "y\n25\n40\n50,0\nloud\n53\n25\n50\n50.1\n"
        done = subprocess.run(
            [*command, "--distance", "l=2", "--distance", "R=2,34", "--weighting", "c"], input=answers, **typing
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Set the meter to C and slow" in done.stdout
    left, right = latest(server.folder).speakers.values()
    assert (left.gain_db, right.gain_db, left.delay_frames) == (0, pytest.approx(-3, abs=0.01), 48)


@pytest.mark.parametrize("mishap", ["interrupt", "unplug"])
def test_a_calibration_that_is_cut_short_ends_cleanly_and_stores_nothing(server, mishap):
    command = [PSYRIG, "calibrate", "speakers", "--rig", server.folder / "rig.toml", "--meter", "--yes"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    (server.folder / "rig.toml").write_text('audio = { device = "system", speakers = { L = 1 } }')
    with jack.capture(server) as heard, subprocess.Popen(command, env=os.environ | server.env, **pipes) as process:
        process.stdin.write("30\n")
        process.stdin.flush()
        wait_until(lambda: len(heard.sounds()) == 2 and len(heard.sounds()[1][1]) > 4800)  # the meter's noise is on
        if mishap == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            server.stop()
        said = process.communicate("60\n", timeout=60)[1]
        noise = heard.sounds()[1][1][:, 0]
    assert process.returncode != 0
    assert "Traceback" not in said
    assert SpeakerProfile.files(server.folder) == []
    if mishap == "interrupt":
        assert np.abs(noise[-48:]).max() < 0.03 * noise.std()
    else:
        assert "'system' has stopped" in said


@pytest.mark.parametrize(
    ("part", "audio"),
    [("speakers", 'device = "Default"'), ("microphone", 'device = "system"\nmicrophone.device = "default"')],
)
def test_levels_are_not_stored_for_whichever_device_is_the_default(tmp_path, part, audio):
    (tmp_path / "rig.toml").write_text(f"[audio]\nspeakers = {{ L = 1 }}\n{audio}")
    assert "may be another device tomorrow" in psyrig("calibrate", part, "--rig", tmp_path / "rig.toml", status=1)


@pytest.mark.parametrize(("n_mains", "sub_db"), [(5, 0), (7, 10)])
def test_a_room_with_a_subwoofer_is_aligned_in_band(server, n_mains, sub_db):
    folder, room = server.folder, surround(n_mains, sub_db)
    room = room.but(bands_hz=room.bands_hz | {"LS": (150, 17000, 2), "RS": (150, 17000, 2)})
    speakers = {name: output for output, name in enumerate(room.names, start=1)}
    audio = rig(device="room", speakers=speakers).audio
    (folder / "rig.toml").write_text(
        '[audio]\ndevice = "room"\n' + "".join(f"speakers.{k} = {v}\n" for k, v in speakers.items())
    )
    with on_jack(server, room, speed=SPEED):
        said = calibrate(server, "speakers", "--sweep-s", "0.5")
    assert " is inverted" not in said and " is dead" not in said
    clicks = [save(folder, f"{name}.wav", np.full((1, 1), 0.1), [name]) for name in room.names]
    with on_jack(server, room, speed=SPEED) as played, conducting(server, folder, audio, clicks) as driver:
        driver.begin(*range(len(clicks)), gap_s=0.1)
        wait_until(lambda: time.sleep(0.1) or len(played.sounds()) == len(clicks))
    *mains, lfe = (samples for _, samples in played.sounds())
    levels_db = [*(room.band_db(samples, 500, 4000) for samples in mains), room.band_db(lfe, 40, 80) - 10]
    assert np.ptp(levels_db) < 0.2
    print(f"{n_mains}.1: {np.ptp(levels_db):.3f} dB")
