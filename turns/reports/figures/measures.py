"""What is read from a turn, and the kinds that each reading can be of."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from turns.models import Outcome

MILLISECONDS = 1000
PARTS_OF_A_DOLLAR = 10**8
PARTS_OF_A_WHOLE = 10_000


class Measure(StrEnum):
    ENDING = "ending"
    SPEND = "spend"
    QUEUE_WAIT = "queue_wait"
    DECISION = "decision"
    APPROVAL_RESUME = "approval_resume"
    RESUME = "resume"
    REQUEST = "request"
    WRITE = "write"
    GROWTH = "growth"
    PROMPT = "prompt"


class Price(TextChoices):
    KNOWN = "priced", _("Price known")
    UNKNOWN = "unpriced", _("No known price")


class Decision(TextChoices):
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    EDITED = "edited", _("Edited")


class Resume(TextChoices):
    WENT_ON = "went_on", _("Went on")
    OPERATOR = "needs_operator", _("Stopped for an operator")
    FAILED = "failed", _("Failed")
    LOST = "worker_lost", _("Lost its worker")


class Staleness(TextChoices):
    HELD = "not_stale", _("Not stale")
    STALE = "stale", _("Went stale")


class Write(TextChoices):
    PLAIN = "plain", _("Never in doubt")
    DOUBTED = "doubted", _("Was or is in doubt")
    PREVENTED = "prevented", _("Duplicate prevented")
    DUPLICATED = "duplicated", _("Duplicate confirmed")


class Past(TextChoices):
    SUMMARISED = "summarised", _("Held a summary")
    WHOLE = "whole", _("Held no summary")


KINDS: dict[Measure, type[TextChoices]] = {
    Measure.ENDING: Outcome,
    Measure.SPEND: Price,
    Measure.DECISION: Decision,
    Measure.RESUME: Resume,
    Measure.REQUEST: Staleness,
    Measure.WRITE: Write,
    Measure.PROMPT: Past,
}
RANKED = {
    Measure.ENDING,
    Measure.QUEUE_WAIT,
    Measure.DECISION,
    Measure.APPROVAL_RESUME,
    Measure.GROWTH,
    Measure.PROMPT,
}
"""Those that have a median, and so a histogram."""


class Entry(NamedTuple):
    """A `Reading`'s fields. Two are equal if nothing about the reading changed."""

    turn_id: UUID
    agent_id: int
    measure: str
    seq: int
    at: datetime
    kind: str = ""
    value: int | None = None
    parts_text: str = ""
    item_id: UUID | None = None
    request_id: UUID | None = None
