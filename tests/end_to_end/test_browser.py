import subprocess
import sys

import skimage.data
from PIL import Image, ImageOps
from playwright.sync_api import expect, sync_playwright

from tests.pictures import opened, saved

from .conftest import program


def test_an_edited_copy_uploaded_in_the_browser_joins_the_demo_forest(site, tmp_path):
    chromium = program("chromium")
    server = site.start(
        sys.executable, "manage.py", "serve", "--port", "0", stdout=subprocess.PIPE, text=True
    )
    printed = {}
    for line in server.stdout:
        label, _, value = line.partition(":")
        printed[label] = value.strip()
        if label == "Password":
            break
    assert printed["Address"].startswith("http://127.0.0.1:")

    master = opened(saved(Image.fromarray(skimage.data.coffee()), quality=95))
    edited = tmp_path / "Found on a poster.jpg"
    edited.write_bytes(saved(ImageOps.mirror(master.crop((13, 37, 470, 390))), quality=70))

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(printed["Address"])
        page.get_by_label("Username").fill(printed["Username"])
        page.get_by_label("Password").fill(printed["Password"])
        page.get_by_role("button", name="Log in").click()

        expect(page.locator(".pv-list tbody tr")).to_have_count(3)
        page.get_by_role("link", name="Espresso, master").click()
        expect(page.locator(".pv-node")).to_have_count(6)

        page.get_by_role("link", name="Pictures").click()
        page.get_by_role("link", name="Upload files").click()
        page.get_by_label("Files").set_input_files(edited)
        page.get_by_role("button", name="Upload").click()

        # The page fills itself in, with no reload.
        new_child = page.locator(".pv-tree > li > ul > li > .pv-current")
        expect(new_child).to_contain_text("Found on a poster", timeout=90_000)
        expect(new_child).to_contain_text("mirrored")
        expect(page.locator(".pv-tree > li > .pv-node")).to_contain_text("Espresso, master")
        new_child.scroll_into_view_if_needed()
        page.wait_for_function("document.querySelector('.pv-current img').naturalWidth > 0")
        assert errors == []
