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
    files, expected = {}, {}
    for name in ("astronaut", "coffee", "chelsea", "rocket"):
        files[name] = saved(ImageOps.fit(photo(name), (400, 300)), quality=85)
        mask = Image.new("L", (400, 300))
        ImageDraw.Draw(mask).polygon(
            [(150, 30), (290, 50), (350, 170), (270, 270), (90, 250), (50, 120)], 255
        )
        alone = Image.composite(opened(files[name]), Image.new("RGB", mask.size, "white"), mask)
        files[f"{name}-alone"] = saved(alone, quality=80)
        expected |= {name: None, f"{name}-alone": name}
    assert parents(analyze(files)) == expected
