"""From a trial or a message to the presentation that the drivers get."""

import zlib
from collections.abc import Container, Sequence

from ..protocol.events import Asked, Objection, Opened, Started
from ..protocol.items import Item
from ..protocol.messages import Prepare, Stage
from ..protocol.responses import NoneInTime
from ..protocol.responses.prompt import Entries, Option, Widgets
from ..records.record import Answer
from ..stimuli.media import MEDIA, media_of
from ..study.forms import Form
from ..study.tables import number
from ..study.text import PLACEHOLDER, Text, fill, how_to_answer
from .contexts import Contexts
from .procedures import Outline, procedure_of
from .sequencer import MessageScreen

DISPLAY = "display"  # it takes part in every presentation
HINTS = {
    Objection.EARLY: "too_early",
    Objection.UNHEARD: "unheard",
    Objection.UNSEEN: "unseen",
    Objection.INCOMPLETE: "incomplete",
}


def has_play_buttons(started: Started) -> bool:
    """Each sound of a set that is larger than a pair has one, unless the study allows no replays."""
    are_sounds = started.sequential and not started.study.picture.sequential
    return are_sounds and started.slots > 2 and started.study.design.replays != 0


def _trigger_codes(started: Started, opened: Opened) -> dict[int, int]:
    """Return each source's code. A context has none by default, since that could hold up its stimulus's."""
    if not (rig := opened.settings.get("triggers")):
        return {}
    return {
        view: int(number(cells["trigger"])) if "trigger" in cells else default
        for stimuli, default in ((started.stimuli, rig["onset"]), (started.contexts, 0))
        for stimulus in stimuli
        for view, cells in zip(stimulus.views, stimulus.cells(), strict=True)
    }


def _trigger_driver(opened: Opened) -> str:
    """One process owns the port. With sound and picture it is the display, whose onsets stray further from the plan."""
    if not opened.settings.get("triggers") or (opened.summary.virtual and "observer" in opened.drivers):
        return ""  # a simulation on the virtual rig runs ahead of the clock
    drivers = [medium.driver for medium in media_of(opened.sources)]
    return DISPLAY if DISPLAY in drivers else drivers[0]


