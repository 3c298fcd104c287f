import base64
import gzip
import hashlib
import io
import itertools
import json
import signal
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from agentops.backup import restoring, tables, unfinished
from agentops.backup.archive import opened
from agentops.backup.keys import keys_to_write
from agentops.home.keys import new_key
from agentops.keys.check import require_keys
from agentops.management.base import migrate_if_new
from agentops.management.child import COMMAND
from agentops.testing import Stack
from turns.models import Artifact
from turns.store.reading import objects_from

EXACT = {
    *("AutoField", "BigAutoField", "BigIntegerField", "IntegerField", "PositiveIntegerField"),
    *("PositiveBigIntegerField", "PositiveSmallIntegerField", "ForeignKey", "OneToOneField"),
    *("BinaryField", "BooleanField", "CharField", "DateField", "DateTimeField", "DecimalField"),
    *("FloatField", "GenericIPAddressField", "JSONField", "TextField", "UUIDField"),
}


def run(*arguments):
    said = io.StringIO()
    call_command(*map(str, arguments), stdout=said, stderr=said)
    return said.getvalue()


@pytest.fixture
def file(db, machine, tmp_path):
    machine("first")
    require_keys()
    assert "HOLDS THE INSTALLATION'S KEYS" in run("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def rewritten(file, change):
    """A sound ZIP, whose members were changed."""
    with zipfile.ZipFile(file) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(made := io.BytesIO(), "w") as target:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            target.writestr(name, content)
    return made.getvalue()


def test_no_table_column_or_type_of_field_is_left_out(file):
    with opened(str(file)) as backup, connection.cursor() as cursor:
        saved = {name: set(each.columns) for name, each in backup.manifest.tables.items()}
        describe = connection.introspection.get_table_description
        names = set(connection.introspection.table_names())
        names -= {"django_migrations", "turns_storedobject"}
        assert saved == {name: {each.name for each in describe(cursor, name)} for name in names}
    models = tables.models_by_table(apps).values()
    assert {each.get_internal_type() for m in models for each in m._meta.fields} <= EXACT
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_bad_file_or_a_full_database_is_refused_and_nothing_changes(file, tmp_path):
    whole, before = file.read_bytes(), connection.introspection.table_names()
    with zipfile.ZipFile(file) as source:
        at = source.getinfo("tables/auth_permission.jsonl").header_offset + 200
    cases = [
        (whole, "is not empty"),
        (whole[:-30], "cut short or damaged"),
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "cut short or damaged"),
        (rewritten(file, lambda _, m: m.update({"tables/auth_permission.jsonl": ""})), "damaged"),
        (rewritten(file, lambda _, members: members.pop("keys.json")), "damaged"),
        (b"", "it is empty"),
        (b"PGDMP", "not a file that"),
        (rewritten(file, lambda manifest, _: manifest.pop("format")), "not a file that"),
        (rewritten(file, lambda manifest, _: manifest.update(version=2)), "newer release"),
        (rewritten(file, lambda m, _: m["migrations"].append(["turns", "9999"])), "newer release"),
    ]
    for content, message in cases:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(CommandError, match=message):
            run("restore", tmp_path / "bad")
    assert connection.introspection.table_names() == before
    assert "It is whole" in run("restore", "--check", file)
    with zipfile.ZipFile(tmp_path / "home.zip", "w") as other:
        other.writestr("manifest.json", "{}")
    for precious in ("first/secret_key", "home.zip"):
        with pytest.raises(CommandError, match="is not a backup"):
            run("backup", tmp_path / precious)
    assert "Wrote" in run("backup", file)


def zipped_again(file, *names, method=zipfile.ZIP_DEFLATED, **marks):
    """Each member under what each of `names` makes of its name."""
    path = file.with_name("again.zip")
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(path, "w", method) as target:
        target.writestr("__MACOSX/backup/._manifest.json", "")
        for name, member in itertools.product(names, source.namelist()):
            target.writestr(name(member), source.read(member))
            for mark, value in marks.items():
                setattr(target.filelist[-1], mark, value)
    return path


def test_a_backup_that_was_unpacked_and_zipped_again_reads_the_same(file):
    def content(path):
        with opened(str(path)) as backup:
            return backup.manifest, backup.keys, list(backup.lines_of("auth_permission"))

    for name in ("backup/{}".format, "./{}".format, lambda name: name.replace("/", "\\")):
        assert content(zipped_again(file, name)) == content(file)


