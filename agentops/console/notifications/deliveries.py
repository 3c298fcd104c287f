from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agentops.console.screen import SignedInRequest, screen
from agentops.presenting.paging import page_of
from approvals.models import Role
from approvals.people.accounts import require_role
from tools.base.errors import Conflict
from turns.models import Delivery, DeliveryStatus, NoticeKind
from turns.notifications.administering import list_channels, retry_delivery, send_test
from turns.notifications.wording import base_url


@screen("GET")
def show(request: SignedInRequest) -> HttpResponse:
    require_role(request.user, Role.ADMIN, to=_("see everyone's deliveries"))
    status = request.GET.get("status", "")
    status = status if status in DeliveryStatus.values else ""
    deliveries = Delivery.objects.select_related("recipient").order_by("-created_at", "pk")
    context = {
        "title": _("Deliveries"),
        "channels": list_channels(request.user),
        "kinds": NoticeKind.choices,
        "guessed_url": "" if settings.CONFIG.web.public_url else base_url(),
        "statuses": DeliveryStatus.choices,
        "status": status,
        "page": page_of(deliveries.filter(status=status) if status else deliveries, request),
    }
    return render(request, "console/notifications/deliveries.html", context)


@screen("POST")
def retry(request: SignedInRequest, key: UUID) -> HttpResponse:
    try:
        retry_delivery(key, actor=request.user)
        messages.success(request, _("It is queued again."))
    except Conflict as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:deliveries")


@screen("POST")
def try_channel(request: SignedInRequest, name: str) -> HttpResponse:
    try:
        send_test(name, actor=request.user)
        messages.success(request, _("A test message is queued. The log below shows how it goes."))
    except Conflict as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:deliveries")
