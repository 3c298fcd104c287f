"""All that goes to standard error. `rich` is given Text, never a string, so it finds no markup."""

import io
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import IO
from uuid import UUID

from django.db import connections
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from agentops.terminal.inert import inert
from agentops.terminal.progress import Line, Progress, Tone
from tools.base.database import UNAVAILABLE, reconnect

LOOK_SECONDS = 0.15
MOST_LIVE_LINES = 12


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit, and from the middle of a step."""
        self.quiet = True


class Display:
    def __init__(self, stream: IO[str], *, is_quiet: bool = False) -> None:
        # FORCE_COLOR alone must not fill a log with the frames of a spinner.
        self._console = _Console(file=stream, force_interactive=None if stream.isatty() else False)
        self._is_quiet = is_quiet
        self._live: Live | None = None
        self._progress: Progress | None = None
        self._looking = threading.RLock()

    def say(self, *lines: str, style: str = "") -> None:
        """After all that has happened so far, so that the order is the true one."""
        with self._looking:
            self._look()
            for line in lines:
                self.write(Text(inert(line), style))

    def write(self, text: Text) -> None:
        with suppress(OSError):  # The terminal is gone, and the step must still be recorded.
            self._console.print(text, soft_wrap=True)

    @contextmanager
    def catching_prints(self) -> Iterator[None]:
        """What a toolkit prints or logs is no part of the output, and is outside text too."""
        stream = _Prints(self)
        with ExitStack() as undo:
            undo.callback(stream.end)
            undo.enter_context(redirect_stdout(stream))
            undo.enter_context(redirect_stderr(stream))
            for handler in logging.root.handlers:
                if type(handler) is logging.StreamHandler:
                    undo.callback(handler.setStream, handler.stream)
                    handler.setStream(stream)
            yield

    @contextmanager
    def showing(self, turn_id: UUID) -> Iterator[None]:
        """On its own thread, so that a slow terminal never holds up the lease's heartbeat."""
        if self._is_quiet:
            yield
            return
        self._progress, is_over = Progress(turn_id), threading.Event()
        watcher = threading.Thread(target=self._watch, args=[is_over], name="display", daemon=True)
        if self._console.is_interactive:
            self._live = Live(
                console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
        watcher.start()
        try:
            yield
        finally:
            is_over.set()
            watcher.join()
            self._look()
            if self._live:
                with suppress(OSError):
                    self._live.stop()
            self._live = self._progress = None

    def _watch(self, is_over: threading.Event) -> None:
        try:
            while not is_over.wait(LOOK_SECONDS):
                self._look()
        finally:
            connections.close_all()

    def _look(self) -> None:
        with self._looking:
            if self._progress is None:
                return
            try:
                news = self._progress.news()
            except UNAVAILABLE:
                reconnect()
                return
            for line in news.lines:
                # A terminal shows what has begun below, for as long as it runs.
                if not (self._live and line.is_fleeting):
                    self.write(_marked(line))
            if self._live:
                self._live.update(Group(*map(self._under_way, news.now[:MOST_LIVE_LINES])))

    def _under_way(self, line: Line) -> RenderableType:
        if line.tone != Tone.SAID:
            return self._spinner(line)
        return _marked(Line(line.tone, line.text[-3 * self._console.width :], line.task))

    def _spinner(self, line: Line) -> Spinner:
        spinner = Spinner("line" if self._console.options.ascii_only else "dots", _text(line))
        spinner.start_time = 0  # It is made anew at each look, and must not begin anew.
        return spinner


def _marked(line: Line) -> Text:
    return Text.assemble((f"{line.tone.mark} ", line.tone.style), _text(line))


def _text(line: Line) -> Text:
    return Text.assemble((f"[{line.task}] " if line.task else "", "cyan"), line.text)


class _Prints(io.TextIOWrapper):
    """A whole text stream, as some code writes to its `buffer`."""

    def __init__(self, display: Display) -> None:
        self._lines = _Lines(display)
        super().__init__(self._lines, "utf-8", "backslashreplace", write_through=True)

    def end(self) -> None:
        if self._lines.begun:
            self._lines.write(b"\n")


class _Lines(io.BytesIO):
    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display = display
        self.begun = b""

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        *lines, self.begun = (self.begun + data).split(b"\n")
        for line in lines:
            self._display.write(Text(f"  {inert(line.decode(errors='replace').rstrip())}"))
        return len(data)

    def fileno(self) -> int:
        """For a child process that is handed `sys.stdout`."""
        return 2
