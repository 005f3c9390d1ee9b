"""How often a calibration by sweeps takes a subwoofer's polarity wrongly, in random simulated rooms.

    python benchmarks/subwoofers.py ROOMS

Each room is calibrated twice: with its subwoofer wired rightly, and reversed.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.room import MemoryBooth, Room, with_modes
from support.sounds import RATE_HZ

FIRST_SEED = 5000


@dataclass(frozen=True)
class RingingRoom(Room):
    seed: int = 0

    def responses(self):
        main, sub = super().responses().T
        ringing = with_modes(sub, self.seed)
        return np.column_stack([np.pad(main, (0, len(ringing) - len(main))), ringing])


class RumblingBooth(MemoryBooth):
    """Below 80 Hz, every second room has 14 dB more noise."""

    def take(self, feed, profile):
        take, low_pass = super().take(feed, profile), signal.butter(2, 80, fs=RATE_HZ, output="sos")
        rumble = np.random.default_rng([self.room.seed, len(self.played)]).normal(0, 5 * self.room.noise_rms, len(take))
        return take + self.room.seed % 2 * signal.sosfilt(low_pass, rumble)


def calibrate(seed):
    draw = np.random.default_rng(seed)
    order = draw.choice([2, 4, 6, 8])
    room = RingingRoom(
        names=("L", "LFE"),
        gains_db=(0, draw.uniform(-10, 12)),
        delays_frames=tuple(draw.uniform(0, 720, 2)),
        bands_hz={"LFE": (draw.uniform(20, 40), draw.uniform(80, 180), order)},
        reflections=draw.choice([0, 12]),
        snr_db=draw.uniform(10, 40),
        seed=seed,
    )
    right, reverse = (RumblingBooth(room.but(inverted=each)).profile().speakers.get("LFE") for each in [(), ("LFE",)])
    if right and reverse:  # else it was too soft to be heard, and called dead
        kind = {"dB an octave": 6 * order, "Noise 20 dB down": room.snr_db > 20}
        yield kind | {"Rooms": 1, "Wrongly flipped": right.flipped, "Missed": not reverse.flipped}


rows = [row for seed in range(FIRST_SEED, FIRST_SEED + int(sys.argv[1])) for row in calibrate(seed)]
print(pd.DataFrame(rows).groupby(["dB an octave", "Noise 20 dB down"]).sum())
