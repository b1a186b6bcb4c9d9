"""Reading documents and videos: their parts, their limits, and the causes of refusals."""

import io
from functools import partial
from itertools import chain

import av
import numpy as np
import pytest
from PIL import Image, ImageOps

from provenance_plugin.engine.core.errors import FileChanged, NotAPicture, UnreadablePicture
from provenance_plugin.engine.core.library import PictureFile
from provenance_plugin.engine.media.keyframes import THUMBNAIL, Frame, keyframe_batches
from provenance_plugin.engine.media.preview import open_preview
from provenance_plugin.engine.media.read import read
from tests.long_files import paged, title_card, typeset_pdf, video
from tests.pictures import photo, saved

CAT = photo("chelsea")
SLIDES = [ImageOps.fit(photo(name), (160, 96)) for name in ("coffee", "chelsea", "rocket", "astronaut")]


def batches(engine, data, start=0):
    opener = partial(io.BytesIO, data)
    _, (cover,) = engine.describe([opener], known=lambda _: ())
    assert cover.is_cover
    return list(engine.describe_parts(PictureFile(cover, opener), start))


def parts(engine, data, start=0):
    return list(chain(*(batch.pictures for batch in batches(engine, data, start))))


def distance(part, image):
    return np.abs(np.asarray(open_preview(part.preview, "RGB"), float) - image).mean()


@pytest.mark.parametrize(
    ("rotation", "region"), [(0, (0.1, 0.25, 0.35, 0.375)), (90, (0.625, 0.1, 0.75, 0.35))]
)
def test_an_embedded_picture_keeps_its_own_pixels_and_turns_with_its_page(engine, rotation, region):
    logo = saved(title_card("Logo", (200, 200)))
    data = typeset_pdf(
        [(["Text"], [(saved(CAT, quality=95), (60, 200, 210, 300)), (logo, (300, 0, 400, 100))])], rotation
    )
    page, picture = parts(engine, data)
    upright = CAT.rotate(-rotation, expand=True)
    assert (page.locator.page, page.locator.region) == (1, None)
    assert (picture.size, picture.locator.region) == (upright.size, pytest.approx(region, abs=0.001))
    assert distance(picture, upright) < 4


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_a_document_comes_in_batches_and_resumes_after_any(engine, format):
    data = paged([*SLIDES, Image.new("RGB", (160, 96), "white"), *SLIDES, *SLIDES], format)
    first, second = batches(engine, data)
    assert [part.locator.page for part in first.pictures + second.pictures] == [1, 2, 3, 4, *range(6, 14)]
    assert [part.digest for part in parts(engine, data, first.resume_at)] == [
        p.digest for p in second.pictures
    ]
    assert parts(engine, data, second.resume_at) == []


@pytest.mark.parametrize(
    "make",
    [
        partial(video, rate=2),
        partial(video, rate=2, container="mov"),
        partial(video, rate=2, container="webm", codec="libvpx"),
        partial(video, rate=2, container="avi"),
        partial(paged, format="GIF", duration=500),
        partial(paged, format="WEBP", duration=500, quality=90),
        partial(paged, format="PNG", duration=500),
    ],
    ids=["MP4", "MOV", "WebM", "AVI", "GIF", "WebP", "PNG"],
)
def test_each_slide_is_kept_once_and_a_reading_resumes(engine, make):
    data = make([slide for slide in SLIDES for _ in range(14)])
    found = batches(engine, data)
    frames = [part for batch in found for part in batch.pictures]
    assert [int(frame.locator.seconds // 7) for frame in frames] == [0, 1, 2, 3]
    assert all(distance(frame, slide) < 12 for frame, slide in zip(frames, SLIDES, strict=True))
    resumed = parts(engine, data, found[0].resume_at)
    assert resumed[0].locator.seconds >= found[0].resume_at
    assert distance(resumed[-1], SLIDES[-1]) < 12


def test_a_trimmed_copy_gets_the_same_keyframes():
    rng = np.random.default_rng(0)
    scene = np.asarray(CAT.convert("L").resize((3000, THUMBNAIL[1])).resize((1500, THUMBNAIL[1])), float)
    scene = (scene + rng.normal(0, 30, scene.shape).cumsum(1) % 120).clip(0, 255).astype(np.uint8)
    places = (4 + 3 * np.sin(np.arange(300) / 1.7) + rng.uniform(0, 1, 300)).cumsum().astype(int)

    def kept(first):
        frames = (
            Frame(number / 10, scene[:, at : at + THUMBNAIL[0]], lambda: (CAT, CAT.size))
            for number, at in enumerate(places[first:])
        )
        sheets = chain(*(sheets for sheets, _ in keyframe_batches(frames, 0, 30)))
        return {first + round(10 * sheet.locator.seconds) for sheet in sheets}

    assert len(kept(0)) < 45
    assert len(kept(14) & kept(0)) > 0.85 * len(kept(14))


def test_a_video_that_is_cut_short_is_read_as_far_as_it_goes(engine):
    data = video([slide for slide in SLIDES for _ in range(14)], rate=2, container="matroska")
    assert 0 < len(parts(engine, data[: len(data) // 2])) < len(SLIDES)


def test_the_parts_of_a_replaced_file_are_not_read(engine):
    cover = read(io.BytesIO(paged(SLIDES, "PDF")), "another digest").cover
    with pytest.raises(FileChanged):
        next(engine.describe_parts(PictureFile(cover, partial(io.BytesIO, paged(SLIDES, "PDF")))))


def with_a_password(pdf):
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /Root" % (
        b"ab" * 32,
        b"cd" * 32,
    )
    return pdf.replace(b"/Root", lock)


def only_sound():
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp4") as output:
        stream = output.add_stream("aac", rate=8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux([*stream.encode(silence), *stream.encode()])
    return buffer.getvalue()


KEY = {"encryption_scheme": "cenc-aes-ctr", "encryption_key": "ab" * 16, "encryption_kid": "cd" * 16}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: with_a_password(paged(SLIDES, "PDF")), "encrypted: the PDF needs a password"),
        (lambda: paged(SLIDES, "PDF")[:2000], "damaged or truncated PDF"),
        (lambda: typeset_pdf([([], [])] * 21), "too long: the document has over 20 pages"),
        (lambda: paged(SLIDES * 6, "TIFF"), "too long: the document has over 20 pages"),
        (lambda: video(SLIDES)[:3000], "damaged or truncated MP4"),
        (lambda: video(SLIDES, **KEY), "encrypted: the video"),
        (
            lambda: video(SLIDES, rate="1/9000", container="matroska", codec="ffv1"),
            "too long: the video runs",
        ),
    ],
)
def test_a_refusal_names_its_cause(monkeypatch, make, cause):
    monkeypatch.setattr("provenance_plugin.engine.media.limits.MOST_PAGES", 20)
    with pytest.raises(UnreadablePicture, match=cause):
        read(io.BytesIO(make()), "")


def test_a_recording_of_sound_is_not_called_damaged():
    with pytest.raises(NotAPicture, match="only sound"):
        read(io.BytesIO(only_sound()), "")
