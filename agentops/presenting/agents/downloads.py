"""A version of an agent as the file that would define it."""

from django.http import HttpResponse

from agentops.home.agents import file_text
from agentops.presenting.downloads import download
from turns.actions.blueprint import Blueprint
from turns.models import AgentVersion


def agent_file(version: AgentVersion) -> HttpResponse:
    text = file_text(Blueprint.of(version))
    return download(text, f"{version.agent.name}.md", "text/markdown; charset=utf-8")
