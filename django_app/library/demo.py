"""A demo collection, made by editing the sample photographs that scikit-image ships."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import skimage.data
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


@dataclass(frozen=True)
class DemoFile:
    title: str
    credit: str
    extension: str
    data: bytes

    def open(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data)).convert("RGB")

    def derive(self, title: str, image: Image.Image, extension: str = "jpg", **options: Any) -> DemoFile:
        return _saved(title, self.credit, image, extension, **options)


def _saved(title: str, credit: str, image: Image.Image, extension: str = "jpg", **options: Any) -> DemoFile:
    buffer = io.BytesIO()
    image.save(buffer, Image.registered_extensions()[f".{extension}"], **options)
    return DemoFile(title, credit, extension, buffer.getvalue())


def _original(title: str, credit: str, pixels: Any, **options: Any) -> DemoFile:
    return _saved(title, credit, Image.fromarray(pixels), quality=95, **options)


def _captioned(image: Image.Image, text: str) -> Image.Image:
    font = ImageFont.load_default(image.width // 10)
    ImageDraw.Draw(image).text(
        (image.width / 2, image.height * 0.88), text, "white", font, "mm", stroke_width=1
    )
    return image


def demo_files() -> Iterator[DemoFile]:
    exif = Image.Exif()
    exif.update({ExifTags.Base.Artist: "Rachel Michetti", ExifTags.Base.Copyright: "CC0"})
    coffee = _original("Espresso, master", "Rachel Michetti, CC0", skimage.data.coffee(), exif=exif)
    cropped = coffee.derive("Espresso, menu", coffee.open().crop((110, 10, 520, 390)), quality=88, exif=exif)
    advert = cropped.derive("Espresso, advert", _captioned(cropped.open(), "OPEN DAILY"), quality=78)
    mirrored = cropped.derive("Espresso, blog", ImageOps.mirror(cropped.open()), "webp", quality=80)
    web = coffee.derive("Espresso, web", ImageOps.scale(coffee.open(), 0.7), quality=82, exif=exif)
    grey = web.derive("Espresso, newsletter", ImageOps.grayscale(web.open()), quality=75)
    yield from (coffee, cropped, advert, mirrored, web, grey)

    cat = _original("Chelsea, master", "Stefan van der Walt, CC0", skimage.data.chelsea())
    vivid = cat.derive("Chelsea, graded", ImageEnhance.Contrast(cat.open()).enhance(1.3), quality=85)
    card = vivid.derive("Chelsea, postcard", ImageOps.expand(vivid.open(), 24, "white"), quality=80)
    yield from (
        cat,
        vivid,
        card,
        DemoFile("Chelsea, master (second upload)", cat.credit, cat.extension, cat.data),
    )

    left_view, right_view, _ = skimage.data.stereo_motorcycle()
    left = _original("Motorcycle, left camera", "Middlebury Stereo Datasets", left_view)
    detail = left.derive("Motorcycle, engine detail", left.open().crop((220, 130, 600, 430)), quality=80)
    yield from (left, detail, _original("Motorcycle, right camera", left.credit, right_view))

    yield _original("Launch pad", "SpaceX, public domain", skimage.data.rocket())
    yield _original("Hubble deep field", "NASA, public domain", skimage.data.hubble_deep_field())
