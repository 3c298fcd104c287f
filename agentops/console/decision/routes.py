"""What reviewers do about a request short of deciding it, and after."""

from agentops.console.decision import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("requests/<uuid:key>/claim/", views.claim_request, "claim_request"),
    ("requests/<uuid:key>/reassign/", views.reassign_request, "reassign_request"),
    ("requests/<uuid:key>/comment/", views.comment_on_request, "comment_on_request"),
    ("requests/<uuid:key>/revoke/", views.revoke_approval, "revoke_approval"),
]
