"""One of everything, all of it the desk team's, and a person in each role."""

import io
import os
import uuid
from dataclasses import dataclass
from unittest import mock

from django.core.files.base import ContentFile
from django.db.models import Model
from PIL import Image

from agentops.home.loading import load_home
from agentops.sdk import PdfPreview, Retry, Retryable, Run, ToolError, playbook, tool
from approvals.models import Role
from approvals.people.absences import plan_absence
from approvals.people.accounts import set_groups
from approvals.people.tokens import find_token, issue_token
from tests.agentops.agents.desk import blueprint, publish
from tests.support.batches import previewed, started
from tests.support.people import UserFactory, reviewer
from tests.turns.triggers.webhooks.sender import deliver, spelt
from tools.base import clock
from turns.actions.causes import act_on_all
from turns.actions.drafts import save_draft
from turns.actions.memories import add_memory
from turns.actions.pause import pause
from turns.actions.replay import fork
from turns.actions.rules import save_rule
from turns.actions.session_settings import pin_note
from turns.actions.submit import submit_trial
from turns.actions.upload import upload
from turns.evals.cases import save_case
from turns.evals.runs import start_run
from turns.models import Callback, CallbackStatus, Delivery, SessionWorkspace
from turns.notifications.settings import NotificationSettings
from turns.reports.figures.filling import catch_up
from turns.retention.holds import place_hold
from turns.triggers.callbacks.settings import CallbackSettings
from turns.triggers.schedules.scheduler import Scheduler
from turns.triggers.schedules.settings import ScheduleSettings
from turns.triggers.webhooks.settings import WebhookSettings
from turns.workspaces.binding import bind

AGENT = "deskledger"
DESIGNED = "deskhelper"
DATA = "deskdata"
HOOK, SCHEDULE = "deskhook", "desknightly"
HOST = "lost-host"
PAUSE_REASON = "deskreason"
RULE = {"name": "Two people", "tool": "send_mail", "effect": "require", "quorum": 2}


@tool(summary="Pay {payee}", target="{payee}")
def pay(payee: str) -> str:
    raise OSError(f"The bank hung up on {payee}.")


@tool(summary="Print for {payee}")
def print_slip(payee: str) -> str:
    return "Printed"


@print_slip.preview
def slip() -> PdfPreview:
    Image.new("RGB", (1, 40)).save(pdf := io.BytesIO(), "PDF")
    return PdfPreview(pdf.getvalue())


@tool(mode="safe_readonly", retry=Retry(attempts=9))
def look_up(payee: str, kind: str) -> str:
    if kind == "outage":
        raise Retryable(f"No answer about {payee}.", retry_after=3000)
    if kind == "failure":
        raise ToolError(f"{payee} is locked.")
    return payee * 10_000


@playbook(team="desk")
def deskledger(run: Run, kind: str = "", payee: str = "") -> object:
    if kind == "question":
        return run.ask(f"How much for {payee}?", int)
    if kind == "prompt":
        return run.prompt(f"Who is {payee}?")
    if kind == "signal":
        return run.wait_for("scanned")
    if kind == "slip":
        return run.call(print_slip, payee=payee)
    if kind == "payment":
        return run.call(pay, payee=payee)
    return run.call(look_up, payee=payee, kind=kind)


@playbook
def directory(run: Run) -> str:
    """It has no team, and shares a tool with the desk."""
    return run.call(look_up, payee="Kim", kind="")


@dataclass
class World:
    people: dict
    records: dict
    """What fills a route's parameters, by the name that the table gives it."""
    private: set[str]
    """Any of these in an answer is the team's data."""
    action_hash: str
    cause: dict
    group: dict


def _of_files_and_designs(engine, ada):
    sam = engine.requester
    printed = engine.run(AGENT, kind="slip", payee=DATA)
    slip = engine.request(printed)
    engine.approve(printed)
    publish(ada, DESIGNED, team="desk", prompt=DATA)
    publish(ada, DESIGNED, team="desk", prompt=f"{DATA} again")
    draft = save_draft(DESIGNED, blueprint(team="desk", prompt=DATA), actor=ada, seen_version=2)
    scan = upload(ContentFile(DATA.encode(), name="scan.txt"), actor=sam)
    engine.submit(DESIGNED, order_id=DATA, attachments=[scan.model_dump()])
    rows = f"kind,payee\nfailure,{DATA}\n"
    return {
        "write": [printed.items.get()],
        "picture": [slip, printed.artifacts.get()],
        "file": [scan.sha256],
        "design": [DESIGNED, 1],
        "trial": [submit_trial(draft, actor=ada, input={"order_id": DATA}).turn],
        "draft": [draft],
        "batch": [started(sam, rows, AGENT)],
        "unstarted": [previewed(sam, rows, AGENT).batch],
    }


