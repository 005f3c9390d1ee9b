import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from psyrig.calibration.audio.acoustics import faded, rising
from psyrig.drivers.audio.cache import SoundCache
from psyrig.protocol.items import Item
from psyrig.stimuli.sound.chain import Chain
from psyrig.study.precedent import Precedent
from psyrig.study.rig import Rig
from support.sounds import RATE_HZ, check, entry, noise, rig, save, save_with_mask, tone


def played(folder, sound):
    """What the driver would send to the seven speakers."""
    cache = SoundCache(Chain(rig().audio), folder, {0: sound})
    (admitted,) = cache.get([Item(source=0, position=0)])
    cache.close()
    return admitted.feed


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["WAVEX", "FLAC", "AIFF", "CAF", "W64", "OGG", "AU", "NIST"]),
    st.integers(0, 90),
    st.binary(min_size=1, max_size=6),
)
def test_a_damaged_header_gives_samples_or_a_message(tmp_path_factory, container, offset, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    soundfile.write(path, noise(0.02, 2), RATE_HZ, format=container)
    data = bytearray(path.read_bytes())
    data[offset : offset + len(damage)] = damage
    path.write_bytes(data)
    (sound,), findings = check(path.parent, [path.name], ramp_s=0)
    assert (sound is None) == bool(findings.problems)


def test_all_problems_are_found_at_once(tmp_path):
    save(tmp_path, "good.wav", noise(0.1, 2))
    (tmp_path / "text.wav").write_text("no sound")
    save(tmp_path, "nan.wav", np.array([[0, 0], [0, np.nan]] * 2400))
    save(tmp_path, "empty.wav", np.zeros((0, 2)))
    save(tmp_path, "five.wav", noise(0.1, 5))
    save_with_mask(tmp_path / "lfe.wav", 6, 0x3F)
    save(tmp_path, "clips.wav", tone(0.1, 1000, 1.5))
    save(tmp_path, "hot.wav", tone(0.1, 1000, 0.95))
    save(tmp_path, "click.wav", noise(0.005, 1))
    expected = {
        "text.wav": "is damaged, or is in no known sound format",
        "nan.wav": "channel 2 holds NaN or infinity at 0.000 s",
        "empty.wav": "holds no samples",
        "five.wav": "does not say which of its 5 channels is which",
        "lfe.wav": "the rig has no speaker LFE",
        "clips.wav": "would clip: speaker C reaches +3.5 dBFS",
        "hot.wav": "would pass the rig's cap of -1 dBFS",
        "click.wav": "too short for two ramps",
    }
    (good, *bad), findings = check(tmp_path, ["good.wav", *expected], rig(cap_dbfs=-1), ramp_s=0.01)
    assert good.routing == {"L": [1, 0], "R": [0, 1]}
    assert bad == [None] * len(expected)
    for file, cause in expected.items():
        (problem,) = (problem for problem in findings.problems if file in problem)
        assert cause in problem


@pytest.mark.parametrize("where", [None, Rig(virtual=True)])
def test_without_a_real_rig_any_speaker_goes_and_only_clipping_counts(tmp_path, where):
    save(tmp_path, "a.wav", tone(0.1, 1000, 0.99))
    assert check(tmp_path, ["a.wav"], where, channels=["ceiling"])[0][0].routing == {"CEILING": [1]}
    assert "would clip" in check(tmp_path, ["a.wav"], where, gain_db=1)[1].problems[0]


def test_a_click_at_the_first_sample_plays_as_it_is_and_abrupt_files_are_named(tmp_path):
    steady, ramp = tone(0.1, 250, 0.5), rising(240)[:, None]
    files = {"click.wav": np.eye(4800, 1) / 2, "steady.wav": steady, "offset.wav": np.full((4800, 1), 0.1)}
    files["cut.wav"] = steady * np.r_[ramp, np.ones((4560, 1))]
    files["smooth.wav"] = steady * np.r_[ramp, np.ones((4320, 1)), ramp[::-1]] + noise(0.1, 1, peak=0.002)
    for file, samples in files.items():
        save(tmp_path, file, samples)
    sounds, findings = check(tmp_path, files, rig())
    for sound, samples in zip(sounds, files.values(), strict=True):
        np.testing.assert_array_equal(played(tmp_path, sound)[:, [2]], samples.astype("f4"))
    assert [note.partition(". They")[0] for note in findings.notes if "abruptly" in note] == [
        "These begin and end abruptly, and may click: steady.wav, offset.wav",
        "These begin abruptly, and may click: click.wav",
        "These end abruptly, and may click: cut.wav",
    ]
    assert "abruptly" not in str(check(tmp_path, files, ramp_s=0.01)[1].notes)


def test_a_row_cuts_and_ramps_its_own_sound(tmp_path):
    save(tmp_path, "a.wav", samples := noise(1, 1))
    rows = [{"start_s": "0,25", "duration_s": "0.5"}, {"start_s": "0.25", "end_s": "0.75", "ramp_s": "0"}]
    rows += [{"start_s": "0.9", "ramp_s": "0"}, {"duration_s": "1.004", "ramp_s": "0.02"}]
    sounds, _ = check(tmp_path, [entry("a.wav", **row) for row in rows], rig(), ramp_s=0.01)
    expected = [(samples[12000:36000], 480), (samples[12000:36000], 0), (samples[43200:], 0), (samples, 960)]
    for sound, (part, ramp) in zip(sounds, expected, strict=True):
        np.testing.assert_array_equal(played(tmp_path, sound)[:, [2]], faded(part.copy(), ramp, ramp))


@pytest.mark.parametrize(
    ("row", "study", "message"),
    [
        ({"duration_s": "500"}, {}, "the file ends at 0.1 s, and this row asks for 500 s from 0 s on"),
        ({"start_s": "0.1"}, {}, "ends at 0.1 s, so nothing follows start_s = 0.1"),
        ({"start_s": "-1"}, {}, "start_s is -1"),
        ({"start_s": "0:01"}, {}, "start_s: '0:01' is not a number"),
        ({"start_s": "0.05", "end_s": "0.02"}, {}, "it would last -0.03 s"),
        ({"duration_s": "0.05", "end_s": "0.02"}, {}, "do not add up"),
        ({"ramp_s": "10"}, {}, "ramp_s is 10. Give it in seconds"),
        ({"ramp_s": "0.06"}, {"ramp_s": 0.01}, "Lower this row's ramp_s."),
        ({"duration_s": "0.01"}, {"ramp_s": 0.01}, "Lower ramp_s under [sound]."),
        ({"gain_db": "20"}, {}, "Lower this row's gain_db by 8 dB"),
        ({"offset_db": "20"}, {}, "Lower this row's offset_db by 8 dB"),
        ({}, {"gain_db": 20}, "Lower gain_db under [sound] by 8 dB"),
        ({"channels": "L R C"}, {"channels": ["L"]}, "but this row's 'channels' names 3. Mend the list."),
        ({"gap_s": "1"}, {}, "The column 'gap_s' would change no sound"),
        ({"weighting": "C"}, {}, "The column 'weighting' would change no sound"),
    ],
)
def test_a_refusal_names_the_setting_that_counts(tmp_path, row, study, message):
    save(tmp_path, "a.wav", noise(0.1, 1))
    (problem,) = check(tmp_path, [entry("a.wav", **row)], **study)[1].problems
    assert message in problem


@pytest.mark.parametrize("where", [None, Rig(virtual=True), rig()])
def test_files_at_full_scale_play_unchanged(tmp_path, where):
    soundfile.write(tmp_path / "a.wav", np.tile(np.array([-32768, 32767], "i2"), 100), RATE_HZ)
    (sound,), _ = check(tmp_path, ["a.wav"], where)
    assert (sound.gain_db, played(tmp_path, sound).min()) == (0, -1)


@pytest.mark.parametrize(("file", "rate_hz"), [("loud.wav", 44100), ("loud.mp3", 48000), ("loud.ogg", 48000)])
def test_what_resampling_or_decoding_adds_to_a_peak_is_taken_off_all_sounds(tmp_path, file, rate_hz):
    soundfile.write(tmp_path / file, np.clip(tone(0.2, 997, 2, rate_hz), -0.977, 0.977), rate_hz)
    save(tmp_path, "soft.wav", noise(0.1, 1))
    entries = [file, entry("soft.wav", group="another block")]
    assert not check(tmp_path, entries)[1].problems
    (loud, soft), findings = check(tmp_path, entries, rig(cap_dbfs=-0.2 if file == "loud.wav" else 0))
    assert loud.gain_db == soft.gain_db == -loud.headroom_db < 0
    assert 0.96 < np.abs(played(tmp_path, loud)).max() <= 1
    assert f"All sounds play {loud.headroom_db:g} dB lower" in str(findings.notes)
    assert "would clip" in check(tmp_path, entries, rig(), gain_db=1)[1].problems[0]


def test_a_study_keeps_the_headroom_of_its_sessions(tmp_path):
    save(tmp_path, "peaky.wav", np.tile([0.9, 0.9, -0.9, -0.9], 2000)[:, None], rate_hz=44100)
    save(tmp_path, "soft.wav", noise(0.1, 1))
    with_it, without = (check(tmp_path, files, rig())[0] for files in (["soft.wav", "peaky.wav"], ["soft.wav"]))
    assert with_it[0].gain_db < -2
    assert check(tmp_path, ["soft.wav"], rig(), precedent=Precedent(sounds=with_it))[0] == with_it[:1]
    sounds, findings = check(tmp_path, ["soft.wav", "peaky.wav"], rig(), precedent=Precedent(sounds=without))
    assert sounds == [*without, None] and "would clip" in findings.problems[0]


@pytest.mark.parametrize("study", [{}, {"channels": ["L", "R"]}, {"channels": ["L+R"]}])
def test_mono_plays_on_both_speakers_of_a_stereo_rig_beside_stereo(tmp_path, study):
    save(tmp_path, "mono.wav", noise(0.1, 1))
    save(tmp_path, "stereo.wav", noise(0.1, 2))
    (mono, stereo), findings = check(tmp_path, ["mono.wav", "stereo.wav"], rig(speakers={"L": 1, "R": 2}), **study)
    assert (mono.routing, stereo.routing) == ({"L": [1], "R": [1]}, {"L": [1, 0], "R": [0, 1]})
    assert "both L and R" in str(findings.notes) or study == {"channels": ["L+R"]}
    assert not check(tmp_path, ["mono.wav", "stereo.wav"], **study)[1].problems


def test_mono_goes_to_the_centre_where_there_is_one_and_a_stated_speaker_is_never_swapped(tmp_path):
    save(tmp_path, "mono.wav", noise(0.1, 1))
    for names, expected in [("L R C", "C"), ("l r LS RS", "L R"), ("left right", "LEFT RIGHT"), ("box", "BOX")]:
        speakers = {name: output for output, name in enumerate(names.split(), start=1)}
        assert list(check(tmp_path, ["mono.wav"], rig(speakers=speakers))[0][0].routing) == expected.split()
    stereo = rig(speakers={"L": 1, "R": 2})
    assert "no speaker C" in check(tmp_path, ["mono.wav"], stereo, channels=["C"])[1].problems[0]


@pytest.mark.parametrize(
    ("mask", "stated", "contradiction"),
    [
        (0x37, "L C R LS RS", "channel 2 C, but the file says that it is R"),
        (0x3F, "L R C LS RS -", "channel 4 LS, but the file says that it is LFE"),
        (0x63F, "L R C LFE LS RS LB RB", "channel 5 LS, but the file says that it is LB"),
        (0x600, "L R", "channel 1 L, but the file says that it is LS"),
        *[(0x3F, stated, None) for stated in ("l r c lfe lb rb", "L R C - LS RS", "L R C C - -", "LL RR L+R - - -")],
        *[(0x63F, "L R C - LB RB - -", None), (0x3, "R L", None), (0x4, "L", None)],
    ],
)
def test_stated_channels_may_reroute_a_mask_but_not_contradict_it(tmp_path, mask, stated, contradiction):
    save_with_mask(tmp_path / "a.wav", mask.bit_count(), mask)
    for row, study in [({}, {"channels": stated.split()}), ({"channels": stated}, {})]:
        problems = check(tmp_path, [entry("a.wav", **row)], **study)[1].problems
        assert [contradiction in problem for problem in problems] == ([True] if contradiction else [])
    sounds, _ = check(tmp_path, ["a.wav"], channels=stated.split(), ignore_mask=True)
    assert None not in sounds
    assert check(tmp_path, ["a.wav"], channels=stated.split(), precedent=Precedent(sounds=sounds))[0] == sounds


def test_a_rows_channels_come_before_the_studys(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 5))
    entries = ["a.wav", entry("a.wav", channels="ll + l, -, -, -, rr", gain_db="-1,5")]
    (film, own), _ = check(tmp_path, entries, rig(), channels=["L", "C", "R", "LS", "RS"], gain_db=-2)
    assert film.routing["C"] == [0, 1, 0, 0, 0]
    assert own.routing == {"LL": [1, 0, 0, 0, 0], "L": [1, 0, 0, 0, 0], "RR": [0, 0, 0, 0, 1]}
    assert own.gain_db == -3.5


