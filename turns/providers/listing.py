"""The price list, genai-prices. It is slow to load, so only a question loads it."""

import functools
from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings

from turns.providers.access import base_url_of
from turns.providers.interface import Usage


@dataclass(frozen=True)
class Listing:
    provider_id: str
    name: str
    window: int | None

    def price(self, usage: Usage) -> Decimal:
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return genai_prices.calc_price(counts, self.name, provider_id=self.provider_id).total_price


def listing_of(model: str) -> Listing | None:
    provider, _, name = model.partition("/")
    declared = settings.PROVIDERS.get(provider)
    return look_up(provider, name, base_url_of(provider, declared) if declared else "")


@functools.lru_cache(maxsize=1024)
def look_up(provider: str, name: str, url: str = "") -> Listing | None:
    """By the provider's address, which says who bills, and else by its name."""
    from genai_prices.data_snapshot import get_snapshot

    for provider_id, provider_url in [(None, url), (provider, None)]:
        try:
            seller, found = get_snapshot().find_provider_model(
                name, None, provider_id, provider_url
            )
        except LookupError:
            continue
        return Listing(seller.id, name, found.context_window)
    return None


def listed_names(provider_id: str) -> list[str]:
    from genai_prices.data_snapshot import get_snapshot

    return [each.id for each in get_snapshot().find_provider(None, provider_id, None).models]
