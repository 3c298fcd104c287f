"""What both connectors promise. A subclass says how to reach its stand-in."""

import os
import shutil
import threading

import pytest

from tests.tools.workspaces.hosted import leased_service as staged
from tests.tools.workspaces.hosted.leased_service import TOKEN, StandIn, on_loopback_only
from tools.base.errors import DeclarationError
from tools.workspaces.conformance.lifecycle import examine
from tools.workspaces.connector import connector_for
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.hosted.leased import running
from tools.workspaces.interface import Ran
from tools.workspaces.settings import WorkspaceSettings

COUNTED = "echo once >>count; echo one; sleep 0.05; echo two"


class LeasedCases:
    name: str
    handler: type
    options: dict
    stream: str
    """The action in which a command's output arrives."""

    @pytest.fixture(autouse=True)
    def service(self, monkeypatch, tmp_path):
        with on_loopback_only(monkeypatch), StandIn(self.handler, tmp_path) as self.stand_in:
            monkeypatch.delenv("SSL_CERT_FILE", raising=False)
            monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # Each client would load them all.
            monkeypatch.setenv("SANDBOX_TOKEN", TOKEN)
            monkeypatch.setenv("DAYTONA_V2_API_URL", self.stand_in.url)
            monkeypatch.setenv("VERCEL_SANDBOX_TELEMETRY_DISABLED", "")
            for ambient in ("DAYTONA_API_KEY", "VERCEL_TOKEN", "VERCEL_OIDC_TOKEN"):
                monkeypatch.setenv(ambient, "an-ambient-token")
            yield self.stand_in

    def connector(self, **changes):
        chosen = {"url": self.stand_in.url, "token_env": "SANDBOX_TOKEN", "options": self.options}
        return connector_for(WorkspaceSettings(connector=self.name, **{**chosen, **changes}))

    @pytest.fixture
    def workspace(self):
        self.handle = self.connector().create("key")
        return self.connector().attach(self.handle)

    @pytest.mark.slow
    def test_it_passes_the_conformance_suite(self, service):
        outcomes = []
        examine(self.connector(), outcomes.append)
        assert [each for each in outcomes if each.verdict != "passed"] == []
        assert len(outcomes) > 20
        assert service.boxes == {}

    def test_commands_and_files_travel_without_the_token(self, service, workspace):
        ran = workspace.exec('printf "é$A"; printf err >&2; exit 3', env={"A": "1"})
        assert ran == Ran("é1", "err", 3)
        workspace.write("big", content := os.urandom(100_000))
        assert workspace.read("big") == content
        assert service.count("put") == 1
        assert not any(TOKEN.encode() in each.body for each in service.requests)
        assert not any("ambient" in str(each.headers) for each in service.requests)

    def test_output_holds_no_nul(self, workspace):
        assert workspace.exec(r"printf 'a\000b'").stdout == "a\ufffdb"

    def test_a_command_is_timed_out_stopped_and_cut(self, service, workspace):
        assert workspace.exec("sleep 20", timeout=0.05) == Ran("", "", 124, timed_out=True)
        (stop := threading.Event()).set()
        assert workspace.exec("sleep 20", stop=stop) == Ran("", "", 137)
        assert service.count("kill") == 1
        ran = workspace.exec("echo first; yes é | head -n 200000; echo last")
        assert (ran.stdout[:6], ran.stdout[-5:], ran.is_cut) == ("first\n", "last\n", True)
        assert len(ran.stdout.encode()) < workspace.settings.output_bytes + 100

    def test_a_lost_answer_to_create_leaves_one_sandbox(self, service):
        service.faults["create"] = staged.LOSE_THE_ANSWER
        with pytest.raises(Unreachable):
            self.connector().create("key")
        first = service.box
        handle = self.connector().create("key")
        assert service.box is first
        self.connector().destroy(handle)
        self.connector().destroy(handle)
        assert service.boxes == {}

    @pytest.mark.slow
    def test_a_sandbox_that_we_did_not_make_is_left_alone(self, service, workspace):
        service.box.name = "somebody-elses"
        self.connector().destroy(self.handle.replace("agentops-key", service.box.name))
        assert service.count("delete") == 0

    def test_a_stopped_sandbox_starts_again_with_its_files(self, service, workspace, clock):
        workspace.write("kept", b"text")
        service.stop(service.box)
        assert self.connector().attach(self.handle).read("kept") == b"text"
        service.stop(service.box)
        with pytest.raises(Unreachable):
            workspace.exec("touch early")
        assert workspace.readdir() == ["kept"]
        service.stop(service.box)
        clock.advance(seconds=3600)
        assert workspace.read("kept") == b"text"
        assert service.box.starts == 4

    def test_lost_files_are_reported_and_never_replaced(self, service, workspace):
        shutil.rmtree(workspace.root)
        with pytest.raises(WorkspaceError, match="gone, and its files"):
            self.connector().attach(self.handle)
        service.remove(service.box)
        with pytest.raises(WorkspaceError, match="gone, and its files"):
            self.connector().attach(self.handle)
        assert service.made == 1

    def test_nothing_runs_in_an_open_sandbox_once_the_network_is_off(self, service):
        handle = self.connector(network=True).create("key")
        before = len(service.commands)
        with pytest.raises(WorkspaceError, match="network is now false"):
            self.connector().attach(handle)
        assert len(service.commands) == before

    def test_a_failure_says_whether_the_command_may_have_run(self, service, workspace):
        for fault, expected in [
            ((400, "bad"), WorkspaceError),
            ((403, "forbidden"), WorkspaceError),
            ((429, "busy"), Unreachable),
            ((502, "gateway"), Vanished),
            (staged.LOSE_THE_ANSWER, Vanished),
            (staged.GARBLE, Vanished),
        ]:
            service.faults["run"] = fault
            with pytest.raises(expected) as raised:
                workspace.exec(": the-command")
            assert TOKEN not in str(raised.value)
            assert workspace.exists(".")
        assert sum(b"the-command" in each.body for each in service.requests) == 6

    def test_a_broken_stream_is_taken_up_without_running_it_again(self, service, workspace):
        service.faults[self.stream] = staged.BREAK_OFF
        assert workspace.exec(COUNTED) == Ran("one\ntwo\n", "", 0)
        assert workspace.read("count") == b"once\n"

    @pytest.mark.slow
    def test_a_sandbox_that_stops_in_mid_command_has_vanished(self, service, workspace):
        service.faults[self.stream] = staged.STOP_MIDWAY
        with pytest.raises(Vanished):
            workspace.exec(COUNTED)
        assert workspace.read("count") == b"once\n"

    @pytest.mark.slow
    def test_a_silent_service_is_given_up_on(self, service, workspace, monkeypatch):
        monkeypatch.setattr(running, "PATIENCE_SECONDS", 0.1)
        service.faults[self.stream] = staged.FALL_SILENT
        (stop := threading.Event()).set()
        service.faults["kill"] = (500, "broken")
        with pytest.raises(Vanished, match="never said"):
            workspace.exec("echo one", stop=stop)

    def test_a_service_that_is_down_is_unreachable(self, service, workspace):
        service.faults["get"] = (500, "broken")
        with pytest.raises(Unreachable):
            self.connector().destroy(self.handle)
        service.faults["put"] = (413, "large")
        with pytest.raises(WorkspaceError, match="large"):
            workspace.write("big", os.urandom(100_000))
        service.shutdown()
        service.server_close()
        with pytest.raises(Unreachable, match="not reached"):
            workspace.exec("true")

    def test_only_the_token_of_the_settings_is_used(self, service, monkeypatch, tmp_path):
        monkeypatch.delenv("SANDBOX_TOKEN")
        with pytest.raises(WorkspaceError, match="Set SANDBOX_TOKEN"):
            self.connector().create("key")
        assert service.requests == []
        (file := tmp_path / "token").write_text("a-wrong-one\n")
        with pytest.raises(WorkspaceError, match=r"\[token\].*Check the token"):
            self.connector(token_env=None, token_file=str(file)).create("key")

    def test_settings_that_cannot_be_honoured_are_refused(self, service):
        for changes, said in [
            ({"token_env": None}, "exactly one of token_env and token_file"),
            ({"url": "http://sandboxes.invalid"}, "https"),
            ({"read_only": ["/opt"]}, "Remove read_only"),
            ({"options": {"imagee": "x"}}, "no option 'imagee'. Did you mean 'image'?"),
            ({"options": {"token": "x"}}, "no option 'token'. It has"),
            ({"options": {**self.options, "image": 3}}, "options.image: .* valid string"),
        ]:
            with pytest.raises(DeclarationError, match=said):
                self.connector(**changes)
        assert service.requests == []
