from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from .base import BadSource
from .entries import EntrySource
from .web_client import WebClient, host_of

_NUMBERS = {"DELAY_SECONDS": 1, "TIMEOUT_SECONDS": 120, "RECHECK_DAYS": 30}


class IiifSource(EntrySource):
    """The images of a IIIF collection or manifest.

    A scan fetches a copy of each. Workers open a file many times, and never trouble its server.
    """

    setting, kind = "IIIF", "iiif"
    option_types = (
        EntrySource.option_types
        | {"URL": (str,), "HOSTS": (list, tuple)}
        | dict.fromkeys(_NUMBERS, (float, int))
    )

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        super().__init__(name, options)
        self.url: str = options.get("URL", "")
        if not host_of(self.url):
            raise BadSource("'URL' must be an http or https address, with no password in it.")
        self._hosts = {host_of(self.url)}
        for host in options.get("HOSTS", ()):
            if not isinstance(host, str) or {*host} & {*"/*"} or not host_of(f"https://{host}"):
                raise BadSource(
                    f"{host!r} is not a host, such as 'images.example.org' or 'example.org:8182'."
                )
            self._hosts.add(host_of(f"https://{host}"))
        self._delay, self._timeout, days = (options.get(key, default) for key, default in _NUMBERS.items())
        if min(self._delay, days) < 0 or self._timeout <= 0:
            raise BadSource("'TIMEOUT_SECONDS' must be positive, and the other numbers may not be negative.")
        self.recheck_after = timedelta(days=days)

    def client(self) -> WebClient:
        return WebClient(self._hosts, self._delay, self._timeout)
