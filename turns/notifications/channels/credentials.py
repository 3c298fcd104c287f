import os
from pathlib import Path

from django.conf import settings

from turns.notifications.channels.errors import Outage


def read_secret(what: str, variable: str | None, file: str | None) -> str:
    """Read for each attempt, so that a file can be mended or rotated without a restart."""
    if file:
        remedy = f"Put it in {file}."
        try:
            secret = (settings.HOME / Path(file).expanduser()).read_text(encoding="utf-8-sig")
        except (OSError, ValueError):
            secret = ""
    else:
        remedy = f"Set {variable} for the workers, and restart them."
        secret = os.environ.get(variable or "", "")
    if not (secret := secret.strip()) or not (secret.isascii() and secret.isprintable()):
        raise Outage(f"There is no usable {what}. {remedy}")
    return str(secret)
