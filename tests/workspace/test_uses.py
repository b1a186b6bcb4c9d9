"""An asset's page lists where it is used and what it contains."""

import io
import re

import pytest
from PIL import Image

from provenance_plugin.models import Asset
from tests.pictures import lineage, opened, photo

from .urls import ASSETS

PAGE, BOX = (1240, 1754), (300, 500, 900, 900)


@pytest.fixture
def magazine(upload, drain):
    """Its second page shows the master."""
    pages = [Image.new("RGB", PAGE, "white") for _ in range(2)]
    pages[0].paste(photo("rocket"), (100, 100))
    pages[1].paste(opened(lineage()["master.jpg"]), BOX[:2])
    file = io.BytesIO()
    pages[0].save(file, "TIFF", save_all=True, append_images=pages[1:], compression="tiff_lzw")
    rows = {name: upload(name, lineage()[name]) for name in ("master.jpg", "crop.jpg")}
    rows["magazine.tif"] = upload("magazine.tif", file.getvalue())
    drain()
    return rows


def uses_on(client, name):
    page = client.get(f"{ASSETS}{Asset.objects.get(name=name).pk}/").text
    return page[page.index('id="uses"') : page.index("pv-facts")]


def test_both_ends_list_a_use_with_its_page_outlined_unless_the_other_is_hidden(
    magazine, admin_client, client, sign_in
):
    ends = [("master.jpg", "Used in", "magazine.tif"), ("magazine.tif", "Contains", "master.jpg")]
    for name, heading, other in ends:
        uses = uses_on(admin_client, name)
        assert re.findall("<h2>(.*?)<", uses) == [heading, "File"]
        assert re.findall("<strong>(.*?)<", uses) == [other]
        assert "Page 2" in uses
        corners = [map(float, point.split(",")) for point in re.search('points="(.*?)"', uses)[1].split()]
        assert [
            share * side for corner in corners[::2] for share, side in zip(corner, PAGE, strict=True)
        ] == (pytest.approx(BOX, abs=15))
    image_url = re.search('<img src="(.*?)"', uses)[1]
    shown = opened(admin_client.get(image_url).content).resize(PAGE)
    assert min(shown.getpixel((150, 150))) > 240 > min(shown.getpixel((600, 700)))
    assert "magazine.tif" in uses_on(admin_client, "crop.jpg")
    for place in ("page=9", "page=x", "seconds=nan", f"page={10**30}"):
        assert admin_client.get(f"{image_url.partition('?')[0]}?{place}").status_code == 404

    sign_in("view_lineage", "view_photo")
    rows = type(magazine["master.jpg"]).objects
    rows.filter(title="magazine.tif").update(embargoed=True)
    assert "<h2>Used in" not in uses_on(client, "master.jpg")
    assert client.get(image_url).status_code == 404
    rows.update(embargoed=True)
    rows.filter(title="magazine.tif").update(embargoed=False)
    assert "<h2>Contains" not in uses_on(client, "magazine.tif")
