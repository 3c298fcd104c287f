"""New versions of rules. One that loosens waits for a second admin, where there is one."""

import json
import uuid
from collections.abc import Sequence

from django.contrib.auth.models import Group
from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from approvals.audit.trail import record_change
from approvals.models import Change, Role, Rule, RuleBook, RuleVersion, User, VersionStatus
from approvals.people.accounts import holders_of, require_role
from approvals.rules.loosening import loosens
from approvals.rules.spec import RuleSpec
from tools.base.errors import Conflict, Forbidden, Invalid, NotFound, suggestion

rules_changed = Signal()
"""Sent inside the transaction."""


@transaction.atomic
def load_file_rules(specs: Sequence[RuleSpec], *, source: str) -> None:
    """Bring the file's rules into force, and end those that it no longer has."""
    lock_book()
    for spec in specs:
        rule, _is_new = Rule.objects.get_or_create(name=spec.name, defaults={"source": source})
        if not rule.source and (rule.current_version or _proposal(rule)):
            raise Invalid(
                _("The rule “%(name)s”: The console has one of that name. Rename one.")
                % {"name": spec.name}
            )
        rule.source = source
        for name in spec.groups:
            Group.objects.get_or_create(name=name)
        if not rule.current_version or rule.current_version.spec_text != spec.text:
            _adopt(_draft(rule, spec, None))
    names = [spec.name for spec in specs]
    for rule in Rule.objects.filter(source=source).exclude(name__in=names):
        rule.source = ""
        _adopt(_draft(rule, None, None))


@transaction.atomic
def change_rule(
    name: str, spec: RuleSpec | None, *, actor: User, seen_version: int | None = None
) -> RuleVersion:
    """Save a rule, or with None remove it. `seen_version` is the one in force, or 0 for none."""
    require_role(actor, Role.ADMIN, to=_("change rules"))
    lock_book()
    rule, _is_new = Rule.objects.get_or_create(name=name)
    current = rule.current_version
    if rule.source:
        raise Conflict(
            _("This rule comes from %(source)s. Change it there.") % {"source": rule.source},
            code="read_only",
        )
    if spec is None and current is None:
        raise NotFound(_("No rule of that name is in force."))
    if seen_version not in (None, current.number if current else 0):
        raise Conflict(
            _("Someone has changed the rule of that name. Look again."), code="rule_changed"
        )
    if _proposal(rule):
        raise Conflict(
            _("Confirm or decline the change that already waits."), code="proposal_waits"
        )
    if spec and current and spec.text == current.spec_text:
        raise Invalid(_("That is what the rule already says."), code="nothing_changed")
    if spec:
        _check_groups(spec)
    version = _draft(rule, spec, actor)
    if needs_second_admin(current.spec if current else None, spec, actor):
        _record(Change.RULE_PROPOSED, version, actor)
    else:
        _adopt(version, actor)
    return version


def needs_second_admin(old: RuleSpec | None, new: RuleSpec | None, author: User) -> bool:
    return loosens(old, new) and holders_of(Role.ADMIN).exclude(pk=author.pk).exists()


@transaction.atomic
def decide_proposal(version_id: uuid.UUID, *, actor: User, adopt: bool) -> RuleVersion:
    """Its author may decline it, and only another admin may adopt it."""
    require_role(actor, Role.ADMIN, to=_("decide on a rule"))
    lock_book()
    if (version := RuleVersion.objects.filter(pk=version_id).first()) is None:
        raise NotFound(_("There is no such proposal."))
    if version.status != VersionStatus.PROPOSED:
        raise Conflict(
            _("This was already adopted.")
            if version.status == VersionStatus.ADOPTED
            else _("This was already declined."),
            code="not_pending",
        )
    if adopt and version.author_id == actor.pk:
        raise Forbidden(
            _("You proposed this, so another admin must confirm it."), code="own_proposal"
        )
    if adopt:
        _adopt(version, actor)
    else:
        version.status, version.decided_by = VersionStatus.DECLINED, actor
        version.save(update_fields=["status", "decided_by"])
        _record(Change.RULE_DECLINED, version, actor)
    return version


def lock_book() -> None:
    RuleBook.objects.select_for_update().get_or_create(id=1)


def _proposal(rule: Rule) -> RuleVersion | None:
    return rule.versions.filter(status=VersionStatus.PROPOSED).first()


def _check_groups(spec: RuleSpec) -> None:
    known = set(Group.objects.values_list("name", flat=True))
    for name in sorted(spec.groups - known):
        raise Invalid(
            _("The rule “%(name)s”: There is no group '%(group)s'.")
            % {"name": spec.name, "group": name}
            + suggestion(name, known),
            code="invalid_rule",
        )


def _draft(rule: Rule, spec: RuleSpec | None, author: User | None) -> RuleVersion:
    return RuleVersion.objects.create(
        rule=rule,
        number=rule.versions.count() + 1,
        spec_text=spec.text if spec else "",
        status=VersionStatus.PROPOSED,
        author=author,
    )


def _adopt(version: RuleVersion, actor: User | None = None) -> None:
    version.status, version.decided_by = VersionStatus.ADOPTED, actor
    version.save(update_fields=["status", "decided_by"])
    version.rule.current_version = version if version.spec_text else None
    version.rule.save()
    RuleBook.objects.update(stamp=uuid.uuid4())
    _record(Change.RULE_CHANGED if version.spec_text else Change.RULE_REMOVED, version, actor)
    rules_changed.send(Rule)


def _record(change: Change, version: RuleVersion, actor: User | None) -> None:
    record_change(
        change,
        version.rule.name,
        actor=actor,
        version=version.number,
        author=version.author.username if version.author else None,
        rule=json.loads(version.spec_text or "null"),
    )
