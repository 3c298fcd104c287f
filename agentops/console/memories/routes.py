from agentops.console.memories import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("memory/", views.show_all, "memories"),
    ("memory/add/", views.add, "add_memory"),
    ("memory/<uuid:key>/", views.show, "memory"),
    ("memory/<uuid:key>/remove/", views.remove, "remove_memory"),
]
