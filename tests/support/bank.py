"""A toolkit for crash tests. `calls` lists all that reached the bank, `payments` what it did."""

import os
import signal
import time

from django.conf import settings
from toolkits.shop import get_order

from agentops.sdk import Run, ToolContext, ToolError, playbook, tool
from tests.support.outside import Outside

outside = Outside(settings.HOME)


def is_paid(ctx):
    return any(each["key"] == ctx.idempotency_key for each in outside.entries("payments"))


def wait_for(flag):
    while flag and not outside.get(flag):
        time.sleep(0.05)


def send(ctx, seconds, until, *, dedupes=False):
    outside.add("calls", turn=ctx.turn_id)
    if not (dedupes and is_paid(ctx)):
        outside.add("payments", turn=ctx.turn_id, key=ctx.idempotency_key, pid=os.getpid())
    elif outside.get("refuses_duplicates"):
        raise ToolError("That key was already used.")
    time.sleep(seconds)
    wait_for(until)
    return "Paid"


@tool(timeout=120)
def pay_blind(ctx: ToolContext, seconds: float = 0, until: str = "") -> str:
    return send(ctx, seconds, until)


@tool(timeout=5)
def pay_findable(ctx: ToolContext, seconds: float = 0, until: str = "") -> str:
    return send(ctx, seconds, until)


@pay_findable.reconcile
def find(ctx: ToolContext) -> str | None:
    return "Found" if is_paid(ctx) else None


@tool(idempotent=True)
def pay_keyed(ctx: ToolContext, seconds: float = 0, until: str = "") -> str:
    return send(ctx, seconds, until, dedupes=True)


for each in (pay_blind, pay_findable, pay_keyed):
    each.facts(lambda: {"balance": 500})


@tool(mode="safe_readonly")
def fatal(seconds: float, until: str) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


@tool(mode="safe_readonly", concurrency=2)
def narrow(seconds: float, until: str) -> None:
    outside.add("narrow", change=1)
    while len(outside.entries("narrow")) < 2:  # So that the limit is surely reached.
        time.sleep(0.05)
    time.sleep(0.3)
    outside.add("narrow", change=-1)


@playbook
def pay(run: Run, tool: str, seconds: float = 0, until: str = "", then_read: bool = False) -> str:
    result = run.call(globals()[tool], seconds=seconds, until=until)
    if then_read:
        run.call(get_order, order_id="1")
    return result


def count(job):
    for number in range(job.done + 1, 6):
        outside.add("counted", number=number)
        job.progress(number, 5)
        wait_for("go" if number == 3 else "")