def test_a_refusal_says_what_became_of_the_backup(file, tmp_path):
    def refusal(source):
        if isinstance(source, bytes):
            (path := tmp_path / "bad").write_bytes(source)
        with pytest.raises(CommandError) as caught:
            run("restore", "--check", path if isinstance(source, bytes) else source)
        return str(caught.value)

    def with_crlf(_, members):
        members["keys.json"] = members["keys.json"].replace(b"\n", b"\r\n")

    assert "is a folder" in refusal(tmp_path)
    assert "compressed or encrypted since" in refusal(gzip.compress(file.read_bytes()))
    assert "with a password" in refusal(zipped_again(file, str, flag_bits=1))
    assert "a compression that" in refusal(zipped_again(file, str, compress_type=9))
    assert "name one backup" in refusal(zipped_again(file, "a/{}".format, "b/{}".format))
    assert "keys.json has changed" in refusal(rewritten(file, with_crlf))
    assert "lacks keys.json" in refusal(rewritten(file, lambda _, each: each.pop("keys.json")))
    assert "no valid `version`" in refusal(rewritten(file, lambda each, _: each.pop("version")))
    with zipfile.ZipFile(path := zipped_again(file, str, method=zipfile.ZIP_LZMA)) as again:
        at = again.getinfo("tables/auth_permission.jsonl").header_offset + 70
    whole = path.read_bytes()
    assert "does not unpack" in refusal(whole[:at] + b"\xff" * 9 + whole[at + 9 :])


@pytest.mark.once
def test_checking_a_backup_needs_no_home_and_leaves_no_keys(file, tmp_path, monkeypatch):
    monkeypatch.delenv("AGENTOPS_HOME")
    (tmp_path / "agentops.toml").write_text("not toml")
    said = subprocess.check_output([*COMMAND, "restore", "--check", file.name], cwd=tmp_path)
    assert b"It is whole" in said
    assert not (tmp_path / "var").exists()


def test_a_restore_replaces_only_keys_that_were_never_in_use(file, machine, monkeypatch, tmp_path):
    def plan(path=file, accepted=()):
        with opened(str(path)) as backup:
            return {ring.kind: keys for ring, keys in keys_to_write(backup, accepted).items()}

    old = (tmp_path / "first" / "encryption_keys").read_text().strip()
    bare = tmp_path / "bare.zip"
    assert "NOT in it" in run("backup", "--without-keys", bare)
    assert "keys.json" not in zipfile.ZipFile(bare).namelist()
    assert plan() == plan(bare) == {}
    (tmp_path / "first" / "encryption_keys").write_text(newer := new_key())
    assert plan() == {"encryption": [newer, old]}
    with pytest.raises(CommandError, match="--without-keys"):
        run("backup", file)  # It would hold the wrong key.

    second = machine("second")
    with pytest.raises(CommandError, match="The backup needs the signing key"):
        plan(bare)
    assert list(second.iterdir()) == []
    assert (len(plan()), plan()["encryption"]) == (3, [old])
    monkeypatch.setenv("AGENTOPS_ENCRYPTION_KEYS", newer)
    with pytest.raises(CommandError, match="Give AGENTOPS_ENCRYPTION_KEYS the value"):
        plan()
    assert set(plan(accepted=["encryption"])) == {"secret", "signing"}


def test_bytes_in_the_store_are_saved_and_a_lost_object_is_named(engine, tmp_path):
    turn, content = engine.submit("refund", order_id="1", amount="5"), b"\0\xffkept"
    where = {"turn": turn, "size": len(content), "content": b""}
    where["object_sha256"] = hashlib.sha256(content).hexdigest()
    kept, lost = (Artifact.objects.create(object_key=key, **where) for key in ("kept", "lost"))
    store = objects_from(lambda key, size: {"kept": content}.get(key))
    with store, pytest.raises(CommandError, match=str(lost.pk)):
        run("backup", tmp_path / "backup.zip")
    with opened(str(tmp_path / "backup.zip")) as backup:
        columns = backup.manifest.tables["turns_artifact"].columns
        lines = backup.lines_of("turns_artifact")
        rows = [dict(zip(columns, json.loads(each), strict=True)) for each in lines]
    assert {row["id"]: (base64.b64decode(row["content"]), row["object_key"]) for row in rows} == {
        str(kept.pk): (content, ""),
        str(lost.pk): (b"", "lost"),
    }


