from typing import Any, cast

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from approvals.models import Role, Scope, User
from approvals.people.tokens import SERVICE_SCOPES, USUAL_DAYS, issue_token, usable_tokens
from tools.base import clock
from tools.base.errors import Invalid
from tools.base.limits import DAY

LIFETIMES = [
    (7, gettext_lazy("In 7 days")),
    (30, gettext_lazy("In 30 days")),
    (90, gettext_lazy("In 90 days")),
    (365, gettext_lazy("In a year")),
]


class TokenForm(ActionForm):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=100,
        help_text=gettext_lazy("What will use it, like “Helpdesk sync”."),
    )
    scopes = forms.MultipleChoiceField(
        label=gettext_lazy("What it may do"),
        initial=[each.value for each in SERVICE_SCOPES],
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy("Never more than its person's roles allow."),
        error_messages={"required": gettext_lazy("Choose at least one.")},
    )
    days = forms.TypedChoiceField(
        label=gettext_lazy("Expires"),
        choices=[*LIFETIMES, (0, gettext_lazy("Never"))],
        coerce=int,
        initial=USUAL_DAYS,
    )

    def __init__(self, *args: Any, holder: User, actor: User) -> None:
        super().__init__(*args)
        self.holder, self.actor = holder, actor
        withheld = set() if actor.has_role(Role.ADMIN) else {Scope.ON_BEHALF_OF}
        if holder != actor:
            withheld |= {Scope.DECIDE, Scope.ADMIN}
        offered = [(each.value, each.label) for each in Scope if each not in withheld]
        cast(forms.ChoiceField, self.fields["scopes"]).choices = offered

    def issue(self) -> str | None:
        """The secret. Show it in this answer and not after a redirect, so it is never stored."""
        return self.send(self._issue)

    def _issue(self, name: str, scopes: list[str], days: int) -> str:
        # Or reloading the page that shows the secret would make a second token.
        if usable_tokens().filter(user=self.holder, name=name).exists():
            raise Invalid.field("name", _("There is already a token of that name. Use another."))
        expires_at = clock.after(days * DAY) if days else None
        return issue_token(
            self.holder, name=name, scopes=scopes, expires_at=expires_at, actor=self.actor
        )
