"""The console's furniture: navigation, icons and status badges."""

from django import template
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agentops.console.navigation import Link, links_for
from agentops.login.admission import Standing, standing
from approvals.models import User
from turns.actions.design import oversees
from turns.actions.pause import visible_pauses
from turns.models import Pause

register = template.Library()
register.filter(oversees)

# Every status and outcome. One word has one look everywhere.
LOOKS = {
    ("good", "check"): {"completed", "committed", "approved", "done", "answered", "alive"},
    ("busy", "activity"): {"running"},
    ("waiting", "clock"): {"awaiting_approval", "pending", "proposed", "waiting", "open"},
    ("waiting", "alert"): {"stale", "partly_done", "flagged", "recovering"},
    ("bad", "alert"): {"needs_operator", "in_doubt", "unknown", "outage", "silent"},
    ("bad", "cross"): {"failed", "rejected", "declined", "not_done"},
    ("quiet", "clock"): {"created", "planned", "queued", "expired"},
    ("quiet", "edit"): {"superseded"},
}


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> list[Link]:
    """Nothing for a visitor, and for a page that is rendered without a request."""
    request = context.get("request")
    if request is None or not hasattr(request, "user"):
        return []
    return links_for(request.user, request.path) if standing(request) is Standing.ADMITTED else []


@register.simple_tag
def pauses_in_force(user: User) -> list[Pause]:
    return list(visible_pauses(user).filter(resumed_at=None).select_related("paused_by"))


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


@register.simple_tag
def badge(status: str, label: str) -> SafeString:
    """Colour, shape and word together, so that none of them carries the status alone."""
    looks = (look for look, statuses in LOOKS.items() if status in statuses)
    tone, shape = next(looks, ("quiet", "ban"))
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(shape), label)
