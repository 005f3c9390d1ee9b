"""The study's own sampler beside others, each with many observers, on local processes or a Dask cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import joblib
from rich.progress import track

from ...controller import samplers, stopping
from ...controller.questions import ALL_PAIRS, SAMPLERS, expected_responses
from ...study.adaptive import PRECISION
from ...study.errors import UserError
from ...study.files import suggestion
from ..checking.plan import Plan
from .course import Course
from .scenario import Scenario

if TYPE_CHECKING:
    from distributed import Client

Courses = dict[str, list[Course]]  # by sampler


@dataclass(frozen=True)
class Comparison:
    scenarios: list[Scenario]  # the first is the study as written
    goal: float
    most: int  # responses, after which an observer is given up

    @classmethod
    def of(cls, plan: Plan, others: Sequence[str], block: int, goal: float | None, most: int | None) -> "Comparison":
        """Without `others`, all adaptive samplers take part."""
        names = list(dict.fromkeys([plan.study.design.sampler, *(others or samplers.SAMPLERS)]))
        if unknown := next((name for name in names if name not in SAMPLERS), None):
            raise UserError(f"--sampler {unknown} is unknown.{suggestion(unknown, SAMPLERS)}")
        if block > (blocks := len(plan.started().blocks) - 1):
            raise UserError(f"--block {block}: the study has {blocks}. Name one of them.")
        scenarios = [Scenario.of(plan, name, block) for name in names]
        n_stimuli, goal = len(scenarios[0].truth), goal or plan.study.adaptive.precision or PRECISION
        if n_stimuli > (limit := min(samplers.kind(name.replace(ALL_PAIRS, "bayes")).most_stimuli for name in names)):
            raise UserError(f"A simulation scales at most {limit:,} stimuli together, not {n_stimuli:,}. Use fewer.")
        if scenarios[0].truth.std() == 0:
            raise UserError(f"{plan.study_path}: simulation.values are all the same, so there is no scale. Vary them.")
        allowed = max(stopping.allowed_responses(n_stimuli, each.started.slots, goal) for each in scenarios)
        return cls(scenarios, goal, most or max(allowed, _longest(scenarios[0])))

    def run(self, seeds: Sequence[int], jobs: int | None, dask: str | None) -> Courses:
        """On `jobs` local processes, or on the Dask scheduler at this address."""
        tasks = [(scenario, seed, self.goal, self.most) for seed in seeds for scenario in self.scenarios]
        running = _locally(tasks, jobs) if dask is None else _on_dask(tasks, dask)
        courses = list(track(running, "Simulating", total=len(tasks), transient=True))
        return {each.sampler: courses[index :: len(self.scenarios)] for index, each in enumerate(self.scenarios)}


def _longest(scenario: Scenario) -> int:
    """The most responses that the block can take as it is written."""
    if scenario.sampler == ALL_PAIRS:
        return expected_responses(scenario.started, scenario.block)
    rule = scenario.rule()
    return int(min(rule.limit_s / scenario.later_pick_s + 1, rule.most))


def _locally(tasks: list[tuple[Any, ...]], jobs: int | None) -> Iterator[Any]:
    yield from joblib.Parallel(jobs or -1, return_as="generator")(joblib.delayed(Scenario.run)(*task) for task in tasks)


def _on_dask(tasks: list[tuple[Any, ...]], address: str) -> Iterator[Any]:
    with _connect(address) as client:
        yield from (future.result() for future in client.map(Scenario.run, *zip(*tasks, strict=True), pure=False))


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError('--dask needs Dask. Install psyrig with the extra "dask".') from error
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"--dask: no scheduler answers at {address} ({error}). Check the address.") from error
