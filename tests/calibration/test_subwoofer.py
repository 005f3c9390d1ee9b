"""Subwoofers and small speakers, judged by the simulated room's own responses."""

from pathlib import Path

import numpy as np
import pytest

from psyrig.calibration.audio.acoustics import FULL_BAND, SUBWOOFER_BAND
from psyrig.calibration.audio.alignment import align
from psyrig.calibration.audio.arrivals import inverted as inverted_among
from psyrig.calibration.audio.method import SoundOptions
from psyrig.calibration.audio.speaker_profile import SpeakerProfile
from psyrig.calibration.audio.speakers_by_meter import MeterMethod
from psyrig.stimuli.sound.chain import Chain
from psyrig.study.audio import AudioRig
from psyrig.study.precedent import Precedent
from support.room import MemoryBooth, Room, alignment, fast_db_a, surround, with_modes
from support.sounds import RATE_HZ, check, entry, noise, rig, save, tone


def impulse(chain, name):
    return chain.correct(np.array([[float(each == name) for each in chain.speakers]], np.float32))


def gains_db(room, chain):
    """Of each channel, in its band."""
    bands_hz = {name: (40, 80) if name == "LFE" else (700, 4000) for name in room.names}
    return {name: room.band_db(impulse(chain, name), *band) - chain.reference_db_spl for name, band in bands_hz.items()}


@pytest.mark.parametrize(
    ("n_mains", "sub_db", "order", "inverted"),
    [(3, 10, 4, ()), (2, -15, 4, ("LFE", "R")), (2, 20, 1, ())],
)
def test_a_subwoofer_is_aligned_in_its_band_and_cuts_no_main_speaker(n_mains, sub_db, order, inverted):
    room = surround(n_mains, sub_db, order).but(inverted=inverted)
    booth = MemoryBooth(room, drift_ppm=100 if n_mains == 3 else 0)
    found = booth.by_sweeps(sweep_s=0.5).run(None)
    speakers = found.profile.speakers
    assert (found.faults(), found.profile.dead) == ([], [])
    assert {name for name, speaker in speakers.items() if speaker.flipped} == set(inverted)
    assert max(speaker.gain_db for name, speaker in speakers.items() if name != "LFE") == 0
    wanted_db = {name: 10 if name == "LFE" else 0 for name in room.names}
    assert gains_db(room, Chain(booth.audio, found.profile)) == pytest.approx(wanted_db, abs=0.1)
    assert max(fast_db_a(room.pressure(feed)) for feed in booth.played) < 80


def test_a_subwoofer_is_found_among_reflections_and_noise_and_under_any_name():
    room = surround(2, 0).but(names=("sub", "L", "R"), bands_hz={"sub": (25, 120, 4)}, reflections=12, snr_db=15)
    profile = MemoryBooth(room).profile()
    assert room.band_db(impulse(Chain(MemoryBooth(room).audio, profile), "sub"), 40, 80) == pytest.approx(
        profile.reference_db, abs=0.2
    )
    assert not any(speaker.inverted for speaker in profile.speakers.values())
    assert MemoryBooth(room.but(dead=("sub",))).profile().dead == ["sub"]


@pytest.mark.parametrize("boost_db", [None, 6])
def test_small_speakers_are_aligned_in_the_band_that_all_share_and_get_no_bass_boost(boost_db):
    bands_hz = {"R": (300, 17000, 4), "C": (200, 7000, 2)}
    room = Room(names=("L", "R", "C"), bands_hz=bands_hz, inverted=("C",), reflections=0)
    booth = MemoryBooth(room)
    chain = Chain(booth.audio, profile := booth.profile(boost_db))
    assert np.ptp([room.band_db(impulse(chain, name), 700, 3000) for name in room.names]) < 0.1
    assert np.ptp(alignment(room, profile)[1]) < 0.00025 * RATE_HZ
    assert [name for name, speaker in profile.speakers.items() if speaker.inverted] == ["C"]
    assert booth.check(profile).faults() == []
    if boost_db:
        assert 20 * np.log10(abs(np.fft.rfft(profile.speakers["R"].equaliser, RATE_HZ)[80])) < 0.5


