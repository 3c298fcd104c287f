from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from agentops.console.schema_form.controls import Control, build
from agentops.console.schema_form.entries import CHOSEN, UPLOAD, UPLOADS, Entry, entry_for
from agentops.console.schema_form.foreign import for_form
from agentops.console.schema_form.reading import read
from agentops.console.schema_form.secrets import change_texts, with_secrets, with_tokens
from agentops.console.schema_form.shapes import Kind, Schema, Shape
from agentops.console.screen import SignedInRequest
from tools.base.errors import FieldError, Invalid, Refused
from tools.base.secrets import MASK, SHORTEST_SCRUBBED, masked
from tools.base.spellings.numbers import why_not_a_number
from tools.base.text import shorten, visible
from tools.declaration.files import clean_name
from tools.declaration.schemas import ForeignSchema
from turns.actions.upload import upload

ADD, REMOVE, CHOOSE = "~add", "~remove", "~choose"
"""The buttons that change a form's rows. They post it and get it back, so they need no script."""

TEMPLATES = {
    Kind.NOTHING: "nothing",
    Kind.CHOICE: "choice",
    Kind.FILE: "file",
    Kind.OBJECT: "group",
    Kind.TUPLE: "group",
    Kind.LIST: "rows",
    Kind.MAP: "rows",
    Kind.UNION: "union",
}


