from agentops.console.agents import views as agents
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("agents/", agents.show_all, "agents"),
    ("agents/<str:name>/", agents.show, "agent"),
]
