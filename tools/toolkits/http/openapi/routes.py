"""Filling in an operation's path, so that the request reaches that operation and no other."""

import re
from collections.abc import Iterable, Mapping

from tools.base.errors import DeclarationError, Invalid
from tools.toolkits.http.paths import checked_path, plainest

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")


class Route:
    def __init__(self, path: str, all_paths: Iterable[str]) -> None:
        self.path, self.names = path, list(dict.fromkeys(PLACEHOLDER.findall(path)))
        try:
            checked_path(PLACEHOLDER.sub("x", path))
        except ValueError as error:
            raise DeclarationError(f"Its path {path} cannot be used. {error}") from None
        own = path.rstrip("/")
        alike = [each for each in all_paths if each.rstrip("/").count("/") == own.count("/")]
        # A path that matches ours as it stands is more general, and a server prefers ours.
        patterns = {each: _pattern(each) for each in alike if self.names}
        self._rivals = {key: each for key, each in patterns.items() if not each.fullmatch(own)}

    def filled(self, segments: Mapping[str, str]) -> str:
        """With the id "export", /users/{id} would be /users/export, which no one has chosen."""
        try:
            path = checked_path(PLACEHOLDER.sub(lambda found: segments[found[1]], self.path))
            plain = plainest(path).rstrip("/")
        except ValueError as error:
            raise Invalid(f"They make a path that cannot be used. {error}") from None
        for rival, pattern in self._rivals.items():
            if pattern.fullmatch(plain):
                raise Invalid(f"They make the path of another operation, {rival}.")
        return path


def _pattern(path: str) -> re.Pattern[str]:
    literals = PLACEHOLDER.split(path.rstrip("/"))[::2]
    return re.compile("[^/]+".join(map(re.escape, literals)), re.IGNORECASE)
