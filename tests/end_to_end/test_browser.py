"""Both jobs, in Chromium, on the site that `make run` serves."""

import subprocess
import sys
from contextlib import ExitStack

import pytest
import skimage.data
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.pictures import opened, photo, saved

from .conftest import Site, browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    with ExitStack() as stack:
        site = Site(tmp_path_factory.mktemp("site"), stack)
        server = site.start(
            sys.executable, "manage.py", "serve", "--port", "0", stdout=subprocess.PIPE, text=True
        )
        lines = {}
        for line in server.stdout:
            label, _, value = line.partition(":")
            lines[label] = value.strip()
            if label == "Password":
                break
        assert lines["Address"].startswith("http://127.0.0.1:")
        yield lines


@pytest.fixture
def page(printed):
    with browser() as page:
        page.goto(printed["Address"])
        page.get_by_label("Username").fill(printed["Username"])
        page.get_by_label("Password").fill(printed["Password"])
        page.get_by_role("button", name="Log in").click()
        yield page


def tab(page, name):
    page.locator(".pv-tabs").get_by_role("link", name=name).click()


def copy_of(name, box, path):
    master = opened(saved(Image.fromarray(getattr(skimage.data, name)()), quality=95))
    path.write_bytes(saved(ImageOps.mirror(master.crop(box)), quality=70))
    return path


def test_an_edited_copy_uploaded_in_the_browser_joins_the_demo_forest(page, tmp_path):
    page.get_by_role("link", name="Pictures", exact=True).click()
    page.get_by_role("link", name="Upload files").click()
    page.get_by_label("Files").set_input_files(
        copy_of("rocket", (13, 37, 570, 390), tmp_path / "Found on a poster.jpg")
    )
    page.get_by_role("button", name="Upload").click()

    # The page fills itself in, with no reload.
    new_child = page.locator(".pv-tree > li > ul > li > .pv-current")
    expect(new_child).to_contain_text("Found on a poster")
    expect(new_child).to_contain_text("mirrored")
    expect(page.locator(".pv-tree > li > .pv-node")).to_contain_text("Launch pad")
    new_child.scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('.pv-current img').naturalWidth > 0")


def test_an_archivist_explores_compares_corrects_searches_and_exports(page, tmp_path):
    expect(page.get_by_role("link", name="What can we retire?")).to_be_visible()
    tab(page, "Families")
    page.get_by_role("link", name="Espresso, master").click()
    cards = page.locator(".pv-drawn .pv-node:visible")
    expect(cards).to_have_count(6)
    before = cards.first.bounding_box()
    page.keyboard.press("-")
    assert cards.first.bounding_box()["width"] < before["width"]
    for key in ("ArrowRight", "x", "ArrowRight", "f"):
        page.keyboard.press(key)
    expect(cards).to_have_count(4)
    for key in ("ArrowRight", "ArrowDown", "x", "c"):
        page.keyboard.press(key)

    expect(page.get_by_role("heading", name="Espresso, master and Espresso, blog")).to_be_visible()
    expect(page.locator(".pv-sides polygon")).to_have_count(1)
    page.wait_for_load_state()  # its keys come with a deferred script
    page.keyboard.press("4")
    page.wait_for_function("document.querySelector('.pv-upper img').style.transform")
    difference = opened(page.locator(".pv-overlay").screenshot())
    width, height = difference.size
    middle = difference.crop((width // 4, height // 4, 3 * width // 4, 3 * height // 4))
    assert max(middle.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))) < 8  # mirrored back, and aligned

    page.keyboard.press("e")
    page.get_by_label("is the parent of the others").check()
    page.get_by_label("Why").fill("The designer says so.")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.locator(".pv-tree > li > ul > li > .pv-node", has_text="Espresso, blog")).to_contain_text(
        "Set by a person"
    )
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".pv-tree > li > ul ul .pv-node", has_text="Espresso, blog")).to_be_visible()

    tab(page, "Search by picture")
    page.get_by_label("Picture", exact=True).set_input_files(
        copy_of("chelsea", (20, 10, 400, 280), tmp_path / "query.jpg")
    )
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".pv-list tbody tr", has_text="Chelsea")).to_have_count(4)

    tab(page, "Families")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "Espresso, blog" in download.value.path().read_text()
    tab(page, "Status")
    expect(page.locator(".pv-alive")).to_be_visible()


def test_a_copyright_team_protects_decides_by_keyboard_and_prints(page, tmp_path):
    tab(page, "Assets")
    page.get_by_label("Tick Chelsea, master", exact=True).check()
    page.keyboard.press("p")
    page.get_by_label("Rights holder").fill("The archive")
    page.get_by_role("button", name="Protect").click()
    expect(page.locator(".pv-state-open")).to_have_count(3)

    page.get_by_role("link", name="Chelsea, graded").click()
    page.wait_for_load_state()
    page.keyboard.press("t")
    page.keyboard.type("No licence on file.")
    for key in ("Escape", "b", "i"):
        page.keyboard.press(key)
    expect(page.get_by_text("Marked 2 flags as infringing.")).to_be_visible()

    tab(page, "Flags")
    page.wait_for_load_state()
    for key in ("j", "o"):
        page.keyboard.press(key)
    expect(page.get_by_text("Marked 1 flag as our own.")).to_be_visible()

    page.get_by_label("State").select_option("infringing")
    page.get_by_role("button", name="Filter").click()
    page.get_by_role("link", name="Chelsea, postcard").click()
    page.get_by_role("link", name="frozen").click()
    expect(page.get_by_text("No licence on file.")).to_be_visible()
    assert page.pdf().count(b"/Subtype /Image") >= 2
    page.go_back()

    tab(page, "Cases")
    page.get_by_role("link", name="Add a picture found elsewhere").click()
    found = tmp_path / "from a shop.jpg"
    found.write_bytes(saved(photo("hubble_deep_field").crop((101, 53, 800, 700)), quality=70))
    page.get_by_label("Picture", exact=True).set_input_files(found)
    page.get_by_label("Where it was found").fill("https://example.org/shop")
    page.get_by_role("button", name="Open the case").click()
    expect(page.locator(".pv-list tbody tr")).to_contain_text("Hubble deep field")
