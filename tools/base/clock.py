"""The one clock for expiry, timers and timestamps. Leases use the database's clock instead."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta


def _system_time() -> datetime:
    return datetime.now(UTC)


source: Callable[[], datetime] = _system_time


def now() -> datetime:
    return source()


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