def test_a_mode_that_no_row_names_gets_a_note(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 2))
    modes = {"Swapped": {"L": {"R": 1}, "R": {"L": 1}}, "narrow": {"L": {"L": 1, "R": 1}}}
    assert "No row names narrow in" in str(check(tmp_path, [entry("a.wav", mode="swapped")], modes=modes)[1].notes)


def test_a_speaker_that_is_named_twice_gets_a_note(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 4))
    assert "name LS more than once" in check(tmp_path, ["a.wav"], channels=["-", "-", "LS", "ls"])[1].notes[0]


def test_a_file_past_the_limit_is_refused_unread_but_an_excerpt_plays(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(601_000), 1000)
    assert "lasts 601 s; the limit in this format is 600 s" in check(tmp_path, ["long.flac"])[1].problems[0]
    assert check(tmp_path, [entry("long.flac", start_s="599")])[0][0].duration_s == 2


def test_the_check_loads_neither_portaudio_nor_scipy():
    code = "import sys, psyrig.stimuli.sound.check; print(*{'scipy', 'sounddevice', 'soxr'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code]).strip() == b""


def test_the_cache_keeps_to_its_budget_and_loads_the_soonest_first(tmp_path, monkeypatch):
    sounds = {index: save(tmp_path, f"{index}.wav", noise(0.1, 1, seed=index), ["C"]) for index in range(12)}
    cache = SoundCache(Chain(rig().audio), tmp_path, sounds)
    monkeypatch.setattr("psyrig.drivers.audio.cache.BUDGET_BYTES", 4.5 * cache.size_bytes(0))
    for first in range(0, 12, 2):
        cache.preload([first, first + 1, *range(12)])
        assert len(cache._kept) == 4
        for future in cache._kept.values():
            future.result()
        (tmp_path / f"{first}.wav").rename(tmp_path / "away")  # it must be in memory by now
        cache.get([Item(source=first, position=0)])
        (tmp_path / "away").rename(tmp_path / f"{first}.wav")
