from agentops.console.screen import View
from agentops.console.search import views

ROUTES: list[tuple[str, View, str]] = [("search/", views.find, "search")]
