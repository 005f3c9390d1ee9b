"""Any meter with a display of its own, whose readings the operator types in."""

import re

from ...calibration.meter import Light, Operator, OutOfRange
from .bench import Bench

REQUEST = "Type the luminance in cd/m², then x and y if you like, or - if the meter shows no value:"


def light(typed: str) -> Light | None:
    """Read one or three numbers, or else return None. A comma between digits is a decimal comma."""
    if typed.strip() == "-":
        raise OutOfRange("The meter showed no value.")
    words = [word.replace(",", ".") for word in re.split(r"[,;]?\s+|;", typed.strip())]
    if len(words) not in (1, 3) or not all(re.fullmatch(r"\d{1,6}\.?\d*|\.\d+", word, re.ASCII) for word in words):
        return None
    luminance_cd_m2, *xy = map(float, words)
    return Light(luminance_cd_m2, (xy[0], xy[1]) if xy else None) if sum(xy) <= 1 else None


class Typed:
    name = "readings typed in"

    def __init__(self, operator: Operator) -> None:
        self._operator = operator

    def read(self) -> Light:
        typed = self._operator.ask(REQUEST)
        while (found := light(typed)) is None:
            typed = self._operator.ask(f"That is not a reading such as 45.2 or 45.2 0.313 0.329. {REQUEST}")
        return found

    def close(self) -> None:
        pass


def connect(bench: Bench) -> Typed:
    return Typed(bench.operator)
