"""`psyrig run` on the virtual rig, with all its processes."""

import os
import random
import re
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from PIL import Image

from psyrig.controller.checking.plan import Plan
from psyrig.controller.launching.claims import claiming
from psyrig.study.rig import Rig
from support.analysis import command, refusal
from support.core import planned, simulate, write_study
from support.sessions import Run, events, exported, is_alive, psyrig, wait_until

SIMULATE = ["--rig", "virtual", "--simulate"]
SLOWLY = ["--simulate", "--speed", "10"]


def questions_and_answers(data):
    columns = ["question", "block", "shown", "positions", "chosen", "response_time_s"]
    return [[row[column] for column in columns] for row in exported(data, "--all")]


def test_twenty_kills_at_random_moments_change_nothing(tmp_path):
    psyrig("new", "listening", tmp_path)
    study, draw = tmp_path / "study.toml", random.Random(0)
    study.write_text(study.read_text().replace("repetitions = 4", "repetitions = 30"))
    psyrig("run", study, *SIMULATE, "--seed", 7, "--participant", "P01", "--data", tmp_path / "unbroken")
    kills = 0
    while kills < 20:
        with Run(study, "virtual", "--simulate", "--seed", 7) as run:
            while kills < 20:
                if draw.random() < 0.2:
                    wait_until(run.children)
                    time.sleep(draw.uniform(0, 0.7))  # while it is starting
                    victims = [run.process]
                else:
                    run.seen = max([run.seen, *(event["number"] for event in events(run.journal, after=run.seen))])
                    run.next("answered")
                    time.sleep(draw.uniform(0, 0.02))
                    name = draw.choice(["controller", "display", "audio", "observer", "all"])
                    victims = run.children() if name == "all" else [run.child(name)]
                is_fatal = any(victim in (run.process, *run.controllers()) for victim in victims)
                for victim in victims:
                    with suppress(psutil.NoSuchProcess):
                        victim.kill()
                kills += 1
                if is_fatal:
                    assert run.end() != 0
                    break
                run.next("driver_joined")
    assert not events(run.journal, "finished")
    psyrig("run", study, *SIMULATE, "--participant", "P01")
    assert questions_and_answers(tmp_path / "data") == questions_and_answers(tmp_path / "unbroken")
    assert {row["attempt"] for row in exported(tmp_path / "data")} > {"1"}


def test_a_session_is_never_run_twice_or_with_other_stimuli(tmp_path):
    study = write_study(tmp_path, "repetitions = 100\n")
    again = ["run", study, *SIMULATE, "--participant", "P01"]
    with Run(study, "virtual", *SLOWLY) as run:
        run.next("answered")
        assert "already running" in psyrig(*again, status=1)
        run.process.send_signal(signal.SIGINT)
        assert run.end() == 0 and "Run the same command" in run.output
    so_far, text, picture = exported(tmp_path / "data"), study.read_text(), (tmp_path / "b.png").read_bytes()
    assert 0 < len(so_far) < 300 and events(run.journal, "stopped")

    study.write_text(text + "pause_s = 1\n")
    Image.new("L", (8, 8), 99).save(tmp_path / "b.png")
    (tmp_path / "d.png").write_bytes(picture)
    output = psyrig(*again, "--seed", 1, status=1)
    for change in ["design.pause_s was 0.5 and is now 1.0", "b.png has changed", "d.png is new", "the seed was"]:
        assert change in output

    study.write_text(f"# a comment is no change\n{text}[simulation]\nnoise = 0.3")
    (tmp_path / "d.png").replace(tmp_path / "b.png")
    assert (
        "Resuming the SIMULATED session of P01 from 20" in (said := psyrig(*again))
        and f"question {len(so_far) + 1}:" in said
    )
    finished = run.journal.read_bytes()
    assert exported(tmp_path / "data")[: len(so_far)] == so_far and len(exported(tmp_path / "data")) == 300
    assert "already finished" in psyrig(*again) and run.journal.read_bytes() == finished


def test_the_journal_records_the_study_the_rig_the_seed_the_versions_and_the_hashes(tmp_path):
    study = write_study(tmp_path, "[simulation]\nvalues = { a = 9, b = 0, c = 5 }\nnoise = 0")
    assert "New SIMULATED session of Søren" in psyrig("run", study, *SIMULATE, "--participant", "Søren", "--seed", 5)
    started, opened = events(tmp_path / "data" / "Søren.sqlite", "started", "opened")
    text = study.read_bytes().decode()
    assert (started["seed"], started["study_text"], started["study"]["simulation"]) == (5, text, None)
    assert {file: len(digest) for file, digest in started["files"].items()} == {"a.png": 64, "b.png": 64, "c.png": 64}
    assert opened["rig"]["virtual"] and {"psyrig", "python", "numpy"} <= opened["versions"].keys()
    rows = exported(tmp_path / "data")
    assert sorted((row["chosen"], row["simulated"]) for row in rows) == [("a", "TRUE"), ("a", "TRUE"), ("c", "TRUE")]


