import base64
import socket
import threading
from contextlib import suppress

import pytest
import standardwebhooks
from django.utils import timezone

from benchmarks.servers import wait_for
from provenance_plugin import api
from provenance_plugin.checks import check_settings
from provenance_plugin.conf import Webhook
from provenance_plugin.models import Flag, Notice
from provenance_plugin.worker import notify
from provenance_plugin.worker.background import Background
from tests.mail_server import mail_server
from tests.pictures import lineage
from tests.receiver import KEY, SECRET, receiver

SITE = {"SITE_URL": "https://assets.example.org/"}


def let_time_pass():
    Notice.objects.update(available_at=timezone.now())


def deliver():
    for channel in notify.channels():
        channel.deliver()


def reasons():
    return list(Notice.objects.values_list("reason", flat=True))


def hook_at(settings, *urls, secret=SECRET):
    hooks = [{"URL": url, "SECRET": secret} for url in urls]
    settings.PROVENANCE = settings.PROVENANCE | SITE | {"WEBHOOKS": hooks}


@pytest.fixture
def inbox(settings):
    with mail_server() as inbox:
        inbox.options = {"host": "127.0.0.1", "port": inbox.port}
        settings.MAILERS = {"default": {"OPTIONS": inbox.options}}
        settings.PROVENANCE = settings.PROVENANCE | SITE | {"EMAIL_TO": ["rights@example.org"]}
        yield inbox


@pytest.fixture
def protect(photos, drain):
    def protect_and_flag(name="master.jpg"):
        case = api.protect(photos[name].image)
        drain()
        return case

    return protect_and_flag


def test_a_webhook_is_signed_retried_and_never_redirected(protect, settings):
    with receiver() as hook:
        hook_at(settings, hook.url)
        hook.statuses = [500, 307]
        protect()
        with Background():
            wait_for(lambda: not Notice.objects.exists())
    assert len(hook.refused) == 2
    assert sorted(call.data["flag"] for call in hook.accepted) == sorted(
        Flag.objects.values_list("pk", flat=True)
    )
    assert {call.headers["Webhook-Id"] for call in hook.refused} < {
        call.headers["Webhook-Id"] for call in hook.accepted
    }
    for call in hook.accepted:
        payload = standardwebhooks.Webhook(SECRET).verify(call.body, dict(call.headers))
        assert call.path == "/hook"
        assert (
            payload["data"]["url"]
            == f"https://assets.example.org/admin/provenance_plugin/flag/{call.data['flag']}/"
        )


def test_a_secret_of_the_earlier_form_is_refused_and_keeps_its_key_when_rewritten(settings):
    for secret, problems in {
        KEY.decode(): ["provenance.E007"],
        base64.b64encode(KEY).decode(): ["provenance.E007"],
        "whsec_c2hvcnQ=": ["provenance.E007"],
        "whsec_ünreadable" * 5: ["provenance.E007"],
        SECRET: [],
        SECRET.rstrip("="): [],
    }.items():
        hook_at(settings, "https://example.org/", secret=secret)
        assert [message.id for message in check_settings()] == problems
    assert Webhook("", SECRET).signing_key == KEY


def test_a_dead_receiver_loses_nothing_and_its_address_is_not_recorded(protect, settings):
    with receiver() as hook:
        hook_at(settings, hook.url)
    protect()
    deliver()
    assert reasons() == ["the webhook could not be reached (NewConnectionError)"] * 3


def test_an_answer_that_trickles_in_for_ever_is_given_up_on(protect, settings, monkeypatch):
    def trickle():
        with server.accept()[0] as caller, suppress(OSError):
            caller.sendall(b"HTTP/1.1 200 OK\r\nServer: ")
            while not done.wait(0.01):
                caller.sendall(b"x")

    done = threading.Event()
    monkeypatch.setattr(notify, "_CALL_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        hook_at(settings, f"http://127.0.0.1:{server.getsockname()[1]}/")
        threading.Thread(target=trickle, daemon=True).start()
        protect()
        deliver()
        done.set()
    assert ["TimeoutError" in reason for reason in reasons()] == [True] * 3


def test_flags_gather_into_one_digest_that_names_no_file(protect, inbox):
    cases = [protect(name) for name in ("master.jpg", "crop.jpg")]
    deliver()
    assert inbox.messages == []
    let_time_pass()
    deliver()
    (digest,) = inbox.messages
    assert (digest["To"], digest["Subject"]) == (
        "rights@example.org",
        f"Provenance: {Flag.objects.count()} new flags",
    )
    body = digest.get_payload(decode=True).decode()
    assert all(
        f"https://assets.example.org/admin/provenance_plugin/case/{case.pk}/" in body for case in cases
    )
    assert ".jpg" not in body


def test_a_digest_is_sent_however_often_the_mail_server_hung(protect, inbox):
    protect()
    inbox.hangs, inbox.options["timeout"] = True, 0.1
    for _ in range(4):
        let_time_pass()
        deliver()
    assert Notice.objects.failing().count() == 3
    inbox.hangs, inbox.options["timeout"] = False, None
    with Background():  # as a scan does, without waiting for the next retry
        pass
    assert (len(inbox.messages), Notice.objects.count()) == (1, 0)


def test_notices_that_were_set_aside_after_crashes_are_sent(protect, inbox):
    protect()
    Notice.objects.update(claims=3, available_at=timezone.now())
    deliver()
    assert len(inbox.messages) == 1


def test_a_hanging_mail_server_delays_neither_analysis_nor_a_webhook(protect, inbox, settings, upload, drain):
    inbox.hangs, inbox.options["timeout"] = True, 600
    with receiver() as hook:
        hook_at(settings, hook.url)
        protect()
        let_time_pass()
        with Background():
            assert inbox.reached.wait(60)
            twin = upload("twin.jpg", lineage()["crop.jpg"])
            drain()
            wait_for(lambda: len(hook.accepted) == 4)
            assert (api.lineage(twin.image).standing, inbox.messages) == ("derivative", [])
            inbox.hangs = False
    assert inbox.messages
