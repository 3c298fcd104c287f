"""Whose certificates are trusted."""

import functools
import ssl
from pathlib import Path

import httpx2

from tools.base.errors import DeclarationError


@functools.cache
def trusting(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file) if ca_file else httpx2.create_ssl_context()


def checked_ca_file(home: Path, name: str | None) -> Path | None:
    if not name:
        return None
    try:
        ssl.create_default_context(cafile=(path := home / Path(name).expanduser()))
    except OSError as error:
        raise DeclarationError(f"ca_file: {name} gives no PEM certificate. {error}") from None
    return path
