"""Reviewing redundant files by keyboard, in Chromium."""

from playwright.sync_api import expect

from tests.gallery.models import Photo
from tests.workspace.urls import COLLECTION

from .conftest import browser

expect.set_options(timeout=60_000)


def test_a_review_by_keyboard_ends_on_the_hosts_delete_page(live_server, assets, admin_client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    with browser() as page:
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(f"{live_server.url}{COLLECTION}")
        page.get_by_role("link", name="What can we retire?").click()
        titles, current = (
            page.locator(".pv-list tbody th .pv-cell"),
            page.locator("tr[aria-current] th .pv-cell"),
        )
        expect(current).to_have_text("crop.jpg")
        first, second, third = titles.all_inner_texts()

        for key, left, then in (
            ("s", [first, second, third], second),
            ("e", [first, third], third),
            ("u", [first, second, third], second),
            ("r", [first, third], third),
        ):
            page.keyboard.press(key)
            expect(titles).to_have_text(left)
            expect(current).to_have_text(then)

        page.get_by_role("link", name="Hand over for deletion").click()
        page.get_by_role("button", name="Open the library's delete page for 1 file").click()
        expect(page.locator("#content")).to_contain_text("Are you sure")
        expect(page.locator("#content")).to_contain_text(second)
    assert Photo.objects.count() == len(assets)
