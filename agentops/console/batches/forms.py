from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agentops.console.action_form import ActionForm, Prose
from tools.base.spellings.numbers import written
from tools.base.text import shorten, visible
from tools.tables.layout import Column
from tools.tables.sheets import Trait
from turns.batches.drafts import LONGEST_FIXED
from turns.batches.fields import Field
from turns.batches.preview import Preview
from turns.batches.questions import INCLUDE, SKIP

ACCEPTED = ".csv,.tsv,.txt,.xlsx,.xlsm"


class UploadForm(ActionForm):
    file = forms.FileField(
        label=gettext_lazy("CSV or XLSX file"),
        allow_empty_file=True,  # The action says so, as it does to the API.
        widget=forms.FileInput({"accept": ACCEPTED}),
        error_messages={"required": gettext_lazy("Choose a file.")},
    )


class ReasonForm(ActionForm):
    reason = Prose(label=gettext_lazy("Reason (optional)"), required=False)


class ReadingForm(ActionForm):
    """How the file is read. Each field is named as the action names its faults."""

    def __init__(self, data: QueryDict | None, preview: Preview) -> None:
        super().__init__(data)
        self.preview, choices = preview, preview.choices
        sheets = {
            each.name: _("%(name)s (hidden)") % {"name": each.name}
            if Trait.HIDDEN in each.traits
            else each.name
            for each in preview.sheets
        }
        if len(sheets) > 1:
            self._choose("sheet", _("Sheet"), sheets, choices.sheet)
        self.fields["header_row"] = forms.IntegerField(
            label=_("Header row"),
            help_text=_("0 if there is none."),
            min_value=0,
            initial=choices.header_row,
        )
        for each in preview.form.fields:
            self._add_sources(each)
        for asked in preview.questions:
            name, options = f"answers.{asked.key}", asked.options
            self._choose(name, asked.text, options, asked.answer, widget=forms.RadioSelect)

    def _add_sources(self, of: Field) -> None:
        columns = {each.letter: _column_name(each) for each in self.preview.table.columns}
        choices, words = self.preview.choices, {"field": of.title}
        label, options = _("Column for %(field)s") % words, {"": _("No column"), **columns}
        self._choose(f"columns.{of.name}", label, options, choices.columns.get(of.name, ""))
        self.fields[f"fixed.{of.name}"] = forms.CharField(
            label=_("Fixed value for %(field)s") % words,
            required=False,
            max_length=LONGEST_FIXED,
            initial=choices.fixed.get(of.name, ""),
            widget=forms.TextInput({"dir": "auto", "placeholder": _("Or a fixed value")}),
        )

    def _choose(
        self, name: str, label: str, options: dict[str, str], initial: str, **more: Any
    ) -> None:
        self.fields[name] = forms.ChoiceField(
            label=label, choices=list(options.items()), initial=initial, required=False, **more
        )

    @property
    def places(self) -> list[forms.BoundField]:
        return [self[name] for name in ("sheet", "header_row") if name in self.fields]

    @property
    def sources(self) -> list[tuple[Field, forms.BoundField, forms.BoundField]]:
        fields = self.preview.form.fields
        return [(x, self[f"columns.{x.name}"], self[f"fixed.{x.name}"]) for x in fields]

    @property
    def questions(self) -> list[forms.BoundField]:
        return [self[f"answers.{each.key}"] for each in self.preview.questions]

    def changes(self) -> dict[str, Any]:
        """For `arrange_batch`. The columns on the page belong to its sheet and its header."""
        given, now = self.cleaned_data, self.preview.choices
        if (given.get("sheet") or now.sheet) != now.sheet:
            return {"sheet": given["sheet"]}
        if given["header_row"] != now.header_row:
            return {"header_row": given["header_row"]}
        parts: dict[str, Any] = {"columns": {}, "fixed": {}, "answers": {}}
        for name, value in given.items():
            part, _dot, key = name.partition(".")
            if part in parts and (value or part != "answers"):
                parts[part][key] = value
        return parts


def _column_name(column: Column) -> str:
    heading = visible(shorten(" ".join(column.heading.split()), 40))
    return f"{column.letter}: {heading}" if heading else column.letter


class StartForm(ActionForm):
    """No option is chosen beforehand, so that nothing is left out or repeated by default."""

    seen_digest = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, preview: Preview) -> None:
        super().__init__(data)
        if count := len(preview.faulty):
            label = ngettext("%(count)s row has errors", "%(count)s rows have errors", count)
            self._ask("errors", label, count, {SKIP: _("Start only the good rows")})
        if count := len(preview.repeats):
            label = ngettext("%(count)s row already ran", "%(count)s rows already ran", count)
            options = {SKIP: _("Skip what already ran"), INCLUDE: _("Run it all again")}
            self._ask("repeats", label, count, options)
        if count := len(preview.duplicates):
            label = ngettext("%(count)s row is a duplicate", "%(count)s rows are duplicates", count)
            options = {SKIP: _("Skip duplicates"), INCLUDE: _("Run duplicates too")}
            self._ask("duplicates", label, count, options)
        self.fields["reason"] = Prose(label=_("Reason (optional)"), required=False)

    def _ask(self, name: str, label: str, count: int, options: dict[str, str]) -> None:
        self.fields[name] = forms.ChoiceField(
            label=label % {"count": written(count)},
            choices=list(options.items()),
            required=False,
            widget=forms.RadioSelect,
        )
