"""Whether a participant favours an interval or a side, whatever is presented there."""

import statistics
from typing import Any

from ...scaling.attention import choice_share
from .booth import places
from .state import State


def tendencies(state: State) -> dict[str, Any]:
    """Order and side bias and the usual response time, over all responses that count."""
    answers, last = state.counted(), "second" if state.started.slots == 2 else "last"
    across = {position: round(x, 6) for position, (x, _) in places(state)[1].items()}
    orders, sides = [], []
    choices = [(answer, index) for answer in answers if (index := answer.response.index()) is not None]
    for answer, index in choices:
        xs = [across[position] for position in answer.positions]
        orders.append((index, len(xs)))
        sides.append((sum(x < xs[index] for x in xs) + (xs.count(xs[index]) - 1) / 2, len(xs)))
    biases = [("Order", ["first", last], choice_share(orders))] if state.started.sequential else []
    biases.append(("Side", ["left", "right"], choice_share(sides)))
    is_tied = state.started.sequential and len({each.positions[0] < each.positions[-1] for each, _ in choices}) == 1
    if answers and not choices:  # they are ratings or categories, which choose no interval and no side
        biases = []
    return {
        "biases": [{"name": name, "ends": ends, "value": found and found._asdict()} for name, ends, found in biases],
        # With the first interval always on one side, the two biases are one number.
        "tied": is_tied,
        "median_s": statistics.median(answer.response_time_s for answer in answers) if answers else None,
    }
