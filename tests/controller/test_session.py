import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyrig.controller.procedures.adaptive_questions import AdaptiveQuestions
from psyrig.protocol.messages import Declined, Failed, Online, Ready
from psyrig.records.tables.responses import results
from psyrig.records.tables.rows import session_rows
from support.core import Booth, asking, booth, make_session
from support.sessions import wait_until

BOX = {"buttons": [{"type": "cedrus", "port": "COM3", "choices": [1, 7]}]}


def outcome(found):
    rows, _ = results(session_rows(found.log))
    return [(row["question"], row["group"], row["shown"], row["positions"], row["chosen"]) for row in rows]


def test_a_session_has_instructions_practice_blocks_breaks_and_an_end():
    found = booth("abcd", ["pop", "jazz"], design={"practice": 2, "break_every": 4}).finish()
    assert found.screens() == ["instructions", "practice", "practice_over", "block", "rest", "block", "rest", "end"]
    assert [answer.block for answer in found.events("answered")] == [0] * 2 + [1] * 6 + [2] * 6
    assert len(outcome(found)) == 12
    assert {answer.expected for answer in found.events("answered")} == {14}
    assert [event.number for event in found.log] == list(range(1, len(found.log) + 1))


def test_every_string_can_be_replaced_and_other_braces_stay():
    text = {"instructions": "{question} {ikke} {0} æøå", "proceed": "押す", "labels": ["甲", "乙"], "end": "Tak"}
    found = booth("ab", text=text, blocks={"attributes": [{"name": "width", "word": "bred"}]})
    assert (found.presentation.text, found.presentation.footer) == ("Which bred? {ikke} {0} æøå", "押す")
    found.to_question()
    assert [item.label for item in found.presentation.items] == ["甲", "乙"]
    assert found.finish().presentation.text == "Tak"


def test_a_message_names_its_block_and_the_display_is_told_of_every_word():
    blocks = {"attributes": [{"name": "width", "word": "幅"}]}
    found = booth("ab", ["ポップ", "jazz"], question="Which?", text={"block": "{attribute}: {group}"}, blocks=blocks)
    assert {"幅", "ポップ"} <= set(found.session.presentations.stage().texts)
    assert [shown.text for shown in found.finish().events("shown")[1:3]] == ["幅: ポップ", "幅: jazz"]


def test_the_first_message_can_be_read_and_not_yet_answered_until_every_driver_is_there():
    found = Booth(*make_session(), join=False)
    found.report("display", Online(facts={}))
    preview = found.presentation
    found.present()
    found.press()
    assert not found.events("continued") and not preview.footer
    found.report("audio", Online(facts={}))
    assert found.screens() == ["starting", "instructions"] and found.presentation.text == preview.text


def test_the_start_waits_for_the_slowest_driver_and_for_the_pause():
    found = asking(design={"pause_s": 0.5}, sound={"gap_s": 0.25})
    assert [(item.onset_s, item.duration_s) for item in found.presentation.items] == [(0, 2), (2.25, 2)]
    found.report("display", Ready(cue=found.presentation.cue, earliest_s=found.now_s))
    assert found.start_s is None
    found.report("audio", Ready(cue=found.presentation.cue, earliest_s=found.now_s + 3))
    assert found.start_s >= found.now_s + 3
    found.answer()
    found.ready()
    assert found.start_s == found.now_s + 0.5


def test_interval_and_side_are_recorded_apart_and_the_side_changes_only_between_blocks():
    rows = session_rows(booth("abc", ["pop", "jazz"]).finish(choose=lambda items: items[1]).log)
    found = [(row["block"], row["chosen_interval"], row["first_side"], row["chosen_side"]) for row in rows]
    assert found == [(1, 2, "left", "right")] * 3 + [(2, 2, "right", "left")] * 3
    assert all(row["chosen"] == row["second"] for row in rows)


def test_the_first_interval_is_a_on_either_side():
    for slot in range(4):
        assert [item.label for item in asking(slot=slot).presentation.items] == ["A", "B"]


