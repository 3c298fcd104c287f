from django import template

from agentops.presenting.workspaces import row_of_turn

register = template.Library()
register.simple_tag(row_of_turn, name="workspace_of_turn")
