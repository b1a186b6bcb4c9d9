"""Makes a form safe to send twice: a repeat does nothing, and gets the answer that the first one got.

Django masks the CSRF token anew each time that it renders a page. So the same token with the same fields
is a double click or a reload, and a form needs no further hidden field.
"""

import hashlib
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from html import unescape
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.html import strip_tags
from django.utils.safestring import SafeData
from django.utils.translation import gettext as _

from ...models.submissions import Submission

View = Callable[..., HttpResponseBase]

_REMEMBERED = timedelta(hours=1)  # longer than the second copy of a large upload takes to arrive
_LONGEST_WAIT_SECONDS = 120  # past this, the process that took the first copy has probably died
_POLL_SECONDS = 0.1


def only_once(view: View) -> View:
    """The view must redirect after it changes anything. Any other answer is not remembered."""

    @wraps(view)
    def run_once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not (token := request.POST.get("csrfmiddlewaretoken")):
            return view(request, *args, **kwargs)
        page = _digest(request.user.pk, token)
        if (earlier := _claim(page, _form_digest(request))) is not None:
            return _answer_again(request, earlier)
        claim = Submission.objects.filter(pk=page)
        try:
            response = view(request, *args, **kwargs)
            if isinstance(response, HttpResponseRedirect):
                claim.update(answer={"url": response.url, "messages": _unread_messages(request)})
            return response
        finally:
            claim.filter(answer__isnull=True).delete()

    return run_once


def _claim(page: str, form: str) -> Submission | None:
    """Waits for any form of this page that is being saved. None means that the caller may run its view."""
    Submission.objects.filter(sent_at__lt=timezone.now() - _REMEMBERED).delete()
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while True:
        earlier, is_new = Submission.objects.get_or_create(pk=page, defaults={"form": form})
        if is_new:
            return None
        if earlier.answer is None and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        elif earlier.answer is None or earlier.form == form:
            return earlier
        else:
            Submission.objects.filter(pk=page, form=earlier.form).delete()


def _answer_again(request: HttpRequest, earlier: Submission) -> HttpResponse:
    if earlier.answer is None:
        advice = _("This form was sent before, and has not finished. Check the result before you try again.")
        return HttpResponse(advice, content_type="text/plain; charset=utf-8", status=409)
    # A browser drops the first answer, and its messages with it, when it sends the second request.
    unread = _unread_messages(request)
    for level, text in earlier.answer["messages"]:
        if (level, text) not in unread:
            messages.add_message(request, level, text, fail_silently=True)
    return HttpResponseRedirect(earlier.answer["url"])


def _unread_messages(request: HttpRequest) -> list[tuple[int, str]]:
    storage: Any = messages.get_messages(request)
    if unread := [(message.level, _as_text(message.message)) for message in storage]:
        storage.used = False
    return unread


def _as_text(message: str) -> str:
    """The admin's own messages hold a link, which would be shown as markup once it had been stored."""
    return unescape(strip_tags(message)) if isinstance(message, SafeData) else message


def _form_digest(request: HttpRequest) -> str:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, digest.hexdigest()))
    return _digest(request.get_full_path(), sorted(request.POST.lists()), files)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
