"""Which kinds of notice a person gets by mail. All of them, until they say otherwise."""

from collections.abc import Mapping

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.audit.trail import record_change
from approvals.models import Change, User
from turns.models import MutedKind, NoticeKind

OCCASIONS = {
    NoticeKind.REVIEW: gettext_lazy(
        "A request that you can approve opens, is escalated or changes hands."
    ),
    NoticeKind.REMINDER: gettext_lazy("A request that you can approve is still waiting."),
    NoticeKind.DECISION: (
        gettext_lazy(
            "An action of your task is approved, rejected, edited, revoked or denied, or expires."
        )
    ),
    NoticeKind.FAILURE: gettext_lazy("A task that you own or operate fails, or needs an operator."),
    NoticeKind.UNKNOWN_OUTCOME: gettext_lazy(
        "An operator must find out whether an action happened."
    ),
    NoticeKind.QUESTION: gettext_lazy("An agent asks you something."),
}


def preferences_of(user: User) -> dict[str, bool]:
    muted = set(MutedKind.objects.filter(user=user).values_list("kind", flat=True))
    return {kind: kind not in muted for kind in NoticeKind.values}


def obstacles_for(user: User) -> list[str]:
    """Why this person gets no mail, whatever they prefer."""
    obstacles = []
    if not settings.NOTIFICATIONS.mail:
        obstacles.append(_("No mail server is set. An admin can name one in agentops.toml."))
    if not user.email:
        obstacles.append(_("Your account has no email address. An admin can add one under People."))
    return obstacles


@transaction.atomic
def set_preferences(user: User, wanted: Mapping[str, bool]) -> None:
    """A kind that is left out stays as it is."""
    before = preferences_of(user)
    changed = {kind: is_on for kind, is_on in wanted.items() if is_on != before[kind]}
    for kind, is_on in changed.items():
        if is_on:
            MutedKind.objects.filter(user=user, kind=kind).delete()
        else:
            MutedKind.objects.get_or_create(user=user, kind=kind)
    if changed:
        record_change(Change.NOTIFICATIONS_CHANGED, user.username, actor=user, **changed)
