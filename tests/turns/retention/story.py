"""One session with a canary in every kind of content, and a search of the whole database for it."""

import io
from dataclasses import dataclass

from django.core.files.base import ContentFile
from django.db import connection
from PIL import Image

from agentops.sdk import File, PdfPreview, Run, ToolError, playbook, tool
from agentops.testing import Point, call
from tests.support.batches import run_out, started
from turns.actions.answer import answer
from turns.actions.approve import approve
from turns.actions.causes import act_on_all, act_on_each
from turns.actions.collaborate import comment
from turns.actions.edit import edit
from turns.actions.reject import reject
from turns.actions.replay import fork
from turns.actions.signal import send_signal
from turns.actions.submit import submit
from turns.actions.upload import upload
from turns.batches.steering import retry_batch
from turns.engine.doubt.evidence import Report, keep_late_report
from turns.engine.results import Result
from turns.evals.advancing import advance
from turns.evals.cases import save_case
from turns.evals.runs import start_run
from turns.jobs.context import JobContext
from turns.models import Agent, AgentTurn, BackgroundJob, Delivery, Draft, Notice, Question
from turns.models.evaluation import EvalResult
from turns.models.memory import Memory
from turns.notifications.settings import NotificationSettings
from turns.retention.planning import LANE
from turns.retention.rounds import go_round

CANARY = "xq7canary"


@tool(mode="safe_readonly", summary="Read about {topic}")
def read_up(topic: str, times: int = 1) -> str:
    if topic.startswith("locked"):
        raise ToolError(f"{topic} is locked.")
    return topic * times


@tool(summary="Pay {payee}", target="{payee}", amount="{payee}", currency="{payee}")
def pay(payee: str) -> str:
    return f"Paid {payee}"


@pay.facts
def account(payee: str) -> dict:
    return {"holder": payee}


@pay.preview
def slip() -> PdfPreview:
    Image.new("RGB", (1, 40)).save(pdf := io.BytesIO(), "PDF")
    return PdfPreview(pdf.getvalue(), title=CANARY)


@playbook
def errand(run: Run, topic: str, scan: File | None = None) -> str:
    if topic.startswith("locked"):
        run.call(read_up, topic=topic)
    if not scan:
        return topic
    run.pin(topic)
    run.plan(topic)
    run.call(read_up, topic=topic, times=5000)
    heard = [run.ask(f"Who is {topic}?", str), run.wait_for("news")]
    heard += [run.task(f"Look into {topic}", tools=[read_up]), run.prompt(topic, tools=[pay])]
    return " ".join([*heard, run.call(pay, payee=topic)])


def scan_of(user, words=CANARY):
    return upload(ContentFile(words.encode(), name=f"{words}.txt"), actor=user).model_dump()


def remembered(turn=None, *, user, text=CANARY, **more):
    agent = turn.version.agent if turn else Agent.objects.get(name="support")
    return Memory.objects.create(
        agent=agent, user=user, author=user, source_turn=turn, text=text, folded_text=text, **more
    )


def sweep():
    """Run retention's job until it calls for no further round. Return how many it took."""
    for rounds in range(1, 100):
        go_round(JobContext("", 1))
        if not BackgroundJob.objects.filter(lane=LANE).exists():
            return rounds
    raise AssertionError("The rounds never end.")


def places_of(words):
    """Every column of every table that holds these words, as text or as bytes."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [each[0] for each in cursor.description]
            for row in cursor.fetchall():
                for column, value in zip(columns, row, strict=True):
                    value = bytes(value) if isinstance(value, memoryview) else value
                    if words.lower() in str(value).lower():
                        found.add(f"{table}.{column}")
    return found


@dataclass
class Story:
    turn: AgentTurn
    failed: AgentTurn
    replay: AgentTurn
    job: BackgroundJob

    @property
    def session(self):
        return self.turn.session


def tell(engine, model, settings, olga, ravi):
    # No worker runs, so nothing is ever sent there.
    hook = {"type": "webhook", "url": "http://127.0.0.1:1/", "secret_env": "HOOK_SECRET"}
    settings.NOTIFICATIONS = NotificationSettings(channels={"hook": hook})
    engine.install(read_up, pay, errand)
    turn = _errand(engine, model, ravi)
    failed = engine.run("errand", CANARY, session=CANARY, topic=f"locked {CANARY}")
    job = _retried_in_bulk(engine, failed, olga)

    replay = fork(failed.pk, actor=olga, prompt=CANARY)
    engine.work()
    fork(replay.pk, actor=olga)
    _evaluated(engine, failed, olga)

    remembered(turn, user=engine.requester)
    Draft.objects.create(turn=turn, text=CANARY)
    Question.objects.update(refusal=CANARY)
    bounced = Delivery.objects.create(channel="hook", status="failed", due_at=None, error=CANARY)
    bounced.notices.set(Notice.objects.all())
    turn.refresh_from_db()
    return Story(turn, failed, replay, job)


def _errand(engine, model, ravi):
    sam, rita = engine.requester, engine.reviewer
    given = {"topic": CANARY, "scan": scan_of(sam)}
    turn = submit(
        "errand", session_key=CANARY, requester=sam, message=CANARY, input=given,
        idempotency_key=CANARY,
    ).turn  # fmt: skip
    engine.work()
    answer(Question.objects.get().pk, actor=sam, value=CANARY)
    send_signal(turn.pk, "news", actor=sam, payload=CANARY, idempotency_key=CANARY)
    model.script(call("read_up", {"topic": CANARY}), CANARY, call("pay", {"payee": CANARY}), CANARY)
    engine.work()

    first = engine.request(turn)
    comment(first.pk, actor=rita, text=CANARY)
    edit(first.pk, reviewer=rita, seen_hash=first.action_hash, arguments={"payee": f"{CANARY}2"})
    engine.work()
    edited = engine.request(turn)
    reject(edited.pk, reviewer=ravi, seen_hash=edited.action_hash, reason=CANARY)
    engine.work()

    last = engine.request(turn)
    approve(last.pk, reviewer=rita, seen_hash=last.action_hash)
    engine.crash(Point.WRITE_RETURNED, is_dead=False)
    engine.work()
    late = Report(Result(f'"{CANARY}"', "unexpected_result", CANARY))
    keep_late_report(turn.pk, last.subject, 1, late)
    engine.work(turn)
    assert turn.status == "completed", turn.error
    return turn


def _retried_in_bulk(engine, failed, olga):
    cause = {"status": "failed", "code": failed.error_code, "source": failed.error_source}
    job = act_on_all("retry", actor=olga, reason=CANARY, **cause)
    act_on_each(JobContext("", 1), "retry", [(str(failed.pk), failed.last_seq)], olga.pk, CANARY)
    job.report_text = f'[{{"turn": "{failed.pk}", "done": false, "message": "{CANARY}"}}]'
    job.save()
    engine.work(failed)
    return job


def _evaluated(engine, turn, olga):
    run = start_run(save_case(turn.pk, actor=olga, name="locked").set_id, actor=olga)
    for _ in range(2):
        advance(run.pk)
        engine.work()
    EvalResult.objects.update(findings=[CANARY])


def batch_of(engine, user):
    """A row that is done, one that failed twice, and one that never ran."""
    rows = f"topic,{CANARY}\n{CANARY},{CANARY}\nlocked {CANARY},\n,{CANARY}\n"
    batch = started(user, rows, "errand", errors="skip", reason=CANARY)
    run_out(engine, batch)
    retry_batch(batch.pk, actor=user, reason=CANARY)
    run_out(engine, batch)
    type(batch).objects.update(file_name=CANARY)
    return batch
