import re

from django.conf import settings
from django.test import override_settings
from pydantic import BaseModel

from agentops.sdk import Run, Task, playbook
from agentops.testing import Failure, Reply, text
from tests.agentops.console.families import children, failing, refunds
from tests.agentops.console.pages import turn_path, visit
from tests.support.talking import answering
from turns.providers.settings import ModelSettings


class Verdict(BaseModel):
    is_damaged: bool
    reason: str


def opened(page):
    """With its steps unfolded."""
    page.response.content = re.sub(r'(<details id="(step|entry)-[^"]+")', r"\1 open", page.html)
    return page


def pages(engine, cast):
    @playbook
    def region(run: Run, name: str) -> list:
        return run.tasks(refunds(*(f"{name}-{n}" for n in range(14))), at_once=2)

    @playbook
    def inquire(run: Run) -> str:
        return run.ask("Which account?")

    def month_end(run: Run) -> list:
        long = "לבדוק את ההזמנה and then summarise " + "very" * 30 + " long complaints."
        north = Task(region, input={"name": "North"})
        return run.tasks([long, *refunds("missing"), Task(inquire), north], return_errors=True)

    engine.install(region, inquire)
    answering(cast.model)
    root = engine.play(month_end)
    first, second, *_ = children(children(root)[-1])
    cast.clock.advance(minutes=20)
    engine.approve(first)
    yield "tree", visit(cast.olga, turn_path(root))
    yield "tree-child", visit(cast.sam, turn_path(second))
    yield "tree-conversation", visit(cast.sam, f"/admin/conversations/{root.session_id}/")
    yield "tree-retry", visit(cast.olga, turn_path(failing(engine, "abc", "bc"), "retry"))

    def judge(run: Run) -> Verdict:
        run.prompt("Read the complaint.")
        run.prompt("Read the order.")
        return run.prompt("Is the vase damaged?", schema=Verdict)

    verdict = Reply([text('{"is_damaged": true, "reason": "In pieces."}')], cached_tokens=900)
    too_long = Failure(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")
    answers = ["It broke. " * 40, "A vase. " * 40, too_long, "Very much so.", verdict]
    answering(cast.model, *answers, summary="Kim's **vase** arrived broken.")
    with override_settings(MODELS={settings.DEFAULT_MODEL: ModelSettings(keep_recent_messages=1)}):
        turn = engine.play(judge)
    yield "prompts", opened(visit(cast.olga, turn_path(turn)))
    yield "prompts-said", opened(visit(cast.sam, f"/admin/conversations/{turn.session_id}/"))
