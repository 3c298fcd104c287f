import io
import json
import re

import pytest
from django.core.management import call_command
from django.db import IntegrityError, transaction

from approvals.audit.blanks import ERASED
from approvals.models import ApprovalRequest, TrailEntry
from approvals.people.accounts import set_groups
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import client_of, request_path, turn_path, visit
from tests.agentops.walk.walking import http_routes
from tests.support.batches import previewed, statuses
from tests.support.people import UserFactory
from tests.support.talking import answering, set_window
from tests.support.verifying import faults_in_turn
from tests.turns.figures.story import figures
from tests.turns.retention import story
from tests.turns.retention.story import CANARY, places_of, remembered, sweep
from tools.base.errors import Conflict, Forbidden, NotFound
from turns.actions.collaborate import comment
from turns.actions.follow_up import follow_up
from turns.actions.replay import start_replay
from turns.actions.retry import retry
from turns.actions.rotate_keys import rewrap_sessions
from turns.actions.signal import send_signal
from turns.audit.signing import sign_all
from turns.batches.steering import retry_batch
from turns.engine.events import record
from turns.engine.locks import changing
from turns.models import (
    AgentTurn,
    Artifact,
    Event,
    Question,
    SessionContext,
    Summary,
)
from turns.models.replay import Script
from turns.models.retention import Erasure, LegalHold
from turns.reports.figures.filling import start_over
from turns.retention import erasing, wiping
from turns.retention.erasing import erase_person, erase_session
from turns.retention.holds import place_hold, release_hold

REFUND = {"order_id": "1", "amount": "40"}
PLANTED = {
    "approvals_approvaldecision": "reason",
    "approvals_approvalrequest": "arguments_text facts_text summary target amount currency",
    "turns_agentevent": "note",
    "turns_agentplanitem": "summary proposed_text arguments_text result_text error",
    "turns_agentturn": "message input_text brief_text output_text error idempotency_key",
    "turns_artifact": "name content",
    "turns_backgroundjob": "arguments_text report_text",
    "turns_delivery": "error",
    "turns_draft": "text",
    "turns_evalcase": "message input_text script_text",
    "turns_evalresult": "findings",
    "turns_memory": "text folded_text",
    "turns_pinnednote": "text",
    "turns_question": "text answer_text refusal",
    "turns_replay": "script_text",
    "turns_requestpreview": "text",
    "turns_sentprompt": "parts_text",
    "turns_sessioncontext": "key",
    "turns_signal": "payload_text idempotency_key",
    "turns_unknownattempt": "late_result_text late_error",
}


def refunded(engine, **options):
    turn = engine.run("refund", **REFUND, **options)
    engine.approve(turn)
    return turn


def erased(turn, actor):
    return erase_session(turn.session_id, actor=actor, reason="Ticket 7")


def blockers(turn, actor):
    found = erasing.preview(erasing.session_extent(turn.session_id, actor))
    return [each.code for each in found.blockers]


def answers_about(user, folders):
    """The status and text of every GET route in these folders, for each of the folder's records."""
    browser, api = client_of(user), Caller(user).client
    browser.raise_request_exception = False
    for route in sorted(set(http_routes())):
        found = re.fullmatch(r"/(?:admin|api/v1)/([^*]+)/\*[^*]*", route)
        for record_ in folders.get(found[1], []) if found else []:
            path = route.replace("*", str(record_.pk))
            response = (api if "/api/" in path else browser).get(path)
            yield path, response.status_code, response.getvalue().decode(errors="replace")


