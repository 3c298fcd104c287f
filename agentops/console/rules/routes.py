from agentops.console.rules import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("rules/", views.show_all, "rules"),
    ("rules/new/", views.write, "new_rule"),
    ("rules/<int:key>/", views.show, "rule"),
    ("rules/<int:key>/edit/", views.write, "edit_rule"),
    ("rules/<int:key>/remove/", views.remove, "remove_rule"),
    ("rules/proposals/<uuid:key>/", views.decide, "decide_rule"),
]