def test_only_a_press_inside_the_window_counts():
    found = asking()
    found.ready()
    found.press(0, after_s=1)  # during the first sound
    found.played("audio")
    found.played("display")
    found.press(0, time_s=found.now_s - 0.001, after_s=0)  # made just before the end, and slow to arrive
    found.press(None)
    found.press(5)
    found.press(0, cue=found.presentation.cue - 1)
    assert not found.events("answered") and len(found.events("ignored")) == 4
    found.press(1, after_s=0.25)
    (answer,) = found.events("answered")
    assert (answer.chosen, answer.response_time_s) == (answer.shown[1], pytest.approx(3.25))


def test_a_repeated_message_cannot_answer_the_next_question():
    found = asking(sounds=False)
    cue = found.presentation.cue
    found.answer()
    found.present()
    found.press(0, cue=cue)
    assert len(found.events("answered")) == 1


def test_a_press_that_overtakes_a_report_waits_for_it_and_inherits_its_disturbance():
    found = asking()
    found.ready()
    found.played("display")
    found.press(1, after_s=0.01)
    found.press(0, after_s=0.01)
    assert not found.events("answered")
    found.played("audio", underruns=2)
    (answer,) = found.events("spoilt")
    assert (answer.chosen, answer.underruns, answer.clean) == (answer.shown[1], 2, False)


def test_a_double_press_does_not_skip_a_message():
    found = booth()
    found.present()
    found.press(after_s=0.1)
    assert not found.events("continued")


def test_a_stuck_key_cannot_fill_the_journal():
    found = asking()
    found.present()
    for _ in range(500):
        found.press(None)
    assert len(found.events("ignored")) == 20


def test_a_lost_driver_pauses_and_its_return_asks_the_same_question_again():
    found = asking()
    found.present()
    found.report("audio", Failed(reason="unplugged"))
    assert found.screens()[-1] == "paused" and not found.presentation.items
    found.present()
    found.press()
    assert "audio is back" in found.command("resume")
    found.report("audio", Online(facts={}))
    found.answer()
    (asked, _, _), (answer,) = found.events("asked"), found.events("answered")
    assert (answer.shown, answer.positions, answer.question, answer.attempt) == (asked.shown, asked.positions, 1, 2)
    assert found.events("interrupted")[0].reason == "audio was lost"


def test_a_driver_that_returns_does_not_lift_the_experimenters_pause():
    found = asking()
    assert not found.command("pause") and found.command("pause") == "The session is already paused."
    found.report("display", Failed(reason="closed"))
    found.report("display", Online(facts={}))
    assert found.presentation.expects == "nothing"
    found.command("resume")
    assert found.presentation.expects == "choice"


def test_a_declined_sound_is_never_started_and_waits_for_the_experimenter():
    found = asking()
    cue = found.presentation.cue
    found.report("audio", Declined(cue=cue, reason="too loud"))
    found.report("display", Ready(cue=cue, earliest_s=0))
    assert found.start_s is None and found.events("paused")[0].reason == "too loud"


def test_undo_retracts_without_erasing_and_reaches_back_across_a_block():
    found = booth("ab", ["pop", "jazz"])
    assert found.command("undo") == "There is no response to undo."
    found.answer(choose=lambda items: items[0])
    found.to_question()
    found.command("undo")
    found.to_question()
    assert found.events("shown")[-1].text.startswith("Part 1 of 2")
    rows = session_rows(found.finish(choose=lambda items: items[1]).log)
    assert [(r["question"], r["group"], r["chosen_interval"], r["retracted"], r["attempt"]) for r in rows] == [
        (1, "pop", 1, True, 1),
        (1, "pop", 2, False, 2),
        (2, "jazz", 2, False, 2),
    ]


def test_commands_are_journalled_with_their_sender():
    found = asking()
    for action in ["repeat", "note", "resume", "stop", "pause"]:
        found.command(action, "sneezed")
    by = [event.kind for event in found.log if getattr(event, "by", "") == "the experimenter"]
    assert by == ["repeated", "noted", "refused", "stopped", "refused"]
    assert found.session.over and found.screens()[-1] == "stopped"


def test_escape_stops_the_session():
    found = asking()
    found.press(action="stop")
    assert found.session.over and not found.events("finished")