def test_no_column_of_any_table_keeps_an_erased_session_and_its_record_still_verifies(
    engine, model, settings, olga, ravi, ada, root, tmp_path
):
    told, other = story.tell(engine, model, settings, olga, ravi), refunded(engine)
    session, scan = told.session, Artifact.objects.filter(role="file").first()
    secrets = [session.salt, session.wrapped_key, scan.sha256]
    planted = {f"{table}.{each}" for table, names in PLANTED.items() for each in names.split()}
    assert planted <= places_of(CANARY)
    sign_all()
    before = figures()

    erasure = erased(told.turn, ada)

    assert erasure.finished_at
    assert [places_of(each) for each in (CANARY, *secrets)] == [set()] * 4
    turns = AgentTurn.objects.exclude(pk=other.pk)
    assert [turn.events.last().type for turn in turns] == ["content_erased"] * 6
    assert other.items.last().arguments["amount"] == "40"
    entry = TrailEntry.objects.get(seq=erasure.entry)
    assert (entry.type, entry.actor, entry.subject) == ("session_erased", ada, str(session.pk))

    assert sign_all() == []
    call_command("verify", stdout=io.StringIO())
    call_command("export", told.turn.reference, out=str(bundle := tmp_path / "bundle.jsonl"))
    call_command("verify", str(bundle), stdout=io.StringIO())
    assert json.loads(bundle.read_text().splitlines()[1])["erased_at"]
    start_over()
    assert figures() == before
    rewrap_sessions()
    request = told.turn.links.first().request
    for path in (
        turn_path(told.turn),
        request_path(request),
        f"/admin/conversations/{session.pk}/",
    ):
        assert "was erased" in visit(root, path).text, path


@pytest.mark.slow
def test_every_page_and_route_about_an_erased_session_answers(
    engine, model, settings, olga, ravi, root
):
    told = story.tell(engine, model, settings, olga, ravi)
    session = told.session
    erased(told.turn, root)
    items = told.turn.items.all()
    requests = ApprovalRequest.objects.filter(link__turn=told.turn)
    folders = {
        "turns": [told.turn, told.replay, *told.turn.children.all()],
        **dict.fromkeys(["requests", "approvals"], requests),
        **{name: [session] for name in ("conversations", "sessions", "retention/sessions")},
        **dict.fromkeys(["items", "audit/why", "unknown", "prompts"], items),
        "dashboard/duplicates": told.turn.items.exclude(grant=None),
        "evals/new": [told.turn],
        "questions": Question.objects.all(),
        "artifacts": Artifact.objects.all(),
        "jobs": [told.job],
    }
    answers = list(answers_about(root, folders))
    assert len(answers) > 80
    assert [path for path, status, _ in answers if status >= 500] == []
    own_pages = r".*/(turns|requests|approvals|conversations|sessions|questions|artifacts)/[^/]+/?"
    silent = [path for path, _, text in answers if "erased" not in text]
    assert [path for path in silent if re.fullmatch(own_pages, path)] == []
    lists = ("turns/", "mine/", "inbox/", "audit/", "audit/csv/", "failures/", "questions/")
    for path in (*lists, f"turns/{told.failed.pk}/", f"turns/{told.failed.pk}/retry/"):
        assert client_of(root).get(f"/admin/{path}").status_code == 200, path


def test_a_summary_and_a_services_last_error_go_too(engine, model, settings, ada):
    def broken() -> str:
        raise ValueError(CANARY)

    set_window(settings, 2500)
    answering(model)
    while not Summary.objects.exists():
        turn = engine.run("support", "word " * 300, session="chat")
    failed, _ = engine.attempt(broken, mode="safe_readonly")
    assert "turns_service.last_error" in places_of(CANARY)
    erased(turn, ada)
    erased(failed, ada)
    assert places_of(CANARY) == places_of("word word") == set()
    assert Summary.objects.first().item.result is None


