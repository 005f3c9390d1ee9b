"""Sound with picture from a study file: a face with each voice, and a picture or a sound that goes with a question."""

import numpy as np
import pytest
import soundfile
from PIL import Image

from psyrig.controller.checking.plan import Plan
from psyrig.controller.presentations import Presentations
from psyrig.controller.sequencer import Sequencer
from psyrig.protocol.events import Answered, Opened, Presented, Scheduled
from psyrig.records.changes import changes_of_task
from psyrig.records.record import Record
from psyrig.records.tables.rows import journal_rows
from psyrig.study.errors import UserError
from support.core import simulate
from support.sessions import psyrig

PAIRS = 'design.sampler = "all-pairs"\n'


def plan_of(folder, table, more=PAIRS):
    for name in "abr":
        soundfile.write(folder / f"{name}.wav", np.full(24000, ord(name) / 1000), 48000)
        Image.new("RGB", (40, 40), (255, 0, ord(name))).save(folder / f"{name}.png")
    (folder / "stimuli.csv").write_text(table.replace(" ", "\n"))
    (folder / "study.toml").write_text(f'question = "?"\nstimuli.table = "stimuli.csv"\n{more}')
    (plan := Plan.read(folder / "study.toml", "virtual")).inspect()
    return plan


def opened_of(plan):
    return Opened.of(plan.rig, plan.drivers(True), plan.sources, [])


def timeline(plan, playing=None):
    """Each item of the first question as (file, onset, duration), and the question."""
    asked = Sequencer(started := plan.started()).next_question()
    items = Presentations(started, opened_of(plan)).question(asked, [], {}, playing=playing).items
    rounded = [[None if s is None else round(s, 6) for s in (item.onset_s, item.duration_s)] for item in items]
    return [(started.source_files[item.source], *times) for item, times in zip(items, rounded, strict=True)], asked


def test_each_voice_has_its_face_at_its_own_asynchrony(tmp_path):
    plan = plan_of(tmp_path, "File;With;Asynchrony_s a.wav;a.png;0,1 b.wav;b.png;-0,2")
    items, asked = timeline(plan)
    assert (
        items
        == {
            "a": [("a.wav", 0.1, 0.5), ("a.png", 0, 0.6), ("b.wav", 1.1, 0.5), ("b.png", 1.3, 0.5)],
            "b": [("b.wav", 0, 0.5), ("b.png", 0.2, 0.5), ("a.wav", 1.3, 0.5), ("a.png", 1.2, 0.6)],
        }[asked.shown[0]]
    )
    replayed, _ = timeline(plan, playing=asked.positions[1:])
    assert [onset_s is None for _, onset_s, _ in replayed] == [True, True, False, False]
    other = plan_of(tmp_path, "file,with,asynchrony_s a.wav,a.png,0.15 b.wav,b.png,-0.2")
    assert "asynchrony_s" in next(changes_of_task(plan.started(), other.started()))


@pytest.mark.parametrize(
    ("table", "more", "expected"),
    [
        ("file,role,asynchrony_s r.png,Context,0.4 a.wav,, b.wav,,", PAIRS, [(0, None), (0.4, 0.5), (1.4, 0.5)]),
        (
            "file,with a.wav,r.png b.wav,r.png",
            PAIRS + "picture.duration_s = 0.1",
            [(0, 0.5), (0, 0.1), (1, 0.5), (1, 0.1)],
        ),
        ("file,with,asynchrony_s a.png,r.wav,-0.3 b.png,r.wav,-0.3", PAIRS, [(0, 0.5), (0.3, None), (0.3, None)]),
        (
            "file,with,asynchrony_s a.png,a.wav,0.1 b.png,b.wav,0.1",
            PAIRS + "picture = { sequential = true, duration_s = 0.2, gap_s = 0.3 }",
            [(0, 0.2), (0.1, 0.5), (0.9, 0.2), (1, 0.5)],
        ),
        (
            "file,role r.wav,reference a.wav, a.png,context",
            "procedure = { name = 'mushra', anchors_hz = [] }",
            [(0, None), *[(None, 0.5)] * 3],
        ),
    ],
)
def test_a_context_comes_once_or_in_each_interval(tmp_path, table, more, expected):
    assert [times for _, *times in timeline(plan_of(tmp_path, table, more))[0]] == list(map(list, expected))


def test_each_block_has_its_own_context_or_else_the_general_one(tmp_path):
    table = "name,file,room,role a,a.wav,x, b,b.wav,x, a,a.wav,y, b,b.wav,y, p,a.png,x,context q,b.png,,context"
    plan = plan_of(tmp_path, table, PAIRS + 'blocks.by = "room"')
    assert [stimulus.columns["with"] for stimulus in plan.stimuli] == ["p", "p", "q", "q"]


