"""Psychometric fits in words and tables, which the command and the report share."""

import math
from collections.abc import Callable, Iterator, Sequence

from ..measure import Measure
from ..text import Grid, aligned, counted, label, listed, notes, p_is, p_value
from .detection import DecisionRule, TaskName
from .function import MIN_LEVELS, MIN_TRIALS, PsychometricFunction
from .results import PersonResult, PsychometricFit
from .sensitivity import Sensitivity, n_above_chance
from .task import TaskForm

GROUP = "Group"
PREFERENCE_BELOW = 0.005
BIAS_FAVOURS = {TaskName.YES_NO: '"no"', TaskName.SAME_DIFFERENT: '"same"', TaskName.ABX: "A"}
RULES = {
    DecisionRule.INDEPENDENT: "independent observations",
    DecisionRule.DIFFERENCING: "the differencing rule",
}


def paragraphs(fits: Sequence[PsychometricFit]) -> list[list[str]]:
    parts = []
    for fit in fits:
        parts.append([*([label(fit.group)] if fit.group else []), heading(fit)])
        parts += [[*aligned(grid), caption] for grid, caption in tables(fit)]
        parts.append(notes(remarks(fit)))
    if overview := overview_grid(fits):
        parts.append(aligned(overview, len(fits[0].group)))
    return parts


def heading(fit: PsychometricFit) -> str:
    people = f" by {counted(len(fit.people), 'participant')}" if fit.people[0].participant else ""
    return f"{fit.task.title}: {counted(fit.overall.n_trials, 'trial')}{people}"


def threshold_name(fit: PsychometricFit) -> str:
    return "PSE" if fit.task.name is TaskName.MATCH and fit.form.target in (None, 0.5) else "Threshold"


def tables(fit: PsychometricFit) -> list[tuple[Grid, str]]:
    """Each with its caption."""
    found, has_functions = [], any(person.function for person in fit.people)
    if has_functions:
        found.append((_function_grid(fit), _function_caption(fit)))
    people = [fit.overall] if has_functions and fit.overall.levels else fit.everyone
    if rows := [(person, each) for person in people for each in person.levels]:
        found.append((_sensitivity_grid(rows), _sensitivity_caption(fit)))
    return found


def overview_grid(fits: Sequence[PsychometricFit]) -> Grid | None:
    """The thresholds of several conditions, side by side."""
    fits = [fit for fit in fits if any(person.function for person in fit.people)]
    if len(fits) < 2:
        return None
    columns = list(dict.fromkeys(column for fit in fits for column in fit.group))
    cells = {column: [fit.group.get(column, "") for fit in fits] for column in columns}
    against = f"{'Ratio to' if fits[0].form.is_log else 'Difference from'} {', '.join(fits[0].group.values())}"
    return _filled(
        {
            **cells,
            "/".join(dict.fromkeys(map(threshold_name, fits))): [_threshold(fit.overall, fit) for fit in fits],
            against: ["", *(str(fit.against(fits[0]) or "") for fit in fits[1:])],
        }
    )


def name_of(person: PersonResult) -> str:
    return GROUP if person.participant is None else person.participant or "All"


def _filled(columns: dict[str, list[str]]) -> Grid:
    """Without the columns that nothing fills."""
    kept = {name: cells for name, cells in columns.items() if any(cells)}
    return [*kept], [*map(list, zip(*kept.values(), strict=True))]


def _threshold(person: PersonResult, fit: PsychometricFit) -> str:
    """A group's lies beyond the levels if everyone's does."""
    people = fit.people if person.participant is None and not person.function else [person]
    bounds = {each.function and each.function.beyond for each in people}
    if len(bounds) == 1 and (beyond := bounds.pop()):
        return f"{beyond[0]} {beyond[1]:.4g}"
    return str(person.function.threshold) if person.function else "none"


def _function_grid(fit: PsychometricFit) -> Grid:
    def cells(measure_of: Callable[[PsychometricFunction], Measure | None], form: str = "") -> list[str]:
        found = [f and f.is_bracketed and measure_of(f) for f in (person.function for person in fit.everyone)]
        return [format(measure, form) if measure else "" for measure in found]

    has_bias = not fit.task.has_blanks  # with catch trials, c changes with the level
    return _filled(
        {
            "Participant": [name_of(person) for person in fit.everyone],
            "Trials": [f"{person.n_trials:,}" for person in fit.everyone],
            threshold_name(fit): [_threshold(person, fit) for person in fit.everyone],
            "JND": cells(lambda function: function.jnd),
            "Slope": cells(lambda function: function.slope),
            "β": cells(lambda function: function.beta, ".1f"),
            "Floor": cells(lambda function: function.guess, ".2f"),
            "Lapses": cells(lambda function: function.lapse, ".2f"),
            "Bias c": [f"{person.bias:z.2f}" if has_bias and person.bias else "" for person in fit.everyone],
        }
    )


