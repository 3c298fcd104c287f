"""The Shop pages. They stand in for the shop's own back office, so every role may use them."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_http_methods, require_safe

from agentops.console.site import site
from agentops.demo import helpdesk, shop
from agentops.demo.folder import TEMPLATE
from approvals.models import ApprovalRequest
from turns.actions.recheck import recheck_target
from turns.planners.playbook.declaration import loaded_playbooks


class OrderForm(forms.Form):
    total = forms.DecimalField(
        help_text="In US dollars.", min_value=Decimal("0.01"), max_digits=9, decimal_places=2
    )
    payment_method = forms.CharField(help_text="Where a refund goes.", max_length=60)


@require_safe
def orders(request: HttpRequest) -> HttpResponse:
    awaited = _awaited_targets()
    rows = [(each, _target(each) in awaited) for each in shop.orders()]
    context = {"title": "Shop", "rows": rows, "refunds": shop.refunds()}
    return render(request, "demo/orders.html", site.each_context(request) | context)


@require_http_methods(["GET", "HEAD", "POST"])
def order(request: HttpRequest, order_id: str) -> HttpResponse:
    found = shop.find_order(order_id)
    if found is None:
        raise Http404("There is no such order.")
    form = OrderForm(
        request.POST if request.method == "POST" else None,
        initial={"total": found.total, "payment_method": found.payment_method},
        label_suffix="",
    )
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
    context = {"title": f"Order {found.id}", "order": found, "form": form, "is_awaited": is_awaited}
    return render(request, "demo/order.html", site.each_context(request) | context)


@require_safe
def tickets(request: HttpRequest) -> HttpResponse:
    awaited = _awaited_targets()
    accounts = {each["id"]: each for each in helpdesk.accounts()}
    context = {
        "title": "Shop",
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
        return f"Order {order.id} is as it was."
    if is_awaited:
        return format_html(
            "Changed order {}. Its request no longer holds, and a new one replaces it. If the "
            "order can no longer bear that refund, the turn fails instead: then submit a smaller "
            'one, and change the order again. <a href="{}">Back to the checklist</a>',
            order.id,
            reverse("admin:index"),
        )
    return f"Changed order {order.id}."


def _target(order: shop.Order) -> str:
    """As the refund tool declares it."""
    return f"order {order.id}"
