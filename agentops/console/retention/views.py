from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agentops.console.retention.forms import ErasureForm, HoldForm, SubjectForm
from agentops.console.screen import SignedInRequest, posted, screen
from agentops.presenting.paging import page_of
from approvals.models import User
from tools.base.spellings.numbers import written
from turns.models.retention import Erasure, LegalHold
from turns.retention import erasing
from turns.retention.extent import Extent
from turns.retention.holds import place_hold, release_hold
from turns.retention.lookups import may_erase_people, require_admin, subject_named

SUBJECT = ("person", "session__agent", "session__owner")
RECENT, LATEST = 10, 5


@screen("GET", "POST")
def show(request: SignedInRequest) -> HttpResponse:
    require_admin(user := request.user)
    holding = HoldForm(posted(request), auto_id="hold_%s")
    if holding.send(partial(place_hold, actor=user)):
        messages.success(request, _("The hold is in force."))
        return redirect("admin:retention")
    is_asked = request.method != "POST" and request.GET.keys() & {"session", "person"}
    finding = SubjectForm(request.GET if is_asked else None, auto_id="erase_%s")
    if not may_erase_people(user):
        del finding.fields["person"]
    if address := finding.send(partial(_confirmation, user)):
        return redirect(address)
    holds = LegalHold.objects.visible_to(user).select_related(*SUBJECT, "placed_by", "released_by")
    erasures = Erasure.objects.visible_to(user).select_related(*SUBJECT, "actor").order_by("-entry")
    context = {
        "title": _("Retention"),
        "lifetimes": _lifetimes(),
        "holding": holding,
        "finding": finding,
        "page": page_of(holds.in_force().order_by("-created_at", "pk"), request),
        "released": holds.exclude(released_at=None).order_by("-released_at")[:RECENT],
        "erasures": [
            *erasures.unfinished()[:RECENT],
            *erasures.filter(is_expiry=False, finished_at__isnull=False)[:RECENT],
        ],
    }
    status = max(holding.status, finding.status)
    return render(request, "console/retention/retention.html", context, status=status)


def _confirmation(user: User, session: str, person: str = "") -> str:
    subject = subject_named(user, session=session, person=person)
    route = "admin:erase_person" if isinstance(subject, User) else "admin:erase_session"
    return reverse(route, args=[subject.pk])


def _lifetimes() -> list[tuple[str, str, str, str]]:
    kinds = [
        ("artifact_days", _("Files and large results"), _("Since they were made")),
        ("memory_days", _("Memories"), _("Since they were last written")),
        ("session_days", _("Conversations"), _("Since their last turn ended")),
    ]
    return [(*kind, _in_days(getattr(settings.RETENTION, kind[0]))) for kind in kinds]


def _in_days(days: float | None) -> str:
    if days is None:
        return ""
    is_whole = days == int(days)
    words = ngettext("%(count)s day", "%(count)s days", int(days) if is_whole else 2)
    return words % {"count": written(days, 0 if is_whole else 2)}


@screen("POST")
def release(request: SignedInRequest, key: UUID) -> HttpResponse:
    release_hold(key, actor=request.user)
    messages.success(request, _("The hold is released."))
    return redirect("admin:retention")


@screen("GET", "POST")
def erase_session(request: SignedInRequest, key: UUID) -> HttpResponse:
    extent = erasing.session_extent(key, request.user)
    title = _("Erase conversation %(reference)s") % {"reference": extent.name}
    return _confirm(request, extent, title, partial(erasing.erase_session, key))


@screen("GET", "POST")
def erase_person(request: SignedInRequest, key: int) -> HttpResponse:
    extent = erasing.person_extent(key, request.user)
    title = _("Erase the content of %(person)s") % {"person": extent.name}
    return _confirm(request, extent, title, partial(erasing.erase_person, key))


def _confirm(
    request: SignedInRequest, extent: Extent, title: str, erase: Callable[..., Erasure]
) -> HttpResponse:
    def confirmed(reason: str, seen_turns: int, understood: bool) -> Erasure:
        return erase(actor=request.user, reason=reason, seen_turns=seen_turns)

    form = ErasureForm(posted(request))
    if erasure := form.send(confirmed):
        done, begun = _("The content is erased."), _("The erasure has begun. A worker finishes it.")
        messages.success(request, done if erasure.finished_at else begun)
        return redirect("admin:retention")
    found = erasing.preview(extent.afresh())
    earlier = Q(pk=extent.session.erasure_id) if extent.session else Q(person=extent.person)
    holds = found.extent.holds.visible_to(request.user).select_related(*SUBJECT, "placed_by")
    context = {
        "title": title,
        "form": form,
        "found": found,
        "latest": found.extent.open_turns.only("created_at").order_by("-created_at")[:LATEST],
        "holds": holds.order_by("-created_at")[:RECENT],
        "earlier": Erasure.objects.filter(earlier).order_by("entry").last(),
    }
    return render(request, "console/retention/erase.html", context, status=form.status)
