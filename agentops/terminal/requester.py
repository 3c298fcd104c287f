"""In whose name a terminal asks."""

from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import create_user, holders_of
from approvals.people.programs import people
from tools.base.errors import Invalid, suggestion
from tools.base.text import storable

VARIABLE = "AGENTOPS_USER"
ANONYMOUS = "terminal"
MOST_NAMED = 5


def named(username: str) -> User:
    active = people().filter(is_active=True)
    if user := active.filter(username=storable(username)).first():
        return user
    message = _("There is no active user named '%(name)s'.") % {"name": username}
    hint = suggestion(username, active.values_list("username", flat=True))
    raise Invalid(message + hint, code="unknown_user")


def anonymous() -> User:
    """An account that can only ask, and only for as long as nobody can approve.

    After that it would hide who asked, and so let a reviewer approve their own request.
    """
    if holders_of(Role.REVIEWER).exists():
        raise _say_who()
    user = User.objects.filter(username=ANONYMOUS).first()
    if user is None:
        return create_user(ANONYMOUS, password=None, roles=[Role.STAFF])
    if user.has_usable_password() or user.last_login or user.roles != {Role.STAFF}:
        raise _say_who()  # It is somebody's own, or an admin has turned it off.
    return user


def _say_who() -> Invalid:
    message = _(
        "Say who is asking, with --as USER or AGENTOPS_USER, so that they cannot approve their "
        "own request."
    )
    staff = (holders_of(Role.STAFF) & people()).exclude(username=ANONYMOUS)
    if names := ", ".join(staff.values_list("username", flat=True)[:MOST_NAMED]):
        advice = _("Staff include: %(names)s.") % {"names": names}
    else:
        advice = _("Add someone with `agentops adduser NAME --role staff`.")
    return Invalid(f"{message} {advice}", code="user_needed")
