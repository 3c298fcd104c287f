from agentops.console.screen import View
from agentops.console.workspaces import views

ROUTES: list[tuple[str, View, str]] = [
    ("workspaces/", views.show_all, "workspaces"),
    ("workspaces/<uuid:key>/", views.show, "workspace"),
    ("workspaces/<uuid:key>/remove/", views.remove, "remove_workspace"),
    ("workspaces/<uuid:key>/abandon/", views.abandon, "abandon_workspace"),
]
