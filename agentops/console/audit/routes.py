from agentops.console.audit import views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("audit/", views.show, "audit"),
    ("audit/csv/", views.download_csv, "audit_csv"),
    ("audit/heads/", views.download_heads, "audit_heads"),
    ("audit/keys/", views.download_keys, "audit_keys"),
    ("audit/why/<uuid:key>/", views.why, "why"),
    ("turns/<uuid:key>/bundle/", views.download_bundle, "bundle"),
]
