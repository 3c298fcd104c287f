import os
from argparse import ArgumentParser
from typing import Any

from django.utils.translation import gettext as _

from agentops.home.loading import load_home
from agentops.management.base import migrate_if_new
from agentops.terminal import requester
from agentops.terminal.asking import Asking, ask, find
from agentops.terminal.command import TurnCommand
from tools.base.errors import Invalid
from turns.actions.submit import Submission


class Command(TurnCommand):
    help = "Give an agent a task, and print its output. It needs no worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("agent", metavar="AGENT", nargs="?", default="")
        add("message", metavar="MESSAGE", nargs="?", default="", help="- reads standard input")
        many: dict[str, Any] = {"action": "append", "default": []}
        add("-i", "--input", dest="pairs", metavar="NAME=VALUE", **many, help="a file's is a path")
        add("--input-file", metavar="FILE", default="", help="a JSON object; - is standard input")
        add("--attach", dest="attachments", metavar="FILE", **many, help="a file for the model")
        add("--session", metavar="KEY", default="", help="go on with this conversation")
        add("--idempotency-key", metavar="KEY", default="", help="a repeat finds the first turn")
        add("--role", metavar="NAME", default="", help="a prompt overlay from roles/")
        super().add_arguments(parser)

    def begin(self, options: dict[str, Any]) -> Submission:
        given = {name: options[name] for name in Asking.__annotations__}
        username = given.pop("username") or os.environ.get(requester.VARIABLE, "")
        if options["turn"] and any(given.values()):
            raise Invalid(_("--turn picks a turn up as it is, so it takes no agent and no input."))
        if not (options["turn"] or options["agent"]):
            raise Invalid(_("Name an agent, or pick up a turn with --turn ID."))
        migrate_if_new()
        load_home()
        if options["turn"]:
            return Submission(find(options["turn"], options["username"]), is_new=False)
        return ask(Asking(username=username, **given))