def _function_caption(fit: PsychometricFit) -> str:
    form, task, variation = fit.form, fit.task, fit.variation
    point = _point(fit)
    if fit.d_prime_at_threshold is not None:
        point += f", where d′ is {fit.d_prime_at_threshold:.2f}"
    sentences = [
        f"A {form.shape.title} function of {'log ' if form.is_log else ''}{variation}, with 95% intervals.",
        f"The {_subject(fit)} lies {point}; the slope is the change of the proportion for one unit there.",
    ]
    if form.direction < 0:
        sentences.append(f"The proportion {task.counted} falls as {variation.name} rises.")
    if any(_is_vague(each.function.width) for each in fit.everyone if each.function and each.function.is_bracketed):
        sentences.append("A slope whose interval spans a factor of 10 is little more than a guess.")
    if form.track and form.track.is_bayesian:
        shared = f", with what it learnt from the others along {form.track.curve}" if form.track.curve else ""
        sentences.append(f"The {threshold_name(fit).replace('Th', 'th')} is the Bayesian track's{shared}.")
    if task.name is TaskName.MATCH:
        sentences.append(f"The JND is half the span from 25% to 75%{', in log10 units' if form.is_log else ''}.")
    if variation.standard is not None:
        sentences.append(f"The standard has {variation.standard:g}.")
    if fit.overall.bias and not task.has_blanks:
        sentences.append(_bias_sentence(fit))
    if len(fit.people) > 1:
        fitted = ", fitted to their trials in this condition" if form.track and form.track.is_bayesian else ""
        sentences.append(f"The group has the {'geometric ' if form.is_log else ''}mean over participants{fitted}.")
    return " ".join(sentences)


def _is_vague(width: Measure) -> bool:
    return width.interval[1] > 10 * width.interval[0]


def _subject(fit: PsychometricFit) -> str:
    return "point of subjective equality (PSE)" if threshold_name(fit) == "PSE" else "threshold"


def _point(fit: PsychometricFit) -> str:
    target = fit.form.target
    return "halfway between the asymptotes" if target is None else f"at {100 * target:.3g}% {fit.task.counted}"


def _bias_sentence(fit: PsychometricFit) -> str:
    first = next(iter(fit.overall.answers), None)
    favoured = BIAS_FAVOURS.get(fit.task.name) or (f"the answer {first}" if first else "the first alternative")
    return f"A bias above 0 favours {favoured}."


def _sensitivity_grid(rows: Sequence[tuple[PersonResult, Sensitivity]]) -> Grid:
    found = [each for _, each in rows]
    return _filled(
        {
            "Participant": [name_of(person) for person, _ in rows],
            "Level": ["" if each.level is None else f"{each.level:.6g}" for each in found],
            "Correct": [f"{each.tally.correct:,} of {each.tally.trials:,}" for each in found],
            "Proportion": [f"{each.proportion:.2f}" for each in found],
            "d′": [f"{each.d_prime:z.2f}" for each in found],
            "Bias c": [f"{each.bias:z.2f}" if each.bias else "" for each in found],
            "p": [p_value(each.p) for each in found],
            "p pooled": [p_value(each.p_pooled) for each in found],
        }
    )


def _sensitivity_caption(fit: PsychometricFit) -> str:
    task = fit.task
    test = "Fisher's exact test" if task.has_blanks else f"the exact binomial test against {task.chance:.0%}"
    sentences = [f"With 95% intervals. A person's p is {test}, one-sided."]
    if task.has_rules:
        sentences.append(f"d′ assumes {RULES[task.rule]}.")
    if any(each.bias for each in fit.overall.levels):
        sentences.append(_bias_sentence(fit))
    if len(fit.people) > 1:
        sentences.append("The group's p is over participants; the pooled one tests only that nobody can tell.")
    if len(fit.people) > 1 and fit.d_prime:
        n = n_above_chance([each for person in fit.people for each in person.levels])
        sentences.append(f"After Holm's correction, {n} of {len(fit.people)} participants do better than guessing.")
    return " ".join(sentences)


def too_little(task: TaskForm) -> str:
    d_prime = " d′ needs trials without a signal too, in a column 'signal'." if task.has_blanks else ""
    return f"A psychometric function needs {MIN_TRIALS} trials at {MIN_LEVELS} levels, in a column 'level'.{d_prime}"


