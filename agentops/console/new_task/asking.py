"""What a task's form and a follow-up's form ask for, and how that becomes a submission."""

import uuid
from dataclasses import dataclass
from typing import Any, Self

from django.utils.translation import gettext as _

from agentops.console.schema_form.form import SchemaForm
from agentops.console.schema_form.shapes import Schema
from approvals.models import User
from tools.base.errors import NotFound
from turns.actions.lookups import find_turn
from turns.models import AgentKind, AgentTurn, AgentVersion


@dataclass(frozen=True)
class Asking:
    schema: Schema
    takes_message: bool

    @classmethod
    def first(cls, version: AgentVersion) -> Self:
        schema = version.schema
        return cls(schema, False) if schema else cls(_message_schema(), True)

    @classmethod
    def again(cls, version: AgentVersion) -> Self:
        is_model = version.kind == AgentKind.MODEL
        return cls(_message_schema(), True) if is_model else cls.first(version)

    def form_like(self, earlier: AgentTurn, *, or_else: str = "") -> SchemaForm:
        """With its answers and files, but not its secrets. `or_else` is for a missing message."""
        if earlier.brief.is_task:
            raise NotFound(_("That is a task of another turn. Start again from its request."))
        if earlier.session.erased_at:
            raise NotFound(_("That request was erased, so there is nothing to start from."))
        words = earlier.message or or_else
        message = {"message": words} if self.takes_message and words else {}
        return SchemaForm.of_values(self.schema, {**earlier.input, **message})

    def read(self, form: SchemaForm) -> tuple[str, dict[str, Any]]:
        """The message and the input. Raise Invalid if a field is missing or misspelt."""
        form.trim()
        values = form.values()
        if not self.takes_message:
            return "", values
        files = values.get("attachments")
        return values["message"], {"attachments": files} if files else {}


def turn_named(text: str, user: User) -> AgentTurn:
    try:
        return find_turn(uuid.UUID(text), user)
    except ValueError:
        raise NotFound(_("There is no such turn to start from.")) from None


def _message_schema() -> Schema:
    message = {
        "type": "string",
        "title": _("Message"),
        "description": _("Say what you need, in your own words."),
    }
    file = {"type": "object", "format": "file"}
    attachments = {"type": "array", "title": _("Attachments"), "items": file}
    properties = {"message": message, "attachments": attachments}
    return {"type": "object", "required": ["message"], "properties": properties}
