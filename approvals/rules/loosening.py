"""Whether a change might let through a call that the rule kept back. In doubt, it might."""

from approvals.rules.spec import RuleSpec, matches_any
from approvals.rules.terms import Terms

SOME_TEAM = "\0"


def loosens(old: RuleSpec | None, new: RuleSpec | None) -> bool:
    if old and new and old.has_total and (old.tool, old.agent) != (new.tool, new.agent):
        return True  # Other calls would count towards the total.
    if new and _deciders(new) - (_deciders(old) if old else set()):
        return True  # Their members could then see and decide the calls of other teams.
    if new and _permits(new) and not (old and _permitted_as_much(old, new)):
        return True
    if old is None or old.effect == "allow":
        return False
    if new is None or new.effect == "allow" or not _covers_all_of(new, old):
        return True
    if new.effect == "deny":
        return False
    return old.effect == "deny" or not _terms(new).satisfy(_terms(old))


def _permits(spec: RuleSpec) -> bool:
    """Whether it gives anything that no rule at all would."""
    if spec.effect == "require":
        return not Terms.of([(spec, 0)]).satisfy(Terms.of()) or bool(_deciders(spec))
    return spec.effect == "allow"


def _deciders(spec: RuleSpec) -> set[str]:
    return {spec.escalate_to, *(each.reviewers for each in spec.all_stages)} - {""}


def _permitted_as_much(old: RuleSpec, new: RuleSpec) -> bool:
    if old.effect == "deny" or not _covers_all_of(old, new):
        return False
    if old.effect == "allow":
        return new.effect == "allow"
    return new.effect == "require" and _terms(new).satisfy(_terms(old))


def _covers_all_of(wide: RuleSpec, narrow: RuleSpec) -> bool:
    def includes(globs: list[str], others: list[str]) -> bool:
        return "*" in globs or all(
            each in globs or (not set(each) & set("*?[") and matches_any(each, globs))
            for each in others
        )

    has_its_conditions = all(each in narrow.when for each in wide.when)
    return (
        has_its_conditions
        and includes(wide.tool, narrow.tool)
        and includes(wide.agent, narrow.agent)
    )


def _terms(spec: RuleSpec) -> Terms:
    return Terms.of([(spec, 0)], team=SOME_TEAM)
