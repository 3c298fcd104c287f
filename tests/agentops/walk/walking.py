"""The routes that exist, the table of what they should answer, and a call to one."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID

from django.db import transaction
from django.test import RequestFactory
from django.urls import URLResolver, get_resolver

from agentops.live.access import current_user
from agentops.live.routes import routes as socket_routes
from approvals.models import Scope
from approvals.people.tokens import issue_token
from tests.agentops.console.pages import client_of
from tests.agentops.walk.world import AGENT, DESIGNED, HOST, RULE
from tools.base import clock
from tools.base.errors import Refused

VISITORS = ["anonymous", "staff", "reviewer", "operator", "admin", "outsider"]


@dataclass
class Row:
    record: str = "-"
    scope: str = "-"
    outcomes: dict = field(default_factory=dict)


def table():
    rows = {}
    for line in (Path(__file__).parent / "expected.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            method, route, record, scope, *outcomes = line.split()
            row = rows.setdefault(route, Row(record))
            row.scope = scope if method == "POST" else row.scope
            row.outcomes[method] = dict(zip(VISITORS, outcomes, strict=True))
    return rows


def http_routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from http_routes(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield re.sub(r"<[^>]+>", "*", f"{prefix}{each.pattern}")


def sockets():
    """Each with what opens its feed. The last route only closes unknown paths."""
    return {
        re.sub(r"<[^>]+>", "*", f"/{each.pattern}"): each.callback.consumer_initkwargs["open_feed"]
        for each in socket_routes[:-1]
    }


class Visitor:
    """Whatever a call changes is undone, so each meets the same world."""

    def __init__(self, world, name, scopes=Scope.values):
        self.world, self.user = world, world.people[name]
        self.browser, self.headers = client_of(self.user), {}
        if self.user:
            token = issue_token(self.user, name="Walk", scopes=scopes)
            self.headers = {"Authorization": f"Bearer {token}"}

    def call(self, method, route, record, *, follow=False):
        """The outcome, and all the text of the answer but what the call itself named."""
        parts = [*self.world.records.get(record, []), "session"]
        path = route.replace("*", "{}").format(*parts)
        cookies = self.browser.cookies.output(header="", attrs=[], sep=";")
        with transaction.atomic():
            if method == "WS":
                outcome, text = self._listen(route, path, parts)
            else:
                outcome, text = self._fetch(method, path, follow)
            transaction.set_rollback(True)
        self.browser.cookies.clear()
        self.browser.cookies.load(cookies)
        named = self.world.records["request"] if "bulk/" in path else []
        named = [AGENT] if (method, path) == ("POST", "/api/v1/memories") else named
        for part in [*parts, *named, self._body(path).get("name", "")]:
            text = text.replace(part, "")
        return outcome, text

    def _fetch(self, method, path, follow):
        body, is_api = self._body(path), path.startswith(("/api/", "/metrics"))
        query = {
            "/admin/failures/cause/": self.world.cause,
            "/api/v1/approvals/bulk/rows": self.world.group,
            "/admin/inbox/bulk/": self.world.group,
            "/api/v1/items": {"status": "in_doubt"},
        }
        address = f"{path}?{urlencode(query.get(path, {}))}"
        if method == "GET":
            response = self.browser.get(address, headers=self.headers if is_api else {})
        elif is_api:
            content = json.dumps(body)
            response = self.browser.post(address, content, "application/json", headers=self.headers)
        else:
            form = {"~hash": self.world.action_hash, "verb": "retry", "verdict": "confirm", **body}
            response = self.browser.post(address, form)
        text, onward = response.getvalue().decode(errors="replace"), response.get("Location", "")
        if follow and response.status_code == 302:
            text += self.browser.get(onward, follow=True).getvalue().decode()
        return "in" if onward.startswith("/admin/login/") else str(response.status_code), text

    def _listen(self, route, path, parts):
        """What the consumer does for each message, by token and by cookie."""
        by_token, by_cookie = (RequestFactory().get(path, headers=h) for h in (self.headers, {}))
        by_cookie.COOKIES = {name: each.value for name, each in self.browser.cookies.items()}
        heard = set()
        for handshake in (by_token, by_cookie):
            converted = {"id": UUID(str(parts[0]))} if "*" in route else {}
            feed = sockets()[route](handshake.GET, **converted)
            try:
                heard.add(("yes", str(feed.read(current_user(handshake)).messages)))
            except Refused:
                heard.add(("no", ""))
        return min(heard) if len(heard) == 1 else ("mixed", "")

    def _body(self, path):
        """Good enough to get past parsing, and so to the permission check."""
        seen, reason = {"action_hash": self.world.action_hash}, {"reason": "Because"}
        request_id, grounds = self.world.records["request"][0], reason if "reject" in path else {}
        design = {"definition": {"prompt": "Help", "team": "desk"}, "seen_version": 2}
        ids = {name: parts[0] for name, parts in self.world.records.items()}
        bodies = {
            "evals/cases": {"turn": ids["ended"], "name": "another"},
            "evals/runs": {"set": ids["set"]},
            "sessions/.*/role": {"role": "brief"},
            "share|sharing": {"user": "ravi"},
            "notes": {"text": "Hello"},
            "v1/memories": {"agent": AGENT, "text": "Hello", "scope": "shared"},
            "correct": {"seen_version": 1, "text": "Hello"},
            "retention/holds": reason | {"session_id": ids["session"]},
            "erasure": reason,
            "causes/(retry|cancel)": self.world.cause | reason,
            "bulk/(approve|reject)": {"requests": [{"id": request_id, **seen}], **grounds},
            "approve": seen,
            "reject": seen | reason,
            "approvals/.*/edit": seen | {"arguments": {"payee": "Kim"}},
            "(approvals|requests)/.*/revoke": reason,
            "failures/cause": reason | {"seen_count": 1, "seen_last_at": clock.now().isoformat()},
            f"definitions/{DESIGNED}": design,
            "trials": design | {"message": "Hello"},
            "rollback|roll-back": {"to": 1, "seen_version": 2},
            "batches/.*/start": {"seen_digest": "old"},
            "follow-ups": {"input": {"kind": "large"}, "wait": True},
            "duplicate|duplicates/.*": {"note": "Seen"},
            "(approvals|requests)/.*/reassign": {"owner": "ravi"},
            "comments?": {"text": "Hello"},
            "answer": {"answer": 3},
            "resolve": {"outcome": "committed", "note": "Seen"},
            "limits": {"steps": 900},
            "turns/.*/reassign": {"owner": "olga"},
            f"budgets/{AGENT}|budget": {"daily_cost": 900},
            "v1/pauses": {"scope": "agent", "name": AGENT},
            "admin/pauses": {"what": f"agent:{AGENT}"},
            "v1/rules(/preview)?": {"rule": {**RULE, "name": "New", "tool": "pay"}},
            r"v1/rules/\d+": {"rule": {**RULE, "quorum": 3}},
            "workers/release": {"host": HOST},
            "tokens": {"name": "New", "scopes": ["read"]},
            "v1/absences": {"stand_in": "ravi", "ends_at": clock.after(60).isoformat()},
        }
        return next((body for end, body in bodies.items() if re.search(f"({end})/?$", path)), {})
