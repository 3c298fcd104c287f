"""Failures, jobs, pauses, circuits and workers."""

import json
import uuid

import pytest
from django.db.models.functions import Now

from agentops.sdk import ToolError
from tests.agentops.api.caller import Caller, problem
from tests.agentops.console.pages import post, turn_path, visit
from tests.agentops.console.test_lists import count_queries
from tests.agentops.trouble import MARKUP
from tests.support.engine import LONG_AGO
from turns.actions.pause import pause
from turns.actions.retry import retry
from turns.jobs.queue import enqueue_job
from turns.models import AgentTurn, BackgroundJob, Pause

FAILURES, PAUSES, WORKERS = "/admin/failures/", "/admin/pauses/", "/admin/workers/"
CAUSE = f"{FAILURES}cause/?status=failed&code=tool_error&source=tool:read_prices"
NOTHING = uuid.UUID(int=0)


def test_failures_are_grouped_by_cause_the_largest_first(trouble, olga):
    assert "No turns yet" in visit(olga, FAILURES).text
    trouble.failures(1, "read_stock")
    trouble.failures(3)
    first, second = visit(olga, FAILURES).rows
    assert first.startswith("The tool refused tool:read_prices")
    assert "Failed 3 turns" in first
    assert "tool:read_stock" in second


def test_a_completed_turn_with_a_failed_step_is_not_hidden(engine, refund, olga):
    def refuse() -> None:
        raise ToolError("No.")

    turn, _ = engine.attempt(refuse, mode="safe_readonly")
    engine.approve(refund)
    page = visit(olga, FAILURES)
    assert "All clear" in page["causes"].text
    [row] = page.follow("The tool refused").rows
    assert turn.reference in row


def test_a_bulk_retry_leads_to_a_job_that_reports_on_each_turn(
    transactional_db, engine, trouble, olga
):
    first, second = trouble.failures(2)
    cause = visit(olga, turn_path(first)).follow("See all turns with this cause")
    job = cause.press("Retry 2 turns", reason="Unlocked")
    assert job["status"].text == "Queued"
    retry(second.pk, actor=olga)
    trouble.is_mended = True
    trouble.run_jobs()
    engine.work()

    job = visit(olga, job.path)

    assert job["progress"].text == "Progress 2 of 2, 1 refused"
    assert job.rows == [
        f"Audit {second.reference} Refused This turn has moved on since it was chosen. Completed",
        f"Audit {first.reference} Done Completed",
    ]
    assert "Unlocked" in visit(olga, turn_path(first))["timeline"].text
    assert cause.press("Retry 2 turns", reason="Again").status == 409


def test_a_bulk_action_takes_no_turn_that_was_not_shown(trouble, olga):
    shown = trouble.failures(2)
    page = visit(olga, CAUSE)
    trouble.failures(1)

    updated = visit(olga, page["connection"].get("data-page"))
    assert updated["newer"].text.startswith("1 turn has come or changed since you opened")
    assert "Retry 3 turns" in visit(olga, CAUSE)["verbs"].text
    forgot_the_reason = page.press("Retry 2 turns")
    for each in (page, updated, forgot_the_reason):
        BackgroundJob.objects.all().delete()
        each.press("Retry 2 turns", reason="Unlocked")
        taken = json.loads(BackgroundJob.objects.get().arguments_text)["turns"]
        assert [key for key, _ in taken] == [str(turn.pk) for turn in shown]

    AgentTurn.objects.update(updated_at=LONG_AGO)  # As from a worker whose clock is behind.
    assert page.press("Retry 2 turns", reason="Unlocked").status == 409
    assert post(olga, CAUSE, {"verb": "retry", "reason": "x", "seen_last_at": "soon"}).status == 400


def test_the_api_can_bind_a_bulk_action_to_the_cause_as_it_was_listed(trouble, olga):
    trouble.failures(1)
    caller = Caller(olga)
    [listed] = caller.get("causes").json()["results"]
    trouble.failures(1)
    sent = {name: listed[name] for name in ("status", "code", "source")}
    sent |= {"reason": "x", "seen_count": listed["count"]}
    assert problem(caller.post("causes/retry", sent)) == (409, "cause_grew")
    job = caller.post("causes/retry", sent | {"seen_last_at": listed["last_at"]}).json()
    assert job["title"] == "Retry 1 turn: tool_error"