def test_a_backup_does_not_replace_the_last_copy_of_a_lost_object(engine, tmp_path):
    turn, content = engine.submit("refund", order_id="1", amount="5"), b"kept"
    where = {"object_key": "key", "object_sha256": hashlib.sha256(content).hexdigest()}
    Artifact.objects.create(turn=turn, size=len(content), content=b"", **where)
    with objects_from(lambda key, size: content):
        run("backup", file := tmp_path / "nightly.zip")
    whole = file.read_bytes()
    for _night in range(2):
        with objects_from(lambda key, size: None), pytest.raises(CommandError, match="lacks"):
            run("backup", file)
    assert [each.read_bytes() for each in tmp_path.glob("nightly-*.zip")] == [whole]
    assert file.read_bytes() != whole


def test_nothing_starts_on_a_restore_that_has_not_finished(db, machine, tmp_path):
    machine("first")
    unfinished.mark()
    for command in (["web"], ["worker"], ["migrate"], ["backup", tmp_path / "backup.zip"]):
        with pytest.raises(CommandError, match="has not finished"):
            run(*command)
    with (
        restoring._alone(),
        pytest.raises(CommandError, match="Another restore"),
        restoring._alone(),
    ):
        pass


def test_an_older_release_does_not_migrate_what_a_later_one_has(db):
    """It has no migration to apply, but would put its own triggers back."""
    MigrationRecorder(connection).record_applied("turns", "9999_later")
    with pytest.raises(CommandError, match="A later release has migrated"):
        run("migrate")


@pytest.mark.once
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=["stopped", "hung up"])
def test_a_backup_that_is_stopped_leaves_no_draft(file, monkeypatch, request, number):
    def die(*_):
        pytest.fail(f"The process would have ended here, and left {drafts}.")

    def stop(row):
        drafts.extend(file.parent.glob(".agentops-*/*"))
        signal.raise_signal(number)

    usual, earlier, drafts = signal.signal(number, die), file.read_bytes(), []
    request.addfinalizer(lambda: signal.signal(number, usual))
    monkeypatch.setattr(tables, "as_line", stop)
    with pytest.raises(KeyboardInterrupt):
        run("backup", file)
    assert [each.parent.exists() for each in drafts] == [False]
    assert (file.read_bytes(), signal.getsignal(number)) == (earlier, die)


@pytest.mark.once
def test_a_tilde_that_names_no_user_is_part_of_the_name(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    file.rename("~last-night.zip")
    assert "It is whole" in run("restore", "--check", "~last-night.zip")
    with pytest.raises(CommandError, match="Cannot write ~no-such-user"):
        run("backup", "~no-such-user/a.zip")


def test_a_var_that_cannot_be_written_stops_no_restore_and_no_run(file, settings):
    (settings.VAR / "migrating.lock").mkdir()  # Permissions would not stop root.
    migrate_if_new()
    with pytest.raises(CommandError, match="is not empty"):
        run("restore", file)


DIE_BEFORE_THE_QUARANTINE = """
import os, sys
from django.core.management import call_command
from agentops.backup import restoring
restoring.quarantine = lambda as_of: os._exit(9)
call_command("restore", {!r})
"""


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.processes
def test_an_older_backup_is_migrated_on_after_a_failed_and_a_killed_restore(tmp_path):
    (tmp_path / "old").mkdir(), (tmp_path / "new").mkdir()
    old, new, file = Stack(tmp_path / "old"), Stack(tmp_path / "new"), tmp_path / "backup.zip"
    old.run("migrate")
    old.run("adduser", "ada", "--role=admin")
    old.run("migrate", "axes", "0008")
    old.run("backup", str(file))

    def query(sql):
        with closing(sqlite3.connect(new.home / "var" / "agentops.sqlite3")) as database:
            return [row[0] for row in database.execute(sql)]

    def orphan_the_role(manifest, members):
        members["tables/approvals_user.jsonl"] = b""
        manifest["tables"]["approvals_user"].update(lines=0, sha256=hashlib.sha256().hexdigest())

    (tmp_path / "bad.zip").write_bytes(rewritten(file, orphan_the_role))
    assert "stays empty" in new.run("restore", str(tmp_path / "bad.zip"), check=False).stderr
    assert query("SELECT name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'") == []
    dying = DIE_BEFORE_THE_QUARANTINE.format(str(file))
    assert new.run("shell", "--no-imports", "--command", dying, check=False).returncode == 9
    for command in ("worker", "migrate"):
        assert "has not finished" in new.run(command, check=False).stderr

    new.run("restore", str(file))
    assert query("SELECT count(*) FROM django_migrations WHERE app = 'axes'")[0] > 8
    assert query("SELECT username FROM approvals_user ORDER BY id") == ["ada", "system:restore"]
    assert query("SELECT scope FROM turns_pause WHERE resumed_at IS NULL") == ["writes"]
    new.run("verify")
