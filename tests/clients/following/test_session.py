"""The Python client, `psyrig watch` and `psyrig control`."""

import json
import subprocess
import sys

import pytest

from psyrig.clients import Session, read_responses
from psyrig.protocol.events import Answered, Finished, Noted
from psyrig.study.errors import UserError
from support.desk import Booth, Command, invite, write_pictures
from support.manual import run_example
from support.sessions import Run, events, psyrig


def test_a_script_and_the_terminal_follow_and_steer_a_session_through_a_stop(tmp_path, monkeypatch):
    with Booth(write_pictures(tmp_path, "abc", repetitions=1)) as booth, Command("watch", "--follow") as always:
        always.says("Waiting for a session")
        run = booth.begin()
        with Session() as session, Command("watch", "--json") as watch:
            assert session.responses().empty and "chosen" in session.responses()
            first, second = booth.answer(0), booth.answer(1)
            next(event for event in session.events(after=first["number"]) if isinstance(event, Answered))
            assert list(session.responses().chosen) == [first["chosen"], second["chosen"]]
            session.command("undo")
            assert list(session.responses().chosen) == [first["chosen"]]
            assert list(session.responses(everything=True).retracted) == [False, True]
            session.command("note", "clear\x1b[2J")
            with pytest.raises(UserError, match="not paused"):
                session.command("resume")
            with pytest.raises(UserError, match="at most 4000 characters"):
                session.command("note", "x" * 4001)
            watch.says('"kind": "refused"')
            psyrig("control", "stop", "--journal", booth.journal)
            assert watch.end() == run.end() == 0
            assert [json.loads(line) for line in watch.output.splitlines()] == events(booth.journal)
            assert [event.number for event in session.events(after=3)] == [e["number"] for e in events(booth.journal)][
                3:
            ]

        run = booth.begin()
        session = Session(booth.journal)  # the earlier stop is history, and does not end this one
        booth.answer(), booth.answer()
        assert any(isinstance(event, Finished) for event in session.events()) and run.end() == 0
        said = always.says("Finished")
        numbers = [int(line.split()[0]) for line in said.splitlines() if not line.startswith("Waiting")]
        assert numbers == sorted(set(numbers)) and "Note by local: clear [2J" in said

    finished = Session(tmp_path / "data")
    assert [event.text for event in finished.events() if isinstance(event, Noted)] == ["clear\x1b[2J"]
    assert len(finished.responses()) == 3 and finished.responses().equals(read_responses(tmp_path))
    with pytest.raises(UserError, match="not running"):
        finished.command("pause")

    monkeypatch.chdir(tmp_path)
    names = run_example("with Session(")
    assert len(names["table"]) == 3 and names["table"].equals(names["everyone"])


def test_several_sessions_are_told_apart_and_a_killed_one_is_reported(tmp_path):
    study, slowly = write_pictures(tmp_path), ("--simulate", "--speed", "0.01")
    with Run(study, "virtual", *slowly, participant="Ann") as ann:
        ann.next("shown")
        with Session(invite(tmp_path, "desk", "monitor", 1)) as invited:  # this rig fixes no port
            assert invited.started.participant == "Ann"
        with Run(study, "virtual", *slowly, participant="Bob") as bob:
            bob.next("shown")
            said = psyrig("control", "pause", status=1)
            assert "--participant" in said and "Ann" in said and "Bob" in said
            with pytest.raises(UserError, match=r"only of (Ann, Bob|Bob, Ann)"):
                Session(participant="Eve")
            psyrig("control", "pause", "--participant", "bob")
            assert events(bob.journal, "paused") and not events(ann.journal, "paused")
            session, seen = Session(participant="Ann"), []
            ann.child("controller").kill()
            with pytest.raises(UserError, match="ended in mid-session"):
                seen.extend(event.number for event in session.events())
            assert seen == [event["number"] for event in events(ann.journal)]


def test_the_terminal_clients_load_no_numerical_library():
    code = "import sys, psyrig.clients.following.session, psyrig.clients.following.terminal; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "matplotlib"} & set(loaded.split())
