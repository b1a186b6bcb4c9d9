"""The pages for archivists and copyright teams. A `Frame` mounts them in Django's admin, or in Wagtail's."""
