"""Starting a workspace from `git.repository`: the files of one commit, with no history."""

import hashlib
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.toolkits.git.baseline import Baseline
from tools.toolkits.git.remote import Remote
from tools.toolkits.git.snapshot import link_mark, mark
from tools.toolkits.git.store import EXECUTABLE, FILE, OBJECT_ID, Store
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Workspace
from tools.workspaces.paths import shown

SEED = "seed"


def seed(workspace: Workspace, store: Path) -> str:
    """Give a new workspace the files of `settings.git.repository`. Return their commit."""
    # A second try must not lay a newer commit over the files of the first.
    earlier = Baseline.saved(Store(store), SEED)
    with _fetched(workspace, store, earlier.commit if earlier else "") as (baseline, archive):
        workspace.unpack(archive)
    return baseline.commit


def seeded(workspace: Workspace, store: Path, commit: str) -> Baseline:
    """What the workspace began with. If the store was lost, it is fetched again."""
    if baseline := Baseline.saved(Store(store), SEED):
        return baseline
    with _fetched(workspace, store, commit) as (baseline, _archive):
        return baseline


@contextmanager
def _fetched(workspace: Workspace, folder: Path, commit: str) -> Iterator[tuple[Baseline, Path]]:
    remote = Remote.source(workspace.settings.git)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    named, branch = _resolved(remote, folder, known=commit)
    store = Store.made(folder, like=named)
    if not store.has(f"refs/got/{named}"):  # The ref comes last, so it proves a whole fetch.
        remote.fetch(store, named, "--depth=1")
    commit = store.line("rev-parse", f"{named}^{{commit}}")
    store.keep("info/attributes", b"* -export-ignore -export-subst\n")
    with store.scratch(commit) as (git, files):
        blobs = git.blobs(commit).items()
        git.put({}, removed={path: blob for path, blob in blobs if workspace.denials.covers(path)})
        archive = files / "files.tar"
        git.using(("tar.umask", "022")).run(
            "archive", f"--output={archive}", git.line("write-tree")
        )
        baseline = Baseline(store.tree_of(commit), _marks(archive), commit, branch, ignored=[])
        baseline.save(store, SEED)
        yield baseline, archive


def _resolved(remote: Remote, folder: Path, known: str) -> tuple[str, str]:
    """The id that `ref` names, and its branch or else the repository's main one."""
    ref = remote.settings.ref or "HEAD"
    names = (f"refs/heads/{ref}", f"refs/tags/{ref}", ref)
    refs = remote.refs(folder, "HEAD", *names)
    name = next((each for each in names if each in refs), "")
    found = known or refs.get(name) or (ref if OBJECT_ID.fullmatch(ref) else "")
    if not found:
        raise WorkspaceError(
            f"{remote.address.url} has no {shown(ref)}. "
            "Set git.ref to a branch, a tag or a whole commit id."
        )
    branch = name if name.startswith("refs/heads/") else refs.get("ref: HEAD", "")
    return found, branch.removeprefix("refs/heads/")


def _marks(archive: Path) -> dict[str, str]:
    """From the archive, whose line endings are those of a checkout."""
    marks = {}
    with tarfile.open(archive, encoding="utf-8") as tar:
        for member in tar:
            if member.issym():
                marks[member.name] = link_mark(member.linkname)
            elif content := tar.extractfile(member):
                sha256 = hashlib.sha256(content.read()).hexdigest()
                marks[member.name] = mark(EXECUTABLE if member.mode & 0o100 else FILE, sha256)
    return marks
