"""Signs that the answers have nothing to do with the stimuli. Each function returns its sign in words, or nothing."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...controller.procedures import procedure_of
from ...controller.procedures.estimates import Estimates
from ...controller.procedures.pairs import role_of
from ...controller.procedures.threshold.settings import ThresholdSettings
from ...controller.procedures.threshold.trials import is_catch, level_of, success_of
from ...protocol.responses import Category, CategoryPrompt, NoneInTime, Ratings, RatingsPrompt
from ...protocol.trials import Trial
from ...records.record import Answer
from ...scaling.attention import odds_of_guessing, run_at_chance
from ...study.comparisons import REFERENCE_ROLE
from ...study.study import Study
from .state import State

RECENT_TRIALS = 60
RECENT_OF_TRACKS, MIN_ODDS = 100, 20
LAST_OF_TRACK, MIN_WRONG = 10, 4
RECENT_PAGES, MISSED_PAGES = 4, 3
MIN_RESPONSES, RESPONSES_PER_STIMULUS = 30, 2  # before a scale is expected to show
MIN_ODDS_OF_NO_SCALE = 3  # sets of near equals leave an attentive observer at even odds for a while


def at_chance(state: State) -> str:
    """Of trials that have a correct answer. A track keeps anyone who can do the task well above chance."""
    by_category: dict[str, list[Answer]] = defaultdict(list)  # that is correct; empty where a stimulus is chosen
    for answer in state.answers[-4 * RECENT_TRIALS :]:
        if answer.details and (correct := answer.details.correct) and not isinstance(answer.given, NoneInTime):
            by_category[correct.name if isinstance(correct, Category) else ""].append(answer)
    # A yes/no track seeks the level at which half of the signals are missed, so only the rarer catch trials tell.
    category, recent = min(by_category.items(), key=lambda each: len(each[1]), default=("", []))
    if category and len(by_category) == 1:
        return ""
    what = f"trials that called for “{category}”" if category else "answers"
    outcomes = [(each.trial.is_correct(each.response), _chance(each.trial)) for each in recent[-RECENT_TRIALS:]]
    if not (count := run_at_chance(outcomes)):
        return ""
    n_correct = sum(is_correct for is_correct, _ in outcomes[-count:])
    return f"{n_correct} of the last {count} {what} were correct, which is no better than chance."


def _chance(trial: Trial) -> float:
    return 1 / len(trial.prompt.names if isinstance(trial.prompt, CategoryPrompt) else trial.candidates)


def regardless_of_level(study: Study, answers: Sequence[Answer]) -> str:
    """Of one block's tracks, also in tasks that have no correct answer."""
    settings = procedure_of(study).settings_of(study)
    if not (isinstance(settings, ThresholdSettings) and settings.parameter):
        return ""
    scaled = math.log if settings.is_log else float
    hard, easy = map(scaled, settings.ends[:: 1 if settings.easier == "higher" else -1])
    span, courses, false_alarms = easy - hard or 1, defaultdict(list), []
    for answer in (recent := answers[-RECENT_OF_TRACKS:]):
        trial = answer.trial
        if (level := level_of(trial)) is None or not (word := trial.answer(answer.response)):
            continue
        if is_catch(trial):
            false_alarms.append(word != success_of(trial, settings))
        else:
            outcome = (scaled(level) - hard) / span, word == success_of(trial, settings)
            courses[trial.columns["condition"]].append(outcome)
    width = scaled(settings.expected_width) / abs(span)
    if odds_of_guessing(courses.values(), false_alarms, settings.chance, width) < MIN_ODDS:
        return ""
    return f"The last {len(recent)} answers do not follow the level of {settings.parameter}."


def missed_references(state: State) -> str:
    """Of rating pages with a hidden reference."""
    missed = []
    for answer in state.answers[-RECENT_PAGES:]:
        trial, given = answer.trial, answer.given
        if isinstance(given, Ratings) and isinstance(prompt := trial.prompt, RatingsPrompt):
            stimuli = (state.started.stimuli[index] for index in state.started.blocks[answer.block].stimuli)
            hidden = {each.name for each in stimuli if role_of(each) == REFERENCE_ROLE}
            lowest = prompt.high - (prompt.high - prompt.low) / 10
            rated = zip(trial.candidates, given.ratings, strict=True)
            missed.append(any(item.name in hidden and rating < lowest for item, rating in rated))
    if sum(missed) < MISSED_PAGES:
        return ""
    return f"The hidden reference was rated under the top tenth on {sum(missed)} of the last {len(missed)} pages."


def without_order(state: State, evidence: Mapping[int, float]) -> str:
    """Of the latest blocks of comparisons. `evidence` has the log odds that each block's answers give for a scale."""
    blocks = {answer.block for answer in state.answers[-MIN_RESPONSES:] if answer.block} & evidence.keys()
    n_answers = sum(answer.block in blocks for answer in state.counted())
    n_stimuli = sum(len(state.started.blocks[block].stimuli) for block in blocks)
    are_enough = n_answers >= max(MIN_RESPONSES, RESPONSES_PER_STIMULUS * n_stimuli)
    if not are_enough or sum(map(evidence.__getitem__, blocks)) > -math.log(MIN_ODDS_OF_NO_SCALE):
        return ""
    return f"{n_answers} answers show no order among the stimuli."


def failed_track(estimates: Estimates) -> str:
    """A guesser's track may reach its easiest level, and stop there, before `at_chance` can tell."""
    for each in estimates.values:
        is_at_a_limit = each.warns and not (each.interval and all(map(math.isfinite, each.interval)))
        if is_at_a_limit and sum(not is_correct for _, is_correct in each.course[-LAST_OF_TRACK:]) >= MIN_WRONG:
            return f"A track stopped at a limit, with {MIN_WRONG} or more of its last {LAST_OF_TRACK} answers wrong."
    return ""


def flat(estimates: Estimates, answers: Sequence[Answer]) -> str:
    """Of a scale that begins at 0, such as a difference scale."""
    intervals = [each.interval for each in estimates.values if each.interval]
    if not (estimates.along and intervals) or any(each.course for each in estimates.values):
        return ""
    if len(answers) < MIN_RESPONSES or max(low for low, _ in intervals[-2:]) > 0:
        return ""
    return f"After {len(answers)} answers, the top of the scale cannot be told from its bottom."
