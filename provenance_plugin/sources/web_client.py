"""Fetches from other people's servers: one request at a time, with a pause before each, from named hosts."""

import re
import socket
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import BinaryIO
from urllib.parse import quote, urljoin, urlsplit, urlunsplit

from django.utils.translation import gettext as _

from ..engine.core.errors import ProvenanceError

_USER_AGENT = "Provenance (a IIIF harvester that looks for duplicate pictures)"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 502, 503, 504)
_MOST_REDIRECTS = 10
_MOST_TRIES = 3  # of one address, while its server says that it is busy
_MOST_FAILURES = 5  # in a row, after which a host is left in peace until the next scan
_LONGEST_WAIT_SECONDS = 120


class FetchFailed(ProvenanceError):
    """No usable reply came."""


class Refused(FetchFailed):
    """The address itself is no good, so another address for the same thing may be."""


@dataclass(frozen=True)
class Reply:
    url: str  # after any redirects
    status: int
    headers: Message
    body: BinaryIO


def host_of(url: str) -> str:
    """With its port, unless that is the scheme's own. Empty for anything but a plain web address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and "@" not in parts.netloc:
            name = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return name if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{name}:{parts.port}"
    return ""


class WebClient:
    def __init__(self, hosts: Collection[str], delay_seconds: float, timeout_seconds: float) -> None:
        self._hosts, self._delay, self._timeout = hosts, delay_seconds, timeout_seconds
        self._failures: Counter[str] = Counter()
        self._waits: dict[str, float] = {}  # by host, before its next request

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str], most_bytes: int) -> Iterator[Reply]:
        """Its status is 200 or 304, and its body is whole. Anything else raises `FetchFailed`."""
        with tempfile.TemporaryFile() as body:
            for _hop in range(_MOST_REDIRECTS + 1):
                response = self._ask_patiently(url, headers, body, most_bytes)
                if response.status not in _REDIRECTS:
                    break
                url = resolve(url, response.headers.get("Location", ""))
            else:
                raise FetchFailed(_("too many redirects"))
            if response.status not in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
                is_final = response.status < 500 or response.status == HTTPStatus.NOT_IMPLEMENTED
                kind = Refused if is_final and response.status not in _BUSY else FetchFailed
                raise kind(_("the server answered %(status)d") % {"status": response.status})
            body.seek(0)
            yield Reply(url, response.status, response.headers, body)

    def _ask_patiently(
        self, url: str, headers: Mapping[str, str], body: BinaryIO, most_bytes: int
    ) -> HTTPResponse:
        if not (host := host_of(url)):
            raise Refused(_("it is not an http or https address"))
        if host not in self._hosts:
            raise Refused(_("%(host)r is not among the source's HOSTS") % {"host": host})
        if self._failures[host] >= _MOST_FAILURES:
            raise FetchFailed(_("its server is down or busy, and is left until the next scan"))
        self._failures[host] += 1
        for tries in range(1, _MOST_TRIES + 1):
            time.sleep(max(self._waits.pop(host, 0), self._delay))
            with self._response(url, headers) as response:
                if response.status not in _BUSY:
                    self._failures[host] = 0
                    if response.status == HTTPStatus.OK:
                        _download(response, body, most_bytes)
                    break
            self._waits[host] = _retry_after(response.headers, default=self._delay * 4**tries)
            if self._waits[host] > _LONGEST_WAIT_SECONDS:
                self._failures[host] = _MOST_FAILURES
                break
        return response

    @contextmanager
    def _response(self, url: str, headers: Mapping[str, str]) -> Iterator[HTTPResponse]:
        """A socket's timeout starts again with each byte, so a timer bounds the whole reply."""
        parts, is_late = urlsplit(url), threading.Event()
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        try:
            target = quote(urlunsplit(("", "", parts.path or "/", parts.query, "")), "%/?:@!$&'()*+,;=[]^")
            with closing(connect(host_of(url), timeout=self._timeout)) as connection:
                connection.request("GET", target, headers={"User-Agent": _USER_AGENT, **headers})
                timer = threading.Timer(self._timeout, _hang_up, [connection.sock, is_late])
                timer.start()
                try:
                    with connection.getresponse() as response:
                        yield response
                finally:
                    timer.cancel()
        except (OSError, HTTPException, ValueError) as error:
            if not (is_late.is_set() or isinstance(error, TimeoutError)):
                raise FetchFailed(_("the connection failed: %(error)r") % {"error": error}) from error
            is_late.set()
        if is_late.is_set():
            raise FetchFailed(_("no whole reply came in %(seconds)g s") % {"seconds": self._timeout})


def resolve(base: str, reference: str) -> str:
    """A reference that cannot be parsed is passed on as it is, and `get` refuses it."""
    try:
        return urljoin(base, reference)
    except ValueError:
        return reference


def _hang_up(connection: socket.socket, is_late: threading.Event) -> None:
    is_late.set()
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _download(response: HTTPResponse, body: BinaryIO, most_bytes: int) -> None:
    while body.tell() + (response.length or 0) <= most_bytes:
        if not (chunk := response.read(1 << 20)):
            if response.length:
                raise HTTPException("the reply was cut short")
            return
        body.write(chunk)
    raise Refused(_("the reply is over %(limit)d MiB") % {"limit": most_bytes >> 20})


def _retry_after(headers: Message, default: float) -> float:
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch("[0-9]+", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError, OverflowError:
        return min(default, _LONGEST_WAIT_SECONDS)
