"""How often the monitor's time left holds the truth, and whom its guessing alert names."""

import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median
from string import ascii_lowercase

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from psyrig.clients.monitor import guessing
from psyrig.clients.monitor.judge import Judge
from psyrig.clients.monitor.state import State
from psyrig.clients.monitor.time_left import progress
from psyrig.controller.procedures.comparison import Comparison
from support.core import planned, write_study
from support.thresholds import DETECTION, ThresholdBooth
from support.thresholds import write_study as write_thresholds

LEVELS = ", ".join(f'{{ name = "c{i}", contrast = {i / 10} }}' for i in range(1, 9))
DIFFERENCES = f"""question = "Which?"
stimuli.rows = [{LEVELS}]
picture = {{ pattern = "gabor", frequency_cpd = 2, sd_deg = 0.3 }}
procedure.name = "difference-scaling"
"""
ERROR_GOAL = "[adaptive]\nset_size = 4\nerror_jnd = 1\nresponses = 250"
MAX_ANSWERS_OF_A_GUESSER = 80


def write_differences(folder):
    (folder / "study.toml").write_text(DIFFERENCES)
    return folder / "study.toml"


STUDIES = {
    "12 pictures, to r ≥ 0.95": lambda folder: write_study(folder, names="abcdefghijkl", sampler="bayes"),
    "20 pictures in fours, to an error": lambda folder: write_study(folder, ERROR_GOAL, ascii_lowercase[:20], "bayes"),
    "all pairs of 12": lambda folder: write_study(folder, names="abcdefghijkl"),
    "a threshold, two intervals": write_thresholds,
    "a threshold, yes or no": lambda folder: write_thresholds(folder, DETECTION + 'task = "yes-no"'),
    "a match": lambda folder: write_thresholds(folder, DETECTION + 'task = "match"\nstandard.frequency_hz = 500'),
    "difference scaling": write_differences,
}


def sign_of_guessing(plan, state, judge, every=10):
    answers = state.counted(1)
    if sign := guessing.at_chance(state) or not answers or len(answers) % every:
        return isinstance(sign, str)
    if issubclass(plan.procedure, Comparison):
        estimate = judge.sampler(state.started, answers).estimate()
        return bool(guessing.without_order(state, {1: estimate.evidence}))
    estimates = judge.procedure(state.started, answers).estimate()
    in_estimates = estimates and (guessing.failed_track(estimates) or guessing.flat(estimates, answers))
    return bool(in_estimates or guessing.regardless_of_level(plan.study, answers))


def follow(plan, seed, guesses):
    """Return after each answer whether the range held the time that was left, and the answer of the first alert."""
    booth = ThresholdBooth(plan, seed)
    booth.observer = booth.observer.model_copy(update={"lapse_rate": 0.02})
    draw = random.Random(seed)
    while guesses and not booth.session.over and len(booth.session.record.answers) < MAX_ANSWERS_OF_A_GUESSER:
        booth.to_question()
        booth.present()
        booth.press(draw.choice(booth.presentation.widgets.options or booth.presentation.items).position)
    if not guesses:
        booth.run()
    state, judge, ranges, alerts = State(booth.started), Judge(), [], []
    for event in booth.log[1:]:
        state.apply(event)
        if event.kind == "asked" and state.answers:
            ranges.append((len(state.answers), progress(state)["left_s"]))
            if not alerts and sign_of_guessing(plan, state, judge):
                alerts.append(len(state.answers))
    if not alerts and sign_of_guessing(plan, state, judge, every=1):
        alerts.append(len(state.answers))
    return [low <= sum(each.elapsed_s for each in state.answers[n:]) <= high for n, (low, high) in ranges], alerts


for name, write in STUDIES.items():
    with tempfile.TemporaryDirectory() as folder:
        plan, seeds = planned(write(Path(folder))), range(*map(int, sys.argv[1:] or (100, 106)))
        attentive, guessers = ([follow(plan, seed, guesses) for seed in seeds] for guesses in (False, True))
    caught = [alerts[0] for _, alerts in guessers if alerts]
    print(
        f"{name}: the range held {fmean(fmean(held) for held, _ in attentive):.0%} of the time; alerts for "
        f"{sum(bool(alerts) for _, alerts in attentive)} of {len(seeds)} attentive observers and "
        f"{len(caught)} guessers, after {median(caught or [0]):.0f} answers in the median",
        flush=True,
    )
