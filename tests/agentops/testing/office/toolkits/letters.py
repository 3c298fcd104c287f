from pathlib import Path

from agentops.sdk import File, Run, Task, playbook, tool
from approvals.models import User

SENT = Path(__file__).resolve().parents[1] / "var" / "sent"


@tool
def send_letter(to: str) -> str:
    """Nothing can tell afterwards whether it went."""
    with SENT.open("a") as file:
        file.write(f"{to}\n")
    return "Sent."


@tool(name="send_twice", idempotent=True)
def wrongly_idempotent(to: str) -> str:
    """It ignores its key."""
    return send_letter.function(to)


@tool(mode="safe_readonly")
def has_account(name: str) -> bool:
    """Reads the database, on the runner's thread."""
    return User.objects.filter(username=name).exists()


@playbook
def write_to(run: Run, to: str) -> str:
    return run.call(send_letter, to=to)


@playbook
def careless(run: Run) -> str:
    return run.call(wrongly_idempotent, to="all")


@playbook
def circular(run: Run) -> list:
    return run.tasks([Task(write_to, input={"to": name}) for name in ("ann", "bob")])


@playbook
def patient(run: Run, form: File) -> list:
    count = run.ask("How many?", int, to="kim")
    payload = run.wait_for("go")
    run.sleep(3600)
    return [form.read().decode(), count, payload, run.call(has_account, name="kim")]
