"""Sound with picture: stimuli that are not judged, but go with those of the other medium on one timeline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..protocol.items import Item, Parameters
from ..stimuli.media import MEDIA
from ..study.comparisons import ASYNCHRONY, CONTEXT_ROLE, MAX_ASYNCHRONY_S, WITH, is_context
from ..study.errors import Findings, UserError
from ..study.files import portable, suggestion
from ..study.stimuli import Entry, Source, Stimulus, gather
from ..study.tables import number
from .procedures import Outline, procedure_of

FIRST_POSITION = -100  # far from those that procedures give their own items
MAX_SLIDERS = 2
MIN_PICTURE_S = 0.2  # from here on, whole frames at 60 Hz meet any duration within its tolerance


class Pairing(NamedTuple):
    source: int
    name: str
    asynchrony_s: float  # how much later than the picture the sound begins


def split(entries: list[Entry], findings: Findings) -> tuple[list[Entry], list[Entry]]:
    """Return the entries that are judged, each with its context's name in the column `with`, and the contexts."""
    judged, contexts = ([each for each in entries if is_context(each.columns) == role] for role in (False, True))
    if len({entry.medium for entry in entries}) < 2:
        if contexts:
            findings.note(f'role = "{CONTEXT_ROLE}" only describes its row, since the study has one kind of stimulus.')
        return entries, []
    finder = _ContextFinder(judged, contexts)
    for index, entry in enumerate(judged):
        with findings.catching(entry.place):
            judged[index] = finder.paired(entry)
    for context in finder.unused.values() if not findings.problems else ():
        findings.problem(f"{context.place}: this context goes with no stimulus. Name it in their column '{WITH}'.")
    return judged, contexts


class _ContextFinder:
    """A row has the context that it names, or else one that no row names. That of its own group comes first."""

    def __init__(self, judged: list[Entry], contexts: list[Entry]) -> None:
        self.groups, self.unused = {entry.group for entry in judged}, {id(each): each for each in contexts}
        wanted = {portable(entry.columns[WITH]) for entry in judged if WITH in entry.columns}
        self.called: dict[str, list[Entry]] = {}  # by name and by file; under "" are those that no row names
        for context in contexts:
            for name in wanted & {context.name, context.file} or {""}:
                self.called.setdefault(name, []).append(context)

    def paired(self, entry: Entry) -> Entry:
        if not (context := self._find(entry)):
            if ASYNCHRONY in entry.columns:
                raise UserError(f"it has an {ASYNCHRONY}, but nothing goes with it. Name that in a column '{WITH}'.")
            return entry
        self.unused.pop(id(context), None)
        columns = {key: cell for key, cell in context.columns.items() if key == ASYNCHRONY} | entry.columns
        _asynchrony_s(columns)
        return replace(entry, columns=columns | {WITH: context.name})

    def _find(self, entry: Entry) -> Entry | None:
        wanted = entry.columns.get(WITH, "")
        found = [each for each in self.called.get(portable(wanted), ()) if each.medium != entry.medium]
        own = [each for each in found if each.group == entry.group]
        found = own or [each for each in found if wanted or each.group not in self.groups]
        if len(found) > 1:
            raise UserError(f"{found[0].place} and {found[1].place} could both go with it. Name one in '{WITH}'.")
        if wanted and not found:
            other, names = "picture" if entry.medium == "sound" else "sound", [e.name for e in self.unused.values()]
            raise UserError(
                f"the column '{WITH}' must name a {other}: its file, or its row, which has role = \"{CONTEXT_ROLE}\". "
                f"'{wanted}' is neither.{suggestion(wanted, names)}"
            )
        return found[0] if found else None


def gathered(contexts: list[Entry], first_source: int, findings: Findings) -> list[Stimulus]:
    """Return the contexts as stimuli, whose sources follow those that are judged."""
    found = gather(contexts, findings)
    for name in (each.name for each in found if len(each.views) > 1):
        findings.problem(f"The context '{name}' has several views. Give each its own name, and say so in '{WITH}'.")
    return [each.model_copy(update={"views": [first_source + view for view in each.views]}) for each in found]


def _asynchrony_s(cells: Mapping[str, str]) -> float:
    if abs(asynchrony_s := number(cells.get(ASYNCHRONY, "0"))) > MAX_ASYNCHRONY_S:
        raise UserError(f"{ASYNCHRONY} is {asynchrony_s:g}. Give it in seconds, up to {MAX_ASYNCHRONY_S:g} either way.")
    return asynchrony_s


