"""No test here can look up a name, or connect to anything but a server of its own."""

import socket
from dataclasses import dataclass, field

import pytest

from tests.tools.toolkits.http.server import Server
from tools.toolkits.fetch import guard
from tools.toolkits.fetch.settings import FetchSettings
from tools.toolkits.fetch.toolkit import tools


@dataclass
class Network:
    names: dict = field(default_factory=dict)
    """For each name, its addresses, or a function that gives them."""
    open_ports: set = field(default_factory=set)
    looked_up: list = field(default_factory=list)
    dialled: list = field(default_factory=list)


@pytest.fixture(autouse=True)
def network(monkeypatch):
    made, real_connect = Network(), socket.socket.connect

    async def resolve(host):
        made.looked_up.append(host)
        if (found := made.names.get(host)) is None:
            raise socket.gaierror
        return found() if callable(found) else found

    def connect(self, address):
        made.dialled.append(address[0])
        if address[0] != "127.0.0.1" or address[1] not in made.open_ports:
            raise ConnectionRefusedError
        return real_connect(self, address)

    monkeypatch.setattr(guard, "resolve", resolve)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("A real lookup."))
    monkeypatch.setattr(socket.socket, "connect", connect)
    return made


@pytest.fixture
def site(network):
    with Server() as server:
        network.names["site.test"] = ["127.0.0.1"]
        network.open_ports.add(server.port)
        server.url = f"http://site.test:{server.port}"
        yield server


@pytest.fixture
def fetcher(tmp_path):
    return lambda **keys: tools(FetchSettings(**keys), tmp_path)[0]
