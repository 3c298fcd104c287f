"""An OpenAPI file. Only what is chosen from it has to make sense, and `servers` is never read."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tools.base.errors import DeclarationError, suggestion
from tools.base.paths import expanded
from tools.declaration.foreign.tidying import target_of
from tools.toolkits.http.openapi.parsing import parsed

METHODS = ("get", "head", "post", "put", "patch", "delete", "options")
MOST_HOPS, MOST_LISTED = 50, 20

Node = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    method: str
    path: str
    node: Node
    shared: Node
    """What all operations of its path have in common."""

    @property
    def id(self) -> str:
        return str(self.node.get("operationId") or f"{self.method} {self.path}")


class Document:
    def __init__(self, name: str, root: Any) -> None:
        _check_version(root)
        self.name, self.root = name, root
        if not isinstance(paths := root.get("paths"), dict):
            raise DeclarationError("It has no paths.")
        self.paths = [path for path in paths if path.startswith("/")]
        self._entries = [each for path in self.paths for each in self._entries_of(path)]

    @classmethod
    def read(cls, home: Path, name: str) -> Self:
        if "://" in name:
            raise DeclarationError("openapi names a file. Save the description in the home.")
        try:
            return cls(name, parsed((home / expanded(name)).read_bytes()))
        except OSError as error:
            raise DeclarationError(f"{name} cannot be read: {error.strerror}.") from None
        except DeclarationError as error:
            raise DeclarationError(f"{name}: {error}") from None

    @property
    def choices(self) -> str:
        ids = [each.id for each in self._entries]
        more = f" and {len(ids) - MOST_LISTED:,} more" if len(ids) > MOST_LISTED else ""
        return f"{self.name} has: {', '.join(ids[:MOST_LISTED]) or 'none'}{more}."

    def find(self, wanted: str) -> Entry:
        """By its operationId, or like "GET /orders/{id}"."""
        found = [e for e in self._entries if wanted in (e.id, f"{e.method} {e.path}")]
        if not found:
            hint = suggestion(wanted, [each.id for each in self._entries]) or f" {self.choices}"
            raise DeclarationError(f"There is no operation '{wanted}'.{hint}")
        if len(found) > 1:
            routes = " or ".join(f'"{each.method} {each.path}"' for each in found)
            raise DeclarationError(f"Several operations are called '{wanted}'. Write {routes}.")
        return found[0]

    def resolved(self, node: object, what: str) -> Node:
        """An object, or the one that it refers to."""
        for _ in range(MOST_HOPS):
            if not isinstance(node, dict):
                raise DeclarationError(f"{what} must be an object.")
            if "$ref" not in node:
                return node
            target = target_of(node["$ref"], self.root)
            beside = {key: each for key, each in node.items() if key != "$ref"}
            node = target | beside if isinstance(target, dict) else target
        raise DeclarationError(f"{what} refers to itself in a circle.")

    def _entries_of(self, path: str) -> list[Entry]:
        try:
            shared = self.resolved(self.root["paths"][path], path)
        except DeclarationError:  # It may be in another file, and no one may want it.
            return []
        return [
            Entry(method.upper(), path, node, shared)
            for method in METHODS
            if isinstance(node := shared.get(method), dict)
        ]


def _check_version(root: object) -> None:
    if isinstance(root, dict) and "swagger" in root:
        raise DeclarationError(
            "This is Swagger 2. Convert it to OpenAPI 3, for example with swagger2openapi."
        )
    if not isinstance(root, dict) or "openapi" not in root:
        raise DeclarationError("This is no OpenAPI file: it has no line like `openapi: 3.1.0`.")
    if not re.match(r"3(\.|$)", str(root["openapi"])):
        raise DeclarationError(f"This is OpenAPI {root['openapi']}, and only 3 can be read.")
