"""The display driver on a real X server, watched and operated from outside."""

import ctypes
import os
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from PIL import Image

from psyrig.calibration.timing.profile import TimingProfile
from psyrig.drivers.device import DeviceLost
from psyrig.protocol.clock import now
from psyrig.protocol.messages import Item, Played, Prepare
from psyrig.study.display import PictureSettings
from psyrig.study.errors import UserError
from psyrig.study.rig import Rig
from psyrig.study.sound import Sound
from support.screen import Screen, inspected, monitor_profile, side_by_side
from support.xvfb import KEYPAD, Xvfb

SOUNDS = [Sound(file="a.wav", sha256="", duration_s=1, routing={})] * 12
GABOR = {"pattern": "gabor", "contrast": 0.5, "frequency_cpd": 1, "sd_deg": 0.5}
VIEWING = {"width_cm": 30, "distance_cm": 57}


def where(shot, colour):
    """The width and the centre of what has this colour, or None."""
    rows, columns = np.nonzero((shot == colour).all(axis=2))
    return (np.ptp(columns) + 1, ((columns.min() + columns.max()) / 2, rows.mean())) if len(rows) else None


def button_widths(shot):
    return [int((half > 60).all(axis=2).any(axis=0).sum()) for half in np.hsplit(shot[200:400], 2)]


def listening(onsets_s, positions, duration_s=0.05, **more):
    items = [
        Item(source=i, position=position, label="ABCDEFGHIJKL"[i], onset_s=onset_s, duration_s=duration_s)
        for i, (onset_s, position) in enumerate(zip(onsets_s, positions, strict=True))
    ]
    return Prepare(**{"cue": 1, "items": items, "slots": len(items), "sequential": True, "expects": "choice"} | more)


def squares(folder, count, picture=None):
    for i in range(count):
        Image.new("RGB", (60, 60), colour(i)).save(folder / f"{i}.png")
    return inspected(folder, [{"file": f"{i}.png"} for i in range(count)], picture)[0]


def colour(i):
    return (250 - 20 * i, 3 + 25 * i, 77)


def answers(screen, count):
    return [(pressed.action, pressed.position) for pressed in (screen.next() for _ in range(count))]


def test_a_message_appears_at_its_start_in_any_script_and_then_costs_little(screen, xvfb, tmp_path):
    facts = screen.open(tmp_path, SOUNDS, texts=["æøå", "日本語"], vsync=True)
    assert (facts["width_px"], facts["refresh_hz"], facts["vsync"]) == (800, 60, False)
    shots = []
    for text in ("日本語", "語本日", "æøå " * 400):
        screen.prepare(Prepare(cue=1, text=text, expects="any"))
        assert (xvfb.screenshot() == 48).all()
        start_s = screen.start()
        assert screen.next(Played).onsets_s[0] >= start_s
        shots.append(xvfb.screenshot())
        assert where(shots[-1], 235)[1] == pytest.approx((400, 300), abs=15)
    assert (shots[0] != shots[1]).any()  # boxes for missing glyphs would all look the same
    assert (shots[2][:, :70] == 48).all()
    assert (shots[2][:70] == 48).all()
    assert screen.cpu_share(0.5) < 0.3
    xvfb.key("x", "space", "Return", "Left", "Escape")
    xvfb.click(5, 5)
    assert answers(screen, 5) == [("choose", None)] * 3 + [("stop", None), ("choose", None)]


def test_the_button_of_the_playing_sound_grows(screen, xvfb, tmp_path):
    screen.open(tmp_path, SOUNDS)
    screen.prepare(listening([0, 600], [1, 0], duration_s=500, text="Which?"))
    xvfb.wait_for(lambda shot: button_widths(shot) == [120, 120])
    screen.start()
    xvfb.wait_for(lambda shot: button_widths(shot) == [120, 156])
    screen.prepare(listening([0, 0.1], [1, 0]))
    xvfb.wait_for(lambda shot: button_widths(shot) == [120, 120])
    start_s = screen.start()
    played = screen.next(Played)
    assert start_s <= played.onsets_s[0] < played.onsets_s[1] < played.end_s
    assert played.end_s >= start_s + 0.149
    assert button_widths(xvfb.screenshot()) == [120, 120]
    xvfb.key("Left", "Right", "space", "3", "1", "2", "a", "B", KEYPAD[3], KEYPAD[5])
    for x in (400, 250, 550):
        xvfb.click(x, 300)
    assert [position for _, position in answers(screen, 10)] == [0, 1, 0, 1, 1, 0, 0, 1, 0, 1]
    assert not screen.reports  # nor of the presentation that was halted


