from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentops.console.screen import SignedInRequest, screen


@screen("GET", "POST")
def change_password(request: SignedInRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters, and hard to guess."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("admin:index")
    context = {"title": "Change your password", "form": form}
    status = 400 if form.errors else 200
    return render(request, "console/account/password.html", context, status=status)


@screen("GET", "POST")
def reauthenticate(request: SignedInRequest) -> HttpResponse:
    return redirect("admin:login")
