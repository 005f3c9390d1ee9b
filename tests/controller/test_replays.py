"""What a participant may hear again: replays, familiarisation, and the later picks from a set of sounds."""

import pytest

from psyrig.controller import samplers
from psyrig.controller.procedures.adaptive_questions import AdaptiveQuestions
from psyrig.records.tables.rows import session_rows
from psyrig.study.adaptive import Adaptive
from support.core import asking, booth


def test_replays_are_limited_and_logged():
    found = asking(design={"replays": 1})
    first = found.presentation
    found.present()
    found.press(None, action="play")
    assert (found.presentation.items, first.replay_label, found.presentation.replay_label) == (
        first.items,
        "Play again",
        "",
    )
    found.ready()
    found.press(0, after_s=0.5)  # the window is shut again while the sounds play
    found.played("audio", underruns=1)
    found.played("display")
    found.press(None, action="play")
    found.press(0)
    (answer,) = found.events("spoilt")
    assert (answer.replays, answer.attempt, answer.underruns, len(found.events("replayed"))) == (1, 1, 1, 1)


def test_familiarisation_plays_each_group_once_before_its_first_block():
    attributes = [{"name": "wide"}, {"name": "bright"}]
    found = booth("abc", ["pop", "jazz"], design={"familiarise": True}, blocks={"attributes": attributes})
    found.present()
    found.press()
    assert sorted(item.source for item in found.presentation.items if item.onset_s is not None) == [0, 1, 2]
    found.present()
    found.press(2, action="play")
    assert [item.position for item in found.presentation.items if item.onset_s is not None] == [2]
    assert found.finish().screens().count("familiarise") == 2


def test_a_larger_set_of_sounds_is_heard_in_full_and_then_has_play_buttons():
    found = asking("abcde", slots=4, design={"practice": 3})
    first = found.presentation
    assert [item.onset_s for item in first.items] == [0, 2.5, 5, 7.5] and first.play_label == "Play"
    found.answer(choose=lambda items: items[1])
    rest = found.presentation
    assert [(i.source, i.position) for i in rest.items] == [
        (i.source, i.position) for i in first.items if i.position != 1
    ]
    assert rest.continues and {item.onset_s for item in rest.items} == {None}
    found = found.restarted()
    found.to_question()
    assert None not in {item.onset_s for item in found.presentation.items}


@pytest.mark.parametrize("sampler", ["bayes", "acm", "random"])
def test_a_fresh_set_that_equals_the_rest_of_the_last_is_played_in_full(sampler, monkeypatch):
    monkeypatch.setattr(samplers.kind(sampler), "new_set", lambda self: range(len(self.responses) % 2, 4))
    found = asking("abcd", slots=4, design={"sampler": sampler}, adaptive={"set_size": 4, "picks": 1, "responses": 6})
    for answered in range(6):
        assert not found.presentation.continues and None not in {item.onset_s for item in found.presentation.items}
        found.answer()
        if answered == 2:
            found = found.restarted()
            found.to_question()
    assert [(len(answer.shown), answer.pick) for answer in found.events("answered")] == [(4, 1), (3, 1)] * 3


@pytest.mark.parametrize(("continues", "following"), [(True, 4), (False, 2)])
def test_the_journal_and_not_the_set_tells_a_sampler_how_far_a_ranking_is(continues, following):
    questions = AdaptiveQuestions("random", Adaptive(set_size=4, picks=2), 4, False, "", foresee=False)
    questions.record([0, 1, 2, 3], 0, 1.0, continues=False)
    questions.record([1, 2, 3], 1, 1.0, continues=continues)
    assert (len(questions.next()), questions.continues) == (following, not continues)


def test_play_buttons_keep_to_a_limit_on_replays_and_a_grid_has_no_sides():
    found = asking("abcd", slots=3, design={"practice": 2, "replays": 1})
    for _ in range(2):
        found.present()
        found.press(0, action="play")
    assert (len(found.events("replayed")), found.presentation.play_label) == (1, "")
    found.press(0)
    found.answer()
    assert [(row["first"] is None, row["first_side"]) for row in session_rows(found.log)] == [
        (True, None),
        (False, None),
    ]


@pytest.mark.parametrize("slots", [2, 3])
def test_no_replays_means_none_and_the_rest_of_a_set_is_then_played_again(slots):
    found = asking("abcd", slots=slots, design={"practice": 2, "replays": 0})
    for _ in range(2):
        assert None not in {item.onset_s for item in found.presentation.items}
        assert not found.presentation.play_label and not found.presentation.replay_label
        found.present()
        found.press(found.presentation.items[0].position, action="play")
        found.press(found.presentation.items[0].position)
    assert not found.events("replayed") and len(found.events("answered")) == 2


@pytest.mark.parametrize(("slots", "replays"), [(2, 0), (3, 30)])
def test_by_default_only_larger_sets_of_sounds_are_replayed_and_without_limit(slots, replays):
    found = asking("abcd", slots=slots, design={"practice": 1})
    for _ in range(30):
        found.present()
        found.press(0, action="play")
    assert len(found.events("replayed")) == replays


def test_later_picks_among_sounds_are_as_disturbed_as_the_hearing_that_they_rest_on():
    found = asking("abcde", slots=4, design={"practice": 4})
    found.ready()
    found.played("display")
    found.played("audio", late=True)
    found.press(0)
    for _ in range(3):
        found.answer()
    assert [(answer.pick, answer.clean) for answer in found.events("answered")] == [
        (1, False),
        (2, False),
        (3, False),
        (1, True),
    ]
