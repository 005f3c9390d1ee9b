import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from psyrig.drivers.audio.chain import Chain
from psyrig.drivers.audio.files import read
from psyrig.drivers.audio.library import Library
from psyrig.study.errors import UserError
from psyrig.study.rig import Rig
from support.sounds import RATE_HZ, check, entry, noise, rig, save, tone


def save_with_mask(path, channels, mask):
    soundfile.write(path, noise(0.1, channels), RATE_HZ, subtype="PCM_24", format="WAVEX")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"fmt ") + 28, mask)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *[("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[("WAVEX", "PCM_24"), ("WAVEX", "FLOAT"), ("RF64", "PCM_16"), ("FLAC", "PCM_16"), ("FLAC", "PCM_24")],
    ],
)
def test_every_format_gives_the_same_samples_and_is_refused_when_truncated(tmp_path, container, subtype):
    path, samples = tmp_path / "Søren 日本語.wav", np.round(noise(0.5, 2) * 2**15) / 2**15
    soundfile.write(path, samples, 44100, subtype=subtype, format=container)
    recording = read(path)
    np.testing.assert_array_equal(recording.samples, samples)
    assert (recording.rate_hz, recording.channels) == (44100, ["L", "R"])
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(UserError, match=r"truncated|damaged"):
        read(path)


def test_a_wav_file_from_a_pipe_has_no_length_and_is_read_whole(tmp_path):
    soundfile.write(path := tmp_path / "piped.wav", noise(0.1, 2), RATE_HZ)
    data = bytearray(path.read_bytes())
    for offset in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, offset, 0xFFFFFFFF)
    path.write_bytes(data)
    assert read(path).duration_s == 0.1


@pytest.mark.parametrize(
    ("channels", "mask", "names"),
    [
        (5, 0x37, "L R C LS RS"),
        (5, 0x607, "L R C LS RS"),
        (6, 0x3F, "L R C LFE LS RS"),
        (8, 0x63F, "L R C LFE LB RB LS RS"),
        (2, 0x600, "LS RS"),
        (5, 0, ""),
        (5, 0x3, ""),
    ],
)
def test_channel_masks(tmp_path, channels, mask, names):
    save_with_mask(tmp_path / "a.wav", channels, mask)
    assert read(tmp_path / "a.wav").channels == names.split()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["WAVEX", "FLAC"]), st.integers(0, 90), st.binary(min_size=1, max_size=6))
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
        "text.wav": "is damaged, or is not WAV or FLAC",
        "nan.wav": "channel 2 holds NaN or infinity at 0.000 s",
        "empty.wav": "holds no samples",
        "five.wav": "does not say which of its 5 channels is which",
        "lfe.wav": "the rig has no speaker LFE",
        "clips.wav": "would clip: speaker C reaches +3.5 dBFS",
        "hot.wav": "would pass the rig's cap of -1 dBFS",
        "click.wav": "too short for two ramps",
    }
    (good, *bad), findings = check(tmp_path, ["good.wav", *expected], rig(), ramp_s=0.01)
    assert good.routing == {"L": [1, 0], "R": [0, 1]}
    assert bad == [None] * len(expected)
    for file, cause in expected.items():
        (problem,) = (problem for problem in findings.problems if file in problem)
        assert cause in problem


def test_peaks_between_samples_count_once_resampling_brings_them_out(tmp_path):
    save(tmp_path, "a.wav", np.tile([0.8, 0.8, -0.8, -0.8], 2000)[:, None], rate_hz=44100)
    assert not check(tmp_path, ["a.wav"], rig(sample_rate_hz=44100))[1].problems
    assert "would clip" in check(tmp_path, ["a.wav"], rig())[1].problems[0]


@pytest.mark.parametrize("where", [None, Rig(virtual=True)])
def test_without_a_real_rig_any_speaker_goes_and_only_clipping_counts(tmp_path, where):
    save(tmp_path, "a.wav", tone(0.1, 1000, 0.99))
    assert check(tmp_path, ["a.wav"], where, channels=["ceiling"])[0][0].routing == {"CEILING": [1]}
    assert "would clip" in check(tmp_path, ["a.wav"], where, gain_db=1)[1].problems[0]


def test_stated_channels_come_before_the_mask_and_a_row_before_the_study(tmp_path):
    save_with_mask(tmp_path / "a.wav", 5, 0x37)
    entries = ["a.wav", entry("a.wav", channels="ll + l, -, -, -, rr", gain_db="-1,5"), entry("a.wav", channels="L R")]
    (film, own, short), findings = check(tmp_path, entries, rig(), channels=["L", "C", "R", "LS", "RS"], gain_db=-2)
    assert film.routing["C"] == [0, 1, 0, 0, 0]
    assert own.routing == {"LL": [1, 0, 0, 0, 0], "L": [1, 0, 0, 0, 0], "RR": [0, 0, 0, 0, 1]}
    assert own.gain_db == -3.5
    assert short is None
    assert "has 5 channels, but 'channels' names 2" in findings.problems[0]
    assert "replace those in a file's mask" in findings.notes[-1]


def test_a_speaker_that_is_named_twice_gets_a_note(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 4))
    assert "name LS more than once" in check(tmp_path, ["a.wav"], channels=["-", "-", "LS", "ls"])[1].notes[0]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(601_000), 1000)
    assert "lasts 601 s; the limit in this format is 600 s" in check(tmp_path, ["long.flac"])[1].problems[0]


def test_the_check_loads_neither_portaudio_nor_scipy():
    code = "import sys, psyrig.drivers.audio.check; print(*{'scipy', 'sounddevice', 'soxr'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code]).strip() == b""


def test_the_library_keeps_to_its_budget_and_loads_the_soonest_first(tmp_path, monkeypatch):
    sounds = {index: save(tmp_path, f"{index}.wav", noise(0.1, 1, seed=index), ["C"]) for index in range(12)}
    library = Library(Chain(rig().audio), tmp_path, sounds)
    monkeypatch.setattr("psyrig.drivers.audio.library.BUDGET_BYTES", 4.5 * library.size_bytes(0))
    for first in range(0, 12, 2):
        library.wish([first, first + 1, *range(12)])
        assert len(library._kept) == 4
        for future in library._kept.values():
            future.result()
        (tmp_path / f"{first}.wav").rename(tmp_path / "away")  # it must be in memory by now
        library.get([first])
        (tmp_path / "away").rename(tmp_path / f"{first}.wav")
