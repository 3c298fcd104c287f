from agentops.console.batches import drafting, views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("batches/", views.show_all, "batches"),
    ("batches/new/<str:name>/", drafting.upload, "new_batch"),
    ("batches/new/<str:name>/template/", drafting.template, "batch_template"),
    ("batches/<uuid:key>/", views.show, "batch"),
    ("batches/<uuid:key>/discard/", drafting.discard, "discard_batch"),
    ("batches/<uuid:key>/cancel/", views.cancel, "cancel_batch"),
    ("batches/<uuid:key>/retry/", views.retry, "retry_batch"),
    ("batches/<uuid:key>/results/", views.results, "batch_results"),
]
