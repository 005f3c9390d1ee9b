"""The words for a tie. No model here fits ties, and one that passed for a win would bend the scale."""

import re
from typing import Any

NO_TIES_YET = "psyrig cannot fit ties."
PLAINLY = re.compile(r"(tie[ds]?|draw[ns]?|no[ _-]?(pref(erence)?|diff(erence)?)|undecided|unentschieden)( ?\(.*\))?")
AS_AN_ANSWER = re.compile(r"equal(ly good)?|same|both([ _]?(good|bad))?|neither|indifferent|gleich|=|0?[.,]5|1/2")


def is_tie(answer: Any) -> bool:
    text = str(answer).strip().casefold()
    return bool(PLAINLY.fullmatch(text) or AS_AN_ANSWER.fullmatch(text))


def tie_cause(column: str, cell: Any) -> str:
    return (
        f"'{cell}' in '{column}' marks a tie, and {NO_TIES_YET} "
        f'To leave ties out, add --where "{column}!={cell}" (in Python, drop those rows).'
    )
