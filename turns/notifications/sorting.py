"""Putting each new notice into the next message of everyone who should hear of it."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction

from turns.models import Delivery, Notice
from turns.notifications.audience import RELATED, channels_for, people_for, still_matters
from turns.notifications.channels.webhook import MOST_ENTRIES
from turns.notifications.settings import MAIL
from turns.notifications.wording import tally

AT_ONCE = 20  # Few, as a transaction on SQLite keeps every turn from writing.


def sort_some() -> bool:
    """Return whether there were any."""
    new = Notice.objects.filter(is_sorted=False).select_related(*RELATED)
    notices = list(new[:AT_ONCE])
    piles: dict[tuple[str, int | None], list[Notice]] = {}
    for notice in filter(still_matters, notices):
        for address in _addresses(notice):
            piles.setdefault(address, []).append(notice)
    if notices:
        with transaction.atomic():
            for (channel, recipient_id), pile in piles.items():
                delivery = _next_delivery(channel, recipient_id, pile)
                delivery.notices.add(*pile)
                delivery.about = tally(delivery.notices.values_list("kind", flat=True))
                delivery.save(update_fields=["about"])
            Notice.objects.filter(pk__in=[each.pk for each in notices]).update(is_sorted=True)
    return bool(notices)


def _addresses(notice: Notice) -> list[tuple[str, int | None]]:
    people = people_for(notice).values_list("pk", flat=True) if settings.NOTIFICATIONS.mail else []
    return [*((MAIL, pk) for pk in people), *((name, None) for name in channels_for(notice))]


def _next_delivery(channel: str, recipient_id: int | None, pile: list[Notice]) -> Delivery:
    """One that was attempted takes no more: it may have arrived, and a repeat may be ignored."""
    queued = Delivery.objects.queued().filter(channel=channel, is_test=False)
    unsent = queued.filter(recipient=recipient_id, attempts=0).order_by("created_at").last()
    if unsent and _has_room(unsent, len(pile)):
        return unsent
    due_at = pile[0].created_at + timedelta(seconds=settings.NOTIFICATIONS.burst_seconds)
    delivery = Delivery(channel=channel, recipient_id=recipient_id, due_at=due_at)
    if held := queued.filter(in_outage=True, due_at__gt=due_at).first():
        delivery.due_at, delivery.error, delivery.in_outage = held.due_at, held.error, True
    delivery.save()
    return delivery


def _has_room(delivery: Delivery, more: int) -> bool:
    """People can be told "and 300 more". A program needs every notice."""
    channel = settings.NOTIFICATIONS.channels.get(delivery.channel)
    is_for_people = channel is None or channel.type != "webhook"
    return is_for_people or delivery.notices.count() + more <= MOST_ENTRIES
