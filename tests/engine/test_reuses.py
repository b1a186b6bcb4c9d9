"""What agencies and designers do to a picture."""

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from tests.pictures import groups, opened, parents, photo, saved


def marked_all_over(image):
    layer = Image.new("RGBA", (900, 900))
    for y in range(0, 900, 55):
        ImageDraw.Draw(layer).text(
            (-y % 90 - 90, y), "stockphoto  " * 9, "#ffffff82", ImageFont.load_default(30)
        )
    mark = layer.rotate(30).crop((200, 200, 200 + image.width, 200 + image.height))
    return Image.alpha_composite(image.convert("RGBA"), mark).convert("RGB")


def test_smooth_pictures_under_one_repeated_watermark_are_strangers(analyze):
    smooth = {
        name: ImageOps.fit(photo(name), (480, 400)).filter(ImageFilter.GaussianBlur(12))
        for name in ("rocket", "moon", "clock", "coffee", "chelsea", "retina")
    }
    result = analyze({name: saved(marked_all_over(image), quality=80) for name, image in smooth.items()})
    assert result["matches"] == []


def test_a_copy_under_that_watermark_and_a_crop_of_a_real_pattern_are_found(analyze):
    cat, wall = saved(photo("chelsea"), quality=90), saved(photo("brick"), quality=90)
    files = {
        "cat": cat,
        "marked": saved(marked_all_over(opened(cat)), quality=85),
        "wall": wall,
        "crop": saved(ImageOps.scale(opened(wall).crop((90, 60, 380, 330)), 0.7), quality=75),
    }
    assert groups(analyze(files), "tree") == [{"cat", "marked"}, {"crop", "wall"}]


def test_a_picture_comes_before_its_copy_with_no_background(analyze):
    original = saved(photo("astronaut"), quality=90)
    mask = Image.new("L", (512, 512))
    ImageDraw.Draw(mask).polygon([(150, 20), (300, 40), (330, 210), (420, 480), (30, 480), (60, 270)], 255)
    alone = Image.composite(opened(original), Image.new("RGB", mask.size, "white"), mask)
    assert parents(analyze({"a": saved(alone, quality=80), "b": original})) == {"a": "b", "b": None}
