"""A workspace's private bare repository, which no command in the workspace can reach."""

import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tools.toolkits.git.program import Git, GitFailed, encoded, joined

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
CHUNK = 1 << 20


class Blob(NamedTuple):
    mode: str
    id: str


class Store(Git):
    @classmethod
    def made(cls, folder: Path, like: str = "") -> "Store":
        """`like` is an id from the repository that it is for, which tells its kind of hash."""
        store = cls(folder.absolute())
        if not (folder / "objects").is_dir():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            kind = "sha256" if len(like) == 64 else "sha1"
            store.run("init", "--quiet", "--bare", "--template=", f"--object-format={kind}")
        return store

    def has(self, name: str) -> bool:
        return self.folder.is_dir() and not self.attempt("cat-file", "-e", name).returncode

    def tree_of(self, commit: str) -> str:
        """With no commit, the empty tree."""
        return self.line("rev-parse", f"{commit}^{{tree}}") if commit else self.line("mktree")

    def blobs(self, tree: str) -> dict[str, Blob]:
        rows = (each.split("\t", 1) for each in self.fields("ls-tree", "-r", "-z", tree))
        return {path: Blob(*about.split()[::2]) for about, path in rows}

    def sha256s(self, ids: Collection[str]) -> dict[str, str]:
        """Of each blob's content, which is never held whole. One that is missing is left out."""
        found = {}
        with tempfile.TemporaryFile() as asked:
            asked.write("".join(f"{each}\n" for each in ids).encode())
            asked.seek(0)
            with self.started("cat-file", "--batch", source=asked) as process:
                assert process.stdout
                while header := process.stdout.readline().split():
                    if header[1] != b"missing":
                        digest, size = hashlib.sha256(), int(header[2])
                        for at in range(0, size, CHUNK):
                            digest.update(process.stdout.read(min(CHUNK, size - at)))
                        process.stdout.read(1)
                        found[header[0].decode()] = digest.hexdigest()
        return found

    @contextmanager
    def scratch(self, tree: str) -> Iterator[tuple["Store", Path]]:
        """An index that holds this tree, and an empty work tree of our own."""
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="scratch-") as name:
            (files := Path(name) / "files").mkdir()
            git = self.using(GIT_INDEX_FILE=f"{name}/index", GIT_WORK_TREE=str(files))
            git.run("read-tree", tree)
            yield git, files

    def put(self, changes: Mapping[str, Blob], *, removed: Mapping[str, Blob]) -> None:
        """Into the index."""
        rows = [f"0 {blob.id}\t{path}" for path, blob in removed.items()]
        rows += [f"{blob.mode} {blob.id}\t{path}" for path, blob in changes.items()]
        if rows:
            self.run("update-index", "-z", "--index-info", given=joined(rows))

    def commit(self, tree: str, parent: str, message: str, author: str, when: datetime) -> str:
        """The same commit whenever it is asked for, so a lost attempt can be recognised."""
        if not message.strip() or "\0" in message:
            raise GitFailed("A commit needs a message, with no NUL character in it.")
        who = f"{author} {int(when.timestamp())} +0000"
        text = f"tree {tree}\nparent {parent}\nauthor {who}\ncommitter {who}\n\n{message.strip()}\n"
        return self.line("hash-object", "-w", "-t", "commit", "--stdin", given=encoded(text))

    def keep(self, name: str, content: bytes) -> None:
        """A file of the store, whole or not at all."""
        (path := self.folder / name).parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
