"""From any depth, palette, transparency and profile to plain 8-bit colour."""

import io
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


@dataclass(frozen=True)
class Flattening:
    """Gives L, RGB or CMYK. It is chosen once for a picture, so that all its bands are treated alike."""

    white: float = 255
    backdrop: str = "white"  # one that whatever is not transparent shows against

    @classmethod
    def suiting(cls, image: Image.Image) -> Flattening:
        if is_deep(image):
            peak = float(np.nan_to_num(np.asarray(image)).max())
            # Scanners put 12-bit samples in 16-bit files, and floating point runs from 0 to 1.
            ranges = (1.0, peak) if image.mode == "F" else (255.0, 4095.0, 65535.0, peak)
            return cls(white=next(limit for limit in ranges if peak <= limit))
        if image.has_transparency_data and np.asarray(cls().apply(image).convert("L")).min() > 240:
            return cls(backdrop="black")
        return cls()

    def apply(self, image: Image.Image) -> Image.Image:
        if is_deep(image):  # Pillow would clip at 255, and leave a white picture
            scaled = np.nan_to_num(np.asarray(image)).astype(np.float32)
            scaled *= 255 / self.white
            return Image.fromarray(scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8))
        if image.has_transparency_data:
            image = image.convert("RGBA")
            flat = Image.new("RGB", image.size, self.backdrop)
            flat.paste(image, mask=image)
            return flat
        return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image


@lru_cache(maxsize=32)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # lets threads share the transform
        )
    except ImageCms.PyCMSError:
        return None  # viewers ignore a profile that is broken or made for another mode, too
