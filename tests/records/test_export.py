import csv
import json
import re

import openpyxl
import pandas as pd
import pytest
import python_calamine
from hypothesis import given
from hypothesis import strategies as st

from psyrig.clients import read_responses
from psyrig.controller.checking.plan import Plan
from psyrig.records.tables import cells
from psyrig.records.tables.codebook import MEANINGS
from psyrig.records.tables.export import WRITERS
from psyrig.records.tables.responses import data_rows
from psyrig.records.tables.workbook import write_workbook
from psyrig.scaling import fit
from psyrig.scaling.input.stimuli import stimulus_column
from psyrig.study.errors import UserError
from support.analysis import command, fitted, refusal
from support.core import simulate
from support.desk import write_pictures
from support.sessions import psyrig

NAMES = ["=1+1", "-6 dB", "#N/A", "007", "日本語"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_pictures(folder, "01234")
    rows = ", ".join(f'{{ file = "{i}.png", name = "{name}", grey = {i} }}' for i, name in enumerate(NAMES))
    study = f'name = "Grå toner"\nquestion = "?"\nstimuli.rows = [{rows}]\ndesign.sampler = "all-pairs"\n'
    (folder / "study.toml").write_text(study, encoding="utf-8")
    home = {"PSYRIG_HOME": str(folder / "home")}
    psyrig("run", folder / "study.toml", "--rig", "virtual", "--simulate", "--participant", "01", env=home)
    return folder / "data"


def read_csv(path, encoding):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file))


def test_a_workbook_holds_the_same_values_with_their_types_and_no_formula(data, tmp_path):
    assert "Wrote 10 simulated responses" in psyrig("export", data, "--out", tmp_path / "all.XLSX")
    with (tmp_path / "all.XLSX").open("rb") as file:
        workbook = openpyxl.load_workbook(file)
    header, *values = workbook["responses"].values
    expected = [{column: None if cell == "" else cell for column, cell in row.items()} for row in data_rows(data)]
    assert [dict(zip(header, row, strict=True)) for row in values] == expected
    assert {cell.data_type for row in workbook["responses"] for cell in row} == {"s", "n", "b"}
    assert all(cell.quotePrefix for row in workbook["responses"] for cell in row if cell.value == "=1+1")
    assert [row[0] for row in workbook["codebook"].values][1:] == list(header)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_any_name_comes_back_unchanged_in_fit(tmp_path, kind):
    names = ["=1+1", "'=quoted", "'plain", "@x", "_x0041_", "<r>&</r>"]
    rows = [{"shown": f"{a}|{b}", "chosen": a} for a in names for b in names if a != b]
    WRITERS[kind](rows, tmp_path / f"all.{kind}")
    assert sorted(fitted(tmp_path / f"all.{kind}")["fits"][0]["stimuli"]) == sorted(names)


def test_a_reader_that_knows_nothing_of_the_apostrophe_sees_one_spelling_of_each_name(data, tmp_path):
    WRITERS["csv"](data_rows(data), tmp_path / "all.csv")
    rows = read_csv(tmp_path / "all.csv", "utf-8-sig")
    assert all(row["shown"].split("|") == [row["first"], row["second"]] for row in rows)


def test_a_psych_ds_folder_keeps_the_rules_of_the_standard(data, tmp_path):
    psyrig("export", data, "--out", out := tmp_path / "dataset", "--format", "psych-ds")
    description = json.loads((out / "dataset_description.json").read_text(encoding="utf-8"))
    assert (description["@context"], description["@type"]) == ("https://schema.org", "Dataset")
    assert description["name"] == "Grå toner" and "SIMULATED" in description["description"]
    [file] = (out / "data").iterdir()
    assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv", file.name)
    rows, codebook = read_csv(file, "utf-8"), read_csv(out / "codebook.csv", "utf-8-sig")
    assert list(rows[0]) == [v["name"] for v in description["variableMeasured"]] == [v["name"] for v in codebook]
    assert [cells.restore(row["chosen"]) for row in rows] == [row["chosen"] for row in data_rows(data)]
    assert not any(cell.startswith(("=", "-")) for row in rows for cell in row.values())
    with pytest.raises(UserError, match="exists already"):
        WRITERS["psych-ds"](data_rows(data), out)


def test_the_models_get_the_same_names_and_scale_from_every_form(data, tmp_path):
    WRITERS["xlsx"](data_rows(data), tmp_path / "a.xlsx")
    WRITERS["psych-ds"](data_rows(data), tmp_path / "a")
    expected = fit(read_responses(data), model="jnd")
    assert sorted(expected.stimuli) == sorted(NAMES)
    for file in (tmp_path / "a.xlsx", *(tmp_path / "a" / "data").iterdir()):
        [found] = fitted(file, "--model", "jnd")["fits"]
        assert found["stimuli"] == list(expected.stimuli) and found["scale"] == pytest.approx(list(expected.scale))


def test_the_codebook_explains_every_column(data):
    assert set(data_rows(data)[0]) - set(MEANINGS) == {"shown_grey", "chosen_grey"}


