"""`psyrig report` on journals and on tables."""

import html
import os
import re
import sqlite3
import subprocess
import sysconfig
from contextlib import closing
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from psyrig.controller.checking.plan import Plan
from support.analysis import command, fitted, judged_pairs, refusal
from support.core import simulate
from support.sessions import psyrig


def words(path):
    return " ".join(
        html.unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", path.read_text("utf-8"), flags=re.S)).split()
    )


def report_of(table, folder, *options):
    table.to_csv(folder / "table.csv", index=False)
    return command("report", folder / "table.csv", *options), words(folder / "table-report.html")


@pytest.fixture
def data(tmp_path):
    command("new", "listening", tmp_path)
    (plan := Plan.read(tmp_path / "study.toml", "virtual")).inspect()
    for participant in ("S1", "S2"):
        simulate(plan, tmp_path / "data", participant)
    return tmp_path / "data"


def test_a_data_folder(data, tmp_path):
    printed = psyrig("report", data, "--figures", tmp_path / "figures")
    page = words(data / "report.html")
    (fit,) = fitted(data, "--order-effect", "--side-bias")["fits"]
    assert printed.startswith("SIMULATED") and "(simulated)" in page
    assert all(f"{name} {value:.4f}" in page for name, value in zip(fit["stimuli"], fit["scale"], strict=True))
    for fact in ("2 simulated observers gave 160 responses", "4 times in each order", "Left out: 4 practice"):
        assert fact in page
    figures = sorted((tmp_path / "figures").iterdir())
    assert [path.name for path in figures] == [
        "01-scale.svg",
        "02-biases.svg",
        "03-matrix.svg",
        "04-response-times.svg",
    ]
    assert all(">SIMULATED<" in path.read_text("utf-8") for path in figures)
    assert not re.search(r'(src|href)="(?!#|data:)', (data / "report.html").read_text("utf-8"))


def test_the_methods_tell_what_each_session_ran_on(data):
    facts = {
        "S1": '{"device": "Fireface", "profile": "speakers-1.json", "calibrated": "2026-05-04"}',
        "S2": '{"device": "Fireface", "uncalibrated": true}',
    }
    for participant, own in facts.items():
        with closing(sqlite3.connect(data / f"{participant}.sqlite")) as journal, journal:
            journal.execute(
                "UPDATE events SET data = json_set(data, '$.facts', json(?)) "
                "WHERE kind = 'driver_joined' AND json_extract(data, '$.driver') = 'audio'",
                [own],
            )
    with closing(sqlite3.connect(data / "S2.sqlite")) as journal, journal:
        journal.execute("DELETE FROM events WHERE kind = 'finished'")
        journal.execute(
            "UPDATE events SET data = json_set(data, '$.dropped_frames', 3) "
            "WHERE kind = 'answered' AND json_extract(data, '$.question') = 10"
        )
    command("report", data)
    page = words(data / "report.html")
    for fact in (
        "simulated · uncalibrated",
        "In 1 session: Sounds were played through Fireface, calibrated on 2026-05-04 (profile speakers-1",
        "The audio was uncalibrated for S2",
        "3 dropped frames, 0 audio underruns and 0 late onsets, in 1 presentation",
        "Unfinished, and included as far as they got: S2",
    ):
        assert fact in page
    command("report", data, "--where", "participant=S1")
    assert "uncalibrated" not in words(data / "report.html")


def test_one_short_session_in_which_a_stimulus_never_lost(tmp_path):
    names = ["<script>x</script>", "$a_{", "日本語"]
    table = judged_pairs(dict(zip(names, [1e12, 1e6, 1], strict=True))).assign(response_time_s=0.05)
    printed, page = report_of(table, tmp_path, "--figures", tmp_path, "--format", "pdf")
    assert "never loses" in printed and "penalised" in page and all(name in page for name in names)
    assert "answered within 0.15 s in 100%" in page
    assert "<script" not in (tmp_path / "table-report.html").read_text("utf-8")
    assert (tmp_path / "01-scale.pdf").read_bytes().startswith(b"%PDF")


def test_blocks_make_a_table_and_one_without_a_scale_says_why(tmp_path):
    values = {"A": 1, "B": 2, "C": 4}
    blocks = [judged_pairs(values, 4, 8, theta=2, seed=seed).assign(excerpt=seed) for seed in (1, 2)]
    apart = pd.DataFrame([["P0", *pair, pair[0], "left", 3] for pair in ("AB", "CD")], columns=blocks[0].columns)
    printed, page = report_of(pd.concat([*blocks, apart]), tmp_path)
    assert re.search(r"Excerpt +Model +G² +df +p +θ .* Side", printed)
    assert "The mean over all of these fits" in page and "A θ for each pair" in page
    assert "excerpt = 3: The stimuli fall into 2 groups" in page and "No fit for excerpt = 3" in printed


@pytest.mark.parametrize(
    ("columns", "captions"),
    [
        (
            {"contrast": np.geomspace(0.01, 0.5, 8)},
            ["against contrast, and R = A·C^p", "Response: scale +", "Fitted rates"],
        ),
        ({"reflectance": [1, 2, 4, 8] * 2, "light_field": ["sun"] * 4 + ["fog"] * 4}, ["by light_field", "sun", "fog"]),
        (
            {"size": [1, 2, 3, 4] * 2, "blur": [0] * 4 + [1] * 4, "noise": [0, 0, 1, 1] * 2},
            ["size, by blur", "against blur", "against noise", "join the means"],
        ),
    ],
)
def test_stimulus_columns_choose_the_figures_of_the_2020_paper(tmp_path, columns, captions):
    random = np.random.default_rng(0)
    sets = [random.choice(8, 4, replace=False) for _ in range(150)]
    table = pd.DataFrame({"chosen": [max(s, key=lambda i: i + random.normal()) for s in sets], "sampler": "bayes"})
    for name, values in {"shown": range(8), **{f"shown_{key}": own for key, own in columns.items()}}.items():
        table[name] = ["|".join(str(values[i]) for i in shown) for shown in sets]
    _, page = report_of(table, tmp_path)
    assert all(caption in page for caption in ["Bayesian JND scale", *captions])


