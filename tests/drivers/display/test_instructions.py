"""The keys that the default instructions name do answer the first question."""

import pytest

from psyrig.drivers.display.answers import keys
from support.core import Booth, make_session

ARROWS, PRINTED = "the left or the right arrow key", "the letter or number on it"


@pytest.mark.parametrize(
    ("session", "words", "named"),
    [
        ({}, ARROWS, ["LEFT", "RIGHT"]),
        ({"sounds": False}, ARROWS, ["LEFT", "RIGHT"]),
        ({"design": {"response": "tie"}}, PRINTED, "AB3"),
        ({"sounds": False, "design": {"response": "grade"}}, PRINTED, "1234567"),
        ({"sounds": False, "design": {"response": "tie"}}, "To answer, click your choice.", []),
        ({"rig": {"buttons": [{"type": "cedrus", "port": "x", "choices": [1, 2], "test": False}]}}, "response box", []),
    ],
)
def test_they_say_how_to_answer(session, words, named):
    booth = Booth(*make_session(**session))
    assert words in booth.presentation.text and ("Wait until" in booth.presentation.text) == booth.started.sequential
    booth.to_question()
    meanings = keys(booth.presentation, [(0, 0), (100, 0)])
    assert [meanings[key][:2] for key in named] == [("choose", position) for position in range(len(named))]
