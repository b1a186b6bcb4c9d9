"""Pages, slides, album leaves and collages for tests. Each gives a sheet and where its pictures are."""

import random
import string

from PIL import Image, ImageDraw, ImageFont, ImageOps


def words(rng, count):
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(count))


def text_page(seed, size=(900, 1270), paper="white", ink="black", font=14):
    rng, page = random.Random(seed), Image.new("RGB", size, paper)
    draw, face = ImageDraw.Draw(page), ImageFont.load_default(font)
    draw.rectangle((0, 0, size[0], 60), "navy")
    draw.text((40, 12), "THE GAZETTE", "white", ImageFont.load_default(32))
    for top in range(90, size[1] - 50, round(1.3 * font)):
        draw.text((40, top), words(rng, 60)[: round(1.9 * (size[0] - 80) / font)], ink, face)
    return page


def _cells(size, columns, rows, top=0):
    width, height = size[0] // columns, (size[1] - top) // rows
    return [(x * width, top + y * height, width, height) for y in range(rows) for x in range(columns)]


def _scattered(sheet, pictures, cells, rng, scales, margin=0, colour=None):
    boxes = []
    for picture, (left, top, width, height) in zip(pictures, cells, strict=False):
        scale = rng.uniform(*scales)
        picture = ImageOps.contain(picture, (round(scale * width), round(scale * height)))
        x = left + round(rng.uniform(0.2, 0.8) * (width - picture.width))
        y = top + round(rng.uniform(0.2, 0.8) * (height - picture.height))
        sheet.paste(ImageOps.expand(picture, margin, colour), (x - margin, y - margin))
        boxes.append((x, y, x + picture.width, y + picture.height))
    return sheet, boxes


def printed_page(pictures, seed=0, paper="white", **options):
    rng, page = random.Random(seed), text_page(seed, paper=paper, **options)
    cells = rng.sample(_cells(page.size, 2, 3, top=80), len(pictures))
    return _scattered(page, pictures, cells, rng, (0.45, 0.9), rng.choice([3, 10]), paper)


def slide(pictures, seed=0):
    rng = random.Random(seed)
    sheet = ImageOps.colorize(Image.linear_gradient("L").resize((1280, 720)), "#dde4f0", "#b8c4dd")
    ImageDraw.Draw(sheet).text((60, 30), words(rng, 5), "black", ImageFont.load_default(44))
    return _scattered(sheet, pictures, _cells(sheet.size, max(2, len(pictures)), 1, 100), rng, (0.6, 0.9))


def contact_sheet(pictures, seed=0, paper="black"):
    sheet = Image.new("RGB", (1200, 200 * -(-len(pictures) // 5)), paper)
    return _scattered(
        sheet, pictures, _cells(sheet.size, 5, sheet.height // 200), random.Random(seed), (0.9, 0.9)
    )


def album_leaf(pictures, seed=0, border=8, paper="#2a2622"):
    rng, sheet, boxes = random.Random(seed), Image.new("RGB", (1200, 900), paper), []
    for picture, (left, top, width, height) in zip(pictures, _cells((1140, 900), 3, 2), strict=False):
        print_ = ImageOps.expand(ImageOps.contain(picture, (370, 340)), border, "#f4f0e4").convert("RGBA")
        print_ = print_.rotate(rng.uniform(-10, 10), Image.Resampling.BICUBIC, expand=True)
        x, y = 30 + left + (width - print_.width) // 2, top + (height - print_.height) // 2
        sheet.paste(print_, (x, y), print_)
        boxes.append((x, y, x + print_.width, y + print_.height))
    return sheet, boxes


def collage(pictures, columns=2, gutter=0, paper="white", cell=(320, 260)):
    rows = len(pictures) // columns
    size = columns * (cell[0] + gutter) - gutter, rows * (cell[1] + gutter) - gutter
    sheet, boxes = Image.new("RGB", size, paper), []
    for number, picture in enumerate(pictures):
        x, y = number % columns * (cell[0] + gutter), number // columns * (cell[1] + gutter)
        sheet.paste(ImageOps.fit(picture, cell), (x, y))
        boxes.append((x, y, x + cell[0], y + cell[1]))
    return sheet, boxes
