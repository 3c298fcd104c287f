from agentops.console.screen import View
from agentops.console.turn import steering
from agentops.console.turn import views as turn

ROUTES: list[tuple[str, View, str]] = [
    ("turns/<uuid:key>/", turn.show, "turn"),
    ("turns/<uuid:key>/cancel/", turn.cancel_turn, "cancel_turn"),
    ("turns/<uuid:key>/retry/", turn.retry_turn, "retry_turn"),
    ("turns/<uuid:key>/limits/", steering.change_limits, "turn_limits"),
    ("turns/<uuid:key>/budget/", steering.change_budget, "turn_budget"),
    ("turns/<uuid:key>/owner/", steering.change_owner, "turn_owner"),
    ("turns/<uuid:key>/signals/<str:name>/", steering.signal, "signal"),
    ("turns/<uuid:key>/artifacts/<uuid:artifact_key>/", turn.download, "artifact"),
]
