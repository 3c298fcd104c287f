"""Where `fetch_page` may go. Each URL is checked as it is written, then by its addresses."""

import asyncio
import re
import socket
from ipaddress import ip_address

import httpx2

from tools.base.errors import DeclarationError
from tools.base.text import shorten, visible
from tools.declaration.errors import ToolError
from tools.toolkits.fetch.addresses import Address, is_allowed
from tools.toolkits.fetch.settings import FetchSettings

LONGEST_URL = 4000
NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# Resolvers read 2130706433, 0x7f.1 and 127.1 as addresses, and not all in the same way.
NUMERIC = re.compile(r"[0-9]+|0x[0-9a-f]*")


class Guard:
    def __init__(self, settings: FetchSettings) -> None:
        self._networks = settings.allow_networks
        try:
            self.domains = [host_of(httpx2.URL(host=each)) for each in settings.domains or ()]
        except httpx2.InvalidURL as error:
            raise DeclarationError(f"domains: {error}") from None

    def checked(self, text: str) -> httpx2.URL:
        """All that can be told without a lookup. Raises ValueError."""
        url = _parsed(text)
        host = host_of(url)
        if address := _literal(host):
            if not is_allowed(address, self._networks):
                raise ValueError(f"{host} is not a public address.")
        elif not NAME.fullmatch(host) or NUMERIC.fullmatch(host.rpartition(".")[2]):
            shown = visible(shorten(host, 100))
            raise ValueError(f"'{shown}' is neither a host's name nor a plainly written address.")
        if self.domains and not any(f".{host}".endswith(f".{each}") for each in self.domains):
            raise ValueError(f"{host} is not among the allowed domains: {', '.join(self.domains)}.")
        return url

    async def addresses(self, url: httpx2.URL) -> list[Address]:
        """Connect to these and never to the name, which may resolve differently next time."""
        host = host_of(url)
        try:
            literal = _literal(host)
            found = [literal] if literal else list(map(ip_address, await resolve(host)))
        except OSError:
            found = []
        if not found:
            raise ToolError(f"The host {host} was not found.")
        if not all(is_allowed(each, self._networks) for each in found):
            raise ToolError(f"{host} leads to an address that is not public.")
        return list(dict.fromkeys(found))


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def host_of(url: httpx2.URL) -> str:
    return url.raw_host.decode("ascii").lower().removesuffix(".")


def _parsed(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip()).copy_with(fragment=None)
    except (httpx2.InvalidURL, ValueError) as error:
        raise ValueError(f"This is not a URL. {shorten(str(error), 200)}") from None
    if url.scheme not in ("http", "https") or not url.raw_host:
        raise ValueError("Give a whole URL that begins with https:// or http://.")
    if url.userinfo:
        raise ValueError("A URL cannot hold a user or a password.")
    if url.port is not None and not 0 < url.port < 2**16:
        raise ValueError("Its port must be from 1 to 65535.")
    if len(str(url)) > LONGEST_URL:
        raise ValueError(f"It is longer than {LONGEST_URL:,} characters.")
    return url


def _literal(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
