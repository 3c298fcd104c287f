"""For each operation of the schema, a call that gets as far as the real records of the walk."""

import re
from dataclasses import dataclass

from agentops.api.reference import openapi
from approvals.people.accounts import set_groups
from tests.agentops.agents.desk import DESK
from tests.agentops.walk.walking import table
from tests.agentops.walk.world import AGENT, DESIGNED, RULE
from tests.support.people import UserFactory
from tools.base import clock
from turns.actions.share import share
from turns.batches.preview import preview_of
from turns.models import Batch, SessionContext

ROUTE_PARAMETER = re.compile(r"\{(\w+)\}")


@dataclass
class Call:
    method: str
    route: str
    parts: dict
    """Its `path`, `query` and `headers`, and a `body` or a `file` if it takes one."""
    person: str = ""

    def __str__(self):
        return f"{self.method} {self.route} as {self.person}: {self.parts!a:.2000}"


def good_calls(world):
    routes, bodies, queries = table(), _bodies(world), _queries(world)
    for route, operations in openapi()["paths"].items():
        record = routes[ROUTE_PARAMETER.sub("*", route)].record
        values = [*world.records.get(record, []), "session"]
        path = dict(zip(ROUTE_PARAMETER.findall(route), values, strict=False))
        name = route.removeprefix("/api/v1/")
        for method, operation in operations.items():
            parts = {"path": path, "query": queries.get(name, {}), "headers": {}}
            taken = operation.get("requestBody", {}).get("content", {})
            if "application/json" in taken:
                parts["body"] = bodies.get(name, {})
            elif taken:
                parts["file"] = {"name": "rows.csv", "content": "kind,payee\nlarge,Kim\n"}
            yield Call(method.upper(), route, parts)


def declared(call):
    """The places where the schema lets this call have a value."""
    operation = openapi()["paths"][call.route][call.method.lower()]
    for each in operation.get("parameters", []):
        yield each["in"].replace("header", "headers"), each["name"]
    if "body" in call.parts:
        shape = operation["requestBody"]["content"]["application/json"]["schema"]
        name = shape["$ref"].rpartition("/")[2]
        yield from (("body", key) for key in openapi()["components"]["schemas"][name]["properties"])


def _queries(world):
    return {"approvals/bulk/rows": world.group, "items": {"status": "in_doubt"}}


def _guest_in(session):
    """The walk's only member of staff owns it."""
    guest = UserFactory(holds=["staff"])
    set_groups(guest, ["desk"])
    share(session.pk, user=guest.username, actor=session.owner)
    return guest


def _bodies(world):
    ids = {name: parts[0] for name, parts in world.records.items()}
    seen, reason = {"action_hash": world.action_hash}, {"reason": "Because"}
    soon, task = clock.after(7200).isoformat(), {"input": {"kind": "large", "payee": "Kim"}}
    requests = {"requests": [{"id": ids["request"], **seen}]}
    cause = world.cause | reason | {"seen_count": 1, "seen_last_at": soon}
    definition = DESK | {
        "team": "desk",
        "owner": "olga",
        "role": "brief",
        "skills": ["tone"],
        "model": "anthropic/claude",
        "fields": [{"name": "why", "type": "choice", "choices": ["Late", "Lost"], "help": "Say."}],
        "output_schema": {"type": "object", "properties": {"sum": {"minimum": 0, "pattern": "a"}}},
        "limits": {"steps": 9, "tokens": 900, "cost": 2, "deadline_seconds": 60},
    }
    design = {"definition": definition, "seen_version": 2}
    rule = RULE | {
        "name": "New",
        "tool": "refund_order",
        "agent": ["*"],
        "reviewers": "desk",
        "expires_seconds": 7200,
        "remind_after_seconds": 600,
        "escalate_after_seconds": 600,
        "escalate_to": "lab",
        "fresh_login_seconds": 600,
        "when": [
            {"argument": "order_id", "op": "matches", "value": "*"},
            {"total": "amount", "per": "order_id", "window_seconds": 60, "op": ">", "value": 5},
        ],
    }
    expect = {
        "calls": [{"tool": "pay", "arguments": {"payee": "Kim"}}],
        "output": [{"field": "sum", "equals": 4}],
        "max_cost": 1,
        "max_steps": 4,
    }
    guest = _guest_in(SessionContext.objects.get(pk=ids["session"]))
    draft = preview_of(Batch.objects.get(pk=ids["unstarted"]))
    return {
        "absences": {"user": "ravi", "stand_in": "rita", "ends_at": soon},
        "agents/{agent}/{session}": task | {"callback": "back"},
        "approvals/bulk/approve": requests,
        "approvals/bulk/reject": requests | reason,
        "approvals/{id}/approve": seen,
        "approvals/{id}/comments": {"text": "Hello"},
        "approvals/{id}/edit": seen | {"arguments": {"payee": "Kim"}},
        "approvals/{id}/reassign": {"owner": "ravi"},
        "approvals/{id}/reject": seen | reason,
        "approvals/{id}/revoke": reason,
        "batches/{id}/preview": {"columns": {"kind": "A"}, "fixed": {"payee": "Kim"}},
        "batches/{id}/start": {"seen_digest": draft.digest, "repeats": "include"},
        "budgets/{agent}": {"daily_cost": 900},
        "causes/cancel": cause | {"status": "waiting"},
        "causes/retry": cause,
        "definitions/{agent}": design,
        "definitions/{agent}/rollback": {"to": 1, "seen_version": 2},
        "definitions/{agent}/trials": design | {"input": {"why": "Late"}},
        "evals/cases": {"turn": ids["ended"], "name": "another", "expect": expect},
        "evals/cases/{id}": {"seen_version": 1, "expect": expect},
        "evals/runs": {"set": ids["set"]},
        "items/{id}/duplicate": {"note": "Seen"},
        "items/{id}/resolve": {"outcome": "committed", "note": "Seen", "result": "Paid"},
        "memories": {"agent": AGENT, "text": "Hello", "scope": "shared"},
        "memories/{id}/correct": {"seen_version": 1, "text": "Hello"},
        "pauses": {"scope": "agent", "name": DESIGNED},
        "questions/{id}/answer": {"answer": 3},
        "retention/holds": reason | {"person": "ravi"},
        "retention/people/{username}/erasure": reason,
        "retention/sessions/{id}/erasure": reason,
        "rules": {"rule": rule},
        "rules/preview": {"rule": rule},
        "sessions/{id}/follow-ups": task | {"wait": True},
        "sessions/{id}/notes": {"text": "Hello"},
        "sessions/{id}/role": {"role": "brief"},
        "sessions/{id}/share": {"user": guest.username},
        "sessions/{id}/unshare": {"user": guest.username},
        "tokens": {"name": "New", "scopes": ["read"]},
        "turns/{id}/limits": {"steps": 900},
        "turns/{id}/reassign": {"owner": "olga"},
        "turns/{id}/signals/{name}": {"payload": {"pages": 3}},
    }
