"""Levels, loudness and the ceiling at each ear, judged by the simulated coupler's own responses."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psyrig.controller.checking.plan import Plan
from psyrig.examples import headphones
from psyrig.stimuli.sound.chain import Chain
from psyrig.stimuli.sound.check import inspect
from psyrig.stimuli.sound.generating import SoundMaker
from psyrig.study.errors import Findings, UserError
from psyrig.study.levels import read_thresholds
from psyrig.study.precedent import NO_PRECEDENT, Precedent
from psyrig.study.rig import Rig
from psyrig.study.sound import SoundSettings
from psyrig.study.stimuli import Entry, Stimulus
from support.room import Coupler, CouplerBooth, MemoryBooth, Room, a_weighted
from support.sounds import RATE_HZ, check, check_rows, entry, noise, rig, save, tone

COUPLER = Coupler(snr_db=45)
PAIR = {"speakers": {"L": 1, "R": 2}}
HEADPHONES = rig(**PAIR, transducers="headphones")
THRESHOLDS = """participant,ear,frequency_hz,db_spl
P1,left,250,20
P1,left,1000,10
P1,right,250,35
P1,right,1000,15
P2,,250,50
P2,,1000,45
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    CouplerBooth(COUPLER).profile().save(folder := tmp_path_factory.mktemp("headphones"))
    (folder / "sl.csv").write_text(THRESHOLDS)
    return folder


def generated(**columns):
    return Entry("made", "", "", {key: str(cell) for key, cell in columns.items()}, "study.toml")


def at_ears_db(folder, sound, weighted=np.asarray, steady=False):
    feed = SoundMaker(Chain.of_rig(HEADPHONES.audio, folder), folder).feed(sound)
    ears = COUPLER.ears(feed)[4800:14400] if steady else COUPLER.ears(feed)
    frames = len(ears) if steady else sound.duration_s * RATE_HZ
    return [10 * np.log10(np.sum(weighted(ear) ** 2) / frames + 1e-30) for ear in ears.T]


