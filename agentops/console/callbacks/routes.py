from agentops.console.callbacks import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("callbacks/", views.show_all, "callbacks"),
    ("callbacks/<uuid:key>/retry/", views.retry, "retry_callback"),
]
