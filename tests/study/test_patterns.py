import os
import unicodedata

import pytest
from matplotlib.figure import Figure

from psyrig.study.errors import Findings
from psyrig.study.files import sha256, verified
from psyrig.study.precedent import NO_PRECEDENT, Precedent
from psyrig.study.stimuli import read_entries
from psyrig.study.study import Study
from support.sessions import psyrig


def found(folder, present, precedent=NO_PRECEDENT, **keys):
    for file in present:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    entries = read_entries(Study(stimuli=keys), folder / "study.toml", findings := Findings(), precedent)
    return [entry.file for entry in entries], findings


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("*.jpg", ["a.jpg", "b.JPEG", "c.jfif", "d.jpe"]),
        ("./x/*.JPEG", ["x/a.jpg", "x/b.jpeg"]),
        ("**/s?.tif", ["s1.TIFF", "x/y/s2.tif"]),
        ("*.aiff", ["a.aif", "b.aifc"]),
    ],
)
def test_a_suffix_stands_for_all_its_spellings(tmp_path, pattern, files):
    others = ["e.png", "e.wav", "a.jpg.xmp", "s10.tiff", "z/a.jpg"]
    taken, findings = found(tmp_path, files + others, files=pattern)
    assert (taken, findings.problems) == (files, [])


def test_another_format_is_noted_and_no_file_comes_twice(tmp_path):
    files = ["b.jpg", "a.jpeg", "c.jfif"]
    taken, findings = found(tmp_path, [*files, "b.png", "d.png"], files=["*.jpg", "*.jpeg"], rows=[{"file": "c.jfif"}])
    assert (taken, findings.problems) == (files, [])
    assert findings.notes[0] == "'*.jpg' leaves out files in another format: d.png."


def test_a_study_with_sessions_keeps_its_files(tmp_path):
    taken, findings = found(tmp_path, ["a.jpg", "b.jpg", "c.jpeg"], Precedent({"a.jpg"}), files="*.jpg")
    assert taken == ["a.jpg", "b.jpg"] and "leaves out c.jpeg, as in this study's earlier" in findings.notes[0]
    assert len(found(tmp_path, ["d.jfif"], Precedent({"c.jpeg"}), files="*.jpg")[0]) == 4
    assert found(tmp_path, ["x/a.rgb", "x/b.txt"], Precedent({"x/a.rgb"}), files="x")[0] == ["x/a.rgb"]


@pytest.mark.parametrize("pattern", ["x", "x/*", "x/*.*", "**/*"])
def test_what_lies_beside_the_sounds_is_left_out_and_named(tmp_path, pattern):
    beside = ["README.txt", "a.wav.asd", "a.pkf", "a.wav.reapeaks", "a.xmp", "notes.docx", "Folder.jpg", "settings.mat"]
    taken, findings = found(tmp_path, [f"x/{file}" for file in ["a.wav", "b.mp3", *beside]], files=pattern)
    assert (taken, findings.problems) == (["x/a.wav", "x/b.mp3"], [])
    assert all(file in findings.notes[0] for file in beside)


def test_a_photoshop_document_is_left_out_only_beside_its_picture(tmp_path):
    taken, findings = found(tmp_path, ["x/a.png", "x/a.psd", "x/b.psd"], files="x")
    assert taken == ["x/a.png", "x/b.psd"] and "x/a.psd" in findings.notes[0]


def test_a_folder_without_stimuli_or_with_a_video_is_a_problem(tmp_path):
    assert "finds no sound or picture, only x/a.txt" in found(tmp_path, ["x/a.txt"], files="x")[1].problems[0]
    assert "is a video" in found(tmp_path, ["x/cover.jpg", "x/b.mp4"], files="x")[1].problems[0]


def test_a_plot_of_simulate_is_no_stimulus_whatever_its_name_but_a_users_own_is(tmp_path):
    for name in ("simulation.png", "z.png"):
        Figure(figsize=(8, 3.4), facecolor="red" if name == "z.png" else "grey").savefig(tmp_path / name)
    (tmp_path / "study.toml").write_text('question = "?"\nstimuli.files = "*.png"\ndesign.sampler = "all-pairs"')
    options = ["--observers", "1", "--jobs", "1", "--sampler", "random", "--most", "3"]
    psyrig("simulate", tmp_path / "study.toml", "--plot", tmp_path / "plot.png", *options)
    for pattern in ("*.png", "."):
        taken, findings = found(tmp_path, ["data/report.html", "figure.svg"], files=pattern)
        assert taken == ["simulation.png", "z.png"] and "plotted: plot.png" in findings.notes[0]
    for resumed in (False, True):
        taken, _ = found(tmp_path, [], Precedent({"plot.png"}, resumed=resumed), files="*.png")
        assert ("plot.png" in taken) == resumed


@pytest.mark.parametrize(("on_disk", "written"), [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize("name", ["grün.png", "grün*.png", "gr?n.png", "gr[üö]n.*", "*.png", ""])
def test_accents_match_however_they_are_composed(tmp_path, on_disk, written, name):
    file = "Töne/" + unicodedata.normalize(on_disk, "Süd/grün.png")
    named = unicodedata.normalize(written, f"Töne/Süd/{name}")
    assert found(tmp_path, [file, "Töne/Sod/grün.png"], files=named)[0] == [file]
    if name == "grün.png":
        assert found(tmp_path, [], rows=[{"file": named}])[0] == [file]
        assert verified(tmp_path, named, sha256(tmp_path / file)) == tmp_path / file


def test_a_name_that_is_not_utf_8_is_refused_in_words_that_can_be_printed(tmp_path):
    latin = os.fsdecode("grün".encode("latin-1"))
    taken, findings = found(tmp_path, ["a.png", f"{latin}.png", f"{latin}.txt"], files="*", rows=[{"file": "grn.png"}])
    assert taken == ["a.png"] and "gr\\xfcn.png: this name is not UTF-8" in findings.problems[0]
    assert str(findings.problems + findings.notes).count("gr\\\\xfcn") == 3
    assert "is not UTF-8" in found(tmp_path / latin, ["a.png"], files="*")[1].problems[0]