def test_a_persons_sessions_batches_uploads_and_memories_go_and_nobody_elses(
    engine, sam, sue, ada, root
):
    engine.install(story.read_up, story.errand)
    batch = story.batch_of(engine, sam)
    draft = previewed(sam, f"topic\n{CANARY}\n", "errand").batch
    story.scan_of(sam), remembered(user=sam)
    engine.run("errand", topic="Sue's own", by=sue), remembered(user=sue, text="Sue's own")
    theirs = places_of("Sue's own")
    tables = {each.partition(".")[0].removeprefix("turns_") for each in places_of(CANARY)}
    assert tables >= {"batch", "batchrow", "batchentry", "upload", "memory"}

    erasure = erase_person(sam.pk, actor=ada, reason="Ticket 7")
    sweep()

    assert (places_of(CANARY), places_of("Sue's own")) == (set(), theirs)
    assert list(sam.batches.all()) == [batch] != [draft]
    assert TrailEntry.objects.get(seq=erasure.entry).subject == "sam"
    assert statuses(batch) == ["done", "cancelled", "invalid"]
    with pytest.raises(Conflict, match="no failed row"):
        retry_batch(batch.pk, actor=sam)
    answers = {path: rest for path, *rest in answers_about(root, {"batches": [batch]})}
    assert max(status for status, _ in answers.values()) < 500
    shown = [path for path, (status, _) in answers.items() if status == 200]
    silent = [path.split("/")[-2] for path in shown if "erased" not in answers[path][1]]
    assert (len(shown) >= 5, set(silent) <= {"cancel", "retry"}) == (True, True)
    with pytest.raises(Conflict, match="nothing left"):
        erase_person(sam.pk, actor=ada, reason="Again")


def test_a_batch_loses_one_row_with_its_session_and_the_rest_with_its_last(engine, sam, ada):
    engine.install(story.read_up, story.errand)
    batch = story.batch_of(engine, sam)
    done, failed, _invalid = batch.rows.order_by("number")
    erased(done.turn, ada)
    assert [CANARY in row.cells_text for row in batch.rows.order_by("number")] == [0, 1, 1]
    erased(failed.turn, ada)
    erased(failed.replaced.get().turn, ada)
    assert places_of(CANARY) == set()


def test_an_erased_session_takes_nothing_more_and_its_key_is_free(engine, sam, rita, olga, ada):
    engine.install(story.read_up, story.errand, story.pay)
    engine.rules({"tool": "refund_order", "effect": "allow"})
    allowed = engine.run("refund", **REFUND)
    turn = engine.run("errand", session="mine", topic="locked")
    erased(turn, ada), erased(allowed, ada)
    gone = SessionContext.objects.get(pk=turn.session_id)
    copy = {"actor": olga, "message": "", "input_text": "{}", "brief": turn.brief, "source": turn}
    for attempt in (
        lambda: retry(turn.pk, actor=olga),
        lambda: follow_up(gone.pk, actor=sam, input={"topic": "More"}),
        lambda: engine.submit("errand", session=gone.key, topic="More"),
        lambda: send_signal(turn.pk, "news", actor=sam, payload="More"),
        lambda: comment(allowed.links.get().request_id, actor=sam, text="More"),
        lambda: start_replay(turn.version, Script(), **copy),
        lambda: place_hold(actor=ada, session=str(gone.pk), reason="More"),
    ):
        with pytest.raises(Conflict, match="was erased"):
            attempt()
    again = engine.run("errand", session="mine", topic="Afresh")
    assert (again.output_text, again.position) == ("Afresh", 1)


def test_only_an_event_excuses_missing_content_and_it_excuses_no_more(engine, ada):
    with transaction.atomic():
        turn = refunded(engine)
        turns = AgentTurn.objects.filter(pk=turn.pk)
        SessionContext.objects.update(erased_at=turn.ended_at, salt="")
        wiping._blank(turns)
        assert "The message is not as recorded" in faults_in_turn(turn)[0]

        with changing(turn.pk) as locked:
            record(locked, Event.CONTENT_ERASED, erasure="made up", entry=1)
        [fault] = faults_in_turn(turn)
        assert "The order to erase is not as recorded" in fault
        transaction.set_rollback(True)

    erased(turn := refunded(engine), ada)
    for change, cause in (
        (lambda: turn.items.update(result_text='"Forged"'), "content in turns_agentplanitem"),
        (lambda: turn.items.update(status="failed"), "The status of step"),
        (lambda: AgentTurn.objects.update(requester=ada), "The requester"),
    ):
        with transaction.atomic():
            change()
            assert cause in faults_in_turn(turn)[0]
            transaction.set_rollback(True)


