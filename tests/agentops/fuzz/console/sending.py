"""A form or a link as bytes on the wire, sent through the whole of Django and then undone."""

import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from django.db import connection, transaction
from django.urls import resolve

from tests.agentops.console.pages import client_of

ROOT = Path(__file__).parents[4]
SOURCES = tuple(str(ROOT / each) for each in ("agentops", "turns", "approvals", "tools"))


@dataclass(frozen=True)
class Sending:
    person: str
    method: str
    path: str
    query: tuple = ()
    body: tuple = ()
    """Like the query, pairs of a name and bytes."""

    @property
    def route(self):
        return re.sub(r"<[^>]+>", "*", f"/{resolve(self.path).route}")

    def __str__(self):
        text = f"{self.person}: {self.method} {self.path}?{_encoded(self.query)}"
        return re.sub(r"(.)\1{40,}", r"\1\1\1...", f"{text} {_encoded(self.body)}")


class Browser:
    def __init__(self, people):
        self.clients = {name: client_of(user) for name, user in people.items()}
        for each in self.clients.values():
            each.raise_request_exception = False
        self.faults = {}
        """What was raised and where, with the first sending that showed it."""

    def send(self, sending):
        """The answer, and the page to which it leads, which may have to show what was stored."""
        client = self.clients[sending.person]
        cookies = client.cookies.output(header="", attrs=[], sep=";")
        address, body = f"{sending.path}?{_encoded(sending.query)}", _encoded(sending.body)
        with transaction.atomic(), connection.execute_wrapper(_refuse_nul):
            kind = "application/x-www-form-urlencoded"
            answer = page = client.generic(sending.method, address, body, kind)
            if answer.get("Location", "").startswith("/admin/"):
                page = client.get(answer["Location"])
            page.getvalue()
            if page.status_code >= 500:
                self.faults.setdefault(_fault(page), str(sending))
            elif sending.method == "POST" and answer.status_code == 302:
                connection.check_constraints()  # As the commit would.
            transaction.set_rollback(True)
        client.cookies.clear()
        client.cookies.load(cookies)
        return answer, page


def _encoded(pairs):
    """A percent sign is left as it is, so that it can begin a broken escape."""
    return "&".join(f"{quote(name)}={quote(value, safe='%')}" for name, value in pairs)


def _refuse_nul(execute, sql, params, many, context):
    """As PostgreSQL does, so that SQLite shows it too."""
    if any(isinstance(each, str) and "\0" in each for each in params or ()):
        raise ValueError("NUL reached the database.")
    return execute(sql, params, many, context)


def _fault(page):
    _, error, trace = page.exc_info or (None, None, None)
    ours = [each for each in traceback.extract_tb(trace) if each.filename.startswith(SOURCES)]
    places = (f"{Path(each.filename).relative_to(ROOT)}:{each.lineno}" for each in ours[:-4:-1])
    return f"{type(error).__name__} in {' < '.join(places)}"
