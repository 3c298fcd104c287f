from agentops.console.notifications import deliveries, preferences
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("notifications/", preferences.show, "notifications"),
    ("deliveries/", deliveries.show, "deliveries"),
    ("deliveries/<uuid:key>/retry/", deliveries.retry, "retry_delivery"),
    ("deliveries/channels/<str:name>/test/", deliveries.try_channel, "test_channel"),
]
