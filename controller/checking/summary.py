"""What `psyrig check` says about a study that has no problems."""

import json
from collections.abc import Iterator

from ...records.compatibility import refuse_newcomer
from ...stimuli.media import media_of
from ...study.errors import UserError
from ...study.files import listing
from ..procedures.comparison import Comparison
from ..schedule import balance
from .columns import suggested
from .group import group_news
from .plan import ASSUMED_RESPONSE_S, Plan


def summarise(plan: Plan, participants: int | None) -> Iterator[str]:
    study, (practice, *blocks) = plan.study, plan.questions()
    sittings = (started := plan.started()).blocks[-1].sitting
    minutes = (practice + sum(blocks)) * plan.question_s() / 60
    on_rig = "" if plan.rig is None else " on the virtual rig" if plan.rig.virtual else f" on {plan.rig_path}"
    about = "about " if started.summary.is_adaptive else ""
    media = " and ".join(medium.plural for medium in media_of(plan.judged))
    media = media if len(plan.stimuli) > 1 else plan.entries[0].medium
    yield f"{plan.study_path} is ready to run{on_rig}."
    yield f"Stimuli:    {len(plan.stimuli)} {media}, {plan.n_positions} at a time"
    if plan.contexts:
        yield f"With them:  {listing([context.name for context in plan.contexts])}"
    yield f"Sampler:    {sampler}" if (sampler := started.summary.sampler) else f"Procedure:  {study.procedure_name}"
    yield from (f"{heading + ':':11} {line}" for heading, line in plan.procedure.describe(started).items())
    yield (
        f"Questions:  {about}{sum(blocks)} in {len(blocks)} block{'s' * (len(blocks) > 1)}"
        + (f", after {practice} for practice" if practice else "")
    )
    yield (
        f"Duration:   about {max(minutes, 1):.0f} min"
        + (f" over {sittings} sittings" if sittings > 1 else "")
        + f", at {ASSUMED_RESPONSE_S} s for each answer and without breaks"
        + (", if each sound is heard only once" if plan.procedure.switches(study) else "")
    )
    if participants:
        has_sides = plan.sequential and issubclass(plan.procedure, Comparison)
        counts = balance(study, plan.stimuli, participants, has_sides)
        heading = " (fewest to most in any cell):" if counts else ": this design has nothing to counterbalance."
        yield f"Balance for {participants} participants{heading}"
        for name, (low, high) in counts.items():
            yield f"  {low:3} to {high:<3} {name}"
    yield from group_news(plan)
    yield from (f"Note: {note}" for note in plan.findings.notes)
    if columns := suggested(study, plan.stimuli):
        yield (
            "Note: Stimuli that are alike in a column can share what is learnt, which saves many questions. "
            f"Under [adaptive], add columns = {json.dumps(columns, ensure_ascii=False)}, or those of them that matter."
        )
    try:
        refuse_newcomer(plan.data_folder, started, plan.sources)
    except UserError as error:  # no more than a note, since the run may be given another folder
        yield f"Note: A new participant would be refused in {plan.data_folder}. {error}"
    if plan.rig is None:
        yield "Note: no rig was checked. Add --rig to check speakers, levels, the screen and the buttons too."
