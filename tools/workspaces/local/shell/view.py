"""What a confined command sees of this machine besides its workspace. All of it is read-only."""

import os
from dataclasses import dataclass
from pathlib import Path

from tools.base.limits import MB
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.local.denying import real, spellings
from tools.workspaces.local.own import Own, folder_named
from tools.workspaces.paths import shown
from tools.workspaces.settings import WorkspaceSettings

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
ETC = (
    *("alternatives", "ld.so.cache", "passwd", "group", "nsswitch.conf", "localtime"),
    *("os-release", "mime.types", "protocols", "services", "fonts", "java*", "python3*"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates"),
)
SECRETS = (
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh"),
    *("/etc/ssl/private", "/etc/pki/tls/private", "~/.ssh", "~/.aws", "~/.gnupg"),
)
MOSTLY_SECRET = ("/etc", "/usr/local/etc")
NEVER_SHOWN = ("/proc", "/sys", "/dev")
HOSTS = b"127.0.0.1 localhost workspace\n::1 localhost\n"
LARGEST_TMP_MB = 1024


@dataclass(frozen=True)
class View:
    mounts: list[str]
    seals: list[str]
    """These come after the workspace's mounts, which may need folders made."""


def seen_at(root: Path, settings: WorkspaceSettings) -> Path:
    """A person's folder keeps its path, which its virtual environments and build files hold."""
    return root if settings.folder or settings.shell == "unconfined" else Path("/workspace")


def system_mounts() -> list[str]:
    mounts = []
    for path in map(Path, SYSTEM):
        if path.is_symlink():
            mounts += ["--symlink", str(path.readlink()), str(path)]
        elif path.is_dir():
            mounts += ["--ro-bind", str(path), str(path)]
    return mounts


def view_for(root: Path, settings: WorkspaceSettings, own: Own) -> View:
    size = str(min(settings.memory_mb // 2 or 1, LARGEST_TMP_MB) * MB)
    mounts = ["--proc", "/proc", "--dev", "/dev", *system_mounts()]
    for scratch in ("/tmp", "/dev/shm"):
        mounts += ["--size", size, "--perms", "1777", "--tmpfs", scratch]

    secret = [real(each) for each in (*own.private, *map(folder_named, SECRETS))]
    extra = _asked_for(root, settings, secret)
    hidden = {*secret, *map(real, [own.home, *map(Path, MOSTLY_SECRET)]), root}
    hidden |= set(map(real, own.database_folders)) - {Path("/tmp")}
    is_shown = {Path(each): True for each in SYSTEM if not Path(each).is_symlink()}
    seals = ["/proc", "/dev", "/"]
    for path in sorted({*extra.values(), *hidden}):  # A folder comes before what is in it.
        is_in_sight = _is_in_sight(path, is_shown)
        if path not in hidden:
            mounts += ["--ro-bind", str(path), str(path)]
            is_shown[path] = True
        elif is_in_sight and os.access(path, os.F_OK):
            is_shown[path] = False
            if not path.is_dir():
                mounts += ["--ro-bind", os.devnull, str(path)]
            elif path != seen_at(root, settings):
                mounts += ["--tmpfs", str(path)]
                seals += [] if path.is_relative_to(seen_at(root, settings)) else [str(path)]
    for name, path in extra.items():
        if name != path and not _is_in_sight(name, is_shown):
            mounts += ["--symlink", str(path), str(name)]
    for needed in _from_etc(settings.network):
        if not _is_in_sight(Path(needed), is_shown):
            mounts += ["--ro-bind-try", needed, needed]
    return View(mounts, [part for each in seals for part in ("--remount-ro", each)])


def _is_in_sight(path: Path, is_shown: dict[Path, bool]) -> bool:
    return next((is_shown[each] for each in (path, *path.parents) if each in is_shown), False)


def _from_etc(has_network: bool) -> list[str]:
    names = [*ETC, *(("hosts", "resolv.conf") if has_network else ())]
    found = (Path("/etc").glob(name) if "*" in name else [f"/etc/{name}"] for name in names)
    return [str(path) for paths in found for path in paths]


def _asked_for(root: Path, settings: WorkspaceSettings, secret: list[Path]) -> dict[Path, Path]:
    """Each of `read_only` as it is named, and where it really is."""
    extra = {}
    for name in settings.read_only:
        *_, path = ways = spellings(named := folder_named(name))
        # A command could point one that passes through the root at anything.
        if any(each.is_relative_to(root) for each in ways) or not os.access(path, os.F_OK):
            continue
        if path == Path("/") or any(map(path.is_relative_to, NEVER_SHOWN)):
            raise WorkspaceError(f"read_only cannot show {shown(name)}. Name a toolchain's folder.")
        if not any(map(path.is_relative_to, secret)):
            extra[Path(os.path.normpath(named))] = path
    return extra