def test_play_and_replay_buttons(screen, xvfb, tmp_path):
    screen.open(tmp_path, SOUNDS, slots=3)
    screen.present(listening([None] * 3, [0, 1, 2], play_label="Play", replay_label="Again"))
    shot = xvfb.screenshot()
    xvfb.click(*where(shot[:500, :280], 168)[1])
    xvfb.click(400, 570)
    xvfb.click(*where(shot[:, :280], 208)[1])
    xvfb.key("F3", "r")
    assert answers(screen, 5) == [("play", 0), ("play", None), ("choose", 0), ("play", 2), ("play", None)]
    screen.present(listening([None] * 12, range(12), play_label="Play", footer="Go on", expects="any"))
    xvfb.key("F12", "b", "space")
    assert answers(screen, 3) == [("play", 11), ("play", 1), ("choose", None)]


def test_an_8_bit_image_reaches_an_uncalibrated_screen_unchanged(screen, xvfb, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "Søren 日本語.png")
    facts = screen.open(tmp_path, inspected(tmp_path, [{"file": "Søren 日本語.png"}])[0])
    screen.present(side_by_side([0]))
    expected = np.full((600, 800, 3), 128)
    expected[200:400, 250:550] = pixels
    assert (xvfb.screenshot() == expected).all()
    assert facts["uncalibrated"]
    assert screen.cpu_share(0.3) < 0.3


