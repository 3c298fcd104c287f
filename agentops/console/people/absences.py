"""Who decides while a reviewer is away."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.console.action_form import ActionForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.templatetags.times import time_zone
from approvals.models import Absence, Role, User
from approvals.people.absences import LONGEST_DAYS, end_absence, plan_absence
from approvals.people.accounts import holders_of, require_role
from tools.base import clock
from tools.base.errors import Invalid


def _day_field(**options: Any) -> forms.DateField:
    return forms.DateField(
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        input_formats=["%Y-%m-%d"],  # Not 01/02/2030, which could be either of two days.
        error_messages={"invalid": gettext_lazy("Give a day like 2030-01-31.")},
        **options,
    )


def _today() -> date:
    return timezone.localdate(clock.now())


def _start_of(day: date) -> datetime:
    """Where the clocks change at midnight, this is still the day's first moment."""
    return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)


class AbsenceForm(ActionForm):
    stand_in = forms.ChoiceField(
        label=gettext_lazy("Stand-in"),
        error_messages=dict.fromkeys(
            ["required", "invalid_choice"], gettext_lazy("Choose another reviewer.")
        ),
    )
    first_day = _day_field(label=gettext_lazy("First day"), initial=_today)
    last_day = _day_field(label=gettext_lazy("Last day"))

    def __init__(self, *args: Any, person: User, actor: User) -> None:
        super().__init__(*args)
        self.person, self.actor = person, actor
        others = holders_of(Role.REVIEWER).exclude(pk=person.pk)
        choices = [("", _("Choose a reviewer")), *((each.username, str(each)) for each in others)]
        cast(forms.ChoiceField, self.fields["stand_in"]).choices = choices
        midnight = _("Days begin and end at midnight (%(zone)s).")
        self.fields["last_day"].help_text = midnight % {"zone": time_zone()}

    def plan(self, stand_in: str, first_day: date, last_day: date) -> Absence:
        today = _today()
        if not max(first_day, today) <= last_day < today + timedelta(days=LONGEST_DAYS):
            raise Invalid.field("last_day", _("Give a day from the first on, in the coming year."))
        starts_at = _start_of(max(first_day, today))
        ends_at = _start_of(last_day + timedelta(days=1))
        same = Q(stand_in__username=stand_in, ends_at=ends_at, starts_at__gte=starts_at)
        return self.person.absences.filter(same).first() or plan_absence(
            self.person, actor=self.actor, stand_in=stand_in, starts_at=starts_at, ends_at=ends_at
        )


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.REVIEWER, to=_("name a stand-in"))
    return _absences_of(request.user, request, {"title": _("Absences")})


@screen("GET", "POST")
def show_theirs(request: SignedInRequest, key: int) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("name a stand-in for someone else"))
    person = get_object_or_404(User, pk=key)
    return _absences_of(person, request, {"title": str(person), "person": person})


def _absences_of(person: User, request: SignedInRequest, page: dict[str, object]) -> HttpResponse:
    form = AbsenceForm(posted(request), person=person, actor=request.user)
    if absence := form.send(form.plan):
        messages.success(
            request,
            _("%(stand_in)s will stand in for %(person)s.")
            % {"stand_in": absence.stand_in, "person": person},
        )
        return redirect(request.path)
    absences = Absence.objects.filter(Q(user=person) | Q(stand_in=person), ends_at__gt=clock.now())
    context = page | {
        "form": form,
        "absences": absences.select_related("user", "stand_in"),
        "is_reviewer": person.has_role(Role.REVIEWER),
        "now": clock.now(),
    }
    return render(request, "console/people/absences.html", context, status=form.status)


@screen("POST")
def end(request: SignedInRequest, key: UUID) -> HttpResponse:
    end_absence(key, actor=request.user)
    messages.success(request, _("The absence is over."))
    absent = Absence.objects.get(pk=key).user_id
    is_own = absent == request.user.pk
    return redirect("admin:absences") if is_own else redirect("admin:person_absences", absent)
