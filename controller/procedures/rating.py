"""Ratings: pages with a slider for each of several stimuli, or one stimulus at a time with a few categories."""

import math
import random
import statistics
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from ...protocol.events import Started, StudySummary
from ...protocol.items import REFERENCE, Item
from ...protocol.responses import CategoryPrompt, Ratings, RatingsPrompt, Response
from ...protocol.trials import Trial
from ...scaling.text import counted, listed
from ...study.comparisons import ANCHOR_ROLE, ONE_KIND
from ...study.model import Model
from ...study.stimuli import Entry, Stimulus
from ...study.study import Study
from ...study.text import HOW_TO_RATE
from . import pairs
from .comparison import lack_of_room
from .estimates import EstimatedValue, Estimates
from .procedure import Outline, Procedure

MAX_ON_A_PAGE = 12
QUALITY = ["Bad", "Poor", "Fair", "Good", "Excellent"]
Labels = Annotated[list[str], Field(max_length=12)]
Page = list[int]  # the block's stimuli on it, from left to right


class RatingSettings(Model):
    repetitions: int = Field(default=1, ge=1, le=100)
    """How often each stimulus is rated."""


class SliderSettings(RatingSettings):
    low: float = 0.0
    """The lowest rating."""
    high: float = 100.0
    """The highest rating."""
    step: float = Field(default=1.0, gt=0)
    """The smallest step of a slider."""
    labels: Labels = Field(default_factory=QUALITY.copy)
    """The names of equal parts of the range, from low to high."""
    per_page: int = Field(default=8, ge=1, le=MAX_ON_A_PAGE)
    """The most sliders on a page."""

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        steps = (self.high - self.low) / self.step
        if not (1 <= steps <= 10_000 and math.isclose(steps, round(steps))):
            raise ValueError("`high` must lie a whole number of steps above `low`, up to 10,000")
        return self


class CategorySettings(RatingSettings):
    labels: Labels = Field(default_factory=QUALITY.copy, min_length=2)
    """The categories, which count from 1."""


class Rating(Procedure):
    """Each pass has every stimulus once, in an order of its own."""

    texts: ClassVar = {
        "instructions": "You will be asked to rate.\n\n{question}\n\n{how}\n\nThere are no wrong answers."
    }
    takes_references: ClassVar[bool] = True
    has_hidden_reference: ClassVar[bool] = False

    def __init__(self, started: Started, number: int) -> None:
        super().__init__(started, number)
        study, draw = started.study, random.Random(self.seed)
        passes = self.settings.repetitions if number else study.design.practice
        self._pages = [page for _ in range(passes) for page in self.pages(draw)]
        self._reference = (
            next(iter(pairs.references(self.stimuli, study).values())) if self.shows_reference(study) else None
        )
        self._ratings: dict[str, list[float]] = {}
        self._done = 0

    @abstractmethod
    def pages(self, draw: random.Random) -> list[Page]:
        """Return one pass."""

    @classmethod
    @abstractmethod
    def prompt(cls, settings: Any) -> RatingsPrompt | CategoryPrompt: ...

    @property
    def expected(self) -> int:
        return len(self._pages)

    def next(self) -> Trial | None:
        if self._done >= len(self._pages):
            return None
        draw, stimuli = self.draw("views"), [self.stimuli[index] for index in self._pages[self._done]]
        items = [
            Item(name=each.name, source=draw.choice(each.views), position=i, label=self._label(i, stimuli))
            for i, each in enumerate(stimuli)
        ]
        if reference := self._reference:
            items.insert(0, Item(name=reference.name, source=reference.views[0], position=REFERENCE, role="reference"))
        return Trial(items=items, prompt=self.prompt(self.settings), switching=self.switches(self.started.study))

    def record(self, trial: Trial, response: Response) -> None:
        assert isinstance(response, Ratings)
        self._done += 1
        for item, rating in zip(trial.candidates, response.ratings, strict=True):
            self._ratings.setdefault(item.name, []).append(rating)

    def estimate(self) -> Estimates:
        means = [EstimatedValue(name, statistics.fmean(ratings)) for name, ratings in self._ratings.items()]
        return Estimates("Ratings", "Mean rating", sorted(means, key=lambda each: -each.value))

    def upcoming(self) -> Sequence[int]:
        following = self._pages[self._done + 1 : self._done + 2]
        return [source for page in following for index in page for source in self.stimuli[index].views]

    def _label(self, position: int, page: Sequence[Stimulus]) -> str:
        """The letters run from left to right in every block."""
        return self.started.study.text.labels[position] if self.started.sequential or len(page) > 1 else ""

    @classmethod
    def shows_reference(cls, study: Study) -> bool:
        return study.design.reference or cls.has_hidden_reference

    @classmethod
    def entries(cls, study: Study, entries: list[Entry]) -> list[Entry]:
        return pairs.with_named_references(entries) if cls.shows_reference(study) else entries

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        shown = pairs.with_picture_defaults(study, entries) if cls.shows_reference(study) else study
        return super().completed(shown, entries)

    @classmethod
    def n_answers(cls, outline: Outline) -> int:
        return cls.n_positions(outline)

    @classmethod
    def n_intervals(cls, outline: Outline) -> int:
        return cls.n_positions(outline) + cls.shows_reference(outline.study)

    @classmethod
    def default_values(cls, study: Study, stimuli: Sequence[Stimulus]) -> dict[str, float]:
        return pairs.with_references_on_top(super().default_values(study, stimuli), stimuli)

    @classmethod
    def switches(cls, study: Study) -> bool:
        return study.design.switching

    @classmethod
    def summary(cls, study: Study) -> StudySummary:
        return super().summary(study).model_copy(update={"is_adaptive": False})

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        study = outline.study
        yield from super().problems(outline)
        yield from pairs.problems(study, outline.stimuli, needs_references=cls.shows_reference(study))
        yield from lack_of_room(outline)
        if len(set(outline.media)) > 1:
            yield f"the study has sounds and pictures, which cannot be rated together. {ONE_KIND}"
        if cls.switches(study) and "picture" in outline.media:
            yield "switching is for sounds. Pictures are toggled or flickered by picture.reference."
        if study.picture.reference and not cls.shows_reference(study):
            yield "picture.reference says how a reference is shown. To have one, add reference = true under [design]."
        yield from cls._screening_problems(outline)

    @classmethod
    def _screening_problems(cls, outline: Outline) -> Iterator[str]:
        study, prompt = outline.study, cls.prompt(cls.settings_of(outline.study))
        low, high = (prompt.low, prompt.high) if isinstance(prompt, RatingsPrompt) else (1, len(prompt.names))
        for key, limit in study.screening.model_dump(exclude_defaults=True).items():
            if key in ("min_catch_correct", "min_repeats_alike", "min_null_ties"):
                yield f"screening.{key} is for comparisons. Remove it."
            elif not cls.shows_reference(study):
                yield f"screening.{key} needs a hidden reference. Under [design], add reference = true."
            elif key in ("min_hidden_reference", "max_anchor") and not low <= limit <= high:
                yield f"screening.{key} = {limit:g} is not on the scale. Give a rating from {low:g} to {high:g}."
            elif key == "max_anchor" and ANCHOR_ROLE not in map(pairs.role_of, outline.stimuli):
                yield "screening.max_anchor needs a stimulus whose `role` is anchor. Add one, or remove the rule."

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        study, times = started.study, cls.settings_of(started.study).repetitions
        words = ["Each stimulus was rated once." if times == 1 else f"Each stimulus was rated {times} times."]
        if cls.shows_reference(study):
            words.append("The reference was at hand, and was also rated unnamed.")
        if cls.switches(study):
            words.append("The listener switched among the sounds while they played, and had to hear each.")
        return words


