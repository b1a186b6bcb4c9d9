"""Cuts a still, page or frame into the pictures that are compared."""

from dataclasses import replace

from PIL import Image

from ..core.records import Box, FileInfo, Locator, Picture, Size
from ..core.windows import windows_of
from .decode import fit_within
from .layout.regions import find_regions, is_photographic, may_hold_pictures
from .preview import PREVIEW_SIDE, Reduced, content_box, descriptor_input, encode_preview
from .sheets import Sheet

_BLANK_LEVELS = 12  # between the darkest and lightest pixels of an empty page or frame
_PILLARBOXED = 0.6  # of a frame; a picture that fills less is too small in the frame's preview


def parts_of_still(info: FileInfo, image: Image.Image, size: Size) -> list[Reduced]:
    """`image` is the whole still, which has `size` in its file."""
    sheet = Sheet(Locator(), image, size)
    return [_cut(info, sheet, box) for box in dict.fromkeys([*windows_of(size), *find_regions(image)])]


def parts_of_sheet(info: FileInfo, sheet: Sheet) -> list[Reduced]:
    """The sheet itself, unless it is empty or an embedded logo or backdrop, and then its regions."""
    small = _reduced(sheet.image)
    darkest, lightest = small.convert("L").getextrema()
    if lightest - darkest <= _BLANK_LEVELS:  # type: ignore[operator]
        return []
    boxes = find_regions(sheet.image) if sheet.look_inside and may_hold_pictures(small) else []
    if sheet.locator.seconds is not None and not boxes:
        boxes = _inside_bars(small)
    regions = [_cut(info, sheet, box) for box in boxes]
    if sheet.locator.region and not is_photographic(small):
        return regions
    return [_part(info, sheet.locator, small, sheet.size), *regions]


def sheet_as_a_part(info: FileInfo, sheet: Sheet) -> Picture:
    """With no descriptor."""
    return _part(info, sheet.locator, _reduced(sheet.image), sheet.size).picture


def _inside_bars(frame: Image.Image) -> list[Box]:
    left, top, right, bottom = box = content_box(frame)
    if (right - left) * (bottom - top) > _PILLARBOXED * frame.width * frame.height:
        return []
    shares = left / frame.width, top / frame.height, right / frame.width, bottom / frame.height
    return [shares] if is_photographic(frame.crop(box)) else []


def _cut(info: FileInfo, sheet: Sheet, box: Box) -> Reduced:
    (left, top, right, bottom), (width, height) = box, sheet.image.size
    image = sheet.image.crop((left * width, top * height, right * width, bottom * height))
    size = max(1, round((right - left) * sheet.size[0])), max(1, round((bottom - top) * sheet.size[1]))
    x, y, x_end, y_end = sheet.locator.region or (0, 0, 1, 1)
    across, down = x_end - x, y_end - y
    region = x + left * across, y + top * down, x + right * across, y + bottom * down
    return _part(info, replace(sheet.locator, region=region), _reduced(image), size)


def _reduced(image: Image.Image) -> Image.Image:
    size = fit_within(image.size, PREVIEW_SIDE)
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5).convert("RGB")


def _part(info: FileInfo, locator: Locator, small: Image.Image, size: Size) -> Reduced:
    if locator.region:
        left, top, right, bottom = (round(float(share), 4) for share in locator.region)
        locator = replace(locator, region=(left, top, right, bottom))
    return Reduced(Picture(info, size, encode_preview(small), b"", locator), descriptor_input(small))
