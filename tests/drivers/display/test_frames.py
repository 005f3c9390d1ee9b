"""The parts of the display that need no screen: frame timing, the output table, layouts and loading."""

import math
import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from psyrig.drivers.display import pictures
from psyrig.drivers.display.answers import keys
from psyrig.drivers.display.layers import Fill, regions
from psyrig.drivers.display.playback import FrameSchedule
from psyrig.drivers.display.refresh import measure_hz
from psyrig.protocol.messages import Item
from psyrig.stimuli.picture import limits
from psyrig.stimuli.picture.geometry import Layout, Rectangle, View, centred_grid, grid, ring
from psyrig.stimuli.picture.light import BUCKETS, ScreenResponse
from psyrig.study.display import Picture, PictureSettings
from support.screen import inspected, side_by_side


class Monitor:
    """A screen on a clock of its own. With a rate, a flip waits for the next retrace."""

    def __init__(self, rate_hz, drawing_s=0.002, jitter_s=0.0):
        self.rate_hz, self.drawing_s, self.jitter_s = rate_hz, drawing_s, jitter_s
        self.time_s, self.draw = 0.0, random.Random(0)

    def sleep(self, duration_s):
        self.time_s += max(duration_s, 0)

    def flip(self):
        self.time_s += self.drawing_s
        if self.rate_hz:
            self.time_s = math.ceil(self.time_s * self.rate_hz) / self.rate_hz
        self.time_s += self.draw.uniform(0, self.jitter_s)
        return self.time_s

    def play(self, playback, start_s, stalls=None, settings=None):
        """The report, and the time, positions and gain of each frame."""
        playback.start(start_s)
        shown, played = [], None
        while not played:
            self.sleep(playback.due_s - playback.lead_s - self.time_s)
            self.sleep((stalls or {}).get(playback.frame, 0))
            active = playback.instant(playback.frame, settings or PictureSettings()).active
            shown.append((self.flip(), list(active), next((phase.gain for phase in active.values()), 1)))
            played = playback.shown(self.time_s)
        return played, shown


@pytest.mark.parametrize("rate_hz", [59.94, 75, 144, 240])
def test_the_refresh_rate_is_measured(rate_hz):
    monitor = Monitor(rate_hz, drawing_s=0.0005, jitter_s=0.0003)
    assert measure_hz(monitor.flip, 12, monitor.sleep) == pytest.approx(rate_hz, rel=0.01)


@pytest.mark.parametrize("drawing_s", [0.0002, 1 / 144, 1 / 60])
def test_steady_slow_rendering_does_not_pass_for_vsync(drawing_s):
    monitor = Monitor(None, drawing_s)
    assert measure_hz(monitor.flip, 12, monitor.sleep) is None


@given(st.floats(1, 2), st.sampled_from([60, 75, 144]), st.booleans())
def test_a_picture_gets_its_frames_from_the_retrace_nearest_to_the_start(start_s, rate_hz, vsync):
    playback = FrameSchedule(
        [Item(source=0, position=0, duration_s=0.5)], rate_hz * 1.002, pictures=range(9), vsync=vsync
    )
    played, shown = Monitor(rate_hz if vsync else None, drawing_s=0.0001).play(playback, start_s)
    count = round(0.5 * rate_hz * 1.002)
    assert [active for _, active, _ in shown] == [[0]] * count + [[]]
    assert abs(played.onsets_s[0] - start_s) < 0.52 / rate_hz
    assert played.end_s - played.onsets_s[0] == pytest.approx(count / rate_hz, abs=0.0015)
    assert (played.dropped_frames, played.late) == (0, False)


@given(st.floats(1, 2), st.floats(0.1, 5))
def test_a_button_follows_its_sound_to_the_nearest_retrace_with_no_frame_dropped(start_s, duration_s):
    items = [Item(source=i, position=i, onset_s=i * (duration_s + 0.5), duration_s=duration_s) for i in range(2)]
    played, _ = Monitor(60, jitter_s=0.001).play(FrameSchedule(items, 60, pictures=(), vsync=True), start_s)
    assert played.onsets_s == pytest.approx([start_s + item.onset_s for item in items], abs=1.2 / 60)
    assert not played.dropped_frames


def test_a_stall_counts_its_frames_and_does_not_lengthen_the_picture():
    playback = FrameSchedule([Item(source=0, position=0, duration_s=0.5)], 60, pictures=range(9), vsync=True)
    played, shown = Monitor(60).play(playback, 1.0, stalls={0: 0.1, 10: 3 / 60})
    assert (played.dropped_frames, played.late, len(shown)) == (3, True, 28)
    assert played.end_s - played.onsets_s[0] == pytest.approx(0.5)


