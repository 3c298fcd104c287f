import time
from types import SimpleNamespace

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value

from agentops.console.account.freshness import logged_in_at
from agentops.testing.stack import PASSWORD
from approvals.models import TrailEntry
from tests.agentops.console.pages import Page, visit

KEY = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
SECRET_VARIABLE = "TEST_CLIENT_SECRET"
MAPPING = {
    "provider_name": "Acme ID",
    "client_id": "console",
    "client_secret_env": SECRET_VARIABLE,
    "roles": {"desk": ["staff"], "approvers": ["reviewer"]},
    "groups": {"approvers": ["finance"]},
}


def code_for(key):
    return format_hotp_value(hotp_value(key, int(time.time()) // 30))


def log_in(username, password=PASSWORD, at="/admin/"):
    return visit(None, at).press("Log in", username=username, password=password)


def go(page, path):
    """Open another page in the same browser."""
    return Page(page.client, page.client.get(path, follow=True))


def proved_at(page):
    return logged_in_at(SimpleNamespace(session=page.client.session))


def trail(type):
    return [(each.subject, each.detail) for each in TrailEntry.objects.filter(type=type)]
