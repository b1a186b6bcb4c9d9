"""Files for tests, made from scikit-image's sample photographs."""

import io
from functools import cache

import skimage.data
from PIL import Image, ImageDraw, ImageOps


def photo(name):
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


def saved(image, format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


@cache
def lineage():
    """The master was cropped and that crop mirrored; it was also reduced. The cat is unrelated."""
    master = saved(photo("coffee"), quality=93)
    crop = saved(opened(master).crop((61, 19, 530, 380)), quality=84)
    return {
        "master.jpg": master,
        "crop.jpg": crop,
        "mirror.jpg": saved(ImageOps.mirror(opened(crop)), quality=72),
        "small.webp": saved(ImageOps.scale(opened(master), 0.6), "WEBP", quality=80),
        "cat.jpg": saved(photo("chelsea"), quality=90),
    }


TRUE_PARENTS = {
    "master.jpg": None,
    "crop.jpg": "master.jpg",
    "mirror.jpg": "crop.jpg",
    "small.webp": "master.jpg",
    "cat.jpg": None,
}


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def parents(result):
    return {image["path"]: image["parent"] for image in result["images"]}


def groups(result, key):
    members = {}
    for image in result["images"]:
        members.setdefault(image[key], set()).add(image["path"])
    return sorted(members.values(), key=sorted)


def commented(jpeg, comment=b"Hi"):
    """The same pixels in other bytes."""
    return jpeg.replace(b"\xff\xdb", b"\xff\xfe\0%c%s\xff\xdb" % (len(comment) + 2, comment), 1)


def with_cut_out(host, donor):
    """The middle of the donor, cut with a lasso and pasted at seven tenths of its size on the host's left."""
    part = ImageOps.scale(donor, 0.7)
    corners = [
        (0.3, 0.08),
        (0.62, 0.1),
        (0.7, 0.42),
        (0.8, 0.66),
        (0.6, 0.9),
        (0.25, 0.85),
        (0.15, 0.55),
        (0.32, 0.38),
    ]
    mask = Image.new("L", part.size)
    ImageDraw.Draw(mask).polygon([(x * part.width, y * part.height) for x, y in corners], 255)
    composite = host.copy()
    composite.paste(part, (10, 30), mask)
    return composite


def credited(jpeg, creator):
    """The same pixels, with a creator in EXIF."""
    exif = Image.Exif()
    exif[0x013B] = creator
    block = exif.tobytes()
    return jpeg[:2] + b"\xff\xe1" + (len(block) + 2).to_bytes(2) + block + jpeg[2:]