def test_the_triggers_let_a_request_take_its_blank_values_and_no_others(engine, ada):
    erased(refunded(engine), ada)
    place_hold(actor=ada, person="sam", reason="Case 1")
    requests = ApprovalRequest.objects.filter(is_erased=True)
    assert requests.get().summary == ERASED
    pending = ApprovalRequest.objects.filter(pk=engine.request(engine.run("refund", **REFUND)).pk)
    for change in (
        lambda: pending.update(arguments_text="{}", is_erased=True),
        lambda: requests.update(arguments_text='{"amount":"1"}'),
        lambda: requests.update(arguments_text=""),
        lambda: requests.update(summary="Refund 1"),
        lambda: requests.update(amount="1"),
        lambda: requests.update(action_hash=""),
        lambda: requests.update(terms_text="{}"),
        lambda: Erasure.objects.update(reason=""),
        lambda: LegalHold.objects.all().delete(),
    ):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change()


def test_unfinished_turns_doubts_and_open_totals_block_it(engine, ada, olga, clock):
    def hang_up() -> str:
        raise OSError

    waiting = engine.run("refund", **REFUND)
    assert blockers(waiting, ada) == ["unfinished_turns"]
    doubted, _ = engine.attempt(hang_up)
    assert blockers(doubted, ada) == ["unfinished_turns", "outcome_unknown"]

    engine.approve(waiting)
    total = {"total": "amount", "op": ">", "value": 50, "window_seconds": 3600}
    engine.rules({"tool": "refund_order", "effect": "deny", "when": [total]})
    with pytest.raises(Conflict, match="Rule 1") as refusal:
        erased(waiting, ada)
    assert (refusal.value.code, Erasure.objects.count()) == ("counted_in_total", 0)

    clock.advance(seconds=3601)
    erased(waiting, ada)
    engine.rules(
        {"tool": "refund_order", "effect": "deny", "when": [total | {"window_seconds": 9999}]}
    )
    assert engine.run("refund", **REFUND).status == "awaiting_approval"


def test_admins_erase_in_their_teams_and_a_person_only_from_all_of_them(engine, sam, olga, ada):
    set_groups(sam, ["desk"])
    engine.publish_agent("desk", tools=[], team="desk")
    turn = engine.submit("desk", "Hello")
    for actor, refusal in ((olga, Forbidden), (ada, NotFound)):
        with pytest.raises(refusal):
            erased(turn, actor)
    with pytest.raises(Forbidden, match="every agent's team"):
        erase_person(sam.pk, actor=ada, reason="Ticket 7")
    set_groups(insider := UserFactory(holds=["admin"]), ["desk"])
    with pytest.raises(Conflict, match="has not ended"):
        erase_person(sam.pk, actor=insider, reason="Ticket 7")


def test_a_crash_or_a_hold_half_way_leaves_a_sound_record_and_a_worker_goes_on(
    engine, sam, ada, monkeypatch
):
    engine.install(story.read_up, story.errand)
    turns = [engine.run("errand", topic=CANARY) for _ in range(4)]
    remembered(user=sam)
    blank, calls = wiping._blank, []

    def die_in_the_third(turns):
        calls.append(blank(turns))
        if len(calls) == 3:
            raise SystemExit

    monkeypatch.setattr(wiping, "TURNS_AT_ONCE", 1)
    monkeypatch.setattr(wiping, "_blank", die_in_the_third)
    with pytest.raises(SystemExit):
        erase_person(sam.pk, actor=ada, reason="Ticket 7")
    left = AgentTurn.objects.filter(output_text=CANARY)
    assert (left.count(), [faults_in_turn(turn) for turn in turns]) == (2, [[]] * 4)

    hold = place_hold(actor=ada, session=left[0].reference, reason="Case 1")
    later = engine.run("errand", topic="Begun since")
    sweep()
    assert (left.count(), Erasure.objects.unfinished().count()) == (2, 1)

    release_hold(hold.pk, actor=ada)
    sweep()
    later.refresh_from_db()
    assert (places_of(CANARY), Erasure.objects.unfinished().count()) == (set(), 0)
    assert later.output_text == "Begun since"
