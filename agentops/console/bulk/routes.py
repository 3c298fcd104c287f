from agentops.console.bulk import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("inbox/bulk/", views.review, "bulk"),
    ("inbox/bulk/<uuid:key>/", views.show_report, "bulk_report"),
]