class SliderRating(Rating):
    Settings: ClassVar[type[Model]] = SliderSettings
    texts: ClassVar = {"instructions": f"You will be asked to rate.\n\n{{question}}\n\n{HOW_TO_RATE}"}

    def pages(self, draw: random.Random) -> list[Page]:
        order = draw.sample(range(len(self.stimuli)), len(self.stimuli))
        n_pages = math.ceil(len(order) / self.settings.per_page)
        return [order[page::n_pages] for page in range(n_pages)]

    @classmethod
    def prompt(cls, settings: SliderSettings) -> RatingsPrompt:
        return RatingsPrompt(**settings.model_dump(include={"low", "high", "step", "labels"}))

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        sizes, per_page = (
            Counter(each.group for each in outline.stimuli).values(),
            cls.settings_of(outline.study).per_page,
        )
        return max((math.ceil(size / math.ceil(size / per_page)) for size in sizes), default=1)

    @classmethod
    def completed(cls, study: Study, entries: Sequence[Entry]) -> Study:
        has_pictures = any(entry.medium == "picture" for entry in entries)
        return super().completed(study.with_defaults("picture", captions=True) if has_pictures else study, entries)

    @classmethod
    def problems(cls, outline: Outline) -> Iterator[str]:
        yield from super().problems(outline)
        if "picture" in outline.media and not (outline.study.picture.captions or outline.sequential):
            yield "picture.captions = false leaves no room for a slider under each picture. Remove it."

    @classmethod
    def n_buttons(cls, outline: Outline) -> int:
        return 0  # a box can only switch

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        settings = cls.settings_of(started.study)
        labelled = f", labelled {listed(settings.labels, max_listed=12)}" if settings.labels else ""
        scale = f"from {settings.low:g} to {settings.high:g}{labelled}"
        return [f"A page had {counted(started.slots, 'slider')} at most, {scale}.", *super().methods(started)]


class CategoryRating(Rating):
    Settings: ClassVar[type[Model]] = CategorySettings

    def pages(self, draw: random.Random) -> list[Page]:
        return [[index] for index in draw.sample(range(len(self.stimuli)), len(self.stimuli))]

    @classmethod
    def prompt(cls, settings: CategorySettings) -> CategoryPrompt:
        return CategoryPrompt(names=settings.labels, is_rating=True)

    @classmethod
    def n_positions(cls, outline: Outline) -> int:
        return 1

    @classmethod
    def n_buttons(cls, outline: Outline) -> int:
        return len(cls.settings_of(outline.study).labels)

    @classmethod
    def methods(cls, started: Started) -> list[str]:
        labels = cls.settings_of(started.study).labels
        scale = listed((f"{label} ({number})" for number, label in enumerate(labels, start=1)), "or", max_listed=12)
        return [f"The stimuli came one at a time, and were rated as {scale}.", *super().methods(started)]
