import subprocess
import sys
from pathlib import Path

from agentops.sdk import Run, playbook, tool

PYTHON = sys.executable  # Name the one in your application's own environment.
MANAGE = Path(__file__).parents[2] / "manage.py"


@tool(mode="safe_readonly", flows={"private"})
def written_off(customer: str) -> int:
    """How many cents have been written off for this customer."""
    # A list and no shell, and after "--" a name cannot pass for an option.
    command = [PYTHON, str(MANAGE), "written_off", "--", customer]
    return int(subprocess.run(command, capture_output=True, check=True, timeout=50).stdout)


@playbook
def write_off(run: Run, invoice: int) -> str:
    """Write off what is open on an invoice."""
    sql = "SELECT customer, open_cents FROM billing_invoice WHERE id = ? AND open_cents > 0"
    for customer, cents in run.call("ledger__query", sql=sql, parameters=[invoice])["rows"]:
        run.call("billing__write_off", invoice=invoice, body={"cents": cents})
        return f"{customer} has now had {run.call(written_off, customer=customer)} cents off."
    return f"Nothing is open on invoice {invoice}."
