from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = []
