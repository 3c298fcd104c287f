from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agentops.console.paging import page_of
from agentops.console.people.forms import NewPersonForm, PersonForm
from agentops.console.screen import SignedInRequest, screen
from approvals.models import Role, User
from approvals.people.accounts import create_user, require_role
from tools.base.errors import Forbidden, Invalid

FORM_PAGE = "console/people/person.html"


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to="manage people")
    page = page_of(User.objects.prefetch_related("user_roles"), request)
    return render(request, "console/people/list.html", {"title": "People", "page": page})


@screen("GET", "POST")
def add(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to="manage people")
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        try:
            person = create_user(**form.cleaned_data)
        except Invalid as refusal:
            for fault in refusal.fields:
                form.add_error(fault.place if fault.place in form.fields else None, fault.message)
        except IntegrityError:  # The form was sent twice at once.
            form.add_error("username", "A user with that username already exists.")
        else:
            messages.success(request, f"{person} can now log in.")
            return redirect("admin:people")
    context = {"title": "Add a person", "form": form}
    return render(request, FORM_PAGE, context, status=400 if form.errors else 200)


@screen("GET", "POST")
def change(request: SignedInRequest, key: int) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to="manage people")
    person = get_object_or_404(User, pk=key)
    if person.is_superuser and not request.user.is_superuser:
        raise Forbidden("Only a superuser can change a superuser's account.")
    context = {"title": str(person), "person": person}
    form = PersonForm(request.POST or None, instance=person, admin=request.user)
    if form.is_valid():
        form.apply()
        messages.success(request, f"Saved {person}.")
        return redirect("admin:people")
    return render(request, FORM_PAGE, context | {"form": form}, status=400 if form.errors else 200)