@settings(max_examples=15)
@given(st.floats(100, 8000), st.floats(0, 2 * np.pi), st.sampled_from([0, -10, 6]), st.sampled_from("AZ"))
def test_a_tone_has_its_level_at_the_louder_ear_and_keeps_its_difference(folder, hz, phase, right_db, weighting):
    phases = 2 * np.pi * hz * np.arange(RATE_HZ // 2)[:, None] / RATE_HZ + [0, phase]
    save(folder, "tone.wav", 0.1 * np.sin(phases) * [1, 10 ** (right_db / 20)])
    (sound,), _ = check(folder, ["tone.wav"], HEADPHONES, level_db_spl=60, weighting=weighting, ramp_s=0.05)
    heard_db = at_ears_db(folder, sound, a_weighted if weighting == "A" else np.asarray)
    assert heard_db == pytest.approx([60 - max(right_db, 0), 60 + min(right_db, 0)], abs=0.1)


def test_each_ear_can_have_the_level_whatever_the_file_holds(folder):
    save(folder, "two.wav", np.hstack([tone(0.5, 250, 0.01), tone(0.5, 3000, 0.2)]))
    save(folder, "one.wav", np.hstack([noise(0.5, 1, peak=1e-6), tone(0.5, 3000, 0.2)]))
    (two, one), _ = check(folder, ["two.wav", "one.wav"], HEADPHONES, level_db_spl=60, level_ear="each", ramp_s=0.01)
    assert at_ears_db(folder, two, a_weighted) == pytest.approx([60, 60], abs=0.1)
    assert at_ears_db(folder, one, a_weighted)[0] < 0  # dither is not a sound


def test_a_generated_signal_and_its_masker_each_have_their_level_at_each_ear(folder):
    row = {"generator": "tone", "frequency_hz": 250, "level_db_spl": 60}
    masker = {"masker": "tone", "masker_frequency_hz": 3000, "masker_level_db_spl": 60}
    rows = [generated(**row, ipd_deg=180), generated(**row, ild_db=10), generated(**row, **masker, ipd_deg=180)]
    sounds, _ = check(folder, rows, HEADPHONES)
    heard_db = [at_ears_db(folder, sound, steady=True) for sound in sounds]
    assert heard_db == pytest.approx(np.array([[60, 60], [55, 65], [63.01, 63.01]]), abs=0.1)


@pytest.mark.parametrize("use_profile", [True, False])
def test_loudness_does_not_sum_the_ears(folder, use_profile):
    files = {"diotic.wav": noise(1, 1) * [1, 1], "antiphasic.wav": noise(1, 1) * [1, -1], "apart.wav": noise(1, 2)}
    for file, samples in files.items():
        save(folder, file, samples / 10)
    booth = rig(**PAIR, transducers="headphones", use_profile=use_profile)
    sounds, _ = check(folder, list(files), booth, match_loudness=True)
    assert [sound.gain_db for sound in sounds] == pytest.approx([0, 0, 0], abs=0.1)
    assert not check(folder, list(files), Rig(virtual=True), match_loudness=True)[1].problems


def test_the_ceiling_holds_for_each_ear_alone(folder):
    booth = rig(**PAIR, transducers="headphones", ceiling_db_a=70)
    for hz, sides in ((3000, [1, 1]), (500, [1, -1]), (500, [0, 1])):
        save(folder, "tone.wav", tone(1, hz, 0.1) * sides)
        assert not check(folder, ["tone.wav"], booth, level_db_spl=69.5, ramp_s=0.01, gap_s=1)[1].problems
        (problem,) = check(folder, ["tone.wav"], booth, level_db_spl=70.5, ramp_s=0.01)[1].problems
        assert "the rig's ceiling is 70" in problem


def test_a_rig_with_two_outputs_is_asked_what_they_drive(tmp_path):
    MemoryBooth(Room(names=("L", "R"))).profile().save(tmp_path)
    save(tmp_path, "a.wav", noise(0.5, 1))
    (problem,) = check(tmp_path, ["a.wav"], rig(**PAIR), level_db_spl=60)[1].problems
    assert "headphones or loudspeakers?" in problem
    assert not check(tmp_path, ["a.wav"], rig(**PAIR), match_loudness=True, gain_db=-20)[1].problems
    sounds, _ = check(tmp_path, ["a.wav"], rig(**PAIR, transducers="loudspeakers"), level_db_spl=60)
    begun = Precedent(sounds=sounds, resumed=True)
    again, findings = check(tmp_path, ["a.wav"], rig(**PAIR), precedent=begun, level_db_spl=60)
    assert (again, findings.problems) == (sounds, [])
    CouplerBooth(COUPLER).profile().save(tmp_path)
    (problem,) = check(tmp_path, ["a.wav"], HEADPHONES, precedent=begun, level_db_spl=60)[1].problems
    assert "began with levels for loudspeakers" in problem
    with pytest.raises(UserError, match="was not set for headphones"):
        SoundMaker(Chain.of_rig(HEADPHONES.audio, tmp_path), tmp_path).feed(sounds[0])


def by_table(folder, rows, participant="", precedent=NO_PRECEDENT, **sound):
    findings, sound = Findings(), SoundSettings(**{"sl_table": "sl.csv"} | sound)
    return inspect(rows, sound, HEADPHONES, folder, folder, findings, 2, precedent, participant=participant), findings


def test_db_sl_counts_from_the_participants_threshold_at_each_ear_and_frequency(folder):
    save(folder, "500.wav", tone(0.5, 500, 0.1))
    rows = [entry("500.wav"), generated(generator="tone", frequency_hz=250, level_db_sl=10)]
    for participant, expected_db in [("p1", [[35, 45], [30, 45]]), ("", [[67.5, 67.5], [60, 60]])]:
        sounds, _ = by_table(folder, rows, participant, level_db_sl=20)
        assert [at_ears_db(folder, each, steady=True) for each in sounds] == pytest.approx(
            np.array(expected_db), abs=0.1
        )
    begun = Precedent(sounds=sounds, resumed=True)
    assert not by_table(folder, rows, "P2", begun, level_db_sl=20)[1].problems
    assert "have changed since" in by_table(folder, rows, "P1", begun, level_db_sl=20)[1].problems[0]


def test_the_check_gives_the_levels_at_the_ends_of_a_track(folder):
    ends = [[{"level_db_spl": 20.0}, {"level_db_spl": 50.0}, {"level_db_spl": 50.0, "present": 0.0}]]
    (sound,), findings = check_rows(folder, [{"generator": "tone", "ramp_s": 0.001}], HEADPHONES, ends)
    assert "Levels at the louder ear: 20.0 to 50.0 dB(Z)." in findings.notes and sound.level_db_spl is None


def test_a_session_takes_its_own_participants_thresholds_and_a_simulated_one_needs_none(folder):
    rows = 'rows = [{ name = "a", generator = "tone" }, { name = "b", generator = "tone", frequency_hz = 500 }]'
    (folder / "study.toml").write_text(
        f'question = "?"\nstimuli.{rows}\nsound = {{ level_db_sl = 5, sl_table = "sl.csv" }}'
    )
    (folder / "rig.toml").write_text(
        'audio = { device = "system", transducers = "headphones", speakers = { L = 1, R = 2 } }'
    )
    for participant, simulate, whose in [("P1", False, "P1 in sl.csv."), ("S1", True, "P2 in sl.csv, which are")]:
        plan = Plan.read(folder / "study.toml", str(folder / "rig.toml"), None, participant, simulate)
        plan.inspect(simulate)
        assert f"thresholds of {whose}" in str(plan.findings.notes)


def test_the_example_moves_its_noise_by_time_and_level_alone(folder, tmp_path):
    for live in (True, False):
        headphones.write(example := tmp_path / str(live), live=live)
    shutil.copytree(folder / "calibration", example / "calibration")
    (example / "rig.toml").write_text((example / "rig.toml").read_text().replace("Name of your interface", "system"))
    for each in (tmp_path / "True", example):
        (plan := Plan.read(each / "study.toml", str(each / "rig.toml"))).inspect()
    differences_db = [np.diff(at_ears_db(folder, sound))[0] for sound in plan.sources]
    assert differences_db == pytest.approx([0, 0, 0, 1.5, 3, -3], abs=0.1)


def test_db_hl_with_one_threshold_holds_for_any_sound_in_the_studys_weighting(folder):
    (folder / "speech.csv").write_text("db_spl\n19.5\n")
    save(folder, "hiss.wav", noise(0.5, 1))
    (sound,), _ = by_table(folder, [entry("hiss.wav", level_db_hl="40")], hl_table="speech.csv", sl_table="")
    assert at_ears_db(folder, sound, a_weighted) == pytest.approx([59.5, 59.5], abs=0.1)


@pytest.mark.parametrize(
    ("row", "participant", "sound", "message"),
    [
        ({"level_db_sl": 20}, "P3", {}, "has no thresholds of P3"),
        ({"level_db_sl": 20, "frequency_hz": 4000}, "P1", {}, "100% of its power lies outside the 250 to 1000 Hz"),
        ({"level_db_sl": 20, "level_db_spl": 60}, "P1", {}, "both level_db_spl and level_db_sl"),
        ({"level_db_hl": 20}, "P1", {"sl_table": ""}, "Name its file as hl_table"),
        ({"level_db_spl": 20}, "P1", {}, "no sound has a level_db_sl"),
        ({"level_db_sl": 42}, "P2", {}, "the rig's ceiling is 85"),
    ],
)
def test_a_level_that_the_table_cannot_give_is_refused(folder, row, participant, sound, message):
    (problem,) = by_table(folder, [generated(generator="tone", **row)], participant, **sound)[1].problems
    assert message in problem


def test_a_column_that_only_described_earlier_sessions_goes_on_doing_so(tmp_path):
    stimulus = Stimulus(name="a", group="", columns={"level_db_hl": "40"}, views=[0])
    past = Precedent.of([stimulus], ["a.wav"], [save(tmp_path, "a.wav", noise(0.1, 1), ["C"])], resumed=True)
    assert past.ignored_columns == {"level_db_hl"}


def test_a_table_reads_alike_however_it_is_saved(tmp_path):
    path = tmp_path / "hl.csv"
    path.write_text("\ufeffMy earphones;;\n\nFrequency_Hz;Ear;dB_SPL\n1000;L;7,5\n;;\n125;Left;45\n", encoding="utf-8")
    assert read_thresholds(path, "P1") == ({"left": [(125, 45), (1000, 7.5)]}, "")
    path.write_text("Frequency (Hz),Ear,Threshold (dB SPL)\n250,,20\n500,R,30\n1000,,10\n")
    assert read_thresholds(path, "")[0] == {
        "both": [(250, 20), (1000, 10)],
        "right": [(250, 20), (500, 30), (1000, 10)],
    }
    for text, message in [
        ("subject,db_spl\nP2,7", "call it 'participant'"),
        ("Side,db_spl\nleft,7", "call it 'ear'"),
        ("frequency_hz,db_spl\n8000,", "row 2: db_spl is empty"),
        ("freq,db_spl\n1000,7", "call it 'frequency_hz'"),
        ("frequency_hz,db_spl\n1,7", "row 2: frequency_hz is 1"),
        ("frequency_hz,db_spl\n1000,7\n1000,8", "row 3: an earlier row"),
        ("ear,db_spl\nlinks,7", "the ear is 'links'"),
        ("participant,db_spl\nP1,7\n,8", "some do not"),
        ("frequency_hz,level\n1000,7", "needs a column 'db_spl'"),
    ]:
        path.write_text(text)
        with pytest.raises(UserError, match=message):
            read_thresholds(path, "P1")
