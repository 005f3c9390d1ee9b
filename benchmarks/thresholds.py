"""Trials to a threshold: the Bayesian track beside 3-down-1-up and questplus, alone and for 8 conditions on a curve.

Two alternatives, a range of 50 dB in steps of 1 dB, thresholds at 79.4% anywhere in its middle 28 dB, lapses up to 4%.
questplus gets a grid of exactly the Weibull observers' slopes and lapses. It is too slow for thousands of observers, so
they meet `QuestTwin`, the same rule in NumPy. The real one is timed, and must choose the levels that its twin does.
The error of 3-down-1-up rests on a few tracks that an early lapse held up, so it takes 100,000 observers. They meet
`up_down_twin` all at once, which must give the estimates that psyrig's track does.

    python benchmarks/thresholds.py [speed] [alone] [curves] [stopping]
"""

import json
import subprocess
import sys
import time
from functools import cache

import numpy as np

LEVELS, CHANCE, TARGET, GOAL_DB = np.arange(-50.0, 1), 0.5, 0.794, 1.2
SLOPES, LAPSES = np.linspace(2, 4, 5), np.linspace(0, 0.04, 5)
FIRST_SEED = 100_000  # the tracks' constants were chosen on lower ones
# The shape, and the range of its width as the Weibull slope with that width.
OBSERVERS = {
    "Weibull, slopes 2 to 4": ("weibull", 2, 4),
    "cumulative normal": ("normal", 2, 4),
    "logistic": ("logistic", 2, 4),
    "shallow, slopes 1.2 to 2": ("weibull", 1.2, 2),
    "steep, slopes 4 to 7": ("weibull", 4, 7),
    "Weibull, thresholds within 3 dB of the ends too": ("weibull", 2, 4),
}


def real_questplus():
    """Runs in questplus's environment: reads sessions of (level, correct), and writes its own levels and its time."""
    from questplus import QuestPlus

    parameters = {"threshold": LEVELS, "slope": SLOPES, "lower_asymptote": CHANCE, "lapse_rate": LAPSES}
    domains = {"stim_domain": {"intensity": LEVELS}, "outcome_domain": {"response": ["yes", "no"]}}
    levels, spent_s = [], 0.0
    for session in json.load(sys.stdin):
        quest = QuestPlus(**domains, param_domain=parameters, func="weibull", stim_scale="dB")
        start_s = time.process_time()
        for level, correct in session:
            levels.append(quest.next_stim["intensity"])
            quest.update(stim={"intensity": level}, outcome={"response": "yes" if correct else "no"})
        spent_s += time.process_time() - start_s
    json.dump([levels, spent_s / len(levels)], sys.stdout)


class QuestTwin:
    """The least expected entropy, and the posterior mean of the level at the target."""

    def __init__(self):
        self.table, self.entropies, self.at_target = self.grid()
        self.weights, self.responses = np.full(len(self.at_target), 1 / len(self.at_target)), []

    @staticmethod
    @cache
    def grid():
        threshold, slope, lapse = (each.ravel() for each in np.meshgrid(LEVELS, SLOPES, LAPSES))
        rise = 1 - lapse - CHANCE
        table = 1 - lapse - rise * np.exp(-(10 ** (slope * (LEVELS[:, None] - threshold) / 20)))
        return table, entropy(table), threshold + 20 / slope * np.log10(-np.log((1 - lapse - TARGET) / rise))

    def next_level(self):
        return LEVELS[np.argmax(entropy(self.table @ self.weights) - self.entropies @ self.weights)]

    def record(self, level, correct):
        row = self.table[int(level - LEVELS[0])]
        self.weights *= row if correct else 1 - row
        self.weights /= self.weights.sum()
        self.responses.append((level, bool(correct)))

    def estimate(self):
        return self.weights @ self.at_target, (np.nan, np.nan)


def entropy(p):
    p = np.clip(p, 1e-15, 1 - 1e-15)
    return -p * np.log(p) - (1 - p) * np.log(1 - p)


