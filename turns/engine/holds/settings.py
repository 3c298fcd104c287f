from pydantic import Field

from tools.base.limits import SettingsTable


class CircuitSettings(SettingsTable):
    """The `[circuits]` table of agentops.toml."""

    failures: int = Field(default=5, ge=1)
    """A circuit opens after this many failures in a row..."""
    steps: int = Field(default=3, ge=1, le=100)
    """...of at least this many different steps."""
    first_probe_seconds: float = Field(default=2, gt=0, le=86400)
    longest_probe_seconds: float = Field(default=60, gt=0, le=86400)