def test_turns_at_a_limit_can_be_cancelled_together_but_not_retried(
    transactional_db, trouble, olga
):
    turn = trouble.step_limit()
    page = visit(olga, FAILURES).follow("Reached its step limit")
    assert [button.text for button in page["verbs"].all("button")] == ["Cancel 1 turn"]
    page.press("Cancel 1 turn", reason="Runaway")
    trouble.run_jobs()
    turn.refresh_from_db()
    assert turn.status == "cancelled"


@pytest.mark.parametrize(
    "sent", [{"verb": "retry"}, {"verb": "cancel", "reason": "x"}, {"reason": "x"}, {}]
)
def test_a_bulk_action_needs_a_reason_and_a_verb_that_fits(trouble, olga, sent):
    trouble.failures(1)
    shown = visit(olga, CAUSE).fields("Retry 1 turn")
    assert post(olga, CAUSE, shown | sent).status == 400
    assert not BackgroundJob.objects.exists()


@pytest.mark.parametrize("query", ["", "status=odd&code=x", "status=%00&code=%00"])
def test_a_cause_that_cannot_exist_is_not_found(olga, query):
    assert visit(olga, f"{FAILURES}cause/?{query}").status == 404


def test_a_failed_job_says_why_and_can_be_retried(transactional_db, trouble, home, olga):
    enqueue_job("Export", "tests.agentops.trouble.fails_until_mended", flag="mended")
    trouble.run_jobs()
    page = visit(olga, "/admin/jobs/").follow("Export")
    assert "The export folder is missing." in page["error"].text

    (home / "mended").touch()
    assert page.press("Retry this job")["status"].text == "Queued"
    trouble.run_jobs()
    assert "Exported 3" in visit(olga, page.path)["progress"].text
    assert "Only a job that failed" in page.press("Retry this job").text


@pytest.mark.parametrize(
    ("what", "words"),
    [
        ("writes", "all writes"),
        ("tool:refund_order", "the tool refund_order"),
        ("agent:refund", "the agent refund"),
    ],
)
def test_a_pause_holds_turns_and_is_announced_until_it_is_resumed(
    engine, outside, refund, sam, olga, what, words
):
    visit(olga, PAUSES).press("Pause now", what=what, reason="Double charges")
    engine.approve(refund)
    seen = visit(sam, turn_path(refund))
    assert f"olga paused {words} just now. Double charges" == seen["paused"].text
    assert f"Waiting for an operator to resume {words}." in seen["wait"].text
    page = visit(olga, PAUSES)
    assert "Holds 1 turn" in page["in-force"].text
    assert outside.refunds == []

    page = page.press("Resume")

    engine.work()
    assert len(outside.refunds) == 1
    assert "resumed by olga" in page["history"].text
    assert page["paused"].text == ""


@pytest.mark.parametrize("what", ["tool:nothing", "\x00", ""])
def test_only_what_exists_can_be_paused(engine, olga, what):
    assert post(olga, PAUSES, {"what": what}).status == 400
    assert not Pause.objects.exists()


def test_an_agents_page_offers_to_pause_that_agent(engine, olga):
    page = visit(olga, "/admin/agents/refund/").follow("Pause…")
    assert page.fields("Pause now")["what"] == "agent:refund"


def test_an_open_circuit_shows_why_and_can_be_probed(engine, trouble, olga):
    held = trouble.outage()
    waiting = visit(olga, turn_path(held))["wait"].text
    assert "Waiting for the tool step to recover." in waiting
    assert "The next probe is due in" in waiting
    page = visit(olga, PAUSES)
    assert "The tool step Open The carrier is down. Holds 1 turn" in page["circuits"].text

    trouble.is_mended = True
    page.press("Probe now")

    engine.work(held)
    assert held.status == "completed"


