"""Writing an example, and running one from start to result."""

import importlib
import shutil
import tempfile
from pathlib import Path

from ..controller.checking.plan import VIRTUAL, Plan
from ..controller.launching import launcher
from ..controller.launching.children import start_spares
from ..records.tables.export import set_aside, write_csv
from ..records.tables.responses import data_rows, results
from ..study.errors import UserError
from .following.progress import RunLog
from .monitor.beside import beside, has_onlooker

SEED = 1
WATCHED_S = 10.0  # how long a simulated session takes when someone is there to see its monitor


def write_example(example: str, folder: Path, **options: bool) -> None:
    """Nothing in `folder` is ever overwritten."""
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"..examples.{example.replace('-', '_')}", __package__).write(Path(scratch), **options)
        for file in sorted(Path(scratch).rglob("*")):
            if file.is_file() and (target := folder / file.relative_to(scratch)).exists():
                raise UserError(f"{target} exists already, and psyrig overwrites nothing. Choose another folder.")
        shutil.copytree(scratch, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def run_demo(example: str, out: Path | None, live: bool) -> None:
    folder = out or Path(tempfile.mkdtemp(prefix="psyrig-demo-"))
    participant = f"{example}-{'live' if live else 'demo'}"
    if not (folder / "data" / f"{participant}.sqlite").exists():  # otherwise this is the same demo again
        write_example(example, folder, live=live)
    study = folder / "study.toml"
    if live:
        request = launcher.Request(study, str(folder / "rig.toml"), participant)
    else:
        speed = _watchable_speed(study) if has_onlooker() else None
        request = launcher.Request(study, VIRTUAL, participant, simulate=True, seed=SEED, speed=speed)
    with beside(browser=not live) as show_page:  # a browser would take the keyboard from a live participant
        journal = launcher.run(request, start_spares(), RunLog(), show_page)
    rows, _ = results(data_rows(journal))
    set_aside(folder / "responses.csv", rows)
    write_csv(rows, folder / "responses.csv")
    if rows:
        from .report.analysis import Analysis

        analysis = Analysis.of(journal)
        print(f"\n{analysis.printed()}")
        analysis.write(folder / "report.html")
    print(f"\nThe files are in {folder}: {', '.join(sorted(path.name for path in folder.iterdir()))}")


def _watchable_speed(study: Path) -> float:
    plan = Plan.read(study, VIRTUAL)
    plan.inspect()
    return sum(plan.questions()) * plan.question_s() / WATCHED_S
