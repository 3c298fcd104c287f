import os
from typing import Literal

from pydantic import field_validator

from tools.base.errors import lacking, require_modules
from tools.base.limits import SettingsTable
from tools.base.settings import WebAddress

EXPORTER = "opentelemetry.exporter.otlp.proto.http"


class TelemetrySettings(SettingsTable):
    """The `[telemetry]` table."""

    log_format: Literal["plain", "json"] = "plain"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Of our own lines. A library's debug lines can hold prompts, so they stay off."""
    traces: bool = False
    traces_url: WebAddress | None = None
    """Of an OTLP/HTTP collector, with its path. Without it, the OTEL_* variables decide."""

    @field_validator("traces")
    @classmethod
    def _is_installed(cls, traces: bool) -> bool:
        try:
            if traces:
                require_modules(EXPORTER)
        except ModuleNotFoundError as error:
            raise ValueError(f"It {lacking(error, 'otel')}") from None
        return traces

    @property
    def is_tracing(self) -> bool:
        return (
            self.traces
            and os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() != "true"
            and os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower() != "none"
        )
