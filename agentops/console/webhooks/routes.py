from agentops.console.screen import View
from agentops.console.webhooks import views

ROUTES: list[tuple[str, View, str]] = [
    ("webhooks/", views.show_all, "webhooks"),
    ("webhooks/log/", views.show_log, "webhook_log"),
]
