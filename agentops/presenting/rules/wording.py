"""A rule in words, and the difference between two of its versions."""

from dataclasses import dataclass

from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext_lazy

from agentops.presenting.rules.spelling import in_largest_unit, spell_value
from approvals.phrases import all_of, in_order, one_of, reviewers_in_words
from approvals.rules.spec import Condition, RuleSpec, as_number
from tools.base.spellings.numbers import written

EFFECTS = {
    "allow": gettext_lazy("Allow"),
    "require": gettext_lazy("Require approval"),
    "deny": gettext_lazy("Deny"),
}
OPERATORS = {
    "==": gettext_lazy("is"),
    "!=": gettext_lazy("is not"),
    ">": gettext_lazy("is over"),
    ">=": gettext_lazy("is at least"),
    "<": gettext_lazy("is under"),
    "<=": gettext_lazy("is at most"),
    "in": gettext_lazy("is one of"),
    "not_in": gettext_lazy("is none of"),
    "matches": gettext_lazy("matches"),
}
MEMBERSHIPS = {
    ("group", "=="): gettext_lazy("the requester is in %(name)s"),
    ("group", "!="): gettext_lazy("the requester is not in %(name)s"),
    ("label", "=="): gettext_lazy("the session is labelled %(name)s"),
    ("label", "!="): gettext_lazy("the session is not labelled %(name)s"),
    ("mode", "=="): gettext_lazy("the tool's mode is %(name)s"),
    ("mode", "!="): gettext_lazy("the tool's mode is not %(name)s"),
}
DURATIONS = {
    "day": ngettext_lazy("%(count)s day", "%(count)s days", "whole"),
    "hour": ngettext_lazy("%(count)s hour", "%(count)s hours", "whole"),
    "minute": ngettext_lazy("%(count)s minute", "%(count)s minutes", "whole"),
    "second": ngettext_lazy("%(count)s second", "%(count)s seconds", "whole"),
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: str
    after: str


def in_words(spec: RuleSpec) -> str:
    calls = _calls(spec)
    if spec.effect == "require":
        words = _("%(calls)s need %(approvers)s.") % {"calls": calls, "approvers": _stages(spec)}
    elif spec.effect == "deny":
        words = _("Deny %(calls)s.") % {"calls": calls}
    else:
        words = _("Run %(calls)s without review.") % {"calls": calls}
    return str(capfirst(words))


def parts_of(spec: RuleSpec | None) -> dict[str, str]:
    """Everything that the rule says, by heading."""
    if spec is None:
        return {}
    after = _duration(spec.escalate_after_seconds)
    escalation = _("To %(group)s, after %(time)s") % {"group": spec.escalate_to, "time": after}
    parts = {
        _("Effect"): str(EFFECTS[spec.effect]),
        _("Tools"): _any_of(spec.tool, _("Any")),
        _("Agents"): _any_of(spec.agent, _("Any")),
        _("When"): _conditions(spec) or _("Always"),
        _("Approvers"): _stages(spec) if spec.effect == "require" else "",
        _("Expires after"): _duration(spec.expires_seconds),
        _("Reminds every"): _duration(spec.remind_after_seconds),
        _("Escalates"): escalation if spec.escalate_to else "",
        _("Login within"): _duration(spec.fresh_login_seconds),
        _("The requester"): _("May approve it") if spec.requester_may_approve else "",
        _("An editor"): _("May approve their own edit") if spec.editor_may_approve else "",
    }
    return {name: words for name, words in parts.items() if words}


def differences(old: RuleSpec | None, new: RuleSpec | None) -> list[Difference]:
    before, after = parts_of(old), parts_of(new)
    found = (Difference(name, before.get(name, ""), after.get(name, "")) for name in before | after)
    return [each for each in found if each.before != each.after]


def _calls(spec: RuleSpec) -> str:
    if spec.agent == ["*"]:
        plain, conditional = _("calls of %(tools)s"), _("calls of %(tools)s when %(conditions)s")
    else:
        plain = _("calls of %(tools)s by %(agents)s")
        conditional = _("calls of %(tools)s by %(agents)s when %(conditions)s")
    return (conditional if spec.when else plain) % {
        "tools": _any_of(spec.tool, _("any tool")),
        "agents": _any_of(spec.agent, _("any agent")),
        "conditions": _conditions(spec),
    }


def _any_of(globs: list[str], everything: str) -> str:
    return everything if "*" in globs else one_of(globs)


def _stages(spec: RuleSpec) -> str:
    stages = (reviewers_in_words(each.quorum, each.reviewers) for each in spec.all_stages)
    return in_order(stages)


def _conditions(spec: RuleSpec) -> str:
    return all_of(map(_condition, spec.when))


def _condition(condition: Condition) -> str:
    if membership := MEMBERSHIPS.get((condition.subject, condition.op)):
        return membership % {"name": condition.name}
    value = condition.value
    is_amount = condition.op[0] in "<>" and as_number(value) is not None
    # Translators: Like "amount is over 100".
    return _("%(subject)s %(test)s %(value)s") % {
        "subject": _subject(condition),
        "test": OPERATORS[condition.op],
        "value": value if is_amount else spell_value(value) or _("nothing"),
    }


def _subject(condition: Condition) -> str:
    if condition.subject == "fact":
        return _("the fact %(name)s") % {"name": condition.name}
    if condition.subject != "total":
        return condition.name
    if condition.per.startswith("fact:"):
        words = _("the total of %(name)s for one %(each)s (a fact) in %(time)s")
    elif condition.per:
        words = _("the total of %(name)s for one %(each)s in %(time)s")
    else:
        words = _("the total of %(name)s in %(time)s")
    each, time = condition.per.removeprefix("fact:"), _duration(condition.window_seconds)
    return words % {"name": condition.name, "each": each, "time": time}


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    count, unit = in_largest_unit(seconds)
    whole = int(count) if count == int(count) else 2  # gettext has no plural for a fraction.
    return DURATIONS[unit] % {"count": written(count), "whole": whole}
