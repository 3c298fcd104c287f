from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError

from approvals.models import User


class LoginForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Both are case-sensitive.",
    }

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not user.roles:
            raise ValidationError("This account has no role yet. An admin can give it one.")
