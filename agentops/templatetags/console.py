"""The console's furniture: navigation, icons and status badges."""

from django import template
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agentops.console.navigation import Link, links_for
from approvals.models import User

register = template.Library()

# The statuses of turns, items, requests and jobs, and outcomes. One word has one look everywhere.
LOOKS = {
    ("good", "check"): {"completed", "committed", "approved", "done"},
    ("busy", "activity"): {"running"},
    ("waiting", "clock"): {"awaiting_approval", "pending", "proposed", "waiting"},
    ("waiting", "alert"): {"stale", "partly_done"},
    ("bad", "alert"): {"needs_operator", "in_doubt", "unknown"},
    ("bad", "cross"): {"failed", "rejected", "declined", "not_done"},
    ("quiet", "clock"): {"created", "planned", "queued", "expired"},
    ("quiet", "edit"): {"superseded"},
}


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> list[Link]:
    """Nothing for a visitor, and for a page that is rendered without a request."""
    request = context.get("request")
    user = getattr(request, "user", None)
    if request is None or not isinstance(user, User) or not user.roles:
        return []
    return links_for(user, request.resolver_match.view_name if request.resolver_match else "")


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


@register.simple_tag
def badge(status: str, label: str) -> SafeString:
    """Colour, shape and word together, so that none of them carries the status alone."""
    looks = (look for look, statuses in LOOKS.items() if status in statuses)
    tone, shape = next(looks, ("quiet", "ban"))
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(shape), label)
