from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .base import BadSource


@dataclass(frozen=True)
class Audience:
    """The users whom a setting names, and superusers."""

    users: frozenset[str]
    groups: frozenset[str]
    permissions: frozenset[str]

    @classmethod
    def named(cls, terms: Sequence[str]) -> Audience:
        names: dict[str, set[str]] = {"user": set(), "group": set(), "perm": set()}
        for term in terms:
            kind, _, name = str(term).partition(":")
            if kind not in names or not name:
                raise BadSource(f"{term!r} is none of 'user:NAME', 'group:NAME' and 'perm:app.codename'.")
            names[kind].add(name)
        return cls(*map(frozenset, names.values()))

    def includes(self, user: Any) -> bool:
        if not user.is_active:
            return False
        return (
            getattr(user, "is_superuser", False)
            or user.get_username() in self.users
            or any(user.has_perm(permission) for permission in self.permissions)
            or (hasattr(user, "groups") and user.groups.filter(name__in=self.groups).exists())
        )
