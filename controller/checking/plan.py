"""A study on a rig, with every problem found before a participant sits down."""

import statistics
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ...protocol.events import Started
from ...records.folder import unreadable
from ...records.participants import journal_path
from ...stimuli.media import MEDIA, Inspection, Medium, files_of, media_of
from ...study import plugins
from ...study.errors import Findings, UserError
from ...study.files import portable, printable
from ...study.precedent import NO_PRECEDENT, Precedent
from ...study.rig import Rig, read_rig
from ...study.stimuli import NOT_UTF_8, Entry, Source, Stimulus, gather, read_entries
from ...study.study import Study
from ...study.toml import read_toml, toml_text
from ..contexts import Contexts, gathered, split
from ..presentations import DISPLAY
from ..procedures import Outline, Procedure, procedure_of
from ..procedures.comparison import Comparison
from ..schedule import blocks_for
from ..sequencer import expected_trials
from . import columns, idle, latencies, rules, triggers
from .earlier import Earlier, earlier_responses
from .history import Home, Past, find_home, find_past
from .kept import keep_settings

VIRTUAL = "virtual"
MAX_QUESTIONS = 200_000
ASSUMED_RESPONSE_S = 1.5


@dataclass
class Plan:
    """`read` is quick and says which drivers are needed; `inspect` opens every stimulus."""

    study: Study
    study_path: Path
    rig: Rig | None
    rig_path: Path
    entries: list[Entry]  # those of the contexts come last
    stimuli: list[Stimulus]
    contexts: list[Stimulus]
    findings: Findings
    home: Home
    past: Past | None
    precedent: Precedent
    participant: str = ""  # a real one, whose thresholds may set the levels
    sources: list[Source] = field(default_factory=list)
    earlier: Earlier = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        study_path: Path,
        rig_name: str | None,
        data: Path | None = None,
        participant: str = "",
        simulate: bool = False,
    ) -> "Plan":
        """The study as its next session must run: that of `participant` if given, with its journal in `data`."""
        findings = Findings()
        study_path = study_path / "study.toml" if study_path.is_dir() else study_path
        study = read_toml(study_path, Study, findings)
        rig_path = study_path.with_name("rig.toml") if rig_name in (None, VIRTUAL) else Path(rig_name)
        rig = Rig(name=VIRTUAL, virtual=True) if rig_name == VIRTUAL else None
        if rig_name not in (None, VIRTUAL):
            rig = read_rig(rig_path, findings)
        if study is None or not _has_procedure(study, study_path, findings):
            findings.raise_problems()
            raise UserError(f"{study_path} is not a study file.")
        home = find_home(study, study_path, data, findings)
        refuse_undecodable(study_path, rig_path, home.folder)
        own_journal = journal_path(home.folder, participant) if participant else None
        if past := find_past(home, own_journal, real=bool(rig and not rig.virtual and not simulate)):
            study = keep_settings(study, past.started, past.resumed, findings)
        precedent = past.precedent() if past else NO_PRECEDENT
        procedure = procedure_of(study)
        judged, others = split(read_entries(study, study_path, findings, precedent), findings)
        judged = procedure.entries(study, judged)
        study, listener = procedure.completed(study, judged), "" if simulate else participant
        rows = [*judged, *others], gather(judged, findings), gathered(others, len(judged), findings)
        return cls(study, study_path, rig, rig_path, *rows, findings, home, past, precedent, listener)

    @property
    def data_folder(self) -> Path:
        return self.home.folder

    @property
    def procedure(self) -> type[Procedure]:
        return procedure_of(self.study)

    @property
    def media(self) -> list[Medium]:
        return media_of(self.entries)

    @property
    def judged(self) -> list[Entry]:
        return self.entries[: self.contexts[0].views[0]] if self.contexts else self.entries

    @property
    def sequential(self) -> bool:
        return self.procedure.is_sequential(self.study, self.judged)

    @property
    def outline(self) -> Outline:
        screen = self.rig.display if self.rig and not self.rig.virtual else None
        return Outline(self.study, self.stimuli, [entry.medium for entry in self.judged], self.sequential, screen)

    @property
    def n_positions(self) -> int:
        return self.procedure.n_positions(self.outline)

    def drivers(self, simulate: bool) -> list[str]:
        answering = ["observer"] if simulate else list(self.rig.boxes() if self.rig else [])
        return list(dict.fromkeys([DISPLAY, *(medium.driver for medium in self.media), *answering]))

    def inspect(
        self, simulated: bool = True, journal: Path | None = None, replaces: str = "", may_be_real: bool = False
    ) -> None:
        """Find the remaining problems, and raise them all together. The arguments describe the session to come.

        A check, which `may_be_real` or simulated, only notes what would be wrong with a simulated session alone.
        """
        findings, study, rig, outline = self.findings, self.study, self.rig, self.outline
        is_whole = not findings.problems  # otherwise the others of a lone stimulus may be what was refused
        with findings.catching(str(self.study_path)), plugins.blamed("procedures", study.procedure_name):
            lone = rules.of_groups(self.stimuli) if is_whole and issubclass(self.procedure, Comparison) else ()
            for problem in chain(
                lone, rules.of_study(outline, self.entries, self.n_positions), self.procedure.problems(outline)
            ):
                findings.problem(f"{self.study_path}: {problem}")
        for problem in columns.problems(study, self.stimuli):
            findings.problem(f"{self.study_path}: {problem}")
        for leak in columns.leaks(study) if simulated else ():
            if may_be_real:
                findings.note(f"A simulated session would be refused. {leak}")
            else:
                findings.problem(f"{self.study_path}: {leak}")
        for problem in rules.of_rig(rig, self.drivers(True), self.procedure.n_buttons(outline)) if rig else ():
            findings.problem(f"{self.rig_path}: {problem}")
        for problem in triggers.problems(rig, self.entries, self.procedure.n_buttons(outline)) if rig else ():
            findings.problem(problem)
        with findings.catching():
            for note in latencies.remarks(rig, self.rig_path.parent, self.media) if rig else ():
                findings.note(note)
        self.sources = self._inspect_stimuli(outline)
        if len(self.sources) == len(self.entries):
            for note in rules.remarks(self.entries, self.sources):
                findings.note(note)
        if self.past and self.past.started.version == 1:
            from .redrawn import note_redrawn

            note_redrawn(self.sources, self.study_path.parent, findings)
        with findings.catching(f"{self.study_path}: blocks"):
            if self.stimuli:
                self._find_idle_keys(simulated)
        if study.adaptive.start_from and not (self.past and self.past.resumed):  # the journal has its own copy
            folder = self.study_path.parent / portable(study.adaptive.start_from)
            with findings.catching(f"{self.study_path}: adaptive.start_from"):
                if self.stimuli:
                    self.earlier = earlier_responses(folder, self.started("", simulated, replaces), journal, findings)
        for error in unreadable(self.data_folder) if study.adaptive.aim == "group" else ():
            findings.note(f"The pool goes without a file, whose slot may be given again. {error}")
        findings.raise_problems()
        if (total := sum(self.questions())) > MAX_QUESTIONS:
            raise UserError(
                f"{self.study_path} asks {total:,} questions; the limit is {MAX_QUESTIONS:,}. "
                'With many stimuli, use sampler = "bayes" under [design].'
            )

    def _inspect_stimuli(self, outline: Outline) -> list[Source]:
        """Return the source of each entry that has no problem."""
        in_a_row = rules.MAX_FAMILIARISED if self.study.design.familiarise else self.procedure.n_intervals(outline)
        folders, contexts = (self.rig_path.parent, self.study_path.parent), Contexts(outline, self.contexts)
        at = Inspection(
            self.study.model_copy(update={"picture": contexts.picture}),
            self.rig,
            *folders,
            self.findings,
            self.n_positions,
            in_a_row,
            self.procedure.switches(self.study),
            self.precedent,
            bool(self.past),
            self.participant,
        )
        found: dict[int, Source | None] = {}
        for name, medium in MEDIA.items():
            indices = [index for index, entry in enumerate(self.entries) if entry.medium == name]
            if indices or medium.driver == DISPLAY:  # the screen is checked for its text too
                extremes = [contexts.extremes(index) for index in indices]
                found.update(
                    zip(indices, medium.inspect([self.entries[i] for i in indices], extremes, at), strict=True)
                )
        sources = [source for _, source in sorted(found.items()) if source]
        for problem in contexts.problems(sources) if len(sources) == len(found) else ():
            self.findings.problem(f"{self.study_path}: {problem}")
        return sources

    def _find_idle_keys(self, simulated: bool) -> None:
        """A study that has run with such a key goes on, since its unfinished sessions would not survive the mending."""
        started, tolerated = self.started(), set(idle.idle_settings(self.past.started) if self.past else ())
        problems = list(idle.idle_settings(started))
        if simulated:
            problems += idle.idle_simulation(self.study, self.sequential)
        for problem in problems:
            if problem in tolerated:
                self.findings.note(f"This may stay, as the study has sessions; in a new study, {problem}")
            else:
                self.findings.problem(f"{self.study_path}: {problem}")
        for note in idle.unseen(started):
            self.findings.note(note)

    def started(self, participant: str = "", simulated: bool = False, replaces: str = "") -> Started:
        """How a session of this plan would begin in the first slot."""
        return Started(
            participant=participant,
            simulated=simulated,
            replaces=replaces,
            study=self.study.model_copy(update={"simulation": None}).model_dump(mode="json"),
            summary=self.procedure.summary(self.study),
            study_text=toml_text(self.study_path),
            study_name=self.home.name,
            stimuli=self.stimuli,
            contexts=self.contexts,
            files={file: digest for source in self.sources for file, digest in files_of(source).items()},
            source_files=[entry.file for entry in self.entries],
            sequential=self.sequential,
            slots=self.n_positions,
            blocks=blocks_for(self.study, self.stimuli, slot=0),
            earlier=self.earlier,
        )

    def questions(self) -> list[int]:
        """The expected number of questions in each block, the practice first."""
        return expected_trials(self.started())

    def question_s(self, response_s: float = ASSUMED_RESPONSE_S) -> float:
        """Return how long one question takes if each stimulus is presented once."""
        study, n_intervals = self.study, self.procedure.n_intervals(self.outline)
        judged = self.sources[: len(self.judged)]
        duration_s = statistics.mean(MEDIA[each.medium].duration_s(each, {}, study) or 0 for each in judged)
        answering_s = response_s * self.procedure.n_answers(self.outline)
        if not self.sequential:
            return study.design.pause_s + max(answering_s, duration_s)
        gaps_s = (n_intervals - 1) * media_of(judged)[0].gap_s(study)
        return study.design.pause_s + n_intervals * duration_s + gaps_s + answering_s


def _has_procedure(study: Study, path: Path, findings: Findings) -> bool:
    """Nothing can be planned without it and its settings."""
    with findings.catching(str(path)):
        return bool(procedure_of(study).settings_of(study))
    return False


def refuse_undecodable(*paths: Path) -> None:
    """Paths go to the other processes and into the journal as text."""
    for path in paths:
        if (whole := str(path.resolve())) != printable(whole):
            raise UserError(f"{printable(whole)}: {NOT_UTF_8}")
