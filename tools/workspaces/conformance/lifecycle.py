"""The whole suite on a connector: make a workspace, check it, and destroy it whatever happens."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from tools.base.text import describe
from tools.workspaces.conformance import CHECKS
from tools.workspaces.conformance.check import Failed, expect, refused
from tools.workspaces.connector import Connector
from tools.workspaces.errors import WorkspaceError
from tools.workspaces.interface import Workspace
from tools.workspaces.settings import WorkspaceSettings


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Literal["passed", "failed", "skipped"]
    why: str = ""


def examine(connector: Connector, report: Callable[[Outcome], object]) -> None:
    _Examination(connector, report).run()


class _Examination:
    def __init__(self, connector: Connector, report: Callable[[Outcome], object]) -> None:
        self._connector, self._report = connector, report
        self._key, self._handle = uuid.uuid4().hex, ""
        self._made: set[str] = set()
        self._is_shared = connector.is_shared

    def run(self) -> None:
        try:
            if self._try("create and attach", self._begin):
                self._check_workspace()
                self._try("the same key gives the same workspace", self._create_again)
                self._try("another connector finds the same files", self._attach_again)
                unless = "Every session shares this workspace." if self._is_shared else ""
                self._try("another key gives another workspace", self._create_another, unless)
                self._try("destroy can be repeated", self._destroy_twice)
                self._try("attach after destroy", self._attach_after_destroy)
        finally:
            for handle in sorted(self._made):
                self._clean_up(handle)

    def _try(self, name: str, check: Callable[[], object], unless: str = "") -> bool:
        outcome = Outcome(name, "skipped" if unless else "passed", unless)
        try:
            if not unless:
                check()
        except Exception as error:
            outcome = Outcome(name, "failed", self._told(error))
        self._report(outcome)
        return outcome.verdict == "passed"

    def _told(self, error: Exception) -> str:
        text = str(error) if isinstance(error, Failed) else describe(error)
        with suppress(WorkspaceError):
            text = text.replace(self._connector.token(), "[token]")
        return text

    def _fresh(self, settings: WorkspaceSettings | None = None) -> Connector:
        """As in use, where a connector can remember nothing."""
        return type(self._connector)(settings or self._connector.settings)

    def _create(self, key: str) -> str:
        try:
            handle = self._fresh().create(key)
        except WorkspaceError:
            raise
        except Exception as error:
            raise Failed(f"{self._told(error)} If it made a sandbox, its key is {key}.") from error
        self._made.add(handle)
        return handle

    def _attach(self, settings: WorkspaceSettings | None = None) -> Workspace:
        return self._fresh(settings).attach(self._handle)

    def _begin(self) -> None:
        self._handle = self._create(self._key)
        expect("Whether the handle is text", isinstance(self._handle, str), True)
        self._workspace = self._attach()
        self._workspace.readdir()

    def _check_workspace(self) -> None:
        for check in CHECKS:
            unless = self._workspace.why_no_shell if check.needs_shell else ""
            self._try(check.name, partial(check, self._workspace, self._attach), unless)

    def _create_again(self) -> None:
        expect("The handle", self._create(self._key), self._handle)

    def _attach_again(self) -> None:
        expect("Whether it sees a new folder", self._is_seen_from(self._attach()), True)

    def _create_another(self) -> None:
        other = self._fresh().attach(self._create(uuid.uuid4().hex))
        expect("Whether it sees the first one's folder", self._is_seen_from(other), False)

    def _is_seen_from(self, other: Workspace) -> bool:
        self._workspace.mkdir(folder := f"agentops-check-{self._key}")
        try:
            return other.exists(folder)
        finally:
            self._workspace.rm(folder, recursive=True)

    def _destroy_twice(self) -> None:
        self._fresh().destroy(self._handle)
        self._made.discard(self._handle)
        self._fresh().destroy(self._handle)

    def _attach_after_destroy(self) -> None:
        if self._is_shared:
            expect("Whether a shared workspace is left", self._attach().exists("."), True)
            return
        with refused("attach", WorkspaceError):
            self._attach()

    def _clean_up(self, handle: str) -> None:
        try:
            self._fresh().destroy(handle)
        except Exception as error:
            why = f"{self._told(error)} Remove {handle} yourself."
            self._report(Outcome("destroy what was made", "failed", why))
