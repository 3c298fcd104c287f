"""A socket sends its feed's news whenever it is woken. What the client sends is ignored."""

import asyncio
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.exceptions import TooManyFieldsSent

from agentops.live.access import check_origin, handshake_of
from agentops.live.feeds import Feed
from agentops.live.listener import listener
from agentops.live.messages import News
from agentops.live.readers import Reader
from agentops.live.rounds import Follower, rounds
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


class FeedConsumer(AsyncWebsocketConsumer):
    def __init__(self, open_feed: Callable[..., Feed]) -> None:
        super().__init__()
        self.open_feed = open_feed
        self.serving: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        await self.accept()  # Even to refuse: a browser is told no code for a failed handshake.
        self.serving = asyncio.create_task(self.serve())

    async def dispatch(self, message: dict[str, Any]) -> None:
        if message["type"] != "websocket.receive":  # Channels would visit the rounds' thread.
            await super().dispatch(message)

    async def disconnect(self, code: int) -> None:
        if self.serving:
            self.serving.cancel()

    async def serve(self) -> None:
        try:
            handshake = handshake_of(self.scope)
            check_origin(handshake)
            feed = self.open_feed(handshake.GET, **self.scope["url_route"]["kwargs"])
            await self.follow(Follower(feed, Reader(handshake)))
        except (Invalid, TooManyFieldsSent):
            await self.close(Close.INVALID.value)
        except Refused:
            await self.close(Close.FORBIDDEN.value)
        except Exception:
            logger.exception("A socket failed.")
            await self.close(Close.INTERNAL_ERROR.value)

    async def follow(self, follower: Follower) -> None:
        loop = asyncio.get_running_loop()
        wake = partial(loop.call_soon_threadsafe, follower.woken.set)
        with listener.subscription(follower.feed.topic, wake):
            while True:
                news = await _read_patiently(follower)
                for message in news.messages:
                    await self.send(message.text)
                if not news.has_more:
                    with suppress(TimeoutError):
                        # On a whole second, so that quiet sockets share their rounds.
                        async with asyncio.timeout_at(math.floor(loop.time() + LOOK_SECONDS)):
                            await follower.woken.wait()


class UnknownPath(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.accept()
        await self.close(Close.UNKNOWN_PATH.value)


async def _read_patiently(follower: Follower) -> News:
    """Sockets stay open through an outage."""
    while True:
        with suppress(*UNAVAILABLE):
            return await rounds.read(follower)
        await asyncio.sleep(RETRY_SECONDS)
