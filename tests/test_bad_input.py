"""Input that no database can hold gets a refusal, at every address."""

import json
import re

import pytest
from django.urls import URLResolver, get_resolver

from provenance_plugin import api
from provenance_plugin.models import Flag

HUGE = [2**63, 10**30]
BAD_VALUES = [*HUGE, -(2**63) - 1, 1e308, "\0", "a\ud800", "²", ["\udfff"], {"\ud800": 1}, None, ""]
FORM_FIELDS = """asset assets others case flag family before after anchor revision kind outcome action
    note reason rights_holder licence_note found_where found_on state standing source object_id q format show
    next assignee"""


def addresses(patterns=None, prefix="/"):
    """Ours, with `{}` for each id."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from addresses(entry.url_patterns, path)
        elif path.startswith(("/api/", "/admin/provenance_plugin/")) and "?P<" not in path:
            yield re.sub("<.*?>", "{0}", path)


@pytest.fixture
def ids(assets, photos, drain, admin_client):
    api.protect(photos["master.jpg"].image)
    drain()
    admin_client.raise_request_exception = False
    return {
        "asset": assets["crop.jpg"].pk,
        "flag": Flag.objects.first().pk,
        "case": Flag.objects.first().case_id,
    }


def test_an_id_too_large_for_a_column_is_not_found(ids, admin_client):
    with_ids = [address for address in addresses() if "{0}" in address]
    assert len(with_ids) > 20
    for address in with_ids:
        for number in HUGE:
            methods = (admin_client.get, admin_client.post, admin_client.delete)
            statuses = {send(address.format(number)).status_code for send in methods}
            assert statuses - {405} == {404}, address


@pytest.mark.parametrize("value", [2**63, f"{2**63}:{2**63}", "\0"])
def test_no_field_of_a_query_or_a_form_causes_an_error(ids, admin_client, value):
    for address in addresses():
        address = address.format(next((key for name, key in ids.items() if f"/{name}" in address), 1))
        for fields in (dict.fromkeys(FORM_FIELDS.split(), value), {"asset": value, "flag": value}):
            for send in (admin_client.get, admin_client.post):
                assert send(address, fields).status_code < 500, (address, fields)


def test_no_value_in_a_json_body_causes_an_error(ids, admin_client):
    bodies = {
        "/api/cases/": {"asset": ids["asset"], "rights_holder": "", "licence_note": ""},
        "/api/corrections/": {"kind": "original", "asset": ids["asset"], "others": [], "reason": ""},
        f"/api/flags/{ids['flag']}/decide/": {"outcome": "licensed", "revision": 999, "note": ""},
    }
    for address, body in bodies.items():
        for name in body:
            for value in BAD_VALUES:
                reply = admin_client.post(address, json.dumps(body | {name: value}), "application/json")
                assert reply.status_code < 500, (address, name, value)
        for depth in (20, 900, 100_000):
            nested = '{"kind": ' + "[" * depth + "]" * depth + "}"
            reply = admin_client.post(address, nested, "application/json")
            assert (reply.status_code, "nested" in reply.json()["detail"]) == (400, True)


def test_a_charset_cannot_bring_in_a_lone_surrogate(ids, admin_client):
    utf7 = "application/x-www-form-urlencoded; charset=utf-7"
    reply = admin_client.generic("POST", "/admin/provenance_plugin/case/protect/", b"note=%2B2AA-", utf7)
    assert reply.status_code == 400
    assert admin_client.generic("GET", "/api/flags/?state=%2B2AA-", b"x", utf7).status_code == 400
