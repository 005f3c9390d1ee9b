"""Columns that play no role. One that could change the result is refused until the user assigns or dismisses it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..choices import NOT_SHOWN, Choices, Floats, Ints, totals
from ..errors import Refusal, named
from ..people import permutation
from ..people.residuals import Residuals
from .forms import MISSING, NO, YES, form_of, refuse_rows, with_presentation
from .names import as_text
from .roles import IGNORE, ROLES, option, quoted, words
from .ties import AS_AN_ANSWER, NO_TIES_YET, PLAINLY, tie_cause

# What only numbers the trials or describes the answer, by the last words of its name. psyrig's, PsychoPy's and
# jsPsych's own columns are among these.
HARMLESS = re.compile(
    r"(.* )?(trial( ?(n|no|nr|num|number|id|index))?|index|row|unnamed \d+|seed|date|datetime|timestamp|utc|elapsed"
    r"|(rt|latency|(response|reaction|decision) ?time)( .*)?|ms|sec|seconds|onset|offset|started|stopped|t"
    r"|this(n|repn|trialn|index)|ran|order|exp(name|start|version)|psychopyversion|framerate|os|corr(ans|ect)?"
    r"|keys?|(left|mid|right)?button|clicked name|confidence|certainty|notes?|comments?|remarks?|age|sex|gender)"
    r"|(shown|chosen|mouse) .*|sampler|sequential|slot|sitting|positions|pick|attempt|replays|clean|dropped frames"
    r"|underruns|late|calibration|device|files|(max )?image scale"
)
# What is no count and needs no note, but may still part the responses, as before and after a training does.
ROUTINE = re.compile(
    r"(.* )?(session|block|run|rep|repeat|repetition|round|day|time|duration|question|id)( ?(id|n[or]?))?"
)
COUNTS = re.compile(r"(.* )?(n|num|counts?|freq|frequency|wins|weights?|votes|times|total|trials)")
LOSSES = re.compile(r"(.* )?(losses|lost|defeats)")
TIES = re.compile(
    r"((is|was|n|num) ?)?(tie[ds]?|draw[ns]?|equal|same|undecided|indifferent|no ?(pref|diff)(erence)?)( .*)?"
)
EXCLUSIONS = re.compile(r"((is|was) ?)?((in|ex)cluded?|(in)?valid|outlier|discard(ed)?|rejected|skip(ped)?|time ?out)")
NOT_IN_EARNEST = re.compile(r"((is|was) ?)?(practi[cs]e|training|warm ?up|familiari[sz]ation|catch)( trials?)?")
FALSE_ALARMS = 0.001
MAX_LEVELS_OF_A_MEASURE = 20
MIN_PARTICIPANTS = 6


def check_unused(table: pd.DataFrame, choices: Choices, block: Ints, used: Sequence[str]) -> list[str]:
    """Refuse the first column that matters, and give a note on those that might have. `block` codes each row's."""
    names = [name for name in table.columns if name not in (*ROLES, *used) and not HARMLESS.fullmatch(words(name))]
    responses = _Responses(table, choices, block)
    columns = [column for name in names if (column := _Column(table, name)).is_filled]
    for column in columns:
        _refuse_marks(column, responses)
    columns = [column for column in columns if len(column.cells) > 1 and not responses.determine(column.code, "block")]
    for column in columns:
        _refuse_counts(column, columns, responses)
    labels = [column for column in columns if column.is_label and not responses.imply(column)]
    for column in labels:
        if responses.differ_by(column.code):
            raise Refusal(_parting(column, labels, responses))
    if noted := [column.name for column in labels if not ROUTINE.fullmatch(words(column.name))]:
        return [f"Not used: {named(noted)}, by which the responses do not clearly differ. --by fits each value."]
    return []


