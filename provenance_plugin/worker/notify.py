"""Delivers news of flags to the addresses in the settings. No message names or shows a picture."""

import base64
import hmac
import json
import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import django
import urllib3
from django.core import mail
from django.core.mail import EmailMessage
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ..conf import Webhook, config
from ..display.shells import absolute_url
from ..engine.core.errors import ProvenanceError
from ..models import Flag, Notice, exclusively
from ..models.chunks import in_chunks
from ..queue.leases import Lease
from ..queue.time_limits import within

_CALL_SECONDS = 5  # for a webhook's whole answer
_CALLS_AT_ONCE = 50
_TURN_SECONDS = 2  # after which a batch starts no further call
_SMTP_SECONDS = 10  # for each reply, unless the host's mailer has a timeout
_SMTP_REPLIES = 3  # a whole message may take as long as this many replies may
_LARGEST_DIGEST = 20_000
_LEASE_MARGIN_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Channel:
    """One address, or list of addresses, whose notices are delivered in order."""

    key: str
    send: Callable[[Lease[Notice]], None]
    batch: int
    seconds: float  # the longest that `send` can take, so its lease needs no renewal

    def deliver(self) -> bool:
        """Delivers one batch. False if nothing was due, or the address could not be reached."""
        if (lease := self._claim()) is None:
            return False
        try:
            self.send(lease)
        except Exception as error:  # the rest of the batch waits too, as it would meet the same trouble
            logger.warning("A notification could not be delivered (%s); it will be tried again.", error)
            with exclusively():
                lease.fail(lease.rows, error)
            return False
        with exclusively():
            lease.release()
        return True

    def _claim(self) -> Lease[Notice] | None:
        """A notice cannot kill a worker as a file can, so none is ever set aside for its claims."""
        due = Notice.objects.filter(channel=self.key, available_at__lte=timezone.now()).order_by("pk")
        if not due.exists():
            return None
        with exclusively():
            lease = Lease(Notice, list(due[: self.batch]))
            lease.take()
            until = timezone.now() + timedelta(seconds=self.seconds + _LEASE_MARGIN_SECONDS)
            lease.held().update(available_at=until, claims=0)
        return lease if lease.rows else None


def channels() -> list[Channel]:
    found = [
        Channel(webhook.key, partial(_call, webhook), _CALLS_AT_ONCE, _TURN_SECONDS + _CALL_SECONDS)
        for webhook in config().webhooks
    ]
    if config().email_to:
        found.append(Channel(Notice.EMAIL, _send_digest, _LARGEST_DIGEST, _digest_seconds()))
    return found


def retry_deliveries() -> None:
    """Ends the wait of the notices that have failed."""
    for notices in in_chunks(Notice.objects.filter(lease=None, failures__gt=0)):
        with exclusively():
            notices.update(available_at=timezone.now())


def _mailer() -> Any:
    # Django 6.1 replaced the EMAIL_ settings and `get_connection` by mailers.
    mailer: Any = mail.mailers.default if django.VERSION >= (6, 1) else mail.get_connection()
    mailer.timeout = getattr(mailer, "timeout", None) or _SMTP_SECONDS
    return mailer


def _digest_seconds() -> float:
    """A mailer that cannot be made fails each digest, with its reason."""
    try:
        return _SMTP_REPLIES * _mailer().timeout
    except Exception:
        return _SMTP_SECONDS


def _send_digest(lease: Lease[Notice]) -> None:
    standing = Flag.objects.filter(pk__in=lease.held().values("flag"), withdrawn_at=None)
    if cases := Counter(standing.values_list("case", flat=True)):
        digest = _digest(cases, str(lease.rows[0].token))
        try:
            within(_digest_seconds(), partial(_mailer().send_messages, [digest]))
        except Exception as error:  # each mail backend has errors of its own
            raise ProvenanceError(
                _("the digest could not be sent (%(error)s)") % {"error": f"{error!r}"}
            ) from error
    with exclusively():
        lease.held().delete()


def _digest(cases: Counter[int], token: str) -> EmailMessage:
    total = cases.total()
    subject = ngettext("Provenance: %(count)d new flag", "Provenance: %(count)d new flags", total)
    lines = [
        ngettext("Case %(case)d: %(count)d new. %(url)s", "Case %(case)d: %(count)d new. %(url)s", count)
        % {"case": case, "count": count, "url": absolute_url("case_change", case)}
        for case, count in sorted(cases.items())
    ]
    queue = _("The queue: %(url)s") % {"url": absolute_url("flag_changelist")}
    return EmailMessage(
        subject % {"count": total},
        "\n".join([*lines, "", queue]),
        to=config().email_to,
        headers={"Message-ID": f"<{token}.{total}@provenance.invalid>"},
    )


def _call(webhook: Webhook, lease: Lease[Notice]) -> None:
    if not webhook.signing_key:
        raise ProvenanceError(_("the webhook's secret is not 'whsec_' and a key in Base64"))
    deadline = time.monotonic() + _TURN_SECONDS
    for notice in lease.held().select_related("flag").order_by("pk"):
        body = json.dumps(_payload(notice.flag)).encode()
        try:
            status = within(_CALL_SECONDS, partial(_post, webhook, str(notice.token), body))
        except (urllib3.exceptions.HTTPError, TimeoutError) as error:
            # The error's own text holds the URL, and any token in it.
            raise ProvenanceError(
                _("the webhook could not be reached (%(error)s)") % {"error": type(error).__name__}
            ) from None
        with exclusively():
            if 200 <= status < 300:
                lease.held().filter(pk=notice.pk).delete()
            else:
                refusal = _("the webhook answered with status %(status)d") % {"status": status}
                lease.fail([notice], ProvenanceError(refusal))
        if time.monotonic() > deadline:
            return


def _post(webhook: Webhook, token: str, body: bytes) -> int:
    with urllib3.request(
        "POST",
        webhook.url,
        body=body,
        headers=_signed_headers(webhook, token, body),
        redirect=False,  # only the address in the settings may hear
        retries=False,
        timeout=_CALL_SECONDS,
        preload_content=False,
    ) as response:
        return response.status


def _payload(flag: Flag) -> dict[str, Any]:
    ends = {"asset": flag.asset, "work": flag.work}
    return {
        "type": "flag.raised",
        "timestamp": flag.raised_at.isoformat(),
        "data": {
            "flag": flag.pk,
            "case": flag.case_id,
            "relation": flag.relation,
            "second_shot": flag.second_shot,
            "places": flag.places,
            "withdrawn": flag.withdrawn_at is not None,
            "url": absolute_url("flag_change", flag.pk),
            **{
                name: end and {"id": end.pk, "source": end.source, "object_id": end.object_id}
                for name, end in ends.items()
            },
        },
    }


def _signed_headers(webhook: Webhook, token: str, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    signature = hmac.digest(webhook.signing_key, f"{token}.{now}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "Webhook-Id": token,
        "Webhook-Timestamp": now,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
