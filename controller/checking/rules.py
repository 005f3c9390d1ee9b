"""What must hold between the parts of a study and a rig. Each function yields its findings."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from ...study.display import OF_IMAGES
from ...study.files import suggestion
from ...study.rig import Rig
from ...study.stimuli import SHAPING, SOUND_COLUMNS, Entry, Source, Stimulus
from ...study.study import Study
from ...study.text import IN_QUESTIONS, PLACEHOLDER, PLACEHOLDERS
from ..procedures import Outline
from ..schedule import question_for

MAX_FAMILIARISED = 12


def of_study(outline: Outline, entries: list[Entry], n_positions: int) -> Iterator[str]:
    study, media, presented = outline.study, set(outline.media), {entry.medium for entry in entries}
    sizes = Counter(stimulus.group for stimulus in outline.stimuli)
    yield from _of_questions(study)
    yield from _of_placeholders(study)
    if media == {"picture"}:
        yield from _of_pictures(study, entries[: len(outline.media)])
    if len(media) < len(presented) and "gap_s" in getattr(study, other := min(presented - media)).model_fields_set:
        yield f"{other}.gap_s would change nothing, since a context has no gaps of its own. Remove it."
    if presented == {"picture"} and (idle := sorted(study.sound.model_dump(exclude_defaults=True))):
        yield f"sound.{idle[0]} would change nothing in a study of pictures. Remove it; they are set under [picture]."
    if presented == {"sound"} and (idle := sorted({*study.picture.model_dump(exclude_defaults=True)} - {"background"})):
        yield f"picture.{idle[0]} would change nothing in a study of sounds. Remove it; sounds are set under [sound]."
    for column, key in _like_shaping(entries):
        if _letters(column) == _letters(key):
            yield (
                f"the column '{column}' would change no stimulus. If it should, call it '{key}'. "
                f"If it only describes the files, call it something like 'original {column}'."
            )
    yield from _of_design(study, list(sizes.values()), outline.sequential, n_positions)


def of_groups(stimuli: list[Stimulus]) -> Iterator[str]:
    for group, size in Counter(stimulus.group for stimulus in stimuli).items():
        if size < 2:
            yield f"there is only one stimulus{f' for {group!r}' if group else ''}. A comparison needs two."


def _of_questions(study: Study) -> Iterator[str]:
    attributes = study.blocks.attributes
    if not study.question and not (attributes and all(attribute.question for attribute in attributes)):
        yield 'there is no question. At the top, add a line like question = "Which one is brighter?".'
    for name, times in Counter(attribute.name for attribute in attributes).items():
        if times > 1:
            yield f"blocks.attributes: '{name}' is listed {times} times. Give each its own name."
    if len({question_for(study, attribute, "") for attribute in attributes}) < len(attributes):
        yield "several attributes would get the same question. Put {attribute} into it, or give each its own."


def _of_placeholders(study: Study) -> Iterator[str]:
    """A participant must not read a placeholder, nor a gap where one stood."""
    questions = [study.question, *(attribute.question for attribute in study.blocks.attributes)]
    texts = [("the question", question, IN_QUESTIONS) for question in questions]
    texts += [(f"text.{key}", text, PLACEHOLDERS.get(key, ())) for key, text in study.text.strings().items()]
    known_anywhere = {word for known in PLACEHOLDERS.values() for word in known}
    for place, text, known in texts:
        for word in PLACEHOLDER.findall(text):
            if word not in known and (close := get_close_matches(word.lower(), known, n=1, cutoff=0.75)):
                yield f"{place}: {{{word}}} would stand on the screen as it is. Did you mean {{{close[0]}}}?"
            elif word not in known and word in known_anywhere:
                yield f"{place}: {{{word}}} is not filled in there, and would stand on the screen. Write it out."
            elif word == "attribute" and not study.blocks.attributes:
                yield f"{place} holds {{attribute}}, but there is no [[blocks.attributes]] table. Add one for each."
            elif word == "group" and not study.blocks.by:
                yield f"{place} holds {{group}}, but there is no blocks.by. Name the column that makes the groups."


def _like_shaping(entries: list[Entry]) -> Iterator[tuple[str, str]]:
    """Yield each column that only describes, with the like-named one that would act: ("gain (db)", "gain_db")."""
    if any(entry.medium == "sound" for entry in entries):
        keys = SOUND_COLUMNS
    else:
        keys = {"size_deg", *OF_IMAGES} if all(entry.file for entry in entries) else SHAPING - SOUND_COLUMNS
    for column in sorted({column for entry in entries if not entry.is_generated for column in entry.acting} - SHAPING):
        for key in sorted(keys - {"mode"}):  # a `model` or a `mod` is no slip of the pen
            if column == key.partition("_")[0] or get_close_matches(_letters(column), [_letters(key)], cutoff=0.8):
                yield column, key


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.replace("°", "deg"))


def _of_pictures(study: Study, entries: list[Entry]) -> Iterator[str]:
    if study.picture.reference and not study.design.reference and study.procedure_name in ("all-pairs", "adaptive"):
        yield "picture.reference says how a reference is shown. To have one, add reference = true under [design]."
    if study.design.familiarise:
        yield "design.familiarise plays sounds, and this study has none. Remove it; use practice instead."
    if study.design.replays and not study.picture.duration_s:
        yield "design.replays: pictures without a duration stay on the screen anyway. Remove it."
    is_timed = study.picture.duration_s or all("duration_s" in entry.acting for entry in entries)
    if study.picture.sequential and not is_timed:
        yield "pictures that come one after another need duration_s under [picture]. Add it."


def _of_design(study: Study, group_sizes: list[int], sequential: bool, n_positions: int) -> Iterator[str]:
    design = study.design
    if study.blocks.interleave and len(group_sizes) < 2:
        yield "blocks.interleave mixes the groups of blocks.by, and the study has only one. Remove it."
    elif study.blocks.interleave and (design.familiarise or study.blocks.per_sitting):
        yield "blocks.interleave leaves no block for design.familiarise or blocks.per_sitting. Remove one of them."
    n_parts = max(len(study.blocks.attributes), 1) * (1 if study.blocks.interleave else len(group_sizes))
    for form in study.forms:
        if form.after_block != "last" and not 0 <= form.after_block <= n_parts:
            yield f'forms.after_block = {form.after_block}, but the study has {n_parts}. Lower it, or write "last".'
    for name, times in Counter(field.name for form in study.forms for field in form.fields).items():
        if times > 1:
            yield f"forms: {times} fields are called '{name}'. Give each its own name."
    buttons = max(group_sizes, default=0) if design.familiarise else n_positions
    if design.familiarise and buttons > MAX_FAMILIARISED:
        yield f"design.familiarise fits {MAX_FAMILIARISED} sounds on the screen, not {buttons}. Remove it."
    elif sequential and len(study.text.labels) < buttons:
        yield f"text.labels has {len(study.text.labels)} labels for {buttons} buttons. Add more."


def of_rig(rig: Rig, drivers: list[str], n_buttons: int) -> Iterator[str]:
    boxes = rig.boxes()
    if "audio" in drivers and not rig.audio and not rig.virtual:
        yield "the study has sounds, but there is no [audio] table. `psyrig devices` prints one."
    answered = {position for box in boxes.values() for position in box.positions}
    if boxes and (lacking := [str(position + 1) for position in range(n_buttons) if position not in answered]):
        yield (
            f"the study has {n_buttons} answers, but no box has a button for position {', '.join(lacking)}. "
            "List more `choices`, lower adaptive.set_size, or remove the box and answer by mouse or keypad."
        )
    for port, times in Counter(box.port for box in boxes.values()).items():
        if times > 1:
            yield f"{times} response boxes have the port {port}. Give each its own."
    for name in rig.network.remote:
        if name not in (known := ["audio", "display", *boxes]):
            yield f"network.remote names '{name}', which is no driver.{suggestion(name, known)}"
    if rig.network.remote and not rig.network.port:
        yield "network.remote needs network.port, so that the other machines know where to connect. Add it."


def remarks(entries: list[Entry], sources: list[Source]) -> Iterator[str]:
    """Yield what is allowed, and more often a mistake than not."""
    for column, key in _like_shaping(entries):
        yield f"The column '{column}' only describes the stimuli. To change them by it, call it '{key}'."
    first_of: dict[tuple[str, str], Entry] = {}
    twins = [
        (twin.name, entry.name)
        for entry, source in zip(entries, sources, strict=True)
        if (twin := first_of.setdefault((entry.group, source.model_dump_json(exclude={"file"})), entry)).name
        != entry.name
    ]
    if twins:
        yield f"These are one and the same stimulus: {'; '.join(' and '.join(pair) for pair in twins[:5])}."