class _Column:
    def __init__(self, table: pd.DataFrame, name: str) -> None:
        values = table[name] if table[name].dtype != object else table[name].astype(str)  # a cell may hold a list
        self.code, cells = pd.factorize(values.array, use_na_sentinel=False)
        self.name, self.cells = name, [as_text(cell) for cell in cells.tolist()]
        self.texts = ["" if cell in MISSING else cell.casefold() for cell in self.cells]
        self.is_filled = any(self.texts)

    @cached_property
    def numbers(self) -> Floats | None:
        """Of each distinct cell that is not empty; None if one holds text."""
        texts = pd.Series([text for text in self.texts if text]).str.replace(r"[\s'’]", "", regex=True)
        numbers = np.asarray(pd.to_numeric(texts.str.replace(",", "."), errors="coerce"), float)
        return numbers if np.isfinite(numbers).all() else None

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and bool(((self.numbers >= 0) & (self.numbers % 1 == 0)).all())

    @property
    def is_serial(self) -> bool:
        """Whether it counts the rows off, perhaps starting again for each participant or block."""
        if self.numbers is None or len(self.numbers) < len(self.cells):
            return False
        values = self.numbers[self.code]
        is_a_shuffle = len(values) == len(self.cells) == np.ptp(values) + 1 > MIN_PARTICIPANTS and values.min() <= 1
        steps = np.diff(values)
        return is_a_shuffle or bool(((steps == 1) | (values[1:] == values[0])).all() and (steps == 1).mean() > 0.6)

    @property
    def is_label(self) -> bool:
        """Whether its values recur as those of a factor do, unlike measurements and running numbers."""
        is_measure = self.numbers is not None and not self.is_whole and len(self.cells) > MAX_LEVELS_OF_A_MEASURE
        return not is_measure and not self.is_serial and 2 * len(self.cells) <= len(self.code)


class _Responses:
    """What the columns with a role say, to hold the others against."""

    def __init__(self, table: pd.DataFrame, choices: Choices, block: Ints) -> None:
        self.table, self.choices, self.block = table, choices, block
        self.form = form_of(table.columns) or ()

    @cached_property
    def keys(self) -> dict[str, Ints]:
        """A code for each row."""
        choices, shown = self.choices, self.choices.shown
        keys = {"block": self.block, "one": shown[:, 0], "other": shown[:, 1], "chosen": choices.chosen}
        keys["participant"] = np.zeros_like(self.block) if choices.participant is None else choices.participant
        keys["place"] = (shown == choices.chosen[:, None]).argmax(axis=1)
        keys["passed over"] = shown.sum(axis=1) - choices.chosen
        return keys | {"shown": _combined(*shown.T), "set": _combined(*np.sort(shown, axis=1).T)}

    def determine(self, code: Ints, *keys: str) -> bool:
        """Whether these keys fix the column's value, and recur enough for that to mean something."""
        key = _combined(*(self.keys[key] for key in keys))
        return _combined(key, code).max() == key.max() and 3 * (key.max() + 1) <= 2 * len(key)

    def imply(self, column: _Column) -> bool:
        """Whether the column only says again what was shown, what was chosen, or who chose."""
        code, who = column.code, self.keys["participant"]
        is_flag = set(column.texts) <= YES | NO | {"correct", "incorrect", "wrong"}
        return (
            any(
                self.determine(code, "block", key)
                for key in ("shown", "one", "other", "place", "chosen", "passed over")
            )
            or (is_flag and self.determine(code, "block", "shown", "chosen"))
            or _combined(code, who).max() == code.max() == who.max()
        )

    def are_tallied(self, others: Sequence[_Column]) -> bool:
        """Whether the rows look like the cells of a table of counts, which lists each outcome of a question once.

        Several such tables may have been joined, and one of winners and losers may omit what never happened.
        """
        keys, is_bare = self.keys, self.form == ("winner", "loser")
        question = _combined(keys["block"], keys["participant"], keys["set" if is_bare else "shown"])
        times = np.bincount(_combined(question, keys["chosen"]))
        if times.min() == times.max() and len(times) >= 2 * (question.max() + 1):
            return True
        question = _combined(question, *(column.code for column in others))
        has_both = np.mean(np.bincount(question) > 1) > 0.25 or (is_bare and not self.choices.participants)
        return bool(has_both) and _combined(question, keys["chosen"]).max() + 1 == len(question)

    @cached_property
    def residuals(self) -> Residuals:
        """From a scale for each block."""
        choices, n = with_presentation(self.choices, self.table), len(self.choices.stimuli)
        is_shown = choices.shown != NOT_SHOWN
        codes, distinct = pd.factorize((choices.shown + n * self.block[:, None])[is_shown])
        shown = np.full_like(choices.shown, NOT_SHOWN)
        shown[is_shown] = codes
        chosen = shown[np.arange(len(shown)), self.keys["place"]]
        return Residuals.from_common_scale(replace(choices, stimuli=list(distinct), shown=shown, chosen=chosen))

    def differ_by(self, code: Ints) -> bool:
        """Whether the scale differs between a column's values, beyond chance and the differences between people."""
        who, n_people = self.choices.participant, len(self.choices.participants)
        # In a small table even opposite scales cannot reach the level that a large one is held to.
        judgments = np.median(totals(code, self.choices.count))
        if self.residuals.p_alike(code) > (FALSE_ALARMS if judgments > 15 or code.max() > 3 else 0.02):
            return False
        if who is None or (n_people < MIN_PARTICIPANTS and not self.determine(code, "participant")):
            return True
        test = permutation.of_groups(self.residuals, who, code) if code.max() < MAX_LEVELS_OF_A_MEASURE else None
        return test is not None and test.p < (0.005 if self.determine(code, "participant") else 0.02)


