"""The admin sites that the workspace appears in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from ..conf import config


@dataclass(frozen=True)
class Frame:
    namespace: str
    template: str  # which the workspace's pages extend
    context: Callable[[HttpRequest], dict[str, Any]] = lambda request: {}

    @property
    def prefix(self) -> str:
        return f"{self.namespace}:provenance_plugin_"


frames: list[Frame] = []  # the one to link to from elsewhere comes first


def main_frame() -> Frame | None:
    for frame in frames:
        try:
            reverse(f"{frame.prefix}flag_changelist")
        except NoReverseMatch:  # a site that the project does not serve
            continue
        return frame
    return None


def absolute_url(name: str, *arguments: int) -> str:
    frame = main_frame()
    return config().site_url + reverse(frame.prefix + name, args=arguments) if frame else ""