def test_a_stall_at_the_end_shows_in_the_reported_duration():
    playback = FrameSchedule([Item(source=0, position=0, duration_s=0.1)], 60, pictures=range(9), vsync=True)
    played, _ = Monitor(60, jitter_s=0.001).play(playback, 1.0, stalls={6: 2 / 60})
    assert played.durations_s == pytest.approx([8 / 60])


@pytest.mark.parametrize(("flip_s", "duration_s"), [(0.016, 0.5), (0.7, 1.2)])
def test_a_picture_may_have_stood_through_a_stall_in_its_first_flip(flip_s, duration_s):
    playback = FrameSchedule([Item(source=0, position=0, duration_s=0.5)], 60, pictures=range(9), vsync=True)
    playback.start(1.0)
    played = playback.shown(1 + flip_s, flip_s)
    while not played:
        played = playback.shown(playback.due_s)
    assert played.durations_s == pytest.approx([duration_s])


@given(st.dictionaries(st.integers(0, 20), st.floats(0.06, 1), min_size=1), st.booleans())
def test_no_stall_skips_an_item_or_goes_unreported(stalls, are_pictures):
    items = [Item(source=i, position=1 - i, onset_s=0.2 * i, duration_s=0.1) for i in range(2)]
    playback = FrameSchedule(items, 60, pictures=range(2 * are_pictures), vsync=True)
    played, shown = Monitor(60).play(playback, 1.0, stalls)
    assert played.onsets_s == [next(time_s for time_s, active, _ in shown if active == [p]) for p in (1, 0)]
    undisturbed = np.allclose(np.diff([*played.onsets_s, played.end_s]), [0.2, 0.1])
    assert undisturbed or played.dropped_frames or played.late


@given(st.floats(0.02, 1), st.just(0.0) | st.floats(0.02, 1), st.sampled_from([60, 75, 144]))
@example(0.21, 0.0, 60)
@example(0.3, 0.5, 75)
def test_pictures_in_turn_never_overlap_and_their_gaps_are_alike(duration_s, gap_s, rate_hz):
    items = [Item(source=i, position=i, onset_s=i * (duration_s + gap_s), duration_s=duration_s) for i in range(5)]
    spans = FrameSchedule(items, rate_hz, pictures=range(9), vsync=True).spans.values()
    (gap_frames,) = {first - end for (_, end), (first, _) in pairwise(spans)}
    assert gap_frames == pytest.approx(gap_s * rate_hz, abs=0.501)


def test_envelopes_are_sampled_in_the_middle_of_each_frame():
    def gains(**picture):
        playback = FrameSchedule([Item(source=0, position=0, duration_s=0.5)], 60, pictures=range(9), vsync=True)
        return [
            gain for _, active, gain in Monitor(60).play(playback, 1, None, PictureSettings(**picture))[1] if active
        ]

    times_s = (np.arange(30) + 0.5) / 60
    assert gains(envelope="gaussian", envelope_s=0.167) == pytest.approx(np.exp(-(((times_s - 0.25) / 0.167) ** 2) / 2))
    assert gains(envelope="cosine") == pytest.approx(np.sin(np.pi * times_s / 0.5) ** 2)
    assert gains(envelope="cosine", envelope_s=0.1)[6:24] == [1] * 18


@given(st.floats(0.8, 3), st.integers(0, 30), st.integers(225, 255), st.booleans())
def test_the_output_table_gives_the_light_on_any_rising_curve(gamma, crushed, saturated, s_shaped):
    curve = ((np.arange(256) - crushed) / (saturated - crushed)).clip(0, 1) ** gamma
    curve = curve * curve * (3 - 2 * curve) if s_shaped else curve
    table = np.frombuffer(ScreenResponse([curve.tolist()] * 3).inverse(), np.float32).reshape(3, BUCKETS, 2)[1]
    asked = np.linspace(0, 1, 20001, dtype=np.float32)
    a, b = table[(np.sqrt(asked) * BUCKETS).astype(int).clip(max=BUCKETS - 1)].T
    error = np.interp(a + b * asked, np.arange(256), curve) - asked
    assert np.sqrt(np.mean(error**2)) < (2**-16 if s_shaped else 2**-20)
    assert abs(error).max() < 2**-11


boxes = st.builds(
    lambda x, y, w, h: Rectangle(x, y, x + w, y + h), *[st.integers(-3, 12)] * 2, *[st.integers(1, 16)] * 2
)


@given(st.lists(boxes, max_size=6))
def test_each_pixel_is_last_drawn_from_every_layer_that_reaches_it(places):
    layers = [Fill(box, (i, 0, 0)) for i, box in enumerate(places)]
    drawn = regions(layers, Rectangle(0, 0, 12, 12))
    for point in np.ndindex(12, 12):
        last = [used for box, used in drawn if box.holds(point)][-1]
        assert [each for each in last if each.box.holds(point)] == [each for each in layers if each.box.holds(point)]


