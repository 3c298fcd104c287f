import pytest

from tests.tools.workspaces.hosted import vercel_service as staged
from tests.tools.workspaces.hosted.leased_cases import LeasedCases
from tools.base.errors import DeclarationError
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError

pytestmark = pytest.mark.once

OPTIONS = {"team_id": staged.TEAM, "project_id": staged.PROJECT}


class TestVercel(LeasedCases):
    name, handler, options, stream = "vercel", staged.Handler, OPTIONS, "run"

    def test_the_service_is_asked_for_a_closed_sandbox_that_keeps_its_files(self, service):
        options = {**OPTIONS, "image": "ours:1", "region": "iad1", "vcpus": 4}
        handle = self.connector(options=options, lifetime_days=2).create("key")
        asked = service.box.asked
        assert asked["networkPolicy"] == {"mode": "deny-all"}
        assert asked["snapshotExpiration"] == 3 * 86_400_000
        assert (asked["image"], asked["region"]) == ("ours:1", "iad1")
        assert asked["resources"] == {"vcpus": 4}
        self.connector().destroy(handle)
        assert service.requests[-1].query["deleteOrphanSnapshots"] == "true"

    @pytest.mark.slow
    def test_a_session_is_extended_while_the_plan_allows(self, service, workspace, clock):
        clock.advance(seconds=200)
        workspace.exec("true")
        assert 620_000 <= service.box.limit_ms < 680_000
        clock.advance(seconds=200)
        service.faults["extend"] = (400, "over_the_plan")
        assert workspace.exec("echo still").stdout == "still\n"
        assert service.faults == {}

    @pytest.mark.slow
    def test_a_410_is_read_by_its_code(self, service, workspace):
        service.faults["run"] = (410, "sandbox_stream_closed")
        with pytest.raises(Vanished):
            workspace.exec("true")
        service.faults["get"] = (410, "snapshot_not_found")
        with pytest.raises(WorkspaceError, match="gone, and its files"):
            self.connector().attach(self.handle)
        service.faults["get"] = (422, "sandbox_snapshotting")
        with pytest.raises(Unreachable):
            self.connector().attach(self.handle)

    def test_no_telemetry_is_sent(self, service, monkeypatch):
        monkeypatch.setenv("AI_AGENT", "an-editor")
        monkeypatch.delenv("VERCEL_TELEMETRY_DISABLED", raising=False)
        self.connector().create("key")
        assert not any("an-editor" in str(each.headers) for each in service.requests)

    def test_the_team_and_the_project_must_be_named(self):
        with pytest.raises(DeclarationError, match=r"needs options\.project_id"):
            self.connector(options={"team_id": staged.TEAM})
