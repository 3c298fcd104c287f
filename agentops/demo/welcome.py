"""What the demo prints once it is serving."""

from django.conf import settings

from agentops.demo.people import SAM, make_logins
from turns.providers.access import why_unavailable


def open_demo(url: str) -> str:
    """Make the logins that are missing, and return the text that hands them over."""
    lines = ["", f"The demo is at {url}", "", f"  {'Role':10}{'Username':10}Password"]
    for person, password in make_logins().items():
        shown = password or "(changed in the console)"
        lines.append(f"  {person.role.value:10}{person.username:10}{shown}")
    lines += [
        "",
        f"Log in as {SAM.username}, and follow the checklist on the home page.",
        f"The demo's tools, agents and data are in {settings.HOME}",
    ]
    if fault := why_unavailable(settings.DEFAULT_MODEL):
        lines += [
            "",
            "The playbooks work without a model. The support agent does not yet:",
            fault,
        ]
    return "\n".join([*lines, ""])
