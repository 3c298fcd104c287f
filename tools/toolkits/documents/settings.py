from typing import Annotated, Literal

from pydantic import Field, PositiveInt, field_validator

from tools.base.limits import MB, SettingsTable
from tools.base.settings import TableName

UPLOADS = "uploads"

Location = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]


class FontSettings(SettingsTable):
    """The `[documents.fonts]` table. Each is a TrueType file."""

    regular: Location | None = None
    bold: Location | None = None
    italic: Location | None = None
    bold_italic: Location | None = None
    mono: Location | None = None
    fallbacks: list[Location] = []
    """For the characters that the others lack."""


class DocumentSettings(SettingsTable):
    """The `[documents]` table."""

    folders: dict[TableName, Location] = {}
    file_bytes: PositiveInt = 50 * MB
    file_characters: PositiveInt = 5_000_000
    file_seconds: int = Field(default=60, gt=0, le=3600)
    call_files: PositiveInt = 1000
    call_seconds: int = Field(default=600, gt=0, le=24 * 3600)
    paper: Literal["A4", "letter"] = "A4"
    fonts: FontSettings = FontSettings()

    @field_validator("folders")
    @classmethod
    def _leave_uploads_their_name(cls, folders: dict[str, str]) -> dict[str, str]:
        if UPLOADS in folders:
            raise ValueError(f"The name {UPLOADS} stands for a session's files. Choose another")
        return folders
