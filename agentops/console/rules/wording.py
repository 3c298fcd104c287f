"""A rule in words, and the difference between two of its versions."""

from dataclasses import dataclass

from agentops.console.rules.spelling import spell_duration, spell_value
from approvals.rules.spec import Condition, RuleSpec, StageSpec, as_number

EFFECTS = {"allow": "Allow", "require": "Require approval", "deny": "Deny"}
OPERATORS = {
    "==": "is",
    "!=": "is not",
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
    "in": "is one of",
    "not_in": "is none of",
    "matches": "matches",
}


@dataclass(frozen=True)
class Difference:
    name: str
    before: str
    after: str


def in_words(spec: RuleSpec) -> str:
    calls = f"calls of {_any_of(spec.tool, 'any tool')}"
    if spec.agent != ["*"]:
        calls += f" by {_any_of(spec.agent, 'any agent')}"
    if spec.when:
        calls += f" when {_conditions(spec)}"
    if spec.effect == "require":
        return f"{calls[0].upper()}{calls[1:]} need {_stages(spec)}."
    return f"Deny {calls}." if spec.effect == "deny" else f"Run {calls} without review."


def parts_of(spec: RuleSpec | None) -> dict[str, str]:
    """Everything that the rule says, by heading."""
    if spec is None:
        return {}
    escalation = f"To {spec.escalate_to}, after {spell_duration(spec.escalate_after_seconds)}"
    parts = {
        "Effect": EFFECTS[spec.effect],
        "Tools": _any_of(spec.tool, "Any"),
        "Agents": _any_of(spec.agent, "Any"),
        "When": _conditions(spec) or "Always",
        "Approvers": _stages(spec) if spec.effect == "require" else "",
        "Expires after": spell_duration(spec.expires_seconds),
        "Reminds every": spell_duration(spec.remind_after_seconds),
        "Escalates": escalation if spec.escalate_to else "",
        "Login within": spell_duration(spec.fresh_login_seconds),
        "The requester": "May approve it" if spec.requester_may_approve else "",
        "An editor": "May approve their own edit" if spec.editor_may_approve else "",
    }
    return {name: words for name, words in parts.items() if words}


def differences(old: RuleSpec | None, new: RuleSpec | None) -> list[Difference]:
    before, after = parts_of(old), parts_of(new)
    found = (Difference(name, before.get(name, ""), after.get(name, "")) for name in before | after)
    return [each for each in found if each.before != each.after]


def _any_of(globs: list[str], everything: str) -> str:
    return everything if "*" in globs else " or ".join(globs)


def _stages(spec: RuleSpec) -> str:
    return ", then ".join(map(_stage, spec.all_stages))


def _stage(stage: StageSpec) -> str:
    people = f"{stage.quorum} reviewer{'s' * (stage.quorum > 1)}"
    return f"{people} from {stage.reviewers}" if stage.reviewers else people


def _conditions(spec: RuleSpec) -> str:
    return " and ".join(map(_condition, spec.when))


def _condition(condition: Condition) -> str:
    name, verb, value = condition.name, OPERATORS[condition.op], condition.value
    is_amount = condition.op[0] in "<>" and as_number(value) is not None
    comparison = f"{verb} {value if is_amount else spell_value(value) or 'nothing'}"
    match condition.subject:
        case "group":
            return f"the requester {verb} in {name}"
        case "label":
            return f"the session {verb} labelled {name}"
        case "mode":
            return f"the tool's mode {verb} {name}"
        case "fact":
            return f"the fact {name} {comparison}"
        case "total":
            per = f" for one {condition.per.removeprefix('fact:')}" if condition.per else ""
            per += " (a fact)" if condition.per.startswith("fact:") else ""
            window = spell_duration(condition.window_seconds)
            return f"the total of {name}{per} in {window} {comparison}"
    return f"{name} {comparison}"
