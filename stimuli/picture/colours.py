"""What an image file says of its colours, as an ICC profile, and the way from there to sRGB."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from ...study.display import Encoding
from .light import to_linear

# Chromaticities: x and y of white, red, green and blue.
D65 = (0.3127, 0.329)
SRGB_XY = (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
ADOBE_XY = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
ADOBE_GAMMA = 563 / 256
# By their code points in ITU-T H.273, where 2 is "unspecified". Viewers take the curves of video for that of sRGB.
CODED_XY = {
    **dict.fromkeys((1, 2), SRGB_XY),
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    12: (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
CODED_CURVES: dict[int, Encoding] = {**dict.fromkeys((1, 2, 6, 13, 14, 15), "srgb"), 4: 2.2, 5: 2.8, 8: "linear"}
SPACES = {b"GRAY": ("gray", 1), b"RGB ": ("rgb", 3), b"CMYK": ("cmyk", 4)}  # with their numbers of channels
SAME_LIGHT, LIKE_LIGHT = 0.003, 0.02  # of white: a profile's own rounding; sRGB's curve against a gamma of 2.2
OUTSIDE = 0.01  # of white; more than rounding and compression move a colour that sRGB has
SAMPLED_SIDE_PX = 128


class ColourError(Exception):
    """A file's colours cannot be followed. The text goes on from the file's name."""


def profile_of(chromaticities_xy: Sequence[float], curve: Encoding) -> bytes:
    """Return the profile with this white, these primaries and this curve."""
    white, primaries = chromaticities_xy[:2], chromaticities_xy[2:]
    if curve == "srgb":
        table = to_linear(np.linspace(0, 1, 4096), curve).astype(np.float32)
        return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=primaries, transferfunction=table)
    gamma = 1 if curve == "linear" else curve
    return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=primaries, gamma=gamma)


def coded_profile(primaries: int, transfer: int) -> bytes:
    """Return the profile for the code points that HEIF, AVIF and PNG files may have in place of one."""
    if transfer in (16, 18):
        raise ColourError("is an HDR photograph (PQ or HLG), which has no one right look on an ordinary screen")
    if primaries not in CODED_XY or transfer not in CODED_CURVES:
        raise ColourError(f"has colours that psyrig does not know (primaries {primaries}, transfer {transfer})")
    return profile_of(CODED_XY[primaries], CODED_CURVES[transfer])


def other_primaries(chromaticities_xy: Sequence[float] | None, curve: Encoding) -> bytes | None:
    """Return the profile for chromaticities that a file states, unless they are sRGB's."""
    if chromaticities_xy is None or np.allclose(chromaticities_xy, SRGB_XY, atol=0.002):
        return None
    return profile_of(chromaticities_xy, curve)


def declared(image: Image.Image, data: bytes, encoding: Encoding | None) -> bytes | None:
    """Return the profile that an opened file embeds, or that stands for what it says in other ways."""
    if image.format == "PNG" and (codes := _after(b"\0\0\0\4cICP", data.partition(b"IDAT")[0])):
        return coded_profile(codes[0], codes[1])
    if (profile := image.info.get("icc_profile")) and image.mode != "LAB":  # which Pillow has made sRGB already
        return profile
    if image.format == "PNG":
        return None if "srgb" in image.info else _of_png_chunks(image, encoding)
    if image.format == "AVIF" and (codes := _after(b"colrnclx", data.partition(b"mdat")[0])):
        return coded_profile(codes[1], codes[3])
    if image.format in ("JPEG", "MPO") and _says_adobe_rgb(image.getexif()):
        return profile_of(ADOBE_XY, ADOBE_GAMMA)
    return None


def _after(mark: bytes, header: bytes) -> bytes:
    return header.partition(mark)[2][:4]


