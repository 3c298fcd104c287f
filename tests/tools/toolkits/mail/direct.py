"""The tool without the engine, for tests that go through many cases."""

import tomllib
from pathlib import Path

from tests.tools.toolkits.mail.server import MAIL
from tools.declaration.context import ToolContext
from tools.declaration.files import File, files_from
from tools.toolkits.mail.settings import MailToolkitSettings
from tools.toolkits.mail.toolkit import tools


def declared(table, home=Path()):
    [send_mail] = tools(MailToolkitSettings(**tomllib.loads(table)["mail"]), home)
    return send_mail


def send(tool, files=None, context=None, **changes):
    """`files` maps names to contents."""
    stored = {File.of(name, content): content for name, content in (files or {}).items()}
    text = tool.parameters.normalize(MAIL | {"attachments": list(stored)} | changes)
    context = context or ToolContext("session", "turn", "the-key")
    with files_from(stored.get):
        return tool.callee.bind(context, tool.parameters.parse(text))()
