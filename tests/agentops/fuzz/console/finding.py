"""Every field and query parameter of the console, found by using its pages."""

import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.http import QueryDict

from tests.agentops.console.pages import Page
from tests.agentops.fuzz.console.sending import Sending
from tests.agentops.walk.walking import table
from tests.support.people import PASSWORD
from tools.base import clock

VARIED = ("/admin/new/*/", "/admin/turns/*/", "/admin/batches/*/")
"""What these pages offer depends on their record, so each that a link leads to is opened."""


@dataclass(frozen=True)
class Field:
    sending: Sending
    """The use of it that got furthest."""
    status: int
    part: str
    name: str
    control: str
    """Its tag or its input's type. Empty if no form has it."""


def fields_of(browser, world, entries):
    """`entries` is what to type, by name, where a form does not say what it needs."""
    waiting, tries, found = [(each, {}) for each in _listed(world)], Counter(), {}
    for sending, controls in waiting:
        if all(tries[each] >= 2 for each in _features(sending)):
            continue
        with _reads() as reads:
            answer, page = browser.send(sending)
        if (status := answer.status_code) in (403, 404, 405):
            continue
        tries.update(_features(sending) * (2 if status < 400 else 1))
        request = answer.wsgi_request
        parts = {"query": request.GET} | (
            {"body": request.POST} if request.method == "POST" else {}
        )
        for part, data in parts.items():
            for name in filter(None, [*data, *(name for of, name in reads if of is data)]):
                field = Field(sending, status, part, name, controls.get(name, ""))
                key = sending.method, sending.route, part, _unnumbered(name)
                found[key] = min(found.get(key, field), field, key=_shortfall)
        if page.get("Content-Type", "").startswith("text/html") and page.status_code < 500:
            waiting += _offered(sending.person, Page(None, page), entries)
    return list(found.values())


def _shortfall(field):
    is_done = field.sending.method == "POST" and field.status == 302
    return not is_done, field.status, not field.control


def _listed(world):
    """Each page for each role, since they are offered different forms, and each action bare."""
    for route, row in table().items():
        if route.startswith("/admin/"):
            path = route.replace("*", "{}").format(*world.records.get(row.record, []))
            for method, fine in [("GET", ["200"]), ("POST", ["302", "400", "409"])]:
                people = [name for name, each in row.outcomes[method].items() if each in fine]
                people = [name for name in people if name != "outsider"]
                has_forms = method == "GET" and "*" in route
                yield from (Sending(name, method, path) for name in people[: 4 if has_forms else 1])
    yield Sending("staff", "GET", "/admin/search/")
    group = tuple((name, value.encode()) for name, value in world.group.items())
    yield Sending("reviewer", "GET", "/admin/inbox/bulk/", group)


def _features(sending):
    """A sending is worth trying if one of these is new."""
    names = [_unnumbered(name) for name, _ in (*sending.query, *sending.body)]
    pressed = [_unnumbered(str(each)) for each in sending.body[-1:] if len(each[1]) < 30]
    page = (sending.person, sending.route in VARIED and sending.path)
    return [(sending.method, sending.route, each) for each in names + pressed or [page]]


def _unnumbered(name):
    return re.sub(r"\d+", "0", name)


def _offered(person, page, entries):
    here = f"{page.path}?{page.response.request['QUERY_STRING']}"
    for link in page.root.all("a"):
        for sending in _sent(person, "GET", urljoin(here, link.get("href", ""))):
            if sending.query or (sending.route in VARIED and person in ("staff", "operator")):
                yield sending, {}
    for form in page.root.all("form"):
        method, named = form.get("method", "get").upper(), form.all("input", "select", "textarea")
        named = [each for each in named if each.get("name") not in (None, "csrfmiddlewaretoken")]
        controls = {each.get("name"): each.get("type", each.tag) for each in named}
        pairs = list(_filled(named, entries if method == "POST" else None))
        for button in [each for each in form.all("button") if each.get("type") != "button"]:
            action = urljoin(here, button.get("formaction") or form.get("action", ""))
            pressed = [(button.get("name"), button.get("value", ""))] if button.get("name") else []
            yield from ((each, controls) for each in _sent(person, method, action, pairs + pressed))


def _sent(person, method, address, pairs=()):
    url = urlsplit(address)
    if not url.netloc and url.path.startswith("/admin/"):
        query = pairs if method == "GET" and pairs else parse_qsl(url.query)
        body = pairs if method == "POST" else ()
        parts = (tuple((name, value.encode()) for name, value in each) for each in (query, body))
        yield Sending(person, method, url.path, *parts)


def _filled(controls, entries):
    """As they were rendered, and with `entries` something sensible wherever it is needed."""
    ticked = set()
    for each in controls:
        name, kind = each.get("name"), each.get("type")
        is_needed = entries and ("required" in each.attributes or name in entries)
        if kind in ("checkbox", "radio"):
            if "checked" in each.attributes or name not in ticked:
                ticked.add(name)
                yield name, each.get("value", "on")
        elif each.tag == "select":
            options = sorted(each.all("option"), key=lambda one: "selected" not in one.attributes)
            values = [option.get("value") for option in options]
            yield name, next((value for value in values if value or not is_needed), "")
        elif kind != "file":
            value = each.raw_text.strip() if each.tag == "textarea" else each.get("value", "")
            yield name, entries.get(name, value or _sensible(each)) if is_needed else value


def _sensible(control):
    later = clock.after(200_000)
    by_type = {
        "password": PASSWORD,
        "number": "3",
        "date": f"{later:%Y-%m-%d}",
        "datetime-local": f"{later:%Y-%m-%dT%H:%M}",
    }
    return by_type.get(control.get("type"), "3" if control.get("inputmode") else "sensible")


@contextmanager
def _reads():
    """A view may read a parameter that no page offers, such as `page` on a short list."""
    reads, read = [], QueryDict.__getitem__

    def noting(self, name):
        reads.append((self, name))
        return read(self, name)

    with mock.patch.object(QueryDict, "__getitem__", noting):
        yield reads
