"""One block of a threshold study."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ....protocol.events import Started, StudySummary
from ....protocol.items import Parameters
from ....protocol.observer import ObserverSettings
from ....protocol.trials import Trial
from ....study.errors import UserError
from ....study.files import suggestion
from ....study.stimuli import Entry, Stimulus
from ....study.study import Simulation, Study
from ..interleaving import Interleaving
from ..procedure import Outline
from . import frames, observer, words
from .conditions import ThresholdCondition, all_conditions, conditions_of
from .parts import PracticePart, ThresholdPart, TrackPart, UnvariedPart
from .settings import ThresholdSettings

PRACTICE_TO_CRITERION = 30  # trials at the most, unless `design.practice` says otherwise
INSTRUCTIONS = "{question}\n\n{how}\n\nIt will often be hard to tell. If you are unsure, guess."


class ThresholdProcedure(Interleaving):
    Settings = ThresholdSettings
    settings: ThresholdSettings
    simulate = staticmethod(observer.respond)

    def make_parts(self) -> list[ThresholdPart]:
        started, number, settings = self.started, self.number, self.settings
        conditions = conditions_of(started.study, settings, self.stimuli)
        together: dict[str, list[ThresholdCondition]] = {}
        for condition in conditions:
            together.setdefault(condition.curve if settings.curve else condition.test.name, []).append(condition)
        kind, copies = TrackPart if settings.parameter else UnvariedPart, range(1, settings.tracks + 1)
        parts: list[ThresholdPart] = [PracticePart(started, 0, conditions)]
        if number:
            parts = [kind(started, number, each, copy) for each in together.values() for copy in copies]
        self._runs = [(each, part.copy, index) for index, part in enumerate(parts) for each in part.conditions]
        return parts

    def part_of(self, trial: Trial) -> int:
        wanted = trial.columns["condition"], trial.columns.get("track") or 1
        return next(index for condition, copy, index in self._runs if (condition.test.name, copy) == wanted)

    def truth(self, observer: ObserverSettings) -> list[float]:
        values = observer.values[observer.attribute_of_block[self.number]]
        return [values[condition.test.views[0]] for condition, _, _ in self._runs]

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        settings: ThresholdSettings = cls.settings_of(study)
        is_sequential, media = cls.is_sequential(study, entries), {entry.medium for entry in entries}
        study = study.with_defaults("text", instructions=INSTRUCTIONS)
        if is_sequential and settings.kind.labels:
            study = study.with_defaults("text", labels=list(settings.kind.labels[: settings.n_alternatives]))
        if settings.task == "abx":
            study = study.with_defaults("text", reference="X")
        if settings.criterion:
            study = study.with_defaults("design", practice=PRACTICE_TO_CRITERION)
        if "picture" in media:
            study = study.with_defaults("picture", sequential=is_sequential)
        if (
            "picture" in media
            and settings.vary == frames.DURATION
            and settings.kind.has_correct
            and not settings.difference
        ):
            study = study.with_defaults("picture", duration_s=settings.ends[1])  # each trial has its own
        if len(media) > 1:  # the gaps of such a trial are those of its sounds
            study = study.with_defaults("sound", gap_s=study.picture.gap_s)
        return study

    @classmethod
    def is_sequential(cls, study: Study, entries: Sequence[Entry]) -> bool:
        settings: ThresholdSettings = cls.settings_of(study)
        judged = [entry for entry in entries if entry.name != settings.marker]
        return bool(settings.kind.sequential) or super().is_sequential(study, judged)

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        study, settings, names = outline.study, cls.settings_of(outline.study), [each.name for each in outline.stimuli]
        task, simulation = f'task = "{settings.task}"', study.simulation or Simulation()
        if settings.marker and settings.marker not in names:
            yield f"procedure.marker: there is no stimulus '{settings.marker}'.{suggestion(settings.marker, names)}"
        if settings.task == "places" and outline.sequential:
            yield f'{task} needs pictures side by side. For stimuli one after another, use task = "intervals".'
        if outline.sequential and "picture" in outline.media and not study.picture.sequential:
            yield f"{task} presents its stimuli one after another. Remove picture.sequential."
        if settings.task == "order" and len(study.text.labels) != 2:
            yield f'{task} needs labels = [standard, test] under [text], such as labels = ["Flash", "Beep"].'
        if settings.criterion and settings.criterion > study.design.practice:
            yield f"a criterion of {settings.criterion} needs at least as many trials. Raise design.practice."
        for key in sorted(simulation.model_fields_set & {"model", "noise", "order_bias", "side_bias"}):
            yield f"simulation.{key} does not apply to thresholds. Remove it; `width` says how noisy the observer is."
        if settings.parameter and settings.is_log and (simulation.width or 2) <= 1:
            yield "simulation.width: with log spacing it is a factor above 1, such as 4."
        try:
            conditions = all_conditions(study, settings, outline.stimuli)
        except UserError as error:
            yield str(error)
            return
        if any(outline.media[each.test.views[0]] == "picture" for each in conditions):
            yield from frames.problems(settings, conditions, outline.screen)

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        return cls.settings_of(outline.study).n_alternatives

    @classmethod
    def n_intervals(cls, outline: Outline) -> int:
        settings = cls.settings_of(outline.study)
        return settings.kind.n_intervals or settings.n_alternatives

    @classmethod
    def switches(cls, study: Study) -> bool:
        return cls.settings_of(study).switching

    @classmethod
    def extremes(cls, outline: Outline, source: int) -> Sequence[Parameters]:
        row = next(stimulus for stimulus in outline.stimuli if source in stimulus.views)
        block = [stimulus for stimulus in outline.stimuli if stimulus.group == row.group]
        with suppress(UserError):  # `problems` has named it
            conditions = conditions_of(outline.study, cls.settings_of(outline.study), block)
            return list({str(each): each for condition in conditions for each in condition.extremes(row)}.values())
        return ()

    @classmethod
    def summary(cls, study: Study) -> StudySummary:
        settings = cls.settings_of(study)
        is_adaptive = bool(settings.parameter) and settings.method != "constant"
        return super().summary(study).model_copy(update={"is_adaptive": is_adaptive})

    @classmethod
    def describe(cls, started: Started) -> Mapping[str, str]:
        settings = cls.settings_of(started.study)
        return words.description(settings, all_conditions(started.study, settings, started.stimuli))

    @classmethod
    def default_values(cls, study: Study, stimuli: Sequence[Stimulus]) -> dict[str, float]:
        settings = cls.settings_of(study)
        return {each.test.name: observer.usual_value(settings) for each in all_conditions(study, settings, stimuli)}

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        return list(words.methods(cls.settings_of(started.study), started.study))
