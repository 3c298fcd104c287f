from agentops.console.screen import View
from agentops.console.turn import coding, downloads, retrying, steering
from agentops.console.turn import views as turn

ROUTES: list[tuple[str, View, str]] = [
    ("turns/cards.csv", downloads.cards, "work_cards_csv"),
    ("turns/<uuid:key>/card.csv", downloads.card, "work_card_csv"),
    ("turns/<uuid:key>/", turn.show, "turn"),
    ("turns/<uuid:key>/cancel/", turn.cancel_turn, "cancel_turn"),
    ("turns/<uuid:key>/retry/", retrying.show, "retry_turn"),
    ("turns/<uuid:key>/limits/", steering.change_limits, "turn_limits"),
    ("turns/<uuid:key>/budget/", steering.change_budget, "turn_budget"),
    ("turns/<uuid:key>/reassign/", steering.change_owner, "turn_owner"),
    ("turns/<uuid:key>/signals/<str:name>/", steering.signal, "signal"),
    ("turns/<uuid:key>/artifacts/<uuid:artifact_key>/", downloads.artifact, "artifact"),
    ("turns/<uuid:key>/coding/<str:name>", coding.file, "coding_file"),
]
