"""The real driver process on PortAudio, heard from outside."""

import os
import signal
import subprocess
import sys
import time
import tomllib

import numpy as np
import pytest

from psyrig.protocol.clock import now
from psyrig.protocol.messages import Declined, Failed, Item, Ready, Start, Upcoming
from psyrig.study.audio import AudioRig
from psyrig.study.rig import Rig
from support import jack
from support.conductor import conducting, spawn
from support.room import MemoryBooth, Room
from support.sessions import wait_until
from support.sounds import RATE_HZ, SEVEN, noise, save, tone

WIRING = {"L": 2, "R": 1, "C": 8, "LL": 4, "RR": 5, "LS": 6, "RS": 7}  # output 3 is not used
AUDIO = AudioRig(device="system", speakers=WIRING, cap_dbfs=-6)
SEVEN_WAY, CENTRE, STEADY, LOUD, CHANGED, ELSEWHERE, RAMPED, SLOW, FORESEEN = range(9)
SAMPLES = {SEVEN_WAY: noise(0.1003, 7), CENTRE: noise(0.05, 1, seed=1)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jack.server(tmp_path_factory.mktemp("jack")) as running:
        yield running


@pytest.fixture(scope="module")
def sources(server):
    folder = server.folder
    return [
        save(folder, "Søren 日本語.wav", SAMPLES[SEVEN_WAY], SEVEN),
        save(folder, "centre.wav", SAMPLES[CENTRE], ["C"]),
        save(folder, "steady.wav", np.full((30 * RATE_HZ, 1), 0.4), ["L"], ramp_s=0.05),
        save(folder, "loud.wav", noise(0.05, 1, peak=0.6), ["L"]),
        save(folder, "changed.wav", noise(0.05, 1), ["L"]),
        save(folder, "elsewhere.wav", noise(0.05, 1), ["LFE"]),
        save(folder, "ramped.wav", np.full((4800, 1), 0.4), ["R"], ramp_s=0.01, gain_db=-6),
        save(folder, "slow.wav", tone(0.2, 1000, 0.3, 44100), ["L"], 44100, ramp_s=0.01),
        save(folder, "foreseen.wav", noise(0.05, 1), ["L"]),
    ]


@pytest.fixture(scope="module")
def driver(server, sources):
    with conducting(server, server.folder, AUDIO, sources) as conductor:
        yield conductor


@pytest.fixture
def heard(server):
    with jack.capture(server) as capture:
        yield capture


def settle(capture, frames=4 * jack.PERIOD_FRAMES):
    """Wait until the recorder has all that the driver had handed over."""
    goal = len(capture.samples) + frames
    while len(capture.samples) < goal:
        time.sleep(0.01)


def wait_for_sound(capture):
    while not capture.samples.any():
        time.sleep(0.01)


def test_two_intervals_and_their_gap_are_exact_on_the_wired_outputs(driver, heard):
    played = driver.play(SEVEN_WAY, CENTRE, gap_s=0.0371, upcoming=[RAMPED, 99])
    settle(heard)
    first, second, gap = SAMPLES[SEVEN_WAY], SAMPLES[CENTRE], 1781
    expected = np.zeros((len(first) + gap + len(second), 8), np.float32)
    expected[: len(first), [WIRING[name] - 1 for name in SEVEN]] = first
    expected[-len(second) :, [7]] = second
    ((_, samples),) = heard.sounds()
    np.testing.assert_array_equal(samples, expected)
    assert np.diff([*played.onsets_s, played.end_s]) * RATE_HZ == pytest.approx([len(first) + gap, len(second)])
    assert (driver.facts["device"], driver.facts["sample_rate_hz"]) == ("system", RATE_HZ)


def test_ramps_gain_and_resampling(driver, heard):
    driver.play(RAMPED, SLOW, gap_s=0.1)
    settle(heard)
    (_, ramped), (_, resampled) = heard.sounds()
    ramp = (1 - np.cos(np.pi * (np.arange(480) + 0.5) / 480)) / 2
    np.testing.assert_allclose(ramped[:, 0], 0.4 * 10**-0.3 * np.r_[ramp, np.ones(3840), ramp[::-1]], atol=1e-7)
    assert len(resampled) == 9600
    np.testing.assert_allclose(resampled[480:-480, 1], tone(0.2, 1000, 0.3)[480:-480, 0], atol=1e-5)


def test_only_items_with_an_onset_play_and_a_second_start_adds_nothing(driver, heard):
    items = [Item(source=SEVEN_WAY, position=0, onset_s=None), Item(source=CENTRE, position=1)]
    start_s = driver.begin(items=items)
    driver.send(Start(cue=driver.cue, start_s=start_s))
    (onset_s,) = driver.receive().onsets_s
    driver.send(Start(cue=driver.cue, start_s=now()))
    driver.begin()
    settle(heard, RATE_HZ // 4)
    ((_, samples),) = heard.sounds()
    np.testing.assert_array_equal(samples[:, [7]], SAMPLES[CENTRE])
    assert onset_s > start_s - 0.02


def test_a_start_that_is_past_is_reported_late(driver):
    driver.prepare(CENTRE)
    driver.send(Start(cue=driver.cue, start_s=now() - 1))
    assert driver.receive().late


def test_a_halt_fades_out_and_a_halt_before_the_onset_plays_nothing(driver, heard):
    driver.prepare(CENTRE)
    driver.send(Start(cue=driver.cue, start_s=now() + 1e9))
    driver.begin(STEADY)
    wait_for_sound(heard)
    assert isinstance(driver.prepare(), Ready)
    settle(heard)
    ((_, samples),) = heard.sounds()
    assert len(samples) < 20 * RATE_HZ
    assert np.abs(np.diff(samples[:, 1], append=0)).max() < 0.001  # a cut would be a step of 0.4


@pytest.mark.parametrize(
    ("source", "fields", "reason"),
    [
        (LOUD, {}, "loud.wav: it would pass the rig's cap of -6 dBFS: speaker L reaches -4.4 dBFS"),
        (ELSEWHERE, {}, "elsewhere.wav: the rig has no speaker LFE"),
        (CENTRE, {"gap_s": 1e12}, "do not fit"),
    ],
)
def test_what_cannot_be_played_as_asked_is_declined_whole(driver, heard, source, fields, reason):
    declined = driver.prepare(CENTRE, source, **fields)
    driver.send(Start(cue=driver.cue, start_s=now()))
    settle(heard, RATE_HZ // 8)
    assert reason in declined.reason
    assert not heard.samples.any()


def test_a_changed_file_is_declined_until_it_is_put_back(driver, server):
    original = (server.folder / "changed.wav").read_bytes()
    save(server.folder, "changed.wav", noise(0.05, 1, seed=9))
    declined = driver.prepare(CHANGED)
    assert isinstance(declined, Declined)
    assert "differs from the file that this session began with" in declined.reason
    (server.folder / "changed.wav").write_bytes(original)
    assert isinstance(driver.prepare(CHANGED), Ready)


def test_a_foreseen_sound_is_in_memory_before_its_question(driver, server):
    def is_ready_without_its_file():
        driver.prepare(CENTRE)
        driver.send(Upcoming(cue=driver.cue, sources=[FORESEEN]))
        time.sleep(0.1)
        away = (server.folder / "foreseen.wav").rename(server.folder / "away")
        reply = driver.prepare(FORESEEN)
        away.rename(server.folder / "foreseen.wav")
        return isinstance(reply, Ready)

    wait_until(is_ready_without_its_file)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"device": "sys"}, "There is no audio output 'sys'. Did you mean 'system'?"),
        ({"speakers": {"L": 1, "R": 9}}, "'system' has 8 outputs, but the rig file uses output 9"),
        ({"sample_rate_hz": 44100}, "Cannot open 'system' at 44100 Hz"),
        ({"device": "default", "host_api": "ALSA"}, "may mix 8 channels down"),
    ],
)
def test_a_device_is_opened_as_the_rig_says_or_not_at_all(server, change, message):
    with spawn(server, server.folder, AUDIO.model_copy(update=change), server.folder / "none") as process:
        assert message in process.stderr.read()


