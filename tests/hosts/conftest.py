from contextlib import contextmanager

import pytest
from django.core.cache import cache

from tests.end_to_end.conftest import browser


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.django_db(transaction=True, databases="__all__"))


@pytest.fixture(autouse=True)
def no_cached_permissions():
    cache.clear()


@pytest.fixture
def browse(live_server, admin_client, settings):
    @contextmanager
    def signed_in_at(path):
        session = {
            "name": "sessionid",
            "value": admin_client.cookies["sessionid"].value,
            "url": live_server.url,
        }
        with browser() as page:
            page.context.add_cookies([session])
            page.goto(live_server.url + path)
            yield page

    return signed_in_at
