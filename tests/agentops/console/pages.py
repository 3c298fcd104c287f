"""A browser without JavaScript: it reads pages, and sends their forms as they were rendered."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin

from django.test import Client

VOID = {"br", "col", "hr", "wbr", "img", "input", "link", "meta"}
INLINE = {"a", "b", "bdi", "code", "mark", "time"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def all(self, *tags):
        for child in self.children:
            if isinstance(child, Element):
                if not tags or child.tag in tags:
                    yield child
                yield from child.all(*tags)

    def get(self, name, default=None):
        return self.attributes.get(name, default)

    @property
    def raw_text(self):
        gap = "" if self.tag in {*INLINE, "textarea"} else " "
        texts = (each if isinstance(each, str) else each.raw_text for each in self.children)
        return gap + "".join(texts) + gap

    @property
    def text(self):
        return " ".join(self.raw_text.split())


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_startendtag(self, tag, attributes):
        self.open[-1].children.append(Element(tag, dict(attributes)))

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> closes the wrong element"

    def handle_data(self, data):
        self.open[-1].children.append(data)


class Page:
    def __init__(self, client, response):
        self.client, self.response = client, response
        self.status, self.html = response.status_code, response.content.decode()
        self.path = response.request["PATH_INFO"]
        parser = Parser()
        parser.feed(self.html)
        self.root = parser.open[0]

    @property
    def text(self):
        return self["main"].text

    def __getitem__(self, element_id):
        [element] = [each for each in self.root.all() if each.get("id") == element_id]
        return element

    def __contains__(self, element_id):
        return any(each.get("id") == element_id for each in self.root.all())

    @property
    def rows(self):
        return [row.text for body in self.root.all("tbody") for row in body.all("tr")]

    def button(self, label):
        [button] = [each for each in self.root.all("button") if _name(each).startswith(label)]
        return button

    def follow(self, label):
        link = next(each for each in self.root.all("a") if _name(each).startswith(label))
        return Page(self.client, self.client.get(urljoin(self.path, link.get("href")), follow=True))

    def fields(self, label):
        """What the form with this button would send."""
        return _fields(self._form(self.button(label)))

    def press(self, label, typed=None, **more):
        button = self.button(label)
        assert "disabled" not in button.attributes
        form = self._form(button)
        names = {each.get("name") for each in form.all("input", "select", "textarea")}
        typed = {**(typed or {}), **more}
        assert typed.keys() <= names, f"The form has only {names}"
        data = {name: value for name, value in (_fields(form) | typed).items() if value is not None}
        if button.get("name"):
            data[button.get("name")] = button.get("value")
        action = form.get("action", self.path)
        if form.get("enctype") == "multipart/form-data":
            return Page(self.client, self.client.post(action, data, follow=True))
        return _send(self.client, action, data)

    def _form(self, button):
        forms = self.root.all("form")
        return next(form for form in forms if any(each is button for each in form.all("button")))


def _name(element):
    return element.get("aria-label") or element.text


def _fields(form):
    found = {}
    for each in form.all("input", "select", "textarea"):
        name, kind = each.get("name"), each.get("type")
        if each.tag == "textarea":
            found[name] = each.raw_text.removeprefix("\n").replace("\n", "\r\n")
        elif each.tag == "select":
            options = list(each.all("option"))
            chosen = [option for option in options if "selected" in option.attributes]
            found[name] = (chosen or options)[0].get("value")
        elif kind == "checkbox" and "checked" in each.attributes:
            found.setdefault(name, []).append(each.get("value", "on"))
        elif kind not in ("checkbox", "radio", "file") or "checked" in each.attributes:
            found[name] = each.get("value", "")
    return found


def client_of(user):
    client = Client()
    if user:
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def visit(user, path, query=None):
    client = client_of(user)
    return Page(client, client.get(path, query, follow=True))


def post(user, path, data=None):
    """Send what no page offered."""
    return _send(client_of(user), path, data or {})


def _send(client, path, data):
    body = urlencode(data, doseq=True)
    return Page(client, client.post(path, body, "application/x-www-form-urlencoded", follow=True))


def turn_path(turn, action=""):
    return f"/admin/turns/{turn.pk}/{action and action + '/'}"


def request_path(request, action=""):
    return f"/admin/requests/{request.pk}/{action and action + '/'}"
