"""A session's design, in sentences for the methods."""

from collections.abc import Iterator

from ...controller.presentations import has_play_buttons
from ...controller.procedures import Procedure, procedure_of
from ...controller.procedures.comparison import Comparison
from ...controller.schedule import question_for
from ...protocol.events import Started
from ...records.screening import rule_words
from ...scaling.text import counted, listed
from ...study import plugins

ORDERS = {"williams": "a Williams square", "latin": "a Latin square", "graeco-latin": "a Graeco-Latin square"}


def design_methods(started: Started) -> list[str]:
    first, *rest = installed_procedure(started).methods(started)
    words = [first, *_wording(started), *rest, *_blocks(started), *_aids(started)]
    if rules := rule_words(started.study.screening):
        words.append(f"By rules stated beforehand, a participant was excluded who {listed(rules, 'or')}.")
    return words


def installed_procedure(started: Started) -> type[Procedure]:
    """Its package may not be installed where the data is read."""
    return procedure_of(started.study) if started.summary.procedure in plugins.names("procedures") else Procedure


def _wording(started: Started) -> Iterator[str]:
    study = started.study
    if attributes := study.blocks.attributes:
        yield f"The attributes were {listed((each.name for each in attributes), max_listed=len(attributes))}."
    questions = [f"“{question_for(study, each, f'[{study.blocks.by}]')}”" for each in attributes or [None]]
    yield f"The question was {questions[0]}" if len(questions) == 1 else f"The questions were {' '.join(questions)}"


def _blocks(started: Started) -> Iterator[str]:
    """Say what made the blocks, and which of them a square ordered."""
    design, blocks = started.study.blocks, started.blocks[1:]
    groups, last = sorted({block.group for block in blocks}), [each.name for each in design.attributes if each.last]
    if len(groups) > 1:
        yield f"The stimuli were grouped by {design.by} ({listed(groups, max_listed=12)})."
    if design.interleave:
        yield f"The trials of the {len(groups)} groups were shuffled together."
    if (n_parts := started.parts[-1]) < 2:
        return
    yield f"There were {n_parts} blocks, in {counted(len({block.sitting for block in blocks}), 'sitting')}."
    has_several = {
        "the attributes": len(design.attributes) - len(last) > 1,
        "the groups": len(groups) > 1 and not design.interleave,
    }
    if design.order in ORDERS and (squared := [what for what, is_so in has_several.items() if is_so]):
        within = " within each attribute" if design.attributes and has_several["the groups"] else ""
        yield f"The order of {' and of '.join(squared)}{within} followed {ORDERS[design.order]}."
        if 0 < len(last) < len(design.attributes):
            yield f"Outside that square, {listed(last, max_listed=len(last))} always came last."
    else:
        yield "They had a fixed order."


def _aids(started: Started) -> Iterator[str]:
    """Say what helped the participant before and during the questions."""
    design = started.study.design
    if design.familiarise:
        yield "Each group of sounds could be listened to freely before its first block."
    if getattr(started.study.procedure, "criterion", None):  # the procedure has said how long it was
        yield "The practice was not analysed."
    elif design.practice:
        yield f"A practice of up to {counted(design.practice, 'trial')} came first, and was not analysed."
    if design.replays:
        yield f"A question allowed {counted(design.replays, 'replay')}."
    elif has_play_buttons(started) and issubclass(installed_procedure(started), Comparison) and not design.switching:
        yield "Each sound of a set could be played again at will."
    if design.break_every:
        yield f"A break was offered every {counted(design.break_every, 'question')} of a block."
