"""Rules as admins and auditors see them: with their versions, and what is wrong with them now."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import Group
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agentops.presenting.rules.wording import Difference, differences, in_words, parts_of
from approvals.models import Rule, RuleVersion, User, VersionStatus
from approvals.people.accounts import require_admin_or_auditor
from approvals.requests.eligibility import reviewers
from approvals.rules.checking import faults_in
from approvals.rules.spec import RuleSpec
from tools.base.errors import NotFound
from tools.declaration.registry import loaded_tools
from turns.models import Agent

UNREADABLE = gettext_lazy(
    "Its stored text cannot be read, so it denies every call. Save it again, or remove it."
)


def rules_for(user: User) -> QuerySet[Rule]:
    require_admin_or_auditor(user, to=_("see the rules"))
    versions = RuleVersion.objects.select_related("author", "decided_by")
    return Rule.objects.prefetch_related(Prefetch("versions", versions)).order_by("name")


def find_rule(key: int, user: User) -> Rule:
    if rule := rules_for(user).filter(pk=key).first():
        return rule
    raise NotFound(_("There is no such rule."))


class Inspector:
    """Reads agents and groups once, however many rules it is asked about."""

    @cached_property
    def _agents(self) -> list[str]:
        return list(Agent.objects.filter(is_draft=False).values_list("name", flat=True))

    @cached_property
    def _reviewers(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for pk, group in reviewers().values_list("pk", "groups__name"):
            found.setdefault(group or "", set()).add(pk)
            found.setdefault("", set()).add(pk)
        return found

    @cached_property
    def _peopled(self) -> set[str]:
        return set(Group.objects.filter(user__is_active=True).values_list("name", flat=True))

    def warnings(self, spec: RuleSpec) -> list[str]:
        found = [each.message for each in faults_in(spec, tools=loaded_tools, agents=self._agents)]
        needed = [(each.reviewers, each.quorum) for each in spec.all_stages]
        needed += [(spec.escalate_to, 1)] if spec.escalate_to else []
        for group, quorum in needed if spec.effect == "require" else []:
            if (count := len(self._reviewers.get(group, ()))) < quorum:
                found.append(_too_few(group, count, quorum))
        for condition in spec.when:
            if condition.group and condition.group not in self._peopled:
                found.append(_("The group %(group)s is empty.") % {"group": condition.group})
        return list(dict.fromkeys(found))


def _too_few(group: str, count: int, quorum: int) -> str:
    if group and count:
        words = _("The group %(group)s has only %(count)s of the %(quorum)s reviewers needed.")
    elif group:
        words = _("The group %(group)s has no reviewer.")
    elif count:
        words = _("This installation has only %(count)s of the %(quorum)s reviewers needed.")
    else:
        words = _("This installation has no reviewer.")
    return words % {"group": group, "count": count, "quorum": quorum}


@dataclass(frozen=True)
class Revision:
    version: RuleVersion
    earlier: RuleVersion | None
    """What was in force when it was written."""

    @property
    def differences(self) -> list[Difference]:
        return differences(self.earlier.spec if self.earlier else None, self.version.spec)

    @property
    def is_first(self) -> bool:
        return self.earlier is None or not self.earlier.spec_text


@dataclass
class Listed:
    rule: Rule
    inspector: Inspector

    @cached_property
    def history(self) -> list[Revision]:
        """Newest first."""
        found, in_force = [], None
        for version in reversed(list(self.rule.versions.all())):
            found.append(Revision(version, in_force))
            in_force = version if version.status == VersionStatus.ADOPTED else in_force
        return found[::-1]

    @cached_property
    def current(self) -> RuleVersion | None:
        versions = self.rule.versions.all()
        return next((each for each in versions if each.pk == self.rule.current_version_id), None)

    @cached_property
    def proposal(self) -> Revision | None:
        waiting = (each for each in self.history if each.version.status == VersionStatus.PROPOSED)
        return next(waiting, None)

    @cached_property
    def spec(self) -> RuleSpec | None:
        """What is in force, or else what is proposed."""
        version = self.current or (self.proposal.version if self.proposal else None)
        return version.spec if version else None

    @property
    def words(self) -> str:
        return in_words(self.spec) if self.spec else ""

    @property
    def parts(self) -> dict[str, str]:
        return parts_of(self.spec)

    @cached_property
    def warnings(self) -> list[str]:
        if self.current and not self.current.is_readable:
            return [str(UNREADABLE)]
        return self.inspector.warnings(self.spec) if self.spec else []