def test_a_track_varies_the_asynchrony_of_a_context(tmp_path):
    track = "name = 'threshold', vary = 'asynchrony_s', standard = { asynchrony_s = 0 }, range = [0.01, 0.4]"
    plan = plan_of(tmp_path, "file,with a.wav,a.png", f"picture.duration_s = 0.1\nprocedure = {{ {track} }}")
    items, asked = timeline(plan)
    found_s = sorted(sound[1] - picture[1] for sound, picture in zip(items[::2], items[1::2], strict=True))
    assert found_s == pytest.approx([0, asked.trial.columns["level"]], abs=1e-5)


@pytest.mark.parametrize(
    ("table", "more", "message"),
    [
        ("file a.wav b.wav a.png", PAIRS, "is taken by|give the rows that only go with the others role"),
        ("file,with a.wav,x.png b.wav,a.png", PAIRS, "row 2, with: there is no file"),
        ("file,with a.wav,b.wav b.wav,a.png", PAIRS, "must name a picture"),
        ("file,with,asynchrony_s a.wav,a.png,100 b.wav,,", PAIRS, "Give it in seconds"),
        ("file,with,asynchrony_s a.wav,a.png,0 b.wav,,0.1", PAIRS, "nothing goes with it"),
        ("file,role a.wav, b.wav, a.png,context b.png,context", PAIRS, "could both go with it"),
        ("file,role,with a.wav,,a.png b.wav,,a.png r.png,context,", PAIRS, "goes with no stimulus"),
        ("file,with a.png,a.wav b.png,b.wav", PAIRS, "Add sequential = true"),
        ("file,with a.wav,a.png b.wav,b.png", PAIRS + "design.switching = true", "Turn switching off"),
        ("file,role r.wav,reference a.wav, a.png,context", "procedure.name = 'mushra'", "only 2 sliders fit"),
        ("file,with a.wav,a.png b.wav,b.png", PAIRS + "picture.gap_s = 0.1", "a context has no gaps"),
    ],
)
def test_a_context_that_cannot_be_presented_as_stated_is_refused(tmp_path, table, more, message):
    with pytest.raises(UserError, match=message):
        plan_of(tmp_path, table, more)


@pytest.mark.parametrize("more", [PAIRS + "design.switching = true", "procedure.name = 'difference-scaling'"])
def test_a_context_is_neither_switched_to_nor_judged(tmp_path, more):
    plan = plan_of(tmp_path, "name,file,role 1,a.wav, 2,b.wav, 3,r.wav, 4,r.wav, p,a.png,context", more)
    simulate(plan, tmp_path, "S1")
    assert {name for row in journal_rows(tmp_path / "S1.sqlite") for name in row["shown"].split("|")} == set("1234")


def test_in_a_study_of_one_medium_the_columns_only_describe(tmp_path):
    plan = plan_of(tmp_path, "file,role,with,asynchrony_s a.wav,context,b.wav,1 b.wav,,,")
    assert (len(plan.stimuli), plan.contexts) == (2, []) and len(timeline(plan)[0]) == 2


@pytest.mark.parametrize(
    ("late_s", "duration_s", "is_spoilt"), [(0.02, 0.1, False), (0.04, 0.1, True), (0.04, None, False)]
)
def test_a_timed_picture_that_is_out_of_step_spoils_the_trial(tmp_path, late_s, duration_s, is_spoilt):
    plan = plan_of(tmp_path, "file,with a.wav,r.png b.wav,r.png")
    due = Scheduled(cue=1, question=1, start_s=5, sources=[0, 2], onsets_s=[5.1, 5], durations_s=[0.5, duration_s])
    clean = {"cue": 1, "question": 1, "end_s": 6, "dropped_frames": 0, "underruns": 0, "late": False}
    reports = [Presented(driver=name, onsets_s=[s], **clean) for name, s in (("audio", 5.1), ("display", 5 + late_s))]
    record = Record(plan.started(), [opened_of(plan), due, *reports])
    assert ("out of step" in record.spoilage(Answered.model_construct(underruns=0))) == is_spoilt


def test_the_export_has_the_real_onsets(tmp_path):
    plan_of(tmp_path, "file,with,asynchrony_s a.wav,a.png,0.1 b.wav,b.png,-0.2", PAIRS + "design.both_orders = true")
    psyrig("run", tmp_path / "study.toml", "--rig", "virtual", "--participant", "S1", "--simulate")
    row = next(row for row in journal_rows(tmp_path / "data" / "S1.sqlite") if row["shown"] == "a|b")
    assert (row["sound_onset_s"], row["picture_onset_s"]) == ("0.1000|1.1000", "0.0000|1.3000")
    assert (row["real_asynchrony_s"], row["shown_with"]) == ("0.1000|-0.2000", "a.png|b.png")


def test_side_by_side_the_response_time_counts_from_the_later_onset(tmp_path):
    plan_of(tmp_path, "file,role,asynchrony_s a.png,, b.png,, r.wav,context,-9")
    psyrig("run", tmp_path / "study.toml", "--rig", "virtual", "--participant", "S1", "--simulate")
    (row,) = journal_rows(tmp_path / "data" / "S1.sqlite")
    assert 0 < row["response_time_s"] < 5 and (row["sound_onset_s"], row["picture_onset_s"]) == (0, "9.0000|9.0000")
