"""The list of workspaces, one that is in use, and one that will not go."""

from django.conf import settings
from django.test import override_settings

from agentops.sdk import Run
from tests.agentops.console.pages import request_path, visit
from tests.turns.workspaces.using import idle, used
from tools.base import clock
from turns.models import SessionWorkspace
from turns.workspaces.binding import bind

LIST = "/admin/workspaces/"


def pages(engine, cast):
    (var := settings.HOME / "var").mkdir(exist_ok=True)
    with override_settings(VAR=var):
        return list(_pages(engine, cast))


def _pages(engine, cast):
    olga = cast.olga
    yield "workspaces-none", visit(olga, LIST)
    engine.install(idle)
    opened = used(engine)
    now = clock.now()
    stuck = {"failures": 3, "retry_at": clock.after(2400), "closed_at": now, "cause": "lifetime"}
    for fields in [
        {"destination": "e2b", "name": "builds", "problem": "E2B answered 503.", **stuck},
        {"destination": f"local /srv/{'פרויקט-ארוך/' * 12}", "is_shared": True, "name": "site"},
        {"destination": "remote https://sandbox.example/", "is_shared": True, "ready_at": now},
        {"closed_at": now, "removed_at": now, "cause": "operator"},
    ]:
        row = bind(engine.run("idle").session, "")
        SessionWorkspace.objects.filter(pk=row.pk).update(**fields)
    yield "workspaces-list", visit(olga, LIST)
    yield "workspaces-ready", visit(olga, f"{LIST}{opened.row.pk}/")
    yield "workspaces-stuck", visit(olga, f"{LIST}{SessionWorkspace.objects.get(failures=3).pk}/")

    def greet(run: Run) -> None:
        run.workspace.write("greeting.py", 'def greet(name):\n    return "Hello"\n')
        run.workspace.edit("greeting.py", '"Hello"', 'f"Hello, {name}"')

    engine.rules({"tool": "workspace_edit", "effect": "require"})
    yield "workspaces-edit", visit(cast.rita, request_path(engine.request(engine.play(greet))))
