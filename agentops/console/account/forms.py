from typing import Any

from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.totp.forms import ActivateTOTPForm
from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.models import User
from approvals.people.programs import is_program


class LoginForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": gettext_lazy(
            "That username and password do not match. Both are case-sensitive."
        ),
    }

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if is_program(user):  # Django's `changepassword` can give it a password.
            raise self.get_invalid_login_error()
        if not user.roles:
            raise ValidationError(_("This account has no role yet. An admin can give it one."))


class ConfirmationForm(forms.Form):
    password = forms.CharField(
        label=gettext_lazy("Password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password", "autofocus": True}),
    )

    def __init__(self, request: HttpRequest, data: QueryDict | None) -> None:
        super().__init__(data)
        self.request = request

    def clean_password(self) -> None:
        given: dict[str, Any] = {"username": self.request.user.get_username(), **self.cleaned_data}
        if not authenticate(self.request, **given):
            raise ValidationError(_("That is not your password."))


def _code_field(**options: Any) -> forms.CharField:
    looks = {"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True}
    return forms.CharField(
        label=gettext_lazy("Code"), max_length=32, widget=forms.TextInput(looks), **options
    )


class CodeForm(AuthenticateForm):  # type: ignore[misc]
    code = _code_field(
        help_text=gettext_lazy("From your authenticator app, or one of your recovery codes.")
    )


class EnrolmentForm(ActivateTOTPForm):  # type: ignore[misc]
    code = _code_field(help_text=gettext_lazy("The six digits that the app now shows."))
