"""The methods say of a design what its sessions did."""

import re
from collections import Counter

import pandas as pd
import pytest

from psyrig.clients.report.sessions import Sessions
from support.core import Booth, make_session

ROWS = pd.DataFrame([{"clean": 1, "dropped_frames": 0, "underruns": 0, "late": 0, "replays": 0}])
ATTRIBUTES = ["wide", "bright", {"name": "liked", "question": "Which do you like?", "last": True}]


@pytest.mark.parametrize(
    ("session", "said", "unsaid"),
    [
        (
            {"groups": ("pop", "jazz"), "blocks": {"by": "song", "attributes": ATTRIBUTES}},
            [
                "“Which wide?” “Which bright?” “Which do you like?”",
                "grouped by song (jazz and pop)",
                "6 blocks",
                "the attributes and of the groups within each attribute followed a Williams square",
                "liked always came last",
            ],
            ["practice", "replay,", "freely"],
        ),
        ({"blocks": {"attributes": ATTRIBUTES[1:]}}, ["a fixed order"], ["square"]),
        (
            {"groups": "xy", "blocks": {"by": "song", "attributes": ATTRIBUTES[:2], "interleave": True}},
            ["shuffled together", "2 blocks", "of the attributes followed"],
            ["of the groups"],
        ),
        (
            {"design": {"familiarise": True, "practice": 3, "replays": 2}},
            ["listened to freely", "up to 3 trials", "allowed 2 replays", "s apart"],
            ["blocks"],
        ),
        ({"design": {"switching": True}}, ["switched"], ["s apart"]),
        ({"sounds": False, "picture": {"reference": "flicker"}}, ["for 0.1 s each"], ["Sounds"]),
        ({"sounds": False, "picture": {"duration_s": 0.5}}, ["shown for 0.5 s"], []),
    ],
)
def test_the_design(session, said, unsaid):
    methods = " ".join(Sessions([make_session(**session)], []).methods(ROWS))
    assert [words for words in (*said, *unsaid) if words in methods] == said


def test_a_replacement():
    started, _ = make_session()
    sessions = Sessions([[started], [started.model_copy(update={"replaces": "P02"})]], [])
    assert "1 of them took the place of another" in " ".join(sessions.methods(ROWS))
    assert sessions.cautions() == ["P01 took the place of P02, who is left out."]


def test_a_fault_in_a_page_of_ratings_counts_once():
    rows = pd.concat([ROWS.assign(clean=0, underruns=1, shown="a|b", group="", question=1, rating=n) for n in (1, 2)])
    assert "1 audio underrun and 0 late onsets, in 1 presentation" in Sessions([make_session()], []).methods(rows)[1]


def test_each_sentence_on_the_design_is_true_of_what_was_presented():
    design = {"repetitions": 2, "practice": 2, "break_every": 5, "familiarise": True, "replays": 1}
    tables = {"design": design, "blocks": {"by": "song", "attributes": ATTRIBUTES}}
    booths = [Booth(*make_session("abc", ("pop", "jazz"), slot=slot, **tables)).finish() for slot in range(2)]
    booth, answers = booths[0], [each for each in booths[0].events("answered") if each.block]
    orders = [list(dict.fromkeys((a.attribute, a.group) for a in own.events("answered") if a.block)) for own in booths]
    meetings = Counter((each.block, frozenset(each.shown)) for each in answers)
    rests = [booth.log[each.number + 2 :] for each in booth.events("shown") if each.screen == "rest"]
    after_rests = {next(each for each in rest if each.kind == "answered").question - 3 for rest in rests}
    (first := Booth(*make_session("abc", ("pop", "jazz"), **tables))).to_question()
    truths = {
        r"2 participants gave 1 response for this analysis": lambda: True,
        r"Each block compared (\d) stimuli in pairs, one after another": lambda n: (
            len({name for each in answers for name in each.shown}) == int(n)
            and [item.onset_s for item in first.presentation.items] == [0, 2.5]
        ),
        r"The attributes were (\w+), (\w+) and (\w+)": lambda *names: {*names} == {each.attribute for each in answers},
        r"The questions were (.*”) Every pair came (\d) times": lambda questions, n: (
            first.presentation.text in questions and {*meetings.values()} == {int(n)} and len(meetings) == 6 * 3
        ),
        r"The stimuli were grouped by song \((\w+) and (\w+)\)": lambda *names: {*names} == {a.group for a in answers},
        r"There were (\d) blocks, in 1 sitting": lambda n: len(orders[0]) == int(n),
        r"The order of the attributes and of the groups within each attribute followed a Williams square": lambda: (
            {own[0][0] for own in orders} == {"wide", "bright"} and orders[0] != orders[1]
        ),
        r"Outside that square, (\w+) always came last": lambda name: (
            {a for own in orders for a, _ in own[4:]} == {name}
        ),
        r"Each group of sounds could be listened to freely before its first block": lambda: (
            booth.screens().count("familiarise") >= 2
        ),
        r"A practice of up to (\d) trials came first, and was not analysed": lambda n: (
            answers[0].question == int(n) + 1
        ),
        r"A question allowed 1 replay": lambda: bool(first.presentation.replay_label),
        r"A break was offered every (\d) questions of a block": lambda n: {q % 6 for q in after_rests} == {int(n)},
    }
    sentences = Sessions([own.log for own in booths], []).methods(ROWS)[0].removesuffix(".").split(". ")
    for sentence, (pattern, holds) in zip(sentences, truths.items(), strict=True):
        assert (found := re.fullmatch(pattern, sentence)) and holds(*found.groups()), sentence
