"""From an image file to linear light."""

import threading
import warnings
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import TiffImageFile

from ...study.display import Encoding
from ...study.errors import UserError
from .light import srgb_to_linear

MOST_PIXELS = 70_000_000
LARGEST_FILE_BYTES = 1_200_000_000
NEGLIGIBLE = 1e-3  # a renderer's filter leaves values this far below zero
FORMATS = "PNG, JPEG or TIFF with 8 or 16 bits, or for floating point as OpenEXR, Radiance (.hdr) or NumPy (.npy)"
STATE_ENCODING = 'Under [picture], state encoding = "srgb", "linear" or a gamma such as 2.2.'

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the limit here is lower
Image.core.set_blocks_max(4)  # getting fresh memory for each image takes as long as decoding it
_NPY_LOCK = threading.Lock()  # NumPy reads headers with `ast`, which in Python 3.11 fails on two threads at once

# By EXIF orientation: whether to swap the axes, and then the directions of the rows and of the columns.
ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True)
class Decoded:
    """An upright image as its file stores it, top row first."""

    colour: np.ndarray  # rows × columns × (1 or 3)
    alpha: np.ndarray | None
    encoding: Encoding
    premultiplied: bool
    converted: bool  # to sRGB, from CMYK or from a colour profile in the file

    def linear(self, stored: np.ndarray) -> np.ndarray:
        """Stored colour values as linear light, where 1 is white."""
        whole = stored.dtype.kind != "f"
        values = np.linspace(0, 1, np.iinfo(stored.dtype).max + 1) if whole else stored.clip(min=0).astype(np.float32)
        if self.encoding != "linear":
            values = srgb_to_linear(values) if self.encoding == "srgb" else values**self.encoding
        return values.astype(np.float32)[stored] if whole else values

    def visible(self) -> np.ndarray:
        """The stored colours of the pixels that are not wholly transparent."""
        if self.alpha is None:
            return self.colour.reshape(-1, self.colour.shape[2])
        seen = self.alpha > 0
        return self.colour[seen] / self.alpha[seen][:, None] if self.premultiplied else self.colour[seen]

    def resized(self, size_px: tuple[int, int]) -> np.ndarray:
        """Linear red, green, blue and alpha at this width and height, with the colours multiplied by alpha."""
        width, height = size_px
        rgba = np.ones((height, width, 4), np.float32)
        weight = np.float32(1)
        if self.alpha is not None:
            alpha = self.alpha / np.float32(1 if self.alpha.dtype.kind == "f" else np.iinfo(self.alpha.dtype).max)
            rgba[..., 3] = _resized(alpha, size_px)
            weight = weight if self.premultiplied else alpha
        planes = [_resized(self.linear(plane) * weight, size_px) for plane in np.moveaxis(self.colour, 2, 0)]
        rgba[..., :3] = np.stack(planes, axis=2)
        return rgba


def _resized(plane: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    # The Hamming filter has no negative lobes, so it makes no light that the image does not hold.
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size_px, Image.Resampling.HAMMING))


def decode(path: Path, encoding: Encoding | None) -> Decoded:
    """`encoding` is what the study states. OpenEXR and Radiance files are linear whatever it says."""
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise UserError(f"{path} is larger than {LARGEST_FILE_BYTES // 10**6} MB, the limit for an image.")
        read = {".npy": _read_npy, ".exr": _read_exr, ".hdr": _read_radiance, ".pic": _read_radiance}.get(suffix)
        values, converted = (read(path), False) if read else _read_common(path, stated=encoding is not None)
    except UserError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except Exception as error:  # each decoder has its own ways to fail on a damaged file
        cause = "it is not an image in a known format" if isinstance(error, UnidentifiedImageError) else error
        raise UserError(f"Cannot read the image {path}: {cause}. Save it again as {FORMATS}.") from error
    values = values[..., None] if values.ndim == 2 else values
    _refuse_odd_values(path, values, encoding)
    has_alpha = values.shape[2] in (2, 4)
    colour, alpha = (values[..., :-1], values[..., -1]) if has_alpha else (values, None)
    if read in (_read_exr, _read_radiance) or (encoding is None and values.dtype.kind == "f"):
        encoding = "linear"
    return Decoded(colour, alpha, encoding or "srgb", has_alpha and read is _read_exr, converted)


def _refuse_odd_values(path: Path, values: np.ndarray, encoding: Encoding | None) -> None:
    if values.ndim != 3 or values.shape[2] > 4 or not values.size:
        raise UserError(f"{path} has the shape {values.shape}. Save rows × columns, with 1 to 4 channels last.")
    if values.shape[0] * values.shape[1] > MOST_PIXELS:
        raise _too_large(path)
    if values.dtype.kind == "f":
        if not np.isfinite(values).all() or values.min() < -NEGLIGIBLE:
            raise UserError(f"{path} holds values that are negative or not finite, which no screen can show. Mend it.")
        if values.shape[2] in (2, 4) and values[..., -1].max() > 1 + NEGLIGIBLE:
            raise UserError(f"{path} has an alpha channel with values above 1. Mend it, or save it without alpha.")
    elif values.dtype.kind != "u" or values.itemsize > 2:
        raise UserError(f"{path} holds {values.dtype} values. Save it with 8 or 16 unsigned bits, or floating point.")
    elif values.itemsize == 2 and encoding is None:
        raise UserError(f"{path} has 16 bits, and such files are linear as often as not. {STATE_ENCODING}")


