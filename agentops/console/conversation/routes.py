from agentops.console.conversation import sharing, views
from agentops.console.my_requests import withdraw
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("conversations/<uuid:key>/", views.show, "conversation"),
    ("conversations/<uuid:key>/sharing/", sharing.show, "sharing"),
    ("turns/<uuid:key>/withdraw/", withdraw.confirm, "withdraw"),
]
