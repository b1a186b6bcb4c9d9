from collections.abc import Mapping
from typing import IO, Any

from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import ParseError

from ..guards import is_storable

_DEEPEST = 16  # no request of ours goes beyond 2


class JSONParser(parsers.JSONParser):
    """Refuses what is valid JSON, but would break the code that validates it or quotes it in an error."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            # JSON is UTF-8, whatever charset the request names.
            data = super().parse(stream, media_type, {"encoding": "utf-8"})
        except RecursionError:
            raise _too_deep() from None
        check_text(data)
        return data


class MultiPartParser(parsers.MultiPartParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        parsed = super().parse(stream, media_type, {**(parser_context or {}), "encoding": "utf-8"})
        check_text(dict(parsed.data.lists()))
        return parsed


def check_text(value: Any, depth_left: int = _DEEPEST) -> None:
    if isinstance(value, str) and not is_storable(value):
        raise ParseError(_("The request holds a NUL character or a lone surrogate."))
    if isinstance(value, dict | list):
        if not depth_left:
            raise _too_deep()
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_text(item, depth_left - 1)


def _too_deep() -> ParseError:
    return ParseError(_("The JSON is nested more than %(depth)d levels deep.") % {"depth": _DEEPEST})
