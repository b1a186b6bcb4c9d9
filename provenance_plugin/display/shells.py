"""The admin sites that the workspace appears in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from ..conf import config


@dataclass(frozen=True)
class AdminShell:
    namespace: str
    template: str  # which the workspace's pages extend
    context: Callable[[HttpRequest], dict[str, Any]] = lambda request: {}

    @property
    def prefix(self) -> str:
        return f"{self.namespace}:provenance_plugin_"


shells: list[AdminShell] = []  # the one to link to from elsewhere comes first


def main_shell() -> AdminShell | None:
    for shell in shells:
        try:
            reverse(f"{shell.prefix}flag_changelist")
        except NoReverseMatch:  # a site that the project does not serve
            continue
        return shell
    return None


def absolute_url(name: str, *arguments: int) -> str:
    shell = main_shell()
    return config().site_url + reverse(shell.prefix + name, args=arguments) if shell else ""
