"""Artifacts go to the store and come back, and are served only as they were."""

import io
from unittest import mock

import pytest
from django.core.management import CommandError
from pydantic import ValidationError

from agentops.doctor.artifacts import check_artifacts
from tests.agentops.api.caller import Caller
from tests.support.verifying import faults_in_turn
from tests.turns.artifacts.story import command, moved
from tests.turns.retention.story import CANARY, scan_of
from turns.artifacts.rounds import Mover
from turns.audit.exporting import export_turn
from turns.models import BackgroundJob
from turns.models.artifact import StoredObject
from turns.store import bucket
from turns.store.settings import StoreSettings


def test_a_worker_moves_what_is_at_rest_and_a_command_brings_it_back(
    transactional_db, store, engine, sam, sue, olga, settings
):
    turn = engine.run("study", scan=scan_of(sam))
    waiting = engine.run("filing", scan=scan_of(sam, "other"))
    before = {each.pk: each.read() for each in turn.artifacts.all()}
    store.set(move_after_seconds=300)
    Mover().call_if_due()
    assert not BackgroundJob.objects.filter(lane="artifacts").exists()

    store.set(move_after_seconds=0)
    Mover().call_if_due()
    engine.run_jobs()

    assert [bytes(each.content) for each in turn.artifacts.all()] == [b"", b""]
    assert sorted(store.keys()) == sorted(f"artifacts/{a.object_key}" for a in turn.artifacts.all())
    assert bytes(waiting.artifacts.get().content) == b"other"
    for key, content in before.items():
        assert Caller(sam).get(f"artifacts/{key}").content == content
        assert Caller(sue).get(f"artifacts/{key}").status_code == 404
    export_turn(turn.pk, bundle := io.BytesIO(), actor=olga)
    assert b"page " * 9000 in bundle.getvalue()
    assert [status for status, _ in check_artifacts()] == ["ok", "ok"]
    with mock.patch.object(settings, "ARTIFACTS", StoreSettings()):
        assert [status for status, _ in check_artifacts()] == ["fault"]

    with pytest.raises(CommandError, match="move = false"):
        command("artifacts", "--to-database")
    store.set(move=False)
    assert "Moved 2 artifacts" in command("artifacts", "--to-database")
    assert {each.pk: bytes(each.content) for each in turn.artifacts.all()} == before
    assert (store.keys(), StoredObject.objects.count(), faults_in_turn(turn)) == ([], 0, [])


def test_a_changed_or_lost_object_is_never_served(store, engine, sam):
    turn = engine.run("study", scan=(scan := scan_of(sam)))
    moved()
    file, result = (turn.artifacts.get(role=role) for role in ("file", "result"))
    bucket.put(file.object_key, CANARY.upper().encode())
    bucket.delete(result.object_key)

    for each in (file, result):
        assert Caller(sam).get(f"artifacts/{each.pk}").json()["code"] == "artifact_damaged"
    assert len(faults_in_turn(turn)) == 2
    assert "does not match its digest" in engine.run("filing", scan=scan).error


@pytest.mark.once
def test_a_table_that_cannot_work_is_refused():
    for table, cause in [
        ({"region": "eu-west-1"}, "Name the bucket"),
        ({"bucket": "ours", "access_key_id_env": "KEY"}, "both access_key_id and secret"),
        ({"bucket": "ours", "access_key_id_env": "K", "access_key_id_file": "k"}, "not both"),
        ({"bucket": "ours", "secret_access_key": "inline"}, "Extra inputs"),
        ({"bucket": "ours", "prefix": "../theirs"}, "prefix"),
        ({"bucket": "ours", "endpoint": "http://me:secret@127.0.0.1"}, "endpoint"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            StoreSettings(**table)
