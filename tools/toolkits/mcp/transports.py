"""The two ways to a server: a child's standard streams, and streamable HTTP."""

import asyncio
import json
import logging
import os
import shutil
import sys
import sysconfig
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    aclosing,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from tools.base.credentials import read_credential
from tools.base.limits import limits
from tools.base.paths import expanded
from tools.base.proxy import proxy_for
from tools.base.secrets import MASK, SHORTEST_SCRUBBED
from tools.base.text import shorten, visible
from tools.toolkits.http.trust import trusting
from tools.toolkits.mcp.settings import ServerSettings

logger = logging.getLogger(__name__)

KEEPER = Path(__file__).with_name("keeper.py")
LONGEST_LOG_LINE = 64 * 1024


class Unreachable(Exception):
    """No call was sent. The message says why, and holds no credential."""


@dataclass
class Exchange:
    """What we saw of one request, beyond the SDK's result or error."""

    status: int | None = None
    retry_after: str | None = None
    has_progressed: bool = False


exchange: ContextVar[Exchange] = ContextVar("exchange")


class Transport:
    """For one connection. It knows the credentials, and so can keep them out of what we store."""

    def __init__(self, name: str, settings: ServerSettings, home: Path) -> None:
        self._name, self._settings, self._home = name, settings, home
        self._secrets: list[str] = []
        self._unfinished_line = b""
        self.last_logged = ""

    def open(self) -> AbstractAsyncContextManager[Any]:
        return self._over_http(url) if (url := self._settings.url) else self._over_stdio()

    def discreet(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK).replace(json.dumps(secret)[1:-1], MASK)
        return text

    def discreet_data(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.discreet(value)
        if isinstance(value, dict) and self._secrets:
            return {self.discreet(key): self.discreet_data(each) for key, each in value.items()}
        if isinstance(value, list) and self._secrets:
            return list(map(self.discreet_data, value))
        return value

    def _secret(self, what: str, variable: str | None, file: str | None) -> str:
        secret = read_credential(f"{what} for the MCP server {self._name}", variable, file)
        if len(secret) >= 2 * SHORTEST_SCRUBBED:  # Masking "true" would only spoil results.
            self._secrets.append(secret)
        return secret

    @asynccontextmanager
    async def _over_http(self, url: str) -> AsyncIterator[Any]:
        settings, headers = self._settings, {}
        if settings.token_env or settings.token_file:
            token = self._secret("token", settings.token_env, settings.token_file)
            headers["Authorization"] = f"Bearer {token}"
        client = httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(None, connect=settings.connect_timeout_seconds),
            verify=trusting(None),
            proxy=proxy_for(url),
            trust_env=False,
            event_hooks={"response": [_note_status, _bound_body]},
        )
        transport = streamable_http_client(
            url,
            http_client=client,
            max_sse_event_size=_largest_answer(),
            keep_open_on_network_error=True,
        )
        async with client, transport as streams:
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        settings = self._settings
        folder = self._home / expanded(settings.folder)
        if not folder.is_dir():
            raise Unreachable(f"Its folder, {settings.folder}, is not there.")
        # The SDK adds HOME, LOGNAME, PATH, SHELL, TERM and USER. Nothing else of ours gets there.
        env = settings.env | {each: self._secret(each, each, None) for each in settings.pass_env}
        env |= {each: self._secret(each, None, file) for each, file in settings.env_files.items()}
        command = [self._program(env), *settings.command[1:]]
        child = StdioServerParameters(
            command=sys.executable,
            args=["-I", "-S", str(KEEPER), str(os.getpid()), *command],
            env=env,
            cwd=folder,
        )
        with self._log() as errors:
            async with stdio_client(child, errlog=errors) as streams:
                yield streams

    def _program(self, env: dict[str, str]) -> str:
        """A server that pip installed beside us is found even if that folder is not on PATH."""
        name = self._settings.command[0]
        path = [
            env.get("PATH") or os.environ.get("PATH", os.defpath),
            sysconfig.get_path("scripts"),
        ]
        wanted = self._home / expanded(name) if os.sep in name else name
        if not (found := shutil.which(wanted, path=os.pathsep.join(path))):
            raise Unreachable(f"There is no program {name}. Install it, or give its whole path.")
        return str(Path(found).absolute())

    @contextmanager
    def _log(self) -> Iterator[TextIO]:
        loop, (ours, theirs) = asyncio.get_running_loop(), os.pipe()
        os.set_blocking(ours, False)
        loop.add_reader(ours, self._read_log, ours)
        try:
            with os.fdopen(theirs, "w") as errors:
                yield errors
        finally:
            loop.remove_reader(ours)
            self._read_log(ours)
            os.close(ours)

    def _read_log(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            read = os.read(pipe, LONGEST_LOG_LINE) or b"\n"
            *lines, rest = (self._unfinished_line + read).split(b"\n")
            self._unfinished_line = rest[:LONGEST_LOG_LINE]
            for line in filter(None, (each.decode(errors="replace").strip() for each in lines)):
                self.last_logged = visible(shorten(self.discreet(line), 300))
                logger.debug("%s: %s", self._name, self.last_logged)


def _largest_answer() -> int:
    return limits().result_bytes + 2 * limits().upload_bytes


async def _bound_body(response: httpx2.Response) -> None:
    """The SDK bounds each event of a stream, but reads any other answer whole, however long."""
    if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        return
    unbounded, most = response.aiter_bytes, _largest_answer()

    async def bounded(chunk_size: int | None = None) -> AsyncGenerator[bytes, None]:
        size = 0
        async with aclosing(unbounded(chunk_size)) as chunks:
            async for chunk in chunks:
                if (size := size + len(chunk)) > most:
                    raise httpx2.StreamError(f"The answer is larger than {most:,} bytes.")
                yield chunk

    response.aiter_bytes = bounded  # type: ignore[method-assign]


async def _note_status(response: httpx2.Response) -> None:
    """The SDK gives every refusal the same error. It sends each request in its caller's context."""
    if (seen := exchange.get(None)) and response.request.method == "POST":
        is_news = seen.status is None or seen.status >= 300  # Nothing undoes an acceptance.
        if is_news:
            seen.status, seen.retry_after = (
                response.status_code,
                response.headers.get("retry-after"),
            )
