"""Deleting what a closed workspace has outside the database. Any of it may be done twice."""

import shutil
from contextlib import suppress

from tools.workspaces.connector import connector_for
from tools.workspaces.settings import LOCAL, WorkspaceSettings
from turns.models import SessionWorkspace
from turns.workspaces.opening import connector_of
from turns.workspaces.places import lock_file


def destroy(row: SessionWorkspace) -> None:
    """No transaction may be open. The files of a shared place are not ours to delete."""
    with suppress(FileNotFoundError):
        shutil.rmtree(row.store)
    if row.is_shared or not (row.handle or row.preparer):
        return
    # A folder of our own is found without its table, which may have changed or gone.
    connector = connector_for(WorkspaceSettings()) if row.kind == LOCAL else connector_of(row)
    # A preparer may have died between making it and storing its handle. The key finds it again.
    connector.destroy(row.handle or connector.create(row.id.hex))
    if row.place:
        lock_file(row.place).unlink(missing_ok=True)
