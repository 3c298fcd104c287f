"""The Shop pages. They stand in for the shop's own back office, so every role may open them."""

from decimal import Decimal
from typing import cast

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_safe

from agentops.console.site import site
from agentops.demo import helpdesk, shop
from agentops.demo.folder import TEMPLATE
from agentops.demo.people import may_change_the_shop
from approvals.models import ApprovalRequest, User
from turns.actions.recheck import recheck_target
from turns.planners.playbook.declaration import loaded_playbooks


class OrderForm(forms.Form):
    total = forms.DecimalField(
        label=gettext_lazy("Total"),
        help_text=gettext_lazy("In US dollars."),
        min_value=Decimal("0.01"),
        max_digits=9,
        decimal_places=2,
    )
    payment_method = forms.CharField(
        label=gettext_lazy("Payment method"),
        help_text=gettext_lazy("Where a refund goes."),
        max_length=60,
    )


@require_safe
def orders(request: HttpRequest) -> HttpResponse:
    awaited = _awaited_targets()
    rows = [(each, _target(each) in awaited) for each in shop.orders()]
    context = {"title": _("Shop"), "rows": rows, "refunds": shop.refunds()}
    return render(request, "demo/orders.html", site.each_context(request) | context)


@require_http_methods(["GET", "HEAD", "POST"])
def order(request: HttpRequest, order_id: str) -> HttpResponse:
    found = shop.find_order(order_id)
    if found is None:
        raise Http404(_("There is no such order."))
    may_change = may_change_the_shop(cast(User, request.user))
    is_refused = request.method == "POST" and not may_change
    form = OrderForm(
        request.POST if request.method == "POST" and may_change else None,
        initial={"total": found.total, "payment_method": found.payment_method},
        label_suffix="",
    )
    for field in form.fields.values():
        field.disabled = not may_change
    is_awaited = ApprovalRequest.objects.pending().filter(target=_target(found)).exists()
    if form.is_valid():
        try:
            shop.change_order(order_id, **form.cleaned_data)
        except shop.Refusal as refusal:
            form.add_error("total", str(refusal))
        else:
            # Without this the change is still caught, but only once a reviewer has approved.
            recheck_target(_target(found))
            messages.success(request, _receipt(found, form, is_awaited=is_awaited))
            return redirect("demo:orders")
    context = {
        "title": _("Order %(id)s") % {"id": found.id},
        "order": found,
        "form": form,
        "is_awaited": is_awaited,
        "may_change": may_change,
    }
    status = 403 if is_refused else 200
    return render(request, "demo/order.html", site.each_context(request) | context, status=status)


@require_safe
def tickets(request: HttpRequest) -> HttpResponse:
    awaited = _awaited_targets()
    accounts = {each["id"]: each for each in helpdesk.accounts()}
    context = {
        "title": _("Shop"),
        "rows": [
            (each, accounts[each["account_id"]], f"ticket {each['id']}" in awaited)
            for each in helpdesk.tickets()
        ],
        "notes": helpdesk.notes(),
        "outbox": helpdesk.messages(),
        # A demo home is its user's, so one from before the playbook existed is not given it.
        "has_playbook": "triage" in loaded_playbooks,
        "toolkit": TEMPLATE / "toolkits" / "triage.py",
    }
    return render(request, "demo/tickets.html", site.each_context(request) | context)


def _awaited_targets() -> set[str]:
    return set(ApprovalRequest.objects.pending().values_list("target", flat=True))


def _receipt(order: shop.Order, form: OrderForm, *, is_awaited: bool) -> str:
    if not form.has_changed():
        return _("Order %(id)s is as it was.") % {"id": order.id}
    if is_awaited:
        return format_html(
            '{} <a href="{}">{}</a>',
            _(
                "Changed order %(id)s. Its request no longer holds, and a new one replaces "
                "it. If the order can no longer bear that refund, the turn fails instead: "
                "then submit a smaller one, and change the order again."
            )
            % {"id": order.id},
            reverse("admin:index"),
            _("Back to the checklist"),
        )
    return _("Changed order %(id)s.") % {"id": order.id}


def _target(order: shop.Order) -> str:
    """As the refund tool declares it."""
    return f"order {order.id}"  # Not translated: it is compared.
