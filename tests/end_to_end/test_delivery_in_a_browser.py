"""Checking a delivered folder, in Chromium."""

import csv

from playwright.sync_api import expect

from tests.pictures import lineage, write_files
from tests.workspace.urls import COLLECTION

from .conftest import browser

expect.set_options(timeout=60_000)


def test_a_folder_is_checked_through_a_failure_and_exported(
    live_server, upload, drain, admin_client, tmp_path, monkeypatch, request
):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    upload("ours.jpg", lineage()["crop.jpg"])
    drain()
    request.getfixturevalue("running_worker")
    files = {"<b>.jpg": lineage()["cat.jpg"], "huge.jpg": b"x", ".DS_Store": b"x"}
    files |= {f"scans/{name}": lineage()[name] for name in ("master.jpg", "mirror.jpg")}
    with browser() as page:
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(f"{live_server.url}{COLLECTION}")
        page.get_by_role("link", name="What is new in this delivery?").click()
        posts = []

        def as_a_proxy_with_a_limit(route):
            posts.append(route.request)
            route.fulfill(status=413) if len(posts) == 2 else route.continue_()

        page.route("**/delivery/", as_a_proxy_with_a_limit)
        page.get_by_label("Or a whole folder").set_input_files(write_files(tmp_path / "gift", files))
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_role("alert")).to_contain_text("gift/huge.jpg: This file is more than")
        expect(page.get_by_role("status")).to_have_text("Checked 1 of 4")
        page.get_by_role("button", name="Skip this file").click()
        expect(page.get_by_role("status")).to_have_text("Checked 4 of 4")
        expect(page.locator(".pv-counts strong")).to_have_text(["1", "1", "1", "0", "1"])

        page.get_by_role("link", name="Better than ours").click()
        expect(page.locator(".pv-list tbody tr:visible")).to_contain_text(["The fullest frame"])
        expect(page.locator(".pv-list tbody tr:visible")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("button", name="Export as CSV").click()
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [(row["path"], row["status"], row["match"]) for row in rows] == [
            ("gift/<b>.jpg", "new", ""),
            ("gift/huge.jpg", "skipped", ""),
            ("gift/scans/master.jpg", "better", "ours.jpg"),
            ("gift/scans/mirror.jpg", "held", "ours.jpg"),
        ]
