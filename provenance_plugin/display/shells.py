"""The admin sites that the workspace appears in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from ..conf import config


@dataclass(frozen=True)
class DeletePage:
    """A form that opens the page on which the host asks whether to delete some rows."""

    url: str
    method: str
    fields: list[tuple[str, str]]


@dataclass(frozen=True)
class AdminShell:
    namespace: str
    template: str  # which the workspace's pages extend
    context: Callable[[HttpRequest], dict[str, Any]] = lambda request: {}
    # For a model's rows, by key. None if this admin has no such page for the user.
    delete_page: Callable[[HttpRequest, type[Model], Sequence[str]], DeletePage | None] = lambda *_: None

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
