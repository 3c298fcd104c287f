from agentops.console.preferences import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [("preferences/", views.show, "preferences")]