@given(
    st.tuples(st.integers(300, 4000), st.integers(300, 2200)),
    st.lists(st.tuples(st.integers(1, 6000), st.integers(1, 6000)), min_size=1, max_size=3),
    st.integers(2, 12),
    st.sampled_from([None, "row", "grid", "ring"]),
    st.booleans(),
)
def test_images_of_any_size_fit_any_layout_without_overlap(window_px, sizes_px, slots, shape, same_size):
    visuals = [Picture(file="a", sha256="", size_px=size_px) for size_px in sizes_px]
    layout = Layout(View(window_px), PictureSettings(layout=shape, same_size=same_size), visuals, slots)
    assert not list(limits.layout_problems(layout))
    assert all(math.dist(a, b) >= 1 for a, b in combinations(layout.centres(slots).values(), 2))


def test_the_keypad_has_the_shape_of_a_ring_of_eight():
    meanings = keys(side_by_side(range(8)), [(300 * x, 300 * y) for x, y in ring(8)])
    assert [meanings[f"NUM_{digit}"].position for digit in "47896321"] == list(range(8))
    assert "NUM_5" not in meanings


def test_loading_ahead_stays_within_its_budget_and_takes_the_soonest(tmp_path, monkeypatch):
    for i in range(12):
        Image.new("L", (10, 10), i).save(tmp_path / f"{i}.png")
    visuals = inspected(tmp_path, [{"file": f"{i}.png"} for i in range(12)])[0]
    monkeypatch.setattr(pictures, "BUDGET_BYTES", 5 * 100 * pictures.BYTES_PER_PIXEL)
    layout = Layout(View((800, 600)), PictureSettings(), visuals, 2)
    store = pictures.Pictures(dict(enumerate(visuals)), layout, ScreenResponse(), None, tmp_path)
    for first in range(8):
        store.want(visuals[first : first + 2], range(first, 12))
        assert [picture.file for picture in store._loads] == [f"{i}.png" for i in range(first, first + 5)]
    ahead = store.layer(visuals[11], (0, 0), 0)
    (tmp_path / "11.png").unlink()
    store.want([visuals[11]])
    assert store.layer(visuals[11], (0, 0), 0) == ahead


@pytest.mark.parametrize("rate_hz", [60, 144])
def test_a_moving_picture_gets_every_frame_after_its_report_too(rate_hz):
    playback = FrameSchedule([Item(source=0, position=0)], rate_hz, pictures=[0], vsync=True, moves=True)
    monitor, frames = Monitor(rate_hz, jitter_s=0.0005), []
    monitor.play(playback, 1.0)
    for _ in range(100):
        monitor.sleep(playback.due_s - playback.lead_s - monitor.time_s)
        frames.append(
            (round(monitor.flip() * rate_hz), playback.instant(playback.frame, PictureSettings()).active[0].frame)
        )
        assert not playback.shown(monitor.time_s)
    assert (np.diff(frames, axis=0) == 1).all()


@given(st.floats(1, 2), st.floats(0, 0.6), st.sampled_from([60, 75, 144]))
def test_a_flash_among_sounds_is_within_a_frame_of_its_time_and_keeps_its_frames(start_s, onset_s, rate_hz):
    beeps = [Item(source=0, position=i, onset_s=0.3 + 0.7 * i, duration_s=0.013) for i in range(2)]
    flashes = [Item(source=1, position=-1 - i, onset_s=onset_s + 0.7 * i, duration_s=3 / rate_hz) for i in range(2)]
    playback = FrameSchedule(beeps + flashes, rate_hz, pictures=[-1, -2], vsync=True)
    played, _ = Monitor(rate_hz, drawing_s=0.0001).play(playback, start_s)
    frames = 1.02 if min(onset_s, abs(onset_s - 0.32)) < 0.04 else 0.52  # another change may take the nearest retrace
    assert played.onsets_s == pytest.approx([start_s + item.onset_s for item in flashes], abs=frames / rate_hz)
    assert played.durations_s == pytest.approx([3 / rate_hz] * 2) and not played.dropped_frames


@given(st.integers(2, 40))
def test_a_centred_grid_is_symmetrical_and_no_larger_than_a_plain_one(count):
    columns = math.ceil(math.sqrt(count))
    points = centred_grid(count, columns)
    assert len(set(points)) == count and {(-x, y) for x, y in points} == set(points)
    assert (np.ptp(points, axis=0) <= np.ptp(grid(count, columns), axis=0)).all()
