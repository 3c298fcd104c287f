from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from tools.base.errors import lacking, require_modules
from tools.base.limits import SettingsTable

CREDENTIALS = ("access_key_id", "secret_access_key")
PREFIX = r"^([A-Za-z0-9_-][A-Za-z0-9._-]*(/|$))*$"


class StoreSettings(SettingsTable):
    """The `[artifacts]` table of agentops.toml. Without a bucket, bytes stay in the database."""

    bucket: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{3,255}$")] | None = None
    prefix: Annotated[str, Field(pattern=PREFIX)] = "artifacts"
    endpoint: Annotated[str, Field(pattern=r"^https?://[^\s/@?#]+(/[^\s@?#]*)?$")] | None = None
    region: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")] | None = None
    access_key_id_env: str | None = None
    access_key_id_file: str | None = None
    secret_access_key_env: str | None = None
    secret_access_key_file: str | None = None
    move: bool = True
    """If false, nothing more goes to the bucket. What is there is still read and deleted."""
    move_after_seconds: Annotated[float, Field(ge=0, le=3e9, strict=True)] = 300
    """Since the artifact was made. Most are read only while they are new."""
    timeout_seconds: Annotated[float, Field(gt=0, le=60, strict=True)] = 5

    @field_validator("bucket")
    @classmethod
    def _is_installed(cls, bucket: str | None) -> str | None:
        try:
            require_modules("boto3", "storages")
        except ModuleNotFoundError as error:
            raise ValueError(f"It {lacking(error, 's3')}") from None
        return bucket

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.model_fields_set and not self.bucket:
            raise ValueError("Name the bucket, or leave the table out to use the database.")
        for name in CREDENTIALS:
            if all(self.source_of(name)):
                raise ValueError(f"Give {name}_env or {name}_file, not both.")
        if len({any(self.source_of(name)) for name in CREDENTIALS}) > 1:
            raise ValueError(
                "Say where both access_key_id and secret_access_key are, "
                "or neither to use the AWS SDK's own credentials."
            )
        return self

    def source_of(self, credential: str) -> tuple[str | None, str | None]:
        return getattr(self, f"{credential}_env"), getattr(self, f"{credential}_file")
