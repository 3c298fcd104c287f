from typing import Any

from django.urls import path, re_path

from agentops.live.consumers import FeedConsumer, UnknownPath
from agentops.live.feeds import InboxFeed, SessionFeed, TurnFeed


def _socket(open_feed: Any) -> Any:
    return FeedConsumer.as_asgi(open_feed=open_feed)


_unknown: Any = UnknownPath.as_asgi()

routes: list[Any] = [
    path("ws/turns/<uuid:id>", _socket(TurnFeed.from_query)),
    path("ws/sessions/<uuid:id>", _socket(SessionFeed.from_query)),
    path("ws/inbox", _socket(InboxFeed.from_query)),
    re_path("", _unknown),
]
