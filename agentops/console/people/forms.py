from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.http import QueryDict

from approvals.models import Role, User
from approvals.people.accounts import set_roles

DUTIES = {
    Role.STAFF: "submits tasks, and follows their own",
    Role.REVIEWER: "approves, rejects and edits what others ask for",
    Role.OPERATOR: "sees every turn, cancels and retries, but does not decide",
    Role.ADMIN: "manages people and their roles",
}


def _roles_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        choices=[(role.value, f"{role.label}: {duty}") for role, duty in DUTIES.items()],
        widget=forms.CheckboxSelectMultiple,
        help_text="No role includes another.",
        error_messages={"required": "Choose at least one role."},
    )


def _password_field(**options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(strip=False, widget=widget, **options)


class NewPersonForm(forms.Form):
    username = forms.CharField(max_length=150)
    first_name = forms.CharField(max_length=150, required=False)
    last_name = forms.CharField(max_length=150, required=False)
    password = _password_field(help_text="At least 8 characters. They can change it later.")
    roles = _roles_field()


class PersonForm(forms.ModelForm[User]):
    roles = _roles_field()
    new_password = _password_field(required=False, help_text="Leave it empty to keep theirs.")
    field_order = ["first_name", "last_name", "roles", "new_password", "is_active"]

    class Meta:
        model = User
        fields = ["first_name", "last_name", "is_active"]
        labels = {"is_active": "Can log in and use API tokens"}
        help_texts = {"is_active": ""}

    def __init__(self, data: QueryDict | None, *, instance: User, admin: User) -> None:
        super().__init__(data, instance=instance)
        self.is_own = instance.pk == admin.pk
        self.initial["roles"] = [each.role for each in instance.user_roles.all()]
        if instance.is_superuser:
            self.initial["roles"] = Role.values
            self.fields["roles"].disabled = True
            self.fields["roles"].help_text = "A superuser holds every role."
        if self.is_own:  # Changing one's own password takes the old one.
            del self.fields["new_password"]

    def clean_roles(self) -> list[str]:
        roles: list[str] = self.cleaned_data["roles"]
        if self.is_own and Role.ADMIN not in roles:
            raise forms.ValidationError("Only another admin can take away your admin role.")
        return roles

    def clean_is_active(self) -> bool:
        if self.is_own and not self.cleaned_data["is_active"]:
            raise forms.ValidationError("Only another admin can turn off your account.")
        return bool(self.cleaned_data["is_active"])

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            validate_password(password, self.instance)
        return str(password)

    @transaction.atomic
    def apply(self) -> None:
        if password := self.cleaned_data.get("new_password"):
            self.instance.set_password(password)
        self.save()
        if not self.instance.is_superuser:
            set_roles(self.instance, self.cleaned_data["roles"])
