"""From events to what the page says."""

import random
import re
from io import BytesIO
from statistics import geometric_mean

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest, ttest_1samp

from psyrig.clients.demo import write_example
from psyrig.clients.monitor import guessing
from psyrig.clients.monitor.booth import places
from psyrig.clients.monitor.glance import group_precision, overview
from psyrig.clients.monitor.judge import Judge
from psyrig.clients.monitor.painter import paint
from psyrig.clients.monitor.state import State
from psyrig.clients.monitor.thumbnails import thumbnail
from psyrig.clients.monitor.time_left import progress
from psyrig.clients.monitor.view import view
from psyrig.controller.sequencer import replayed
from psyrig.protocol import events
from psyrig.protocol.items import Item
from psyrig.records.record import Record
from psyrig.scaling.attention import choice_share
from psyrig.scaling.bayes import model
from psyrig.study.display import Pattern
from support.core import Booth, make_session, planned, simulate
from support.core import write_study as write_study_of_pictures
from support.desk import write_pictures
from support.story import TODAY, Story
from support.thresholds import DETECTION, ThresholdBooth, write_study


def test_the_speakers_and_buttons_light_while_their_sound_plays():
    (story := Story()).ask()
    for later_s, speakers, active in [(0.2, [], []), (1, ["L", "C"], ["A"]), (2.7, [], []), (4, ["R"], ["B"])]:
        booth = story.view(later_s)["booth"]
        assert [each["name"] for each in booth["speakers"] if each["sounding"]] == speakers
        assert [each["label"] for each in booth["items"] if each["active"]] == active


def test_the_time_left_follows_the_pace_but_not_one_long_wait():
    story = Story()
    for index in range(49):
        story.answer(index % 2)
    low_s, high_s = story.view()["progress"]["left_s"]
    assert 0.8 * 51 * 6 < low_s < 51 * 6 < high_s < 1.2 * 51 * 6
    story.answer(0, after_s=1800)
    assert story.view()["progress"]["left_s"][1] < 1.3 * 50 * 6


def test_the_time_left_to_a_precision_mostly_holds_and_ends_where_the_block_must(tmp_path):
    plan, held = (
        planned(write_study_of_pictures(tmp_path, "[adaptive]\nprecision = 0.9\nresponses = 70", "abcdefgh", "bayes")),
        [],
    )
    for seed in range(3):
        booth = ThresholdBooth(plan, seed).run()
        state, took_s = State(booth.started), [each.elapsed_s for each in booth.events("answered")]
        for event in booth.log[1:]:
            state.apply(event)
            if event.kind == "asked" and (done := len(state.answers)) > 5:
                low_s, high_s = progress(state)["left_s"]
                held.append(low_s <= sum(took_s[done:]) <= high_s)
                assert high_s < 1.6 * (70 - done) * np.mean(took_s)
    assert np.mean(held) > 0.8


def test_the_time_left_is_that_of_this_sitting():
    story = Story(n_stimuli=10)
    story.state.started.blocks.append(story.state.started.blocks[1].model_copy(update={"sitting": 2}))
    story.answer(0)
    assert geometric_mean(story.view()["progress"]["left_s"]) == pytest.approx((100 - 45 - 1) * 6)


def test_silence_counts_from_the_end_of_the_sounds_and_not_in_a_pause():
    (story := Story()).ask()
    assert story.alerts(5 + 29) == [] and story.alerts(5 + 31) == ["silence"]
    story.tell(events.Paused(by="desk"))
    assert story.alerts(1000) == []


def test_one_button_alone_raises_an_alert_until_another_is_pressed():
    story = Story()
    for _ in range(12):
        assert story.alerts() == []
        story.answer(1)
    assert "the right-hand button" in story.view()["alerts"][0]["detail"]
    story.answer(0)
    assert story.alerts() == []


@pytest.mark.parametrize(
    ("kind", "fault", "count"), [("hasty", {"after_s": 0.05}, 5), ("disturbed", {"underruns": 1}, 3)]
)
def test_repeated_faults_raise_an_alert_that_an_undo_can_take_back(kind, fault, count):
    story = Story()
    for index in range(count):
        story.answer(index % 2, **fault)
    assert story.alerts() == [kind]
    story.tell(events.Retracted(by="desk", question=count))
    assert story.alerts() == []


def test_a_device_shows_its_faults_and_the_age_of_each_calibration():
    story = Story()
    facts = {"profile": "speakers-0002-2030-01-01.json", "timing_profile": "timing-0001-2030-05-31.json"}
    story.tell(events.DriverJoined(driver="audio", facts=facts))
    report = {"cue": 0, "question": 1, "onsets_s": [], "end_s": 0, "dropped_frames": 0, "late": False}
    story.tell(*(events.Presented(driver="audio", underruns=2, **report) for _ in range(2)))
    assert [(each["text"], each["warns"]) for each in story.view()["devices"][1]["details"]] == [
        ("4 underruns", True),
        ("0 late", False),
        ("calibrated 151 days ago", True),
        ("timing measured yesterday", False),
    ]
    story.tell(events.DriverLost(driver="audio", reason="unplugged"))
    assert story.alerts() == ["lost"] and story.view()["phase"] == "waiting"


