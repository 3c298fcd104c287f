from agentops.console.prompts import routes as prompts
from agentops.console.replays import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("turns/<uuid:key>/fork/", views.fork_turn, "fork"),
    ("turns/<uuid:key>/comparison/", views.show_comparison, "compare"),
    *prompts.ROUTES,
]
