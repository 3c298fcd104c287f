from agentops.console.schedules import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("schedules/", views.show_all, "schedules"),
    ("schedules/<str:name>/", views.show, "schedule"),
    ("schedules/<str:name>/run/", views.run, "run_schedule"),
    ("schedules/<str:name>/pause/", views.pause, "pause_schedule"),
    ("schedules/<str:name>/resume/", views.resume, "resume_schedule"),
]