def test_listed_devices_are_rig_tables(server):
    code = "from psyrig.drivers.audio.listing import rig_tables; print(rig_tables())"
    text = subprocess.check_output([sys.executable, "-P", "-c", code], env=os.environ | server.env, text=True)
    rigs = [Rig(**tomllib.loads(table)) for table in text.split("\n\n") if "[audio]" in table]
    assert {each.audio.device: len(each.audio.speakers) for each in rigs} == {"default": 2, "system": 7}


def test_a_host_api_without_time_stamps_still_plays_whole_and_on_time(server, heard):
    code = """if True:
        import numpy, time
        from psyrig.drivers.audio.stream import AudioRig, Stream, now
        stream = Stream(AudioRig(device="system", speakers={"C": 3}))
        type(stream.mixer).time = 0.0  # as under PulseAudio
        stream._probe()
        playback = stream.play(numpy.full((4800, 1), 0.25, "float32"), start_s := now() + 0.3)
        stream.wait(playback.action)
        print(playback.silent_frames > 0, now() > start_s - 0.05, abs(playback.onset_s - start_s) < 0.25)
        stream.close()
    """
    said = subprocess.check_output([sys.executable, "-P", "-c", code], env=os.environ | server.env, text=True)
    settle(heard)
    ((_, samples),) = heard.sounds()
    assert (said.split(), samples[:, 2].tolist()) == (["True"] * 3, [0.25] * 4800)


