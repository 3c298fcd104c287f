"""The five things that we ask of a service, and what its SDK's errors prove."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar

from tools.base.text import message_of, shorten, storable
from tools.workspaces.errors import Unreachable, Vanished, WorkspaceError
from tools.workspaces.hosted.leased.running import Running

PREFIX = "agentops-"
"""Of the name of each sandbox that we make."""
GONE = "This session's sandbox is gone, and its files with it. Start a new session."
OPEN = "This sandbox was made with a network, and network is now false. Start a new session."
NEVER_SENT = {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError"}
"""By name, as one SDK raises those of httpx and the other those of httpx2."""


class Service(ABC):
    """Its methods let the SDK's errors through."""

    title: ClassVar[str]

    def __init__(self, token: str) -> None:
        self._token = token

    @abstractmethod
    def make(self, name: str, seconds: int) -> str:
        """Or find it, if it was made before. Return its handle."""

    @abstractmethod
    def wake(self, handle: str, seconds: int) -> None:
        """Have it run for so long from now. `follow` and `put` then act on it."""

    @abstractmethod
    def follow(self, script: str, cwd: str | None, env: Mapping[str, str], run: Running) -> int:
        """Start it once, pass its output on, and return its exit code."""

    @abstractmethod
    def put(self, path: str, content: bytes) -> None: ...

    @abstractmethod
    def remove(self, handle: str) -> None: ...

    @abstractmethod
    def status_of(self, error: Exception) -> int | None:
        """The HTTP status with which the service itself answered, if it did."""

    @abstractmethod
    def says_not_running(self, error: Exception) -> bool:
        """Whether it is a refusal because the sandbox is stopping, stopped or starting."""

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Around what does no harm if it is done twice, so that its outcome is never in doubt."""
        try:
            yield
        except (WorkspaceError, Unreachable):
            raise
        except Exception as error:
            raise self.refusal(error) or Unreachable(self.told("did not answer", error)) from None

    def refusal(self, error: Exception) -> Exception | None:
        """Our error for it, if it proves that the request did nothing."""
        status = self.status_of(error)
        if status == 429 or self.says_not_running(error):
            return Unreachable(self.told("is not ready", error))
        if status in (401, 403):
            remedy = "Check the token, and what it may do."
            return WorkspaceError(f"{self.told('refused', error)} {remedy}")
        if status and 300 <= status < 500 and status != 408:
            return WorkspaceError(self.told("refused", error))
        if any(type(each).__name__ in NEVER_SENT for each in _causes(error)):
            return Unreachable(self.told("was not reached", error))
        return None

    def lost(self, error: Exception) -> Vanished:
        return Vanished(self.told("did not say how the command ended", error))

    def told(self, what: str, error: Exception) -> str:
        said = (message_of(error) or type(error).__name__).replace(self._token, "[token]")
        return f"{self.title} {what}: {shorten(storable(said), 300).rstrip('.')}."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