def test_only_an_operator_acts(trouble, sam, rita, ada, olga):
    trouble.failures(1)
    paused, job = pause("writes", actor=olga), enqueue_job("Export", "nothing")
    forms = {
        CAUSE: {"verb": "retry", "reason": "x"},
        PAUSES: {"what": "agent:refund"},
        f"{PAUSES}{paused.pk}/resume/": {},
        "/admin/services/tool:step/probe/": {},
        f"/admin/jobs/{job.pk}/retry/": {},
    }
    for user in (sam, rita, ada):
        assert {post(user, path, sent).status for path, sent in forms.items()} == {403}
        assert visit(user, f"/admin/jobs/{job.pk}/").status == 403


@pytest.mark.parametrize(
    "path", [f"pauses/{NOTHING}/resume/", f"jobs/{NOTHING}/retry/", "services/%00/probe/"]
)
def test_acting_on_what_does_not_exist_is_not_found(olga, path):
    assert post(olga, f"/admin/{path}").status == 404


def test_the_workers_page_warns_unless_a_cluster_is_alive(trouble, olga):
    trouble.cluster(host="frozen", seen_at=LONG_AGO)
    trouble.cluster(host="retired", stopped_at=Now())
    assert all("no-worker" in visit(olga, path) for path in (WORKERS, "/admin/"))

    trouble.cluster(host="working", restarts=2)

    page = visit(olga, WORKERS)
    assert "no-worker" not in page
    assert "Workers alive 4 Busy 1" in page["load"].text
    rows = {row.split()[0]: row for row in page.rows}
    assert "1 of 4 busy 2 restarts" in rows["working"]
    assert ("Silent" in rows["frozen"], "Stopped" in rows["retired"]) == (True, True)


def test_a_due_turn_says_why_no_worker_has_it(engine, trouble, olga):
    turn = engine.submit("refund", order_id="1", amount="5")

    def said():
        return visit(olga, turn_path(turn))["wait"].text

    assert said().startswith("Waiting for a worker, and none is running.")
    trouble.cluster(busy=4)
    assert said().startswith("Waiting for a worker. All are busy.")
    AgentTurn.objects.update(state_version=99)
    assert said().startswith("Waiting for a newer worker.")
    assert "1 turn needs a newer worker." in visit(olga, WORKERS)["too-new"].text
    trouble.cluster(state_version=99)
    assert said() == "Waiting for a worker. See Workers."


def test_the_operators_home_counts_each_kind_of_trouble(trouble, olga):
    trouble.of_every_kind()
    trouble.outage()
    assert (
        "Failed in 24 hours 1 Outcome unknown 1 Workers alive 4 Outages 1 Pauses 1 "
        "Open questions 1 Failed jobs 0"
    ) in visit(olga, "/admin/")["for-operator"].text


@pytest.mark.parametrize(
    "path", ["/admin/", "/admin/unknown/", "/admin/questions/", FAILURES, CAUSE, PAUSES, WORKERS]
)
def test_a_lists_queries_do_not_grow_with_its_rows(trouble, olga, path):
    def queries_after_adding(count):
        for _ in range(count):
            trouble.of_every_kind()
            trouble.failures(1)
        return count_queries(olga, path)

    assert queries_after_adding(1) == queries_after_adding(2)


def test_what_people_and_tools_wrote_stays_text(trouble, olga):
    doubted, item = trouble.doubt()
    trouble.failures(1)
    asking, question = trouble.question(text=MARKUP, to="olga")
    paths = [FAILURES, CAUSE, "/admin/unknown/", f"/admin/unknown/{item.pk}/", "/admin/"]
    paths += [turn_path(doubted), turn_path(asking), f"/admin/questions/{question.pk}/"]
    pages = [visit(olga, path) for path in paths]
    pages.append(visit(olga, f"{FAILURES}cause/", {"status": "failed", "code": f"x{MARKUP}"}))
    pages.append(visit(olga, PAUSES).press("Pause now", reason=MARKUP))
    for page in pages:
        assert MARKUP in page.text
        assert MARKUP not in page.html
        assert not [each for each in page.root.all() if each.get("style")]