class Presentations:
    def __init__(self, started: Started, opened: Opened) -> None:
        self.started, self.sources = started, opened.sources
        self.study, self.procedure = started.study, procedure_of(started.study)
        unstated = {
            key: text
            for key, text in self.procedure.texts.items()
            if getattr(self.study.text, key) == getattr(Text(), key)
        }
        self.text = self.study.text.model_copy(update=unstated)
        self._triggers = _trigger_codes(started, opened)
        judged = self.sources[: len(self.sources) - len(started.contexts)]
        outline = Outline(self.study, started.stimuli, [each.medium for each in judged], started.sequential)
        self.n_buttons, self._contexts = self.procedure.n_buttons(outline), Contexts(outline, started.contexts)
        self._trigger_driver = _trigger_driver(opened)
        self._has_box = bool(opened.settings.get("buttons"))
        self.gap_s = media_of(judged)[0].gap_s(self.study)

    def stage(self) -> Stage:
        texts = [*self.text.strings().values(), *self.text.labels, *self.text.grades, "0123456789"]
        used = {"question", *PLACEHOLDER.findall(" ".join(texts))}
        for block in range(len(self.started.blocks)):
            texts += [str(value) for name, value in self._placeholders(block).items() if name in used]
        for form in self.study.forms:
            texts += [form.text, *(text for field in form.fields for text in (field.label, *field.options))]
        texts += map(str, getattr(self.procedure.settings_of(self.study), "labels", None) or ())  # of its own answers
        texts = list(dict.fromkeys(texts))
        extremes = [
            Item(source=source, position=0, parameters=parameters)
            for source in range(len(self.sources))
            for parameters in self._contexts.extremes(source)
        ]
        return Stage(
            sources=self.sources,
            picture=self._contexts.picture,
            texts=texts,
            slots=self.started.slots,
            extremes=extremes,
            triggers=self._trigger_driver,
        )

    def presenters(self, presentation: Prepare) -> list[str]:
        """Return the drivers that have a part in it, in the order in which their parts end."""
        ends_s = {DISPLAY: 0.0}
        for item in presentation.items:
            driver = MEDIA[self.sources[item.source].medium].driver
            if item.onset_s is not None:
                ends_s[driver] = max(ends_s.get(driver, 0.0), item.onset_s + (item.duration_s or 0))
            elif presentation.switching:
                ends_s.setdefault(driver, 0.0)
        return sorted(ends_s, key=ends_s.__getitem__)

    def question(
        self,
        asked: Asked,
        upcoming: list[int],
        entries: Entries,
        replays: int = 0,
        playing: Container[int] | None = None,
    ) -> Prepare:
        """`playing` holds the positions that a replay presents; None for the first presentation."""
        started, block, trial = self.started, self.started.blocks[asked.block], asked.trial
        max_replays = self.study.design.replays
        # A trial with a correct answer is played once, unless the study says otherwise.
        may_play = (
            has_play_buttons(started)
            and (trial.correct is None or bool(max_replays or trial.check))
            and not trial.switching
        )
        may_replay = replays < (max_replays or 0) and not trial.switching
        if playing is None:
            already_heard = may_play and trial.pick > 1 and asked.attempt == 1
            playing = () if already_heard or trial.switching else [item.position for item in trial.items]
        labels = self.text.labels[: started.slots][:: -1 if block.first_on_right else 1]
        items, duration_s = self._timeline(trial.items, labels, playing, asked.question)
        has_reference = any(item.role == "reference" for item in items)
        return Prepare(
            cue=0,
            text=trial.question or block.question,
            items=items,
            slots=started.slots,
            sequential=started.sequential,
            gap_s=self.gap_s,
            duration_s=duration_s,
            continues=trial.pick > 1,
            play_label=self.text.play if may_play and (may_replay or max_replays is None) else "",
            replay_label=self.text.replay if may_replay else "",
            expects="choice",
            widgets=trial.prompt.widgets([item for item in items if item.role == "candidate"], self.text),
            entries=list(entries.items()),
            quiet=trial.quiet,
            switching=trial.switching,
            toggles=has_reference and self.study.picture.reference == "toggle" and not started.sequential,
            stop_label=self.text.stop if trial.switching else "",
            loop_label=self.text.loop if trial.switching else "",
            trial=asked.details if started.simulated else None,
            question=asked.question,
            block=asked.block,
            upcoming=upcoming,
        )

    def feedback(self, answer: Answer) -> str:
        """Return what the participant is told of this answer, if anything."""
        if isinstance(answer.given, NoneInTime):
            return self.text.too_slow
        if not (answer.details and answer.details.feedback):
            return ""
        return self.text.correct if answer.details.is_correct(answer.response) else self.text.wrong

    def message(self, screen: str, before: Asked, playing: Container[int] | None = None) -> Prepare:
        """A screen that waits for a press. Meanwhile the drivers load the block that follows."""
        stimuli = [self.started.stimuli[index] for index in self.started.blocks[before.block].stimuli]
        first = [item.source for item in before.trial.items]
        presentation = Prepare(
            cue=0,
            text=self.words(screen, before.block, before),
            footer=self.text.proceed,
            expects="any",
            upcoming=list(dict.fromkeys(first + [view for each in stimuli for view in each.views])),
        )
        if screen == MessageScreen.FAMILIARISE:
            # In an order of the participant's own, so that no label comes to stand for one stimulus.
            sources = [stimulus.views[0] for stimulus in stimuli]
            sources.sort(key=lambda source: zlib.crc32(f"{source}/{self.started.seed}/{self.started.slot}".encode()))
            items = [Item(source=source, position=position) for position, source in enumerate(sources)]
            items, duration_s = self._timeline(
                items, self.text.labels, range(len(items)) if playing is None else playing
            )
            sounds = {"items": items, "slots": len(sources), "duration_s": duration_s, "gap_s": self.gap_s}
            widgets = Widgets(options=[Option(position=None, label=self.text.submit)])  # the other buttons play
            buttons = {"play_label": self.text.play, "widgets": widgets, "footer": ""}
            return presentation.model_copy(update={**sounds, **buttons, "sequential": True})
        return presentation

    def form(self, form: Form) -> Prepare:
        widgets = Widgets(options=[Option(position=None, label=self.text.submit)], fields=form.fields)
        return Prepare(cue=0, text=form.text, expects="any", widgets=widgets)

    def hint(self, objection: Objection) -> str:
        """Return what the participant is told of a press that did not count, if anything."""
        return getattr(self.text, HINTS[objection]) if objection in HINTS else ""

    def words(self, screen: str, block: int, before: Asked | None = None) -> str:
        """Return a message's text. The progress is known only once the question that it stands `before` is."""
        percent = 5 * round(20 * (before.question - 1) / before.expected) if before else "…"
        return fill(getattr(self.text, screen), **self._placeholders(block), percent=percent)

    def button_test(self, position: int) -> Prepare:
        text = fill(self.text.button_test, button=position + 1, buttons=self.n_buttons)
        return Prepare(cue=0, text=text, expects="any")

    def notice(self, screen: MessageScreen) -> Prepare:
        """A screen that takes no answer."""
        return Prepare(cue=0, text=getattr(self.text, screen))

    def _placeholders(self, index: int) -> dict[str, object]:
        parts, block = self.started.parts, self.started.blocks[index]
        words = {attribute.name: attribute.on_screen for attribute in self.study.blocks.attributes}
        return {
            "question": block.question,
            "attribute": words.get(block.attribute, ""),
            "group": block.group,
            "block": parts[index],
            "blocks": parts[-1],
            "how": how_to_answer(
                n_buttons=self.n_buttons,
                n_positions=self.started.slots,
                in_turn=self.started.sequential,
                switching=self.procedure.switches(self.study),
                has_box=self._has_box,
            ),
        }

    def _timeline(
        self, items: Sequence[Item], labels: Sequence[str], playing: Container[int], question: int = 0
    ) -> tuple[list[Item], float]:
        """Return the items with their labels, onsets and durations, and when the last of them ends."""
        placed, interval_s, end_s, plays = [], 0.0, 0.0, False
        for item in self._contexts.added_to(items, self.sources):
            source = self.sources[item.source]
            duration_s = item.duration_s or MEDIA[source.medium].duration_s(source, item.parameters, self.study)
            if not item.joins:
                plays = item.position in playing or item.role == "context"
                if self.started.sequential and end_s > interval_s:
                    interval_s = end_s + self.gap_s
            onset_s = interval_s + item.onset_s if plays and item.onset_s is not None else None
            if onset_s is not None and duration_s:
                end_s = max(end_s, onset_s + duration_s)
            label, trigger = item.label or self._label(item, labels), item.trigger or self._triggers.get(item.source, 0)
            update = {"label": label, "onset_s": onset_s, "duration_s": duration_s, "trigger": trigger}
            placed.append(Item.model_validate(item.__dict__ | update | {"seed": self.started.seed_of(question, item)}))
        return placed, end_s

    def _label(self, item: Item, labels: Sequence[str]) -> str:
        if item.role == "candidate":
            return labels[item.position] if self.started.sequential else ""
        return self.text.reference if item.role == "reference" else ""