def _of_the_harness(engine, settings, olga, ada, failed):
    skill = "---\nname: tone\ndescription: How to write\n---\nBe kind."
    for source, text in [("roles/brief.md", "Be short."), ("skills/tone/SKILL.md", skill)]:
        (settings.HOME / source).parent.mkdir(parents=True)
        (settings.HOME / source).write_text(text)
    talked = engine.run(AGENT, kind="prompt", payee=DATA)
    case = save_case(talked.pk, actor=olga, name=DATA)
    note, _ = pin_note(talked.session_id, text=DATA, actor=olga)
    return {
        "ended": [talked],
        "call": [talked.items.get(kind="model")],
        "replay": [fork(talked.pk, actor=olga)],
        "note": [talked.session, note],
        "memory": [add_memory(AGENT, DATA, actor=olga, scope="shared")],
        "case": [case],
        "set": [case.set],
        "run": [start_run(case.set_id, actor=olga)],
        "hold": [place_hold(actor=ada, reason=DATA, session=str(failed.session_id))],
    }


def _of_triggers(engine, settings):
    hook = WebhookSettings(agent=AGENT, secret_env="HOOK_SECRET", callback="back")
    nightly = ScheduleSettings(agent=AGENT, cron="0 3 * * *", input={"payee": DATA})
    settings.WEBHOOKS, settings.SCHEDULES = {HOOK: hook}, {SCHEDULE: nightly}
    settings.CALLBACKS = {"back": CallbackSettings(url="http://127.0.0.1:1/", secret_env="UNSET")}
    Scheduler().fire_if_due()
    with mock.patch.dict(os.environ, HOOK_SECRET=spelt()):
        assert deliver({"kind": "prompt", "payee": DATA}, hook=HOOK).status_code == 202
    engine.work()
    (callback := Callback.objects.get()).move_to(CallbackStatus.FAILED, "It hung up.")
    callback.save()
    return {"hook": [HOOK], "schedule": [SCHEDULE], "callback": [callback]}


def build(engine, settings, olga, ada):
    sam, rita, ravi = engine.requester, engine.reviewer, reviewer("ravi")
    otto = UserFactory(username="otto", holds=Role.values)
    set_groups(otto, ["lab"])
    for each in (sam, rita, ravi, olga, ada):
        set_groups(each, ["desk"])
    # No worker runs, so nothing is ever sent there.
    hook = {"type": "webhook", "url": "http://127.0.0.1:1/", "secret_env": "HOOK_SECRET"}
    settings.NOTIFICATIONS = NotificationSettings(channels={"hook": {**hook, "teams": ["desk"]}})
    load_home()
    engine.install(pay, print_slip, look_up, deskledger, directory)

    kinds = ["payment", "payment", "question", "signal", "large", "failure", "outage"]
    turns = [
        engine.run(AGENT, kind=kind, payee=DATA, session=f"{DATA}{at}")
        for at, kind in enumerate(kinds)
    ]
    waiting, doubted, asking, listening, large, failed, _ = turns
    engine.approve(doubted)
    request = engine.request(waiting)
    cause = {"status": "failed", "code": failed.error_code, "source": failed.error_source}
    rule = save_rule(RULE, actor=ada).rule
    strict = save_rule({**RULE, "name": "Three people", "quorum": 3}, actor=ada)
    second = UserFactory(username="abe", holds=["admin"])
    teams = {
        **_of_files_and_designs(engine, ada),  # Before the agent is paused.
        **_of_triggers(engine, settings),
        **_of_the_harness(engine, settings, olga, ada, failed),
        "workspace": [bind(failed.session, "")],
        "agent": [AGENT],
        "turn": [waiting],
        "failed": [failed],
        "signal": [listening, "scanned"],
        "download": [large, large.artifacts.get()],
        "artifact": [large.artifacts.get()],
        "request": [request],
        "doubt": [doubted.items.get()],
        "question": [asking.items.get().question],
        "job": [act_on_all("retry", actor=olga, reason=DATA, **cause)],
        "pause": [pause("agent", AGENT, actor=olga, reason=PAUSE_REASON)],
        "session": [waiting.session],
    }
    shared = {
        "tool": ["look_up"],
        "coding": [waiting, "run.json"],  # It is no coding run. Those are tested with the agent.
        "role": ["brief"],
        "skill": ["tone"],
        "username": ["ravi"],
        "figure": ["throughput"],
        "report": [uuid.uuid4()],
        "service": ["tool:look_up"],
        "person": [ravi],
        "token": [find_token(issue_token(sam, name="Sync"))],
        "absence": [plan_absence(rita, actor=rita, stand_in="ravi", ends_at=clock.after(3600))],
        "rule": [rule],
        "proposal": [save_rule({**RULE, "name": strict.rule.name}, actor=second)],
        "delivery": [Delivery.objects.create(channel="hook", status="failed", due_at=None)],
        "channel": ["hook"],
        "host": [HOST],
    }
    SessionWorkspace.objects.update(host=HOST)  # No worker of that name lives.
    catch_up()
    records = {
        name: [str(each.pk if isinstance(each, Model) else each) for each in parts]
        for name, parts in (teams | shared).items()
    }
    private = {
        DATA,
        PAUSE_REASON,
        *(each.reference for each in turns),
        *(records[name][0] for name in teams if name != "draft"),  # Its id is a small number.
    }
    people = {"anonymous": None, "staff": sam, "reviewer": rita, "operator": olga, "admin": ada}
    group = {"tool": request.tool, "tool_version": request.tool_version}
    return World(people | {"outsider": otto}, records, private, request.action_hash, cause, group)
