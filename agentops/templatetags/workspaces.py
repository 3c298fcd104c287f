from django import template

from agentops.console.workspaces.rows import row_of_turn

register = template.Library()
register.simple_tag(row_of_turn, name="workspace_of_turn")
