"""Lists, forests and uploads in Chromium, against a live server and a worker that the test drives."""

import threading

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from django_app.library.forms import UploadForm
from django_app.library.models import Picture
from provenance_plugin import api
from provenance_plugin.models import Asset
from tests.pictures import lineage
from tests.workspace.urls import ASSETS, CASES, FAMILIES, FLAGS, pages_showing

from .conftest import browser

UPLOAD = "/admin/library/picture/upload/"
PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}

# The words that are broken over two lines, and whether the page is wider than the window.
LAYOUT_FAULTS = r"""() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["(too wide)"] : [];
  const texts = document.createTreeWalker(document.querySelector("#content"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (texts.currentNode.parentElement.closest("code, .pv-path")) continue;
    for (const word of texts.currentNode.data.matchAll(/\p{L}{2,14}/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) faults.push(word[0]);
    }
  }
  return faults;
}"""


@pytest.fixture
def page(live_server, admin_client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    session = {"name": "sessionid", "value": admin_client.cookies["sessionid"].value, "url": live_server.url}
    with browser() as page:
        page.context.add_cookies([session])
        page.visit = lambda path: page.goto(live_server.url + path)
        yield page


def payload(name):
    return {"name": name, "mimeType": "image/jpeg", "buffer": lineage()[name]}


def test_a_deep_file_is_in_view_and_no_word_is_broken(photos, assets, drain, page):
    api.decide("parent", photos["mirror.jpg"].image, photos["small.webp"].image)
    api.protect(photos["master.jpg"].image)
    drain()
    deep = Asset.objects.get(name="small.webp")
    own_page, _, family, host_page = pages_showing(deep)
    for size in (PHONE, LAPTOP):
        page.set_viewport_size(size)
        for url in (own_page, host_page, f"{family}?current={deep.pk}"):
            page.visit(url)
            page.locator(".pv-panel, .pv-explorer").evaluate("element => element.scrollIntoView()")
            expect(page.locator(".pv-current")).to_be_in_viewport(ratio=0.99)
        for url in (ASSETS, FAMILIES, FLAGS, CASES, f"{ASSETS}status/", own_page):
            page.visit(url)
            assert page.evaluate(LAYOUT_FAULTS) == [], (url, size)


def test_ticks_are_counted_carried_and_cleared_and_keys_outlast_a_click(assets, page, monkeypatch):
    page.visit(pages_showing(assets["crop.jpg"])[2])
    counter = page.locator(".pv-ticks")
    page.get_by_label("Tick mirror.jpg").check()
    page.locator(".pv-node", has_text="crop.jpg").locator(".pv-fold").click()
    expect(counter).to_contain_text("1 ticked, 1 out of sight")
    counter.get_by_role("button", name="Clear").click()
    expect(counter).to_contain_text("0 ticked")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("link", name="master.jpg", exact=True)).to_be_focused()
    page.locator(".pv-explorer").click(position={"x": 5, "y": 5})
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("link", name="crop.jpg", exact=True)).to_be_focused()

    monkeypatch.setattr("provenance_plugin.web.pagination.PAGE_SIZE", 3)
    page.visit(ASSETS)
    for link in ("Older", "Newest"):
        page.locator("tbody input:not(:checked)").last.check()
        with page.expect_navigation():
            page.get_by_role("link", name=link).click()
    expect(counter).to_contain_text("2 ticked")
    page.keyboard.press("c")
    page.wait_for_url("**/compare/**")


def test_an_upload_shows_progress_counts_once_and_its_rows_fill_in(page, drain, monkeypatch):
    page.visit(UPLOAD)
    with page.expect_popup() as opened:
        page.locator("#add_id_collection").click()
    opened.value.get_by_label("Name").fill("Harbour")
    opened.value.locator("[name=_save]").click(no_wait_after=True)
    expect(page.locator("#id_collection option:checked")).to_have_text("Harbour")

    request_may_go_on, save = threading.Event(), UploadForm.save
    monkeypatch.setattr(UploadForm, "save", lambda form: request_may_go_on.wait(60) and save(form))
    page.get_by_label("Files").set_input_files([payload("master.jpg"), payload("crop.jpg")])
    page.get_by_role("button", name="Upload").dblclick()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("Upload")
    request_may_go_on.set()
    expect(page.get_by_text("Uploaded 2 files.")).to_be_visible()
    assert Picture.objects.filter(collection__name="Harbour").count() == 2

    expect(page.locator(".pv-cell")).to_have_text(["Pending", "Pending"])
    drain()
    expect(page.locator(".pv-cell:has(img)")).to_have_text(["Derivative", "Original"], timeout=60_000)


def test_a_note_outlasts_an_expired_sign_in(photos, page):
    case = api.protect(photos["master.jpg"].image)
    flag = case.flags.first()
    page.visit(f"{FLAGS}{flag.pk}/")
    page.get_by_label("Note").fill("Invoice 17 covers it.")
    Session.objects.all().delete()
    page.get_by_role("button", name="Licensed").click()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_label("Note")).to_have_value("Invoice 17 covers it.")
    page.get_by_role("button", name="Send it now").click()
    expect(page.locator(".messagelist .success")).to_be_visible()
    assert case.flags.get(pk=flag.pk).outcome == "licensed"
    assert flag.events.filter(note="Invoice 17 covers it.").exists()
