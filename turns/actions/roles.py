"""A role that a person chooses, for one turn or for a session."""

from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, User
from tools.base.errors import FieldError, Invalid, suggestion
from tools.base.text import shorten, storable, visible
from turns.guidance.library import GuidanceError, library
from turns.models import SessionContext


class UnusableRole(Invalid):
    code = "unknown_role"


def check_role(name: str, *, field: str) -> None:
    """Staff are not told what is wrong with a file, since that can quote it."""
    if not name:
        return
    shelf, shown = library(), {"name": visible(shorten(storable(name), 64))}
    if name not in (known := shelf.role_names()):
        message = _("There is no role named '%(name)s'.") % shown + suggestion(name, known)
        raise UnusableRole(fields=[FieldError((field,), message)])
    try:
        shelf.role(name)
    except GuidanceError as error:
        message = _("The role '%(name)s' has a fault. An operator can see it in Roles and skills.")
        faults = [FieldError((field,), message % shown)]
        raise UnusableRole(code=error.code, fields=faults) from None


def put_role(session: SessionContext, role: str, *, actor: User) -> None:
    """The caller has checked the role and the actor, and read the session under its lock."""
    if (before := session.role) != role:
        session.role = role
        session.save(update_fields=["role"])
        change = Change.SESSION_ROLE_CHANGED
        record_change(change, str(session.pk), actor=actor, before=before, after=role)
