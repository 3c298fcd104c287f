from tools.base.limits import SettingsTable


class GitSettings(SettingsTable):
    """A workspace's `git` table."""

    repository: str = ""
    """A URL or a path, from which each new workspace gets its files."""
    ref: str = ""
    """A branch, a tag or a commit. By default, the repository's own HEAD."""
