"""Our own sandbox server, on a thread. Import the fixture where you use it."""

import threading

import pytest

from tools.workspaces.remote.server import OUTPUT_BYTES, SandboxServer
from tools.workspaces.settings import WorkspaceSettings

__all__ = ["served_sandbox"]

TOKEN_VARIABLE = "TEST_SANDBOX_TOKEN"


class ServedSandbox:
    token = "a-token-for-the-tests-0123456789"
    token_env = TOKEN_VARIABLE

    def __init__(self, root, *, at_once=32, **settings):
        self.root, self._port, self.server = root, 0, None
        self._at_once = at_once
        self._settings = WorkspaceSettings(**{"output_bytes": OUTPUT_BYTES, **settings})
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}/"

    @property
    def table(self):
        """The keys of a `[workspaces.NAME]` table that works here."""
        return f'url = "{self.url}"\ntoken_env = "{self.token_env}"\n'

    def start(self):
        """After `stop`, it comes back at the same address."""
        served = (self.root, self.token, self._settings)
        self.server = SandboxServer(("127.0.0.1", self._port), *served, at_once=self._at_once)
        self._port = self.server.server_address[1]
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        """A command that is running is killed, and its client is left in doubt."""
        if not self.server.is_closing:
            self.server.shutdown()
            self.server.server_close()


@pytest.fixture
def served_sandbox(tmp_path_factory, monkeypatch):
    """Its token is in the variable that `token_env` names."""
    sandbox = ServedSandbox(tmp_path_factory.mktemp("sandbox"))
    monkeypatch.setenv(sandbox.token_env, sandbox.token)
    yield sandbox
    sandbox.stop()
