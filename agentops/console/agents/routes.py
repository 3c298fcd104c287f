from agentops.console.agents import editor, history, trials
from agentops.console.agents import views as agents
from agentops.console.screen import View

ROUTES: list[tuple[str, View, str]] = [
    ("agents/", agents.show_all, "agents"),
    ("agents/<str:name>/", agents.show, "agent"),
    ("agents/<str:name>/edit/", editor.write, "edit_agent"),
    ("agents/<str:name>/history/", history.show, "agent_history"),
    ("agents/<str:name>/history/<int:number>/roll-back/", history.go_back, "roll_back_agent"),
    ("agents/<str:name>/export/", history.export, "export_agent"),
    ("agents/<str:name>/retire/", agents.retire, "retire_agent"),
    ("agents/<str:name>/restore/", agents.restore, "restore_agent"),
    ("new-agent/", editor.write, "new_agent"),
    ("drafts/<int:key>/", trials.start, "try_agent"),
    ("trials/<uuid:turn_id>/", trials.show, "agent_trial"),
]
