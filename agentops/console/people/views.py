from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agentops.console.people.forms import NewPersonForm, PersonForm, ProgramForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.login import second_factor
from agentops.presenting.paging import page_of
from approvals.models import Role, User
from approvals.people.accounts import require_role
from approvals.people.programs import is_program
from tools.base.errors import Forbidden

FORM_PAGE = "console/people/person.html"


@screen("GET")
def show_all(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("manage people"))
    page = page_of(User.objects.prefetch_related("user_roles", "groups"), request)
    context = {"title": _("People"), "page": page, "programs": list(filter(is_program, page.rows))}
    return render(request, "console/people/list.html", context)


@screen("GET", "POST")
def add(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("manage people"))
    form = NewPersonForm(posted(request), admin=request.user)
    if person := form.send(form.create):
        messages.success(request, _("%(person)s can now log in.") % {"person": person})
        return redirect("admin:people")
    return render(
        request, FORM_PAGE, {"title": _("Add a person"), "form": form}, status=form.status
    )


@screen("GET", "POST")
def change(request: SignedInRequest, key: int) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("manage people"))
    person = get_object_or_404(User, pk=key)
    if person.is_superuser and not request.user.is_superuser:
        raise Forbidden(_("Only a superuser can change a superuser's account."))
    shape = ProgramForm if is_program(person) else PersonForm
    form = shape(posted(request), person=person, admin=request.user)
    if changed := form.send(form.change):
        messages.success(request, _("Saved %(person)s.") % {"person": changed})
        return redirect("admin:people")
    context = {
        "title": str(person),
        "person": person,
        "form": form,
        "is_program": is_program(person),
        "has_factor": second_factor.factor_of(person),
        "needs_factor": second_factor.is_required_of(person),
        "provider_name": settings.LOGIN.provider_name,
    }
    return render(request, FORM_PAGE, context, status=form.status)


@screen("POST")
def remove_factor(request: SignedInRequest, key: int) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("manage people"))
    person = get_object_or_404(User, pk=key)
    if person == request.user:  # That takes a fresh login.
        return redirect("admin:security")
    second_factor.remove(person, actor=request.user)
    messages.success(request, _("%(person)s no longer has a second factor.") % {"person": person})
    return redirect("admin:person", key)