@pytest.mark.parametrize("seed", range(4))
def test_speakers_whose_treble_differs_are_aligned_where_all_are_flat(seed):
    draw, names = np.random.default_rng(seed), ("L", "R", "C")
    tops = zip(names, (11000, 17000, 22000), (1, 2, 4), strict=True)
    bands_hz = {name: (draw.uniform(40, 120), top_hz + draw.uniform(0, 1500), order) for name, top_hz, order in tops}
    room = Room(names=names, bands_hz=bands_hz, inverted=(), reflections=0)
    speakers, _ = align(dict(zip(names, room.responses().T, strict=True)), MemoryBooth(room).audio, None, True)
    levels_db = [room.band_db(np.eye(3)[[k]], 500, 4000) + speakers[name].gain_db for k, name in enumerate(names)]
    assert np.ptp(levels_db) < 0.07


@pytest.mark.parametrize("order", [2, 4, 6, 8])
def test_steep_filters_and_the_modes_of_a_room_do_not_turn_a_subwoofer_over(order):
    main, sub = surround(1, 0, order).responses().T
    for seed in range(20):
        heard = {"L": np.pad(main, (1500, 0)), "LFE": np.pad(with_modes(sub, seed), (1500, 0))}
        passbands = {"L": FULL_BAND, "LFE": SUBWOOFER_BAND}
        assert inverted_among(heard, passbands, RATE_HZ) == set()
        assert inverted_among(heard | {"LFE": -heard["LFE"]}, passbands, RATE_HZ) == {"LFE"}


def test_a_mono_sound_never_goes_to_the_subwoofer_unasked(tmp_path):
    save(tmp_path, "a.wav", noise(0.1, 1))
    (sound,), _ = check(tmp_path, ["a.wav"], rig(speakers={"front": 1, "LFE": 2}))
    assert list(sound.routing) == ["FRONT"]
    begun = Precedent(mono_speakers=["FRONT", "LFE"])
    (sound,), _ = check(tmp_path, ["a.wav"], rig(speakers={"front": 1, "LFE": 2}), precedent=begun)
    assert list(sound.routing) == ["FRONT", "LFE"]


@pytest.mark.parametrize(("order", "distance_frames", "boost_db"), [(2, 0, None), (4, 900, None), (4, 300, 6)])
def test_bass_management_sums_flat_through_the_crossover(order, distance_frames, boost_db):
    room = surround(2, 10, order).but(delays_frames=(500, 400, distance_frames))
    room = room.but(bands_hz=room.bands_hz | {"L": (50, 17000, 2), "R": (30, 17000, 2)})
    booth = MemoryBooth(room, crossover_hz=80, full_range=["r"])
    chain = Chain(booth.audio, booth.profile(boost_db))
    left = impulse(chain, "L")
    for low_hz in (40, 50, 63, 80, 100, 125, 1000):
        assert room.band_db(left, low_hz, 1.26 * low_hz) == pytest.approx(chain.reference_db_spl, abs=1)
    at_40_hz = np.abs(np.fft.rfft(left, RATE_HZ, axis=0)[40]) / [
        10 ** (s.gain_db / 20) for s in chain.profile.speakers.values()
    ]
    assert boost_db or at_40_hz == pytest.approx([1 / 17, 0, 16 / 17], abs=0.001)
    assert not impulse(chain, "R")[:, 2].any()


def test_the_daily_check_names_what_changed_in_the_subwoofer():
    room = surround(2, 10)
    profile = MemoryBooth(room).profile()
    for changes, expected in [
        ({}, ""),
        ({"gains_db": (*room.gains_db[:2], 9)}, "LFE is 1.0 dB too soft."),
        ({"delays_frames": (*room.delays_frames[:2], room.delays_frames[2] + 144)}, "LFE is 3.00 ms too late."),
        ({"inverted": ("LFE",)}, "LFE has changed its polarity."),
        ({"dead": ("LFE",)}, "LFE is silent."),
    ]:
        faults = " ".join(MemoryBooth(room.but(**changes)).check(profile).faults())
        assert faults.replace("2.98", "3.00").replace("3.02", "3.00") == expected


