"""The workspace with a model that has two file fields, and inside Wagtail."""

import re

from .test_any_model import LIST, prints  # noqa: F401


def test_two_rows_lead_to_a_choice_between_files_that_name_their_field(prints, admin_client):  # noqa: F811
    action = {"action": "provenance_asset_compare", "_selected_action": [row.pk for row in prints]}
    choice = admin_client.post(LIST, action, follow=True)
    suggested = re.findall(r'value="(\d+)" checked> ([^<]+)', choice.text)
    assert sorted(title for _, title in suggested) == ["1931/7 a,b (front)", "Ü 0042 (front)"]
    assert "1931/7 a,b (back)" in choice.text
    compared = admin_client.get(choice.wsgi_request.path, {"asset": [key for key, _ in suggested]})
    assert "comparison" in compared.context
    assert "Back: " in admin_client.get(LIST).text


def test_wagtails_menu_has_every_tab(admin_client):
    page = admin_client.get("/cms/provenance/family/").text
    tabs = re.findall(r'href="(/cms/provenance/[^"]+)"', page)
    assert "/cms/provenance/correction/" in tabs
    assert [url for url in tabs if "export" not in url and f'"url": "{url}"' not in page] == []


def test_a_note_outlasts_an_expired_sign_in_to_wagtail(client, admin_user):
    login_url = client.post("/cms/provenance/flag/review/", {"action": "note", "note": "Invoice 17"}).url
    assert login_url.startswith("/cms/login/")
    page = client.post(login_url, {"username": "admin", "password": "password"}, follow=True).text
    assert "Invoice 17</textarea>" in page
