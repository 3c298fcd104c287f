from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentops.console.screen import SignedInRequest, screen
from approvals.people.tokens import issue_token, revoke_token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, like “Helpdesk sync”.")


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    live = request.user.tokens.filter(revoked_at=None)
    if form.is_valid() and live.filter(name=form.cleaned_data["name"]).exists():
        form.add_error("name", "You already have a token of that name. Revoke it, or use another.")
    if form.is_valid():
        # Shown in this answer and not after a redirect, so that it is never stored.
        secret = issue_token(request.user, name=form.cleaned_data["name"])
        form = TokenForm()
    context = {
        "title": "API tokens",
        "form": form,
        "secret": secret,
        "tokens": live,
    }
    return render(request, "console/tokens.html", context, status=400 if form.errors else 200)


@screen("POST")
def revoke(request: SignedInRequest, key: UUID) -> HttpResponse:
    revoke_token(key, by=request.user)
    messages.success(request, "The token is revoked.")
    return redirect("admin:tokens")
