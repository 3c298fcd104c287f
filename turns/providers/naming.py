"""Whether a name is that of a model. No provider is asked, so this can run at start."""

from collections.abc import Collection, Mapping

from django.apps import apps
from django.conf import settings
from django.utils.translation import gettext

from tools.base.errors import suggestion
from tools.base.text import is_hidden, visible
from turns.providers.access import base_url_of, is_official
from turns.providers.listing import listed_names, look_up
from turns.providers.settings import DEFAULT_MODEL, ProviderSettings


def model_fault(
    model: str, providers: Mapping[str, ProviderSettings], declared: Collection[str] | None = None
) -> str:
    """Why this is no model that could be asked, or nothing.

    `declared` are the names in `[models]`, for a caller that runs before the settings exist.
    """
    provider, _slash, name = model.partition("/")
    if not name or len(model) > 200 or any(each.isspace() or is_hidden(each) for each in model):
        words = _("Write '%(model)s' as provider/model, like %(example)s.")
        return words % {"model": visible(model), "example": DEFAULT_MODEL}
    if provider not in providers:
        words = _("agentops.toml has no [providers.%(provider)s].") % {"provider": provider}
        return words + suggestion(provider, providers)
    # Any other server may call its models what it likes.
    if model == DEFAULT_MODEL or not is_official(base_url_of(provider, providers[provider])):
        return ""
    declared, api = settings.MODELS if declared is None else declared, providers[provider].api
    if model in declared or look_up(api, name):
        return ""
    own = [each.partition("/")[2] for each in declared if each.startswith(f"{provider}/")]
    hint = suggestion(name, [*own, *listed_names(api)]).replace("'", f"'{provider}/", 1)
    words = _(
        "The model '%(model)s' is not known.%(hint)s If it is new, add the table "
        '[models."%(model)s"] to agentops.toml.'
    )
    return words % {"model": model, "hint": hint}


def _(words: str) -> str:
    """agentops.toml is checked before there is anything to translate with."""
    return gettext(words) if apps.ready else words
