"""The controller's core with stand-ins for its drivers, and no process, socket or device."""

from pathlib import Path

from psyrig.controller.checking.plan import Plan
from psyrig.controller.checking.truth import observer_for
from psyrig.controller.enrol import enrol
from psyrig.controller.procedures import procedure_of
from psyrig.controller.schedule import blocks_for
from psyrig.controller.session import StateMachine
from psyrig.protocol.events import Event, Opened, Started
from psyrig.protocol.messages import Command, Control, Hint, Online, Played, Prepare, Pressed, Ready, Start, Switched
from psyrig.protocol.observer import answer, typed
from psyrig.records.journal import Journal
from psyrig.stimuli.media import MEDIA
from psyrig.study.display import Picture
from psyrig.study.rig import Rig
from psyrig.study.sound import Sound
from psyrig.study.stimuli import Stimulus
from psyrig.study.study import Study


def make_stimuli(names, groups=("",)):
    pairs = [(group, name) for group in groups for name in names]
    return [Stimulus(name=name, group=group, columns={}, views=[i]) for i, (group, name) in enumerate(pairs)]


def make_study(design=None, **tables):
    design = {"sampler": "all-pairs", **(design or {})}
    return Study.model_validate({"question": "Which {attribute}?", "design": design, **tables})


def make_session(names="abc", groups=("",), *, sounds=True, slot=0, seed=1, slots=2, rig=None, **tables):
    """The events with which such a session begins."""
    study, stimuli = make_study(**tables), make_stimuli(names, groups)
    rig = Rig.model_validate(rig or {})
    files = [f"{stimulus.group}{stimulus.name}" for stimulus in stimuli]
    sources = [
        Sound(file=file, sha256="", duration_s=2, routing={"L": [1]})
        if sounds
        else Picture(file=file, sha256="", size_px=(8, 8))
        for file in files
    ]
    started = Started(
        number=1,
        participant="P01",
        simulated=False,
        seed=seed,
        slot=slot,
        study=study.model_dump(mode="json"),
        summary=procedure_of(study).summary(study),
        study_text="",
        stimuli=stimuli,
        files={},
        source_files=files,
        sequential=sounds or study.picture.sequential,
        slots=slots,
        blocks=blocks_for(study, stimuli, slot),
    )
    drivers = ["display", *["audio"] * sounds, *rig.boxes()]
    return started, Opened.of(rig, drivers, sources, [])


class Booth:
    """`log` is the journal, and `presentation` what the drivers were last told."""

    def __init__(self, started, opened, log=None, join=True):
        self.started, self.opened = started, opened
        self.log = list(log or [started])
        self.now_s, self.presentation, self.start_s = 100.0, None, None
        self.hints = []
        self.session = StateMachine(started, self.log[1:], opened.model_copy(), self.now_s)
        self._collect()
        for driver in opened.drivers[::-1] * join:
            self.report(driver, Online(facts={}))

    def restarted(self):
        return Booth(self.started, self.opened, self.log)

    def report(self, driver, message):
        self.session.report(driver, message, self.now_s)
        self._collect()

    def command(self, action, text="", **fields):
        refusal = self.session.command("the experimenter", Command(action=action, text=text, **fields), self.now_s)
        self._collect()
        return refusal

    def look_ahead(self):
        """The sources that the drivers are newly told to load, if any."""
        self.session.look_ahead()
        effects, self.session.effects = self.session.effects, []
        return [source for upcoming in effects for source in upcoming.sources]

    def ready(self):
        for driver in self.opened.drivers:
            self.report(driver, Ready(cue=self.presentation.cue, earliest_s=self.now_s))

    def played(self, driver, **disturbances):
        end_s = self.start_s + self.presentation.duration_s
        self.now_s = max(self.now_s, end_s)
        own = [i for i in self.presentation.items if MEDIA[self.opened.sources[i.source].medium].driver == driver]
        onsets_s = [self.start_s + item.onset_s for item in own if item.onset_s is not None] or [self.start_s]
        self.report(driver, Played(cue=self.presentation.cue, onsets_s=onsets_s, end_s=end_s, **disturbances))

    def present(self):
        """Let the present cue run to its end."""
        self.ready()
        for driver in self.opened.drivers:
            self.played(driver)

    def press(self, position=0, after_s=1.0, driver="display", **fields):
        self.now_s += after_s
        self.report(
            driver, Pressed(**{"cue": self.presentation.cue, "time_s": self.now_s, "position": position, **fields})
        )

    def to_question(self):
        """Press past any messages."""
        while self.presentation.expects == "any":
            self.present()
            self.press()

    def answer(self, choose=lambda items: min(items, key=lambda item: item.source)):
        self.to_question()
        self.present()
        self.press(choose(self.presentation.items).position)

    def simulate(self, observer):
        """Let a simulated observer answer the present cue."""
        self.present()
        trial = self.session.cue.asked.details if self.presentation.expects == "choice" else None
        presentation = self.presentation.model_copy(update={"trial": trial})
        gestures, after_s = answer(observer, presentation, procedure_of(self.started.study).simulate)
        for index, gesture in enumerate(gestures):
            self.press(
                after_s=0 if index else after_s,
                driver="observer",
                typed=typed(observer, presentation),
                **gesture._asdict(),
            )

    def finish(self, **options):
        while not self.session.over:
            self.answer(**options)
        return self

    def events(self, kind):
        return [event for event in self.log if event.kind == kind]

    def screens(self):
        return [event.screen for event in self.events("shown")]

    def _collect(self):
        for effect in self.session.effects:
            if isinstance(effect, Event):
                self.log.append(effect)
            elif isinstance(effect, Prepare):
                self.presentation, self.start_s = effect, None
            elif isinstance(effect, Start):
                self.start_s = effect.start_s
            elif isinstance(effect, Hint):
                self.hints.append(effect.text)
        controls, self.session.effects = [each for each in self.session.effects if isinstance(each, Control)], []
        for control in controls:
            self.report("audio", Switched(**control.model_dump()))


def write_study(folder, text="", names="abc", sampler="all-pairs"):
    """A study file of small pictures. `text` may go on with the keys of `[design]`."""
    from PIL import Image

    Path(folder).mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(names):
        Image.new("L", (8, 8), index % 256).save(Path(folder, f"{name}.png"))
    study = Path(folder, "study.toml")
    study.write_text(f'question = "Which?"\nstimuli.files = "*.png"\n[design]\nsampler = "{sampler}"\n{text}', "utf-8")
    return study


def planned(study, **session):
    (plan := Plan.read(study, "virtual", **session)).inspect()
    return plan


def simulate(plan, data, participant, seed=1, marked=True):
    """The journal that `psyrig run --simulate` would write, without its processes.

    `marked=False` stands in for a real session.
    """
    data.mkdir(exist_ok=True)
    journal = Journal(data / f"{participant}.sqlite")
    started = enrol(
        journal,
        plan.started(participant, simulated=marked),
        seed,
        0,
        "2027-01-01T00:00:00+00:00",
        plan.sources,
    )
    opened = Opened.of(plan.rig, plan.drivers(simulate=True), plan.sources, [])
    booth, observer = Booth(started, opened), observer_for(plan.study, started)
    while not booth.session.over:
        booth.simulate(observer)
    journal.append(booth.log[1:])
    journal.close()


def booth(*arguments, **options):
    return Booth(*make_session(*arguments, **options))


def asking(*arguments, **options):
    found = booth(*arguments, **options)
    found.to_question()
    return found
