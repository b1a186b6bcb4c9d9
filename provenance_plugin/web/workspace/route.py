from typing import NamedTuple

from ...permissions import VIEW
from .repeats import View

READ, WRITE, FORM = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")


class Route(NamedTuple):
    pattern: str
    view: View
    name: str
    permission: str = VIEW
    methods: tuple[str, ...] = READ