def _of_png_chunks(image: Image.Image, encoding: Encoding | None) -> bytes | None:
    gamma = 1 / (image.info.get("gamma") or 1 / 2.2)
    stated = {None: 2.2, "srgb": 2.2, "linear": 1}.get(encoding, encoding)
    if not np.isclose(gamma, [2.2, stated], atol=0.05).any():  # programs write 2.2 whatever the values are
        raise ColourError(f"says that its gamma is {gamma:.2g}, which takes encoding = {gamma:.2g} in the study")
    return other_primaries(image.info.get("chromaticity"), encoding or "srgb")


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """Tell whether a camera was set to Adobe RGB, for which it embeds no profile."""
    tags, index = exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Interop.InteropIndex
    uncalibrated = tags.get(ExifTags.Base.ColorSpace) == 0xFFFF and ExifTags.IFD.Interop in tags
    return uncalibrated and exif.get_ifd(ExifTags.IFD.Interop).get(index) == "R03"


@lru_cache(maxsize=16)
def is_srgb(profile: bytes) -> bool:
    """Judge a profile by what it does, since its name may say sRGB of a linear one."""
    name, channels = _space(profile)
    if name == "cmyk":
        return False
    probes = np.indices([16] * channels).reshape(channels, 1, -1).T.astype(np.float32) / 15
    return np.allclose(_linear(probes, profile), to_linear(probes, "srgb"), atol=SAME_LIGHT, rtol=0.01)


def has_curve(profile: bytes, encoding: Encoding) -> bool:
    """Tell whether the profile's greys are about those of this encoding."""
    greys = np.linspace(0, 1, 16, dtype=np.float32).reshape(1, -1, 1)
    found = _linear(greys.repeat(_space(profile)[1], axis=2), profile)
    return np.allclose(found, to_linear(greys, encoding), atol=LIKE_LIGHT)


def to_srgb(colour: np.ndarray, profile: bytes) -> tuple[np.ndarray, Encoding, float]:
    """Convert rows × columns × channels, and give their new encoding and the share of pixels that sRGB lacks."""
    colour = _with_channels(colour, _space(profile)[1])
    sample = _linear(colour[:: len(colour) // SAMPLED_SIDE_PX + 1, :: colour.shape[1] // SAMPLED_SIDE_PX + 1], profile)
    white = np.inf if colour.dtype.kind == "f" else 1  # above it, floating point has highlights
    outside_share = float(((sample < -OUTSIDE) | (sample > white + OUTSIDE)).any(axis=2).mean())
    if colour.dtype == np.uint8 and colour.shape[2] > 1:  # they stay 8 bits, which is quick
        return _transformed(colour, profile, imagecodecs.cms_profile("srgb"), np.uint8), "srgb", outside_share
    return _linear(colour, profile).clip(0, white), "linear", outside_share


def _with_channels(colour: np.ndarray, channels: int) -> np.ndarray:
    """Fit the channels to the profile, which editors keep when they turn a file from RGB to grey, or back."""
    if colour.shape[2] == channels:
        return colour
    if (colour.shape[2], channels) == (1, 3):
        return colour.repeat(3, axis=2)
    if (colour.shape[2], channels) == (3, 1) and (colour == colour[..., :1]).all():
        return colour[..., :1]
    raise ColourError("has a colour profile for another kind of image (grey, RGB or CMYK)")


def _space(profile: bytes) -> tuple[str, int]:
    if profile[16:20] not in SPACES:
        raise ColourError("has a colour profile that is damaged, or is not for grey, RGB or CMYK")
    return SPACES[profile[16:20]]


def _linear(colour: np.ndarray, profile: bytes) -> np.ndarray:
    return _transformed(colour, profile, profile_of(SRGB_XY, "linear"), np.float32)


def _transformed(colour: np.ndarray, profile: bytes, target: bytes, dtype: Any) -> np.ndarray:
    stored = colour.astype(np.float32) if colour.dtype.kind == "f" else colour
    stored = np.ascontiguousarray(stored if colour.shape[2] > 1 else stored[..., 0])
    space, _ = _space(profile)
    try:
        return imagecodecs.cms_transform(stored, profile, target, colorspace=space, outcolorspace="rgb", outdtype=dtype)
    except imagecodecs.CmsError as error:
        raise ColourError("has a colour profile that is damaged") from error
