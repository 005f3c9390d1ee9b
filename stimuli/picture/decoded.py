"""An image in memory, and the way from its stored values to linear light at any size."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...study.display import Encoding
from .light import to_linear


@dataclass(frozen=True)
class Decoded:
    """An upright image as its file stores it, top row first."""

    colour: np.ndarray  # rows × columns × (1 or 3)
    alpha: np.ndarray | None
    encoding: Encoding
    premultiplied: bool = False
    converted: bool = False  # to sRGB, from CMYK or from a colour profile in the file
    outside_share: float = 0.0  # of the pixels, those whose colour sRGB lacks

    def linear(self, stored: np.ndarray) -> np.ndarray:
        """Turn stored colour values into linear light, where 1 is white."""
        whole = stored.dtype.kind != "f"
        values = np.linspace(0, 1, np.iinfo(stored.dtype).max + 1) if whole else stored.clip(min=0).astype(np.float32)
        values = to_linear(values, self.encoding)
        return values.astype(np.float32)[stored] if whole else values

    def visible(self) -> np.ndarray:
        """Return the stored colours of the pixels that are not wholly transparent."""
        if self.alpha is None:
            return self.colour.reshape(-1, self.colour.shape[2])
        seen = self.alpha > 0
        return self.colour[seen] / self.alpha[seen][:, None] if self.premultiplied else self.colour[seen]

    def resized(self, size_px: tuple[int, int]) -> np.ndarray:
        """Return linear red, green, blue and alpha at this size, with the colours multiplied by alpha."""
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
