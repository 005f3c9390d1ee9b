"""Sound with picture, and their triggers, against the schedule: heard from JACK, seen on Xvfb, and read on a pty."""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/drivers")]

from test_triggers import Lines, finish, hearing, seeing, write_rig, write_study

from support import jack
from support.serial_rig import SerialRig
from support.sessions import Run, events
from support.xvfb import Xvfb

ASYNCHRONIES_S = {"a": -0.137, "b": 0.052, "c": 0.21}
MORE = "picture.duration_s = 0.1\nsound.gap_s = 0.313\nsimulation.response_time_s = 0.3\n"

with tempfile.TemporaryDirectory() as scratch, SerialRig(Path(scratch, "box"), Lines()) as line:
    folder = Path(scratch)
    for suffix in ("png", "wav"):
        study = write_study(folder, suffix, MORE)
    study.write_text(study.read_text().replace("pause_s = 0.3", "pause_s = 0.3, repetitions = 10"))
    rows = [
        f"{name},{name}.wav,11,,face {name},{s}\nface {name},{name}.png,12,context,,"
        for name, s in ASYNCHRONIES_S.items()
    ]
    (folder / "stimuli.csv").write_text("\n".join(["name,file,trigger,role,with,asynchrony_s", *rows]))
    rig = write_rig(folder, line.port, 'audio = { device = "system", speakers = { C = 1 } }')
    with (
        Xvfb((320, 240)) as screen,
        jack.server(folder) as server,
        jack.capture(server) as capture,
        hearing(capture) as heard_s,
        seeing(screen) as seen_s,
        Run(study, rig, "--simulate", env=server.env | screen.env) as run,
    ):
        finish(run)
    counted = {event["cue"] for event in events(run.journal, "presented")}
    due_s = [event["onsets_s"] for event in events(run.journal, "scheduled") if event["cue"] in counted]
    n_spoilt = len(events(run.journal, "spoilt"))


def nearest(planned_s, found_s):
    return np.array([min(found_s, key=lambda each: abs(each - time_s)) for time_s in planned_s])


sounds_s, pictures_s = np.reshape(due_s, (-1, 2)).T
sound_codes_s, picture_codes_s = ([s for s, sent in line.emulator.pulses if sent == code] for code in (11, 12))
heard_s, seen_s = nearest(sounds_s, heard_s), nearest(pictures_s, seen_s)
errors_s = {
    "A sound against the schedule": heard_s - sounds_s,
    "A picture against the schedule": seen_s - pictures_s,
    "Their asynchrony against the stated one": heard_s - seen_s - (sounds_s - pictures_s),
    "A trigger against its sound": nearest(heard_s, sound_codes_s) - heard_s,
    "A trigger against its picture": nearest(seen_s, picture_codes_s) - seen_s,
}
print(f"{len(sounds_s)} pairs of sound and picture; {n_spoilt} trials were spoilt and asked again.\n")
print("| | Median | 95% within | All within |\n|---|---|---|---|")
for what, each in errors_s.items():
    median, most, all_ = 1000 * np.array([np.median(each), *np.percentile(np.abs(each), [95, 100])])
    print(f"| {what} | {median:+.1f} ms | {most:.1f} ms | {all_:.1f} ms |")