@pytest.mark.parametrize("form", WRITERS)
def test_a_failed_export_says_why_and_leaves_nothing(data, tmp_path, form):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        WRITERS[form](data_rows(data), tmp_path / "file" / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_only_an_earlier_export_is_overwritten(data, tmp_path):
    for name in ["out.csv", "out.xlsx"] * 2:
        assert "Wrote 10" in command("export", data, "--out", tmp_path / name)
    (workbook := openpyxl.load_workbook(tmp_path / "out.xlsx")).create_sheet("my means").append([1.5])
    workbook.save(tmp_path / "out.xlsx")
    (tmp_path / "out.csv").write_text("participant,age\n01,34\n")
    (tmp_path / "notes.xlsx").write_text("no workbook")
    for name in ("out.csv", "out.xlsx", "notes.xlsx"):
        assert "is not overwritten" in refusal("export", data, "--out", tmp_path / name)


def edit_csv(path, change):
    change(pd.read_csv(path, dtype=str)).to_csv(path, index=False)


def edit_workbook(path, change):
    change((workbook := openpyxl.load_workbook(path))["responses"])
    workbook.save(path)


@pytest.mark.parametrize(
    ("name", "edit", "change", "shows"),
    [
        ("out.csv", edit_csv, lambda table: table.assign(age=34), True),
        ("out.csv", edit_csv, lambda table: table.assign(chosen="007"), False),
        ("out.csv", edit_csv, lambda table: table[:-1], False),
        ("out.xlsx", edit_workbook, lambda sheet: sheet.cell(1, sheet.max_column + 1, "age"), True),
        ("out.xlsx", edit_workbook, lambda sheet: setattr(sheet["B2"], "style", "Bad"), False),
    ],
)
def test_no_change_to_an_export_is_lost(data, tmp_path, monkeypatch, name, edit, change, shows):
    command(*(export := ["export", data, "--out", out := tmp_path / name]))
    edit(out, change)
    edited = out.read_bytes()
    assert "was changed since" in refusal(*export) and out.read_bytes() == edited
    monkeypatch.setenv("PSYRIG_HOME", str(tmp_path / "another machine"))
    if shows:
        assert "column 'age'" in refusal(*export) and out.read_bytes() == edited
    else:
        assert "kept as" in command(*export) and out.with_stem("out-earlier-1").read_bytes() == edited
        assert "kept as" not in command(*export)


def test_a_stimulus_tables_columns_may_be_called_anything(tmp_path):
    write_pictures(tmp_path, "012")
    rows = ", ".join(f'{{ file = "{i}.png", count = 20, position = {-30 * i}, note = "a|{i}" }}' for i in range(3))
    study = f'question = "?"\nstimuli.rows = [{rows}]\ndesign.sampler = "all-pairs"\nblocks.by = "count"\n'
    (tmp_path / "study.toml").write_text(study)
    (plan := Plan.read(tmp_path / "study.toml", "virtual")).inspect()
    simulate(plan, tmp_path / "data", "S1")
    command("export", tmp_path / "data", "--out", tmp_path / "out.csv")
    assert fitted(tmp_path / "out.csv", "--penalised")["fits"][0]["n_judgments"] == 3
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table["chosen_stimulus_position"]) == list(-30 * table["chosen"])
    assert set(table["chosen_position"]) <= {1, 2} and stimulus_column(table, "note") == {}


def test_two_sessions_under_one_id_are_not_taken_for_one_person(tmp_path):
    write_pictures(tmp_path, "012")
    (tmp_path / "study.toml").write_text('question = "?"\nstimuli.files = "*.png"\ndesign.sampler = "all-pairs"\n')
    (plan := Plan.read(tmp_path / "study.toml", "virtual")).inspect()
    for booth, participant in (("one", "S1"), ("two", "S2"), ("two", "S1")):
        simulate(plan, tmp_path / booth, participant)
    (tmp_path / "two" / "S1.sqlite").rename(tmp_path / "one" / "S1 from booth two.sqlite")
    assert "psyrig rename FILE ID" in refusal("export", tmp_path / "one", "--out", tmp_path / "out.csv")


def test_a_fit_names_the_stimuli_that_a_session_never_showed(tmp_path):
    write_pictures(tmp_path, names := "abcdefgh")
    study = 'question = "?"\nstimuli.files = "*.png"\nadaptive = { responses = 2, set_size = 2 }\n'
    (tmp_path / "study.toml").write_text(study)
    (plan := Plan.read(tmp_path / "study.toml", "virtual")).inspect()
    simulate(plan, tmp_path / "data", "S1")
    [found] = fitted(tmp_path / "data")["fits"]
    [note] = [note for note in found["warnings"] if note.startswith("Never shown")]
    assert sorted([*re.findall(r"'(.)'", note), *found["stimuli"]]) == list(names)


def test_a_name_that_says_no_format_is_refused(data, tmp_path):
    assert "--format psych-ds" in refusal("export", data, "--out", tmp_path / "out.txt")


@given(st.text("'=+-@\t\ra1 ", max_size=5))
def test_protected_text_is_no_formula_and_comes_back(text):
    assert cells.restore(cells.protect(text)) == text
    assert not cells.protect(text).startswith(tuple("=+-@\t\r"))


def test_any_text_comes_back_from_a_workbook(tmp_path):
    texts = [" <a & b> ", "two\nlines", "bell\x07", "_x0041_", "=1+1", "日本"]
    write_workbook(tmp_path / "a.xlsx", {"s": [["text", "none", "n"], *([text, None, 0.1] for text in texts)]})
    rows = (
        python_calamine.load_workbook(tmp_path / "a.xlsx").get_sheet_by_name("s", load_merged_cells=False).to_python()
    )
    assert rows[1:] == [[text, "", 0.1] for text in texts]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx", read_only=True)["s"].max_row == 7