@pytest.mark.parametrize(("least_px", "shown_px"), [(200, 200), (1000, 368)])
def test_same_size_gives_photos_one_longer_side(screen, xvfb, tmp_path, least_px, shown_px):
    for i, size_px in enumerate([(least_px, least_px // 2), (1500, 750)]):
        Image.new("RGB", size_px, colour(i)).save(tmp_path / f"{i}.png")
    screen.open(
        tmp_path, inspected(tmp_path, [{"file": "0.png"}, {"file": "1.png"}])[0], PictureSettings(same_size=True)
    )
    screen.present(side_by_side([0, 1]))
    shot = xvfb.screenshot()
    assert [(shot == colour(i)).all(axis=2).sum() for i in range(2)] == [shown_px * shown_px // 2] * 2


@pytest.mark.parametrize(
    ("widths_px", "picture"),
    [
        ((1280, 100), {}),
        ((400, 100), {"pixel_for_pixel": True}),
        ((400, 100), {"same_size": True}),
        ((400, 100), {"size_deg": 6}),
    ],
)
def test_the_reported_scales_are_those_on_the_screen(screen, xvfb, tmp_path, widths_px, picture):
    for i, width_px in enumerate(widths_px):
        Image.new("RGB", (width_px, width_px // 2), colour(i)).save(tmp_path / f"{i}.png")
    settings = PictureSettings(**picture)
    sources, _ = inspected(tmp_path, [{"file": "0.png"}, {"file": "1.png"}], settings)
    facts = screen.open(tmp_path, sources, settings, **VIEWING)
    screen.present(side_by_side([0, 1]))
    seen = sorted(where(xvfb.screenshot(), colour(i))[0] / width_px for i, width_px in enumerate(widths_px))
    assert [facts["image_scale"], facts["max_image_scale"]] == pytest.approx(seen, abs=1e-5)


def test_the_driver_refuses_to_reduce_what_must_be_pixel_for_pixel(screen, tmp_path):
    Image.new("L", (401, 10)).save(tmp_path / "a.png")
    with pytest.raises(UserError, match=r"a\.png has 401×10 pixels, and the screen has 400×480"):
        screen.open(tmp_path, inspected(tmp_path, [{"file": "a.png"}])[0], PictureSettings(pixel_for_pixel=True))
    assert "image_scale" not in screen.open(tmp_path, SOUNDS)


def test_in_a_ranking_the_chosen_picture_goes_and_the_rest_stay(screen, xvfb, tmp_path):
    screen.open(tmp_path, squares(tmp_path, 9), slots=9)
    screen.prepare(side_by_side(range(9)))
    assert (xvfb.screenshot() == 128).all()
    screen.start()
    assert len(screen.next(Played).onsets_s) == 9
    before = xvfb.screenshot()
    for _ in ("without Num Lock", "with it"):
        xvfb.key(*KEYPAD, "Num_Lock")
    for i in range(9):
        xvfb.click(*where(before, colour(i))[1])
    assert [position for _, position in answers(screen, 27)] == list(range(9)) * 3
    rest = [0, 1, 3, 4, 5, 6, 7, 8]
    screen.prepare(side_by_side(rest, slots=9, positions=rest, continues=True))
    assert (xvfb.screenshot() == np.where((before == colour(2)).all(axis=2, keepdims=True), 128, before)).all()
    screen.start()
    screen.next(Played)
    xvfb.key(KEYPAD[2], KEYPAD[8])
    assert answers(screen, 1) == [("choose", 8)]
    screen.present(Prepare(cue=2, text="Paused"))
    screen.prepare(side_by_side(rest, slots=9, positions=rest, continues=True))
    assert (xvfb.screenshot() == 128).all()


def test_timed_pictures_end_and_light_the_photodiode_meanwhile(screen, xvfb, tmp_path):
    picture = PictureSettings(sequential=True, duration_s=0.1)
    screen.open(tmp_path, squares(tmp_path, 2), picture, photodiode="bottom-right")
    screen.prepare(listening([0, 600], [1, 0], duration_s=500))
    assert (xvfb.screenshot()[-20:, -20:] == 0).all()
    screen.start()
    shot = xvfb.wait_for(lambda shot: (shot[-20:, -20:] == 255).all() and where(shot, colour(0)))
    assert where(shot, colour(0)) == (60, (399.5, 299.5))
    played = screen.present(listening([0, 0.2], [1, 0], duration_s=0.1))
    shot = xvfb.screenshot()
    assert (shot[200:400] == 128).all()
    assert (shot[-20:, -20:] == 0).all()
    assert played.end_s - played.onsets_s[0] >= 0.29


def test_an_envelope_scales_the_stimulus_in_linear_light(screen, xvfb, tmp_path):
    Image.new("L", (60, 60), 255).save(tmp_path / "white.png")
    picture = PictureSettings(duration_s=600, envelope="gaussian", envelope_s=300, background=0.2)
    screen.open(tmp_path, inspected(tmp_path, [{"file": "white.png"}])[0], picture)
    screen.prepare(side_by_side([0], duration_s=600))
    screen.start()
    shot = xvfb.wait_for(lambda shot: shot[280:320, 380:420].min() > 130)
    light = ((shot[280:320, 380:420].mean() / 255 + 0.055) / 1.055) ** 2.4
    assert light == pytest.approx(0.2 + 0.8 * np.exp(-0.5), abs=0.02)


@pytest.mark.parametrize("when", ["before the onset", "after it"])
def test_foreseen_pictures_are_in_memory_before_their_question(screen, xvfb, tmp_path, when):
    screen.open(tmp_path, squares(tmp_path, 3))
    screen.prepare(side_by_side([0]))
    if when == "before the onset":
        screen.call("preload", [1, 2])
    screen.start()
    screen.next(Played)
    if when == "after it":
        screen.call("preload", [1, 2])
    screen.call("settle", None)
    (tmp_path / "2.png").unlink()
    screen.present(side_by_side([1, 2]))
    assert where(xvfb.screenshot(), colour(2))


def test_a_changed_file_is_declined_until_it_is_back(screen, xvfb, tmp_path):
    screen.open(tmp_path, squares(tmp_path, 2))
    original = (tmp_path / "1.png").read_bytes()
    Image.new("RGB", (60, 60)).save(tmp_path / "1.png")
    with pytest.raises(UserError, match=r"1\.png differs"):
        screen.prepare(side_by_side([0, 1]))
    (tmp_path / "1.png").write_bytes(original)
    screen.present(side_by_side([0, 1]))
    assert where(xvfb.screenshot(), colour(1))


@pytest.mark.parametrize(
    ("session", "message"),
    [
        ({"texts": ["\U00013000"]}, "No installed font can draw .*EGYPTIAN HIEROGLYPH"),
        ({"font": "none.ttf"}, "none.ttf is not a font file"),
        ({"vsync": True}, "no steady vsync.*vsync = false"),
        ({"screen": 3}, "screens here are 0 to 0"),
        ({"resolution_px": (1920, 1080)}, "has 800×600 pixels"),
        ({"refresh_hz": 120}, "120 Hz.* has no calibration"),
        ({"width_cm": None}, "add width_cm"),
        ({"picture": PictureSettings(background_cd_m2=80)}, "needs 40 to 120 cd/m², but the screen gives 0 to 100"),
        ({"picture": PictureSettings(radius_deg=14)}, "The stimuli need"),
        ({"picture": PictureSettings(duration_s=0.025)}, "1.5 frames"),
    ],
)
def test_what_the_screen_cannot_do_stops_the_session_before_it_starts(screen, tmp_path, session, message):
    monitor_profile().save(tmp_path)
    with pytest.raises(UserError, match=message):
        screen.open(tmp_path, inspected(tmp_path, [GABOR])[0], **VIEWING | session)


def test_a_profile_holds_only_for_its_own_monitor_and_is_recorded(screen, tmp_path):
    sources = inspected(tmp_path, [GABOR])[0]
    monitor_profile(name="another").save(tmp_path)
    with pytest.raises(UserError, match="has no calibration"):
        screen.open(tmp_path, sources, **VIEWING)
    assert screen.open(tmp_path, sources, uncalibrated=True, **VIEWING)["uncalibrated"]
    profile = monitor_profile()
    path = profile.save(tmp_path)
    monitor_profile(refresh_hz=100).save(tmp_path)
    facts = screen.open(tmp_path, sources, **VIEWING)
    assert (facts["profile"], facts["calibrated"]) == (path.name, f"{profile.measured:%Y-%m-%d}")
    assert "uncalibrated" not in facts


def swap_ramp_entry(xvfb, value):
    """Set the top of the blue gamma ramp, as a night mode would, and give what it was."""
    x11, randr, pointer = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXrandr.so.2"), ctypes.c_void_p
    x11.XOpenDisplay.restype = pointer
    randr.XRRGetScreenResources.restype = randr.XRRGetCrtcGamma.restype = ctypes.POINTER(ctypes.c_ulong)
    display = pointer(x11.XOpenDisplay(xvfb.env["DISPLAY"].encode()))
    resources = randr.XRRGetScreenResources(display, x11.XDefaultRootWindow(display))
    crtc = ctypes.c_ulong.from_address(resources[3])
    gamma = randr.XRRGetCrtcGamma(display, crtc)
    top = ctypes.c_ushort.from_address(gamma[3] + 2 * 255)
    before, top.value = top.value, value
    randr.XRRSetCrtcGamma(display, crtc, gamma)
    x11.XCloseDisplay(display)
    return before


def test_a_night_mode_is_refused_before_and_during_a_session(screen, xvfb, tmp_path):
    sources = inspected(tmp_path, [GABOR])[0]
    monitor_profile(ramp=screen.open(tmp_path, sources, uncalibrated=True, **VIEWING)["ramp"]).save(tmp_path)
    screen.open(tmp_path, sources, **VIEWING)
    screen.present(side_by_side([0]))
    by_day = swap_ramp_entry(xvfb, 30000)
    with pytest.raises(UserError, match="night mode"):
        screen.prepare(side_by_side([0]))
    assert np.ptp(xvfb.screenshot()) <= 1
    with pytest.raises(UserError, match="night mode"):
        screen.open(tmp_path, sources, **VIEWING)
    swap_ramp_entry(xvfb, by_day)
    assert screen.open(tmp_path, sources, **VIEWING)["profile"]


def test_a_stored_latency_starts_the_screen_earlier_and_is_added_to_its_onsets(screen, xvfb, tmp_path):
    TimingProfile(mode=monitor_profile().mode, method="light sensor", latency_s=0.9).save(tmp_path)
    assert screen.open(tmp_path, SOUNDS)["latency_s"] == 0.9
    screen.prepare(Prepare(cue=1, text="Now"))
    before_s = now()
    assert screen.start() >= before_s + 0.9
    onset_s = screen.next(Played).onsets_s[0]
    assert before_s + 0.9 <= onset_s <= now() + 0.9


def test_the_listed_screen_is_a_rig_table(xvfb):
    code = "from psyrig.drivers.display.listing import rig_tables; print(rig_tables())"
    listed = subprocess.check_output([sys.executable, "-P", "-c", code], env=os.environ | xvfb.env, text=True)
    assert Rig.model_validate(tomllib.loads(listed)).display.resolution_px == (800, 600)


def test_a_window_that_goes_away_is_a_lost_device(screen, xvfb, tmp_path):
    facts = screen.open(tmp_path, SOUNDS, window_px=(400, 300), **VIEWING)
    assert (facts["width_px"], facts["px_per_deg"]) == (400, pytest.approx(800 / 30, rel=0.01))
    xvfb.xdotool("search", "--name", "psyrig", "windowunmap")
    with pytest.raises(DeviceLost, match="window was closed"):
        screen.next()


@pytest.mark.parametrize(("scaling", "window_px"), [("platform", None), ("scaled", (400, 300))])
def test_on_a_hidpi_screen_sizes_and_clicks_are_in_the_framebuffers_pixels(tmp_path, scaling, window_px):
    """With "scaled", pyglet makes a framebuffer twice the size that was asked for, as macOS does on a Retina screen."""
    checks = (np.indices((100, 100)).sum(axis=0) % 2 * 255).astype(np.uint8)
    Image.fromarray(checks).save(tmp_path / "checks.png")
    Image.new("RGB", (10, 10), colour(0)).save(tmp_path / "square.png")
    sources, _ = inspected(tmp_path, [{"file": "checks.png"}, {"file": "square.png", "size_deg": 4}])
    with Xvfb((800, 600)) as xvfb:
        xvfb.set_dpi(192)
        xvfb.env["PYGLET_DPI_SCALING"] = scaling
        with Screen(xvfb) as screen:
            facts = screen.open(tmp_path, sources, PictureSettings(spacing_deg=15), window_px=window_px, **VIEWING)
            screen.present(side_by_side([0, 1]))
            shot = xvfb.screenshot()
            width_px, centre = where(shot, colour(0))
            xvfb.click(centre[0] + 45, centre[1] + 45)
            assert answers(screen, 1) == [("choose", 1)]
    px_per_deg = 800 / 30 * 57 * np.pi / 180
    assert (facts["width_px"], facts["height_px"]) == (800, 600)
    assert (width_px, *centre) == pytest.approx((4 * px_per_deg, 400 + 7.5 * px_per_deg, 300), abs=1)
    assert (shot[250:350, 151:251] == checks[..., None]).all()  # any stretching would blur them


def test_a_display_that_was_never_set_up_closes(xvfb, tmp_path):
    script = """
from psyrig.protocol.jobs import DriverJob
from psyrig.drivers.display.device import open_device
from psyrig.study.rig import Rig
display = open_device(DriverJob(driver="display", rig=Rig(), rig_folder=".", stimuli_folder=".", connection="."))
display.halt()
display.close()
"""
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | xvfb.env, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