def test_the_button_test_takes_only_the_button_that_it_names():
    found = booth(rig=BOX)
    for position in (0, 1):
        found.present()
        found.press(1 - position, driver="buttons")
        found.press(position, driver="display")
        assert found.screens()[-1] == f"test buttons {position + 1}"
        found.press(position, driver="buttons")
    assert found.screens()[-1] == "instructions"


def test_a_box_in_each_hand_is_tested_for_its_own_positions():
    left, right = ({"type": "pst", "port": f"COM{n}", "choices": [1], "first_position": n} for n in (1, 2))
    found = booth(rig={"buttons": [left, right]})
    for position, driver in enumerate(["buttons", "buttons-2"]):
        found.present()
        found.press(position, driver=driver)
    assert found.screens() == ["test buttons 1", "test buttons-2 2", "instructions"]


def test_a_resumed_sampler_catches_up_before_the_open_question_is_asked_again(monkeypatch):
    found, asked_for = asking("abcdef", sounds=False, slots=6, design={"sampler": "random"}), []
    found.answer()
    monkeypatch.setattr(AdaptiveQuestions, "next", lambda self: asked_for.append(len(self.sampler.responses)))
    Booth(found.started, found.opened, found.log, join=False).session.sequencer.next_question()
    assert asked_for == [1]


def test_the_drivers_hear_of_an_adaptive_set_before_the_answer_that_leads_to_it():
    found, ahead = (
        asking([f"s{i}" for i in range(40)], sounds=False, slots=8, design={"sampler": "bayes"}) for _ in range(2)
    )
    ahead.answer()
    following = {item.source for item in ahead.presentation.items}
    wait_until(lambda: following <= set(found.look_ahead()), "the next set", patience_s=30)


def test_a_sitting_ends_the_run_and_the_next_run_goes_on():
    found = booth("ab", ["w", "x", "y"], blocks={"per_sitting": 2}).finish()
    assert len(outcome(found)) == 2 and found.events("stopped")[0].by == "the end of the sitting"
    assert len(outcome(found.restarted().finish())) == 3


def test_undoing_the_first_answer_of_a_sitting_does_not_end_it():
    found = booth("abc", ["x", "y"], blocks={"per_sitting": 1}).finish().restarted()
    found.answer()
    found.command("undo")
    assert found.presentation.question == 4


MISHAPS = st.lists(
    st.sampled_from(["answer"] * 5 + ["present", "crash", "torn", "lose", "pause", "undo", "repeat"]), max_size=30
)


@given(MISHAPS, st.booleans(), st.integers(0, 3))
def test_no_run_of_mishaps_changes_the_questions_or_the_answers(mishaps, sounds, slot):
    events = make_session("abcd", ["pop", "jazz"], sounds=sounds, slot=slot, design={"practice": 2, "break_every": 4})
    found = Booth(*events)
    for mishap in mishaps:
        if found.session.over:
            break
        match mishap:
            case "answer":
                found.answer()
            case "present":
                found.present()
            case "crash":
                found = found.restarted()
            case "torn":
                found = Booth(*events, found.log[:-1])
            case "lose":
                found.report("display", Failed(reason="gone"))
                found.report("display", Online(facts={}))
            case "pause":
                found.command("pause")
                found.command("resume")
            case _:
                found.command(mishap)
    assert outcome(found.finish()) == outcome(Booth(*events).finish())


def test_a_slow_click_cannot_undo_or_repeat_what_came_meanwhile():
    found = booth()
    found.answer()
    found.answer()
    assert "now to question 2, not 1" in found.command("undo", question=1)
    assert "no longer" in found.command("repeat", question=2)
    assert "another is running" in found.command("stop", session="yesterday's")
    assert not found.command("undo", question=2)


def test_a_block_that_ends_short_of_its_precision_is_noted_once():
    def notes(**adaptive):
        found = booth("abcdef", "xy", design={"sampler": "bayes"}, adaptive=adaptive)
        for _ in range(3):
            found.answer()
        return [note.text for note in found.restarted().finish().events("noted")]

    first, second = notes(precision=0.99, responses=3)
    assert first.startswith("Block 1 ended at its limit, after 3 responses") and "and not 0.99" in first
    assert second.startswith("Block 2")
    assert notes(responses=3) == []
    assert "claims no precision" in notes(precision=0.7, responses=100)[0]  # this participant never errs
