"""A job shaped like the demo's refund, whose tools only say when they began."""

import time
from decimal import Decimal

from agentops.sdk import Run, playbook, tool


@tool(mode="safe_readonly")
def read() -> float:
    return time.time()


@tool(mode="mutating")
def write() -> float:
    return time.time()


@write.facts
def facts() -> dict:
    return {"balance": 500}


@playbook
def job(run: Run) -> str:
    run.call(read)
    run.call(write)
    return "Done."


@tool
def pay(amount: Decimal, account: str) -> None:
    """For rules to judge."""