def test_a_level_meter_reads_the_subwoofer_in_its_own_band():
    booth = MemoryBooth(room := surround(2, 0))
    found = MeterMethod(booth, booth, SoundOptions()).run(None)
    assert found.faults() == [] and "Set the meter to C for LFE" in str(booth.said)
    assert gains_db(room, Chain(booth.audio, found.profile)) == pytest.approx({"L": 0, "R": 0, "LFE": 10}, abs=0.2)


def test_the_lfe_gain_and_the_redirected_bass_count_in_levels_the_ceiling_and_the_cap(tmp_path):
    booth = MemoryBooth(room := surround(2, 0), crossover_hz=80)
    booth.profile().save(tmp_path)
    save(tmp_path, "hum.wav", tone(1, 50, 0.1))
    save(tmp_path, "hiss.wav", noise(1, 1, peak=0.1))

    def problems(channels, file="hum.wav", audio=None, **sound):
        settings = booth.audio.model_dump() | (audio or {})
        sounds, findings = check(tmp_path, [entry(file, channels=channels)], rig(**settings), ramp_s=0.1, **sound)
        return str(findings.problems) if findings.problems else sounds[0]

    main, both, lfe = (problems(channels, weighting="Z").level_db_spl for channels in ("L", "L+R", "LFE"))
    assert (both - main, lfe - main) == pytest.approx((6, 10), abs=1.3)
    assert lfe == pytest.approx(10 * np.log10(0.005 * 0.875) + min(room.gains_db[:2]) + 90 + 10, abs=0.2)
    quiet = {"ceiling_peak_db_c": main + 6}
    assert not isinstance(problems("L", audio=quiet), str)
    assert "the rig's ceiling" in problems("LFE", audio=quiet) and "the rig's ceiling" in problems("L+R", audio=quiet)
    assert not isinstance(problems("LFE", "hiss.wav", {"ceiling_db_a": 55}), str)  # it cannot play the hiss
    assert "speaker LFE reaches" in problems("LFE", level_db_spl=92, weighting="Z")
    assert problems("LFE", gain_db=19).headroom_db > 0
    assert "whose level no profile knows" in problems("L", audio={"use_profile": False})


def test_a_profile_of_version_1_plays_its_lfe_as_it_did(tmp_path):
    text = (Path(__file__).parents[1] / "samples" / "speaker-profile-1.json").read_text(encoding="utf-8")
    (tmp_path / "calibration").mkdir()
    (tmp_path / "calibration" / "speakers-0001-2027-01-02.json").write_text(text.replace('"L"', '"LFE"'))
    old = rig(speakers={"LFE": 1, "R": 2})
    assert impulse(Chain.of_rig(old.audio, tmp_path), "LFE").max() == 1
    save(tmp_path, "hum.wav", tone(1, 50, 0.01))
    assert "LFE channel plays without its +10 dB" in str(
        check(tmp_path, [entry("hum.wav", channels="LFE")], old)[1].notes
    )
    assert SpeakerProfile.read(SpeakerProfile.files(tmp_path)[0]).version == 1


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        ({"crossover_hz": 80, "speakers": {"L": 1, "sub": 2}}, "Name its output LFE"),
        ({"full_range": ["L"], "speakers": {"L": 1, "LFE": 2}}, "Add crossover_hz"),
        ({"crossover_hz": 80, "full_range": ["X"], "speakers": {"L": 1, "lfe": 2}}, "names 'X'"),
        ({"transducers": "Headphones", "speakers": {"L": 1, "C": 2}}, "only the sides L and R"),
        ({"headphones_model": "HD 650", "speakers": {"L": 1}}, "needs transducers"),
    ],
)
def test_a_rig_that_contradicts_itself_is_refused(audio, message):
    with pytest.raises(ValueError, match=message):
        AudioRig(device="system", **audio)
