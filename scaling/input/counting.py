"""The rule for which responses count, for exports and fits alike. It loads no numerical library."""

from collections.abc import Callable, Sized
from typing import TypeVar

Rows = TypeVar("Rows", bound=Sized)

LEFT_OUT = ("simulated", "practice", "retracted", "spoilt", "replaced")


def counting(rows: Rows, without: Callable[[Rows, str], Rows]) -> tuple[Rows, list[str]]:
    """Leave out practice, retracted, spoilt and replaced responses, and simulated ones if there are real ones too.

    `without` gives the rows that are not marked as some kind. Each kind that was left out gets a phrase.
    """
    left_out = []
    for kind in LEFT_OUT:
        kept = without(rows, kind)
        if len(kept) < len(rows) and (len(kept) or kind != "simulated"):
            left_out.append(f"{len(rows) - len(kept)} {kind}")
            rows = kept
    return rows, left_out
