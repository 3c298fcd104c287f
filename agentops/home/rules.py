"""The `[[rules]]` of agentops.toml."""

from collections import Counter
from pathlib import Path

from django.contrib.auth.models import Group
from django.db.models import Q

from agentops.home.config import FILE, read_config
from agentops.home.errors import HomeError
from approvals.rules.book import rules_in_force
from approvals.rules.checking import read_rule
from approvals.rules.spec import RuleSpec
from tools.base.errors import Invalid
from tools.declaration.registry import loaded_tools
from turns.actions.publish import AgentFile


def read_rules(home: Path, agents: list[AgentFile]) -> list[RuleSpec]:
    """Once the tools are loaded. A rule with a fault stops the start, and is never skipped."""
    names, written = [agent.name for agent in agents], read_config(home).rules
    try:
        rules = [read_rule(each, tools=loaded_tools, agents=names) for each in written]
    except Invalid as error:
        raise HomeError(FILE, str(error)) from None
    for name, count in Counter(rule.name for rule in rules).items():
        if count > 1:
            raise HomeError(FILE, f"Two rules are named “{name}”. Rename one.")
    return rules


def empty_groups() -> list[str]:
    """Those that a rule or an agent relies on, and that have nobody in them."""
    used = {name for rule in rules_in_force().rules for name in rule.spec.groups}
    named = Group.objects.filter(Q(name__in=used) | Q(agents__current_version__isnull=False))
    return sorted({group.name for group in named.exclude(user__is_active=True)})
