"""Pictures inside pages, documents and videos, from the files to the result."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from tests import layouts
from tests.long_files import FRAME, paged, title_card, typeset_pdf, video, zoom_into
from tests.pictures import groups, parents, photo, saved


def stills(*names):
    return {f"{name}.jpg": saved(photo(name), quality=90) for name in names}


def uses(result, *fields):
    found = (match for match in result["matches"] if match["relation"] == "component")
    return {(match["a"], match["b"], *(match[field] for field in fields)) for match in found}


def trees(result):
    return [tree for tree in groups(result, "tree") if len(tree) > 1]


def lines(seed):
    rng = random.Random(seed)
    return [layouts.words(rng, 13) for _ in range(22)]


def test_pages_show_their_photographs_and_not_each_other(analyze):
    one, boxes = layouts.printed_page([photo("coffee"), photo("chelsea")], seed=1)
    other, _ = layouts.printed_page([photo("coffee")], seed=2)
    result = analyze(stills("coffee", "chelsea") | {"one.jpg": saved(one), "other.jpg": saved(other)})
    assert uses(result) == {
        ("coffee.jpg", "one.jpg"),
        ("chelsea.jpg", "one.jpg"),
        ("coffee.jpg", "other.jpg"),
    }
    assert len(groups(result, "family")) == 4
    (region,) = (match["region"] for match in result["matches"] if match["a"] == "chelsea.jpg")
    assert region == pytest.approx(np.divide(boxes[1], one.size * 2), abs=0.01)


def test_a_print_on_its_mount_is_a_derivative(analyze):
    mounted = ImageOps.expand(photo("chelsea"), (130, 100), "#d8d0bc")
    assert trees(analyze(stills("chelsea") | {"mounted.jpg": saved(mounted)})) == [
        {"chelsea.jpg", "mounted.jpg"}
    ]


@pytest.mark.parametrize("has_text", [False, True])
def test_a_picture_in_the_corner_of_a_plain_ground_is_a_derivative_but_beside_text_a_use(analyze, has_text):
    picture, sheet = photo("coffee").resize((400, 266)), Image.new("RGB", (800, 640), "navy")
    sheet.paste(picture, (30, 40))
    if has_text:
        ImageDraw.Draw(sheet).text((30, 360), "Open daily from eight\n" * 5, "white", font_size=40)
    result = analyze({"photo": saved(picture, quality=92), "sheet": saved(sheet, quality=85)})
    assert [match["relation"] for match in result["matches"]] == ["component" if has_text else "derivative"]
    assert parents(result)["sheet"] == (None if has_text else "photo")


def test_a_cut_hangs_under_its_panorama(analyze):
    scenes = [ImageOps.fit(photo(name), (450, 300)) for name in ("rocket", "coffee", "astronaut", "chelsea")]
    panorama, fade = Image.new("RGB", (1500, 300)), Image.new("L", (450, 300), 255)
    fade.paste(Image.linear_gradient("L").rotate(90).resize((100, 300)))
    for number, scene in enumerate(scenes):
        panorama.paste(scene, (350 * number, 0), fade)
    result = analyze(
        {"panorama.jpg": saved(panorama, quality=92), "cut.jpg": saved(panorama.crop((560, 0, 960, 300)))}
    )
    assert parents(result) == {"panorama.jpg": None, "cut.jpg": "panorama.jpg"}
    assert [match["relation"] for match in result["matches"]] == ["derivative"]


def test_documents_name_the_page_and_only_copies_share_a_tree(analyze):
    files = stills("coffee", "chelsea")
    typeset = [
        (["Annual report"], []),
        (lines(1), []),
        (lines(2), [(files["coffee.jpg"], (60, 480, 360, 680))]),
    ]
    cover = layouts.text_page(0)
    scans = [cover, layouts.printed_page([photo("chelsea")], seed=3)[0]]
    files |= {
        "typeset.pdf": typeset_pdf(typeset),
        "same-cover.pdf": typeset_pdf([typeset[0], (lines(3), []), (lines(4), [])]),
        "scan.tif": paged(scans, "TIFF"),
        "scan.pdf": paged([ImageOps.scale(page, 0.8) for page in scans], "PDF"),
        "same-cover.tif": paged([cover, layouts.text_page(4)], "TIFF"),
    }
    result = analyze(files)
    assert uses(result, "page") == {
        ("coffee.jpg", "typeset.pdf", 3),
        ("chelsea.jpg", "scan.tif", 2),
        ("chelsea.jpg", "scan.pdf", 2),
    }
    assert trees(result) == [{"scan.tif", "scan.pdf"}]


def test_videos_name_the_second_and_only_copies_share_a_tree(analyze):
    show = [title_card()] * 10 + [
        frame for name in ("coffee", "astronaut") for frame in zoom_into(photo(name), 15)
    ]
    files = stills("astronaut") | {
        "show.mp4": video(show),
        "trimmed.gif": paged([frame.resize((320, 180)) for frame in show[14::2]], "GIF", duration=200),
        "same-title.mkv": video(
            [title_card()] * 20 + [ImageOps.fit(photo("rocket"), FRAME)] * 5, container="matroska"
        ),
    }
    result = analyze(files)
    seconds = {host: at for _, host, at in uses(result, "seconds")}
    assert seconds.keys() == {"show.mp4", "trimmed.gif"}
    assert 2.5 <= seconds["show.mp4"] < 4
    assert trees(result) == [{"show.mp4", "trimmed.gif"}]
    assert parents(result)["trimmed.gif"] == "show.mp4"


def test_a_still_is_found_between_the_keyframes_of_moving_footage(analyze):
    def frame(number):
        """Two things move different ways before a backdrop, so no one alignment fits another frame."""
        scene = ImageOps.fit(photo("coffee"), FRAME)
        scene.paste(photo("astronaut").resize((190, 190)), (10 + 3 * number, 10))
        scene.paste(photo("chelsea").resize((200, 140)), (270 - 2 * number, 125 - number))
        return scene

    frames = [frame(number) for number in range(80)]
    result = analyze({"clip.mp4": video(frames), "still.jpg": saved(frames[44], quality=88)})
    ((_, host, seconds),) = uses(result, "seconds")
    assert host == "clip.mp4"
    assert seconds == pytest.approx(4.4, abs=1)
