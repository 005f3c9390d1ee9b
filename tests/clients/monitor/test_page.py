"""The page in Chromium, on real sessions."""

import random
import re
import signal
import threading

import pytest
from playwright.sync_api import expect

from psyrig.clients.following import invitations
from psyrig.clients.following.commanding import deliver
from psyrig.clients.monitor.feeds import Moment, Replay
from psyrig.clients.monitor.server import Page
from psyrig.protocol.client import make_command
from psyrig.records import participants
from support import sounds
from support.browser import address_of, chromium, visit
from support.core import planned
from support.desk import Booth, Command, invite, write_pictures
from support.sessions import events, wait_until
from support.story import TODAY, Story

HTML = "<img src=x onerror=alert(1)>"
LISTENING = f"""
name = "<i>Width</i>"
question = "Which is <b>wider</b>?"
stimuli.rows = [{{ file = "a.wav", name = "{HTML}" }}, {{ file = "b.wav", name = "</svg> $x$" }}]
sound = {{ channels = ["L", "R", "C"], gap_s = 0 }}
design = {{ sampler = "all-pairs", pause_s = 0, repetitions = 10 }}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_every_control_works_and_users_text_stays_text(tmp_path, browser):
    sounds.save(tmp_path, "a.wav", sounds.noise(0.6, 3))
    sounds.save(tmp_path, "b.wav", sounds.noise(0.6, 3, seed=1))
    (tmp_path / "study.toml").write_text(LISTENING)
    with Booth(tmp_path / "study.toml") as booth:
        run = booth.start()
        file = invite(tmp_path, "desk", "experimenter", booth.port)
        with Command("monitor", "--connect", file) as monitor, visit(browser, address_of(monitor)) as page:
            phase, done = page.locator("#phase"), page.locator("#done")
            expect(phase).to_have_text("Running")
            expect(page.locator("#screen-text")).to_contain_text("Which is <b>wider</b>?")
            expect(page.locator("#devices .ready strong")).to_have_text(["display", "audio", "buttons"])
            booth.go_on()
            asked = run.next("asked")
            expect(page.locator("#items span")).to_have_text([asked["shown"][i] for i in asked["positions"]])

            def lit():
                press(page, "Repeat question")
                page.wait_for_timeout(400)
                return page.locator("#speakers .sounding").all_inner_texts()

            assert wait_until(lit) == ["L", "R", "C"]
            expect(page.locator("#speakers .sounding")).to_have_count(0)
            assert run.next("repeated")["by"] == "desk"

            booth.answer(0), booth.answer(1)
            expect(page.locator("#scale-note")).to_have_text("2 responses")
            expect(page.locator("figure img")).to_have_count(3)
            assert "&lt;/svg&gt; $x$" in page.request.get(f"{page.url}figures/scale").text()
            expect(page.locator("#biases strong")).to_have_text(["50% second", "50% right"])

            press(page, "Undo response")
            expect(page.locator("#confirm")).to_contain_text(HTML)
            booth.answer(0)  # the participant was quicker, and this answer is not the one that was meant
            press(page, "Undo")
            expect(page.locator("#toast")).to_be_visible()
            expect(done).to_have_text("3")
            assert not events(booth.journal, "retracted")

            press(page, "Pause")
            expect(phase).to_have_text("Paused")
            expect(page.get_by_role("button", name="Repeat question")).to_be_disabled()
            press(page, "Undo response")
            press(page, "Undo")
            expect(done).to_have_text("2")
            expect(page.locator("#scale-note")).to_have_text("2 responses")
            page.get_by_label("Note").fill(f"{HTML} Søren")
            press(page, "Add note")
            expect(page.locator("#log .noted span")).to_have_text(f"Note by desk: {HTML} Søren")
            expect(page.get_by_label("Note")).to_be_empty()
            expect(page.locator("#study")).to_have_text("<i>Width</i>")
            assert page.locator("img").count() == 3
            press(page, "Resume")
            assert run.next("resumed") and run.next("asked")["question"] == 3

            booth.pad.unplug()
            expect(page.locator("#alerts")).to_contain_text("Device lost: buttons")
            expect(phase).to_have_text("Waiting")
            booth.pad.plug()
            expect(page.locator("#alerts li")).to_have_count(0)

            press(page, "Stop")
            press(page, "Cancel")
            expect(phase).to_have_text("Running")
            press(page, "Stop")
            press(page, "Stop session")
            expect(phase).to_have_text("Stopped")
            assert run.end() == 0
    given = events(booth.journal, "paused", "retracted", "noted", "resumed", "stopped")
    assert [event["kind"] for event in given] == ["paused", "retracted", "noted", "resumed", "stopped"]
    assert {event["by"] for event in given} == {"desk"}


def test_it_follows_the_rig_shows_no_stale_figures_and_replays(tmp_path, browser):
    with Booth(write_pictures(tmp_path, "abc", repetitions=1)) as booth, Command("monitor") as monitor:
        with visit(browser, address_of(monitor)) as page:
            phase, participant = page.locator("#phase"), page.locator("#participant")
            expect(phase).to_have_text("Disconnected")
            run = booth.begin(participant="Ann")
            booth.answer()
            expect(page.locator("figure img")).to_have_count(3)
            expect(page.locator("#precision")).to_have_text(re.compile(r"0\.\d\d"))

            run.child("controller").send_signal(signal.SIGSTOP)
            expect(phase).to_have_text("Disconnected")
            expect(page.locator("main")).to_be_hidden()
            expect(page.locator("#done")).to_be_hidden()
            run.child("controller").send_signal(signal.SIGCONT)
            expect(phase).to_have_text("Running")
            booth.answer(after_s=0.5), booth.answer()
            expect(page.locator("#because")).to_contain_text("waiting for the next session")
            expect(phase).to_have_text("Finished")
            finished = booth.journal
            assert run.end() == 0

            booth.begin(participant="Bob")
            expect(participant).to_have_text("Bob")
            expect(page.locator("#done")).to_have_text("0")
            expect(page.locator("figure img")).to_have_count(0)
            monitor.kill()
            expect(phase).to_have_text("Disconnected")
            expect(participant).to_be_hidden()

        file = invite(tmp_path, "visitor", "monitor", booth.port)
        with (
            Command("monitor", "--connect", file, "--stimuli", tmp_path) as monitor,
            visit(browser, address_of(monitor)) as page,
        ):
            expect(page.locator("#read-only")).to_be_visible()
            expect(page.get_by_role("button")).to_have_count(0)
            expect(page.locator("#items span")).to_have_count(2)
            cue = events(booth.journal, "asked")[-1]["number"]
            assert not page.request.get(f"{page.url}pictures/{cue}/0").body() and not page.locator("#items img").count()
            refusal = page.request.post(f"{page.url}command", data={"action": "stop"})
            assert refusal.status == 409 and "may not give commands" in refusal.text()
            invitations.revoke("visitor")
            expect(page.locator("#trouble")).to_contain_text("revoked")
            expect(page.locator("main")).to_be_hidden()

    with Command("monitor", finished) as monitor, visit(browser, address_of(monitor)) as page:
        expect(page.locator("#phase")).to_have_text("Replay")
        page.get_by_label("Speed").select_option("64")
        expect(page.locator("#scale-note")).to_have_text("3 responses")
        page.get_by_label("Speed").select_option("1")
        press(page, "Play")
        press(page, "Hold")
        expect(page.locator("#play")).to_have_text("Play")
        page.get_by_label("Position").press("Home")
        expect(page.locator("#done")).to_have_text("0")
        page.get_by_label("Position").press("End")
        expect(page.locator("#because")).to_have_text("Every question is answered.")


def test_the_page_beside_a_run_gets_the_final_figures_and_ends_with_it(tmp_path, browser):
    with Booth(write_pictures(tmp_path, "ab", repetitions=2)) as booth:
        run = booth.begin("--monitor")
        address = wait_until(lambda: re.search(r"Monitor: (\S+)", run.output))[1]
        with visit(browser, address) as page:
            booth.answer()
            expect(page.locator("#scale-note")).to_have_text("1 response")
            booth.answer()
            assert run.end() == 0
            expect(page.locator("#because")).to_contain_text("Disconnected")
            expect(page.locator("#phase")).to_have_text("Finished")
            expect(page.locator("#scale-note")).to_have_text("2 responses")


LONG = "Beethoven_symphony_7_second_movement_{}_48kHz_24bit"


def note(page, text):
    page.get_by_label("Note").press_sequentially(text)


def notes(journal):
    return [event["text"] for event in events(journal, "noted")]


def is_cut(page, selector):
    """Whether any such element, or its text, passes the edge of the page or of what holds it."""
    return page.evaluate(
        """(selector) => [...document.querySelectorAll(selector)].some((each) => {
            for (let box = each; box !== document.body; box = box.parentElement)
                if (box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 8) return true;
            return each.getBoundingClientRect().right > innerWidth;
        })""",
        selector,
    )


@pytest.fixture(scope="class")
def day(tmp_path_factory, browser):
    folder = tmp_path_factory.mktemp("day")
    study = write_pictures(folder, [LONG.format(each) for each in ("mono", "stereo", "wide")], repetitions=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSYRIG_HOME", str(folder / "home"))
        with Booth(study) as booth, Command("monitor") as monitor, visit(browser, address_of(monitor)) as page:
            booth.begin(participant="Ann")
            expect(page.locator("#items li")).to_have_count(2)
            yield booth, page


class TestOneDayOnTheRig:
    """The tests share one monitor and go on from each other, from Ann's session to Bob's and its replay."""

    @pytest.fixture(autouse=True)
    def _keep_the_home(self, day, monkeypatch):
        monkeypatch.setenv("PSYRIG_HOME", str(day[0].study.with_name("home")))

    def test_a_double_click_or_a_request_that_comes_twice_counts_once(self, day):
        booth, page = day
        page.get_by_role("button", name="Repeat question").dblclick(delay=200)
        note(page, "once")
        page.get_by_role("button", name="Add note").dblclick()
        expect(page.locator("#log .noted")).to_have_count(1)
        session = events(booth.journal, "started")[0]["session"]
        for _ in range(2):
            command = {"action": "repeat", "session": session, "token": "t"}
            assert page.request.post(f"{page.url}command", data=command).ok
        assert notes(booth.journal) == ["once"] and len(events(booth.journal, "repeated")) == 2

    def test_typing_straight_after_enter_loses_nothing(self, day):
        booth, page = day
        note(page, "first\nsecond")
        expect(page.locator("#log .noted")).to_have_count(2)
        expect(page.get_by_label("Note")).to_have_value("second")
        assert notes(booth.journal)[1:] == ["first"]

    def test_a_pause_takes_a_reason(self, day):
        _, page = day
        page.get_by_label("Note").fill("a lorry outside")
        press(page, "Pause with this reason")
        expect(page.locator("#because")).to_have_text("Paused by local: a lorry outside.")
        expect(page.get_by_label("Note")).to_be_empty()
        press(page, "Resume")
        expect(page.locator("#phase")).to_have_text("Running")

    def test_a_phone_shows_the_pictures_the_whole_names_and_the_id(self, day):
        _, page = day
        page.set_viewport_size({"width": 390, "height": 844})
        expect(page.locator("#items img")).to_have_count(2)
        state, participant = (page.locator(each).bounding_box() for each in ("#phase", "#participant"))
        assert state["y"] + state["height"] <= participant["y"] and not is_cut(page, "#items span, #participant, h1")
        page.set_viewport_size({"width": 1440, "height": 800})

    def test_a_note_that_outlasts_its_session_goes_to_that_one_and_not_to_the_next(self, day):
        booth, page = day
        note(page, "Ann seemed")
        for _ in range(3):
            booth.answer()
        anns = booth.journal
        assert booth.run.end() == 0
        expect(page.locator("#orphan")).to_contain_text("for Ann")
        booth.begin(participant="Bob")
        expect(page.locator("#participant")).to_have_text("Bob")
        page.get_by_label("Note").press("End")
        note(page, " tired")
        press(page, "Add to Ann’s journal")
        assert wait_until(lambda: notes(anns)[2:]) == ["Ann seemed tired"]
        assert not events(booth.journal, "noted", "refused")

    def test_the_study_is_shown_at_a_glance(self, day):
        booth, page = day
        expect(page.locator("#people li")).to_have_text(["✓ Ann", "Bob (running)"])
        expect(page.locator("#balance li")).to_have_text(["mirrored pairs or not: 0–1"])
        for _ in range(3):
            booth.answer()
        assert booth.run.end() == 0
        expect(page.locator("#finished")).to_have_text("2 finished")
        expect(page.locator("#balance li")).to_have_text(["mirrored pairs or not: 1"])
        expect(page.locator("#group-precision")).to_have_text(re.compile(r"The scale: r ≥ 0\.\d+"))

    def test_a_rename_and_an_undo_after_the_end_show(self, day):
        booth, page = day
        renamed = participants.rename(booth.journal, "Rob")
        expect(page.locator("#participant")).to_have_text("Rob")
        deliver(make_command("undo"), renamed, None, "")
        expect(page.locator("#phase")).to_have_text("Stopped")
        expect(page.locator("#done")).to_have_text("2")
        expect(page.locator("#people li")).to_have_text(["✓ Ann", "Rob (unfinished)"])
        booth.start(participant="Rob")
        expect(page.locator("#phase")).to_have_text("Running")
        expect(page.locator("#done")).to_have_text("2")  # the undo is not taken in twice
        press(page, "Stop")
        press(page, "Stop session")
        assert booth.run.end() == 0

    def test_a_replay_keeps_its_speed_over_a_reload_and_follows_a_rename(self, day, browser):
        journal = day[0].journal.with_stem("Rob")
        with visit(browser, served(Replay(journal))) as page:
            page.get_by_label("Speed").select_option("16")
            wait_until(lambda: page.request.get(f"{page.url}state").json()["replay"]["speed"] == 16)
            participants.rename(journal, "Robert")
            page.reload()
            expect(page.get_by_label("Speed")).to_have_value("16")
            expect(page.locator("#participant")).to_have_text("Robert")


class StoryFeed:
    def __init__(self, story):
        self.story, self.later_s, self.lock = story, 0, threading.Lock()

    def moment(self):
        return Moment(self.story.state, self.story.now_s + self.later_s, TODAY, may_command=True)


def served(feed, **options):
    page = Page(feed, **options)
    threading.Thread(target=page.serve, daemon=True).start()
    return page.address


@pytest.fixture(scope="class")
def told(browser):
    story, draw = Story(n_stimuli=24, expected=300), random.Random(0)
    for number in range(120):
        story.answer(1 if number >= 108 else draw.randrange(2), pair=draw.sample(range(24), 2))
    with visit(browser, served(feed := StoryFeed(story))) as page:
        yield feed, page


class TestAGuesserWithManySounds:
    def test_the_time_left_is_a_range(self, told):
        expect(told[1].locator("#left")).to_have_text("15–25")  # 180 questions of 6 s are 18 min

    def test_the_alerts_name_the_guessing_and_a_side(self, told):
        expect(told[1].locator("#alerts .guessing")).to_contain_text("120 answers show no order")
        expect(told[1].locator("#alerts .same")).to_contain_text("the right-hand button")
        assert not is_cut(told[1], "#alerts li")

    def test_the_scale_names_its_stimuli(self, told):
        _, page = told
        expect(page.locator("#ranking li")).to_have_count(24)
        names, figure = page.locator("#ranking span").all_text_contents(), page.request.get(f"{page.url}figures/scale")
        assert f"{names[0]} (1)" in figure.text() and f"{names[-1]} (24)" in figure.text()

    def test_a_mono_sound_in_five_channels_lights_one_speaker(self, told, tmp_path):
        feed, page = told
        for name in "ab":
            sounds.save(tmp_path, f"{name}.wav", sounds.noise(0.2, 5) * [0, 0, 1, 0, 0])
        (study := tmp_path / "study.toml").write_text(LISTENING.replace('"C"]', '"C", "LS", "RS"]'))
        with feed.lock:
            feed.story.state.opened.sources[0], feed.later_s = planned(study).sources[0], 1
            feed.story.ask()
        expect(page.locator("#speakers li")).to_have_count(5)
        expect(page.locator("#speakers .sounding")).to_have_text(["C"])

    def test_a_blind_experimenter_is_sent_no_name_and_no_estimate(self, told, browser):
        with visit(browser, served(told[0], blind=True)) as page:
            expect(page.locator("figure img")).to_have_count(1)
            state = page.request.get(f"{page.url}state").text()
            assert not re.search(r'"s\d|“s\d|"sounding":true|"precision"', state)
            assert page.request.get(f"{page.url}figures/scale").status == 404
