"""The passwords and keys with which we reach other systems. Settings only say where they are."""

import os

from django.conf import settings

from tools.base.paths import expanded


class MissingCredential(Exception):
    """Its message says how to supply it."""


def read_credential(what: str, variable: str | None, file: str | None) -> str:
    """Read it for each use, so that a file can be mended or rotated without a restart."""
    if file:
        remedy = f"Put it in {file}."
        try:
            secret = (settings.HOME / expanded(file)).read_text(encoding="utf-8-sig")
        except (OSError, ValueError):
            secret = ""
    else:
        remedy = f"Set {variable}, and restart."
        secret = os.environ.get(variable or "", "")
    if not (secret := secret.strip()) or not (secret.isascii() and secret.isprintable()):
        raise MissingCredential(f"There is no usable {what}. {remedy}")
    return str(secret)