def remarks(fit: PsychometricFit) -> list[str]:
    found = []
    if fit.task.is_assumed:
        found.append(f"The table does not name the task. {fit.task.title} is assumed; see --task and --alternatives.")
    if fit.n_unanswered:
        found.append(f"Left out: {counted(fit.n_unanswered, 'trial')} without an answer.")
    whom: dict[str, list[str]] = {}
    for person in fit.people:
        for remark in _about(person, fit):
            whom.setdefault(remark, []).append(name_of(person))
    return found + [
        f"{listed(names)}: {text}" if fit.people[1:] else text[0].upper() + text[1:] for text, names in whom.items()
    ]


def _about(person: PersonResult, fit: PsychometricFit) -> Iterator[str]:
    function, task = person.function, fit.task
    omitted = " The group's threshold leaves that out, which biases it." if fit.people[1:] and fit.function else ""
    if function is None:
        if any(other.function for other in fit.people) or not person.levels:
            yield f"there are too few trials or levels for a function.{omitted}"
        if any(each.tally.is_extreme for each in person.levels):
            yield "all answers to one kind of trial were the same, so d′ is rough. More trials would tell."
    elif math.isinf(function.threshold_x.value):
        yield f"the function never reaches the target. Choose another --target.{omitted}"
    elif function.beyond:
        yield f"the threshold lies {function.beyond[0]} all the levels. Test further that way.{omitted}"
    elif function.is_extrapolated:
        yield "the threshold lies outside the levels, so it rests on the shape of the function."
    elif function.is_vague:
        yield "the threshold's interval is wider than the range of the levels. More trials would narrow it."
    if function and function.misfit and function.dispersion > 1:
        misfit = function.misfit
        yield (
            f"the function fits badly (deviance {misfit.deviance:.1f} on {misfit.df} df, {p_is(misfit.p)}), so its "
            "intervals are widened. Check the task, and try another --shape or --spacing."
        )
    if task.alternatives > 2 and (p := person.preference_p(task.alternatives)) < PREFERENCE_BELOW:
        favourite, n = max(person.answers.items(), key=lambda item: item[1])
        yield f"the answer {favourite} was given in {n / person.n_trials:.0%} of trials ({p_is(p)}), which lowers d′."


def methods(fits: Sequence[PsychometricFit]) -> list[str]:
    """Sentences for a paper."""
    return list(dict.fromkeys(sentence for fit in fits for sentence in _methods(fit)))


def _methods(fit: PsychometricFit) -> Iterator[str]:
    form, task = fit.form, fit.task
    if any(person.function for person in fit.people):
        floors = {"free": "a fitted lower asymptote", "mirrored": "equal lapses at both ends"}
        floor = floors.get(str(form.floor), f"a lower asymptote of 1/{task.alternatives}")
        yield (
            f"For each participant and condition, a {form.shape.title} function of {'log ' if form.is_log else ''}"
            f"{fit.variation.name} with {floor} and a free width and lapse rate was fitted to all trials."
        )
        yield f"The {_subject(fit)} was the level {_point(fit)}."
        yield "Estimates are posterior medians with 95% credible intervals, integrated under weak priors."
        if form.track and form.track.is_bayesian:
            shared = f" Conditions along {form.track.curve} informed each other's priors." if form.track.curve else ""
            yield f"The {_subject(fit)} itself was the posterior mean under the Bayesian track's own priors.{shared}"
        if any(person.function and person.function.dispersion > 1 for person in fit.people):
            yield "Where the deviance rejected a function, the likelihood was tempered by the deviance over its df."
    if any(person.levels for person in fit.people):
        rule = f", assuming {RULES[task.rule]}" if task.has_rules else ""
        yield f"d′ came from the equal-variance Gaussian model of the task{rule} (Macmillan & Creelman, 2005)."
        yield "Rates of 0 or 1 were moved by half a trial."
        test = "Fisher's exact test" if task.has_blanks else "an exact binomial test"
        yield f"Each participant was compared with guessing by {test}, one-sided."
    population = "the mean of a normal population that was fitted to the participants' likelihoods"
    if len(fit.people) > 1 and fit.function and form.track and form.track.is_bayesian:
        yield f"The group's {_subject(fit)} and log width are each {population}."
    elif len(fit.people) > 1:
        width = f" The group's log width is {population}." if fit.function else ""
        yield f"Group values are means over participants, with Student's t intervals.{width}"
