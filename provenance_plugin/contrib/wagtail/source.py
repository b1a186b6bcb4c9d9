from collections.abc import Collection, Iterator

from django.http import HttpRequest
from django.urls import reverse
from wagtail.images import get_image_model

from ...sources import FieldSource
from ...sources.base import Shown


class ImageSource(FieldSource):
    """Wagtail's image model, or the project's own, under its collection permissions."""

    def __init__(self) -> None:
        super().__init__(get_image_model(), "file")

    def shown_to(self, request: HttpRequest, object_ids: Collection[str]) -> Iterator[Shown]:
        """Those that Wagtail's own list of images shows."""
        from wagtail.permissions import policy_registry  # ready only once Wagtail's apps are

        if request.user.has_perm("wagtailadmin.access_admin"):
            policy = policy_registry.get_by_type(self.model)
            images = policy.instances_user_has_any_permission_for(request.user, ["change", "delete"])
            for key, title in images.filter(pk__in=list(object_ids)).values_list("pk", "title"):
                yield Shown(str(key), title, reverse("wagtailimages:edit", args=[key]))
