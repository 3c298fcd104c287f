from django import forms
from django.utils.translation import gettext_lazy as _

from agentops.console.action_form import ActionForm, Prose
from tools.base import canonical
from tools.base.errors import Invalid
from turns.actions.resolve import COMMITTED, NOT_COMMITTED


class ResolutionForm(ActionForm):
    seen_attempts = forms.IntegerField(widget=forms.HiddenInput)
    outcome = forms.ChoiceField(
        choices=[(COMMITTED, _("It happened")), (NOT_COMMITTED, _("It did not happen"))],
        error_messages=dict.fromkeys(["required", "invalid_choice"], _("Say whether it happened.")),
    )
    note = Prose(
        rows=3,
        label=_("How you know"),
        help_text=_("Where you looked, and what you saw. It goes on the timeline."),
        error_messages={"required": _("Say how you know, for the record.")},
    )
    result = Prose(
        required=False,
        max_length=None,
        label=_("Its result"),
        help_text=_("What the tool would have returned, as text or JSON. The agent gets it."),
    )

    def clean_result(self) -> object:
        text = self.cleaned_data["result"]
        try:
            return canonical.loads(text) if text else None
        except Invalid as error:
            if text.startswith(("{", "[", '"')):  # It was meant as JSON.
                raise forms.ValidationError(str(error)) from None
            return text