def test_the_bias_of_pairs_has_wilsons_interval_and_that_of_sets_covers_no_bias():
    expected = binomtest(14, 20).proportion_ci(method="wilson")
    assert choice_share([(1, 2)] * 14 + [(0, 2)] * 6) == pytest.approx((0.7, *expected, 20), abs=1e-4)
    draw = random.Random(0)
    found = [choice_share([(draw.randrange(size), size) for size in (8, 7, 3) * 20]) for _ in range(1000)]
    assert 930 < sum(each.low < 0.5 < each.high for each in found) < 970


@pytest.mark.parametrize(("n_stimuli", "responses"), [(2, 1), (12, 40), (60, 1100)])
def test_figures_are_made_for_few_and_many_stimuli(n_stimuli, responses):
    story, draw = Story(n_stimuli), random.Random(0)
    for _ in range(responses):
        pair = draw.sample(range(n_stimuli), 2)
        story.answer(int(pair[1] + draw.gauss(0, n_stimuli / 5) > pair[0]), draw.lognormvariate(0, 0.5), pair=pair)
    painting = paint(story.state)
    assert painting.results["figures"] == ["scale", "matrix", "times"]
    assert responses < 1000 or painting.results["precision"] > 0.8
    assert all(len(figure) < 300_000 for figure in painting.figures.values())


def followed(booth):
    state = State(booth.started)
    for event in booth.log[1:]:
        state.apply(event)
    return state


def test_the_precision_is_the_samplers_own_and_the_population_is_fitted_once(monkeypatch):
    draw, judge, fits, fit = random.Random(0), Judge(), [], model.population_of
    started, opened = make_session("abcde", design={"sampler": "bayes"}, adaptive={"responses": 50})
    pairs = [draw.sample("abcde", 2) for _ in range(60)]
    people = {who: [(pair, draw.choice([*pair, *[min(pair)] * 3])) for pair in pairs] for who in "pq"}
    booth = Booth(started.model_copy(update={"earlier": {"/": people}}), opened)
    monkeypatch.setattr(model, "population_of", lambda *given: fits.append(1) or fit(*given))
    for step in (lambda: [booth.answer() for _ in range(6)], lambda: booth.command("undo"), booth.answer):
        step()
        assessment = booth.session.sequencer._procedure(1).questions.sampler.assessment()
        assert paint(followed(booth), judge).results["precision"] == assessment.precision > 0
    assert len(fits) == 1  # the session made its own when it began


def test_no_precision_is_shown_across_a_gap_that_cannot_be_measured():
    booth = Booth(*make_session("abcdef", design={"sampler": "bayes"}, adaptive={"precision": 0.7})).finish()
    results, (judged,) = paint(followed(booth)).results, booth.events("judged")
    assert results["precision"] is None and "from {} to {}".format(*judged.gap) in results["precision_note"]


def test_a_finished_session_whose_last_response_is_undone_is_open_again():
    (story := Story()).answer(0)
    story.tell(events.Finished(), events.Retracted(by="desk", question=1))
    assert story.view()["phase"] == "stopped" and story.view()["progress"]["done"] == 0


@pytest.mark.parametrize(
    ("procedure", "figures", "note", "words"),
    [
        (DETECTION + "trials = 12", ["scale", "matrix", "times"], "done after 12 trials", "The answer was “"),
        (DETECTION + 'task = "yes-no"\n[simulation]\nvalues = 9', ["scale", "matrix", "times"], "at a limit", "“"),
        ('task = "yes-no"\ntime_limit_s = 1\ntrials = 9', ["scale", "times"], "of 9 correct", "“"),
    ],
)
def test_a_procedure_shows_its_own_estimates(tmp_path, procedure, figures, note, words):
    booth = ThresholdBooth.of(tmp_path, procedure).run()
    state = State(booth.started)
    for event in booth.log[1:]:
        state.apply(event)
        shown = view(state, event.time_s, TODAY)
    results = paint(state).results
    ((value,), (own,)) = results["values"], booth.estimates()
    assert (
        results["figures"] == figures and float(value["value"]) == float(f"{own.value:.3g}") and note in value["note"]
    )
    assert value["warns"] == ("limit" in note) and words in shown["answer"]["words"]


def test_the_log_is_not_flooded_and_holds_nothing_that_a_participant_wrote():
    story = Story()
    story.tell(events.Noted(by="desk", text="keep me"), events.Filled(screen="form", values={"remark": "<b>private"}))
    for _ in range(300):
        story.tell(
            events.Adjusted(question=1, position=0, value=1),
            events.Toggled(question=1, pressed_s=0, shows_reference=True),
            events.Onset(cue=1, order=0, onset_s=0),
            events.Triggered(cue=1, code=1, due_s=0, sent_s=0),
            events.Ignored(cue=1, driver="display", button="a", pressed_s=0, reason=events.Objection.EARLY),
        )
    ignored, form, note, *_ = (line["text"] for line in story.view()["log"])
    assert ignored.endswith("(300 times)") and "private" not in form and note.endswith("keep me")


