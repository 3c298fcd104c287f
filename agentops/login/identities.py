"""The account of someone whom the provider vouches for.

It is found by issuer and subject alone. People can often choose their own name and email at a
provider, so those never lead to an account.
"""

from collections.abc import Mapping, Sequence

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.login.provider import Identity
from approvals.audit.trail import record_change
from approvals.models import Change, User
from approvals.people.accounts import change_user, create_user, set_groups, set_roles
from tools.base.errors import Conflict, Forbidden, Invalid

PROFILE = {"first_name": "given_name", "last_name": "family_name", "email": "email"}
NO_ROLE = gettext_lazy(
    "The provider knows you, but none of your groups there has a role in this "
    "console. Ask an admin to add you to one that has."
)
TAKEN = gettext_lazy(
    "An account with your name or email already exists. If it is yours, log in "
    "with its password and connect it under Login and security."
)


def is_managed(user: User) -> bool:
    """Whether the provider sets their profile and roles."""
    return bool(SocialAccount.objects.filter(user=user, provider=settings.LOGIN.issuer).exists())


def owner_of(identity: Identity) -> User | None:
    links = SocialAccount.objects.filter(provider=settings.LOGIN.issuer, uid=identity.subject)
    return User.objects.filter(pk__in=links.values("user")).first()


def account_for(identity: Identity) -> User:
    """Made at the first login, and brought up to date at each."""
    try:
        with transaction.atomic():
            user = owner_of(identity) or _create(identity)
            _synchronise(user, identity)
    except IntegrityError:  # Two first logins at once.
        raise Conflict(_("Your account was being made just then. Log in again.")) from None
    except Invalid as error:
        raise Invalid(
            _("The provider's details about you do not fit an account. %(error)s")
            % {"error": error}
        ) from None
    # Raised after the commit, so that roles which the provider took away stay away.
    if not user.is_active:
        raise Forbidden(_("Your account is turned off. An admin can turn it on."))
    if not user.roles:
        raise Forbidden(str(NO_ROLE))
    return user


@transaction.atomic
def connect(user: User, identity: Identity) -> None:
    """Hand an account over to the provider. Its password goes, or it would outlive a dismissal."""
    if user.is_superuser:
        raise Forbidden(_("A superuser's account stays local."))
    if owner_of(identity) or is_managed(user):
        raise Conflict(_("That login, or this account, is already connected."))
    if not _mapped(settings.LOGIN.roles, identity):
        raise Forbidden(str(NO_ROLE))
    _link(user, identity)
    user.set_unusable_password()
    user.save(update_fields=["password"])
    _synchronise(user, identity)


def _create(identity: Identity) -> User:
    if not _mapped(settings.LOGIN.roles, identity):
        raise Forbidden(str(NO_ROLE))
    email = _text(identity, "email")
    name = User.normalize_username(_text(identity, "preferred_username") or email)
    name = name or identity.subject
    # A second account for one person would count twice towards a quorum.
    same = Q(username__iexact=name) | (Q(email__iexact=email) if email else Q())
    if User.objects.filter(same).exists():
        raise Conflict(str(TAKEN))
    user = create_user(name, password=None, roles=[])
    _link(user, identity)
    return user


def _link(user: User, identity: Identity) -> None:
    issuer = settings.LOGIN.issuer
    SocialAccount.objects.create(user=user, provider=issuer, uid=identity.subject)
    record_change(Change.USER_CHANGED, user.username, issuer=issuer, identity=identity.subject)


def _synchronise(user: User, identity: Identity) -> None:
    """Groups that the mapping does not name are an admin's to give, and stay."""
    mapped = {name for names in settings.LOGIN.groups.values() for name in names}
    kept = set(user.groups.values_list("name", flat=True)) - mapped
    set_roles(user, _mapped(settings.LOGIN.roles, identity))
    set_groups(user, kept | _mapped(settings.LOGIN.groups, identity))
    profile = {field: _text(identity, claim) for field, claim in PROFILE.items()}
    try:
        change_user(user, actor=None, password="", **{k: v for k, v in profile.items() if v})
    except Invalid:  # A malformed email must not keep their roles from changing.
        user.refresh_from_db()


def _mapped(mapping: Mapping[str, Sequence[str]], identity: Identity) -> set[str]:
    claimed = identity.claims.get(settings.LOGIN.groups_claim)
    theirs = claimed if isinstance(claimed, list) else [claimed]
    return {each for group, given in mapping.items() if group in theirs for each in given}


def _text(identity: Identity, claim: str) -> str:
    value = identity.claims.get(claim)
    return value.strip() if isinstance(value, str) and value.isprintable() else ""
