import io
import json

import pytest
from django.db import transaction
from pydantic import ValidationError

from agentops.sdk import File, Run, playbook
from agentops.testing import call
from tests.agentops.api.caller import Caller
from tests.agentops.console.pages import request_path, turn_path, visit
from tests.support.talking import said
from tests.support.verifying import faults_in_turn
from tests.turns.retention import story
from tests.turns.retention.story import pay, read_up, remembered, scan_of, sweep
from tools.base import clock as product_clock
from tools.base.errors import Conflict, Invalid
from turns.actions.cancel import cancel
from turns.actions.replay import fork
from turns.actions.retry import retry
from turns.audit.exporting import export_turn
from turns.models import AgentTurn, Artifact, BackgroundJob, SessionContext
from turns.models.memory import Memory
from turns.models.retention import Erasure
from turns.retention import expiry, rounds
from turns.retention.erasing import erase_session
from turns.retention.planning import LANE, Sweeper
from turns.retention.settings import RetentionSettings


@playbook
def heavy(run: Run, scan: File) -> None:
    run.call(read_up, topic="page ", times=9000)
    run.call(pay, payee="Kim")
    run.call(read_up, topic="locked")


def kept():
    return Artifact.objects.filter(expired_at=None).count()


def test_an_expired_artifact_is_gone_and_all_that_needed_it_say_so(
    engine, sam, olga, clock, lifetimes
):
    engine.install(read_up, pay, heavy)
    turn = engine.run("heavy", scan=(scan := scan_of(sam)))
    request = engine.request(turn)
    lifetimes(artifact_days=2)
    clock.advance(days=2, seconds=1)
    sweep()
    assert kept() == 3  # The turn still waits, and needs them.

    engine.approve(turn)
    sweep()
    assert (turn.status, kept(), story.places_of("page " * 1000)) == ("failed", 0, set())
    assert engine.events(turn)[-3:] == ["artifact_expired"] * 3
    for attempt in (retry, fork):
        with pytest.raises(Conflict, match="expired") as refusal:
            attempt(turn.pk, actor=olga)
        assert refusal.value.code == "artifact_expired"
    with pytest.raises(Invalid, match="Upload it again"):
        engine.submit("heavy", scan=scan)

    result, picture = (turn.artifacts.get(role=role) for role in ("result", "preview"))
    for path in (
        turn_path(turn, f"artifacts/{result.pk}"),
        request_path(request, f"pictures/{picture.pk}"),
        f"/admin/requests/files/{scan['sha256']}/",
    ):
        page = visit(sam, path)
        assert (page.status, "has expired" in page.text) == (409, True)
    assert Caller(sam).get(f"artifacts/{result.pk}").json()["code"] == "artifact_expired"
    assert "expired" in visit(olga, request_path(request))
    assert visit(olga, turn_path(turn)).status == 200
    export_turn(turn.pk, bundle := io.BytesIO(), actor=olga)
    assert json.loads(bundle.getvalue().splitlines()[3])["result_expired_at"]

    with transaction.atomic():
        turn.items.filter(ordinal=1).update(result_text='"Forged"')
        assert "What the artifact left" in faults_in_turn(turn)[0]
        transaction.set_rollback(True)


def test_an_artifact_that_is_marked_expired_without_an_event_is_a_fault(engine, sam):
    engine.install(read_up, pay, heavy)
    turn = engine.run("heavy", scan=scan_of(sam))
    with transaction.atomic():
        Artifact.objects.update(content=b"", sha256="", expired_at=product_clock.now())
        assert len(faults_in_turn(turn)) == 3
        transaction.set_rollback(True)


def test_a_later_turn_is_told_that_a_file_or_a_result_is_no_longer_kept(
    transactional_db, engine, model, sam, clock, lifetimes
):
    engine.install(read_up)
    engine.publish_agent("reader", tools=["read_up"])
    model.script(call("read_up", {"topic": "page ", "times": 9000}), "Read.")
    first = engine.run("reader", "Read.", session="s", attachments=[scan_of(sam, "Invoice")])
    lifetimes(artifact_days=1)
    clock.advance(days=2)
    Sweeper().sweep_if_due()
    engine.run_jobs()
    result = first.artifacts.get(role="result")
    model.script(call("read_artifact", {"artifact_id": str(result.pk)}), "It is gone.")
    assert engine.run("reader", "Again.", session="s").status == "completed"
    assert "It is no longer kept." in said(model.requests[-1])
    assert "expired" in model.results()[-1]["content"]


def test_a_session_expires_from_its_last_turn_unless_a_write_is_in_doubt(
    engine, sam, ada, clock, lifetimes
):
    def hang_up() -> str:
        raise OSError

    engine.install(read_up, story.errand)
    idle, _ = (engine.run("errand", topic="Hello", session=key) for key in ("idle", "busy"))
    doubted, _ = engine.attempt(hang_up)
    cancel(doubted.pk, actor=sam)
    engine.work(doubted)
    remembered(idle, user=sam)
    clock.advance(days=20)
    engine.run("errand", topic="Hello", session="busy")
    clock.advance(days=11)
    sweep()
    assert not Erasure.objects.exists()  # No lifetime is set.

    lifetimes(session_days=30)
    sweep()
    assert doubted.has_ended
    assert list(SessionContext.objects.exclude(erased_at=None)) == [idle.session]
    erasure = Erasure.objects.get()
    assert (erasure.is_expiry, erasure.actor, bool(erasure.finished_at)) == (True, None, True)
    assert AgentTurn.objects.get(pk=idle.pk).output_text == ""

    assert Memory.objects.exists()  # It has a lifetime of its own, but an order reaches it.
    erase_session(idle.session_id, actor=ada, reason="Ticket 7")
    assert not Memory.objects.exists()


def test_memories_expire_in_bounded_rounds_that_the_watchdog_calls(
    engine, sam, clock, lifetimes, monkeypatch
):
    jobs = BackgroundJob.objects.filter(lane=LANE)
    for _ in range(5):
        remembered(user=sam, expires_at=product_clock.after(60))
    lasting = remembered(user=sam)
    Sweeper().sweep_if_due()
    assert not jobs.exists()

    clock.advance(days=1)
    Sweeper().sweep_if_due(), Sweeper().sweep_if_due()
    assert jobs.count() == 1
    monkeypatch.setattr(expiry, "MEMORIES_AT_ONCE", 1)
    monkeypatch.setattr(rounds, "SHARE", 2)
    assert (sweep(), Memory.objects.get()) == (3, lasting)
    lifetimes(memory_days=0.5)
    sweep()
    assert not Memory.objects.exists()


@pytest.mark.once
@pytest.mark.parametrize("days", [0, -1, True, "30", float("inf"), 10**9])
def test_a_lifetime_is_a_positive_number_of_days(days):
    with pytest.raises(ValidationError):
        RetentionSettings(session_days=days)
