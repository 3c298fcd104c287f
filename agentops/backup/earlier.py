"""The backup that a new one replaces. It may have the last copy of what the store has lost."""

import json
from collections.abc import Collection
from pathlib import Path

from django.core.management import CommandError

from agentops.backup.archive import Backup, opened
from tools.base.paths import expanded
from turns.models import Artifact


def set_aside_if_it_has(name: str, lost: Collection[str]) -> Path | None:
    """Return its new name. The next backup finds no such bytes here, so copies do not pile up."""
    path = expanded(name).resolve()
    if not (lost and path.is_file()):
        return None
    try:
        with opened(str(path)) as backup:
            if not _has_bytes_of(backup, set(lost)):
                return None
    except CommandError:  # It could not be restored either.
        return None
    return path.rename(path.with_stem(f"{path.stem}-{backup.manifest.taken_at:%Y%m%dT%H%M%SZ}"))


def _has_bytes_of(backup: Backup, artifacts: set[str]) -> bool:
    table = Artifact._meta.db_table
    columns = backup.manifest.tables[table].columns
    rows = (dict(zip(columns, json.loads(line), strict=True)) for line in backup.lines_of(table))
    return any(row["id"] in artifacts and row["content"] for row in rows)
