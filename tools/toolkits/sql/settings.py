from typing import Annotated, Self

from pydantic import Field, model_validator

from tools.base.limits import KB, MB, SettingsTable
from tools.base.settings import Variable, check_one
from tools.declaration.modes import Flow

Name = Annotated[str, Field(min_length=1)]


class DatabaseSettings(SettingsTable):
    """The `[sql.NAME]` table."""

    path: str | None = Field(default=None, pattern=r"^[^\x00]+$")
    url_env: Variable | None = None
    url_file: str | None = None
    description: str = ""
    flows: list[Flow] = [Flow.PRIVATE]
    writable: list[Name] = []
    marker_table: Name | None = None
    max_rows: int = Field(default=200, gt=0, le=100_000)
    max_bytes: int = Field(default=256 * KB, ge=KB, le=32 * MB)
    max_seconds: float = Field(default=10, ge=0.01, le=600)
    max_affected_rows: int = Field(default=100, gt=0, le=1000)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_one(self, "path", "url_env", "url_file")
        if self.path and "://" in self.path:
            raise ValueError("path is a SQLite file. For PostgreSQL, set url_env or url_file")
        if self.marker_table in self.writable:
            raise ValueError("Take the marker_table out of writable, or a call could forge a key")
        return self
