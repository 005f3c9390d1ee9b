"""Image files as people really save them."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import imagecodecs
import numpy as np
import OpenEXR
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from psyrig.drivers.display import images
from psyrig.drivers.display.images import decode
from psyrig.study.errors import UserError

GREY = 0.2158605  # the light of the sRGB value 128
RAMP = np.arange(6 * 4 * 3).reshape(4, 6, 3)


def light(path, encoding=None):
    image = decode(path, encoding)
    return image.resized(image.colour.shape[1::-1])


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *[(mode, "png") for mode in ("L", "LA", "P", "RGB", "RGBA")],
        *[("RGB", suffix) for suffix in ("JPG", "bmp", "webp", "gif", "tif", "ppm")],
        ("CMYK", "jpg"),
        ("CMYK", "tiff"),
    ],
)
def test_8_bit_modes_give_the_same_light(tmp_path, mode, suffix):
    image = Image.new("RGB", (6, 4), (128,) * 3)
    (image.quantize() if mode == "P" else image.convert(mode)).save(path := tmp_path / f"a.{suffix}")
    assert light(path) == pytest.approx(np.full((4, 6, 4), (GREY, GREY, GREY, 1)), abs=1e-6)


@pytest.mark.parametrize(("suffix", "channels"), [*product(["png", "npy"], [1, 2, 3, 4]), *product(["tif"], [1, 3, 4])])
def test_16_bits_keep_their_depth_and_need_a_stated_encoding(tmp_path, suffix, channels):
    values = np.dstack([30000 + RAMP, np.full((4, 6), 65535)]).astype(np.uint16)
    values = values[..., [[0], [0, 3], [0, 1, 2], [0, 1, 2, 3]][channels - 1]].squeeze().copy()
    path = tmp_path / f"a.{suffix}"
    if suffix == "tif":
        extra = {"extrasample": 2} if channels in (2, 4) else {}
        path.write_bytes(imagecodecs.tiff_encode(values, photometric="rgb" if channels > 2 else "minisblack", **extra))
    else:
        np.save(path, values) if suffix == "npy" else path.write_bytes(imagecodecs.png_encode(values))
    red = (30000 + RAMP[..., 0]) / 65535
    assert light(path, "linear")[..., 0] == pytest.approx(red, abs=1e-7)
    assert light(path, 2.2)[..., 0] == pytest.approx(red**2.2, abs=1e-7)
    with pytest.raises(UserError, match=r"16 bits.*state encoding"):
        decode(path, None)


@pytest.mark.parametrize("suffix", ["exr", "hdr", "npy"])
def test_hdr_files_are_linear(tmp_path, suffix):
    values, path = (RAMP / 8 + 1).astype(np.float32), tmp_path / f"Søren 日本語.{suffix}"
    if suffix == "exr":
        OpenEXR.File({}, {"RGB": values}).write(str(path))
    elif suffix == "npy":
        np.save(path, values)
    else:
        path.write_bytes(imagecodecs.rgbe_encode(values))
    assert light(path, None if suffix == "npy" else "srgb")[..., :3] == pytest.approx(values, rel=0.01)


def test_a_stated_encoding_holds_for_arrays_and_a_pngs_odd_gamma_asks_for_one(tmp_path):
    np.save(tmp_path / "a.npy", np.full((2, 2), 128 / 255))
    assert light(tmp_path / "a.npy", "srgb")[0, 0, 0] == pytest.approx(GREY)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    Image.new("L", (2, 2), 51).save(tmp_path / "a.png", pnginfo=chunks)
    with pytest.raises(UserError, match="its gamma is 1,"):
        decode(tmp_path / "a.png", None)
    assert light(tmp_path / "a.png", "linear")[0, 0, 0] == pytest.approx(0.2)


def test_a_radiance_files_exposure_is_kept_as_viewers_show_it(tmp_path):
    header = b"#?RADIANCE\n# by hand\nFORMAT=32-bit_rle_rgbe\nEXPOSURE=2\n\n-Y 1 +X 2\n"
    (tmp_path / "a.hdr").write_bytes(header + bytes([128, 64, 32, 129, 128, 128, 128, 128]))
    assert light(tmp_path / "a.hdr")[0, :, :3] == pytest.approx(np.array([[1, 0.5, 0.25], [0.5] * 3]), abs=0.005)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RAMP.astype(np.uint8)).save(path := tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(path) as image:
        assert np.array_equal(decode(path, None).colour, ImageOps.exif_transpose(image))


def test_transparent_pixels_lend_no_colour_to_a_reduced_image(tmp_path):
    pixels = np.array([[(255, 0, 0, 255), (0, 255, 0, 0)]], np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert decode(tmp_path / "a.png", None).resized((1, 1))[0, 0] == pytest.approx([0.5, 0, 0, 0.5])
    Image.fromarray(pixels[..., :3]).quantize().save(tmp_path / "b.png", transparency=0)
    assert sorted(light(tmp_path / "b.png")[0, :, 3]) == [0, 1]


def test_an_embedded_profile_is_followed_unless_the_study_states_an_encoding(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    Image.new("RGBA", (2, 2), (255, 0, 0, 255)).save(tmp_path / "a.png", icc_profile=swapped)
    assert light(tmp_path / "a.png")[0, 0] == pytest.approx([0, 0, 1, 1], abs=0.002)
    assert decode(tmp_path / "a.png", None).converted
    assert light(tmp_path / "a.png", "srgb")[0, 0] == pytest.approx([1, 0, 0, 1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.full((2, 2), np.nan), "not finite"),
        (np.full((2, 2), -0.1), "negative"),
        (np.full((2, 2, 4), 2.0), "alpha"),
        (np.zeros((3, 8, 8)), "channels last"),
        (np.zeros(5), "shape"),
        (np.zeros((2, 2), np.int64), "int64"),
        (np.array([[None]]), "Cannot read"),
    ],
)
def test_arrays_that_are_no_light_are_refused(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(UserError, match=message):
        decode(tmp_path / "a.npy", None)


@pytest.mark.parametrize("kind", [{"photometric": "separated"}, {"photometric": "rgb", "extrasample": 1}])
def test_a_16_bit_tiff_whose_fourth_channel_is_no_plain_alpha_is_refused(tmp_path, kind):
    (tmp_path / "a.tif").write_bytes(imagecodecs.tiff_encode(np.zeros((5, 5, 4), np.uint16), **kind))
    with pytest.raises(UserError, match="16-bit PNG"):
        decode(tmp_path / "a.tif", "srgb")


def test_arrays_can_be_read_on_several_threads_at_once(tmp_path, request):
    class Litter:
        """Its collection lets another thread run in the middle of a parse."""

        def __del__(self):
            time.sleep(0)

    def read(number):
        litter = Litter()
        litter.itself = litter
        deeper = (lambda *arguments: decode(*arguments)) if number % 2 else decode
        return deeper(tmp_path / "a.npy", None).colour.shape

    np.save(tmp_path / "a.npy", np.ones((1, 1)))
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(20)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(read, range(1000))) == {(1, 1, 1)}


def test_animations_and_huge_images_are_refused(tmp_path, monkeypatch):
    Image.new("L", (9, 9)).save(tmp_path / "a.gif", append_images=[Image.new("L", (9, 9), 255)], save_all=True)
    with pytest.raises(UserError, match="several frames"):
        decode(tmp_path / "a.gif", None)
    monkeypatch.setattr(images, "MOST_PIXELS", 80)
    with pytest.raises(UserError, match="million pixels"):
        decode(tmp_path / "a.gif", None)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["png", "jpg", "tif", "bmp", "exr", "hdr", "npy", "16.png", "16.tif"]), st.floats(0, 0.9))
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    values, path = np.random.default_rng(0).random((40, 40, 3), np.float32), tmp_path / f"cut.{suffix}"
    if suffix == "exr":
        OpenEXR.File({}, {"RGB": values}).write(str(path))
    elif suffix in ("hdr", "npy", "16.png", "16.tif"):
        imagecodecs.imwrite(path, (values * 65535).astype(np.uint16) if "16" in suffix else values)
    else:
        Image.fromarray((values * 255).astype(np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UserError, match=r"Cannot read the image .*cut\."):
        decode(path, "linear")


@pytest.mark.parametrize("suffix", ["ppm", "jp2", "avif", "sgi"])
def test_deep_colour_is_refused_where_it_would_be_cut_to_8_bits(tmp_path, suffix):
    (shallow := Image.new("RGB", (6, 4), (128,) * 3)).save(path := tmp_path / f"a.{suffix}")
    assert light(path)[..., :3] == pytest.approx(GREY, abs=0.01)
    deep = (2000 + RAMP).astype(np.uint16)
    if suffix == "sgi":
        shallow.save(path, bpc=2)
    elif suffix == "ppm":
        path.write_bytes(b"P6 6 4 65535\n" + deep.astype(">u2").tobytes())
    else:
        imagecodecs.imwrite(path, deep, bitspersample=12)
    with pytest.raises(UserError, match="more than 8 bits"):
        decode(path, "linear")