def _too_large(path: Path) -> UserError:
    return UserError(f"{path} has more than {MOST_PIXELS // 10**6} million pixels, the limit. Reduce it.")


def _read_npy(path: Path) -> np.ndarray:
    with _NPY_LOCK:
        return np.load(path, allow_pickle=False)


def _read_radiance(path: Path) -> np.ndarray:
    import imagecodecs

    return imagecodecs.rgbe_decode(path.read_bytes())


def _read_exr(path: Path) -> np.ndarray:
    import OpenEXR

    with OpenEXR.File(str(path), separate_channels=True) as file:
        channels, header = file.channels(), file.header()
        if not np.array_equal(header["dataWindow"], header["displayWindow"]):
            raise UserError(f"{path} stores only a part of its frame, or more than it. Save it again without cropping.")
        names = [name for name in ("RGBA" if "R" in channels else "YA") if name in channels]
        if "".join(names) not in ("RGB", "RGBA", "Y", "YA") or "RY" in channels:
            raise UserError(f"{path} has the channels {', '.join(channels)}. Save it with R, G and B, or with Y alone.")
        return np.stack([channels[name].pixels for name in names], axis=2)


def _read_common(path: Path, stated: bool) -> tuple[np.ndarray, bool]:
    with Image.open(path) as image:
        if image.width * image.height > MOST_PIXELS:
            raise _too_large(path)
        if getattr(image, "is_animated", False) and image.format != "MPO":  # a camera's JPEG with a preview
            raise UserError(f"{path} holds several frames or pages. Save the one to show in a file of its own.")
        gamma, converted = 1 / (image.info.get("gamma") or 1 / 2.2), False
        if not stated and abs(gamma - 2.2) > 0.05 and not {"srgb", "icc_profile"} & image.info.keys():
            raise UserError(f"{path} says that its gamma is {gamma:.2g}, which is not sRGB. {STATE_ENCODING}")
        if _has_16_bits(path, image):
            import imagecodecs  # Pillow would cut 16-bit colour down to 8 bits

            values = (imagecodecs.png_decode if image.format == "PNG" else imagecodecs.tiff_decode)(path.read_bytes())
        else:
            plain, converted = _plain(image, None if stated else image.info.get("icc_profile"))
            values = np.asarray(plain)
        swap, rows, columns = ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, 1, 1))
    return (values.swapaxes(0, 1) if swap else values)[::rows, ::columns], converted


def _has_16_bits(path: Path, image: ImageFile) -> bool:
    if _would_be_cut(path, image):
        raise UserError(f"{path} has more than 8 bits, which psyrig cannot read from this format. Save a 16-bit PNG.")
    if not isinstance(image, TiffImageFile):
        return image.format == "PNG" and ";16" in str(image.tile[0].args)
    tags, tag = image.tag_v2, ExifTags.Base
    if 16 not in tags.get(tag.BitsPerSample, ()):
        return False
    grey_or_rgb, interleaved = tags.get(tag.PhotometricInterpretation) in (1, 2), tags.get(tag.PlanarConfiguration) != 2
    if not (grey_or_rgb and interleaved and tags.get(tag.ExtraSamples, ()) in ((), (2,))):  # 2: plain alpha
        raise UserError(f"{path} is a kind of 16-bit TIFF that psyrig cannot read exactly. Save it as a 16-bit PNG.")
    return True


def _would_be_cut(path: Path, image: ImageFile) -> bool:
    """Whether Pillow would give 8 bits of a deeper file that is neither PNG nor TIFF."""
    if image.mode.startswith(("I", "F")):
        return False
    if image.format in ("AVIF", "JPEG2000"):
        import imagecodecs

        decode = imagecodecs.avif_decode if image.format == "AVIF" else imagecodecs.jpeg2k_decode
        return decode(path.read_bytes()).itemsize > 1
    if image.format == "PPM":
        return isinstance(args := image.tile[0].args, tuple) and args[-1] > 255  # the file's value for white
    return image.format == "SGI" and "16" in f"{image.tile[0].codec_name} {image.tile[0].args}"


def _plain(image: Image.Image, profile: bytes | None) -> tuple[Image.Image, bool]:
    """Grey or RGB, with alpha if there is any, and whether its colours had to be converted for that."""
    if image.mode == "F" or image.mode.startswith("I"):
        return image, False
    grey, printed = image.mode in ("1", "L", "LA"), image.mode == "CMYK"
    mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
    if mode != image.mode and not (printed and profile):
        image = image.convert(mode)
    if not profile:
        return image, printed
    from PIL import ImageCms

    source = ImageCms.ImageCmsProfile(BytesIO(profile))
    if ImageCms.getProfileDescription(source).startswith(("sRGB IEC61966", "sRGB built-in")):
        return image, False
    opaque = image.convert(image.mode.removesuffix("A"))
    in_srgb = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), opaque.mode, "RGB").apply(opaque)
    if image.mode.endswith("A"):
        in_srgb.putalpha(image.getchannel("A"))
    return in_srgb, True
