"""A preview is drawn from facts alone. They name two trees, and a tree never changes."""

import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from tools.base.errors import NotFound
from tools.previews.kinds import PatchPreview
from tools.toolkits.git.changes import Changes
from tools.toolkits.git.store import Store
from turns.coding.git.work import Work
from turns.models import SessionWorkspace

Facts = Mapping[str, Any]

PLACE = re.compile(r"([0-9a-f]{32}) ([0-9a-f]{40,64})\.\.([0-9a-f]{40,64})")
UNCHECKED = "This is no longer what was checked and committed. No check has run on it."


def place_of(work: Work, diff: Changes) -> dict[str, Any]:
    """The facts from which the diff can be made again."""
    more = list(diff.more_dependencies)
    place = {"trees": f"{work.row.id.hex} {diff.before}..{diff.after}"}
    return place | ({"more_dependency_files": more} if more else {})


def diff_in(facts: Facts) -> Changes:
    if not (place := PLACE.fullmatch(str(facts.get("trees")))):
        raise NotFound("This request has no patch.")
    store = Store(SessionWorkspace(id=UUID(place[1])).store.absolute())
    return Changes(store, place[2], place[3], facts.get("more_dependency_files", ()))


def whole_change(facts: Facts) -> list[PatchPreview]:
    diff = diff_in(facts)
    whole = PatchPreview(diff.with_hunks(), "The whole change", command=_command(diff))
    if facts.get("is_as_committed", True):
        return [whole]
    if not diff.store.has(checked := facts["committed_tree"]):
        return [PatchPreview(whole.files, whole.title, UNCHECKED, whole.command)]
    since = Changes(diff.store, checked, diff.after, diff.more_dependencies)
    return [PatchPreview(since.with_hunks(), "Changed since the commit", UNCHECKED), whole]


def dependency_change(facts: Facts) -> PatchPreview | None:
    if not facts["dependency_files"]:
        return None
    diff = diff_in(facts)
    files = [file for file in diff.with_hunks() if file.is_dependency]
    return PatchPreview(files, "Dependency files", command=_command(diff))


def _command(diff: Changes) -> str:
    return (
        f"git --git-dir var/git/{diff.store.folder.name} diff --binary {diff.before} {diff.after}"
    )
