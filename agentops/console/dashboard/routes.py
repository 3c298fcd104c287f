from agentops.console.dashboard import duplicates, rows, views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("dashboard/", views.show, "dashboard"),
    ("dashboard/duplicates/<uuid:key>/", duplicates.confirm, "duplicate"),
    ("dashboard/<str:name>/", rows.show, "figure"),
]