class SchemaForm:
    def __init__(self, shape: Shape, entry: Entry, *, is_sent: bool = False) -> None:
        self.root = build(shape, entry, name="", label="", required=True, tidy=is_sent)
        self.is_sent = is_sent
        self.problems: list[str] = []
        """Faults that belong to no field."""

    @classmethod
    def of_values(
        cls, schema: Schema, values: Mapping[str, Any], *, keeps_secrets: bool = False
    ) -> Self:
        """If it keeps them, give the same values to `values` as `earlier`."""
        shown = with_tokens(dict(values)) if keeps_secrets else change_texts(dict(values), masked)
        return cls(_shape(schema), entry_for(shown, _shape(schema)))

    @classmethod
    def of_query(cls, schema: Schema, query: QueryDict) -> Self:
        entry = Entry.from_fields(query.items())
        entry.respell(_shape(schema))
        form = cls(_shape(schema), entry)
        for control in form.root.walk():
            is_chosen = control.shape.kind == Kind.CHOICE and control.text
            if is_chosen and control.text not in control.shape.choices:
                message = _("The link gave “%(text)s”. Choose one of the options.")
                control.error = message % {"text": visible(shorten(control.text, 60))}
        for control in form._secrets:
            control.text = control.kept = control.was = ""
        return form

    @classmethod
    def of_post(cls, schema: Schema, request: SignedInRequest) -> Self:
        """Its files are stored at once, so that they outlast an error or an added row."""
        entry = Entry.from_fields(request.POST.items())
        _store_uploads(entry, request)
        changed = _change_rows(entry)
        form = cls(_shape(schema), entry, is_sent=not changed)
        if place := next((each for each in form.root.walk() if each.name == changed), None):
            # Keep the reader where they were, although the page has loaded again.
            firsts = (each for each in place.walk() if not each.parts)
            next(firsts).has_focus = bool(changed)
        return form

    def trim(self) -> None:
        """A pasted id often brings a space along. Secrets and texts of several lines stay."""
        for control in self.root.walk():
            is_text = control.shape.kind == Kind.TEXT and not control.shape.is_secret
            if is_text and "\n" not in control.text:
                control.text = control.text.strip(" \t")

    def values(self, *, earlier: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Raise Invalid if a field is missing or misspelt."""
        values: dict[str, Any] = read(self.root)
        if self.faulty or self.problems:
            raise Invalid()
        return dict(with_secrets(values, earlier)) if earlier else values

    def show(self, refusal: Refused) -> None:
        """Put each of the refusal's faults at its field."""
        faults = refusal.fields if isinstance(refusal, Invalid) else ()
        for fault in faults:
            control = _control_at(self.root, fault)
            if control is self.root:
                self.problems.append(str(fault))
            else:
                control.error = control.error or _reworded(fault, control)
        for union in (each for each in self.faulty if each.shape.kind == Kind.UNION):
            if sum(bool(each.error) for each in union.walk()) > 1:
                union.error = ""  # It is about a variant that was not chosen.
        if not faults and str(refusal):
            self.problems.append(str(refusal))
        self.problems = list(map(self._discreet, self.problems))
        for control in self.faulty:
            control.error = self._discreet(control.error)

    def _discreet(self, message: str) -> str:
        """A validator may quote what it refuses."""
        for control in self._secrets:
            if len(control.text) >= SHORTEST_SCRUBBED:
                message = message.replace(control.text, MASK)
        return masked(message)

    @cached_property
    def _secrets(self) -> list[Control]:
        return [control for control in self.root.walk() if control.shape.is_secret]

    @property
    def faulty(self) -> list[Control]:
        return [control for control in self.root.walk() if control.error]

    @property
    def encoding(self) -> str:
        has_files = any(control.takes_files for control in self.root.walk())
        return "multipart/form-data" if has_files else "application/x-www-form-urlencoded"

    @property
    def html(self) -> list[SafeString]:
        return [_render(control) for control in self.root.parts.values()]


def _shape(schema: Schema) -> Shape:
    schema = for_form(schema) if isinstance(schema, ForeignSchema) else schema
    return Shape.of({"properties": {}, **schema}, schema.get("$defs", {}))


def _store_uploads(root: Entry, request: SignedInRequest) -> None:
    def stored(received: "UploadedFile[bytes]", field: Entry) -> str:
        try:
            return upload(received, actor=request.user).model_dump_json()
        except Invalid as refusal:
            field.refusal = f"{field.refusal} {clean_name(received.name or '')}: {refusal}".strip()
            return ""

    for name, files in request.FILES.lists():
        field_name, _dot, note = name.rpartition(".")
        entry = root.at(field_name)
        if note == UPLOAD:
            entry.text = stored(files[0], entry) or entry.text
        elif note == UPLOADS:
            entry.set_rows([*entry.rows, *(Entry(stored(each, entry)) for each in files)])


def _change_rows(root: Entry) -> str:
    """Do what the pressed button asks. Return the name of the control that it changed."""
    if name := root.note(ADD):
        rows = root.at(name).rows
        root.at(name).set_rows([*rows, Entry()])
        return f"{name}.{len(rows)}"
    if row_name := root.note(REMOVE):
        name, _dot, number = row_name.rpartition(".")
        root.at(name).parts.pop(number, None)
        return name or row_name
    if choice := root.note(CHOOSE):
        number, _colon, name = choice.partition(":")
        if root.at(name).note(CHOSEN) != number:
            root.at(name).parts = {CHOSEN: Entry(number)}
        return name or choice
    return ""


def _control_at(root: Control, fault: FieldError) -> Control:
    """The deepest control on the fault's path."""
    control, path = root, [str(part) for part in fault.path]
    while path and control.parts:
        if control.shape.kind == Kind.UNION:
            [variant] = control.parts.values()
            if sum(each.kind != Kind.NOTHING for each in control.shape.variants) > 1:
                tried, *path = path  # Pydantic names each variant that it tried.
                names = {each.variant_name for each in control.shape.variants}
                if tried in names - {variant.shape.variant_name}:
                    break
            if path and path[0] not in variant.parts and variant.shape.kind != Kind.MAP:
                break
            control = variant
            continue
        parts = control.parts
        if control.shape.kind == Kind.MAP:
            parts = {row.parts["name"].text: row.parts["value"] for row in parts.values()}
        if path[0] not in parts:
            break
        control, path = parts[path[0]], path[1:]
    return control


def _reworded(fault: FieldError, control: Control) -> str:
    is_misspelt = fault.message == "Input should be a valid decimal"
    return why_not_a_number(control.text) if is_misspelt else fault.message


def _render(control: Control) -> SafeString:
    # From the leaves up: templates that include each other run out of stack on a deep value.
    parts = [(part, _render(part)) for part in control.parts.values()]
    template = f"console/form/{_template_for(control.shape)}.html"
    return mark_safe(render_to_string(template, {"control": control, "parts": parts}))


def _template_for(shape: Shape) -> str:
    if shape.is_secret:
        return "secret"
    return "files" if shape.is_files else TEMPLATES.get(shape.kind, "text")
