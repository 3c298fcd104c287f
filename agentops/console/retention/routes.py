from agentops.console.retention import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("retention/", views.show, "retention"),
    ("retention/holds/<uuid:key>/release/", views.release, "release_hold"),
    ("retention/sessions/<uuid:key>/erase/", views.erase_session, "erase_session"),
    ("retention/people/<int:key>/erase/", views.erase_person, "erase_person"),
]
