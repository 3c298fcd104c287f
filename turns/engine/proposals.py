"""Keeping a secret out of the record of a call that has not been validated yet."""

import json

from tools.base import canonical
from tools.base.errors import Invalid
from tools.declaration.registry import loaded_tools


def sealed_proposal(tool_name: str, text: str) -> str:
    tool = loaded_tools.get(tool_name)
    if tool is None or not tool.parameters.has_secrets:
        return text
    try:
        proposed = canonical.loads(text)
    except Invalid:
        proposed = None
    if not isinstance(proposed, dict):  # We cannot tell where in it the secret stands.
        return json.dumps("(malformed arguments, not kept as they may hold a secret)")
    return canonical.dumps(tool.parameters.sealed(proposed))
