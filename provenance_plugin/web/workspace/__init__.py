"""The pages for archivists and copyright teams. An `AdminShell` mounts them in an admin site."""
