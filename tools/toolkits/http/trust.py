"""Whose certificates are trusted."""

import functools
import ssl
from pathlib import Path

import httpx2

from tools.base.errors import DeclarationError
from tools.base.paths import expanded


@functools.cache
def trusting(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx2.create_ssl_context()


def checked_ca_file(home: Path, name: str | None) -> Path | None:
    if not name:
        return None
    try:
        ssl.create_default_context(cafile=(path := home / expanded(name)))
    except OSError as error:
        raise DeclarationError(f"ca_file: {name} gives no PEM certificate. {error}") from None
    return path
