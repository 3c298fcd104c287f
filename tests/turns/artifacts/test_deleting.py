"""An object goes once nothing names it, and no sooner."""

import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from unittest import mock

import pytest
from django.core.management import CommandError
from django.db import connection, transaction

from tests.support.verifying import faults_in_turn
from tests.turns.artifacts.story import command, moved
from tests.turns.retention.story import CANARY, places_of, scan_of, sweep
from tools.base.database import is_postgresql
from turns.artifacts import moving
from turns.artifacts.deleting import delete_objects
from turns.models import Artifact
from turns.models.artifact import IN_THE_ROW, StoredObject
from turns.retention.erasing import erase_session
from turns.retention.holds import place_hold, release_hold
from turns.retention.settings import RetentionSettings
from turns.store import bucket
from turns.store.errors import StoreUnavailable


def test_an_erasure_ends_only_when_the_store_has_no_version_left(store, engine, sam, ada):
    store.client.put_bucket_versioning(
        Bucket=store.name, VersioningConfiguration={"Status": "Enabled"}
    )
    turn = engine.run("study", scan=(scan := scan_of(sam)))
    moved()
    copy = engine.run("study", scan=scan)
    with store.down():
        erasure = erase_session(turn.session_id, actor=ada, reason="Asked")
        with pytest.raises(StoreUnavailable):
            sweep()
    erasure.refresh_from_db()
    assert (erasure.finished_at, len(store.keys())) == (None, 2)

    sweep()
    erasure.refresh_from_db()
    assert (bool(erasure.finished_at), len(store.keys())) == (True, 1)
    assert copy.artifacts.get(role="file").read() == CANARY.encode()

    assert "Erased." in command(
        "erase", "--session", str(copy.session_id), "--reason=Asked", "--yes"
    )
    assert (store.keys(), places_of(scan["sha256"])) == ([], set())
    assert faults_in_turn(turn) + faults_in_turn(copy) == []


def test_expiry_deletes_objects_unless_a_hold_covers_them(store, engine, sam, ada, clock, settings):
    turn = engine.run("study", scan=scan_of(sam))
    moved()
    settings.RETENTION = RetentionSettings(artifact_days=1)
    clock.advance(days=2)
    hold = place_hold(session=str(turn.session_id), actor=ada, reason="A dispute")
    sweep()
    assert len(store.keys()) == 2

    release_hold(hold.pk, actor=ada)
    sweep()
    assert (store.keys(), StoredObject.objects.count(), faults_in_turn(turn)) == ([], 0, [])


@pytest.mark.parametrize("is_given_up", [False, True])
def test_an_upload_that_an_erasure_overtakes_is_deleted(
    store, engine, sam, ada, clock, is_given_up
):
    turn, put, erasures = engine.run("study", scan=scan_of(sam)), bucket.put, []

    def put_late(key, content):
        erasures.append(erase_session(turn.session_id, actor=ada, reason="Asked"))
        clock.advance(seconds=moving.UPLOAD_SECONDS + 1 if is_given_up else 0)
        sweep()
        erasures[0].refresh_from_db()
        put(key, content)

    with mock.patch.object(bucket, "put", put_late):
        assert moved() == 0
    assert (bool(erasures[0].finished_at), len(store.keys())) == (is_given_up, 1)

    sweep()
    erasures[0].refresh_from_db()
    assert (bool(erasures[0].finished_at), store.keys(), faults_in_turn(turn)) == (True, [], [])


def test_the_way_back_does_not_undo_an_erasure(store, engine, sam, ada):
    turn, read = engine.run("study", scan=scan_of(sam)), Artifact.read
    moved()

    def read_and_be_erased(artifact):
        content = read(artifact)
        erase_session(turn.session_id, actor=ada, reason="Asked")
        return content

    with mock.patch.object(Artifact, "read", read_and_be_erased):
        assert not moving.move_to_database(turn.artifacts.get(role="file").pk)
    assert places_of(CANARY) == set()


def test_neither_a_mover_that_dies_nor_a_restore_leaves_an_orphan(store, engine, sam, clock):
    turn = engine.run("study", scan=scan_of(sam))
    with mock.patch.object(moving, "_hand_over", side_effect=SystemExit), pytest.raises(SystemExit):
        moved()
    assert (moved(), len(store.keys())) == (2, 3)
    clock.advance(seconds=moving.UPLOAD_SECONDS + 1)
    sweep()
    assert len(store.keys()) == 2

    bucket.put(uuid.uuid4().hex, b"From before a restore")
    bucket.put("notes.txt", b"Not ours")
    assert "Deleted 1 stray object." in command("artifacts", "--delete-strays")
    assert (len(store.keys()), faults_in_turn(turn)) == (3, [])


def test_a_database_that_knows_no_object_deletes_none_as_a_stray(store):
    assert "Deleted 0" in command("artifacts", "--delete-strays")
    bucket.put(uuid.uuid4().hex, b"Of the real installation")
    with pytest.raises(CommandError, match="Check DATABASE_URL"):
        command("artifacts", "--delete-strays")
    assert len(store.keys()) == 1


@pytest.mark.slow
def test_an_object_is_not_deleted_under_a_copy_that_has_yet_to_commit(
    transactional_db, store, engine, sam
):
    if not is_postgresql():
        pytest.skip("SQLite has one writer at a time.")
    source = engine.run("study", scan=(scan := scan_of(sam))).artifacts.filter(role="file")
    moved()

    def let_go_and_delete():
        source.update(**IN_THE_ROW)
        list(delete_objects())
        connection.close()

    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            copy = engine.submit("filing", scan=scan)
            wait([deleting := pool.submit(let_go_and_delete)], timeout=2)
        deleting.result()

    assert copy.artifacts.get().read() == CANARY.encode()
    assert StoredObject.objects.unnamed().count() == 0
