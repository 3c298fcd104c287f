from typing import Any, cast

from django import forms

from agentops.console.action_form import ActionForm, Prose
from approvals.models import User
from turns.actions.pause import pausable
from turns.models import PauseScope


def _choices(user: User) -> list[Any]:
    groups = [
        (f"{scope.label}s", [(f"{scope}:{name}", name) for name in pausable(scope, user)])
        for scope in (PauseScope.TOOL, PauseScope.AGENT)
    ]
    return [(PauseScope.WRITES.value, "All writes"), *(each for each in groups if each[1])]


class PauseForm(ActionForm):
    what = forms.ChoiceField(
        label="What to pause",
        error_messages={"invalid_choice": "Choose one of the options."},
    )
    reason = Prose(
        required=False, label="Reason (optional)", help_text="Everyone in the console sees it."
    )

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        cast(forms.ChoiceField, self.fields["what"]).choices = _choices(user)
