"""Refuses input that a database cannot even be asked about."""

import re
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

LARGEST_ID = 2**63 - 1
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL has no NUL, and UTF-8 no lone surrogate


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def check_ids(arguments: Iterable[Any]) -> None:
    """For the arguments of a URL. No row has an id that a 64-bit column cannot hold."""
    if any(isinstance(argument, int) and argument > LARGEST_ID for argument in arguments):
        raise Http404(_("Not found."))


def check_request(request: HttpRequest, arguments: Iterable[Any]) -> None:
    """Raises what Django answers with 404 or 400."""
    check_ids(arguments)
    for fields in (request.GET, request.POST):
        if not all(is_storable(text) for name, values in fields.lists() for text in (name, *values)):
            raise BadRequest(_("The request holds a NUL character or a lone surrogate."))
