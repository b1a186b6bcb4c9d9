"""Reads a PDF's pages, and the pictures embedded in them as they are stored."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from ..core.errors import UnreadablePicture
from ..core.reasons import Reason
from ..core.records import Box, Credit, Locator, Size
from .decode import fit_within
from .formats import refusing_damage
from .layout.regions import LEAST_AREA, NARROWEST_PICTURE
from .limits import check_compression, check_pages
from .metadata import plain_text
from .pixel_limit import check_pixels
from .preview import PREVIEW_SIDE
from .sheets import SHEET_SIDE, Batch, Cover, Sheet, page_ranges

_one_at_a_time = threading.RLock()  # PDFium is not thread-safe, even across documents
_PIXELS_PER_POINT = 150 / 72  # a typeset page has no pixels of its own, so it is sized as at 150 dpi
_SEARCHED_SIDE = 1800  # of a page that is drawn in order to find its pictures
_SMALLEST_PICTURE = 32  # pixels a side
_FILLS_THE_PAGE = 0.95
_MOST_PICTURES = 100  # on a page
_DEVICE_SIDE = 10_000  # PDFium converts places only to whole pixels of some device
_UNIT_CORNERS = ((0, 1), (1, 1), (0, 0), (1, 0))  # of an image: top left, top right, bottom left and right
_BILEVEL_FILTERS = {"CCITTFaxDecode", "JBIG2Decode"}
_LOCKED = {
    pdfium_c.FPDF_ERR_PASSWORD: Reason.PDF_PASSWORD,
    pdfium_c.FPDF_ERR_SECURITY: Reason.PDF_SCHEME,
}


class Pdf:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def cover(self) -> Cover:
        with self._document() as document, _one_at_a_time, refusing_damage("PDF"):
            check_pages(len(document))
            with closing(document[0]) as page:
                _images_of(page)
                credit = Credit(creator=plain_text(document.get_metadata_value("Author")))
                return Cover(_drawn(page, PREVIEW_SIDE), _size_of(page), credit)

    def batches(self, start: float) -> Iterator[Batch]:
        with self._document() as document, _one_at_a_time:
            count = len(document)
        for pages in page_ranges(start, count):
            yield self._sheets(pages), pages.stop

    def _sheets(self, pages: range) -> Iterator[Sheet]:
        """A document keeps all that it has parsed, so each batch opens its own."""
        with self._document() as document:
            for index in pages:
                sheets = []
                with (
                    _one_at_a_time,
                    suppress(pdfium.PdfiumError, UnreadablePicture),
                    closing(document[index]) as page,
                ):
                    sheets = _page_sheets(page, index + 1)
                yield from sheets

    @contextmanager
    def _document(self) -> Iterator[pdfium.PdfDocument]:
        with _one_at_a_time, refusing_damage("PDF"):
            try:
                document = pdfium.PdfDocument(self._file)
            except pdfium.PdfiumError as error:
                if error.err_code in _LOCKED:
                    raise UnreadablePicture(_LOCKED[error.err_code]) from error
                raise
        try:
            yield document
        finally:
            with _one_at_a_time:
                document.close()


def _images_of(page: pdfium.PdfPage) -> list[pdfium.PdfImage]:
    """Refuses a page with one that is over our limits, as even drawing the page would decode it."""
    images = list(page.get_objects([pdfium_c.FPDF_PAGEOBJ_IMAGE]))
    for image in images:
        is_bilevel = not _BILEVEL_FILTERS.isdisjoint(image.get_filters())
        length = pdfium_c.FPDFImageObj_GetImageDataRaw(image, None, 0)
        check_pixels(image.get_px_size())
        check_compression(image.get_px_size(), 1 if is_bilevel else 4, length)
    return images


def _page_sheets(page: pdfium.PdfPage, number: int) -> list[Sheet]:
    images = [(image, _corners(page, image)) for image in _images_of(page)]
    pictures: list[Sheet] = []
    left_over = 0.0
    for image, corners in images:
        box = _box_around(corners)
        if len(pictures) < _MOST_PICTURES and _is_a_picture(image, box):
            with suppress(pdfium.PdfiumError, UnreadablePicture):
                pictures.append(_embedded(image, corners, Locator(page=number, region=box)))
        else:
            left_over += _area(box)
    if len(pictures) == len(images) == 1 and _is_a_scan(page, pictures[0]):
        return [Sheet(Locator(page=number), pictures[0].image, pictures[0].size)]
    # Printer drivers cut pictures into slivers, and some scanners store a page in layers.
    look_inside = left_over >= LEAST_AREA
    drawn = _drawn(page, _SEARCHED_SIDE if look_inside else PREVIEW_SIDE)
    return [Sheet(Locator(page=number), drawn, _size_of(page), look_inside), *pictures]


def _is_a_picture(image: pdfium.PdfImage, box: Box) -> bool:
    short, long = sorted(image.get_px_size())
    return short >= max(_SMALLEST_PICTURE, NARROWEST_PICTURE * long) and _area(box) >= LEAST_AREA


def _is_a_scan(page: pdfium.PdfPage, picture: Sheet) -> bool:
    """Nothing shows but the picture: any text is the hidden result of character recognition."""
    assert picture.locator.region
    return _area(picture.locator.region) >= _FILLS_THE_PAGE and all(
        pdfium_c.FPDFTextObj_GetTextRenderMode(item) == pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
        for item in page.get_objects([pdfium_c.FPDF_PAGEOBJ_TEXT, pdfium_c.FPDF_PAGEOBJ_PATH])
    )


def _embedded(image: pdfium.PdfImage, corners: np.ndarray, locator: Locator) -> Sheet:
    """With its own pixels, whatever clips or covers it, but turned as the page shows it."""
    assert locator.region
    size = image.get_px_size()
    target = fit_within(size, max(PREVIEW_SIDE, round(SHEET_SIDE * math.sqrt(_area(locator.region)))))
    pixels = _stored_pixels(image, target)
    if (factor := pixels.width // target[0]) > 1:
        pixels = pixels.reduce(factor)
    across, down = corners[1] - corners[0], corners[2] - corners[0]
    if abs(across[1]) > abs(across[0]):
        pixels, size, across, down = pixels.transpose(Image.Transpose.TRANSPOSE), size[::-1], down, across
    if across[0] < 0:
        pixels = pixels.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    if down[1] < 0:
        pixels = pixels.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return Sheet(locator, pixels, size)


def _stored_pixels(image: pdfium.PdfImage, target: Size) -> Image.Image:
    if image.get_filters(skip_simple=True) == ["DCTDecode"]:  # Pillow decodes it quicker, at a reduced scale
        with refusing_damage("JPEG"):
            jpeg = JpegImageFile(io.BytesIO(image.get_data(decode_simple=True)))
            if jpeg.mode != "CMYK" and jpeg.size == image.get_px_size():
                jpeg.draft(None, target)
                jpeg.load()
                return jpeg
    with closing(image.get_bitmap()) as bitmap:
        pixels: Image.Image = bitmap.to_pil()
        return pixels.convert("L" if pixels.mode == "L" else "RGB")


def _corners(page: pdfium.PdfPage, image: pdfium.PdfImage) -> np.ndarray:
    """(4, 2): where the image's own corners lie, as shares of the page as it is shown."""
    matrix, form = image.get_matrix(), image.container
    while form:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    device = pdfium.PdfPosConv(page, (0, 0, _DEVICE_SIDE, _DEVICE_SIDE, 0))
    return np.array([device.to_bitmap(*matrix.on_point(*corner)) for corner in _UNIT_CORNERS]) / _DEVICE_SIDE


def _box_around(corners: np.ndarray) -> Box:
    (left, top), (right, bottom) = corners.min(0).clip(0, 1).tolist(), corners.max(0).clip(0, 1).tolist()
    return left, top, right, bottom


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _drawn(page: pdfium.PdfPage, side: int) -> Image.Image:
    with closing(page.render(side / max(*page.get_size(), 1), limit_image_cache=True)) as bitmap:
        drawn: Image.Image = bitmap.to_pil().convert("RGB")
    return drawn


def _size_of(page: pdfium.PdfPage) -> Size:
    width, height = (min(max(1, round(side * _PIXELS_PER_POINT)), 1 << 20) for side in page.get_size())
    return width, height
