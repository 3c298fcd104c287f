"""The demo's proposal, from its start to its caught mail."""

import os
from unittest import mock

from django.conf import settings
from django.test import override_settings

from agentops.demo.folder import make_demo_home
from agentops.home.loading import load_home
from tests.agentops.console.pages import request_path, visit
from tests.agentops.demo import urls
from turns.actions.answer import answer
from turns.models import Question


def pages(engine, cast):
    with mock.patch.dict(os.environ, AGENTOPS_HOME=str(settings.HOME.parent / "demo")):
        home = make_demo_home()
    (home / "var").mkdir()
    with override_settings(HOME=home, VAR=home / "var", DEMO=True, ROOT_URLCONF=urls.__name__):
        load_home()
        turn = engine.run("proposal")
        question = Question.objects.get()
        yield "office-question", visit(cast.sam, f"/admin/questions/{question.pk}/")
        answer(question.pk, actor=cast.sam, value={"discount": 10, "remark": "We deliver free."})
        engine.work(turn)
        yield "office-decision", visit(cast.rita, request_path(engine.request(turn)))
        engine.approve(turn)
        yield "office-conversation", visit(cast.sam, f"/admin/conversations/{turn.session_id}/")
        yield "office-report", visit(cast.sam, f"/admin/turns/{engine.run('document_report').pk}/")
        yield "office-mail", visit(cast.sam, "/admin/demo/office/")
