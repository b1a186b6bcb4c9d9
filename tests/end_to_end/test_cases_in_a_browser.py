"""The queue's keys and a case's form, in Chromium."""

import pytest
from playwright.sync_api import expect

from provenance_plugin import api
from provenance_plugin.models import Case, Flag
from tests.pictures import lineage
from tests.workspace.reviewing import review
from tests.workspace.urls import CASES, FLAGS

from .conftest import browser

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(live_server, transactional_db, admin_client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    with browser() as page:
        session = admin_client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

        def go(path):
            page.goto(live_server.url + path)
            return page

        yield go


def press(page, *keys):
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def test_the_queue_keeps_the_row_the_reviewer_and_the_note(photos, visit, sign_in, admin_client):
    api.protect(photos["master.jpg"].image)
    sign_in("decide_flags", name="rights")
    newest, middle, oldest = Flag.objects.order_by("-pk")
    page = visit(FLAGS)
    press(page, "j", "j", "j", "t")
    page.keyboard.type("Invoice 12.")
    press(page, "Escape", "l")
    expect(page.get_by_text("Marked 1 flag as licensed.")).to_be_visible()
    assert oldest.events.get().note == "Invoice 12."

    press(page, "j", "j")
    page.get_by_label("Reviewer", exact=True).select_option("rights")
    press(page, "a")
    expect(page.get_by_text("Assigned 1 flag.")).to_be_visible()
    expect(page.get_by_label("Reviewer", exact=True)).to_have_value("rights")
    expect(page.locator("tr[aria-current]")).to_have_attribute("data-flag", str(middle.pk))

    middle.refresh_from_db()
    review(admin_client, "our-own", middle)  # a colleague gets there first
    press(page, "t")
    page.keyboard.type("A long argument.")
    press(page, "Escape", "i")
    expect(page.get_by_text("Decided: our own, by admin")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("A long argument.")

    visit(f"{FLAGS}?state=all").get_by_label("Tick all").check()
    press(page, "n")
    expect(page.get_by_text("These 2 flags are already decided.")).to_be_visible()
    page.get_by_role("button", name="Mark only the other flag").click()
    expect(page.get_by_text("Marked 1 flag as not a copy.")).to_be_visible()
    assert dict(Flag.objects.values_list("pk", "outcome")) == {
        newest.pk: "not-a-copy",
        middle.pk: "our-own",
        oldest.pk: "licensed",
    }


def test_a_case_opens_once_and_its_form_survives_the_worker_and_enter(upload, drain, visit, tmp_path):
    upload("master.jpg", lineage()["master.jpg"])
    (poster := tmp_path / "poster.jpg").write_bytes(lineage()["crop.jpg"])
    page = visit(f"{CASES}found/")
    page.get_by_label("Picture", exact=True).set_input_files(poster)
    page.get_by_label("Where it was found").fill("A shop")
    page.get_by_role("button", name="Open the case").dblclick()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()

    page.get_by_label("Rights holder").fill("Half a na")
    drain()
    expect(page.locator("tr[data-flag]")).to_contain_text("master.jpg")
    expect(page.get_by_label("Rights holder")).to_have_value("Half a na")

    page.get_by_role("button", name="Close the case").click()
    expect(page.get_by_text("The case is closed")).to_be_visible()
    page.get_by_label("Rights holder").fill("The estate")
    press(page, "Enter")
    expect(page.get_by_text("The case is saved.")).to_be_visible()
    case = Case.objects.get()
    assert (case.rights_holder, case.closed_at is not None) == ("The estate", True)
