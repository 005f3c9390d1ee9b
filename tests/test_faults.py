"""The short version of `campaign.py`: each kind of fault but the read-only disk, which needs a loop device."""

import random

import pytest

from campaign import injure
from faults import injuries as faults

PLANS = {
    "listening": [faults.audio_vanishes, faults.kill, faults.freeze, faults.unplug_box, faults.full_disk],
    "contrast": [faults.close_window, faults.freeze, faults.garbage, faults.ctrl_c, faults.wall_clock_jumps],
    "gloss": [faults.kill, faults.split_packets, faults.full_disk, faults.kill],
}


@pytest.mark.parametrize("example", PLANS)
def test_no_fault_loses_doubles_or_misplaces_a_response(tmp_path, example):
    assert injure(tmp_path, example, PLANS[example], random.Random(example))["responses audited"] >= 3
