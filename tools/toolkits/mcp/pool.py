"""Each process's open connections, on a thread that keeps reading them between calls."""

import asyncio
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from tools.toolkits.mcp.connection import Connection

T = TypeVar("T")


class Pool:
    def __init__(self) -> None:
        self.connections: dict[object, Connection] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="mcp", daemon=True).start()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """From any other loop. A cancel reaches the work, and the SDK then tells the server."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def replace(self, server: object, connection: Connection) -> Connection:
        if earlier := self.connections.get(server):
            earlier.abandon()
        self.connections[server] = connection
        return connection

    def close(self) -> None:
        """A process need not call this as it ends: its children end with it."""

        async def close_all() -> None:
            held, self.connections = self.connections, {}
            await asyncio.gather(*(each.close() for each in held.values()))

        asyncio.run_coroutine_threadsafe(close_all(), self._loop).result()


@functools.cache
def pool() -> Pool:
    return Pool()


os.register_at_fork(after_in_child=pool.cache_clear)  # A fork copies no thread.
