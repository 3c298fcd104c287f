from agentops.console.guidance import session, views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("guidance/", views.show_all, "guidance"),
    ("guidance/roles/<str:name>/", views.show_role, "prompt_role"),
    ("guidance/skills/<str:name>/", views.show_skill, "skill"),
    ("conversations/<uuid:key>/settings/", session.show, "session_settings"),
]
