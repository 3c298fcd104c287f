import json

import pytest

from agentops.sdk import Run, ToolError, playbook, tool
from agentops.testing import text, thinking
from tests.agentops.api.caller import faulty_fields, problem
from turns.models import BackgroundJob


def test_a_turn_shows_its_steps_with_their_results(api, engine, outside, sam, waiting):
    engine.approve(waiting)

    turn = api(sam).get(f"turns/{waiting.pk}").json()

    assert (turn["status"], turn["output_text"]) == ("completed", "Refunded 40 to Kim")
    assert [(each["tool"], each["mode"], each["status"]) for each in turn["items"]] == [
        ("get_order", "safe_readonly", "committed"),
        ("refund_order", "mutating", "committed"),
    ]
    assert turn["items"][1]["result"] == {"refunded": "40"}
    assert turn["items"][1]["idempotency_key"] == outside.entries("refunds")[0]["key"]


def test_a_model_step_shows_neither_thinking_nor_the_prompt(api, engine, model, sam):
    model.script([thinking("A private thought"), text("Hello")])
    turn = engine.run("support", "Hi")

    response = api(sam).get(f"turns/{turn.pk}")

    result = response.json()["items"][0]["result"]
    assert set(result) == {"text", "output", "repair", "answered_by", "stop_reason", "usage"}
    assert (result["text"], result["stop_reason"]) == ("Hello", "end_turn")
    assert b"private thought" not in response.content


def test_each_role_sees_only_the_turns_that_concern_it(api, engine, sam, sue, rita, olga, waiting):
    unreviewed = engine.run("refund", by=sue, order_id="missing", amount="1")
    sams, sues = str(waiting.pk), str(unreviewed.pk)

    assert api(sam).ids("turns") == api(rita).ids("turns") == [sams]
    assert api(sue).ids("turns") == [sues]
    assert api(olga).ids("turns") == [sues, sams]
    assert api(sue).ids("approvals") == []


@pytest.mark.parametrize(
    ("method", "suffix"), [("get", ""), ("get", "/events"), ("post", "/cancel"), ("post", "/retry")]
)
def test_a_colleagues_turn_seems_not_to_exist(api, sue, waiting, method, suffix):
    response = getattr(api(sue), method)(f"turns/{waiting.pk}{suffix}")

    assert problem(response) == (404, "not_found")


def test_cancelling_records_who_and_why_and_withdraws_the_request(api, rita, olga, waiting):
    assert problem(api(rita).post(f"turns/{waiting.pk}/cancel")) == (403, "forbidden")

    turn = api(olga).post(f"turns/{waiting.pk}/cancel", {"reason": "Not needed"}).json()

    events = api(olga).get(f"turns/{waiting.pk}/events").json()["results"]
    assert turn["status"] == "cancelled"
    assert ("olga", "Not needed") in [(each["actor"], each["note"]) for each in events]
    assert len(api(rita).ids("approvals?status=withdrawn")) == 1


def test_an_operator_retries_a_failed_turn(api, engine, sam, olga):
    faults = [ToolError("The printer is jammed.")]

    @tool(mode="safe_readonly")
    def check_printer() -> str:
        """Ask the printer how it is."""
        if faults:
            raise faults.pop()
        return "Ready"

    @playbook
    def printing(run: Run) -> str:
        return run.call(check_printer)

    engine.install(check_printer, printing)
    turn = engine.run("printing")
    path = f"turns/{turn.pk}/retry"

    assert problem(api(sam).post(path)) == (403, "forbidden")
    assert api(olga).post(path, {"reason": "Cleared"}).json()["status"] == "planned"
    engine.work(turn)
    assert turn.output_text == "Ready"
    assert problem(api(olga).post(path)) == (409, "not_retryable")


def test_a_large_result_is_downloaded_whole_by_those_who_may_see_its_turn(api, engine, sam, sue):
    page = "<script>x</script>" * 5000

    @tool(mode="safe_readonly")
    def fetch() -> str:
        """Fetch a page."""
        return page

    @playbook
    def fetching(run: Run) -> None:
        run.call(fetch)

    engine.install(fetch, fetching)
    [item] = api(sam).get(f"turns/{engine.run('fetching').pk}").json()["items"]

    download = api(sam).get(item["artifact_url"])

    assert json.loads(download.content) == page
    assert download["Content-Disposition"].startswith("attachment")
    assert problem(api(sue).get(item["artifact_url"])) == (404, "not_found")


def test_only_operators_see_jobs(api, sam, olga):
    job = BackgroundJob.objects.create(title="Export", handler="unused", result_text="[1]")

    assert api(olga).ids("jobs?status=queued") == [str(job.pk)]
    assert api(olga).get(f"jobs/{job.pk}").json()["result"] == [1]
    assert faulty_fields(api(olga).get("jobs?status=lost")) == ["status"]
    assert problem(api(sam).get("jobs")) == (403, "forbidden")
    assert problem(api(sam).get(f"jobs/{job.pk}")) == (403, "forbidden")
