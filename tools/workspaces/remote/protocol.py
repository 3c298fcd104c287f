"""The wire format, and two headers of our own, which other servers and clients ignore."""

import base64
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, TypeAdapter, model_validator
from pydantic.alias_generators import to_camel

NARROWING = "AgentOps-Narrowing"
"""In a request: a `Narrowing`, as JSON."""
DENIED = "AgentOps-Denied"
"""In an answer: the prefixes that the server denies, as a JSON list."""
FOLDER = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}"


class Message(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, strict=True, allow_inf_nan=False
    )


class Narrowing(Message):
    """A client can ask for less than the server allows, and never for more."""

    # To pass over a limit that a newer client asks for would break its promise.
    model_config = ConfigDict(extra="forbid")

    folder: Annotated[str, Field(pattern=f"^{FOLDER}$")] | None = None
    """Paths still start at the served root. They, and commands, must stay in this folder of it."""
    deny: list[str] = []
    """From that folder."""
    network: bool = True
    output_bytes: PositiveInt | None = None
    memory_mb: PositiveInt | None = None
    processes: PositiveInt | None = None


class Exec(Message):
    op: Literal["exec"]
    command: str
    cwd: str | None = None
    env: dict[str, str] | None = None
    timeout_ms: Annotated[float, Field(gt=0)] | None = None


class Executed(Message):
    stdout: str
    stderr: str
    exit_code: int
    timed_out: bool = False
    is_cut: bool = False


class OnPath(Message):
    op: Literal["read", "stat", "readdir", "exists", "mkdir"]
    path: str


class Write(Message):
    op: Literal["write"]
    path: str
    content: str | None = None
    content_base64: str | None = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.content is None) == (self.content_base64 is None):
            raise ValueError("Give either content or contentBase64")
        return self

    def decoded(self) -> bytes:
        if self.content is not None:
            return self.content.encode()
        return base64.b64decode(self.content_base64 or "", validate=True)


class Remove(Message):
    op: Literal["rm"]
    path: str
    recursive: bool | None = None


Operation = Exec | OnPath | Write | Remove
OPERATION: TypeAdapter[Operation] = TypeAdapter(Annotated[Operation, Field(discriminator="op")])
