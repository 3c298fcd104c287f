"""One handler, to standard error, whose formatter knows where the credentials are."""

from collections.abc import Iterator

from agentops.settings.home import CONFIG, HOME
from tools.base.paths import expanded

FORMATTERS = {"plain": "tools.base.logs.PlainFormatter", "json": "tools.base.logs.JsonFormatter"}


def _places(table: object, suffix: str) -> Iterator[str]:
    """Every credential is named by a KEY_env or a KEY_file, at any depth."""
    if isinstance(table, dict):
        for key, value in table.items():
            if isinstance(value, str) and key.endswith(suffix) and key != "ca_file":
                yield value
            yield from _places(value, suffix)
    elif isinstance(table, list):
        for value in table:
            yield from _places(value, suffix)


_tables = CONFIG.model_dump(warnings=False)
_level = CONFIG.telemetry.log_level.upper()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "clean": {
            "()": FORMATTERS[CONFIG.telemetry.log_format],
            "variables": list(_places(_tables, "_env")),
            "files": [str(HOME / expanded(name)) for name in _places(_tables, "_file")],
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "clean"}},
    "root": {"handlers": ["console"], "level": "ERROR" if _level == "ERROR" else "WARNING"},
    "loggers": {
        **{ours: {"level": _level} for ours in ("agentops", "turns", "approvals", "tools")},
        "django": {"handlers": [], "level": "ERROR"},
    },
}