def test_slots_go_in_order_and_a_replacement_takes_over_a_dropouts(tmp_path):
    study = write_study(tmp_path)
    for participant, *options in [["P1"], ["P2"], ["P3", "--replaces", "P1", "--even-if-finished"], ["P4"]]:
        psyrig("run", study, *SIMULATE, "--participant", participant, *options)
    assert "no session of 'P9'" in psyrig("run", study, *SIMULATE, "--participant", "P5", "--replaces", "P9", status=1)
    assert {row["participant"] for row in exported(tmp_path / "data")} == {"P2", "P3", "P4"}
    assert "3 replaced" in psyrig("fit", tmp_path / "data", "--penalised", "--where", "participant!=P4")
    rows = exported(tmp_path / "data", "--all")
    assert {row["participant"]: row["slot"] for row in rows} == {"P1": "1", "P2": "2", "P3": "1", "P4": "3"}
    pairs = {
        name: {(row["first"], row["second"]) for row in rows if row["participant"] == name}
        for name in ("P1", "P2", "P3")
    }
    assert pairs["P1"] == pairs["P3"] == {pair[::-1] for pair in pairs["P2"]}

    said = refusal("run", study, *SIMULATE, "--participant", "P6", "--replaces", "P2")
    assert "'P2' has finished, and their 3 responses" in said and not (tmp_path / "data" / "P6.sqlite").exists()
    assert "Nobody has replaced 'P3'" in refusal("reinstate", tmp_path / "data" / "P3.sqlite")
    assert "count again" in command("reinstate", tmp_path / "data" / "P1.sqlite")
    said = command("export", tmp_path / "data", "--out", tmp_path / "all.csv")
    assert "Wrote 12" in said and "P1 and P3 share slot 1" in said


def test_a_frozen_driver_is_replaced_and_one_frozen_under_a_killed_launcher_ends_too(tmp_path):
    with Run(write_study(tmp_path, "repetitions = 100\n"), "virtual", *SLOWLY) as run:
        run.next("answered")
        (frozen := run.child("display")).suspend()
        run.next("driver_lost", driver="display")
        assert run.next("answered")["attempt"] == 2 and not is_alive(frozen)
        run.child("observer").suspend()
        run.children()
        run.process.kill()
        assert run.end() == -signal.SIGKILL


def test_a_real_rig_never_falls_back_to_the_virtual_one(tmp_path):
    (tmp_path / "rig.toml").touch()
    arguments = ["run", write_study(tmp_path), "--participant", "P01", "--rig"]
    assert "display driver could not start" in psyrig(*arguments, tmp_path / "rig.toml", env={"DISPLAY": ""}, status=1)
    assert "Add --simulate" in psyrig(*arguments, "virtual", status=1)
    write_study(tmp_path, "practice = 1")  # nothing was asked, so the study may still change
    psyrig(*arguments, "virtual", "--simulate")


def test_a_file_that_the_system_refuses_the_controller_is_explained(tmp_path):
    (tmp_path / "data" / ".P01.lock").mkdir(parents=True)
    said = psyrig("run", write_study(tmp_path), *SIMULATE, "--participant", "P01", status=1)
    assert ".P01.lock: Is a directory. Check the path" in said


def test_an_export_overwrites_only_an_export(tmp_path):
    psyrig("run", write_study(tmp_path), *SIMULATE, "--participant", "P1")
    (table := tmp_path / "stimuli.csv").write_text("name,file\n")
    assert "not overwritten" in psyrig("export", tmp_path, "--out", table, status=1)
    for name in ["a.csv", "a.csv", "a.xlsx", "a.xlsx"]:
        psyrig("export", tmp_path, "--out", tmp_path / name)
    assert table.read_text() == "name,file\n"


def test_earlier_participants_are_copied_into_the_journal_and_simulated_ones_never_steer_a_real_session(tmp_path):
    study = write_study(tmp_path, '[adaptive]\nresponses = 6\nstart_from = "data"', "abcde", "bayes")
    for participant in ("P1", "P2"):
        psyrig("run", study, *SIMULATE, "--participant", participant)
    first, second = (events(tmp_path / "data" / f"{name}.sqlite", "started")[0] for name in ("P1", "P2"))
    responses = [[row["shown"].split("|"), row["chosen"]] for row in exported(tmp_path / "data" / "P1.sqlite")]
    assert not first["earlier"] and second["earlier"] == {"/": {first["session"]: responses}}
    (tmp_path / "data" / "broken.sqlite").write_text("no journal")
    (plan := Plan.read(study, None)).inspect()
    assert [len(own) for own in plan.earlier["/"].values()] == [6, 6] and "without broken" in plan.findings.notes[0]
    (plan := Plan.read(study, None)).inspect(replaces="P1")
    assert list(plan.earlier["/"]) == [second["session"]]
    (plan := Plan.read(study, None)).inspect(simulated=False)
    assert not plan.earlier


