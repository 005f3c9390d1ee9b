"""Make the gallery's pictures: `python docs/make_pictures.py [EXAMPLE ...]`, where `python3 tests/run.py` has run.

Each screen is a screenshot of the real display driver on Xvfb, and each result is a figure of `psyrig report`.
"""

import io
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from psyrig.clients.demo import write_example
from support import jack
from support.browser import chromium
from support.sessions import Run, events, psyrig, wait_until
from support.xvfb import Xvfb

IMAGES = Path(__file__).with_name("images")
SCREEN_PX, PICTURE_WIDTH_PX = (1280, 720), 800
RIG = """
display = { uncalibrated = true, vsync = false, width_cm = 54.3, distance_cm = 100 }
audio = { device = "system", transducers = "loudspeakers", speakers = { L = 1, R = 2, C = 3, LS = 4, RS = 5 } }
"""


class Entry(NamedTuple):
    figure: str  # a pattern for the file of its main figure
    participants: int = 1
    is_brief: bool = False  # its stimuli are gone by the time of the answer
    keys: str = ""  # pressed before the screenshot


ENTRIES = {
    "listening": Entry("*scale*"),
    "headphones": Entry("*scale*"),
    "contrast": Entry("*against*", is_brief=True),
    "gloss": Entry("*against*"),
    "tone-in-noise": Entry("*thresholds*"),
    "abx": Entry("*proportions*"),
    "sensitivity": Entry("*thresholds*", is_brief=True),
    "audiovisual": Entry("*functions*"),
    "difference-scaling": Entry("*scale*"),
    "mushra": Entry("*ratings*", 8, keys="a End Next b Home Prior Prior c End d End Next Next Next Next"),
    "image-quality": Entry("*scale*", 4),
}


def screenshot(folder: Path, entry: Entry) -> np.ndarray:
    """Run the study up to its first question, without its forms and without a level that needs a calibration."""
    study, rig = folder / "screen.toml", folder / "screen-rig.toml"
    text = (folder / "study.toml").read_text(encoding="utf-8")
    study.write_text(re.sub(r"(?ms)^\[\[forms]].*?\n\n|^level_db_spl[^\n]*", "", text), encoding="utf-8")
    rig.write_text(RIG, encoding="utf-8")
    with (
        Xvfb(SCREEN_PX) as screen,
        jack.server(folder) as server,
        Run(study, rig, "--seed", 2, data=folder / "screen", env=server.env | screen.env) as run,
    ):
        run.next("shown")
        wait_until(lambda: events(run.journal, "asked") or screen.key("space") or time.sleep(0.2), "a question")
        shots = []
        while not events(run.journal, "presented"):
            shots.append(screen.screenshot())
            time.sleep(0.03)
        if entry.is_brief:
            return max(shots[len(shots) // 4 : -2], key=lambda shot: shot[::4, ::4].std())
        for key in entry.keys.split():
            time.sleep(0.3)
            screen.key(key)
        time.sleep(1)
        return screen.screenshot()


def main_figure(folder: Path, entry: Entry) -> Path:
    for number in range(1, entry.participants + 1):
        psyrig(
            "run", "study.toml", "--rig=virtual", "--simulate", "--seed", number, "--participant", number, cwd=folder
        )
    psyrig("report", "data", "--figures", "figures", cwd=folder)
    return min((folder / "figures").glob(entry.figure))


def drawn(browser: Any, figure: Path) -> Image.Image:
    with browser.new_page(device_scale_factor=2) as page:
        page.goto(figure.as_uri())
        return Image.open(io.BytesIO(page.locator("svg").screenshot()))


def shrunk(image: Image.Image) -> Image.Image:
    image.thumbnail((PICTURE_WIDTH_PX, 2 * PICTURE_WIDTH_PX), Image.Resampling.LANCZOS)
    return image.convert("RGB")


def make(browser: Any, name: str, folder: Path) -> None:
    write_example(name, folder)
    shrunk(Image.fromarray(screenshot(folder, ENTRIES[name]))).save(IMAGES / f"{name}-screen.webp", quality=90)
    result = shrunk(drawn(browser, main_figure(folder, ENTRIES[name])))
    result.quantize(128).save(IMAGES / f"{name}-result.png", optimize=True)


if __name__ == "__main__":
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ENTRIES:
            make(browser, name, Path(scratch, name))