def _refuse_marks(column: _Column, responses: _Responses) -> None:
    """Marks of ties, and of rows that were not meant to count."""
    name, title = column.name, words(column.name)
    dismissal = f"If the column means something else, add {option(IGNORE, name)}."
    is_outcome = responses.form == ("winner", "loser") and len(column.cells) <= 3
    for code, (cell, text) in enumerate(zip(column.cells, column.texts, strict=True)):
        if TIES.fullmatch(title) and text not in NO and "count" in responses.table and column.is_whole:
            raise Refusal(
                f"The column '{name}' counts ties, and {NO_TIES_YET} To fit the rest, add {option(IGNORE, name)}."
            )
        is_score = text in ("0.5", "0,5") and not {"0", "1", "", text}.issuperset(column.texts)
        if (
            (TIES.fullmatch(title) and text not in NO)
            or PLAINLY.fullmatch(text)
            or (is_outcome and AS_AN_ANSWER.fullmatch(text) and not is_score)
        ):
            raise refuse_rows(responses.table, column.code == code, f"{tie_cause(name, cell)} {dismissal}")
    marks = [
        cell for cell, text in zip(column.cells, column.texts, strict=True) if NOT_IN_EARNEST.fullmatch(words(text))
    ]
    if EXCLUSIONS.fullmatch(title) or NOT_IN_EARNEST.fullmatch(title):
        is_kept = title.endswith(("valid", "include", "included")) and not title.endswith("invalid")
        marks = [cell for cell, text in zip(column.cells, column.texts, strict=True) if (text in NO) == is_kept]
    if marks and len(column.cells) > 1:
        raise Refusal(
            f"The column '{name}' seems to mark rows that should not count. To leave them out, add "
            f"--where {quoted(f'{name}!={marks[0]}')} (in Python, drop those rows). To keep them, add "
            f"{option(IGNORE, name)}."
        )


def _refuse_counts(column: _Column, columns: Sequence[_Column], responses: _Responses) -> None:
    name, title = column.name, words(column.name)
    dismissal = f"If not, add {option(IGNORE, name)}."
    if column.numbers is None or column.is_serial or responses.determine(column.code, "participant"):
        return
    if LOSSES.fullmatch(title):
        raise Refusal(f"The column '{name}' may count judgments the other way. If so, give them rows. {dismissal}")
    if "count" in responses.table or ROUTINE.fullmatch(title):
        return
    others = [other for other in columns if other is not column and other.is_label]
    is_described = any(responses.determine(column.code, "block", key) for key in ("one", "other", "set"))
    if COUNTS.fullmatch(title) or (column.is_whole and not is_described and responses.are_tallied(others)):
        if any(COUNTS.fullmatch(words(other.name)) for other in columns) and not COUNTS.fullmatch(title):
            return  # the one with such a name is asked about first
        raise Refusal(
            f"The column '{name}' may count judgments. If so, add {option('count', name)}. "
            f"If each of its values needs a scale, add {_by(name)}. If neither, add {option(IGNORE, name)}."
        )


def _parting(column: _Column, columns: Sequence[_Column], responses: _Responses) -> str:
    name, form = column.name, responses.form
    advice = [
        f"The responses differ between the values of the column '{name}' ({named(column.cells)}), which has no role.",
        f"For a scale for each, add {_by(name)}.",
        f"For one scale over all, add --pool {quoted(name)} (in Python, pool={name!r}).",
    ]
    if responses.choices.participant is None:
        advice.append(f"If it names the participants, add {option('participant', name)}.")
    stem = re.compile(r"[12]|\b(a|b|first|second|left|right|winner|loser)\b")
    twins = [other.name for other in columns if stem.sub("", words(other.name)) == stem.sub("", words(name))]
    if len(twins) == 2 and "shown" not in form:
        joined = [f"--column {quoted(f'{role}=NAME+{twin}')}" for role, twin in zip(form, twins, strict=False)]
        advice.append(f"If it is a part of the stimuli's names, join the columns: {' '.join(joined)}.")
    return " ".join(advice)


def _by(name: str) -> str:
    return f"--by {quoted(name)} (in Python, fit_each with by={name!r})"


def _combined(*codes: Ints) -> Ints:
    """One code for each combination that occurs, from 0 up."""
    combined = np.zeros(len(codes[0]), np.intp)
    for code in codes:
        combined = pd.factorize(combined * (int(code.max()) + 2) + code + 1)[0]
    return combined