def test_each_figure_stands_under_its_own_block_and_names_its_stimuli(tmp_path):
    blocks = [
        judged_pairs({f"{name}{i}": 1 for i in range(n)}, repetitions=2).assign(attribute=name)
        for name, n in (("near", 5), ("far", 25))
    ]
    table = pd.concat(blocks).assign(shown=lambda table: table["first"] + "|" + table["second"])
    _, page = report_of(table.assign(shown_size=table["shown"].str.replace("[a-z]", "", regex=True)), tmp_path)
    near, far = page.partition("G² tests")[0].split("attribute = far", 1)
    assert "attribute = near: The scale against size" in near and "far24" in far


def test_a_participant_who_keeps_to_one_place_is_flagged(tmp_path):
    rows = [
        (who, "|".join(shown), shown[place], place + 1)
        for turn, shown in enumerate([*permutations("ABC")] * 3)
        for who, place in (("P1", 0), ("P2", turn % 3))
    ]
    _, page = report_of(pd.DataFrame(rows, columns=["participant", "shown", "chosen", "chosen_position"]), tmp_path)
    assert "P1 chose one place in 100% of sets" in page and "P2 chose" not in page
    assert "order effect" not in page  # nothing says that they were shown in turn


def test_the_methods_tell_what_was_selected_pooled_and_tried_and_no_skipped_check_passes(tmp_path):
    table = pd.concat(judged_pairs({"A": 1, "B": 2, "C": 4}, 5, 3, seed=n).assign(excerpt=n) for n in range(3))
    (aspects := tmp_path / "aspects.csv").write_text("stimulus,aspect\nA,x\nB,x\n")
    options = ["--where", "excerpt=0", "--where", "excerpt=2", "--pool", "excerpt", "--aspects", aspects]
    _, page = report_of(table, tmp_path, *options)
    for fact in (
        "took 180 judgments from table.csv",
        "Only responses with excerpt = 0 or 2 were",
        "pooled over excerpt",
        "rejected at the 5% level, which was in 0 of 1 block",
        "No participant is flagged",
    ):
        assert fact in page
    _, page = report_of(
        table, tmp_path, "--pool", "excerpt", "--where", "participant!=P0", "--where", "participant!=P1"
    )
    assert "other than P0 and P1" in page and "no one is checked" in page and "is flagged" not in page


def test_one_raters_figure_by_excerpt_claims_no_intervals_and_haste_is_flagged_in_ratings_too(tmp_path):
    rows = [("P1", name, excerpt, rating + excerpt) for rating, name in enumerate("ABC") for excerpt in range(3)]
    table = pd.DataFrame(rows, columns=["participant", "stimulus", "excerpt", "rating"])
    _, page = report_of(table.assign(response_time_s=0.1), tmp_path)
    assert "The mean rating in each excerpt. " in page and "P1 answered within 0.15 s" in page


def test_a_table_without_any_scale_fails(tmp_path):
    (tmp_path / "table.csv").write_text("winner,loser\nA,B\nC,D\n")
    assert "never compared" in refusal("report", tmp_path / "table.csv")


def test_only_what_psyrig_wrote_and_nobody_edited_is_replaced(tmp_path):
    table, options = judged_pairs({"A": 1, "B": 2}, repetitions=9), ["--figures", tmp_path]
    for _ in range(2):
        report_of(table, tmp_path, *options)
    for path in (tmp_path / "01-scale.svg", tmp_path / "table-report.html"):
        path.write_bytes(edited := path.read_bytes().replace(b">A<", b">Anchor<"))
        assert f"{path} exists" in refusal("report", tmp_path / "table.csv", *options)
        assert path.read_bytes() == edited
    (own := tmp_path / "index.html").write_text("<p>My page")
    assert "did not write it" in refusal("report", tmp_path / "table.csv", "--out", own)


def test_the_page_is_written_although_nobody_reads_the_output(tmp_path):
    judged_pairs({"A": 1, "B": 2}, repetitions=9).to_csv(tmp_path / "table.csv", index=False)
    reader, writer = os.pipe()
    os.close(reader)
    program = Path(sysconfig.get_path("scripts"), "psyrig")
    done = subprocess.run([program, "report", tmp_path / "table.csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"") and "Bradley" in words(tmp_path / "table-report.html")


def test_the_page_never_takes_the_place_of_the_data(tmp_path):
    assert "must end in .html" in refusal("report", tmp_path / "table.csv", "--out", tmp_path / "table.csv")


@pytest.mark.parametrize("model", ["jnd", "thurstone"])
def test_a_reference_stands_at_0(tmp_path, model):
    table = judged_pairs({"a": 1, "b": 2, "c": 4}, repetitions=10)
    printed, page = report_of(table, tmp_path, "--model", model, "--reference", "c")
    assert "'c' at 0" in page and re.search(r"(?m)^c +0\.0+\b", printed)
    assert "A reference is for" in refusal("report", tmp_path / "table.csv", "--reference", "c")
