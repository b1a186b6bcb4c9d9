"""Forms that are sent twice, or after the sign-in expired."""

import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections
from django.test import Client

from provenance_plugin.models import Case
from tests.pictures import lineage

from .urls import ASSETS, CASES, FLAGS

REFERENCE = f"{CASES}reference/"


@pytest.fixture
def browser(transactional_db, admin_user):
    client = Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})
    client.force_login(admin_user)
    return client


def hidden_fields(response):
    found = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', response.text)
    return {name: unescape(value) for name, value in found}


def send(client, fields, picture="cat.jpg", **options):
    file = SimpleUploadedFile("work.jpg", lineage()[picture])
    return client.post(REFERENCE, {"picture": file, "rights_holder": "The <archive>", **fields}, **options)


def sign_in_again(client, url):
    login = client.get(url, follow=True)
    form = hidden_fields(login) | {"username": "admin", "password": "password"}
    return client.post(login.wsgi_request.get_full_path(), form, follow=True)


def test_a_repeat_changes_nothing_and_gets_the_first_answer(browser):
    fields = hidden_fields(browser.get(REFERENCE))
    first = send(browser, fields)
    del browser.cookies["messages"]  # as when the browser drops the first answer
    second = send(browser, fields, follow=True)
    assert second.redirect_chain == [(first.url, 302)]
    assert len(second.context["messages"]) == Case.objects.count() == 1


def test_copies_that_arrive_together_run_once(browser):
    fields = hidden_fields(browser.get(REFERENCE))

    def send_copy(_):
        client = Client()
        client.cookies.update(browser.cookies)
        try:
            return send(client, fields).url
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(send_copy, range(4)))) == Case.objects.count() == 1


def test_another_file_or_another_visit_is_no_repeat(browser):
    fields = hidden_fields(browser.get(REFERENCE))
    assert browser.post(REFERENCE, fields).status_code == 200  # no file
    send(browser, fields)
    send(browser, fields, "master.jpg")
    send(browser, hidden_fields(browser.get(REFERENCE)), "crop.jpg")
    assert Case.objects.count() == 3


def test_a_form_sent_after_the_sign_in_expired_is_offered_again(browser):
    fields = hidden_fields(browser.get(REFERENCE))
    Session.objects.all().delete()
    draft = sign_in_again(browser, send(browser, fields).url)
    assert "The &lt;archive&gt;</textarea>" in draft.text
    assert not Case.objects.exists()
    send(browser, hidden_fields(draft))
    assert Case.objects.get().rights_holder == "The <archive>"
    assert browser.get(draft.wsgi_request.get_full_path()).url == REFERENCE


def test_a_form_from_before_a_new_sign_in_is_kept_unless_another_site_sent_it(browser):
    note = hidden_fields(browser.get(REFERENCE)) | {"action": "licensed", "note": "Invoice 17"}
    Session.objects.all().delete()
    sign_in_again(browser, ASSETS)
    page = browser.post(f"{FLAGS}review/", note, follow=True).text
    assert "Invoice 17</textarea>" in page
    assert "Decision: Licensed" in page
    assert browser.post(f"{FLAGS}review/", note, headers={"Origin": "http://other.test"}).status_code == 403


def test_opening_an_address_that_only_takes_forms_leads_to_its_list(browser):
    assert browser.get(f"{FLAGS}review/").url == FLAGS
