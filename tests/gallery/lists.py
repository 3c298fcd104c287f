"""The home pages, and the lists and forms that no other room has."""

from django.conf import settings

from tests.agentops.console.pages import request_path, turn_path, visit
from tests.agentops.trouble import Trouble
from turns.actions.causes import act_on_all
from turns.actions.pause import pause


def pages(engine, cast):
    olga, trouble = cast.olga, Trouble(engine, settings, cast.olga)
    yield "turns-none", visit(olga, "/admin/turns/")
    yield "inbox-none", visit(cast.rita, "/admin/inbox/")
    refund = engine.run("refund", order_id="הזמנה " + "7" * 120, amount="240.00")
    yield "edit", visit(cast.rita, request_path(engine.request(refund), "edit"))
    trouble.cluster()
    trouble.doubt()
    trouble.question(text="How many boxes should go to the warehouse in Łódź?")
    trouble.outage()
    failed, _ = trouble.failures(2)
    yield "retry", visit(olga, turn_path(failed, "retry"))
    for person in (cast.sam, cast.rita, olga, cast.ada):
        yield f"home-{person.username}", visit(person, "/admin/")
    yield "agents", visit(cast.ada, "/admin/agents/")
    yield "questions", (questions := visit(cast.sam, "/admin/questions/"))
    yield "question", questions.follow("How many")
    yield "doubts", (doubts := visit(olga, "/admin/unknown/"))
    yield "doubt", doubts.follow("Pay")
    for name in ("turns", "failures", "workers"):
        yield name, visit(olga, f"/admin/{name}/")
    cause = {"status": "failed", "code": failed.error_code, "source": failed.error_source}
    job = act_on_all("retry", actor=olga, reason="The supplier is back.", **cause)
    engine.run_jobs()
    yield "jobs", visit(olga, "/admin/jobs/")
    yield "job", visit(olga, f"/admin/jobs/{job.pk}/")
    pause("tool", "refund_order", actor=olga, reason="The bank is moving its servers.")
    yield "pauses", visit(olga, "/admin/pauses/")
