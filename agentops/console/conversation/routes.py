from agentops.console.conversation import views
from agentops.console.my_requests import withdraw
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("conversations/<uuid:key>/", views.show, "conversation"),
    ("turns/<uuid:key>/withdraw/", withdraw.confirm, "withdraw"),
]
