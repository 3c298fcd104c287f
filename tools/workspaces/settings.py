"""A `[workspaces.NAME]` table of agentops.toml."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from tools.base.limits import KB, MB, SettingsTable
from tools.base.settings import Variable, WebAddress
from tools.toolkits.git.settings import GitSettings
from tools.workspaces.errors import Denied
from tools.workspaces.paths import ROOT, normal

LOCAL, REMOTE = "local", "remote"
LONGEST_COMMAND = 3600


class WorkspaceSettings(SettingsTable):
    agents: list[str] = []
    """Globs. An agent works in the first table that names it, or else in an empty local one."""

    folder: str = ""
    """An existing folder to work in. By default each session gets its own."""
    url: WebAddress | None = None
    connector: str = ""
    token_env: Variable | None = None
    token_file: str | None = None
    options: dict[str, Any] = {}
    """The connector's own."""
    git: GitSettings = GitSettings()

    deny: list[str] = []
    labels: list[Literal["private", "untrusted"]] | None = None
    """Of what it starts with. By default private, unless it starts empty."""
    lifetime_days: float = Field(default=7, gt=0, le=3660)
    """From its last use."""

    shell: Literal["confined", "unconfined", "off"] = "confined"
    network: bool = False
    env: dict[Variable, str] = {}
    read_only: list[str] = []
    """More of this machine's folders for a confined command to see, such as a toolchain."""
    command_seconds: float = Field(default=300, gt=0, le=LONGEST_COMMAND)
    memory_mb: PositiveInt = 2048
    processes: PositiveInt = 256
    output_bytes: PositiveInt = 256 * KB
    file_bytes: PositiveInt = 25 * MB

    @field_validator("deny")
    @classmethod
    def _from_the_root(cls, prefixes: list[str]) -> list[str]:
        try:
            if any(normal(each) == ROOT or set("*?") & set(each) for each in prefixes):
                raise ValueError("Each is a file or a folder in the workspace, and no pattern")
        except Denied as error:
            raise ValueError(str(error).rstrip(".")) from None
        return prefixes

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        if self.folder and (self.kind != LOCAL or self.git.repository):
            raise ValueError("A folder goes with no url, connector or git.repository")
        if self.kind == REMOTE and not self.url:
            raise ValueError("A remote workspace needs its url")
        if self.shell == "unconfined" and self.kind != LOCAL:
            raise ValueError('Only a local workspace has shell = "unconfined"')
        return self

    @property
    def kind(self) -> str:
        """The name of its connector."""
        return self.connector or (REMOTE if self.url else LOCAL)

    @property
    def destination(self) -> str:
        return " ".join(filter(None, [self.kind, self.url, self.folder]))

    @property
    def reaches_out(self) -> bool:
        """Whether a command can."""
        return self.network or self.shell == "unconfined"

    @property
    def first_labels(self) -> list[str]:
        if self.labels is not None:
            return list(self.labels)
        return ["private"] if self.folder or self.url or self.git.repository else []
