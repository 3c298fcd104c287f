"""What an admin does: see the channels, test one, and retry a delivery."""

from dataclasses import dataclass
from typing import get_args
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, User
from approvals.people.accounts import require_role
from tools.base.errors import Conflict, NotFound
from turns.models import Delivery, DeliveryStatus
from turns.notifications.rounds import call_a_round
from turns.notifications.settings import MAIL, Kind
from turns.notifications.wording import TEST


@dataclass(frozen=True)
class Channel:
    """All that may be shown of a channel. Its address is not part of that."""

    name: str
    type: str
    kinds: list[str]
    teams: list[str]
    teamless: bool
    unknown_teams: list[str]


def list_channels(actor: User) -> list[Channel]:
    require_role(actor, Role.ADMIN, to=_("see the channels"))
    groups = set(Group.objects.values_list("name", flat=True))
    shared = [
        Channel(
            name=name,
            type=each.type,
            kinds=list(each.kinds),
            teams=each.teams,
            teamless=each.teamless or not each.teams,
            unknown_teams=[team for team in each.teams if team not in groups],
        )
        for name, each in settings.NOTIFICATIONS.channels.items()
    ]
    mail = Channel(MAIL, MAIL, list(get_args(Kind)), teams=[], teamless=True, unknown_teams=[])
    return [mail, *shared] if settings.NOTIFICATIONS.mail else shared


@transaction.atomic
def send_test(channel: str, *, actor: User) -> Delivery:
    """A worker sends it, once, as it would any other. Mail goes to the admin's own address."""
    require_role(actor, Role.ADMIN, to=_("send a test message"))
    if channel not in settings.NOTIFICATIONS.names:
        raise NotFound(_("There is no such channel."))
    if channel == MAIL and not actor.email:
        message = _("The test goes to your own address, and you have none. Add one under People.")
        raise Conflict(message, code="no_email_address")
    recipient = actor if channel == MAIL else None
    waiting = Delivery.objects.queued().filter(channel=channel, recipient=recipient, is_test=True)
    if already := waiting.first():
        return already
    test = Delivery.objects.create(channel=channel, recipient=recipient, is_test=True, about=TEST)
    call_a_round()
    record_change(Change.CHANNEL_TESTED, channel, actor=actor)
    return test


@transaction.atomic
def retry_delivery(delivery_id: UUID, *, actor: User) -> Delivery:
    """It keeps its id. What has been seen to meanwhile is left out of it."""
    require_role(actor, Role.ADMIN, to=_("retry a delivery"))
    delivery = Delivery.objects.select_for_update().filter(pk=delivery_id).first()
    if delivery is None:
        raise NotFound(_("There is no such delivery."))
    if delivery.status != DeliveryStatus.FAILED:
        raise Conflict(_("Only a delivery that failed can be retried."), code="not_retryable")
    delivery.move_to(DeliveryStatus.QUEUED)
    delivery.save()
    call_a_round()
    record_change(Change.DELIVERY_RETRIED, delivery.channel, actor=actor, delivery=str(delivery.pk))
    return delivery
