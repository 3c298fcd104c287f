import codecs
import json

import pytest
from django.db import OperationalError

from agentops.api.resources import turns
from tests.agentops.api.caller import REFUND, faulty_fields, problem
from tools.base.limits import Limits
from turns.models import AgentTurn


def nested(depth):
    return b'{"input": {"a": ' + b"[" * depth + b"]" * depth + b"}}"


BODIES = {
    "cut short": (b'{"message": "Hi', "invalid_json", "line 1 column 13"),
    "NaN": (b'{"input": {"a": NaN}}', "invalid_json", "NaN is not a number"),
    "infinity": (b'{"input": {"a": -Infinity}}', "invalid_json", "Infinity is not a number"),
    "a key twice": (b'{"message": "a", "message": "b"}', "invalid_json", "'message' occurs twice"),
    "Latin-1": (b'{"message": "caf\xe9"}', "invalid_json", "not UTF-8"),
    "UTF-16": ('{"message": "Hi"}'.encode("utf-16"), "invalid_json", "Send it as UTF-8"),
    "raw NUL": (b'{"message": "a\0"}', "invalid_json", "control character"),
    "null": (b"null", "invalid", "must be a JSON object"),
    "a list": (b"[]", "invalid", "must be a JSON object"),
    "NUL": (b'{"message": "a\\u0000"}', "invalid", "message: The text holds a NUL"),
    "inner NUL": (b'{"input": {"a": ["\\u0000"]}}', "invalid", "input.a.0: The text holds a NUL"),
    "NUL key": (b'{"input": {"\\u0000": 1}}', "invalid", "input.⟨U+0000⟩: The text holds a NUL"),
    "surrogate": (b'{"message": "\\ud800"}', "invalid", "message: The text holds half"),
    "surrogate key": (b'{"input": {"\\udfff": 1}}', "invalid", "lone surrogate"),
    "deep": (nested(70), "invalid", "limits.json_depth"),
    "very deep": (nested(200_000), "invalid", "limits.json_depth"),
    "huge exponent": (b'{"input": {"a": 1e999999}}', "invalid", "more than 1000 digits"),
    "endless integer": (b'{"input": {"a": %s}}' % (b"9" * 5000), "invalid", "1000 digits"),
    "number as message": (b'{"message": 5}', "invalid", "message: This must be a string"),
    "list as input": (b'{"input": [1]}', "invalid", "input: This must be a JSON object"),
    "misspelt field": (b'{"mesage": "Hi"}', "invalid", "Did you mean 'message'?"),
    "large input": (b'{"input": {"a": "%s"}}' % (b"x" * 2**20), "too_large", "arguments_bytes"),
}


@pytest.mark.parametrize(("body", "code", "cause"), BODIES.values(), ids=BODIES)
def test_a_bad_body_gets_a_problem_that_names_the_cause(api, sam, body, code, cause):
    response = api(sam).post("agents/support/s", body)

    assert problem(response) == (400, code)
    assert cause in response.json()["detail"]
    assert not AgentTurn.objects.exists()


def test_a_body_saved_on_windows_is_read_like_any_other(api, sam):
    body = codecs.BOM_UTF8 + json.dumps(REFUND, indent=1).replace("\n", "\r\n").encode()

    assert api(sam).post("agents/refund/s", body).status_code == 202


def test_a_form_is_told_to_come_as_json(api, sam):
    form = "application/x-www-form-urlencoded"

    response = api(sam).post("agents/support/s", b"message=Hi", content_type=form)

    assert problem(response) == (415, "unsupported_media_type")


def test_an_oversize_body_is_refused_under_any_server(api, settings, sam):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    settings.LIMITS = Limits(request_bytes=10)

    assert problem(api(sam).post("agents/refund/s", REFUND)) == (413, "request_too_large")


@pytest.mark.parametrize(
    "path", ["", "turns/", "turns/7", "nothing", "turns/a%0Ab", "agents/a/b/c"]
)
def test_an_unknown_path_is_a_problem_and_no_redirect(api, sam, path):
    assert problem(api(sam).get(path)) == (404, "unknown_path")
    assert problem(api(sam).post(path)) == (404, "unknown_path")


def test_a_nul_in_a_path_is_a_problem(api, sam):
    assert problem(api(sam).get("agents/a%00b")) == (404, "unknown_agent")
    assert faulty_fields(api(sam).post("agents/refund/a%00b", REFUND)) == ["session"]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE", "OPTIONS", "BREW"])
def test_a_wrong_method_is_told_the_right_ones(api, sam, waiting, method):
    response = api(sam).client.generic(method, f"/api/v1/turns/{waiting.pk}")

    assert problem(response) == (405, "method_not_allowed")
    assert response["Allow"] == "GET, HEAD"


@pytest.mark.parametrize(
    ("error", "answer"),
    [
        (OperationalError("a secret"), (503, "database_unavailable")),
        (KeyError("a secret"), (500, "internal_error")),
    ],
)
def test_our_own_failure_is_a_problem_whose_cause_only_the_log_has(
    api, caplog, monkeypatch, sam, waiting, error, answer
):
    def fail(*_):
        raise error

    monkeypatch.setattr(turns, "find_turn", fail)

    response = api(sam).get(f"turns/{waiting.pk}")

    assert problem(response) == answer
    assert b"a secret" not in response.content
    assert "a secret" in caplog.text
