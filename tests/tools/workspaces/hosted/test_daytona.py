import pytest

from tests.tools.workspaces.hosted import daytona_service as staged
from tests.tools.workspaces.hosted.leased_cases import LeasedCases
from tools.base.errors import DeclarationError
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError

pytestmark = pytest.mark.once


class TestDaytona(LeasedCases):
    name, handler, options, stream = "daytona", staged.Handler, {}, "logs"

    def test_the_service_is_asked_for_a_closed_sandbox_that_keeps_its_files(self, service):
        options = {"image": "py312", "region": "eu", "cpu": 2, "memory_mib": 4096}
        self.connector(options=options, command_seconds=900).create("key")
        asked = service.box.asked
        assert asked["network_policy"] == {"block_all": True}
        assert asked["lifecycle_policy"] == {"timeout_seconds": 1020, "on_timeout": "stop"}
        assert (asked["image"], asked["region_id"], asked["memory_mib"]) == ("py312", "eu", 4096)

    @pytest.mark.slow
    def test_a_paused_sandbox_is_resumed_under_a_new_lease(self, service, workspace):
        service.box.status = "paused"
        self.connector(command_seconds=900).attach(self.handle)
        assert (service.box.status, service.box.lease) == ("running", 1020)

    @pytest.mark.slow
    def test_nothing_runs_until_the_network_is_cut_off(self, service):
        service.faults["network"] = staged.NOT_APPLIED
        with pytest.raises(Unreachable, match="not yet cut"):
            self.connector().create("key")
        assert service.commands == []

    @pytest.mark.slow
    def test_a_failed_sandbox_is_reported(self, service):
        service.faults["create"] = staged.FAIL_TO_BOOT
        with pytest.raises(WorkspaceError, match="could not start"):
            self.connector().create("key")
        handle = self.connector().create("key")
        service.box.status = "lost"
        with pytest.raises(WorkspaceError, match="lost the sandbox"):
            self.connector().attach(handle)

    @pytest.mark.slow
    def test_what_the_service_lost_of_a_command_is_not_hidden(self, service, workspace):
        service.faults["logs"] = staged.EVICT
        assert workspace.exec("echo one").is_cut
        service.faults["wait"] = staged.LOSE_THE_PROCESS
        with pytest.raises(Vanished):
            workspace.exec("true")

    def test_a_variable_alone_cannot_redirect_the_key(self):
        with pytest.raises(DeclarationError, match="DAYTONA_V2_API_URL"):
            self.connector(url=None)
