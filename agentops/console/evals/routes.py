from agentops.console.evals import cases, views
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("evals/", views.show_all, "evals"),
    ("evals/new/<uuid:key>/", cases.save, "save_case"),
    ("evals/cases/<uuid:key>/", cases.show, "eval_case"),
    ("evals/cases/<uuid:key>/remove/", cases.remove, "remove_eval_case"),
    ("evals/sets/<uuid:key>/", views.show_set, "eval_set"),
    ("evals/sets/<uuid:key>/runs/", views.show_runs, "eval_runs"),
    ("evals/runs/<uuid:key>/", views.show_run, "eval_run"),
    ("evals/runs/<uuid:key>/cancel/", views.cancel, "cancel_eval_run"),
]
