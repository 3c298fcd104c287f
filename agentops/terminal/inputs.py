"""From what was typed to an agent's input. The agent's own schema says what each value is."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.files import File as Received
from django.utils.translation import gettext as _

from approvals.models import User
from tools.base import canonical
from tools.base.errors import Invalid
from tools.base.limits import limits
from tools.base.paths import expanded
from tools.declaration.schemas import EACH, Schema, at, inside
from turns.actions.upload import upload
from turns.models import AgentKind, AgentVersion
from turns.planners.model.form import ATTACHMENTS

STDIN = "-"


def read_message(given: str) -> str:
    if given != STDIN:
        return given
    try:
        return _read(STDIN).decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise Invalid(_("The message on standard input is not UTF-8 text.")) from None


def read_input_file(name: str) -> dict[str, Any]:
    content = _read(name)
    try:
        values = canonical.loads(content)
    except Invalid as invalid:
        raise Invalid(f"{_called(name)}: {invalid}", code=invalid.code) from None
    if not isinstance(values, dict):
        message = _('%(file)s must hold one JSON object, like {"name": "value"}.')
        raise Invalid(message % {"file": _called(name)})
    return values


def upload_path(path: Path, actor: User) -> dict[str, Any]:
    """Return the value that stands for the file in an input."""
    try:
        with path.open("rb") as file:
            return upload(Received(file, name=path.name), actor=actor).model_dump()
    except OSError as error:
        raise _unreadable(str(path), error) from None
    except Invalid as invalid:
        raise Invalid(f"{path}: {invalid}", code=invalid.code) from None


class Inputs:
    """Files are uploaded as they are met, so fill it in the transaction that submits."""

    def __init__(self, version: AgentVersion, actor: User, values: dict[str, Any]) -> None:
        self.values = values
        self._version, self._actor = version, actor
        self._schema = version.schema or {}

    def assign(self, pairs: Sequence[str]) -> None:
        """Each `name=value` replaces what the input file said of that name."""
        texts: dict[str, list[str]] = {}
        for pair in pairs:
            name, equals, text = pair.partition("=")
            if not (name and equals):  # It is not quoted, as it may be a secret.
                raise Invalid(_("Write each --input as NAME=VALUE."))
            texts.setdefault(name, []).append(text)
        for name, given in texts.items():
            *groups, last = path = self._path(name)
            self._group(name, groups)[last] = self._value(name, at(self._schema, path), given)

    def attach(self, paths: Sequence[str]) -> None:
        if not paths:
            return
        if self._version.kind != AgentKind.MODEL and not at(self._schema, [ATTACHMENTS]):
            message = _("A playbook takes a file in one of its fields: --input NAME=PATH.")
            raise Invalid(message)
        self.values[ATTACHMENTS] = [self._file(path) for path in paths]

    def _path(self, name: str) -> list[str]:
        return [name] if name in self._schema.get("properties", {}) else name.split(".")

    def _group(self, name: str, groups: list[str]) -> dict[str, Any]:
        group = self.values
        for key in groups:
            if not isinstance(group := group.setdefault(key, {}), dict):
                message = _("%(group)s already has a value that is no group of fields.")
                raise Invalid.field(name, message % {"group": key})
        return group

    def _value(self, name: str, schemas: list[Schema], texts: list[str]) -> Any:
        lists = [each for each in schemas if each.get("type") == "array"]
        if not lists and len(texts) > 1:
            raise Invalid.field(name, _("It is given twice, and takes one value."))
        if not lists:
            return self._single(name, schemas, texts[0])
        items = inside(lists, EACH, self._schema)
        if len(texts) == 1 and texts[0].startswith("[") and not _is_file(items):
            return _json(name, texts[0])
        return [self._single(name, items, text) for text in texts]

    def _single(self, name: str, schemas: list[Schema], text: str) -> Any:
        """Text stays as it is wherever text will do, so that 007 and 1.10 lose nothing."""
        types = {each.get("type", "string") for each in schemas}
        if _is_file(schemas):
            return self._file(text)
        if not types or "string" in types:
            return text
        if types & {"object", "array"}:
            return _json(name, text)
        try:
            return canonical.loads(text)
        except Invalid:
            return text  # The validator takes "yes" for true, and else says what it wanted.

    def _file(self, path: str) -> dict[str, Any]:
        return upload_path(expanded(path), self._actor)  # A shell leaves the ~ in NAME=~/file.


def _is_file(schemas: list[Schema]) -> bool:
    return any(each.get("format") == "file" for each in schemas)


def _json(name: str, text: str) -> Any:
    try:
        return canonical.loads(text)
    except Invalid as invalid:
        raise Invalid.field(name, str(invalid)) from None


def _read(name: str) -> bytes:
    most = limits().request_bytes
    try:
        if name == STDIN:
            content = sys.stdin.buffer.read(most + 1) if sys.stdin else b""
        else:
            with expanded(name).open("rb") as file:
                content = file.read(most + 1)
    except OSError as error:
        raise _unreadable(_called(name), error) from None
    if len(content) > most:
        message = _("%(file)s is larger than %(most)s bytes (limits.request_bytes).")
        raise Invalid(message % {"file": _called(name), "most": most}, code="too_large")
    return content


def _called(name: str) -> str:
    return _("Standard input") if name == STDIN else name


def _unreadable(name: str, error: OSError) -> Invalid:
    message = _("Cannot read %(file)s: %(cause)s.") % {"file": name, "cause": error.strerror}
    return Invalid(message, code="unreadable_file")
