import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms
from scipy.fft import dctn

from provenance_plugin.engine.core.errors import UnreadablePicture
from provenance_plugin.engine.media.decode import decode
from provenance_plugin.engine.media.jpeg_xl import read_header
from provenance_plugin.engine.media.pixel_limit import our_pixel_limit
from tests.pictures import photo, saved

UPRIGHT = photo("chelsea").crop((100, 50, 303, 201))
START_OF_TILE, START_OF_DATA = b"\xff\x90\0\x0a", b"\xff\x93"  # JPEG 2000's markers
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def decoded(data, **options):
    return decode(io.BytesIO(data), **options)


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second.convert("RGB"), float)).mean()


def oriented(orientation, format, image=UPRIGHT, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(image.transpose(STORED_AS[orientation]), format, exif=exif.tobytes(), **options)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(orientation, format):
    result = decoded(oriented(orientation, format))
    assert result.size == UPRIGHT.size
    assert distance(result.image, UPRIGHT) < 5


@pytest.mark.parametrize("orientation", STORED_AS)
def test_the_jpeg_grid_turns_with_the_picture(orientation):
    unclipped = UPRIGHT.convert("L").point(lambda level: 40 + level * 0.7)
    result = decoded(oriented(orientation, "JPEG", unclipped, quality=60))
    left, top = result.block_origin
    block = np.asarray(result.image.convert("L"), float)[top + 64 : top + 72, left + 64 : left + 72]
    in_steps = dctn(block - 128, norm="ortho") / result.quantisation
    assert np.abs(in_steps - in_steps.round()).max() < 0.2


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("CMYK", "JPEG"),
        ("P", "GIF"),
        ("RGBA", "PNG"),
        ("L", "BMP"),
        ("RGB", "JPEG2000"),
        ("RGB", "AVIF"),
        ("RGB", "HEIF"),
    ],
)
def test_modes_and_formats(mode, format):
    pillow_heif.register_heif_opener()  # to write one
    converted = UPRIGHT.convert(mode)
    assert distance(decoded(saved(converted, format), reduce_to=512).image, converted) < 5


@pytest.mark.parametrize(("white", "dtype"), [(65535, np.uint16), (4095, np.uint16), (1, np.float32)])
def test_deep_greyscale_is_scaled_and_not_clipped(white, dtype):
    grey = UPRIGHT.convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert distance(decoded(saved(deep, "TIFF")).image, grey) < 1


@pytest.mark.parametrize("ink", ["black", "white"])
def test_a_shape_on_transparency_stays_visible(ink):
    logo = Image.new("RGBA", (64, 64), ink)
    logo.putalpha(Image.radial_gradient("L").resize((64, 64)).point(lambda level: 255 * (level < 90)))
    assert np.ptp(decoded(saved(logo, "PNG")).image) == 255


@pytest.mark.parametrize(
    "profile", [b"junk", ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()]
)
def test_a_useless_profile_is_ignored(profile):
    assert distance(decoded(saved(UPRIGHT, "PNG", icc_profile=profile), reduce_to=512).image, UPRIGHT) == 0


def test_a_reduced_picture_remembers_its_full_size():
    result = decoded(saved(UPRIGHT.resize((2030, 1510))), reduce_to=203)
    assert (result.size, result.image.size) == ((2030, 1510), (203, 151))
    assert distance(result.image, UPRIGHT) < 3


def tiff_of(dtype):
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, np.asarray(UPRIGHT, dtype).transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    )
    return buffer.getvalue()


def huge_png():
    small = saved(UPRIGHT, "PNG")
    header = b"IHDR" + struct.pack(">II", 90_000, 90_000) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear archivist,", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (saved(UPRIGHT)[:3000], "truncated"),
        (saved(UPRIGHT)[:30], "truncated"),
        (saved(UPRIGHT, "PNG")[:9000], "truncated"),
        (saved(UPRIGHT, "WEBP")[:900], "truncated"),
        (saved(UPRIGHT, "AVIF")[:230], "truncated"),
        (saved(UPRIGHT, "TIFF", tiffinfo={ExifTags.Base.NewSubfileType: 1}), "camera RAW"),
        (huge_png(), "too large"),
        (tiff_of(np.float32), "3 channels of 32-bit floating-point RGB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadablePicture, match=cause):
        decoded(data, reduce_to=512)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "CMYK", "P", "1", "I;16"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_large_picture_read_in_bands_is_the_same_picture(monkeypatch, mode, orientation):
    tall = UPRIGHT.resize((610, 700))
    image = (
        Image.fromarray(np.asarray(tall.convert("L"), np.uint16) * 257)
        if mode == "I;16"
        else tall.convert(mode)
    )
    data = oriented(orientation, "JPEG" if mode == "CMYK" else "PNG", image)
    whole, small = decoded(data).image, decoded(data, reduce_to=100).image
    monkeypatch.setattr("provenance_plugin.engine.media.decode.LARGE_PIXELS", 0)
    assert distance(whole, decoded(data).image) == 0
    assert distance(small, decoded(data, reduce_to=100).image) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "JPEG2000", "AVIF"])
