from agentops.console.audit import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("audit/", views.show, "audit"),
    ("audit/why/<uuid:key>/", views.why, "why"),
]
