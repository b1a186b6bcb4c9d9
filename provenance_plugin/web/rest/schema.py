"""The OpenAPI document."""

import threading
from typing import Any

from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator
from drf_spectacular.plumbing import normalize_result_object, sanitize_result_object
from drf_spectacular.settings import spectacular_settings

_generating = threading.Lock()  # the endpoints share one inspector, which remembers the view in hand


class _AllEndpoints(EndpointEnumerator):
    def get_api_endpoints(self, patterns: Any = None, prefix: str = "") -> Any:
        """Without the host's hooks, which are written to pick out the host's own endpoints."""
        return self._get_api_endpoints(patterns, prefix)


class _Generator(SchemaGenerator):
    endpoint_inspector_cls = _AllEndpoints


def openapi_document(patterns: list[Any], server: str) -> dict[str, Any]:
    """drf-spectacular's settings are global and the host's, so we build the root and leave them alone."""
    with _generating:
        generator = _Generator(patterns=patterns)
        paths = generator.parse(None, public=True)
        components = generator.registry.build({})
    inserted = spectacular_settings.SCHEMA_PATH_PREFIX_INSERT or ""
    document = {
        "openapi": spectacular_settings.OAS_VERSION,
        "info": {"title": "Provenance", "version": "1"},
        "servers": [{"url": server}],
        "paths": {path.removeprefix(inserted): operations for path, operations in paths.items()},
        "components": components,
    }
    return sanitize_result_object(normalize_result_object(document))
