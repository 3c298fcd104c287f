"""Each default that a page gives for a key of agentops.toml is the one that the key has."""

import json
import re
import socket
from decimal import Decimal
from itertools import repeat
from typing import get_args

import pytest
from pydantic import BaseModel

from agentops.home.config import Config
from approvals.rules.spec import RuleSpec
from tests.docs.pages import DOCS, spans
from tests.docs.test_references import tables_in
from tools.smtp.settings import MailSettings
from tools.toolkits.http.credential import _presented
from tools.toolkits.http.settings import ServiceSettings
from tools.workspaces.settings import WorkspaceSettings
from turns.coding.settings import STEPS
from turns.notifications.settings import Kind
from turns.providers.access import key_source
from turns.providers.settings import ProviderSettings

# For each of a page's tables with a Default column, in order, the TOML table that it is about.
# None is one about something else: variables, flags, options or a form.
ABOUT = {
    "settings": [None, "", "login", "limits", "limits"],
    "artifact-store": ["artifacts"],
    "callbacks": ["callbacks"],
    "coding": ["coding"],
    "confinement": ["workspaces"],
    "connectors": [None],
    "deploying": ["web"],
    "documents": ["documents"],
    "evaluations": [None],
    "gateway": ["gateway"],
    "git": ["workspaces.git"],
    "hosted-sandboxes": [None, None],
    "http": ["http", "fetch"],
    "mail": ["mail"],
    "mcp": ["mcp"],
    "models": ["providers", "models"],
    "notifications": ["notifications", "notifications.mail", "notifications.channels"],
    "remote-workspaces": [None],
    "replay": [None],
    "rules": ["rules"],
    "schedules": ["schedules"],
    "sql": ["sql"],
    "toolkits": [None],
    "workspaces": ["workspaces"],
}
UNITS = {"": 1, "KB": 2**10, "MB": 2**20, "hours": 3600, "days": 24 * 3600}
VALUE = r"`([^`]+)`|(\d+(?:,\d{3})*)(?: (KB|MB|hours|days))?"
NOTHING = (None, "", [], {})
# What the words in a cell stand for, where that is not nothing.
WORDS = {
    "workers.host": {"The hostname": socket.gethostname()},
    "mcp.folder": {"the home": "."},
    "notifications.channels.kinds": {"all": list(get_args(Kind))},
}
# The model leaves these open, and they are settled where they are used.
SETTLED_LATER = {
    "coding.limits": STEPS,
    "http.token_prefix": _presented("", ServiceSettings.model_construct())[0],
    "mail.port": MailSettings.model_construct().chosen_port,
    "notifications.mail.port": MailSettings.model_construct().chosen_port,
    "providers.api_key_env": key_source("name", ProviderSettings()),
    "rules.expires_seconds": Config().approvals.expires_seconds,
    "rules.remind_after_seconds": Config().approvals.remind_after_seconds,
    "workspaces.labels": WorkspaceSettings(folder="work").first_labels,
}
# These cells name another key or a rule, and no one value.
DEPEND_ON_THE_MODEL = {"coding.model", "models.reserve_tokens", "models.max_tokens_field"}


def tables_of(page):
    """The names in the first cell of each row, with its Default cell."""
    for table in re.findall(r"(?m)^\|.*\| Default \|.*\n(?:\|.*\n)+", page.read_text()):
        head, _, *body = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
        yield [(spans(row[1]), row[head.index("Default")]) for row in body]


def real_default(key):
    model = Config
    *tables, name = key.split(".")
    for table in tables:
        [model] = tables_in(RuleSpec if table == "rules" else model.model_fields[table].annotation)
    field = model.model_fields[name]
    return None if field.is_required() else field.get_default(call_default_factory=True)


def stated(key, words):
    """The value that the words begin with, or None."""
    if not (found := re.match(VALUE, words)):
        return WORDS.get(key, {}).get(words)
    code, number, unit = found.groups("")
    if number:
        return Decimal(number.replace(",", "")) * UNITS[unit]
    try:
        return json.loads(code)
    except ValueError:
        return code


def claims(name):
    """Each key with its words. A row about several keys has one default, or one for each."""
    for table, rows in zip(ABOUT[name], tables_of(DOCS / f"{name}.md"), strict=True):
        for names, cell in rows if table is not None else ():
            keys = [f"{table}.{each}".lstrip(".") for each in names]
            parts = re.split(r", | and ", cell)
            yield from zip(keys, parts if len(parts) == len(keys) else repeat(cell), strict=False)


def is_true(key, words):
    said, real = stated(key, words), real_default(key)
    is_unset = real in NOTHING or isinstance(real, BaseModel)
    if is_unset and key in SETTLED_LATER:
        return said == SETTLED_LATER[key]
    if is_unset and (said is None or key in DEPEND_ON_THE_MODEL):
        return True
    return said == real


@pytest.mark.parametrize("name", [name for name, tables in ABOUT.items() if any(tables)])
def test_a_page_gives_the_real_defaults(name):
    untrue = [(key, words) for key, words in claims(name) if not is_true(key, words)]
    assert [f"{key} is {real_default(key)!r}, not {words!r}" for key, words in untrue] == []


def test_no_page_with_defaults_is_left_out():
    assert {page.stem for page in DOCS.glob("*.md") if any(tables_of(page))} == set(ABOUT)
