from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from tools.base.limits import MOST_DAYS
from tools.base.settings import Variable, check_one
from turns.triggers.settings import TriggerSettings
from turns.triggers.webhooks.paths import is_path, paths_in


def _well_formed(pattern: str) -> str:
    paths_in(pattern)
    return pattern


def _reads_the_payload(pattern: str) -> str:
    if not paths_in(pattern):  # Most likely a path without its braces.
        raise ValueError("Name a part of the payload in braces, like {ticket.id}")
    return pattern


def _conditions(table: dict[str, Any], within: str = "") -> dict[str, Any]:
    """TOML reads `issue.state = "open"` as a table in a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if not is_path(path := within + key):
            raise ValueError("Name each part of the payload like ticket.status, without braces")
        if isinstance(value, dict) and value:
            flat |= _conditions(value, f"{path}.")
        else:
            flat[path] = value if isinstance(value, list) else [value]
    return flat


Pattern = Annotated[str, AfterValidator(_reads_the_payload)]
Choices = Annotated[list[str | bool | int | float], Field(min_length=1)]


class WebhookSettings(TriggerSettings):
    """A `[webhooks.NAME]` table."""

    signature: Literal["standard", "github"] = "standard"
    secret_env: Variable | None = None
    secret_file: str | None = None
    previous_secret_env: Variable | None = None
    previous_secret_file: str | None = None
    """Also accepted, while the sender changes over."""
    events: list[Annotated[str, Field(min_length=1)]] = []
    """Globs. Without any, every event is taken."""
    when: dict[str, Choices] = {}
    input: dict[str, Pattern] | None = None
    """Without it, the payload is the input."""
    constants: dict[str, JsonValue] = {}
    message: Annotated[str, AfterValidator(_well_formed)] = ""
    session: Pattern | None = None
    """Without it, each delivery has a session of its own."""
    log_days: float = Field(default=30, gt=0, le=MOST_DAYS, strict=True)

    @field_validator("when", mode="before")
    @classmethod
    def _flattened(cls, table: object) -> object:
        return _conditions(table) if isinstance(table, dict) else table

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        check_one(self, "secret_env", "secret_file")
        if self.previous_secret_env and self.previous_secret_file:
            raise ValueError("Set only one of previous_secret_env and previous_secret_file")
        for name in self.constants.keys() & (self.input or {}).keys():
            raise ValueError(f"{name} is in both input and constants. Keep one")
        return self
