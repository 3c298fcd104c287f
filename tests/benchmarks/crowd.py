"""A PostgreSQL database of 100,000 turns and over a million events, spread over 89 days.

A hundred turns are really run, and their rows are copied with new ids, order numbers and times.
The copies' hash chains do not verify. To keep one for trying queries:

    python -m tests.benchmarks.crowd
"""

import shutil
import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path

from agentops.testing import ScriptedModel, Stack, call
from tests.support.postgres import Postgres

ORIGINALS, COPIES, DAYS = 100, 999, 89
ORDER = "ORDER#"  # Each copy has its own number in place of this.
PROJECT = Path(__file__).parents[2]
CAST = {"sam": "staff", "rita": "reviewer", "olga": "operator", "nima": "operator"}
TABLES = {
    "turns": "SessionContext AgentTurn AgentPlanItem AgentEvent ItemRequest",
    "approvals": "ApprovalRequest ApprovalStage ApprovalDecision Seat ApprovalGrant",
}


@contextmanager
def crowd(folder):
    """A stack with the hundred turns, for `multiply` to copy. Nothing is started."""
    home = shutil.copytree(PROJECT / "tests/support/shop", folder / "crowd")
    with Postgres() as postgres, ScriptedModel() as model:
        (home / "agentops.toml").write_text(f'[providers.anthropic]\nbase_url = "{model.url}"\n')
        for number in range(ORIGINALS // 5):
            model.script(call("get_order", {"order_id": f"{ORDER}{number}"}), "It has shipped.")
        environment = {
            "DATABASE_URL": postgres.url(postgres.create_database()),
            "ANTHROPIC_API_KEY": model.api_key,
            "PYTHONPATH": str(PROJECT),
        }
        with Stack(home, environment) as stack:
            stack.run("migrate")
            for name, role in CAST.items():
                stack.add_user(name, role)
            perform(stack, "tests.benchmarks.crowd.run_originals")
            yield stack


def perform(stack, function):
    """In a process that has the stack's settings."""
    program = (
        f"from django.utils.module_loading import import_string; import_string('{function}')()"
    )
    if stack.start("shell", "--no-imports", "--command", program).wait():
        raise RuntimeError(stack.log)


def run_originals():
    """Of ten: two answers by a model, a failure, a rejection, six refunds. Two stay pending."""
    from agentops.home.loading import load_home
    from approvals.models import User
    from tests.support.engine import Engine
    from tests.support.people import UserFactory
    from turns.actions.reject import reject

    load_home()
    sam, rita = User.objects.get(username="sam"), User.objects.get(username="rita")
    staff = [sam, *(UserFactory(username=f"clerk{at}", holds=["staff"]) for at in range(6))]
    engine = Engine(sam, rita)
    for number in range(ORIGINALS):
        by, order, kind = staff[number % len(staff)], f"{ORDER}{number}", number % 10
        if kind < 2:
            engine.run("support", f"Where is order {order}? The customer has asked twice.", by=by)
            continue
        order_id = "missing" if kind == 2 else order
        turn = engine.run("refund", by=by, order_id=order_id, amount=f"{number + 10}.50")
        if kind == 3:
            asked = engine.request(turn)
            reject(asked.pk, reviewer=rita, seen_hash=asked.action_hash, reason="Too late")
            engine.work()
        elif kind > 3 and number < ORIGINALS - 2:
            engine.approve(turn)


def multiply():
    from django.apps import apps
    from django.db import connection

    models = [apps.get_model(app, name) for app, names in TABLES.items() for name in names.split()]
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # No triggers, for speed.
        for model in models:
            fields, table = model._meta.concrete_fields, model._meta.db_table
            columns = ", ".join(f'"{each.column}"' for each in fields)
            values = ", ".join(_copied(each, models) for each in fields)
            cursor.execute(
                f"INSERT INTO {table} ({columns}) SELECT {values} "
                f"FROM {table}, generate_series(1, {COPIES}) AS n ORDER BY n DESC"
            )
        cursor.execute(
            "UPDATE approvals_approvalrequest SET expires_at = now() + interval '1 day' "
            "+ random() * interval '2 days' WHERE status = 'pending'"
        )
        cursor.execute("VACUUM ANALYZE")


def _copied(field, models):
    """The SQL for this field's value in copy `n`."""
    column, target = f'"{field.column}"', field.target_field if field.is_relation else field
    kind = target.get_internal_type()
    if target.model not in models:
        return column
    if kind == "UUIDField":
        return f"md5({column}::text || n)::uuid"
    if kind.endswith("AutoField"):
        return f"{column} + n * 100000"
    if kind == "DateTimeField" and field.name not in ("deadline", "wake_at"):
        return f"{column} - n * interval '{DAYS} days' / {COPIES}"
    if field.name in ("key", "action_hash"):
        return f"md5({column} || n) || md5(n || {column})"
    if field.name == "data_text":
        request = f"""substring({column} from '"request":"([^"]+)"')"""
        return f"coalesce(replace({column}, {request}, md5({request} || n)::uuid::text), {column})"
    if kind == "TextField":
        return f"replace({column}, '{ORDER}', (n + 1000) || '-')"
    return column


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(prefix="agentops-crowd-") as scratch,
        crowd(Path(scratch)) as s,
    ):
        perform(s, "tests.benchmarks.crowd.multiply")
        names = ("AGENTOPS_HOME", "DATABASE_URL", "PYTHONPATH")
        print(
            "Ready until Ctrl+C:", *(f"{each}={s.environment[each]}" for each in names), flush=True
        )
        signal.pause()
