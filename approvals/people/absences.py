from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Absence, Change, Role, User
from approvals.people.accounts import holders_of, people_changed, require_role
from tools.base import clock
from tools.base.errors import Invalid, NotFound
from tools.base.limits import DAY
from tools.base.text import storable

LONGEST_DAYS = 366


@transaction.atomic
def plan_absence(
    user: User, *, actor: User, stand_in: str, ends_at: datetime, starts_at: datetime | None = None
) -> Absence:
    """A reviewer names their own stand-in, or an admin does. A stand-in cannot pass it on."""
    if actor.pk == user.pk:
        require_role(actor, Role.REVIEWER, to=_("name a stand-in"))
    else:
        require_role(actor, Role.ADMIN, to=_("name a stand-in for someone else"))
    others = holders_of(Role.REVIEWER).exclude(pk=user.pk)
    if (deputy := others.filter(username=storable(stand_in)).first()) is None:
        raise Invalid.field("stand_in", _("Name another active reviewer."))
    starts_at = max(starts_at or clock.now(), clock.now())
    if not starts_at < ends_at <= clock.after(LONGEST_DAYS * DAY):
        raise Invalid.field(
            "ends_at", _("Give an end after the start, and within a year from now.")
        )
    absence = user.absences.create(stand_in=deputy, starts_at=starts_at, ends_at=ends_at)
    detail = {"stand_in": deputy.username, "starts_at": starts_at, "ends_at": ends_at}
    record_change(Change.ABSENCE_PLANNED, user.username, actor=actor, **detail)
    for at in (starts_at, ends_at):
        people_changed.send(User, at=at)
    return absence


@transaction.atomic
def end_absence(absence_id: UUID, *, actor: User) -> None:
    absences = Absence.objects.all() if actor.has_role(Role.ADMIN) else actor.absences.all()
    if (absence := absences.filter(pk=absence_id, ends_at__gt=clock.now()).first()) is None:
        raise NotFound(_("There is no such absence, or it is over."))
    absence.ends_at = clock.now()
    absence.save(update_fields=["ends_at"])
    stand_in = absence.stand_in.username
    record_change(Change.ABSENCE_ENDED, absence.user.username, actor=actor, stand_in=stand_in)
    people_changed.send(User)
