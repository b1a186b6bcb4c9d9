import base64
import hmac
import smtplib

from django.core.mail import EmailMessage
from django.utils import timezone

from provenance_plugin import api
from provenance_plugin.models import Flag, Notice
from tests.receiver import SECRET, receiver

SITE = {"SITE_URL": "https://assets.example.org/"}


def let_time_pass():
    Notice.objects.update(available_at=timezone.now())


def test_a_webhook_is_signed_retried_and_never_redirected(photos, drain, settings):
    with receiver() as hook:
        settings.PROVENANCE = settings.PROVENANCE | SITE | {"WEBHOOKS": [{"URL": hook.url, "SECRET": SECRET}]}
        hook.statuses = [500, 307]
        api.protect(photos["master.jpg"].image)
        drain()
        assert (len(hook.refused), len(hook.accepted)) == (2, 1)
        let_time_pass()
        drain()
    assert sorted(call.data["flag"] for call in hook.accepted) == sorted(
        Flag.objects.values_list("pk", flat=True)
    )
    assert {call.headers["Webhook-Id"] for call in hook.refused} < {
        call.headers["Webhook-Id"] for call in hook.accepted
    }
    for call in hook.accepted:
        signed = f"{call.headers['Webhook-Id']}.{call.headers['Webhook-Timestamp']}.".encode() + call.body
        assert base64.b64decode(call.headers["Webhook-Signature"][3:]) == hmac.digest(
            SECRET.encode(), signed, "sha256"
        )
        assert call.path == "/hook"
        assert (
            call.data["url"]
            == f"https://assets.example.org/admin/provenance_plugin/flag/{call.data['flag']}/"
        )
    assert not Notice.objects.exists()


def test_a_dead_receiver_loses_nothing_and_its_address_is_not_recorded(photos, drain, settings):
    with receiver() as hook:
        settings.PROVENANCE = settings.PROVENANCE | SITE | {"WEBHOOKS": [{"URL": hook.url, "SECRET": SECRET}]}
    api.protect(photos["master.jpg"].image)
    drain()
    assert (
        list(Notice.objects.values_list("reason", flat=True))
        == ["the webhook could not be reached (NewConnectionError)"] * 3
    )


def test_flags_gather_into_one_digest_that_names_no_file(photos, drain, settings, mailoutbox, monkeypatch):
    def refuse(message):
        raise smtplib.SMTPServerDisconnected

    settings.PROVENANCE = settings.PROVENANCE | SITE | {"EMAIL_TO": ["rights@example.org"]}
    cases = [api.protect(photos[name].image) for name in ("master.jpg", "crop.jpg")]
    drain()
    assert mailoutbox == []
    let_time_pass()
    with monkeypatch.context() as outage:
        outage.setattr(EmailMessage, "send", refuse)
        drain()
    let_time_pass()
    drain()
    (digest,) = mailoutbox
    assert (digest.to, digest.subject) == (["rights@example.org"], "Provenance: 6 new flags")
    assert all(
        f"https://assets.example.org/admin/provenance_plugin/case/{case.pk}/" in digest.body for case in cases
    )
    assert ".jpg" not in digest.body
