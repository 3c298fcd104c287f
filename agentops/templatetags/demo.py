from typing import Any

from django import template

from agentops.demo.checklist import replacement_for, steps
from approvals.models import User

register = template.Library()


@register.simple_tag
def demo_checklist(user: User) -> dict[str, Any]:
    every = steps()
    upcoming = next((step for step in every if not step.is_done), None)
    return {
        "steps": every,
        "done": sum(step.is_done for step in every),
        "next": upcoming,
        "may_take_next": upcoming is not None and upcoming.is_open_to(user),
        "replacement": replacement_for(user),
    }