def test_a_session_resumes_after_the_folder_that_it_started_from_has_gone(tmp_path):
    study = write_study(tmp_path, "[adaptive]\nresponses = 4", "abcde", "bayes")
    simulate(planned(study), tmp_path / "pilot", "P0")
    study.write_text(f'{study.read_text()}\nstart_from = "pilot"')
    simulate(planned(study), tmp_path / "data", "P1")
    command("control", "undo", "--journal", tmp_path / "data" / "P1.sqlite")
    (tmp_path / "pilot").rename(tmp_path / "archive")
    assert "Finished" in psyrig("run", study, *SIMULATE, "--participant", "P1")
    assert "does not exist" in refusal("check", study)


@pytest.mark.parametrize("odd", ["study", "file", "data", "participant", "replaces"])
def test_a_name_that_is_not_utf_8_is_refused_with_its_bytes(tmp_path, odd):
    names = {"study": "s", "file": "study", "data": "data", "participant": "P1", "replaces": ""}
    names[odd] = os.fsdecode(b"gr\xfcn")
    study = write_study(tmp_path / names["study"]).rename(tmp_path / names["study"] / f"{names['file']}.toml")
    options = [
        "--data",
        tmp_path / names["data"],
        "--participant",
        names["participant"],
        "--replaces",
        names["replaces"],
    ]
    assert re.search(r"gr\\(x|udc)fcn", refusal("run", study, *SIMULATE, *options))


def test_two_studies_in_one_folder_share_neither_sessions_nor_slots(tmp_path):
    study = write_study(tmp_path)
    (other := tmp_path / "other.toml").write_text(study.read_text())
    for file in (study, other):
        psyrig("run", file, *SIMULATE, "--participant", "P1")
    assert [path.parent.name for path in sorted(tmp_path.glob("*/P1.sqlite"))] == ["data", "other-data"]
    shared = ["--data", tmp_path / "data"]
    assert "of the study 'study'" in psyrig("run", other, *SIMULATE, "--participant", "P1", *shared, status=1)
    psyrig("run", other, *SIMULATE, "--participant", "P2", *shared)
    assert {(row["study"], row["slot"]) for row in exported(tmp_path / "data")} == {("study", "1"), ("other", "1")}


def test_a_screen_or_a_speaker_that_is_in_use_is_not_drawn_or_played_over(tmp_path):
    def booth(screen, output):
        return Rig(display={"screen": screen}, audio={"device": "UFX", "speakers": {"C": output}})

    (rig := tmp_path / "rig.toml").write_text('[audio]\ndevice = "UFX"\nspeakers = { L = 1, R = 2 }')
    with claiming(booth(0, 2), ["display", "audio"]), claiming(booth(1, 3), ["display", "audio"]):
        assert "is in use" in psyrig("run", write_study(tmp_path), "--rig", rig, "--participant", "P2", status=1)
        assert "Output 2 of 'UFX' is in use" in psyrig("calibrate", "speakers", "--rig", rig, status=1)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("remove", [Path.unlink, lambda journal: shutil.rmtree(journal.parent)], ids=["file", "folder"])
def test_a_journal_that_is_deleted_under_its_session_loses_no_response(tmp_path, remove):
    with Run(write_study(tmp_path, "repetitions = 100\n"), "virtual", *SLOWLY) as run:
        run.next("answered", question=2)
        remove(run.journal)
        wait_until(lambda: "written anew" in run.output)
        run.next("noted")
        last = run.next("answered")["question"]
        psyrig("control", "stop")
        assert run.end() == 0
    assert [int(row["question"]) for row in exported(run.journal)][:last] == list(range(1, last + 1))


def test_the_closing_line_says_that_the_data_folder_was_moved(tmp_path):
    with Run(write_study(tmp_path, "repetitions = 100\n"), "virtual", *SLOWLY) as run:
        run.next("answered", question=2)
        run.journal.parent.rename(tmp_path / "moved")
        run.process.send_signal(signal.SIGINT)
        assert run.end() == 0
        assert "P01.sqlite, which was moved from" in run.output and "its new folder with --data" in run.output
    assert len(exported(tmp_path / "moved")) >= 2
