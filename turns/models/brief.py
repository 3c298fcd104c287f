import json
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Brief:
    """How one turn, or one `run.prompt`, departs from its agent's definition."""

    role: str = ""
    model: str = ""
    tools: list[str] | None = None
    """None: the agent's own."""
    schema: dict[str, Any] | None = None
    """The JSON schema of its result."""
    prompt: str | None = None
    """For a replay: in place of the agent's prompt."""
    is_task: bool = False
    """Also for the replay of one, which has no parent."""
    playbook: str = ""
    """For a task: the playbook that does it. Without one, a model does."""
    at_once: int = 0
    """For a task: how many of its parent's tasks may be under way."""

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(**json.loads(text)) if text else cls()

    @property
    def text(self) -> str:
        usual = asdict(Brief())
        chosen = {name: value for name, value in asdict(self).items() if value != usual[name]}
        return json.dumps(chosen) if chosen else ""