def test_the_sides_are_those_of_the_screen_with_its_centred_rows_and_its_reference():
    started, _ = make_session("abcdefgh", sounds=False, slots=8, picture={"centre_rows": True})
    assert [x for x, _ in places(State(started))[1].values()] == [-1, 0, 1, -0.5, 0.5, -1, 0, 1]
    started, _ = make_session("abc", sounds=False, picture={"reference": "beside"})
    assert places(State(started)) == ("row", {0: (-1, 0), -1: (0, 0), 1: (1, 0)})


def test_a_threshold_task_answered_by_chance_raises_an_alert_and_one_done_well_does_not(tmp_path):
    def is_alerted(booth):
        state = State(booth.started)
        return any(state.apply(event) or guessing.at_chance(state) for event in booth.log[1:])

    plan = planned(write_study(tmp_path, "trials = 80"))
    guessers = [ThresholdBooth(plan, seed) for seed in range(6)]
    assert sum(is_alerted(booth.finish(choose=random.Random(i).choice)) for i, booth in enumerate(guessers)) >= 4
    plan = planned(write_study(tmp_path, DETECTION + "trials = 40"))
    assert paint(followed(ThresholdBooth(plan).finish(choose=random.Random(1).choice))).results["guessing"]
    assert not any(is_alerted(ThresholdBooth(plan, seed).run()) for seed in range(3))


@pytest.mark.parametrize("task", ["yes-no", "same-different"])
def test_a_guesser_shows_also_where_half_of_all_answers_are_meant_to_be_no(tmp_path, task):
    def is_alerted(booth):
        answers = booth.session.record.counted(1)
        return any(guessing.regardless_of_level(booth.started.study, answers[:n]) for n in range(5, len(answers), 5))

    plan, guessers = planned(write_study(tmp_path, f'{DETECTION}trials = 40\ntask = "{task}"')), []
    for seed in range(8):
        guessers.append(booth := ThresholdBooth(plan, seed))
        draw = random.Random(seed)
        while not booth.session.over:
            booth.to_question(), booth.present(), booth.press(draw.randrange(2))
    assert sum(map(is_alerted, guessers)) >= 5
    assert not any(is_alerted(ThresholdBooth(plan, seed).run()) for seed in range(4))


def test_a_reference_that_comes_first_stands_first_as_on_the_screen():
    (booth := Booth(*make_session(design={"switching": True}))).to_question()
    state = followed(booth)
    state.asked.trial.items.insert(0, Item(name="c", source=2, position=-1, role="reference"))
    assert [item["label"] for item in view(state, 0, TODAY)["booth"]["items"]] == ["Ref", "A", "B"]


def test_the_group_precision_of_thresholds_is_students_interval(tmp_path):
    plan, data = planned(write_study(tmp_path, DETECTION + "trials = 15")), tmp_path / "data"
    for seed in range(3):
        simulate(plan, data, f"P{seed}", seed)
    records = [Record.read(path) for path in sorted(data.glob("*.sqlite"))]
    thresholds = [replayed(each.started, 1, each.counted(1)).estimate().values[0].value for each in records]
    low, high = ttest_1samp(thresholds, 0).confidence_interval()
    (line,) = group_precision(overview(data, records[0].started)[1])
    assert float(re.search(r"±(\S+)", line)[1]) == pytest.approx((high - low) / 2, rel=0.01)


def test_guessing_adds_up_over_short_blocks_and_a_missed_hidden_reference_counts_too(tmp_path):
    booth = Booth(*make_session("abcdef", groups="xyz", blocks={"by": "group"})).finish()
    state = followed(booth)
    assert "30 answers" in guessing.without_order(state, {1: 9, 2: -0.7, 3: -0.7})
    assert not guessing.without_order(state, {1: 9, 2: -0.5, 3: 0.1})  # about even odds
    assert not guessing.without_order(state, {1: -9, 2: 3, 3: -1}) and not guessing.without_order(state, {3: -1})

    write_example("mushra", tmp_path)
    for lapse_rate in (0, 1):
        booth = ThresholdBooth(planned(tmp_path / "study.toml"))
        booth.observer = booth.observer.model_copy(update={"lapse_rate": lapse_rate})
        assert bool(guessing.missed_references(followed(booth.run()))) == lapse_rate


def test_a_thumbnail_is_of_the_sessions_own_file_or_of_the_trials_own_contrast(tmp_path):
    def pixels(source, **parameters):
        png = thumbnail(source, Item(source=0, position=0, parameters=parameters), 0, [tmp_path])
        return np.asarray(Image.open(BytesIO(png)), float) if png else None

    *_, changed, grey = planned(write_pictures(tmp_path)).sources
    Image.new("L", (4, 4), 255).save(tmp_path / changed.file)
    assert pixels(changed) is None and pixels(grey) == pytest.approx(60, abs=4)
    gabor = Pattern(kind="gabor", contrast=0.5, frequency_cpd=2, size_deg=3, sd_deg=0.5)
    assert pixels(gabor).std() > 3 * pixels(gabor, contrast=0.1).std() > pixels(gabor, present=0).std() == 0
