"""A socket sends its feed's news whenever it is woken. What the client sends is ignored."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import partial

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer, AsyncWebsocketConsumer
from django.core.exceptions import TooManyFieldsSent
from django.http import HttpRequest

from agentops.live.access import check_origin, current_user, handshake_of
from agentops.live.feeds import Batch, Feed
from agentops.live.listener import listener
from tools.base.database import UNAVAILABLE
from tools.base.errors import Invalid, Refused

logger = logging.getLogger(__name__)

LOOK_SECONDS = 5.0
"""Nothing announces a lost permission or an overdue request, so a quiet socket looks too."""
RETRY_SECONDS = 1.0


class Close(IntEnum):
    INVALID = 4400
    FORBIDDEN = 4403
    UNKNOWN_PATH = 4404
    INTERNAL_ERROR = 4500


class FeedConsumer(AsyncJsonWebsocketConsumer):
    def __init__(self, open_feed: Callable[..., Feed]) -> None:
        super().__init__()
        self.open_feed = open_feed
        self.serving: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        await self.accept()  # Even to refuse: a browser is told no code for a failed handshake.
        self.serving = asyncio.create_task(self.serve())

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **options: object
    ) -> None:
        pass

    async def disconnect(self, code: int) -> None:
        if self.serving:
            self.serving.cancel()

    async def serve(self) -> None:
        try:
            handshake = handshake_of(self.scope)
            check_origin(handshake)
            feed = self.open_feed(handshake.GET, **self.scope["url_route"]["kwargs"])
            await self.follow(feed, handshake)
        except (Invalid, TooManyFieldsSent):
            await self.close(Close.INVALID.value)
        except Refused:
            await self.close(Close.FORBIDDEN.value)
        except Exception:
            logger.exception("A socket failed.")
            await self.close(Close.INTERNAL_ERROR.value)

    async def follow(self, feed: Feed, handshake: HttpRequest) -> None:
        woken = asyncio.Event()
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        with listener.subscription(feed.topic, wake):
            while True:
                woken.clear()  # Before the read, so that a commit during it is not missed.
                batch = await _read_patiently(feed, handshake)
                for message in batch.messages:
                    await self.send_json(message)
                if not batch.has_more:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(LOOK_SECONDS):
                            await woken.wait()


class UnknownPath(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.accept()
        await self.close(Close.UNKNOWN_PATH.value)


async def _read_patiently(feed: Feed, handshake: HttpRequest) -> Batch:
    """Sockets stay open through an outage. They all share one thread, and so one connection."""
    while True:
        with suppress(*UNAVAILABLE):
            return await database_sync_to_async(lambda: feed.read(current_user(handshake)))()
        await asyncio.sleep(RETRY_SECONDS)
