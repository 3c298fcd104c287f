"""What the console calls."""

import json

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from standardwebhooks import Webhook, WebhookVerificationError

from billing.models import Invoice, WriteOff


@csrf_exempt
@require_POST
@transaction.atomic
def write_off(request: HttpRequest, invoice_id: int) -> HttpResponse:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not (token and constant_time_compare(token, settings.BILLING_TOKEN)):
        return HttpResponse(status=401)
    key, cents = request.headers["Idempotency-Key"], json.loads(request.body)["cents"]
    invoice = get_object_or_404(Invoice.objects.select_for_update(), pk=invoice_id)
    # The key commits with the change, so the console may ask again after a crash.
    if not (done := WriteOff.objects.filter(key=key).first()):
        if cents != invoice.open_cents:  # It is no longer what the reviewer saw.
            return JsonResponse({"error": f"{invoice.open_cents} cents are open."}, status=422)
        done = WriteOff.objects.create(key=key, invoice=invoice, cents=cents)
        invoice.open_cents = 0
        invoice.save(update_fields=["open_cents"])
    return JsonResponse({"write_off": done.pk})


@csrf_exempt
@require_POST
def turn_ended(request: HttpRequest) -> HttpResponse:
    try:
        turn = Webhook(settings.CALLBACK_SECRET).verify(request.body, dict(request.headers))["data"]
    except WebhookVerificationError:
        return HttpResponse(status=401)
    is_known = Invoice.objects.filter(turn=turn["id"]).update(outcome=turn["outcome"])
    # A quick turn can end before we have saved its id. The console then calls again.
    return HttpResponse(status=204 if is_known else 503)
