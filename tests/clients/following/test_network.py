"""A rig, two desks and a response box on four machines, which are network namespaces."""

import json
import statistics
from contextlib import ExitStack

from psyrig.protocol.clock import now
from support.desk import Booth, invite, write_pictures
from support.hosts import hosts
from support.sessions import events, wait_until

CUT_OFF_S = 30


def clock_reports(journal):
    return [event for event in events(journal, "clock_estimated") if event["driver"] == "buttons"]


def test_late_and_cut_off_clients_miss_nothing_and_a_foreign_clock_is_mapped(tmp_path, monkeypatch):
    study = write_pictures(tmp_path / "study", repetitions=100)
    with (
        hosts(tmp_path, 4) as (rig, early, late, box),
        Booth(study, 'listen = "0.0.0.0"\nremote = ["buttons"]') as booth,
        ExitStack() as stack,
    ):
        monkeypatch.setenv("PSYRIG_HOME", str(rig.home))
        box.offset_s, box.drift_ppm = 3600, 100

        def join(host, name, role, *arguments):
            file = invite(host.home, name, role, booth.port, host.rig_address)
            return stack.enter_context(host.start(*arguments, "--connect", file))

        driver = join(box, "box", "driver", "driver", "buttons", "--rig", booth.rig)
        run = booth.start(preexec_fn=rig.enter)
        booth.go_on()
        cut = join(early, "early", "monitor", "watch", "--json")
        answers = [booth.answer()]
        cut.says('"answered"')
        with early.cut_off():
            cut_s, heard = now(), len(events(booth.journal))
            while now() < cut_s + CUT_OFF_S:
                answers.append(booth.answer(len(answers) % 2, after_s=0.4))
            assert len(cut.output.splitlines()) <= heard
        joiner = join(late, "late", "monitor", "watch", "--json")
        answers.append(booth.answer())
        for client in (cut, joiner):
            client.says('"answered"', times=len(answers))
        wait_until(lambda: len(clock_reports(booth.journal)) > 1)

        assert join(late, "boss", "experimenter", "control", "stop").end() == 0
        assert cut.end() == joiner.end() == run.end() == 0
        journal = events(booth.journal)
        assert len(journal) > 200 and not events(booth.journal, "driver_lost")
        for client in (cut, joiner):
            assert [json.loads(line) for line in client.output.splitlines()] == journal

        clocks = clock_reports(booth.journal)
        errors_s = [clock["offset_s"] - (clock["time_s"] - box.clock(clock["time_s"])) for clock in clocks]
        presses_s = [abs(answer["pressed_s"] - answer["true_s"]) for answer in answers]  # the pad stamps whole ms
        print(f"clock errors {errors_s}, drift {clocks[-1]['drift_ppm']}, press {statistics.median(presses_s)}")
        assert max(map(abs, errors_s)) < 0.001 and statistics.median(presses_s) < 0.001
        assert abs(clocks[-1]["drift_ppm"] + 100) < 25 and clocks[-1]["uncertainty_s"] > 0

        driver.says("Waiting for a session")
        booth.start(participant="P02", preexec_fn=rig.enter)
        assert booth.run.next("driver_joined", driver="buttons")["facts"]["invitation"] == "box"
        with box.cut_off():
            booth.run.next("driver_lost", driver="buttons")
            driver.says("Waiting for a session", times=driver.output.count("Waiting for a session") + 1)
        booth.run.next("driver_joined", driver="buttons")
