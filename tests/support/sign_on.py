"""A real OpenID Connect provider, on loopback."""

import time
from dataclasses import dataclass

import pytest
import requests
from oidc_provider_mock import run_server_in_thread

AUTH_TIME = "oidc_provider_mock._storage.AuthorizationCode.get_auth_time"


@dataclass
class Issuer:
    url: str

    def knows(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims, timeout=60).raise_for_status()

    def answer(self, url, **form):
        """Fill in its login page. Return where it sends the browser."""
        assert url.startswith(self.url)
        return requests.post(url, form, allow_redirects=False, timeout=60).headers["Location"]


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        # It asks who you are every time, but does not record when.
        patch.setattr(AUTH_TIME, lambda code: int(time.time()))
        yield Issuer(f"http://localhost:{server.server_port}")
