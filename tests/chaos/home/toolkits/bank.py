"""An unreliable bank. Its ledger is a file, which the product never reads."""

import random
import time

from django.conf import settings

from agentops.sdk import Rejected, Retry, Retryable, Run, ToolContext, playbook, tool
from tests.support.outside import Outside

outside = Outside(settings.HOME)
dice = random.SystemRandom()  # Forked workers would share any other generator's state.
SOON = Retry(attempts=10, first_seconds=0.2, longest_seconds=1)


def send(ctx, line, *, dedupes=False):
    luck = dice.random()
    time.sleep(dice.uniform(0, 0.05))
    if luck < 0.03:
        raise Retryable("The bank is busy.")
    if luck < 0.04:
        raise ConnectionResetError("The request was lost.")
    # One append is the whole effect, so no kill can leave half of one.
    outside.add("ledger", turn=ctx.turn_id, line=line, key=ctx.idempotency_key, dedupes=dedupes)
    time.sleep(dice.uniform(0, 0.05))
    if luck < 0.05:
        raise ConnectionResetError("The answer was lost.")
    return "Paid"


@tool(mode="safe_readonly", retry=SOON)
def look_up() -> str:
    time.sleep(dice.uniform(0, 0.05))
    return "In order"


@tool(retry=SOON)
def pay_blind(ctx: ToolContext, line: int) -> str:
    return send(ctx, line)


@tool(retry=SOON, timeout=3)
def pay_findable(ctx: ToolContext, line: int) -> str:
    return send(ctx, line)


@pay_findable.reconcile
def find(ctx: ToolContext) -> str | None:
    ledger = outside.folder / "ledger.jsonl"
    return "Found" if ledger.exists() and ctx.idempotency_key in ledger.read_text() else None


@tool(retry=SOON, idempotent=True)
def pay_keyed(ctx: ToolContext, line: int) -> str:
    """The bank counts all its entries under one key as one payment."""
    return send(ctx, line, dedupes=True)


for each in (pay_blind, pay_findable, pay_keyed):
    each.facts(lambda: {"account": "open"})


@playbook
def payroll(run: Run, tools: list[str]) -> str:
    run.call(look_up)
    for line, name in enumerate(tools):
        try:
            run.call(globals()[name], line=line)
        except Rejected:
            run.sleep(0.1)
    return "Done"
