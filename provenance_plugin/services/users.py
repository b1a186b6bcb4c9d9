from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.db.models import QuerySet


def users_with(permission: str) -> QuerySet[Any]:
    """The active users to whom the database grants it, superusers among them."""
    users = get_user_model()
    if not hasattr(users, "user_permissions"):  # a custom model without `PermissionsMixin`
        return users._default_manager.none()
    active: Any = any(field.name == "is_active" for field in users._meta.fields) or None
    return ModelBackend().with_perm(permission, is_active=active).order_by(users.USERNAME_FIELD)