class Contexts:
    """What goes with each source of a study, and when."""

    def __init__(self, outline: Outline, contexts: Sequence[Stimulus]) -> None:
        self.study, self.pairings = outline.study, dict[int, Pairing]()
        self.picture = self.study.picture  # as the screen has it: a picture that goes with sounds stands at the centre
        if contexts:
            self.picture = self.picture.model_copy(update={"sequential": outline.sequential})
        self._outline, self._procedure = outline, procedure_of(self.study)
        self._switching = self._procedure.switches(self.study)
        self._at_once = self._switching or not outline.sequential  # the stimuli of a trial run at the same time
        named = {each.name: each for each in contexts} | {(each.group, each.name): each for each in contexts}
        groups: dict[str, list[int]] = {}
        for stimulus in outline.stimuli if contexts else ():
            groups.setdefault(stimulus.group, []).extend(stimulus.views)
            for view, cells in zip(stimulus.views, stimulus.cells(), strict=True):
                if context := named.get((stimulus.group, name := cells.get(WITH, "")), named.get(name)):
                    self.pairings[view] = Pairing(context.views[0], context.name, _asynchrony_s(cells))
        self._unlike = [group for group, views in groups.items() if len(set(map(self.pairings.get, views))) > 1]
        self._shared = {view for group, views in groups.items() if group not in self._unlike for view in views}

    def problems(self, sources: Sequence[Source]) -> Iterator[str]:
        """Yield what cannot be had where the stimuli of a trial run at the same time."""
        procedure, outline = self._procedure, self._outline
        for group in self._unlike[:1] if self._at_once and procedure.n_intervals(outline) > 1 else ():
            how = "Turn switching off" if self._switching else "Add sequential = true under [picture]"
            yield (
                f"the stimuli{f' of {group}' if group else ''} run at the same time, so they need one context and one "
                f"{ASYNCHRONY}. {how}, or part them with `by` under [blocks]."
            )
        if self._switching and any(pairing.asynchrony_s for pairing in self.pairings.values()):
            yield f"with switching the listener starts the sounds, so {ASYNCHRONY} cannot be kept. Remove it."
        shared = {self.pairings[source].source for source in self._shared & self.pairings.keys()}
        stays = any(self._duration_s(Item(source=source, position=0), sources) is None for source in shared)
        if stays and procedure.n_answers(outline) > MAX_SLIDERS:
            yield (
                f"only {MAX_SLIDERS} sliders fit under a picture that stays. Give the picture a duration_s, so that "
                "the page follows it."
            )

    def extremes(self, source: int) -> list[Parameters]:
        """Return a source's own parameters at the ends of the ranges that the procedure may ask for."""
        ends = self._procedure.extremes(self._outline, source) if source < len(self._outline.media) else ()
        return [self._own(source, parameters) for parameters in ends]

    def added_to(self, items: Sequence[Item], sources: Sequence[Source]) -> Sequence[Item]:
        """Return a trial's items with their contexts.

        Each has its own, in its interval. But one comes only once if the items run at the same time, or if it is a
        picture without a duration that their whole block shares; that stays until the answer.
        """
        if not (paired := [item for item in items if item.source in self.pairings]):
            return items
        first, context = self._pair(paired[0], sources, FIRST_POSITION)
        if self._at_once:
            return [context, *(self._moved(item, first.onset_s) for item in items)]
        is_constant = first.source in self._shared and not any(ASYNCHRONY in item.parameters for item in items)
        if is_constant and self._duration_s(context, sources) is None:
            return [context, *(first if item is paired[0] else item for item in items)]
        return [each for n, item in enumerate(items) for each in self._interval(item, sources, FIRST_POSITION - n)]

    def _interval(self, item: Item, sources: Sequence[Source], position: int) -> list[Item]:
        if item.source not in self.pairings:
            return [item]
        judged, context = self._pair(item, sources, position)
        if (duration_s := self._duration_s(context, sources)) is None:  # a picture then goes when its sound ends
            sound_later_s = max((judged.onset_s or 0) - (context.onset_s or 0), 0)
            duration_s = max(sound_later_s + (self._duration_s(judged, sources) or 0), MIN_PICTURE_S)
        return [judged, context.model_copy(update={"joins": True, "duration_s": duration_s})]

    def _pair(self, item: Item, sources: Sequence[Source], position: int) -> tuple[Item, Item]:
        """Return the item and its context. The earlier of the two has the item's onset."""
        (source, name, asynchrony_s), onset_s = self.pairings[item.source], item.onset_s or 0.0
        asynchrony_s = float(item.parameters.get(ASYNCHRONY, asynchrony_s))
        later_s = asynchrony_s if sources[item.source].medium == "sound" else -asynchrony_s
        context = Item(source=source, name=name, position=position, role="context", onset_s=onset_s + max(-later_s, 0))
        return self._moved(item, onset_s + max(later_s, 0)), context

    def _moved(self, item: Item, onset_s: float | None) -> Item:
        return item.model_copy(update={"onset_s": onset_s, "parameters": self._own(item.source, item.parameters)})

    def _own(self, source: int, parameters: Parameters) -> Parameters:
        """Return the parameters that change the source itself, without an asynchrony that a procedure varies."""
        if self._at_once or source not in self.pairings:
            return parameters
        return {name: value for name, value in parameters.items() if name != ASYNCHRONY}

    def _duration_s(self, item: Item, sources: Sequence[Source]) -> float | None:
        source = sources[item.source]
        return item.duration_s or MEDIA[source.medium].duration_s(source, item.parameters, self.study)
