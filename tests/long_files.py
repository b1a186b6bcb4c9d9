"""PDFs and videos for tests."""

import ctypes
import io
from fractions import Fraction

import av
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tests.pictures import saved

PAGE = 600, 800  # points
FRAME = 480, 270


def typeset_pdf(pages, rotation=0):
    """Each page is its lines of text, and JPEGs with the box of each, in points from the top left."""
    document = pdfium.PdfDocument.new()
    for lines, pictures in pages:
        page = document.new_page(*PAGE)
        for number, line in enumerate(lines):
            text = pdfium_c.FPDFPageObj_NewTextObj(document, b"Helvetica", 13)
            characters = ctypes.create_string_buffer((line + "\0").encode("utf-16-le"))
            pdfium_c.FPDFText_SetText(text, ctypes.cast(characters, pdfium_c.FPDF_WIDESTRING))
            pdfium_c.FPDFPageObj_Transform(text, 1, 0, 0, 1, 40, PAGE[1] - 50 - 17 * number)
            pdfium_c.FPDFPage_InsertObject(page, text)
        for jpeg, (left, top, right, bottom) in pictures:
            image = pdfium.PdfImage.new(document)
            image.load_jpeg(io.BytesIO(jpeg), inline=True)
            image.set_matrix(pdfium.PdfMatrix(right - left, 0, 0, bottom - top, left, PAGE[1] - bottom))
            page.insert_obj(image)
        page.set_rotation(rotation)
        page.gen_content()
        page.close()
    buffer = io.BytesIO()
    document.save(buffer)
    document.close()
    return buffer.getvalue()


def paged(images, format, **options):
    """A scanned PDF, a multi-page TIFF or an animation."""
    first, *rest = (image.copy() for image in images)
    return saved(first, format, save_all=True, append_images=rest, **options)


def title_card(text="The Archive presents", size=FRAME):
    card = Image.new("RGB", size, "navy")
    ImageDraw.Draw(card).text((size[0] / 2, size[1] / 2), text, "white", ImageFont.load_default(30), "mm")
    return card


def zoom_into(picture, count, size=FRAME):
    """Frames that close in on its middle."""
    for number in range(count):
        yield ImageOps.fit(picture, size, bleed=0.15 * number / count)


def video(frames, rate=10, container="mp4", codec="mpeg4", **options):
    buffer = io.BytesIO()
    with av.open(buffer, "w", container, options) as output:
        stream = output.add_stream(codec, rate=Fraction(rate))
        for image in frames:
            if not stream.codec_context.is_open:
                stream.codec_context.width, stream.codec_context.height = image.size
                stream.codec_context.bit_rate = 8 * image.width * image.height
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")))
        output.mux(stream.encode())
    return buffer.getvalue()
