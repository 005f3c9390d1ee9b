"""Random 5.1 and 7.1 rooms: `psyrig calibrate speakers`, then clicks from the real driver, recorded from outside.

    python benchmarks/rooms.py ROOMS

Every second room has reflections. They colour each speaker in its own way, so no gain makes all alike in every band.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from psyrig.calibration.audio.speaker_profile import SpeakerProfile
from support import jack
from support.conductor import conducting
from support.room import Room, a_weighted, on_jack
from support.sessions import psyrig, wait_until
from support.sounds import RATE_HZ, rig, save

MAINS = ("L", "R", "C", "LS", "RS", "LB", "RB")


def random_room(seed):
    draw, mains = np.random.default_rng(seed), MAINS[: 5 + seed // 2 % 2 * 2]
    front, back = ((draw.uniform(40, top), draw.uniform(11000, 21000), draw.choice([2, 4])) for top in (90, 220))
    bands_hz = {name: front if name in MAINS[:3] else back for name in mains}
    return Room(
        names=(*mains, "LFE"),
        gains_db=(*draw.uniform(-6, 6, len(mains)), draw.uniform(-6, 15)),
        delays_frames=tuple(draw.uniform(0, 720, len(mains) + 1)),
        bands_hz=bands_hz | {"LFE": (draw.uniform(20, 35), draw.uniform(100, 180), draw.choice([2, 4]))},
        inverted=(draw.choice([*mains, "LFE"]),),
        reflections=12 * (seed % 2),
        snr_db=draw.uniform(20, 40),
    )


def a_weighted_db(room, click, low_hz, high_hz):
    """The gain for A-weighted pink noise in a band."""
    frequencies_hz = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ).clip(1)
    pink = a_weighted(np.fft.irfft((low_hz <= frequencies_hz) * (frequencies_hz < high_hz) / np.sqrt(frequencies_hz)))
    powers = np.abs(np.fft.rfft(room.pressure(click), 2 * RATE_HZ)) ** 2
    return 10 * np.log10(np.average(powers, weights=np.abs(np.fft.rfft(pink)) ** 2))


def measure(room, folder):
    speakers = {name: output for output, name in enumerate(room.names, start=1)}
    lines = ['audio.device = "room"', *(f"audio.speakers.{name} = {output}" for name, output in speakers.items())]
    (folder / "rig.toml").write_text("\n".join(lines))
    clicks = [save(folder, f"{name}.wav", np.full((1, 1), 0.02), [name]) for name in room.names]
    with jack.server(folder) as server:
        with on_jack(server, room, speed=20):
            psyrig("calibrate", "speakers", "--rig", folder / "rig.toml", "--yes", env=server.env)
        audio = rig(device="room", speakers=speakers).audio
        with on_jack(server, room, speed=20) as played, conducting(server, folder, audio, clicks) as driver:
            driver.begin(*range(len(clicks)), gap_s=0.1)
            wait_until(lambda: time.sleep(0.1) or len(played.sounds()) == len(clicks))
    *mains, lfe = (samples for _, samples in played.sounds())
    found, lfe_db = SpeakerProfile.read(SpeakerProfile.files(folder)[0]).speakers, room.band_db(lfe, 40, 80) - 10
    aligned_db = np.ptp([lfe_db, *(a_weighted_db(room, click, *found["L"].band) for click in mains)])
    fixed_db = np.ptp([lfe_db, *(room.band_db(click, 500, 4000) for click in mains)])
    return aligned_db, fixed_db, {name for name in found if found[name].flipped} == set(room.inverted)


n_rooms, first_seed = int(sys.argv[1]), 500
print("| Room | Reflections | Spread in the aligned band | From 500 Hz to 4 kHz | Polarities |\n|---|---|---|---|---|")
for room in map(random_room, range(first_seed, first_seed + n_rooms)):
    with tempfile.TemporaryDirectory() as scratch:
        aligned_db, fixed_db, is_right = measure(room, Path(scratch))
    cells = f"{len(room.names) - 1}.1", room.reflections, f"{aligned_db:.2f} dB", f"{fixed_db:.2f} dB"
    print("|", " | ".join(map(str, [*cells, "right" if is_right else "wrong"])), "|", flush=True)
