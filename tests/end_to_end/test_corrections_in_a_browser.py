"""Correcting and comparing, in Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from provenance_plugin import api
from tests.pictures import TRUE_PARENTS, groups, opened, parents
from tests.workspace.urls import ASSETS, CORRECTIONS, named

from .conftest import browser

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(live_server, assets, admin_client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    with browser() as page:
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

        def go(path, *names):
            page.goto(f"{live_server.url}{path}?asset={named(*map(assets.get, names))}")
            return page

        yield go


def test_the_chosen_copy_is_seen_to_leave_and_one_undo_brings_it_back(visit, drain, export):
    page = visit(f"{CORRECTIONS}new/", "master.jpg", "crop.jpg", "small.webp")
    page.get_by_label("Why").fill("Another photographer's.")
    page.get_by_label("is unrelated to the others").check()
    leaving, staying = (page.locator(".pv-foreseen").nth(at).locator(".pv-title") for at in (0, 1))
    expect(leaving).to_have_text(["master.jpg"])
    page.get_by_role("radio", name="crop.jpg").check()
    expect(leaving).to_have_text(["crop.jpg", "mirror.jpg"])
    expect(staying).to_have_text(["master.jpg", "small.webp"])

    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_text("The correction is saved.")).to_be_visible()
    drain()
    assert groups(export(), "family") == [
        {"cat.jpg"},
        {"crop.jpg", "mirror.jpg"},
        {"master.jpg", "small.webp"},
    ]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone: ")).to_be_visible()
    drain()
    assert parents(export()) == TRUE_PARENTS


def test_no_overlay_shows_what_the_second_file_does_not_hold(visit, photos, drain):
    page = visit(f"{ASSETS}compare/", "master.jpg", "crop.jpg")

    def is_grey_beside_the_crop():
        picture = np.asarray(opened(page.locator(".pv-overlay").screenshot()), int)
        margin = picture[5:-5, int(0.92 * picture.shape[1]) : -5]
        return np.ptp(margin, axis=2).max() < 4

    for button in ("Flip", "Swipe", "Difference"):
        page.get_by_role("button", name=button).click()
        page.wait_for_function("document.querySelector('.pv-upper img').style.transform")
        assert is_grey_beside_the_crop(), button
    page.get_by_role("button", name="Flip").dblclick()
    expect(page.get_by_text("Showing the first")).to_be_visible()
    assert not is_grey_beside_the_crop()

    api.decide("together", photos["master.jpg"].image, photos["cat.jpg"].image)
    drain()
    visit(f"{ASSETS}compare/", "master.jpg", "cat.jpg")
    expect(page.get_by_role("button", name="Difference")).to_be_disabled()
    expect(page.get_by_text("A person joined them")).to_be_visible()
