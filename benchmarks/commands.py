"""Every command and Python call for each kind of study, with 6 simulated participants and with ten times as many.

    python benchmarks/commands.py [EXAMPLE ...]

The figures are seconds of processor time, of all the processes that a command starts.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from psyrig.clients.commands.examples import Example
from psyrig.controller.checking.plan import Plan
from support.core import simulate
from support.sessions import PSYRIG

SIZES = (6, 60)


def seconds(*command):
    """None if the command does not apply to this kind of study."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return None if done.returncode else sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def python(name, *arguments):
    return seconds(sys.executable, "-P", "-c", f"from psyrig.clients import {name}; {name}(*{arguments!r})")


def with_data(study, data):
    run = [PSYRIG, "run", study, "--rig", "virtual", "--simulate", "--data", data, "--participant", "next"]
    return {
        "`check`": seconds(PSYRIG, "check", study, "--data", data),
        "`export`, CSV": seconds(PSYRIG, "export", data, "--out", f"{data}.csv"),
        "workbook": seconds(PSYRIG, "export", data, "--out", f"{data}.xlsx"),
        "Psych-DS": seconds(PSYRIG, "export", data, "--out", f"{data}-ds", "--format", "psych-ds"),
        "`read_responses`": python("read_responses", str(data)),
        "`fit`": seconds(PSYRIG, "fit", data),
        "`report`": seconds(PSYRIG, "report", data, "--out", f"{data}.html"),
        "one more `run`": seconds(*run),
    }


def measure(example, folder):
    """Each command's seconds, at each size if the size matters."""
    study = folder / "study.toml"
    found = {"`new`": [seconds(PSYRIG, "new", example, folder)], "`simulate`": [seconds(PSYRIG, "simulate", study)]}
    (plan := Plan.read(study, "virtual")).inspect()
    for size in SIZES:
        for index in range(size):
            simulate(plan, folder / f"data-{size}", f"P{index}", seed=size)
        for name, taken_s in with_data(study, folder / f"data-{size}").items():
            found.setdefault(name, []).append(taken_s)
    return found | {"`regenerate`": [python("regenerate", str(folder / f"data-{SIZES[0]}" / "P0.sqlite"), 1)]}


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for row, example in enumerate(sys.argv[1:] or Example):
        with tempfile.TemporaryDirectory() as scratch:
            found = measure(example, Path(scratch, "study"))
        if not row:
            print("| Example |", " | ".join(found), "|\n" + "|---" * (len(found) + 1) + "|")
        cells = (", ".join(f"{each:.1f}" for each in times if each) for times in found.values())
        print(f"| `{example}` |", " | ".join(cells), "|", flush=True)
