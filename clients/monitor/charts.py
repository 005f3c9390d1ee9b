"""One block's live estimate and its figures."""

from typing import Any

from threadpoolctl import threadpool_limits

from ...controller.questions import judge_for
from ...protocol.events import Answered, Started
from ...scaling.acm import count_wins
from ..report.drawings import draw_matrix, draw_scale, draw_times
from ..report.style import new_figure, styled, svg

# Small, so that the page enlarges their lettering.
HEIGHT_IN = 2.7
WIDTHS_IN = {"scale": 3.6, "matrix": 3.0, "times": 3.3}


@styled
def charts(started: Started, answers: list[Answered]) -> tuple[dict[str, Any], dict[str, str]]:
    """Numbers for the page, and each figure as SVG."""
    if not answers:
        return {}, {}
    names = [started.stimuli[index].name for index in started.blocks[answers[0].block].stimuli]
    index = {name: number for number, name in enumerate(names)}
    responses = [([index[name] for name in answer.shown], index[answer.chosen]) for answer in answers]
    judge = judge_for(started, answers[0].block)
    for response in responses:
        judge.record(*response)
    with threadpool_limits(1):  # the other cores may be the drivers'
        precision, estimate = judge.precision(), judge.estimate()
        lower, upper = estimate.interval()
    figures = {name: new_figure(width_in, HEIGHT_IN) for name, width_in in WIDTHS_IN.items()}
    axes = {name: figure.add_subplot() for name, figure in figures.items()}
    best_first = estimate.jnd.argsort(kind="stable")[::-1].tolist()
    draw_scale(axes["scale"], names, estimate.jnd, lower, upper, "JND, with 95% interval")
    draw_matrix(axes["matrix"], names, count_wins(len(names), responses), best_first)
    draw_times(axes["times"], [answer.question for answer in answers], [answer.response_time_s for answer in answers])
    return {"precision": precision}, {name: svg(figure) for name, figure in figures.items()}
