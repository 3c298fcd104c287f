"""One attempt at one delivery, and what follows from how it ends."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext

from approvals.people.locality import NEUTRAL, Locality
from tools.base import clock
from tools.declaration.retry import Retry
from turns.models import Delivery, DeliveryStatus, Notice, NoticeKind
from turns.notifications.audience import RELATED, channels_for, people_for, still_matters
from turns.notifications.channels import chat, mail, webhook
from turns.notifications.wording import TEST, Message, entry_for, tally, trial_entry
from turns.outbound.attempts import within_time
from turns.outbound.errors import Outage, Unacceptable, Undelivered

logger = logging.getLogger(__name__)

BACKOFF = Retry(first_seconds=10, longest_seconds=600)
SENDERS = {"webhook": webhook.send, "slack": chat.send_to_slack, "teams": chat.send_to_teams}


def attempt(delivery: Delivery) -> None:
    if delivery.channel not in settings.NOTIFICATIONS.names:
        return _end(delivery, DeliveryStatus.FAILED, "agentops.toml no longer has this channel.")
    with _locality(delivery).applied():
        message = _compose(delivery)
    if message is None:
        return _end(delivery, DeliveryStatus.DROPPED)
    delivery.attempts += 1
    delivery.about = TEST if delivery.is_test else tally(each.kind for each in message.entries)
    delivery.save(update_fields=["attempts", "about"])
    seconds = settings.NOTIFICATIONS.timeout_seconds
    if failure := within_time(_sender(delivery, message), seconds):
        logger.warning("A message to '%s' was not delivered. %s", delivery.channel, failure)
        return _put_off(delivery, failure)
    _end(delivery, DeliveryStatus.SENT)
    held = Delivery.objects.queued().filter(channel=delivery.channel, in_outage=True)
    held.update(in_outage=False, error="", due_at=clock.now())
    return None


def _locality(delivery: Delivery) -> Locality:
    """A shared channel has many readers, and no browser speaks for the reader of a mail."""
    return NEUTRAL.overridden_by(delivery.recipient) if delivery.recipient else NEUTRAL


def _compose(delivery: Delivery) -> Message | None:
    if delivery.is_test:
        entries = [trial_entry(delivery.created_at)]
    else:
        entries = [entry_for(each, delivery.recipient) for each in _worth_sending(delivery)]
    about = gettext(TEST) if delivery.is_test else tally(each.kind for each in entries)
    return Message(str(delivery.pk), delivery.created_at, about, entries) if entries else None


def _worth_sending(delivery: Delivery) -> list[Notice]:
    """Of several calls to review one request, the first will do."""
    notices: dict[object, Notice] = {}
    for notice in filter(still_matters, delivery.notices.select_related(*RELATED)):
        is_call = notice.kind in (NoticeKind.REVIEW, NoticeKind.REMINDER)
        key = (notice.kind, notice.request_id) if is_call else notice.pk
        if key not in notices and _is_for(delivery, notice):
            notices[key] = notice
    return list(notices.values())


def _is_for(delivery: Delivery, notice: Notice) -> bool:
    if delivery.recipient_id:
        return people_for(notice).filter(pk=delivery.recipient_id).exists()
    return delivery.channel in channels_for(notice)


def _sender(delivery: Delivery, message: Message) -> Callable[[], None]:
    if delivery.recipient and (server := settings.NOTIFICATIONS.mail):
        return partial(mail.send, server, delivery.recipient.email, message, _locality(delivery))
    channel = settings.NOTIFICATIONS.channels[delivery.channel]
    return partial(SENDERS[channel.type], channel, message)


@transaction.atomic
def _put_off(delivery: Delivery, failure: Undelivered) -> None:
    """In an outage the channel's other messages wait too, so that each need not time out."""
    if delivery.is_test or isinstance(failure, Unacceptable):
        _end(delivery, DeliveryStatus.FAILED, str(failure))
        return
    is_outage = isinstance(failure, Outage)
    queued = Delivery.objects.queued().filter(channel=delivery.channel, is_test=False)
    affected = queued if is_outage else queued.filter(pk=delivery.pk)
    due_at = clock.after(BACKOFF.delay(delivery.attempts, failure.retry_after))
    affected.update(error=str(failure), in_outage=is_outage, due_at=due_at)
    too_old = clock.now() - timedelta(hours=settings.NOTIFICATIONS.retry_hours)
    for each in affected.filter(queued_at__lte=too_old):
        _end(each, DeliveryStatus.FAILED, str(failure))


def _end(delivery: Delivery, status: DeliveryStatus, error: str = "") -> None:
    delivery.move_to(status, error)
    delivery.save()
