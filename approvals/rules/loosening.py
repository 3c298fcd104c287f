"""Whether a change might let through a call that the rule kept back. In doubt, it might."""

from approvals.rules.spec import RuleSpec, matches_any
from approvals.rules.terms import Terms

SOME_TEAM = "\0"


def loosens(old: RuleSpec | None, new: RuleSpec | None) -> bool:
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
        return not Terms.of([(spec, 0)]).satisfy(Terms.of()) or _names_a_group(spec)
    return spec.effect == "allow"


def _names_a_group(spec: RuleSpec) -> bool:
    """Its members may then decide, and see, the calls of teams that they are not in."""
    return bool(spec.escalate_to) or any(each.reviewers for each in spec.all_stages)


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
