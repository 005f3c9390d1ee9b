import shutil
from contextlib import closing

import pytest
from PIL import Image

from psyrig.clients.checking.plan import Plan
from psyrig.clients.tables.responses import data_rows
from psyrig.controller.enrol import enrol
from psyrig.protocol.journal import Journal
from psyrig.study.errors import UserError
from support.core import simulate, write_study


def take_part(study, participant):
    (plan := Plan.read(study, "virtual")).inspect()
    simulate(plan, study.parent / "data", participant, marked=False)


def test_a_later_participant_gets_the_same_stimuli_or_another_studys_name(tmp_path):
    take_part(study := write_study(tmp_path), "P1")
    take_part(write_study(tmp_path, 'practice = 1\n[text]\nend = "Thanks"', "abcd"), "P2")
    Image.new("L", (8, 8), 99).save(tmp_path / "b.png")
    study.write_text(study.read_text().replace("Which?", "Darker?") + "\n[picture]\nduration_s = 1")
    with pytest.raises(
        UserError, match=r"b\.png has changed\n- the question was 'Which\?'\n- picture\.duration_s was None"
    ):
        take_part(study, "P3")
    study.write_text(f'name = "After the pilot"\n{study.read_text()}')
    take_part(study, "P4")
    assert {(row["study"], row["slot"]) for row in data_rows(tmp_path)} == {
        ("study", 1),
        ("study", 2),
        ("After the pilot", 1),
    }


def test_a_later_participant_gets_the_same_stimulus_under_each_name(tmp_path):
    def write(a="file = 'a.png'", b="file = 'b.png'"):
        rows = f"stimuli.rows = [{{ name = 'one', {a} }}, {{ name = 'two', {b} }}]"
        study.write_text(f"question = 'Which?'\n{rows}\ndesign.sampler = 'all-pairs'")
        return study

    study = write_study(tmp_path)
    take_part(write(), "P1")
    shutil.copy(tmp_path / "a.png", tmp_path / "moved.png")
    take_part(write(a="file = 'moved.png', remark = 'darker'"), "P2")
    with pytest.raises(
        UserError, match=r"stimulus one was a\.png\n- stimulus two\.exposure was None and is now '0\.5'"
    ):
        take_part(write(a="file = 'c.png'", b="file = 'b.png', exposure = 0.5"), "P3")


def test_a_false_start_keeps_no_slot(tmp_path):
    (plan := Plan.read(study := write_study(tmp_path), "virtual")).inspect()
    (tmp_path / "data").mkdir()
    mistyped = Journal(tmp_path / "data" / "PO1.sqlite")
    assert enrol(mistyped, plan.started("PO1"), None, 0, "").slot == 0
    mistyped.close()
    for participant in ("P01", "PO1"):
        take_part(study, participant)
    assert {row["participant"]: row["slot"] for row in data_rows(tmp_path)} == {"P01": 1, "PO1": 2}


def test_a_slot_is_not_given_to_two_replacements(tmp_path):
    (plan := Plan.read(study := write_study(tmp_path), "virtual")).inspect()
    take_part(study, "slots")
    with (
        closing(Journal(tmp_path / "data" / "P2.sqlite")) as first,
        closing(Journal(tmp_path / "data" / "P3.sqlite")) as second,
    ):
        assert enrol(first, plan.started("P2", replaces="slots"), None, 0, "").slot == 0
        with pytest.raises(UserError, match="'P2' has that slot already"):
            enrol(second, plan.started("P3", replaces="slots"), None, 0, "")
        assert enrol(second, plan.started("P3", replaces="P2"), None, 0, "").slot == 0


def test_a_copied_journal_never_counts_twice(tmp_path):
    take_part(write_study(tmp_path), "P1")
    shutil.copy(tmp_path / "data" / "P1.sqlite", tmp_path / "data" / "P1 - Copy.sqlite")
    with pytest.raises(UserError, match="both sessions of 'P1'"):
        data_rows(tmp_path)
