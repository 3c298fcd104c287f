from django import forms
from django.utils.translation import gettext_lazy as _

from agentops.console.action_form import ActionForm, Prose

FOR_GOOD = _("It is kept for good, so name a case or a ticket, and quote no content.")


class SubjectForm(ActionForm):
    session = forms.CharField(
        required=False,
        max_length=100,
        label=_("Conversation"),
        help_text=_("Its id, or the reference of one of its turns."),
    )
    person = forms.CharField(
        required=False, max_length=150, label=_("Or a person"), help_text=_("Their username.")
    )


class HoldForm(SubjectForm):
    reason = Prose(
        label=_("Reason"),
        help_text=FOR_GOOD,
        error_messages={"required": _("Say why, so that others know when to release it.")},
    )


class ErasureForm(ActionForm):
    reason = Prose(
        label=_("Reason"),
        help_text=FOR_GOOD,
        error_messages={"required": _("Say why, for the record.")},
    )
    understood = forms.BooleanField(
        label=_("I know that this is final"),
        error_messages={"required": _("Tick this to go on.")},
    )
    seen_turns = forms.IntegerField(min_value=0, widget=forms.HiddenInput)
