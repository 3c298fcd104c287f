"""The naming rules of docs/api.md, held against the schema, since a name can never be mended."""

import pytest

from tests.agentops.api.caller import faulty_fields
from tests.compatibility.surfaces import api as surface
from tests.compatibility.surfaces import snapshots

SURFACE = snapshots.read(surface)
OTHER_WORDS = {
    "revision": "version",
    "fault": "obstacle",
    "problem": "obstacle",
    "why_off": "obstacle",
    "words": "text or sentence",
    "finished_at": "ended_at",
    "has_next": "next",
}
TIMES_WITHOUT_AT = {"at", "deadline", "since", "until", "behind_since", "slot"}
LISTS = {
    route.removeprefix("GET /api/v1/"): shape["properties"]
    for route, each in SURFACE["routes"].items()
    if route.startswith("GET ")
    and (name := each["gives"].get("200 application/json", {}).get("$ref"))
    and "results" in (shape := SURFACE["schemas"][name])["properties"]
}


def fields():
    for schema, shape in SURFACE["schemas"].items():
        for name, field in shape.get("properties", {}).items():
            yield f"{schema}.{name}", name, field


def test_no_concept_has_a_second_name():
    assert {place: OTHER_WORDS[name] for place, name, _ in fields() if name in OTHER_WORDS} == {}


def test_a_time_is_named_as_one():
    times = {name for _, name, field in fields() if field.get("format") == "date-time"}
    assert {name for name in times if not name.endswith("_at")} == TIMES_WITHOUT_AT


def test_a_session_is_its_key_and_a_version_is_a_number():
    for place, name, field in fields():
        assert name != "session" or field.get("format") != "uuid", place
        assert name not in ("version", "seen_version") or field["type"] == "integer", place


def test_every_list_has_a_link_to_its_next_page():
    assert [
        path for path, each in LISTS.items() if each.get("next", {}).get("format") != "uri"
    ] == []


@pytest.mark.parametrize("query", ["colour=red", "q=a&q=b"])
def test_no_list_ignores_a_parameter(api, root, query):
    caller = api(root)
    for path in (each for each in LISTS if "{" not in each):
        assert faulty_fields(caller.get(f"{path}?{query}")) == [query.partition("=")[0]], path


def test_only_true_and_false_are_booleans(api, engine, olga):
    memory = {"agent": "support", "text": "Shut on Monday", "private": "no"}
    assert faulty_fields(api(olga).post("memories", memory)) == ["private"]