def test_the_hosts_pixel_limit_is_neither_obeyed_nor_changed(monkeypatch, format):
    data = saved(UPRIGHT, format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert decoded(data).size == UPRIGHT.size
    assert Image.MAX_IMAGE_PIXELS == 100
    with pytest.raises(Image.DecompressionBombError):
        Image.open(io.BytesIO(data))


def test_an_avif_over_the_hosts_pixel_limit_keeps_its_orientation_and_transparency(monkeypatch):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    fading = UPRIGHT.convert("RGBA")
    fading.putalpha(Image.linear_gradient("L").resize(fading.size))
    data = saved(fading.transpose(Image.Transpose.ROTATE_90), "AVIF", exif=exif, quality=95)
    expected = decoded(saved(fading, "PNG")).image
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert distance(decoded(data).image, expected) < 3


def test_the_hosts_other_threads_keep_their_pixel_limit_while_we_decode(monkeypatch):
    data = saved(UPRIGHT)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with ThreadPoolExecutor(1) as host, our_pixel_limit():
        assert Image.open(io.BytesIO(data)).size == UPRIGHT.size
        assert isinstance(host.submit(Image.open, io.BytesIO(data)).exception(), Image.DecompressionBombError)


@pytest.mark.parametrize("size", [(17_000, 16_000), (40_000, 100)])
def test_an_avif_too_large_for_its_decoder_is_not_called_damaged(size):
    data = saved(UPRIGHT, "AVIF").replace(struct.pack(">II", *UPRIGHT.size), struct.pack(">II", *size))
    with pytest.raises(UnreadablePicture, match=f"^too large: {size[0]} by {size[1]} .* AVIF"):
        decoded(data)


def test_a_jpeg_2000_file_whose_tiles_have_one_part_more_than_they_declare():
    """As Photoshop writes them. Each tile's data moves to a third part, behind two empty ones."""
    sound = saved(UPRIGHT, "JPEG2000", no_jp2=True, tile_size=(128, 128))
    header, *tiles = sound.split(START_OF_TILE)
    empty = [tile[:2] + struct.pack(">IBB", 14, part, 2) + START_OF_DATA for part in (0, 1) for tile in tiles]
    third = [tile[:6] + bytes([2, 2]) + tile[8:] for tile in tiles]
    data = START_OF_TILE.join([header, *empty, *third])
    with pytest.raises(OSError):
        Image.open(io.BytesIO(data)).load()
    assert decoded(data).image.tobytes() == UPRIGHT.tobytes()


def test_loading_the_engine_registers_no_format_with_pillow():
    script = "import provenance_plugin.engine.media.decode, PIL.Image; assert 'HEIF' not in PIL.Image.OPEN"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("size", [(64, 64), (40, 24), (320, 180), (601, 77), (9, 9000), (600, 500)])
def test_a_jpeg_xl_files_size_is_known_without_decoding_it(size, container):
    import pillow_jxl  # noqa: F401

    data = saved(Image.new("RGB", size), "JXL", use_container=container, effort=1)
    assert data.startswith(b"\xff\x0a") != container
    assert read_header(io.BytesIO(data))[0] == size


def test_a_jpeg_xl_file_of_too_many_pixels_is_refused_from_its_header():
    height, square = 29_999 << 3 | 0b100, 1 << 21
    with pytest.raises(UnreadablePicture, match="too large: 30000 by 30000"):
        decode(io.BytesIO(b"\xff\x0a" + (height | square).to_bytes(9, "little")))


def jpeg_xl():
    import pillow_jxl  # noqa: F401

    return saved(UPRIGHT, "JXL", quality=95)


def test_a_jpeg_xl_file_keeps_its_exif_and_a_repacked_jpeg_its_pixels():
    import pillow_jxl

    exif = Image.Exif()
    exif[0x013B] = "The archive"
    data = saved(UPRIGHT, "JXL", exif=exif.tobytes())
    assert decoded(data, reduce_to=100).source.getexif()[0x013B] == "The archive"

    jpeg = saved(UPRIGHT)
    repacked = pillow_jxl.Encoder("RGB", lossless=True, use_container=True)(
        jpeg, *UPRIGHT.size, jpeg_encode=True
    )
    assert decoded(bytes(repacked)).image.tobytes() == decoded(jpeg).image.tobytes()


def camera_raw():
    """A DNG whose sensor saw UPRIGHT through a Bayer filter."""
    linear = (np.asarray(UPRIGHT)[:150, :202] / 255) ** 2.2 * 65535
    rows, columns = np.indices(linear.shape[:2])
    buffer = io.BytesIO()
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    mosaic = linear[rows, columns, rows % 2 + columns % 2].astype(np.uint16)
    tifffile.imwrite(buffer, mosaic, photometric="cfa", extratags=tags)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("make", "module", "extra"),
    [(jpeg_xl, "pillow_jxl", "jxl"), (camera_raw, "rawpy", "raw")],
)
def test_an_extra_reads_its_format_and_is_named_when_missing(monkeypatch, make, module, extra):
    data = make()
    ours, truth = (np.ravel(image.convert("L").resize((40, 30))) for image in (decoded(data).image, UPRIGHT))
    assert np.corrcoef(ours, truth)[0, 1] > 0.95
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UnreadablePicture, match=rf"\[{extra}\] extra"):
        decoded(data)
