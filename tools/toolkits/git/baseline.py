"""What a change is measured from."""

import json
from dataclasses import asdict, dataclass, field

from tools.toolkits.git.store import Store


@dataclass(frozen=True)
class Baseline:
    """Its paths are from the repository's root."""

    tree: str
    marks: dict[str, str]
    """Each file's mode and SHA-256 in the workspace. While they hold, it is as in the tree."""
    commit: str = ""
    branch: str = ""
    prefix: str = ""
    """The workspace's place in the repository, such as `web/`."""
    excludes: str = ""
    """What the checkout's owner ignores besides .gitignore."""
    config: dict[str, str] = field(default_factory=dict)
    """How the checkout treats line endings and modes."""
    dirty: list[str] = field(default_factory=list)
    """Where the workspace already differed from the commit."""
    ignored: list[str] | None = None
    """The owner's ignored files. If they were not listed, the tree's own rules stand in."""

    def save(self, store: Store, name: str) -> None:
        store.keep(f"baselines/{name}.json", json.dumps(asdict(self)).encode())

    @classmethod
    def saved(cls, store: Store, name: str) -> "Baseline | None":
        try:
            return cls(**json.loads((store.folder / f"baselines/{name}.json").read_bytes()))
        except FileNotFoundError:
            return None