def test_a_stream_clock_that_jumps_delays_a_sound_but_never_loses_it(server, heard):
    code = """if True:
        import numpy, time
        from psyrig.drivers.audio.stream import AudioRig, Stream, now
        stream = Stream(AudioRig(device="system", speakers={"C": 3}))
        type(stream.mixer).time = 1e6
        playback = stream.play(numpy.full((4800, 1), 0.25, "float32"), start_s := now() + 0.1)
        while not playback.follow():
            time.sleep(0.004)
        print(playback.onset_s - start_s)
        stream.close()
    """
    late_s = subprocess.check_output([sys.executable, "-P", "-c", code], env=os.environ | server.env, timeout=60)
    settle(heard)
    assert [len(samples) for _, samples in heard.sounds()] == [4800]
    assert float(late_s) > 0.1


@pytest.mark.parametrize("use", ["booth.take(feed, None)", "with booth.sounding(feed, None): time.sleep(0.5)"])
def test_nor_does_it_hold_up_a_calibration(server, heard, use):
    code = f"""if True:
        import numpy, time
        from psyrig.drivers.audio.booth import AudioRig, DeviceBooth
        with DeviceBooth(AudioRig(device="system", speakers=dict(C=3)), listening=True) as booth:
            type(booth.stream.mixer).time, feed = 1e6, numpy.full((4800, 1), 0.01)
            {use}
    """
    subprocess.run([sys.executable, "-P", "-c", code], env=os.environ | server.env, check=True, timeout=20)
    settle(heard)
    assert [len(samples) for _, samples in heard.sounds()] == [4800]


def test_a_freeze_is_reported_as_an_underrun_and_a_vanished_device_as_a_failure(tmp_path):
    sources = [save(tmp_path, "steady.wav", np.full((RATE_HZ, 1), 0.4), ["L"])]
    with jack.server(tmp_path, synchronous=False) as server, conducting(server, tmp_path, AUDIO, sources) as driver:
        with jack.capture(server) as heard:
            driver.begin(0)
            wait_for_sound(heard)
            driver.process.send_signal(signal.SIGSTOP)
            time.sleep(0.4)
            driver.process.send_signal(signal.SIGCONT)
            assert driver.receive().underruns > 0
        driver.begin(0)
        server.stop()
        while not isinstance(failure := driver.receive(), Failed):
            assert failure.underruns > 0
        assert "'system' has stopped" in failure.reason
        assert driver.process.wait(30) == 1


FIXED_EIGHT = """
pcm.ports {{ type jack; playback_ports {{ {ports} }} }}
pcm.eight {{ type file; slave.pcm ports; file "/dev/null"; format raw }}
"""
CALIBRATING = """
import sys, time, numpy
from psyrig.drivers.audio.booth import DeviceBooth
from psyrig.study.audio import AudioRig
with DeviceBooth(audio := AudioRig.model_validate_json(sys.argv[1]), listening=False) as booth:
    booth.play(numpy.full((24000, len(audio.speakers)), 0.1), None)
    time.sleep(0.5)  # ALSA's JACK plug-in drops what it still holds when it is closed
"""


@pytest.mark.parametrize("count", [5, 7])
def test_an_odd_number_of_speakers_leaves_the_next_output_of_a_fixed_alsa_device_silent(tmp_path, count):
    audio = AudioRig(device="eight", speakers=dict(list(SEVEN.items())[:count]))
    sound = save(tmp_path, "a.wav", noise(0.5, count), audio.speakers)
    with jack.server(tmp_path) as server:
        with (tmp_path / "asound.conf").open("a") as file:
            file.write(FIXED_EIGHT.format(ports=" ".join(f"{i} system:playback_{i + 1}" for i in range(8))))
        with jack.capture(server) as played, conducting(server, tmp_path, audio, [sound]) as driver:
            driver.play(0)
            settle(played, RATE_HZ // 4)
        with jack.capture(server) as calibrated:
            command = [sys.executable, "-P", "-c", CALIBRATING, audio.model_dump_json()]
            subprocess.run(command, env=os.environ | server.env, check=True, timeout=60)
            settle(calibrated)
    assert driver.facts["host_api"] == "ALSA"
    for heard in (played, calibrated):  # on a busy machine, the plug-in may break a sound into pieces
        assert np.vstack([samples for _, samples in heard.sounds()]).any(axis=0).tolist() == [
            i < count for i in range(8)
        ]


def test_a_profile_from_another_host_api_is_refused_although_the_rig_file_names_none(server, tmp_path):
    profile = MemoryBooth(Room()).profile()
    profile.model_copy(update={"host_api": "ALSA"}).save(tmp_path)
    with spawn(server, tmp_path, AudioRig(device="system", speakers=SEVEN), tmp_path / "none") as process:
        assert "measured under ALSA, not JACK" in process.stderr.read()