def up_down_twin(proportions, luck, counts):
    """The estimates by count and observer. An answer is correct if its `luck` is below the proportion at its level."""
    everyone, estimates = np.arange(len(proportions)), []
    place, run, direction, n = np.full(len(everyone), len(LEVELS) - 1), *np.zeros((3, len(everyone)), int)
    sums = np.zeros((len(everyone), counts[-1] + 1), np.int16)  # of the first so many reversals
    for trial in range(counts[-1]):
        correct = luck[trial] < proportions[everyone, place]
        run = (run % 3 + 1) * correct
        move = np.select([~correct, run == 3], [1, -1])
        sums[everyone, n + 1] = sums[everyone, n] + place
        n = n + (move * direction < 0)
        place = np.clip(place + move * np.array([8, 4, 2])[np.minimum(n // 2, 2)], 0, len(LEVELS) - 1)
        direction = np.where(move, move, direction)
        if trial + 1 in counts:
            used = np.maximum((n - 4) // 2 * 2, 2)
            mean = (sums[everyone, n] - sums[everyone, np.maximum(n - used, 0)]) / used
            estimates.append(LEVELS[0] + np.where(n > 1, mean, place))
    return np.array(estimates)


def up_down_errors(kind, counts, n_observers):
    draw = np.random.default_rng(FIRST_SEED)
    thresholds, luck = true_threshold(draw, kind, (n_observers, 1)), draw.random((counts[-1], n_observers), np.float32)
    proportions = true_function(draw, thresholds, kind)
    estimates = up_down_twin(proportions, luck, counts)
    for index in range(20):
        track = new_track("up-down", index)
        for chance in luck[:, index]:
            track.record(level := track.next_level(), chance < proportions[index, int(level - LEVELS[0])])
        assert track.limit or np.isclose(track.estimate().value, estimates[-1, index]), "the track and its twin differ"
    return np.stack([estimates.T - thresholds, np.zeros(estimates.T.shape)], axis=-1)


def new_track(name, seed, **options):
    from psyrig.controller.tracks import create

    return QuestTwin() if name == "questplus" else create(name, LEVELS, CHANCE, TARGET, seed, **options)


def true_function(draw, threshold, kind):
    from psyrig.scaling.psychometric.shapes import SHAPES, weibull_width_db

    shape, *slopes = OBSERVERS[kind]
    slope, lapse = draw.uniform(*slopes, np.shape(threshold)), draw.uniform(0, 0.04, np.shape(threshold))
    return SHAPES[shape].proportion(LEVELS, threshold, weibull_width_db(slope), CHANCE, lapse, TARGET)


def observer(draw, threshold, kind="Weibull, slopes 2 to 4"):
    correct = true_function(draw, threshold, kind)
    return lambda level: draw.random() < correct[int(level - LEVELS[0])]


def judged(track, threshold):
    value, (low, high) = track.estimate()[:2]
    return value - threshold, low <= threshold <= high


def true_threshold(draw, kind, size=None):
    return draw.uniform(*((-47, -3) if kind == list(OBSERVERS)[-1] else (-39, -11)), size)


def alone(name, kind, seed, counts):
    draw, track, results = np.random.default_rng(seed), new_track(name, seed), []
    threshold = true_threshold(draw, kind)
    respond = observer(draw, threshold, kind)
    for trial in range(1, counts[-1] + 1):
        track.record(level := track.next_level(), respond(level))
        if trial in counts:
            results.append(judged(track, threshold))
    return results


def true_curve(draw, kind):
    """A parabola or up to one cycle of a sine, 10 to 28 dB high. A notch moves one condition by 6 to 20 dB."""
    x, height, odd = np.linspace(0, 1, 8), draw.uniform(10, 28), draw.integers(8)
    is_parabola = draw.random() < 0.5
    y = (x - draw.uniform(0.1, 0.6)) ** 2 if is_parabola else np.sin(draw.uniform(2, 6) * x + draw.uniform(0, 6.3))
    thresholds, depth = (y - y.min()) / np.ptp(y) * height - 39 + draw.uniform(0, 28 - height), draw.uniform(6, 20)
    if kind == "notch":
        thresholds[odd] += depth if thresholds[odd] + depth < -8 else -depth
    return draw.uniform(-39, -11, 8) if kind == "unrelated" else thresholds, odd


def on_curve(kind, seed, counts):
    """By count and condition; the condition of the notch comes first."""
    from psyrig.controller.tracks import ThresholdCurve

    draw, results = np.random.default_rng(seed), []
    thresholds, odd = true_curve(draw, kind)
    responders = [observer(draw, threshold) for threshold in thresholds]
    curve = ThresholdCurve([new_track("bayes", seed) for _ in thresholds], range(8))
    for trial in range(1, 8 * counts[-1] + 1):
        condition = curve.next_condition()
        curve.record(condition, level := curve.tracks[condition].next_level(), responders[condition](level))
        if trial / 8 in counts:
            results.append(np.roll(list(map(judged, curve.tracks, thresholds)), -odd, axis=0))
    return results


def needed(counts, squares):
    """The goal is met for good from here on, between two counts on logarithmic axes."""
    worst_later = np.maximum.accumulate(np.sqrt(squares[::-1]))
    return np.exp(np.interp(np.log(GOAL_DB), np.log(worst_later), np.log(counts[::-1]), np.nan, np.nan))


def report(name, counts, results):
    """`results` holds the error and whether the interval covered, by observer and count. ± is a standard error."""
    squares, covered = results[..., 0] ** 2, results[..., 1].mean(axis=0)
    parts = np.array([part.mean(axis=0) for part in np.array_split(squares, 100)])
    resampled = [needed(counts, each.mean(axis=0)) for each in np.random.default_rng(0).choice(parts, (200, 100))]
    errors, trials = np.sqrt(squares.mean(axis=0)), needed(counts, squares.mean(axis=0))
    cells = (f"{n}: {e:.2f}" + (f" ({c:.1%})" if c else "") for n, e, c in zip(counts, errors, covered, strict=True))
    print(f"  {name:10} {GOAL_DB} dB at {trials:5.1f} ± {np.std(resampled):.1f}  ", "  ".join(cells), flush=True)


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def measure_speed():
    from peers import questplus_python

    sessions, draw = [], np.random.default_rng(FIRST_SEED)
    for _ in range(5):
        twin, respond = QuestTwin(), observer(draw, draw.uniform(-39, -11))
        for _ in range(60):
            twin.record(level := twin.next_level(), respond(level))
        sessions.append(twin.responses)
    command = [questplus_python(), __file__, "real-questplus"]
    levels, peer_s = json.loads(subprocess.check_output(command, input=json.dumps(sessions).encode()))
    assert levels == [level for session in sessions for level, _ in session], "questplus and its twin differ"
    print(f"questplus: {peer_s * 1000:.2f} ms a trial, and the same {len(levels)} levels as its twin")
    runs = {
        "bayes": (lambda seed: alone("bayes", next(iter(OBSERVERS)), seed, [60]), 60),
        "bayes on a curve": (lambda seed: on_curve("smooth", seed, [30]), 240),
    }
    for name, (run, trials) in runs.items():
        run(0)
        start_s = time.process_time()
        for seed in seeds(20):
            run(seed)
        own_s = (time.process_time() - start_s) / 20 / trials
        print(f"{name}: {own_s * 1000:.3f} ms a trial, {peer_s / own_s:.0f} times faster")


def measure_alone():
    print("Trials: RMS error in dB (coverage of the 95% interval)")
    for index, kind in enumerate(OBSERVERS):
        print(kind)
        for name in ("bayes", "questplus"):
            counts = [30, 40, 50, 60, 70, 90] if index else [30, 45, 50, 55, 60] + [65] * (name == "questplus")
            results = [alone(name, kind, seed, counts) for seed in seeds(1500 if index else 12_000)]
            report(name, counts, np.array(results))
        counts = [60, 70, 80, 90, 100, 110, 120, 160, 240]
        report("up-down", counts, up_down_errors(kind, counts, 100_000))
        covered = np.mean([alone("up-down", kind, seed, [60])[0][1] for seed in seeds(600)])
        print(f"  its interval covers {covered:.1%} after 60")


def measure_curves():
    print("Trials for each of 8 conditions: RMS error in dB (coverage)")
    for kind, observers, counts in (
        ("smooth", 1000, [20, 25, 28, 30, 32]),
        ("notch", 800, [10, 20, 30, 40, 50]),
        ("unrelated", 150, [20, 30, 40, 50, 60]),
    ):
        results = np.array([on_curve(kind, seed, counts) for seed in seeds(observers)])
        report(kind, counts, results.swapaxes(1, 2).reshape(-1, len(counts), 2))
        if kind == "notch":
            report("its notch", counts, results[:, :, 0])


def measure_stopping():
    for kind in OBSERVERS:
        results = []
        for seed in seeds(1000):
            draw, track = np.random.default_rng(seed), new_track("bayes", seed, precision=1.5, trials=300)
            respond = observer(draw, threshold := true_threshold(draw, kind), kind)
            while not track.ending:
                track.record(level := track.next_level(), respond(level))
            results.append([len(track.responses), *judged(track, threshold)])
        trials, errors, covered = np.transpose(results)
        error = np.sqrt(np.mean(errors**2))
        print(f"precision 1.5, {kind}: {np.median(trials):.0f} trials, {error:.2f} dB, covers {covered.mean():.1%}")


if __name__ == "__main__":
    parts = {"speed": measure_speed, "alone": measure_alone, "curves": measure_curves, "stopping": measure_stopping}
    for part in sys.argv[1:] or parts:
        (parts | {"real-questplus": real_questplus})[part]()
