from agentops.console.screen import View
from agentops.console.tools import views

ROUTES: list[tuple[str, View, str]] = [
    ("tools/", views.show_all, "tools"),
    ("tools/<str:name>/", views.show, "tool"),
]
