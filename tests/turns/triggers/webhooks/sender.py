"""The other system. It signs by the specifications, and not with the library that verifies."""

import base64
import hmac
import json
import time
import uuid

from django.test import Client

SECRET = b"0123456789abcdef0123456789abcdef"
REFUND = {"order_id": "1042", "amount": "40"}
HELPDESK = '[webhooks.helpdesk]\nagent = "refund"\nsecret_env = "HOOK_SECRET"\n'
SUPPORT = HELPDESK.replace("refund", "support")
GITHUB = '[webhooks.code]\nagent = "support"\nsecret_env = "HOOK_SECRET"\nsignature = "github"\n'


def spelt(secret=SECRET):
    return f"whsec_{base64.b64encode(secret).decode()}"


def encoded(payload):
    return payload if isinstance(payload, bytes) else json.dumps(payload).encode()


def post(hook, body, headers, content_type="application/json"):
    client = Client(enforce_csrf_checks=True)
    return client.generic("POST", f"/hooks/{hook}", body, content_type, headers=headers)


def signed(body, id, *, secrets=(SECRET,), age=0):
    sent = str(int(time.time() - age))
    digests = (hmac.digest(each, f"{id}.{sent}.".encode() + body, "sha256") for each in secrets)
    signatures = " ".join(f"v1,{base64.b64encode(each).decode()}" for each in digests)
    return {"webhook-id": id, "webhook-timestamp": sent, "webhook-signature": signatures}


def deliver(payload=REFUND, id=None, *, hook="helpdesk", **signing):
    body = encoded(payload)
    return post(hook, body, signed(body, id or uuid.uuid4().hex, **signing))


def from_github(payload, id=None, *, event="issues", secret=None, **options):
    body, key = encoded(payload), (secret or spelt()).encode()
    headers = {
        "X-GitHub-Delivery": id or str(uuid.uuid4()),
        "X-GitHub-Event": event,
        "X-Hub-Signature-256": f"sha256={hmac.digest(key, body, 'sha256').hex()}",
    }
    return post("code", body, headers, **options)


def answer(response):
    return response.status_code, response.json()["outcome"], response.json()["cause"]
