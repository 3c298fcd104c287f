import pytest
from django.db import connection

from approvals.models import TrailEntry
from tests.turns.workspaces.using import context, sweep, table, used
from tools.base.errors import Conflict
from tools.workspaces.connector import loaded_connectors
from tools.workspaces.errors import Unreachable, WorkspaceError
from tools.workspaces.local.connector import LocalConnector
from turns.actions.cancel import cancel
from turns.models import PlaceLabel, SessionWorkspace
from turns.retention.erasing import erase_session
from turns.retention.holds import place_hold, release_hold
from turns.retention.settings import RetentionSettings
from turns.retention.workspaces import abandon_workspace, remove_workspace
from turns.workspaces.binding import bind
from turns.workspaces.lifetime import is_any_due
from turns.workspaces.opening import open_workspace


def trail():
    entries = TrailEntry.objects.filter(type__startswith="workspace").order_by("seq")
    return [(each.type, each.detail.get("cause")) for each in entries]


@pytest.fixture
def flaky(deploy, settings):
    """A connector whose service is down until the test says otherwise."""

    class Flaky(LocalConnector):
        is_down, depths = True, []

        def destroy(self, handle):
            self.depths.append(len(connection.atomic_blocks))
            if self.is_down:
                raise Unreachable("The service is down.")
            super().destroy(handle)

    deploy(table())
    loaded_connectors["flaky"] = Flaky
    settings.WORKSPACES["main"] = settings.WORKSPACES["main"].model_copy(
        update={"connector": "flaky"}
    )
    return Flaky


def test_a_workspace_goes_a_lifetime_after_its_last_use(engine, deploy, clock):
    deploy(table(lifetime_days=2))
    old, busy = used(engine), used(engine)
    (old.row.store / "objects").mkdir(parents=True)
    clock.advance(days=1)
    open_workspace(context(busy.turn))
    assert not is_any_due()
    clock.advance(days=1)
    assert is_any_due()

    assert sweep(old, busy) == ["removed", "ready"]
    assert (old.workspace.root.exists(), old.row.store.exists()) == (False, False)
    assert busy.workspace.read("notes.txt") == b"Dear Kim"
    assert [each.place for each in PlaceLabel.objects.all()] == [busy.place]
    assert (trail(), is_any_due()) == ([("workspace_removed", "lifetime")], False)
    with pytest.raises(WorkspaceError, match="was removed on"):
        open_workspace(context(old.turn))


def test_an_unfinished_turn_a_hold_or_a_missing_table_keeps_it(engine, deploy, clock, ada, olga):
    deploy(table())
    waiting, held = used(engine, waits=True), used(engine)
    hold = place_hold(actor=ada, reason="Case 1", session=str(held.turn.pk))
    clock.advance(days=8)
    assert sweep(waiting, held) == ["ready", "ready"]
    for opened, code in [(waiting, "workspace_in_use"), (held, "legal_hold")]:
        with pytest.raises(Conflict) as refusal:
            remove_workspace(opened.row.pk, actor=olga)
        assert refusal.value.code == code

    cancel(waiting.turn.pk, actor=olga)
    release_hold(hold.pk, actor=ada)
    deploy()
    remove_workspace(held.row.pk, actor=olga)
    late = place_hold(actor=ada, reason="Case 2", session=str(held.turn.pk))
    assert sweep(waiting, held) == ["ready", "removing"]
    release_hold(late.pk, actor=ada)
    assert (sweep(held), held.workspace.root.exists()) == (["removed"], False)
    deploy(table())
    assert sweep(waiting) == ["removed"]


def test_a_failed_removal_is_tried_again_later_outside_any_transaction(engine, flaky, clock, olga):
    opened, lost = used(engine), used(engine)
    clock.advance(days=7)
    with pytest.raises(Conflict, match="give up only"):
        abandon_workspace(lost.row.pk, actor=olga)
    assert sweep(opened, lost) == sweep(opened, lost) == ["removing"] * 2
    assert (opened.row.problem, opened.row.failures) == ("The service is down.", 1)
    assert abandon_workspace(lost.row.pk, actor=olga).is_abandoned

    flaky.is_down = False
    clock.advance(minutes=10)
    assert (sweep(opened), opened.row.problem) == (["removed"], "")
    assert flaky.depths == [len(connection.atomic_blocks)] * 3
    assert (opened.workspace.root.exists(), lost.workspace.root.exists()) == (False, True)
    assert [each.place for each in PlaceLabel.objects.all()] == [lost.place]


def test_another_machine_neither_uses_nor_removes_a_local_one(
    engine, deploy, clock, settings, tmp_path, olga
):
    old, ordered = used(engine), used(engine)
    ours, settings.VAR = settings.VAR, tmp_path
    with pytest.raises(WorkspaceError, match="another machine"):
        open_workspace(context(old.turn))
    clock.advance(days=8)
    remove_workspace(ordered.row.pk, actor=olga)
    assert (sweep(old, ordered), is_any_due()) == (["ready", "removing"], False)
    settings.VAR = ours
    assert sweep(old, ordered) == ["removed"] * 2


@pytest.mark.slow
def test_each_machine_drops_its_git_store_of_a_removed_workspace(
    engine, deploy, settings, tmp_path, olga
):
    gone, kept = used(engine), used(engine)
    remove_workspace(gone.row.pk, actor=olga)
    sweep()
    settings.VAR = tmp_path
    for each in (gone, kept):
        each.row.store.mkdir(parents=True)
    assert is_any_due()
    sweep()
    assert (gone.row.store.exists(), kept.row.store.exists()) == (False, True)


def test_a_shared_folder_keeps_its_files_and_labels_and_its_session_can_return(
    engine, deploy, clock, folder
):
    deploy(table(folder=str(folder)))
    opened = used(engine)
    clock.advance(days=8)
    assert sweep(opened) == ["removed"]
    again = open_workspace(ctx := context(opened.turn))
    again.take_labels(ctx)
    assert (again.workspace.read("notes.txt"), ctx.labels) == (
        b"Dear Kim",
        {"private", "untrusted"},
    )
    assert sweep(opened) == ["ready"]


def test_an_erasure_is_finished_only_when_its_workspace_is_gone(engine, flaky, clock, ada):
    opened = used(engine)
    erasure = erase_session(opened.turn.session_id, actor=ada, reason="Ticket 7")
    assert sweep(opened) == ["removing"]
    erasure.refresh_from_db()
    assert erasure.finished_at is None

    flaky.is_down = False
    clock.advance(minutes=10)
    assert sweep(opened) == sweep(opened) == ["removed"]
    erasure.refresh_from_db()
    assert erasure.finished_at is not None
    assert (opened.workspace.root.exists(), opened.row.handle) == (False, "")
    assert trail() == [("workspace_removed", "erasure")]


def test_an_expired_session_forgets_its_paths_and_leaves_the_folder(
    engine, deploy, clock, folder, settings
):
    rows = []
    for days in (1, 100):  # One is removed before its session is erased, and one because of that.
        turn = engine.run("idle")
        rows.append(bind(turn.session, "", {"folder": str(folder), "lifetime_days": days}))
        open_workspace(context(turn)).workspace.write("notes.txt", b"Dear Kim")
    settings.RETENTION = RetentionSettings(session_days=3)
    for _ in range(2):
        clock.advance(days=2)
        sweep()
    assert trail() == [("workspace_removed", "lifetime"), ("workspace_removed", "erasure")]
    assert folder.name not in str(list(SessionWorkspace.objects.values()))
    assert (folder / "notes.txt").exists()
