from collections.abc import Mapping

from tools.base.errors import suggestion
from tools.base.text import is_hidden, visible
from turns.providers.settings import ProviderSettings


def model_fault(model: str, providers: Mapping[str, ProviderSettings]) -> str:
    """Why this is no model that could be asked, or nothing."""
    provider, _, name = model.partition("/")
    if not name or len(model) > 200 or any(each == " " or is_hidden(each) for each in model):
        return f"Write '{visible(model)}' as provider/model, like anthropic/claude-sonnet-5-5."
    if provider not in providers:
        return f"agentops.toml has no [providers.{provider}].{suggestion(provider, providers)}"
    return ""
