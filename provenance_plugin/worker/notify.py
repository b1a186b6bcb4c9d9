"""Delivers news of flags to the addresses in the settings. No message names or shows a picture."""

import base64
import hmac
import json
import time
from collections import Counter
from typing import Any

import urllib3
from django.core.mail import EmailMessage

from ..conf import Webhook, config
from ..display.shells import absolute_url
from ..engine.core.errors import ProvenanceError
from ..models import Flag, Notice, exclusively
from ..queue.leases import Lease, leased

_TIMEOUT_SECONDS = 5
_TURN_SECONDS = 2  # uploads are waiting
_CALLS_AT_ONCE = 50
_LARGEST_DIGEST = 20_000


def deliver_notices() -> bool:
    if config().email_to:
        with leased(Notice.objects.filter(channel=Notice.EMAIL), _LARGEST_DIGEST, together=True) as lease:
            if lease:
                _send_digest(lease)
        if lease:
            return True
    for webhook in config().webhooks:
        with leased(Notice.objects.filter(channel=webhook.key), _CALLS_AT_ONCE, together=True) as lease:
            if lease:
                _call(webhook, lease)
        if lease:
            return True
    return False


def _send_digest(lease: Lease[Notice]) -> None:
    standing = Flag.objects.filter(pk__in=lease.held().values("flag"), withdrawn_at=None)
    if cases := Counter(standing.values_list("case", flat=True)):
        total = cases.total()
        lines = [
            f"Case {case}: {count} new. {absolute_url('case_change', case)}"
            for case, count in sorted(cases.items())
        ]
        EmailMessage(
            f"Provenance: {total} new flag{'s' * (total > 1)}",
            "\n".join([*lines, "", f"The queue: {absolute_url('flag_changelist')}"]),
            to=config().email_to,
            headers={"Message-ID": f"<{lease.rows[0].token}.{total}@provenance.invalid>"},
        ).send()
    with exclusively():
        lease.held().delete()


def _call(webhook: Webhook, lease: Lease[Notice]) -> None:
    """An error postpones the rest of the batch too, rather than wait out a dead receiver for each."""
    deadline = time.monotonic() + _TURN_SECONDS
    for notice in lease.held().select_related("flag__asset", "flag__work").order_by("pk"):
        body = json.dumps(_payload(notice.flag)).encode()
        try:
            status = urllib3.request(
                "POST",
                webhook.url,
                body=body,
                headers=_signed_headers(webhook, str(notice.token), body),
                redirect=False,  # only the address in the settings may hear
                retries=False,
                timeout=_TIMEOUT_SECONDS,
                preload_content=False,
            ).status
        except urllib3.exceptions.HTTPError as error:  # whose text holds the URL, and any token in it
            raise ProvenanceError(f"the webhook could not be reached ({type(error).__name__})") from None
        with exclusively():
            if 200 <= status < 300:
                lease.held().filter(pk=notice.pk).delete()
            else:
                lease.fail([notice], ProvenanceError(f"the webhook answered with status {status}"))
        if time.monotonic() > deadline:
            return


def _payload(flag: Flag) -> dict[str, Any]:
    ends = {"asset": flag.asset, "work": flag.work}
    return {
        "type": "flag.raised",
        "timestamp": flag.raised_at.isoformat(),
        "data": {
            "flag": flag.pk,
            "case": flag.case_id,
            "relation": flag.relation,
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
    signature = hmac.digest(webhook.secret.encode(), f"{token}.{now}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "Webhook-Id": token,
        "Webhook-Timestamp": now,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
