"""The keys `columns` and `aim`, as `check`, `run` and the report treat them."""

import re

import pytest

from psyrig.clients.report.analysis import Analysis
from psyrig.clients.report.sessions import Sessions
from psyrig.controller.checking.plan import Plan
from psyrig.study.errors import UserError
from support.analysis import command, refusal
from support.core import planned, simulate, write_study
from support.sessions import events, psyrig

TABLE = """name,file,view,angle,level,kind,room,label,truth,id
a,a.png,1,0,1,x,dry,one,0.1,1
a,b.png,2,90,1,x,dry,one,0.1,1
c,c.png,1,0,2,x,dry,two,0.5,2
d,d.png,1,0,4,y,dry,three,0.3,3
e,e.png,1,0,8,y,dry,four,0.9,4
"""


def study_with(folder, adaptive, sampler="bayes"):
    study = write_study(
        folder, f'[adaptive]\n{adaptive}\n[simulation]\nvalues = "Truth"\nnoise = 0.3', "abcde", sampler
    )
    study.write_text(study.read_text().replace('files = "*.png"', 'table = "s.csv"'))
    (folder / "s.csv").write_text(TABLE)
    return study


@pytest.mark.parametrize(
    ("adaptive", "sampler", "complaint"),
    [
        ('columns = ["levle"]', "bayes", "no column 'levle'. Did you mean 'level'?"),
        ('columns = ["angle"]', "bayes", "'angle' differs among the views of 'a'"),
        ('columns = ["room"]', "bayes", "'room' is the same for all"),
        ('columns = ["label"]', "bayes", "'label' has a different label for each"),
        ('columns = ["kind"]\n[blocks]\nby = "kind"', "bayes", "'kind' is the same for all"),
        ('columns = ["level", "Level"]', "bayes", "'level' twice"),
        ('columns = ["level"]', "acm", "adaptive.columns does not apply"),
        ('aim = "group"', "random", "adaptive.aim does not apply"),
        ('aim = "group"\nbest = 2', "bayes", "adaptive.best finds the favourites of one"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, adaptive, sampler, complaint):
    assert complaint in refusal("check", study_with(tmp_path, adaptive, sampler))


def test_columns_that_can_tell_something_are_suggested_but_never_the_truth(tmp_path):
    assert 'add columns = ["level", "kind"],' in command("check", study_with(tmp_path, ""))
    assert "columns" not in command("check", study_with(tmp_path, 'columns = ["Level"]')).replace(str(tmp_path), "")
    assert "add columns" not in command("check", study_with(tmp_path, "", "acm"))


def test_the_truth_is_refused_as_a_column_in_simulated_sessions_only(tmp_path):
    study = study_with(tmp_path, 'columns = ["truth"]')
    assert "A simulated session would be refused" in command("check", study)
    assert "holds the true values" in refusal("check", study, "--rig", "virtual")
    assert "holds the true values" in refusal("simulate", study)
    Plan.read(study, None).inspect(simulated=False)


@pytest.mark.parametrize("key", ['columns = ["level"]', 'aim = "group"', "error_jnd = 1"])
def test_a_new_key_holds_for_new_participants_and_not_for_a_session_that_has_begun(tmp_path, key):
    simulate(planned(study_with(tmp_path, "responses = 2")), tmp_path / "data", "P1", marked=False)
    plan = planned(study_with(tmp_path, f"responses = 2\n{key}"))
    simulate(plan, tmp_path / "data", "P2", marked=False)
    with pytest.raises(UserError, match=f"adaptive.{key.split()[0]} was"):
        simulate(plan, tmp_path / "data", "P1", marked=False)


def test_check_run_and_fit_give_one_figure_for_the_group(tmp_path):
    study, data = study_with(tmp_path, 'aim = "group"\nprecision = 0.999\ncolumns = ["level"]'), tmp_path / "data"
    assert "goal is r ≥ 0.999" in command("check", study)
    simulate(planned(study), data, "P1")
    assert "from 1 participant, has no precision yet" in command("check", study)
    simulate(planned(study), data, "P2")
    ran = psyrig("run", study, "--rig", "virtual", "--simulate", "--participant", "P3", "--seed", 1)
    (pooled,) = events(data / "P3.sqlite", "pooled")
    assert pooled["question"] == 1 and [len(each["added"]) for each in pooled["updates"].values()] == [20, 20]
    line = ran.splitlines()[-1]
    assert line in command("check", study) and re.search(r"needs roughly [\d,]+ more participants", line)
    fitted = re.search(r"values is at least ([\d.]+),", command("fit", data))
    assert f"from 3 participants, has r ≥ {fitted[1]} " in line
    fits = Analysis.of(data).fits
    assert [f"Simulated: {each}" for each in Sessions.read(data, fits.all_parts[0].rows).goals(fits)] == [line]


def test_a_broken_neighbour_stops_no_session_of_a_pool_and_only_new_ones_of_other_studies(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "broken.sqlite").write_text("no journal")
    (data / "dangling.sqlite").symlink_to("gone")
    run = ("run", tmp_path / "study.toml", "--rig", "virtual", "--simulate", "--participant", "P1")
    with pytest.raises(UserError, match="Cannot read"):
        simulate(planned(study_with(tmp_path, "responses = 2")), data, "P0")
    study_with(tmp_path, 'aim = "group"\nresponses = 2')
    printed = psyrig(*run)
    assert "The pool goes without a file" in printed and "Finished" in printed


def test_the_report_gives_each_blocks_own_precision_and_claims_no_more(tmp_path):
    study, data = study_with(tmp_path, "precision = 0.99\nresponses = 5"), tmp_path / "data"
    simulate(planned(study), data, "P1")
    (judged,), fits = events(data / "P1.sqlite", "judged"), Analysis.of(data).fits
    sessions = Sessions.read(data, rows := fits.all_parts[0].rows)
    assert judged["precision"] == pytest.approx(fits[0].precision.r) and not judged["is_met"]
    assert re.search(rf"r ≥ {judged['precision']:.3f} .* short of the goal", sessions.goals(fits)[0])
    assert "the goal was reached in 0 of 1 block" in " ".join(sessions.methods(rows))


def test_the_fit_of_a_session_counts_the_participants_that_it_started_from(tmp_path, monkeypatch):
    data = tmp_path / "data"
    for participant, start_from in [("P1", ""), ("P2", "data"), ("P3", "data")]:
        study = study_with(tmp_path, f'precision = 0.999\nresponses = 12\nstart_from = "{start_from}"')
        simulate(planned(study), data, participant)
    stated = [events(data / f"{participant}.sqlite", "judged")[0]["precision"] for participant in ("P1", "P2", "P3")]
    (together,), (alone,) = Analysis.of(data).fits, Analysis.of(data / "P3.sqlite").fits
    assert [own["expected_r"] for own in together.to_dict()["by_participant"]] == pytest.approx(stated)
    monkeypatch.setattr("psyrig.scaling.bayes.model.precision_in_session", None)  # the journals have the figures
    assert [own.r for own in Analysis.of(data).fits[0].own_precisions] == stated
    assert alone.precision.r == pytest.approx(stated[2]) and "2 earlier participants" in " ".join(alone.notes)


@pytest.mark.parametrize("response", ["tie", "grade"])
def test_a_session_of_ties_or_grades_has_the_precision_that_its_fit_states(tmp_path, response):
    study, data = study_with(tmp_path, "set_size = 2\nprecision = 0.999\nresponses = 25"), tmp_path / "data"
    study.write_text(study.read_text().replace("[design]", f'[design]\nresponse = "{response}"'))
    simulate(planned(study), data, "P1")
    (judged,), (fit,) = events(data / "P1.sqlite", "judged"), Analysis.of(data).fits
    assert fit.thresholds_jnd and judged["precision"] == pytest.approx(fit.precision.r)
    study.write_text(study.read_text().replace('"bayes"', '"acm"'))
    assert "takes no ties or grades" in refusal("check", study)
