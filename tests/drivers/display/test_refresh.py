"""What the real window makes of a screen's word, the rig file's, and a simulated retrace."""

import json
import os
import subprocess
import sys

import pytest

OPENING = """
import functools, json, math, sys
from psyrig.drivers.display import refresh, window
from psyrig.study.display import DisplayRig
from psyrig.study.errors import UserError

def sleep(duration_s):
    global time_s
    time_s += duration_s

def flip():
    global time_s
    time_s = math.ceil((time_s + 1e-4) * flips_hz) / flips_hz if flips_hz else time_s + 0.004
    return time_s

window.measure_hz, time_s = functools.partial(refresh.measure_hz, sleep=sleep), 0.0
opened = window.Window(DisplayRig(window_px=(64, 64)))
opened.flip = flip
for opened.stated_hz, flips_hz, rig in json.loads(sys.argv[1]):
    opened.rig = DisplayRig(**rig)
    try:
        opened.measure_refresh(needs_vsync=opened.rig.vsync)
        print(f"{opened.refresh_hz:.2f} Hz by {'retrace' if opened.vsync else 'clock'}")
    except UserError as error:
        print(error)
"""
CASES = [  # the system's word, the rate of the flips, the rig's table, and the outcome
    (60, 120, {}, "states 60 Hz but flips at 120.0 Hz"),
    (60, 120, {"refresh_hz": 120}, "states 60 Hz but flips at 120.0 Hz"),
    (120, 60, {}, "states 120 Hz but flips at 60.0 Hz"),
    (75, 72, {}, "states 75 Hz but flips at 72.0 Hz"),
    (60, None, {}, "no steady vsync"),
    (None, None, {}, "no steady vsync"),
    (None, 120, {"refresh_hz": 60}, "refreshes at 120.0 Hz, but the rig file"),
    (120, 120, {"refresh_hz": 60}, "refreshes at 120.0 Hz, but the rig file"),
    (60, 59.94, {}, "60.00 Hz by retrace"),
    (59.94, 60, {"refresh_hz": 60}, "60.00 Hz by retrace"),
    (59, 59.94, {}, "59.94 Hz by retrace"),
    (None, 144, {}, "144.00 Hz by retrace"),
    (60, 120, {"vsync": False}, "60.00 Hz by clock"),
    (60, 60, {"vsync": False}, "60.00 Hz by retrace"),
]


@pytest.fixture(scope="module")
def outcomes(xvfb):
    command = [sys.executable, "-P", "-c", OPENING, json.dumps([case[:3] for case in CASES])]
    return subprocess.check_output(command, env=os.environ | xvfb.env, text=True).splitlines()


@pytest.mark.parametrize("number", range(len(CASES)))
def test_rates_that_contradict_each_other_are_refused(outcomes, number):
    assert CASES[number][-1] in outcomes[number]
