"""One attempt at one callback, and what follows from how it ends."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from tools.base import clock
from tools.declaration.retry import Retry
from turns.jobs.context import JobContext
from turns.models.callback import Callback, CallbackStatus
from turns.outbound.attempts import within_time
from turns.outbound.errors import Outage, Unacceptable, Undelivered
from turns.outbound.posting import encode, post
from turns.outbound.signing import signed_headers
from turns.triggers.callbacks.message import message_about
from turns.triggers.callbacks.queueing import send_at
from turns.triggers.callbacks.settings import RETRY_HOURS, CallbackSettings

logger = logging.getLogger(__name__)

BACKOFF = Retry(first_seconds=5, longest_seconds=1800)


def attempt(job: JobContext, callback_id: str) -> None:
    """A job may run twice. Once its attempt is recorded, the callback is no longer its own."""
    ours = Callback.objects.filter(pk=callback_id, job_id=job.job_id)
    related = ("ending", "turn__session", "turn__version__agent", "turn__requester")
    if (callback := ours.select_related(*related).first()) is None:
        return
    table = settings.CALLBACKS.get(callback.name)
    if failure := _send(callback, table):
        logger.warning("The callback '%s' was not delivered. %s", callback.name, failure)
    with transaction.atomic():
        if callback := ours.select_for_update().first():
            _conclude(callback, failure, table.retry_hours if table else RETRY_HOURS)


def _send(callback: Callback, table: CallbackSettings | None) -> Undelivered | None:
    if table is None:  # In a deploy, the next worker may have it.
        return Outage("The worker's agentops.toml does not have this callback.")
    if not table.serves(callback.turn.version.agent.name):
        return Unacceptable("This callback is no longer for this agent.")
    assert callback.ending  # By a constraint.
    body = encode(message_about(callback.turn, callback.ending, with_output=table.send_output))

    def send() -> None:
        headers = signed_headers(table, str(callback.pk), body)
        post(table, body, headers, timeout=table.timeout_seconds)

    return within_time(send, table.timeout_seconds)


def _conclude(callback: Callback, failure: Undelivered | None, retry_hours: float) -> None:
    assert callback.queued_at
    callback.attempts += 1
    last_chance = callback.queued_at + timedelta(hours=retry_hours)
    if failure is None:
        callback.move_to(CallbackStatus.SENT)
    elif isinstance(failure, Unacceptable) or clock.now() >= last_chance:
        callback.move_to(CallbackStatus.FAILED, str(failure))
    else:
        callback.error = str(failure)
        due_at = clock.after(BACKOFF.delay(callback.attempts, failure.retry_after))
        return send_at(callback, min(due_at, last_chance))
    return callback.save()
